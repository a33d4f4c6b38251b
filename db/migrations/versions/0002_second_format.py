"""The second format: a refund is one kind of action."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("refunds", sa.Column("taken_by", sa.String()))
    op.add_column("refunds", sa.Column("taken_at", sa.DateTime()))
    op.add_column("channels", sa.Column("caught_up_at", sa.DateTime()))
    op.add_column("cases", sa.Column("expected_by", sa.String()))
    op.add_column("cases", sa.Column("expected_until", sa.DateTime()))
    _refunds_become_actions()


def _refunds_become_actions() -> None:
    op.rename_table("refunds", "actions")
    op.rename_table("refund_steps", "action_steps")
    op.add_column("actions", sa.Column("kind", sa.String(), nullable=False, server_default="refund"))
    for table in ("action_steps", "attempts", "audit_log", "decisions", "dispositions"):
        op.alter_column(table, "refund_key", new_column_name="action_key")

    op.drop_index("ix_refund_steps_refund_key")
    op.create_index("ix_action_steps_action_key", "action_steps", ["action_key"])
    indexes = {name: [name] for name in ("customer_ref", "order_key", "proposed_at", "provider_refund_id", "ticket_id")}
    indexes |= {"state": ["state", "proposed_at"], "totals": ["state", "currency", "changed_at", "amount", "kind"]}
    for name, columns in indexes.items():
        op.drop_index(f"ix_refunds_{name}")
        op.create_index(f"ix_actions_{name}", "actions", columns)
    live = sa.text("shipping AND state IN ('proposed', 'approved', 'submitting', 'pending', 'unknown', 'succeeded')")
    op.drop_index("ix_refunds_shipping_once")
    op.create_index(
        "ix_actions_shipping_once", "actions", ["order_key"], unique=True, sqlite_where=live, postgresql_where=live
    )
