from datetime import date

import pandas as pd
import pytest

from core.shared.period import Period
from pages.parts.insights import charts


@pytest.mark.parametrize(
    ("top", "number", "words"),
    [
        (0, ",", "0 1"),
        (2, ",", "0 1 2"),
        (27, ",", "0 10 20 30"),
        (2_740, ",", "0 1k 2k 3k"),
        (2_400, ",", "0 500 1,000 1,500 2,000 2,500"),
        (7_100_000, ",.2f", "0 2M 4M 6M 8M"),
        (0.3, ",.1f", "0 0.1 0.2 0.3"),
        (1, ".1%", "0% 20% 40% 60% 80% 100%"),
    ],
)
def test_an_axis_has_round_steps_that_reach_the_highest_value(top, number, words):
    assert " ".join(text for _, text in charts.ticks(top, number)) == words


def test_a_long_period_has_a_bar_a_week_and_its_axis_fits_the_stack():
    rows = [(1, "a", 1), (1, "a", 2), (1, "b", 4), (2, "a", 3), (8, "a", 2)]
    table = pd.DataFrame([(date(2026, 1, day), *rest) for day, *rest in rows], columns=["day", "series", "n"])
    chart = charts.over_time(table, Period(date(2026, 1, 1), date(2026, 12, 31)), "n", dict.fromkeys("bca", "grey"))
    assert (len(chart["labels"]), chart["labels"][1], chart["labels"][-1]) == (53, "2 Jan 2026", "25 Dec 2026")
    assert [(one["name"], one["values"][:3]) for one in chart["series"]] == [
        ("b", [4, None, None]),
        ("a", [3, 5, None]),
    ]
    assert (chart["totals"][:3], chart["ticks"][-1]) == (["7", "5", "0"], (8, "8"))
