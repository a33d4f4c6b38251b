"""Model-written policies with their questions.

`tuning` sets the weights and thresholds. The others only measure.
"""

import tomllib
from datetime import date
from pathlib import Path

from core.policies.parsing import parse_policy
from core.policies.policy import Clause, Policy
from seed import SEED

SETS = Path(__file__).parent / "policy_questions"


def question_set(name):
    """Each policy with its (question, right clause or None) pairs."""
    for file in sorted((SETS / name).glob("*.toml")):
        data = tomllib.loads(file.read_text("utf-8"))
        asked = [(question, clause["id"]) for clause in data["clause"] for question in clause.pop("answers")]
        if "seed" in data:
            policy = parse_policy((SEED / "policies" / data["seed"]).read_text("utf-8"), data["seed"])
        else:
            clauses = [Clause(**clause) for clause in data["clause"]]
            fields = {"regions": ["*"], "source": "published_policy", "effective_from": date.min}
            policy = Policy(id=file.stem, title=file.stem, clauses=clauses, **fields)
        yield policy, asked + [(question, None) for question in data["unanswerable"]]
