"""The first format."""

import secrets

import sqlalchemy as sa
from alembic import op
from sqlmodel import SQLModel

revision = "0001"
down_revision = None


def upgrade() -> None:
    SQLModel.metadata.create_all(op.get_bind())
    op.execute(
        sa.text("INSERT INTO identity VALUES (1, :id, :secret)").bindparams(
            id=secrets.token_hex(8), secret=secrets.token_hex(32)
        )
    )
    for name in SQLModel.metadata.tables:
        if SQLModel.metadata.tables[name].info.get("append_only") and op.get_bind().dialect.name == "sqlite":
            for verb in ("UPDATE", "DELETE"):
                op.execute(
                    f"CREATE TRIGGER {name}_no_{verb.lower()} BEFORE {verb} ON {name} BEGIN SELECT RAISE(ABORT, '{name} is append-only'); END"
                )
