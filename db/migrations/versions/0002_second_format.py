"""The second format."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("refunds", sa.Column("taken_by", sa.String()))
    op.add_column("refunds", sa.Column("taken_at", sa.DateTime()))
    op.add_column("channels", sa.Column("caught_up_at", sa.DateTime()))
