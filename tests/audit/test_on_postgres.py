import pytest

from core.access.users import add_users
from core.audit.dispositions import list_deciders, list_dispositions
from core.audit.entries import list_actions, list_entries
from core.audit.exceptions import count_exceptions
from core.audit.exporting import export
from core.audit.samples import draw_sample, list_samples
from core.audit.verifying import verify_export, verify_log
from core.insights import days
from core.insights.report import insights
from core.settings import load_settings
from core.shared.roles import OPERATOR
from core.wiring import open_desk
from tests.support.history import WEEK, play
from tests.support.postgres import programs, running_postgres
from tests.support.shop import STAFF, SUE, ManualClock

pytestmark = [pytest.mark.servers, pytest.mark.skipif(not programs(), reason="PostgreSQL is not installed")]


def answers(desk, folder):
    seen = insights(desk, SUE, WEEK)
    export(desk, SUE, folder, WEEK)
    return [
        (seen.automation, seen.satisfaction(), seen.repeat_contact(), seen.against_verdict, seen.waiting, seen.drift),
        (seen.money.to_dict(), seen.by_intent["messages"].to_list()),
        list_dispositions(desk, SUE, WEEK, search="ana@example.com"),
        (count_exceptions(desk, SUE, WEEK), list_deciders(desk, SUE), sorted(list_actions(desk, SUE))),
        len(list_entries(desk, SUE, WEEK, ticket_id="T1", action="refund.approved").items),
        ([item.ticket_id for item in draw_sample(desk, SUE, WEEK, seed="x").items], list_samples(desk, SUE)[0][1:]),
        (verify_export(folder).dispositions, verify_log(desk, SUE).dispositions),
    ]


def test_the_audit_and_insights_give_the_same_answers_as_on_sqlite(played, tmp_path, monkeypatch):
    monkeypatch.setattr(days, "SUMMED_LIVE_UP_TO", 0)
    with running_postgres() as server:
        settings = load_settings(home=tmp_path / "other", database_url=server.new_database())
        desk = open_desk(settings, create=True, clock=ManualClock())
        for actor, role in STAFF.items():
            add_users(desk, OPERATOR, [actor.email], role)
        play(desk)
        assert answers(desk, tmp_path / "postgres") == answers(played, tmp_path / "sqlite")
        desk.database.close()
