"""Charts of pandas tables. assets/chart.js draws them as SVG, in a small part of the time that Vega takes."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

import pandas as pd
import streamlit as st

from core.shared.period import Period
from pages.parts.frame import asset

# Mid tones, which read on both themes.
TEAL, AMBER, BLUE, RED = "#1f9384", "#dd9a35", "#5b88cf", "#d0655a"
VIOLET, OLIVE, PINK, GREY = "#9277c4", "#8ba648", "#cb78a6", "#8c979a"
_HEIGHT = 290
_MOST_DAYS_AS_BARS = 92
_MOST_STEPS = 5  # on an axis of values

_cards = st.components.v2.component(
    "charts", html='<div class="rd-charts"></div>', css=asset("chart.css"), js=asset("chart.js"), isolate_styles=False
)

Chart = dict[str, Any]
_Series = dict[tuple[str, str], list[float | None]]  # a name and a colour: a value for each place, if there is one


class Card(NamedTuple):
    name: str
    counts: str  # what the chart counts
    chart: Chart | None
    otherwise: str = ""  # why there is no chart


def show(*cards: Card) -> None:
    """Side by side, in one element, since each one more makes a click slower."""
    # As text, or Streamlit would search it for tables.
    _cards(key=f"charts-{cards[0].name}", data=json.dumps([card._asdict() for card in cards]))


def over_time(table: pd.DataFrame, period: Period, value: str, colours: Mapping[str, str]) -> Chart | None:
    """Stacked bars, of `day`, `series` and the value. A long period has a bar a week."""
    step = 1 if period.length <= _MOST_DAYS_AS_BARS else 7
    short = -period.length % step  # taken off the first bar, since a short last one would look like a fall
    places = [((day - period.first).days + short) // step for day in table["day"].tolist()]
    days = [period.first, *period.days[step - short :: step]]
    series = _series(table, value, places, len(days), colours)
    return _chart("columns", series, ",", stacked=True, heading="Day" if step == 1 else "Week from", **_dated(days))


def lines(table: pd.DataFrame, period: Period, colours: Mapping[str, str]) -> Chart | None:
    """Shares by day, of `day`, `series` and `share`."""
    places = [(day - period.first).days for day in table["day"].tolist()]
    series = _series(table, "share", places, period.length, colours)
    return _chart("lines", series, ".1%", stacked=False, top=1, heading="Day", **_dated(period.days))


def bars(
    table: pd.DataFrame,
    value: str,
    colours: Mapping[str, str],
    *,
    number: str = ",",
    unit: str = "",
    side_by_side: bool = False,
) -> Chart | None:
    """Level bars in the table's order, of `name`, `series` and the value."""
    places, names = pd.factorize(table["name"])
    series = _series(table, value, places.tolist(), len(names), colours)
    layout: dict[str, Any] = {"heading": "Of", "labels": list(names), "height": max(_HEIGHT, 30 * len(names) + 70)}
    return _chart("bars", series, number, stacked=not side_by_side, unit=unit, **layout)


def ticks(top: float, number: str) -> list[tuple[float, str]]:
    """Round values from zero to `top` or just past it. Counts have only whole ones."""
    least = max((top or 1) / _MOST_STEPS, 1 if number == "," else 0)
    power = 10 ** math.floor(math.log10(least))
    step = next(n * power for n in (1, 2, 5, 10) if n * power >= least)
    values = [round(n * step, 10) for n in range(max(math.ceil(round(top / step, 10)), 1) + 1)]
    if "%" in number:
        return [(value, f"{value * 100:g}%") for value in values]
    size, suffix = (1e6, "M") if step >= 1e6 else (1e3, "k") if step >= 1e3 else (1, "")
    return [(value, f"{value / size:,g}{suffix if value else ''}") for value in values]


def _series(table: pd.DataFrame, value: str, places: list[int], count: int, colours: Mapping[str, str]) -> _Series:
    found: dict[str, list[float | None]] = defaultdict(lambda: [None] * count)
    for name, place, amount in zip(table["series"].tolist(), places, table[value].tolist(), strict=True):
        found[name][place] = (found[name][place] or 0) + amount
    return {(name, colour): found[name] for name, colour in colours.items() if name in found}


def _dated(days: Sequence[date]) -> dict[str, Any]:
    # Days as text, so that the browser's time zone cannot move them.
    brief = [f"{day.day} {day:%b}" for day in days]
    return {"labels": [f"{words} {day.year}" for words, day in zip(brief, days, strict=True)], "brief": brief}


def _chart(kind: str, series: _Series, number: str, *, stacked: bool, top: float = 0, **layout: Any) -> Chart | None:
    if not series:
        return None

    def in_words(values: Iterable[float | None]) -> list[str]:
        return ["" if value is None else format(value, number) for value in values]

    combine = sum if stacked else max
    reach = [combine(value or 0 for value in values) for values in zip(*series.values(), strict=True)]
    return {
        "kind": kind,
        "stacked": stacked,
        "height": _HEIGHT,
        "ticks": ticks(max([top, *reach]), number),
        "series": [
            {"name": words, "colour": colour, "values": values, "texts": in_words(values)}
            for (words, colour), values in series.items()
        ],
        "totals": in_words(reach) if stacked and len(series) > 1 else None,
        **layout,
    }
