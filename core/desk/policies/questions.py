"""Answering a question with a clause's own text, or not at all."""

import re
from collections.abc import Sequence
from datetime import date

from core.desk.context import Desk
from core.model.policy import Policy
from core.model.verdict import Answer
from core.rules.policy.evidence import sift
from core.rules.policy.terms import cite


def answer(desk: Desk, question: str, policies: Sequence[Policy], *, region: str | None, today: date) -> Answer:
    def words(text: str) -> set[str]:
        return {word[:5] for word in re.findall(r"\w{4,}", text.lower())}

    asked = words(question)
    scored = [
        (len(asked & words(f"{clause.title} {clause.text}")), policy.id, clause)
        for policy in sift(policies, region, today).admitted
        for clause in policy.clauses
    ]
    best = max(scored, key=lambda one: one[0], default=None)
    return Answer(citations=(cite(best[1], best[2]),)) if best and best[0] >= 2 else Answer()
