import socket

import pytest

from core.cli.main import run
from core.cli.serving import CannotListen, serve
from core.operations.notices import SANDBOX, SHADOW, STOPPED, standing_notices
from core.settings import DemoSettings, load_settings
from core.shared.errors import BadInput
from core.shared.roles import OPERATOR
from core.shop.current import change_shop


def test_a_taken_port_gets_a_sentence():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(CannotListen, match="already in use"):
        serve(load_settings(), port=taken.getsockname()[1])


def test_a_demo_is_refused_any_address_but_loopback(monkeypatch):
    monkeypatch.setattr("core.cli.serving._listen", lambda *_: pytest.fail("It must not even listen."))
    with pytest.raises(BadInput, match="no sign-in"):
        serve(DemoSettings(), host="0.0.0.0")


def test_notices_follow_the_switches(desk):
    assert standing_notices(desk) == [SANDBOX]
    with desk.write() as tx:
        change_shop(tx, OPERATOR, stopped=True, shadow=True)
    assert standing_notices(desk) == [STOPPED, SHADOW, SANDBOX]


@pytest.mark.parametrize("command", [("demo", "--no-browser"), ("serve",)])
def test_a_fallback_to_words_is_told_once(command, capsys, monkeypatch):
    monkeypatch.setenv("REFUND_DESK_EMBEDDING", "off")
    monkeypatch.setattr("core.cli.commands.demo.build_demo", lambda *_: None)
    for skipped in ("core.cli.serving._site", "core.cli.serving.work_forever", "uvicorn.Server.run", "gc.freeze"):
        monkeypatch.setattr(skipped, lambda *_, **__: None)
    monkeypatch.setattr("core.cli.serving._served", [])
    assert run([*command, "--port", "0"]) == 0
    assert "".join(capsys.readouterr()).count("fell back to words alone") == 1
