"""A kind that fills the interface gets keys, approval, undo, limits, audit, its job and the commands."""

from dataclasses import replace

import pytest

from core.actions.approving import UNDO_WAIT, approve
from core.actions.declining import undo
from core.actions.kind import Kind, NotPossible
from core.actions.listing import show_action
from core.actions.order_changes import order_changed
from core.actions.proposing import reserve
from core.actions.refunds.listing import all_refunds, tallies
from core.actions.refunds.proposing import propose
from core.actions.refunds.stuck import stuck_refunds
from core.cases.opening import open_for_staff
from core.operations.worker import do_jobs
from core.orders.ledger import customer_refunds, ledger_of, refunds_of
from core.orders.order import Pick, Proposal
from core.orders.store import get_order, owner_ref
from core.shared.roles import PIPELINE
from core.shared.states import Cause
from tests.support.refunding import audit_actions
from tests.support.shop import SAM, a_line, an_order, store_orders, usd

KEY = "T1:repair:R1"


def require_unshipped(order, ledger, proposal):
    if order.status == "shipped":
        raise NotPossible("It has shipped.")


@pytest.fixture
def carried_out(desk):
    """The keys that the kind's job was run for."""
    store_orders(desk, an_order("R1", a_line("Lamp", "100", sku="LAMP"), a_line("Mug", "20", number=2)))
    keys = []
    desk.adapters.action_kinds["repair"] = Kind(
        require_possible=require_unshipped,
        changed=lambda order, ledger, proposal, change: proposal,
        recheck=lambda tx, order, ledger, row: Cause.NO_LONGER_FITS if order.status == "shipped" else None,
        auto_limit=lambda gateway, currency: None,
        provider=lambda tx: None,
        job="repair",
        carry_out=lambda desk, job: keys.append(job.payload["key"]),
    )
    return keys


def repair(desk):
    with desk.write() as tx:
        open_for_staff(tx, "T1", get_order(tx, "R1"))
        proposal = Proposal(order_id="R1", amount=usd(100), picks=(Pick(line=1),))
        return reserve(tx, PIPELINE, "T1", proposal, kind="repair", confirmed=True)[0]


def test_it_is_proposed_undone_approved_and_carried_out(desk, carried_out):
    assert repair(desk).key == repair(desk).key == KEY
    approve(desk, SAM, KEY, wait=UNDO_WAIT)
    again = undo(desk, SAM, KEY)
    assert (again.kind, again.key) == ("repair", f"{KEY}:2")
    approve(desk, SAM, again.key)
    do_jobs(desk)
    assert carried_out == [again.key]
    steps = [action for action in audit_actions(desk) if action.startswith(("repair.", "refund."))]
    assert steps == [f"repair.{verb}" for verb in ("proposed", "approved", "cancelled", "proposed", "approved")]


def test_its_own_rules_say_what_is_possible_and_what_the_customer_may_approve(desk, carried_out):
    kinds = desk.adapters.action_kinds
    kinds["repair"] = replace(kinds["repair"], auto_limit=lambda gateway, currency: usd(100))
    assert repair(desk).state == "approved"
    with desk.write() as tx:
        order_changed(tx, get_order(tx, "R1").replace(status="shipped"))
    assert show_action(desk, SAM, KEY).action.state == "cancelled"


def test_it_reserves_its_units_and_counts_in_no_sum_of_refunds(desk, clock, carried_out):
    approve(desk, SAM, repair(desk).key)
    with pytest.raises(NotPossible, match="Only 0 of 1"):
        propose(desk, SAM, "T2", "R1", skus=["LAMP"], reason="dent")
    clock.advance(days=1)
    assert [tally.count for tally in tallies(desk, SAM).values()] == [0, 0, 0]
    assert (list(all_refunds(desk, SAM)), stuck_refunds(desk, SAM)[1]) == ([], 0)
    with desk.read() as tx:
        order = get_order(tx, "R1")
        assert (ledger_of(tx, order).reserved, ledger_of(tx, order).refunded) == (usd(100), usd(0))
        assert (refunds_of(tx, order), customer_refunds(tx, owner_ref(tx, order), "USD")) == ((), usd(0))


def test_the_action_commands_take_a_refund_and_the_refund_commands_no_other_kind(desk, cli, carried_out):
    repair(desk)
    key = propose(desk, SAM, "T2", "R1", amount="5", reason="dent").key
    listed = {row["key"]: row for row in cli("action", "list").rows}
    assert listed.keys() == {KEY, key}
    assert listed[KEY] == {
        **{"key": KEY, "kind": "repair", "ticket_id": "T1", "order_id": "R1", "state": "proposed", "approvals": []},
        **{"lines": [{"sku": "LAMP", "quantity": 1}], "amount": "100.00", "fee": "0.00", "balance_due": "0.00"},
        **{"currency": "USD", "method": "original", "return_number": None, "address": None},
    }
    refused = cli("refund", "approve", KEY, "--as", SAM.email)
    assert (refused.status, refused.rows[0]["error"]) == (1, "not_found")
    (approved,) = cli("action", "approve", key, "--as", SAM.email).rows
    assert (approved["kind"], approved["state"], approved["amount"]) == ("refund", "approved", "5.00")
    other = propose(desk, SAM, "T3", "R1", amount="6", reason="dent").key
    assert cli("action", "reject", other, "--reason", "not_eligible", "--as", SAM.email).status == 0
    assert cli("action", "show", other).rows[0]["state"] == "rejected"
