import shutil

import pytest

from core.settings import load_settings
from core.wiring import open_desk
from tests.support.history import play
from tests.support.shop import ManualClock


@pytest.fixture(scope="session")
def played_home(staffed_home, tmp_path_factory):
    home = shutil.copytree(staffed_home, tmp_path_factory.mktemp("played") / "home")
    desk = open_desk(
        load_settings(home=home, database_url=None, payments="sandbox", _env_file=None), clock=ManualClock()
    )
    play(desk)
    desk.database.close()
    return home


@pytest.fixture
def played(own_settings, played_home, tmp_path, clock):
    """The desk of tests/support/history.py."""
    shutil.copytree(played_home, tmp_path / "home")
    desk = open_desk(clock=clock)
    yield desk
    desk.database.close()


@pytest.fixture
def tamper(played):
    """Runs SQL as someone who holds the database, and who has dropped the triggers that guard the log."""

    def run(statement):
        with played.write() as tx:
            for trigger in ("audit_log_no_update", "audit_log_no_delete"):
                tx.session.connection().exec_driver_sql(f"DROP TRIGGER IF EXISTS {trigger}")
            tx.session.connection().exec_driver_sql(statement)

    return run
