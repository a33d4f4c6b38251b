import pytest

from core.operations import health as checks
from core.operations.setup import checklist, describe_shop, show_shop
from core.operations.switches import set_stop_switch
from core.shared.errors import BadInput
from core.storage.outbox import enqueue
from tests.support.shop import ADA, SUE


@pytest.fixture
def levels(monkeypatch):
    monkeypatch.setattr(checks, "describe_lane", lambda desk: "By words.")

    def of(desk):
        desk.adapters.embedder = None
        return {check.name: check.level for check in checks.health(desk, ADA) if check.name != "Storage"}

    return of


def test_a_new_desk_has_warnings_and_no_fault(desk, levels):
    good, warned = dict.fromkeys(["Worker", "Payments", "Audit log"], "good"), ["Policy", "People", "Reading"]
    assert levels(desk) == good | dict.fromkeys(warned, "warn")


def test_late_work_a_dead_job_and_the_stop_switch_show(desk, clock, levels):
    with desk.write() as tx:
        job = enqueue(tx, "reply", "1", {})
    assert levels(desk)["Worker"] == "good"
    clock.advance(minutes=6)
    set_stop_switch(desk, SUE, stopped=True)
    assert (levels(desk)["Worker"], levels(desk)["Payments"]) == ("warn", "warn")
    with desk.write() as tx:
        tx.session.merge(job).state = "dead"
    assert levels(desk)["Worker"] == "bad"


def test_a_broken_log_is_a_fault(played, tamper, levels):
    assert (levels(played)["Audit log"], levels(played)["Policy"]) == ("good", "good")
    tamper("UPDATE audit_log SET actor = 'x' WHERE number = 20")
    assert levels(played)["Audit log"] == "bad"


def test_the_checklist_of_a_new_desk_is_open(desk):
    assert [step.name for step in checklist(desk, ADA) if step.done] == ["people"]


def test_the_checklist_is_done_once_the_desk_has_had_a_case(played):
    describe_shop(played, SUE, name=" Tea  & Co ", default_region="DE", days_in_transit=0)
    shop = show_shop(played, ADA)
    assert (shop.name, shop.default_region, shop.days_in_transit) == ("Tea & Co", "DE", 0)
    assert [step.name for step in checklist(played, ADA) if not step.done] == ["payments"]


@pytest.mark.parametrize("wrong", [{"name": " "}, {"name": "a\0"}, {"default_region": "EU"}, {"days_in_transit": -1}])
def test_the_shop_refuses_what_it_cannot_use(desk, wrong):
    with pytest.raises(BadInput):
        describe_shop(desk, SUE, **{"name": "Shop", "default_region": None, "days_in_transit": None} | wrong)
