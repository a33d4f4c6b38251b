"""How often a question gets the right clause, a wrong one, or none.

python -m benchmarks.questions [--misses]   measures on the held-out questions
python -m benchmarks.questions --fit        sets weights and thresholds from the tuning questions alone
"""

import json
import sys
import tempfile
from itertools import cycle
from time import process_time

import numpy as np

from benchmarks.question_calibration import calibrations
from benchmarks.question_sets import question_set
from core.language.questions.answering import answer
from core.language.questions.signs import CALIBRATIONS
from core.settings import load_settings
from core.wiring import open_desk

MODES = {"judge": {}, "meaning": {"judge": "off"}, "words": {"embedding": "off"}}
LETTERS = (
    "Hi there,\n\n{}\n\nThanks,\n[NAME]",
    "Hello, quick question: {} Thank you!",
    "Dear team,\nI hope you are well. {}\nKind regards\n[NAME]\n[PHONE]",
    "Good morning. My name is [NAME]. {} Many thanks in advance.",
)


def measure(desk, label, questions, wrappers=("{}",)):
    results, seconds = [], []
    for policy, asked in questions:
        for (question, right), wrapper in zip(asked, cycle(wrappers)):
            started = process_time()
            found = answer(desk, wrapper.format(question), [policy], region="US", today=desk.clock().date())
            seconds.append(process_time() - started)
            results.append((question, right, ",".join(one.clause_id for one in found.citations) or None))
    answerable = sum(right is not None for _, right, _ in results)
    correct = sum(got == right for _, right, got in results if right)
    wrong = sum(got not in (None, right) for _, right, got in results)
    print(
        f"{label:24} right {correct}/{answerable} = {correct / answerable:.1%}   "
        f"wrong {wrong}/{len(results)} = {wrong / len(results):.1%}   "
        f"CPU s, median {np.median(seconds):.2f}, p95 {np.quantile(seconds, 0.95):.2f}   {found.note}"
    )
    for question, right, got in results if "--misses" in sys.argv else ():
        if got != right:
            print(f"    wanted {right}, got {got}: {question}")


def main():
    with tempfile.TemporaryDirectory() as home:
        desks = {
            mode: open_desk(load_settings(home=home, database_url=None, **changes), create=True)
            for mode, changes in MODES.items()
        }
        if "--fit" in sys.argv:
            fitted = {mode: one.model_dump() for mode, one in calibrations(desks).items()}
            CALIBRATIONS.write_text(json.dumps(fitted, indent=2) + "\n", "utf-8")
            return
        for name in ("own_words", "realistic"):
            print(name)
            questions = list(question_set(name))
            measure(desks["judge"], "default", questions)
            measure(desks["judge"], "default, as letters", questions, LETTERS)
            measure(desks["meaning"], "without the judge", questions)
            measure(desks["words"], "words alone", questions)


if __name__ == "__main__":
    main()
