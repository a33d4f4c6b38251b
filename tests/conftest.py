import json
import os
import shutil
from dataclasses import dataclass

import pytest

from core.cli.main import run
from core.desk.users import add_users
from core.model.access import OPERATOR
from core.settings import load_settings
from core.wiring import open_desk
from tests.support.shop import STAFF, ManualClock


@pytest.fixture(autouse=True)
def own_settings(monkeypatch, tmp_path):
    """No test sees the developer's own desk, keys or .env file."""
    for name in [name for name in os.environ if name.startswith(("REFUND_DESK_", "OPENAI_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("REFUND_DESK_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("REFUND_DESK_PAYMENTS", "sandbox")
    monkeypatch.setenv("REFUND_DESK_DEBUG", "1")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def staffed_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("staffed")
    desk = open_desk(load_settings(home=home, database_url=None, _env_file=None), create=True, clock=ManualClock())
    for actor, role in STAFF.items():
        add_users(desk, OPERATOR, [actor.email], role)
    desk.database.close()
    return home


@pytest.fixture
def clock():
    return ManualClock()


@pytest.fixture
def desk(own_settings, staffed_home, tmp_path, clock):
    """An empty desk with its staff, the sandbox provider and a clock that the test moves."""
    shutil.copytree(staffed_home, tmp_path / "home")
    desk = open_desk(clock=clock)
    yield desk
    desk.database.close()


@dataclass
class Ran:
    status: int
    rows: list
    text: str


@pytest.fixture
def cli(capsys):
    """Runs a command in-process with --json, on the `desk` fixture's home and the real clock."""

    def command(*words):
        capsys.readouterr()
        status = run([*map(str, words), "--json"])
        printed = capsys.readouterr()
        return Ran(status, [json.loads(line) for line in printed.out.splitlines()], printed.out + printed.err)

    return command
