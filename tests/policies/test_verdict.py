from datetime import date, timedelta

import pytest

from core.orders.order import Pick
from core.policies.samples import sample_policies, sample_tickets
from tests.support.policies import TODAY, a_clause, a_policy, verdict_of
from tests.support.shop import a_line, an_order

MONTH = a_clause("MONTH", within_days=30, after_window="deny")
OPEN_TEA = a_clause("TEA", "deny", layer="category", tags=["tea"], opened=True)
TEA = a_line("Green tea", tags=["Tea"])


def shipped(days_ago):
    return an_order(delivered_at=None, fulfilled_at=TODAY - timedelta(days_ago))


@pytest.mark.parametrize("ticket", sample_tickets(), ids=lambda ticket: ticket.clause)
def test_each_sample_ticket_gets_its_verdict_and_cites_no_decoy(ticket):
    verdict = verdict_of(sample_policies(), ticket.order.as_order(TODAY), issue=ticket.issue, opened=ticket.opened)
    assert (verdict.result, [one.clause_id for one in verdict.citations]) == (ticket.verdict, [ticket.clause])
    assert {one.clause_id for one in verdict.overridden}.isdisjoint({"HOL-6.3", "LOY-6.1", "BLK-6.2"})
    assert [one.document_id for one in verdict.rejected] == ["apex-gear-holiday-2023"]


@pytest.mark.parametrize(
    ("clauses", "days_ago", "result", "reason"),
    [
        ([MONTH], 30, "approved", None),
        ([MONTH], 31, "denied", "outside_return_window"),
        ([a_clause("A", within_days=7)], 8, "denied", "outside_return_window"),
        ([MONTH, a_clause("A", "deny", layer="product", within_days=7)], 8, "approved", None),
        ([a_clause("A", remedy="repair")], 1, "approved", "policy_requires_review"),
        ([a_clause("A", "review")], 1, "escalate", "policy_requires_review"),
        ([a_clause("A", "deny")], 1, "denied", "policy_denied"),
        ([MONTH, a_clause("A", "deny")], 1, "escalate", "policy_conflict"),
        ([MONTH, a_clause("A", remedy="replace")], 1, "escalate", "policy_conflict"),
        ([MONTH, a_clause("Z", "deny")], 31, "denied", "policy_denied"),
        ([a_clause("A", tags=["tea"]), a_clause("B", None)], 1, None, "missing_policy_citation"),
    ],
)
def test_the_winner_sets_the_result_and_the_reason(clauses, days_ago, result, reason):
    verdict = verdict_of([a_policy(*clauses)], an_order(days_ago=days_ago))
    assert (verdict.result, verdict.reason) == (result, reason)


@pytest.mark.parametrize(
    ("winner", "loser", "why"),
    [
        ({"layer": "category"}, {"priority": 9, "skus": ["lamp"]}, "higher layer (category over general)"),
        ({"priority": 1}, {"skus": ["lamp"]}, "higher priority (1 over 0)"),
        ({"skus": ["lamp"]}, {}, "more conditions (1 over 0)"),
    ],
)
def test_layer_beats_priority_which_beats_conditions(winner, loser, why):
    verdict = verdict_of([a_policy(a_clause("LOSER", "deny", **loser), a_clause("WINNER", **winner))])
    assert (verdict.winner.clause_id, verdict.overridden[0].clause_id) == ("WINNER", "LOSER")
    assert why in verdict.lines[0].considered[1].why


def test_an_unknown_fact_is_named_only_where_it_could_change_the_result():
    policies = [a_policy(MONTH, OPEN_TEA)]
    assert verdict_of(policies, an_order("R1", TEA)).missing_fact == "opened"
    assert verdict_of(policies, an_order("R1", TEA), issue="not_received").result == "approved"
    assert verdict_of(policies, an_order("R1", TEA, days_ago=40)).winner.clause_id == "MONTH"
    assert verdict_of(policies).result == "approved"
    assert verdict_of(policies, an_order(delivered_at=None)).missing_fact == "delivered_at"


