"""A verdict over 1,000 clauses, and a question over 10,000 before the judge reads it.

    python -m benchmarks.policy

Each is given in wall and CPU time, and as a ratio to the same work over a small policy in the same run.
"""

import random
import statistics
import tempfile
import time
from datetime import date

from benchmarks.question_sets import question_set
from core.language.questions.answering import search_clauses
from core.policies.judging.judge import judge
from core.policies.policy import LAYERS, Clause, Conditions
from core.policies.publishing import publish
from core.policies.samples import sample_policies, sample_tickets
from core.policies.store import load_policies
from core.settings import load_settings
from core.shared.requests import Issue, ReportedFacts
from core.shared.roles import OPERATOR
from core.wiring import open_desk

TODAY = date(2026, 3, 16)
TAGS = ["fitness", "audio", "footwear", "packs", *(f"range-{n}" for n in range(46))]


def rules(count, chance):
    """Nine in ten are about one of 50 tags, and the others apply to any item."""
    clauses = (
        Clause(
            id=f"R-{n}",
            title=f"Rule {n}",
            text=f"The text of rule {n}.",
            layer=chance.choice(LAYERS),
            priority=chance.randrange(20),
            effect=chance.choice(["approve", "approve", "deny", "review"]),
            within_days=chance.choice([None, 14, 30, 60, 90, 365]),
            when=Conditions(
                tags=chance.sample(TAGS, 2) if n % 10 else (),
                issues=chance.sample(list(Issue), chance.randrange(3)),
                opened=chance.choice([None, None, True, False]),
            ),
        )
        for n in range(count)
    )
    return sample_policies()[0].replace(clauses=tuple(clauses))


def answers(count):
    """Real sentences, each repeated for many brands, so that a question has thousands of near neighbours."""
    texts = [clause for policy, _ in question_set("tuning") for clause in policy.clauses]
    clauses = (
        Clause(id=f"Q-{n}", title=(one := texts[n % len(texts)]).title, text=f"Brand {n // len(texts)}: {one.text}")
        for n in range(count)
    )
    return sample_policies()[0].replace(id=f"answers-{count}", clauses=tuple(clauses))


def timed(calls):
    walls, cpus = [], []
    for call in calls:
        wall, cpu = time.perf_counter(), time.process_time()
        call()
        walls.append((time.perf_counter() - wall) * 1000)
        cpus.append((time.process_time() - cpu) * 1000)
    return statistics.median(walls), statistics.median(cpus), statistics.quantiles(cpus, n=20)[-1]


def report(label, large, small):
    wall, cpu, worst = large
    print(f"{label:42} median {wall:.2f} ms, CPU {cpu:.2f} ms (95th {worst:.2f}), {cpu / small[1]:.1f}x the small one")


def verdicts(policy, *, known):
    orders = [ticket.order.as_order(TODAY) for ticket in sample_tickets()]
    orders = orders if known else [order.replace(delivered_at=None) for order in orders]
    reported = ReportedFacts(issue=Issue.CHANGED_MIND, opened=False) if known else ReportedFacts()
    return timed(lambda one=one: judge([policy], one, (), reported, region="US", today=TODAY) for one in orders * 100)


def questions(policy, asked):
    with tempfile.TemporaryDirectory() as home:
        desk = open_desk(load_settings(home=home, database_url=None), create=True)
        publish(desk, OPERATOR, [policy])

        def search(question):
            with desk.read() as tx:
                policies = load_policies(tx)
            found = search_clauses(desk, question, policies, region="US", today=TODAY)
            assert not found.note, found.note

        started = time.process_time()
        search("Is the index ready?")
        print(f"Indexing {len(policy.clauses):,} clauses, once: {time.process_time() - started:.1f} s of CPU")
        return timed(lambda question=question: search(question) for question in asked)


def main():
    large, small = rules(1_000, random.Random(1)), rules(26, random.Random(1))
    for label, known in (("facts known", True), ("three facts unknown", False)):
        report(f"Verdict, 1,000 clauses, {label}", verdicts(large, known=known), verdicts(small, known=known))
    # No question is asked twice, since the embedder remembers recent texts.
    asked = list(dict.fromkeys(question for _, pairs in question_set("tuning") for question, _ in pairs))
    report(
        "Question, 10,000 clauses", questions(answers(10_000), asked[0:400:2]), questions(answers(26), asked[1:400:2])
    )


if __name__ == "__main__":
    main()
