"""A question about the sender's own order is answered from the policy that the order is under."""

from datetime import timedelta

import pytest

from core.policies.policy import Clause
from core.policies.publishing import publish
from core.shared.requests import Intent
from core.shared.roles import OPERATOR
from tests.support.pipeline import RETURNS, Counter
from tests.support.shop import NOW, an_order, store_orders


def returns(name, days, **fields):
    text = f"You can return an item within {days} days of delivery."
    clause = Clause(id="R-1", title="Return window", text=text, effect="approve", within_days=days)
    return RETURNS.replace(id=name, clauses=(clause,), **fields)


@pytest.fixture
def ask(desk, monkeypatch):
    today = NOW.date()
    monkeypatch.setattr("tests.support.pipeline.RETURNS", returns("old", 30))
    shop = Counter(desk, monkeypatch)
    publish(desk, OPERATOR, [returns("new", 14, replaces="old", effective_from=today)])
    publish(desk, OPERATOR, [returns("norway", 60, regions=("NO",))])
    store_orders(
        desk,
        an_order("R1001", ordered_at=today - timedelta(9)),
        an_order("R1002", ordered_at=today),
        an_order("R1003", country="NO"),
        an_order("R1004", ordered_at=today - timedelta(8)),
    )
    question = "How many days do I have to return an item?"
    return lambda about, **who: shop.say(f"{about} {question}", Intent.POLICY_QUESTION, region="US", **who)


@pytest.mark.parametrize(
    ("about", "cited"),
    [
        ("", ["new"]),
        ("I have order R1001.", ["old"]),
        ("I have order R1002.", ["new"]),
        ("I have order R1003.", ["norway"]),
        ("I have order R1001 and order R1004.", ["old"]),
    ],
)
def test_the_orders_day_and_country_choose_the_policy(ask, about, cited):
    assert ask(about)["citations"] == cited


def test_orders_under_different_policies_are_for_a_person(ask):
    assert ask("I have order R1001 and order R1002.")["outcome"] == "abstain"


@pytest.mark.parametrize("who", [{"sender": "jules@example.com"}, {"authenticated": False}])
def test_an_answer_tells_nothing_of_an_order_that_is_not_proven_the_senders(ask, who):
    assert ask("I have order R1001.", **who)["citations"] == ["new"]
