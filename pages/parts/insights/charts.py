"""Charts as plain Vega-Lite, which costs a fraction of building and validating them with Altair on every click."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st
from markupsafe import Markup

from core.model.period import Period
from pages.parts import kit

# Mid tones, which read on both themes.
TEAL, AMBER, BLUE, RED = "#1f9384", "#dd9a35", "#5b88cf", "#d0655a"
VIOLET, OLIVE, PINK, GREY = "#9277c4", "#8ba648", "#cb78a6", "#8c979a"
_HEIGHT = 290
_LEGEND = {"title": None, "orient": "bottom", "columns": 4, "labelLimit": 240, "offset": 4}
_MOST_DAYS_AS_BARS = 92


def title(name: str, counts: str) -> None:
    kit.show(Markup('<b>{}</b><div class="rd-muted" style="font-size:13px">{}</div>').format(name, counts))


def over_time(table: pd.DataFrame, period: Period, value: str, colours: Mapping[str, str]) -> None:
    """Stacked bars, of `day`, `series` and the value. A long period has a bar a week."""
    step = 1 if period.length <= _MOST_DAYS_AS_BARS else 7
    days = period.days
    starts = {day: str(days[n - n % step]) for n, day in enumerate(days)}
    bars = table.assign(day=table["day"].map(starts)).groupby(["day", "series"])[value].sum().reset_index()
    bars["rank"] = bars["series"].map({name: rank for rank, name in enumerate(colours)})
    _draw(
        bars,
        {"type": "bar"},
        x=_days_axis(period, step),
        y={"field": value, "type": "quantitative", "title": None, "axis": {"tickMinStep": 1, "format": "~s"}},
        color=_colour(bars, colours),
        order={"field": "rank"},
        tooltip=[
            {"field": "day", "title": "Day" if step == 1 else "Week from"},
            {"field": "series", "title": "Kind"},
            {"field": value, "title": value.capitalize(), "format": ","},
        ],
    )


def lines(table: pd.DataFrame, period: Period, colours: Mapping[str, str]) -> None:
    """Shares by day, of `day`, `series` and `share`."""
    _draw(
        table.assign(day=table["day"].map(str)),
        {"type": "line", "point": period.length <= _MOST_DAYS_AS_BARS},
        x=_days_axis(period, 1),
        y={
            "field": "share",
            "type": "quantitative",
            "title": None,
            "axis": {"format": "%"},
            "scale": {"domain": [0, 1]},
        },
        color=_colour(table, colours),
        tooltip=[{"field": "day", "title": "Day"}, {"field": "share", "title": "Share", "format": ".1%"}],
    )


def bars(
    table: pd.DataFrame, value: str, colours: Mapping[str, str], *, number: str = ",", side_by_side: bool = False
) -> None:
    """Level bars in the table's order, of `name`, `series` and the value."""
    names = list(dict.fromkeys(table["name"]))
    ranked = table.assign(rank=table["series"].map({name: rank for rank, name in enumerate(colours)}))
    apart = {"yOffset": {"field": "series", "sort": list(colours)}} if side_by_side else {"order": {"field": "rank"}}
    axis = {"tickCount": 6, "format": "%" if "%" in number else ",~f", "tickMinStep": 1 if number == "," else 0}
    _draw(
        ranked[["name", "series", "rank", value]],
        {"type": "bar"},
        height=max(_HEIGHT, 30 * len(names) + 70),
        y={"field": "name", "type": "nominal", "title": None, "sort": names, "axis": {"labelLimit": 200}},
        x={"field": value, "type": "quantitative", "title": None, "axis": axis},
        color=_colour(table, colours) | ({"legend": None} if len(colours) == 1 else {}),
        tooltip=[
            {"field": "name", "title": "Of"},
            {"field": "series", "title": "Kind"},
            {"field": value, "title": value.capitalize(), "format": number},
        ],
        **apart,
    )


def _days_axis(period: Period, step: int) -> dict[str, Any]:
    # Days as text, so that the browser's time zone cannot move them.
    days = [str(day) for day in period.days[::step]]
    axis = {
        "labelAngle": 0,
        "values": days[:: -(-len(days) // 7)],
        "labelExpr": "utcFormat(toDate(datum.value), '%-d %b')",
    }
    return {"field": "day", "type": "ordinal", "title": None, "scale": {"domain": days}, "axis": axis}


def _colour(table: pd.DataFrame, colours: Mapping[str, str]) -> dict[str, Any]:
    present = set(table["series"])
    shown: Sequence[str] = [name for name in colours if name in present]
    scale = {"domain": shown, "range": [colours[name] for name in shown]}
    return {"field": "series", "type": "nominal", "scale": scale, "legend": _LEGEND}


def _draw(table: pd.DataFrame, mark: dict[str, Any], height: int = _HEIGHT, **encoding: Any) -> None:
    spec = {"mark": mark, "encoding": encoding, "background": "transparent"}
    st.vega_lite_chart(table, spec, width="stretch", height=height)
