from datetime import timedelta

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from core.policies.parsing import as_toml, parse_policy
from core.policies.policy import LAYERS
from core.shared.requests import Issue
from tests.support.policies import TODAY, a_clause, a_policy, verdict_of
from tests.support.shop import a_line, an_order

many = settings(max_examples=80, deadline=None, database=None, suppress_health_check=list(HealthCheck))
tags = st.sampled_from([(), (), ("tea",), ("glass",), ("tea", "glass")])
rules = st.fixed_dictionaries(
    {
        "effect": st.sampled_from(["approve", "approve", "deny", "review"]),
        "remedy": st.sampled_from(["refund", "refund", "replace"]),
        "layer": st.sampled_from(LAYERS[:2]),
        "priority": st.integers(0, 1),
        "tags": tags,
        "issues": st.sampled_from([(), (), ("changed_mind",), ("damaged_item", "wrong_item")]),
        "opened": st.sampled_from([None, None, True, False]),
    }
)
windows = st.sampled_from([{}, {"within_days": 10}, {"within_days": 20}, {"within_days": 20, "after_window": "deny"}])
clauses = st.lists(st.tuples(rules, windows), min_size=1, max_size=6).map(
    lambda drawn: [a_clause(f"C{n}", **rule, **window) for n, (rule, window) in enumerate(drawn)]
)
reported = st.fixed_dictionaries(
    {"issue": st.sampled_from([None, *Issue]), "opened": st.sampled_from([None, True, False])}
)
ages = st.sampled_from([None, 0, 10, 11, 20, 21])


def order_of(age, *line_tags):
    delivered = None if age is None else TODAY - timedelta(age)
    return an_order("R1", *(a_line(tags=one) for one in line_tags), delivered_at=delivered)


orders = st.builds(order_of, ages, tags, tags)
NOT_EVIDENCE = [
    {"source": "draft", "replaces": "shop-v1"},
    {"source": "private_note", "replaces": "shop-v1"},
    {"regions": ["EU", "CA"], "replaces": "shop-v1"},
    {"effective_from": TODAY + timedelta(1), "replaces": "shop-v1"},
    {"effective_to": TODAY - timedelta(1)},
]


@many
@given(clauses, clauses, orders, reported, st.randoms(use_true_random=True))
def test_the_order_of_clauses_and_documents_never_changes_a_verdict(first, second, order, claimed, chance):
    straight = [a_policy(*first), a_policy(*second, id="extra")]
    shuffled = [one.replace(clauses=tuple(chance.sample(one.clauses, len(one.clauses)))) for one in straight[::-1]]
    assert verdict_of(shuffled, order, **claimed) == verdict_of(straight, order, **claimed)


@many
@given(clauses, clauses, orders, reported)
def test_a_draft_a_note_or_another_time_or_region_never_changes_a_verdict(own, strange, order, claimed):
    alone = verdict_of([a_policy(*own)], order, **claimed)
    for fields in NOT_EVIDENCE:
        stranger = a_policy(*(one.replace(layer="situational") for one in strange), id="other", **fields)
        beside = verdict_of([stranger, a_policy(*own)], order, **claimed)
        # With no verdict at all, the reason says that something was turned down.
        assert beside.replace(rejected=(), reason=beside.reason if alone.result else alone.reason) == alone


@many
@given(clauses, tags, ages, reported)
def test_a_fact_is_missing_exactly_when_knowing_it_could_change_the_result(own, line_tags, age, claimed):
    policies = [a_policy(*own)]
    could_be_opened = [False] if claimed["issue"] == "not_received" else [True, False]
    results = {
        (known.result, known.remedy)
        for issue in ([claimed["issue"]] if claimed["issue"] else Issue)
        for opened in (could_be_opened if claimed["opened"] is None else [claimed["opened"]])
        for days in ([0, 11, 21] if age is None else [age])
        for known in [verdict_of(policies, order_of(days, line_tags), issue=issue, opened=opened)]
    }
    verdict = verdict_of(policies, order_of(age, line_tags), **claimed)
    assert (verdict.reason == "missing_fact") == (len(results) > 1)
    assert verdict.reason == "missing_fact" or results == {(verdict.result, verdict.remedy)}


@settings(many, max_examples=25)
@given(clauses, st.text(st.characters(exclude_categories=["Cc", "Cs"], include_characters="\n\t"), max_size=30))
def test_a_policy_survives_its_file(own, words):
    policy = a_policy(*(one.replace(text=f"Text {words}") for one in own), synonyms={"tea cup": ["mug"]})
    assert parse_policy(as_toml(policy), "copy.toml") == policy