def test_the_shipping_date_bounds_delivery_and_transit_is_assumed_only_when_needed():
    def delivery(days_ago, transit):
        verdict = verdict_of([a_policy(MONTH)], shipped(days_ago), days_in_transit=transit)
        return verdict.reason, verdict.lines[0].facts[0].basis

    assert delivery(30, None) == delivery(30, 4) == (None, "verified")
    assert delivery(31, None)[0] == "missing_fact"
    assert delivery(34, 4) == (None, "assumed")
    assert delivery(35, 4) == ("outside_return_window", "assumed")


def test_each_line_has_its_verdict_and_the_least_favourable_decides():
    policies, order = [a_policy(MONTH, OPEN_TEA)], an_order("R1", a_line(), TEA)
    whole = verdict_of(policies, order, opened=True)
    assert [(line.item, line.result) for line in whole.lines] == [("Green tea", "denied"), ("Lamp", "approved")]
    assert whole.reason == "policy_denied"
    assert verdict_of(policies, order, [Pick(line=1)], opened=True).reason is None


def test_a_quantity_rule_counts_the_units_that_come_back():
    policies = [a_policy(MONTH, a_clause("BULK", "review", min_quantity=10))]
    order = an_order("R1", a_line(quantity=12))
    assert verdict_of(policies, order, [Pick(line=1, quantity=9)]).result == "approved"
    assert verdict_of(policies, order, [Pick(line=1, quantity=5)] * 2).result == "escalate"


def test_facts_say_where_they_come_from_and_the_trace_names_the_failed_condition():
    line = verdict_of([a_policy(MONTH, OPEN_TEA)], issue="wrong_item").lines[0]
    bases = {fact.name: fact.basis for fact in line.facts}
    assert bases == {"Delivered": "verified", "SKU": "verified", "Reason": "claimed", "Opened": "unknown"}
    assert line.considered[1].why == "Applies only if the item is tagged tea."


@pytest.mark.parametrize(
    ("ordered_at", "region", "document"),
    [(date(2025, 12, 31), "US", "v1"), (date(2026, 1, 1), "US", "v2"), (None, "US", "v2"), (None, "FR", "v1")],
)
def test_an_order_is_judged_by_the_version_of_its_day_and_region(ordered_at, region, document):
    old = a_policy(MONTH, id="v1", regions=["US", "EU"])
    new = a_policy(a_clause("NO", "deny"), id="v2", replaces="v1", effective_from=date(2026, 1, 1))
    assert verdict_of([old, new], an_order(ordered_at=ordered_at), region=region).winner.document_id == document


def test_a_note_that_matches_is_rejected_and_never_cited():
    verdict = verdict_of([a_policy(MONTH, id="note", source="private_note")])
    assert (verdict.result, verdict.reason, verdict.citations) == (None, "unapproved_policy_citation", ())
    assert "private note" in verdict.rejected[0].why


def test_a_verdict_stays_small_under_a_large_policy():
    policy = a_policy(*(a_clause(f"C-{n}", "deny" if n % 2 else "approve", priority=n) for n in range(1_000)))
    verdict = verdict_of([policy], an_order("R1", *[a_line()] * 5))
    assert len(verdict.model_dump_json()) < 16_000
    assert len(verdict.lines[0].considered) + verdict.lines[0].unlisted == 1_000


@pytest.mark.parametrize("tag", ["cafe\u0301 ware", "Café\xa0ware", "ｃａｆé  ware"])
def test_a_tag_matches_however_its_letters_and_spaces_are_stored(tag):
    policy = a_policy(MONTH, a_clause("FINAL", "deny", layer="category", tags=[tag]))
    assert verdict_of([policy], an_order("R1", a_line("Cup", tags=["café ware"]))).result == "denied"


@pytest.mark.parametrize(("shipped", "cited"), [(5, "DAMAGE"), (20, "GENERAL")])
def test_a_clause_that_may_have_lapsed_is_not_cited_where_another_surely_approves(shipped, cited):
    damage = a_clause("DAMAGE", layer="situational", issues=["damaged_item"], within_days=7)
    policy = a_policy(damage, a_clause("GENERAL", within_days=30, after_window="deny"))
    order = an_order(delivered_at=None, fulfilled_at=TODAY - timedelta(days=shipped))
    verdict = verdict_of([policy], order, issue="damaged_item", days_in_transit=3)
    assert (verdict.result, [one.clause_id for one in verdict.citations]) == ("approved", [cited])
