"""Creating, migrating and recognising a desk's database."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from core.shared.errors import DeskError
from db.engine import Database

MIGRATIONS = Path(__file__).parent / "migrations"
# Files are named after their revision, so that opening a desk need not load Alembic.
REVISIONS = sorted(path.name.partition("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))


class DeskNotReady(DeskError):
    pass


class DeskTooNew(DeskError):
    def __init__(self, revision: str) -> None:
        super().__init__(
            f"This desk has format {revision}, from a newer Refund Desk; this one reads up to {REVISIONS[-1]}. "
            "Nothing was changed. Upgrade Refund Desk to open it."
        )


def stored_revision(database: Database) -> str | None:
    if database.file and not database.file.exists():
        return None
    with database.read() as session:
        connection = session.connection()
        if not inspect(connection).has_table("alembic_version"):
            return None
        revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if revision and revision not in REVISIONS:
        raise DeskTooNew(revision)
    return revision


def require_current(database: Database) -> None:
    revision = stored_revision(database)
    if revision is None:
        raise DeskNotReady(f"There is no desk at {database.file or database.url} yet. Run `refund-desk init`.")
    if revision != REVISIONS[-1]:
        raise DeskNotReady("This desk has an older format. Back it up, then run `refund-desk init` to migrate it.")


def migrate(database: Database) -> None:
    if stored_revision(database) == REVISIONS[-1]:
        return
    with database.write() as session:
        upgrade(session.connection())


def upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    config.attributes["connection"] = connection
    command.upgrade(config, "head")
