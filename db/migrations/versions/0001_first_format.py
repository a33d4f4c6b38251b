"""The first format."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

APPEND_ONLY = [
    "audit_log",
    "evaluation_policies",
    "evaluation_runs",
    "evaluation_sets",
    "policies",
    "refund_steps",
    "versions",
]


def upgrade() -> None:
    _create_tables()
    _refuse_changes()
    identity = sa.text("INSERT INTO identity (id, desk_id, secret) VALUES (1, :desk_id, :secret)")
    op.execute(identity.bindparams(desk_id=secrets.token_hex(8), secret=secrets.token_hex(32)))


def _refuse_changes() -> None:
    if op.get_bind().dialect.name == "sqlite":
        for table in APPEND_ONLY:
            for verb in ("update", "delete"):
                refusal = f"SELECT RAISE(ABORT, '{table} is append-only')"
                op.execute(f"CREATE TRIGGER {table}_no_{verb} BEFORE {verb} ON {table} BEGIN {refusal}; END")
        return
    op.execute(
        "CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
        "RAISE integrity_constraint_violation USING MESSAGE = TG_TABLE_NAME || ' is append-only'; END $$"
    )
    for table in APPEND_ONLY:
        when = f"BEFORE UPDATE OR DELETE OR TRUNCATE ON {table}"
        op.execute(f"CREATE TRIGGER {table}_no_change {when} EXECUTE FUNCTION refuse_change()")


def _create_tables() -> None:
    op.create_table(
        "api_tokens",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("scopes", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("revoked_at", sa.DateTime(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("digest"),
    )
    op.create_table(
        "audit_log",
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("actor", sa.String(), nullable=False),
        sa.Column("action", sa.String(), nullable=False),
        sa.Column("ticket_id", sa.String(), nullable=True),
        sa.Column("order_id", sa.String(), nullable=True),
        sa.Column("refund_key", sa.String(), nullable=True),
        sa.Column("details", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("previous_hash", sa.String(), nullable=False),
        sa.Column("hash", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("number"),
        sa.UniqueConstraint("previous_hash"),
    )
    op.create_index("ix_audit_log_action", "audit_log", ["action", "at"])
    op.create_index("ix_audit_log_at", "audit_log", ["at"])
    op.create_index("ix_audit_log_ticket_id", "audit_log", ["ticket_id"])
    op.create_table(
        "audit_samples",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("seed", sa.String(), nullable=False),
        sa.Column("first_day", sa.Date(), nullable=False),
        sa.Column("last_day", sa.Date(), nullable=False),
        sa.Column("population", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("drawn_by", sa.String(), nullable=False),
        sa.Column("drawn_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_table(
        "cases",
        sa.Column("ticket_id", sa.String(), nullable=False),
        sa.Column("customer_ref", sa.String(), nullable=False),
        sa.Column("authenticated", sa.Boolean(), nullable=False),
        sa.Column("channel", sa.String(), nullable=False),
        sa.Column("reply_to", sa.String(), nullable=True),
        sa.Column("subject", sa.String(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("reason", sa.String(), nullable=False),
        sa.Column("team", sa.String(), nullable=False),
        sa.Column("intent", sa.String(), nullable=True),
        sa.Column("urgency", sa.Integer(), nullable=False),
        sa.Column("deadline", sa.DateTime(), nullable=False),
        sa.Column("held", sa.Boolean(), nullable=False),
        sa.Column("escalated", sa.Boolean(), nullable=False),
        sa.Column("bounced", sa.Boolean(), nullable=False),
        sa.Column("order_key", sa.String(), nullable=True),
        sa.Column("amount", sa.BigInteger(), nullable=True),
        sa.Column("currency", sa.String(), nullable=True),
        sa.Column("trusted", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("message_number", sa.Integer(), nullable=True),
        sa.Column("packet_version", sa.Integer(), nullable=False),
        sa.Column("claimed_by", sa.String(), nullable=True),
        sa.Column("claimed_until", sa.DateTime(), nullable=True),
        sa.Column("rating", sa.Integer(), nullable=True),
        sa.Column("opened_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("resolved_at", sa.DateTime(), nullable=True),
        sa.PrimaryKeyConstraint("ticket_id"),
    )
    op.create_index("ix_cases_backlog", "cases", ["state", "team", "deadline"])
    op.create_index("ix_cases_claimed_by", "cases", ["claimed_by"])
    op.create_index("ix_cases_customer", "cases", ["customer_ref", "updated_at"])
    op.create_index("ix_cases_opened_at", "cases", ["opened_at"])
    op.create_index("ix_cases_order_key", "cases", ["order_key"])
    op.create_index("ix_cases_queue", "cases", ["state", "urgency", "deadline", "ticket_id"])
    op.create_table(
        "channels",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("connected_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "classifiers",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("label_count", sa.Integer(), nullable=False),
        sa.Column("weights", sa.LargeBinary(), nullable=False),
        sa.Column("author", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_table(
        "daily_sums",
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("sums", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("summed_at", sa.DateTime(), nullable=False),
        sa.Column("due_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("day"),
    )
    op.create_index("ix_daily_sums_due_at", "daily_sums", ["due_at"])
    op.create_table(
        "evaluation_policies",
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("body", sa.JSON(none_as_null=True), nullable=False),
        sa.PrimaryKeyConstraint("digest"),
    )
    op.create_table(
        "evaluation_runs",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("set_label", sa.String(), nullable=False),
        sa.Column("set_digest", sa.String(), nullable=False),
        sa.Column("versions", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("report", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("author", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_table(
        "evaluation_sets",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("fixture_count", sa.Integer(), nullable=False),
        sa.Column("model_made", sa.Integer(), nullable=False),
        sa.Column("origin", sa.String(), nullable=False),
        sa.Column("gateway", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("policy_digests", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("author", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("number"),
        sa.UniqueConstraint("name", "version", name="evaluation_set_version"),
    )
    op.create_table(
        "fixture_drafts",
        sa.Column("set_name", sa.String(), nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("body", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("author", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("set_name", "id"),
    )
    op.create_table(
        "identity",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("desk_id", sa.String(), nullable=False),
        sa.Column("secret", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "invitations",
        sa.Column("code_hash", sa.String(), nullable=False),
        sa.Column("email", sa.String(), nullable=True),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("code_hash"),
    )
    op.create_table(
        "label_items",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("message_number", sa.Integer(), nullable=False),
        sa.Column("ticket_id", sa.String(), nullable=False),
        sa.Column("customer_ref", sa.String(), nullable=False),
        sa.Column("decided_at", sa.DateTime(), nullable=False),
        sa.Column("source", sa.String(), nullable=False),
        sa.Column("urgency", sa.Integer(), nullable=False),
        sa.Column("flagged_at", sa.DateTime(), nullable=False),
        sa.Column("quota", sa.Integer(), nullable=False),
        sa.Column("labelled", sa.Integer(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("made_by", sa.String(), nullable=True),
        sa.Column("intent", sa.String(), nullable=True),
        sa.Column("outcome", sa.String(), nullable=True),
        sa.Column("clause", sa.String(), nullable=True),
        sa.Column("grounded", sa.Boolean(), nullable=True),
        sa.CheckConstraint("quota IN (1, 2) AND labelled <= quota", name="labels_fit_their_quota"),
        sa.PrimaryKeyConstraint("number"),
        sa.UniqueConstraint("message_number"),
    )
    op.create_index("ix_label_items_customer_ref", "label_items", ["customer_ref"])
    op.create_index("ix_label_items_grounded", "label_items", ["decided_at", "grounded"])
    op.create_index("ix_label_items_queue", "label_items", ["state", "urgency", "number"])
    op.create_index("ix_label_items_ticket_id", "label_items", ["ticket_id"])
    op.create_table(
        "labelled_texts",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("text", sa.String(), nullable=False),
        sa.Column("intent", sa.String(), nullable=False),
        sa.Column("author", sa.String(), nullable=False),
        sa.Column("model", sa.String(), nullable=True),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("number"),
        sa.UniqueConstraint("key"),
    )
    op.create_table(
        "mailboxes",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("position", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("fault", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "messages",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("customer_ref", sa.String(), nullable=False),
        sa.Column("raw", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("received_at", sa.DateTime(), nullable=False),
        sa.Column("process_by", sa.DateTime(), nullable=True),
        sa.Column("takeovers", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("number"),
        sa.UniqueConstraint("key"),
    )
    op.create_index("ix_messages_customer_ref", "messages", ["customer_ref"])
    op.create_index("ix_messages_id", "messages", ["id"])
    op.create_index(
        "ix_messages_raw",
        "messages",
        ["received_at"],
        sqlite_where=sa.text("raw IS NOT NULL"),
        postgresql_where=sa.text("raw IS NOT NULL"),
    )
    op.create_index(
        "ix_messages_undecided",
        "messages",
        ["process_by"],
        sqlite_where=sa.text("process_by IS NOT NULL"),
        postgresql_where=sa.text("process_by IS NOT NULL"),
    )
    op.create_table(
        "orders",
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("customer_ref", sa.String(), nullable=False),
        sa.Column("currency", sa.String(), nullable=False),
        sa.Column("paid", sa.BigInteger(), nullable=False),
        sa.Column("refunded_outside", sa.BigInteger(), nullable=False),
        sa.Column("payment_ref", sa.String(), nullable=True),
        sa.Column("body", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.CheckConstraint("paid >= 0 AND refunded_outside >= 0", name="order_amounts"),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_index("ix_orders_customer_ref", "orders", ["customer_ref"])
    op.create_index("ix_orders_payment_ref", "orders", ["payment_ref"])
    op.create_table(
        "outbox",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("ticket_id", sa.String(), nullable=True),
        sa.Column("payload", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("due_at", sa.DateTime(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("last_error", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("key"),
    )
    op.create_index("ix_outbox_due", "outbox", ["state", "due_at"])
    op.create_index(
        "ix_outbox_finished",
        "outbox",
        ["state", "kind", "due_at"],
        sqlite_where=sa.text("state IN ('done', 'withheld')"),
        postgresql_where=sa.text("state IN ('done', 'withheld')"),
    )
    op.create_index("ix_outbox_ticket_id", "outbox", ["ticket_id"])
    op.create_table(
        "overdue_cases",
        sa.Column("ticket_id", sa.String(), nullable=False),
        sa.Column("deadline", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("ticket_id"),
    )
    op.create_table(
        "ownership_codes",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("customer_ref", sa.String(), nullable=False),
        sa.Column("ticket_id", sa.String(), nullable=False),
        sa.Column("order_key", sa.String(), nullable=False),
        sa.Column("hashes", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("wrong_tries", sa.Integer(), nullable=False),
        sa.Column("used_by", sa.String(), nullable=True),
        sa.Column("offered_at", sa.DateTime(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_ownership_codes_customer_ref", "ownership_codes", ["customer_ref"])
    op.create_table(
        "policies",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("author", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("body", sa.JSON(none_as_null=True), nullable=False),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_index("ix_policies_id", "policies", ["id"])
    op.create_table(
        "policy_drafts",
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("author", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("body", sa.JSON(none_as_null=True), nullable=False),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_table(
        "products",
        sa.Column("sku", sa.String(), nullable=False),
        sa.Column("tags", sa.JSON(none_as_null=True), nullable=False),
        sa.PrimaryKeyConstraint("sku"),
    )
    op.create_table(
        "reconciliations",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("report", sa.JSON(none_as_null=True), nullable=False),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_table(
        "senders",
        sa.Column("customer_ref", sa.String(), nullable=False),
        sa.Column("address", sa.String(), nullable=True),
        sa.PrimaryKeyConstraint("customer_ref"),
    )
    op.create_table(
        "sign_in_attempts",
        sa.Column("address_hash", sa.String(), nullable=False),
        sa.Column("count", sa.Integer(), nullable=False),
        sa.Column("last_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("address_hash"),
    )
    op.create_index("ix_sign_in_attempts_last_at", "sign_in_attempts", ["last_at"])
    op.create_table(
        "subscriptions",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("url", sa.String(), nullable=False),
        sa.Column("events", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("secret", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("tried_at", sa.DateTime(), nullable=True),
        sa.Column("problem", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "users",
        sa.Column("email", sa.String(), nullable=False),
        sa.Column("roles", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("disabled", sa.Boolean(), nullable=False),
        sa.Column("password_hash", sa.String(), nullable=True),
        sa.Column("signed_in_at", sa.DateTime(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("email"),
    )
    op.create_table(
        "versions",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("body", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("author", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("name", "version"),
    )
    op.create_table(
        "audit_reviews",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("sample_number", sa.Integer(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("ticket_id", sa.String(), nullable=False),
        sa.Column("disposition_number", sa.Integer(), nullable=True),
        sa.Column("message_number", sa.Integer(), nullable=True),
        sa.Column("decider", sa.String(), nullable=False),
        sa.Column("finding", sa.String(), nullable=True),
        sa.Column("note", sa.String(), nullable=False),
        sa.Column("reviewer", sa.String(), nullable=True),
        sa.Column("reviewed_at", sa.DateTime(), nullable=True),
        sa.CheckConstraint("finding IN ('upheld', 'overturned')", name="review_has_a_finding"),
        sa.ForeignKeyConstraint(
            ["sample_number"],
            ["audit_samples.number"],
        ),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_index("ix_audit_reviews_finding", "audit_reviews", ["finding", "reviewed_at"])
    op.create_index("ix_audit_reviews_sample_number", "audit_reviews", ["sample_number"])
    op.create_index("ix_audit_reviews_ticket_id", "audit_reviews", ["ticket_id"])
    op.create_table(
        "balances",
        sa.Column("order_key", sa.String(), nullable=False),
        sa.Column("spent", sa.BigInteger(), nullable=False),
        sa.Column("ceiling", sa.BigInteger(), nullable=False),
        sa.CheckConstraint("spent >= 0 AND spent <= ceiling", name="refunds_fit_their_order"),
        sa.ForeignKeyConstraint(
            ["order_key"],
            ["orders.key"],
        ),
        sa.PrimaryKeyConstraint("order_key"),
    )
    op.create_table(
        "classifier_training",
        sa.Column("classifier", sa.Integer(), nullable=False),
        sa.Column("keys", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["classifier"],
            ["classifiers.number"],
        ),
        sa.PrimaryKeyConstraint("classifier"),
    )
    op.create_table(
        "decisions",
        sa.Column("message_number", sa.Integer(), nullable=False),
        sa.Column("ticket_id", sa.String(), nullable=True),
        sa.Column("customer_ref", sa.String(), nullable=False),
        sa.Column("authenticated", sa.Boolean(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("outcome", sa.String(), nullable=False),
        sa.Column("reason", sa.String(), nullable=False),
        sa.Column("intent", sa.String(), nullable=True),
        sa.Column("confidence", sa.Float(), nullable=True),
        sa.Column("clause_id", sa.String(), nullable=True),
        sa.Column("lane", sa.String(), nullable=False),
        sa.Column("cost_microusd", sa.Integer(), nullable=False),
        sa.Column("milliseconds", sa.Float(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("subject", sa.String(), nullable=False),
        sa.Column("refund_key", sa.String(), nullable=True),
        sa.Column("packet_version", sa.Integer(), nullable=True),
        sa.Column("silenced", sa.Boolean(), nullable=False),
        sa.Column("snapshot", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("policy_ids", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("perception", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("decision", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["message_number"],
            ["messages.number"],
        ),
        sa.PrimaryKeyConstraint("message_number"),
    )
    op.create_index("ix_decisions_at", "decisions", ["at"])
    op.create_index("ix_decisions_customer", "decisions", ["customer_ref", "message_number"])
    op.create_index("ix_decisions_ticket_id", "decisions", ["ticket_id"])
    op.create_table(
        "evaluation_results",
        sa.Column("run_number", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("fixture_id", sa.String(), nullable=False),
        sa.Column("summary", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("turns", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_number"],
            ["evaluation_runs.number"],
        ),
        sa.PrimaryKeyConstraint("run_number", "position"),
    )
    op.create_index("ix_evaluation_results_fixture_id", "evaluation_results", ["fixture_id"])
    op.create_table(
        "fixtures",
        sa.Column("set_number", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("from_label", sa.Boolean(), nullable=False),
        sa.Column("customer_ref", sa.String(), nullable=True),
        sa.Column("ticket_id", sa.String(), nullable=True),
        sa.Column("body", sa.JSON(none_as_null=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["set_number"],
            ["evaluation_sets.number"],
        ),
        sa.PrimaryKeyConstraint("set_number", "position"),
    )
    op.create_index("ix_fixtures_customer_ref", "fixtures", ["customer_ref"])
    op.create_index("ix_fixtures_id", "fixtures", ["id"])
    op.create_table(
        "label_leases",
        sa.Column("labeler", sa.String(), nullable=False),
        sa.Column("item_number", sa.Integer(), nullable=False),
        sa.Column("until", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["item_number"],
            ["label_items.number"],
        ),
        sa.PrimaryKeyConstraint("labeler"),
    )
    op.create_index("ix_label_leases_item_number", "label_leases", ["item_number"])
    op.create_table(
        "labels",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("item_number", sa.Integer(), nullable=False),
        sa.Column("customer_ref", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("author", sa.String(), nullable=False),
        sa.Column("model", sa.String(), nullable=True),
        sa.Column("intent", sa.String(), nullable=True),
        sa.Column("outcome", sa.String(), nullable=True),
        sa.Column("clause", sa.String(), nullable=True),
        sa.Column("grounded", sa.Boolean(), nullable=True),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["item_number"],
            ["label_items.number"],
        ),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_index("ix_labels_author", "labels", ["author", "number"])
    op.create_index("ix_labels_customer_ref", "labels", ["customer_ref"])
    op.create_index("ix_labels_item_number", "labels", ["item_number"])
    op.create_table(
        "outside_refunds",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("order_key", sa.String(), nullable=False),
        sa.Column("amount", sa.BigInteger(), nullable=False),
        sa.Column("on_top_of", sa.BigInteger(), nullable=False),
        sa.Column("failed", sa.Boolean(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.CheckConstraint("amount >= 0", name="outside_refund_amount"),
        sa.ForeignKeyConstraint(
            ["order_key"],
            ["orders.key"],
        ),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_outside_refunds_order_key", "outside_refunds", ["order_key"])
    op.create_table(
        "packets",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("ticket_id", sa.String(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("message_number", sa.Integer(), nullable=True),
        sa.Column("body", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["ticket_id"],
            ["cases.ticket_id"],
        ),
        sa.PrimaryKeyConstraint("number"),
        sa.UniqueConstraint("ticket_id", "version", name="packet_version"),
    )
    op.create_table(
        "refunds",
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("ticket_id", sa.String(), nullable=False),
        sa.Column("order_key", sa.String(), nullable=False),
        sa.Column("order_id", sa.String(), nullable=False),
        sa.Column("sequence", sa.Integer(), nullable=False),
        sa.Column("customer_ref", sa.String(), nullable=False),
        sa.Column("amount", sa.BigInteger(), nullable=False),
        sa.Column("currency", sa.String(), nullable=False),
        sa.Column("lines", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("shipping", sa.Boolean(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("request", sa.String(), nullable=False),
        sa.Column("reason", sa.String(), nullable=False),
        sa.Column("confirmed", sa.Boolean(), nullable=False),
        sa.Column("proposed_by", sa.String(), nullable=False),
        sa.Column("proposed_at", sa.DateTime(), nullable=False),
        sa.Column("changed_at", sa.DateTime(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("approvers", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("authority", sa.String(), nullable=True),
        sa.Column("destination", sa.String(), nullable=True),
        sa.Column("outside_seen", sa.BigInteger(), nullable=False),
        sa.Column("shadow", sa.Boolean(), nullable=False),
        sa.Column("pay_after", sa.DateTime(), nullable=True),
        sa.Column("announced", sa.Boolean(), nullable=False),
        sa.Column("provider", sa.String(), nullable=True),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("provider_key", sa.String(), nullable=False),
        sa.Column("provider_refund_id", sa.String(), nullable=True),
        sa.Column("problem", sa.String(), nullable=False),
        sa.CheckConstraint(
            "authority IS NOT NULL OR NOT state IN ('approved', 'submitting', 'pending', 'unknown', 'succeeded')",
            name="refund_has_authority",
        ),
        sa.CheckConstraint("state <> 'succeeded' OR provider_refund_id IS NOT NULL", name="payment_has_a_reference"),
        sa.CheckConstraint(
            "state IN ('proposed', 'approved', 'submitting', 'pending', 'unknown', 'succeeded', 'failed', 'rejected', 'cancelled')",
            name="refund_has_a_state",
        ),
        sa.CheckConstraint("amount > 0", name="refund_is_positive"),
        sa.ForeignKeyConstraint(
            ["order_key"],
            ["orders.key"],
        ),
        sa.ForeignKeyConstraint(
            ["ticket_id"],
            ["cases.ticket_id"],
        ),
        sa.PrimaryKeyConstraint("key"),
        sa.UniqueConstraint("provider_key"),
    )
    op.create_index("ix_refunds_customer_ref", "refunds", ["customer_ref"])
    op.create_index("ix_refunds_order_key", "refunds", ["order_key"])
    op.create_index("ix_refunds_proposed_at", "refunds", ["proposed_at"])
    op.create_index("ix_refunds_provider_refund_id", "refunds", ["provider_refund_id"])
    op.create_index(
        "ix_refunds_shipping_once",
        "refunds",
        ["order_key"],
        unique=True,
        sqlite_where=sa.text(
            "shipping AND state IN ('proposed', 'approved', 'submitting', 'pending', 'unknown', 'succeeded')"
        ),
        postgresql_where=sa.text(
            "shipping AND state IN ('proposed', 'approved', 'submitting', 'pending', 'unknown', 'succeeded')"
        ),
    )
    op.create_index("ix_refunds_state", "refunds", ["state", "proposed_at"])
    op.create_index("ix_refunds_ticket_id", "refunds", ["ticket_id"])
    op.create_index("ix_refunds_totals", "refunds", ["state", "currency", "changed_at", "amount"])
    op.create_table(
        "sessions",
        sa.Column("token_hash", sa.String(), nullable=False),
        sa.Column("email", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("ended", sa.Boolean(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["email"],
            ["users.email"],
        ),
        sa.PrimaryKeyConstraint("token_hash"),
    )
    op.create_index("ix_sessions_email", "sessions", ["email"])
    op.create_index("ix_sessions_expires_at", "sessions", ["expires_at"])
    op.create_table(
        "turns",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("ticket_id", sa.String(), nullable=False),
        sa.Column("speaker", sa.String(), nullable=False),
        sa.Column("author", sa.String(), nullable=True),
        sa.Column("text", sa.String(), nullable=False),
        sa.Column("template_id", sa.String(), nullable=True),
        sa.Column("message_number", sa.Integer(), nullable=True),
        sa.Column("outgoing_id", sa.String(), nullable=True),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["ticket_id"],
            ["cases.ticket_id"],
        ),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_index("ix_turns_outgoing_id", "turns", ["outgoing_id"])
    op.create_index("ix_turns_ticket_id", "turns", ["ticket_id"])
    op.create_table(
        "attempts",
        sa.Column("provider_key", sa.String(), nullable=False),
        sa.Column("refund_key", sa.String(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("provider", sa.String(), nullable=False),
        sa.Column("provider_refund_id", sa.String(), nullable=True),
        sa.Column("sends", sa.Integer(), nullable=False),
        sa.Column("doubted_at", sa.DateTime(), nullable=True),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["refund_key"],
            ["refunds.key"],
        ),
        sa.PrimaryKeyConstraint("provider_key"),
        sa.UniqueConstraint("provider", "provider_refund_id", name="payment_belongs_to_one_refund"),
        sa.UniqueConstraint("refund_key", "number", name="attempt_number"),
    )
    op.create_table(
        "dispositions",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("refund_key", sa.String(), nullable=True),
        sa.Column("ticket_id", sa.String(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("decider", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("amount", sa.BigInteger(), nullable=False),
        sa.Column("proposed_amount", sa.BigInteger(), nullable=False),
        sa.Column("other_refunds", sa.BigInteger(), nullable=False),
        sa.Column("currency", sa.String(), nullable=False),
        sa.Column("changed", sa.Boolean(), nullable=False),
        sa.Column("against_verdict", sa.Boolean(), nullable=False),
        sa.Column("standing", sa.Boolean(), nullable=False),
        sa.Column("clause_id", sa.String(), nullable=True),
        sa.Column("reason_code", sa.String(), nullable=True),
        sa.Column("reason", sa.String(), nullable=False),
        sa.Column("seconds_on_screen", sa.Float(), nullable=True),
        sa.Column("fingerprint", sa.String(), nullable=False),
        sa.Column("evidence", sa.JSON(none_as_null=True), nullable=False),
        sa.CheckConstraint("kind IN ('approved', 'rejected', 'auto_paid')", name="disposition_has_a_kind"),
        sa.ForeignKeyConstraint(
            ["refund_key"],
            ["refunds.key"],
        ),
        sa.PrimaryKeyConstraint("number"),
        sa.UniqueConstraint("refund_key", "revision", "decider", "kind", name="nobody_approves_twice"),
    )
    op.create_index("ix_dispositions_decider", "dispositions", ["decider", "at"])
    op.create_index(
        "ix_dispositions_reports",
        "dispositions",
        ["at", "kind", "against_verdict", "seconds_on_screen", "currency", "amount", "other_refunds"],
    )
    op.create_index("ix_dispositions_ticket_id", "dispositions", ["ticket_id"])
    op.create_index(
        "ix_dispositions_overrides",
        "dispositions",
        ["at", "against_verdict"],
        sqlite_where=sa.text("against_verdict"),
        postgresql_where=sa.text("against_verdict"),
    )
    op.create_index(
        "ix_dispositions_hasty",
        "dispositions",
        ["at", "seconds_on_screen"],
        sqlite_where=sa.text("seconds_on_screen < 2"),
        postgresql_where=sa.text("seconds_on_screen < 2"),
    )
    op.create_index(
        "ix_dispositions_splits",
        "dispositions",
        ["at", "other_refunds", "kind"],
        sqlite_where=sa.text("other_refunds > 0 AND kind <> 'rejected'"),
        postgresql_where=sa.text("other_refunds > 0 AND kind <> 'rejected'"),
    )
    op.create_index(
        "ix_dispositions_totals",
        "dispositions",
        ["currency", sa.text("(amount + other_refunds)"), "at"],
        sqlite_where=sa.text("kind <> 'rejected'"),
        postgresql_where=sa.text("kind <> 'rejected'"),
    )
    op.create_table(
        "refund_steps",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("refund_key", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("actor", sa.String(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("amount", sa.BigInteger(), nullable=False),
        sa.Column("cause", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["refund_key"],
            ["refunds.key"],
        ),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_index("ix_refund_steps_refund_key", "refund_steps", ["refund_key"])
