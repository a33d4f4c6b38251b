import json

import pytest
from sqlmodel import select

from db.tables.cases import MessageRow
from tests.support.mail import a_mail


@pytest.fixture
def messages(tmp_path, monkeypatch):
    monkeypatch.setenv("REFUND_DESK_EMBEDDING", "off")
    text = "This is Chidi Nwosu. I paid 2.000 €; please refund 1.299,5 € for order R1001."
    (tmp_path / "m.jsonl").write_text(json.dumps({"id": "1", "text": text}) + "\nnot JSON\n")
    (tmp_path / "away.eml").write_bytes(bytes(a_mail(Auto_Submitted="auto-replied")))
    return "m.jsonl", "away.eml"


def test_triage_needs_no_desk_and_leaves_none(cli, messages, tmp_path):
    ran = cli("triage", *messages)
    request, away = ran.rows
    assert (request["amount"], request["currency"], request["order_ids"]) == ("1299.50", "EUR", ["R1001"])
    assert "Nwosu" in request["text"] and request["redacted"].startswith("This is [NAME].")
    assert (away["kind"], away["intent"]) == ("auto_reply", None)
    assert ran.status == 1 and "m.jsonl, line 2" in ran.text
    assert not (tmp_path / "home").exists()


def test_triage_stores_nothing_in_a_desk(cli, desk, messages):
    assert len(cli("triage", *messages).rows) == 2
    with desk.read() as tx:
        assert tx.session.exec(select(MessageRow)).all() == []
