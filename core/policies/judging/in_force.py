"""Which documents count: those that are published, for this region, and in force on the day."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from core.policies.policy import Clause, Policy
from core.policies.regions import countries_of, covers

_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


@dataclass(frozen=True, slots=True)
class InForce:
    admitted: tuple[Policy, ...]
    excluded: tuple[tuple[Policy, str], ...]  # each with the reason


def sift(policies: Sequence[Policy], region: str | None, day: date) -> InForce:
    ordered = sorted(policies, key=lambda policy: policy.id)
    # A successor ends a version only in the regions that it covers itself.
    successors = {
        policy.replaces: policy
        for policy in ordered
        if policy.source == "published_policy" and covers(policy.regions, region) and policy.effective_from <= day
    }
    objections = [(policy, _objection(policy, region, day, successors.get(policy.id))) for policy in ordered]
    return InForce(
        admitted=tuple(policy for policy, why in objections if why is None),
        excluded=tuple((policy, why) for policy, why in objections if why is not None),
    )


def status_of(policy: Policy, policies: Sequence[Policy], today: date) -> str:
    """In a word or two, for a list of documents."""
    if policy.source != "published_policy":
        return "Private note" if policy.source == "private_note" else "Draft"
    if today < policy.effective_from:
        return "Scheduled"
    if policy.effective_to and today > policy.effective_to:
        return "Ended"
    successors = (one for one in policies if one.replaces == policy.id and one.source == "published_policy")
    ended_in = countries_of(region for one in successors if one.effective_from <= today for region in one.regions)
    return "Replaced" if ended_in >= countries_of(policy.regions) else "In force"


def published(policies: Sequence[Policy]) -> tuple[Policy, ...]:
    return tuple(policy for policy in policies if policy.source == "published_policy")


def _objection(policy: Policy, region: str | None, day: date, successor: Policy | None) -> str | None:
    if policy.source == "private_note":
        return "It is a private note, not published policy."
    if policy.source == "draft":
        return "It is a draft, not published policy."
    if not covers(policy.regions, region):
        here = f"not {region}" if region else "and the customer’s region is unknown"
        return f"It is for {', '.join(policy.regions)}, {here}."
    if day < policy.effective_from:
        return f"It starts on {policy.effective_from}."
    if policy.effective_to and day > policy.effective_to:
        return f"It ended on {policy.effective_to}."
    if successor:
        return f"{successor.id} replaced it on {successor.effective_from}."
    return None


def contradict(one: Clause, other: Clause) -> bool:
    """Whether clauses of two documents give different figures under one title, and neither outranks the other."""
    if one.title.casefold() != other.title.casefold() or (one.rank, one.when) != (other.rank, other.when):
        return False
    figures, others = (set(_NUMBER.findall(clause.text)) for clause in (one, other))
    return bool(figures - others and others - figures)
