"""Builders for policies."""

from datetime import date

from core.policies.judging.judge import judge
from core.policies.policy import Clause, Conditions, Policy
from core.shared.requests import ReportedFacts
from tests.support.shop import NOW, an_order

TODAY = NOW.date()


def a_clause(clause_id, effect="approve", **fields):
    """Conditions are given beside the other fields."""
    when = Conditions(**{key: fields.pop(key) for key in Conditions.model_fields if key in fields})
    usual = {"title": f"Title of {clause_id}", "text": f"Text of {clause_id}."}
    return Clause(id=clause_id, effect=effect, when=when, **usual | fields)


def a_policy(*clauses, **fields):
    usual = {"id": "shop-v1", "title": "Shop", "regions": ["US"], "source": "published_policy"}
    return Policy(clauses=clauses, **usual | {"effective_from": date(2020, 1, 1)} | fields)


def verdict_of(policies, order=None, picks=(), *, region="US", days_in_transit=None, **reported):
    order = order or an_order()
    return judge(
        policies, order, picks, ReportedFacts(**reported), region=region, today=TODAY, days_in_transit=days_in_transit
    )
