"""The figures and charts of Insights. Each says what it counts, and says so when there is nothing to count."""

from itertools import product

import pandas as pd
import streamlit as st

from core.insights.report import Insights, Share, before
from core.insights.sums import LATENCY_BANDS, REPEAT_DAYS
from core.shared.money import Money, decimal_places
from core.shared.outcome import Outcome
from core.shared.states import IN_FLIGHT, ActionState
from pages.parts import kit
from pages.parts.insights import charts
from pages.parts.insights.charts import AMBER, BLUE, GREY, OLIVE, PINK, RED, TEAL, VIOLET, Card
from pages.parts.period import in_words

_HANDLING = {1: "By the desk alone", 0: "With a person"}
_OUTCOMES = dict(
    zip((outcome.label for outcome in Outcome), (TEAL, BLUE, VIOLET, OLIVE, AMBER, RED, PINK, GREY), strict=True)
)
_DEADLINES = {"overdue": "Overdue", "due_soon": "Due within 2 hours", "in_time": "In time"}
_STAGES: dict[str, str] = {
    ActionState.SUCCEEDED: "Paid",
    **dict.fromkeys(IN_FLIGHT, "On its way"),
    ActionState.PROPOSED: "Awaiting approval",
    ActionState.REJECTED: "Rejected",
    ActionState.FAILED: "Failed",
}


def headline(seen: Insights) -> None:
    """Automation is never shown without what it may cost."""
    against, overturned = seen.against_verdict, seen.overturned
    violations = (
        f"{against.part:,} of {against.whole:,} approvals overrode a denial" if against.whole else "No approvals yet"
    )
    kit.figures(
        _tile("Automation", seen.automation, "cases never needed a person", "No customer opened a case"),
        _tile("Satisfaction", seen.satisfaction(), "ratings were 4 or 5", "No customer gave a rating"),
        _tile(
            "Repeat contact",
            seen.repeat_contact(),
            f"wrote again within {REPEAT_DAYS} days",
            "No customer opened a case",
        ),
        _tile("Groundedness", seen.grounded, "labelled replies were grounded", "No reply of this period is labelled"),
        ("Policy violations", f"{against.part:,}" if against.whole else "—", violations),
        _tile("Overturned", overturned, "sampled decisions, in the audit", "No sample was reviewed"),
    )


def automation(seen: Insights) -> None:
    cases = seen.handling.assign(series=seen.handling["automated"].map(_HANDLING))
    messages = seen.outcomes.assign(series=seen.outcomes["outcome"].map({one.value: one.label for one in Outcome}))
    charts.show(
        Card(
            "Cases",
            "By when the customer first wrote, and whether a person has been needed.",
            charts.over_time(cases, seen.period, "cases", {_HANDLING[1]: TEAL, _HANDLING[0]: AMBER}),
            "No customer opened a case in this period.",
        ),
        Card(
            "Messages",
            "Every message, by what the desk did with it.",
            charts.over_time(messages, seen.period, "messages", _OUTCOMES),
            "No message came in this period.",
        ),
    )
    rows = (
        (
            name,
            f"{seen.total('cases', 'cases', automated=automated):,}",
            _in_brief(seen.satisfaction(automated=automated), "No ratings"),
            _in_brief(seen.repeat_contact(automated=automated), "No cases"),
        )
        for automated, name in _HANDLING.items()
    )
    headings = ["Handled", "Cases", "Rated 4 or 5", f"Wrote again within {REPEAT_DAYS} days"]
    kit.table(headings, rows, right=headings[1:])
    st.caption(
        f"The {REPEAT_DAYS} days run from an answer or a handoff, so the newest cases may still come back. "
        f"Replies stopped by the check before sending: {seen.blocked_replies:,}."
    )


def backlog(seen: Insights) -> None:
    table = pd.DataFrame(seen.waiting, columns=["team", "standing", "cases"])
    table = table.assign(name=table["team"].map(_words), series=table["standing"].map(_DEADLINES))
    chart = charts.bars(table, "cases", dict(zip(_DEADLINES.values(), (RED, AMBER, TEAL), strict=True)))
    left, right = st.columns([3, 2])
    with left:
        counts = "Cases that wait for a person at this moment, whatever the period, by team and deadline."
        charts.show(Card("Backlog", counts, chart, "No case is waiting."))
    if table.empty:
        return
    with right:
        teams = table.pivot_table("cases", "name", "standing", "sum", fill_value=0).reindex(
            columns=[*_DEADLINES], fill_value=0
        )
        teams.loc["All teams"] = teams.sum()
        rows = ((team, *(f"{n:,}" for n in (*counts, sum(counts)))) for team, *counts in teams.itertuples())
        kit.table(["Team", *_DEADLINES.values(), "All"], rows, right=[*_DEADLINES.values(), "All"])


def money(seen: Insights) -> None:
    # An undone approval is cancelled and proposed again, and would count twice.
    table = seen.money.assign(series=seen.money["state"].map(_STAGES)).dropna(subset="series")
    if not _has(table, "No refund was proposed in this period."):
        return
    currencies = list(table.groupby("currency")["refunds"].sum().sort_values(ascending=False).index)
    left, right = st.columns([3, 2])
    with left:
        currency = currencies[0]
        if len(currencies) > 1:
            currency = st.pills("Currency", currencies, default=currency, required=True, label_visibility="collapsed")
        paid = table[(table["currency"] == currency) & (table["series"] == "Paid")]
        one = paid.groupby(["issue", "series"])["minor"].sum().sort_values(ascending=False).reset_index()
        places = decimal_places(currency)
        one = one.assign(
            name=one["issue"].map(lambda issue: _words(issue, "No reason given")), amount=one["minor"] / 10**places
        )
        chart = charts.bars(one, "amount", {"Paid": TEAL}, number=f",.{places}f", unit=currency)
        counts = f"Proposed in the period and since paid, in {currency}, by what the customer reported."
        charts.show(Card("Paid by reason", counts, chart))
    with right:
        totals = table.groupby(["currency", "series"])[["refunds", "minor"]].sum().to_dict("index")
        rows = []
        for code, stage in product(currencies, dict.fromkeys(_STAGES.values())):
            if sums := totals.get((code, stage)):
                amount = kit.money(Money(int(sums["minor"]), code))
                rows.append((code, stage, f"{sums['refunds']:,}", *((amount, "") if stage == "Paid" else ("", amount))))
        headings = ["Currency", "Where they stand", "Refunds", "Paid", "Not paid"]
        kit.table(headings, rows, right=headings[2:])
        st.caption("Currencies are never added together. Cancelled refunds, and those of shadow mode, are left out.")


def speed_and_cost(seen: Insights) -> None:
    if not _has(seen.by_intent, "No message came in this period."):
        return
    table = seen.by_intent.assign(name=seen.by_intent["intent"].map(lambda intent: _words(intent, "Not read")))
    left, right = st.columns(2)
    with left:
        chart = charts.bars(table.assign(series="Mean"), "mean_ms", {"Mean": BLUE}, number=",.1f", unit="ms")
        counts = "The mean time that the pipeline spent on a message, in milliseconds."
        charts.show(Card("Time to decide", counts, chart))
    with right:
        rows = (
            (
                one["name"],
                f"{one['messages']:,}",
                f"{one['mean_ms']:,.0f} ms",
                f"over {LATENCY_BANDS[-1]:,} ms"
                if pd.isna(one["p95_within_ms"])
                else f"{one['p95_within_ms']:,.0f} ms",
                f"{one['mean_cost_usd']:.6f}",
                f"{one['cost_usd']:,.4f}",
            )
            for one in table.to_dict("records")
        )
        headings = ["Intent", "Messages", "Mean", "95% within", "USD each", "USD in all"]
        kit.table(headings, rows, right=headings[1:])
        st.caption("Cost is what the model lanes charged. The embedded lane costs nothing.")


def drift(seen: Insights) -> None:
    moved = "The period before has no messages to compare with."
    if seen.drift is not None:
        earlier = f"{in_words(before(seen.period))}, when {seen.read_before:,} were read"
        moved = f"The mix has moved by {seen.drift:.0%} against {earlier}."
    intents = sureness = None
    if not seen.confidence.empty:
        table = seen.intent_shares.rename(columns={"now": "This period", "before": "The period before"})
        table = table.melt("intent", var_name="series", value_name="share").dropna()
        table = table.assign(name=table["intent"].map(_words))
        colours = {"This period": TEAL, "The period before": GREY}
        intents = charts.bars(table, "share", colours, number=".1%", side_by_side=True)
        table = seen.confidence.rename(columns={"mean": "Mean confidence", "unclear": "Unclear"}).drop(columns="read")
        table = table.melt("day", var_name="series", value_name="share")
        sureness = charts.lines(table, seen.period, {"Mean confidence": TEAL, "Unclear": AMBER})
    unread = "No message was read in this period."
    charts.show(
        Card("What customers want", f"Each intent’s share of the messages that were read. {moved}", intents, unread),
        Card(
            "How sure the desk is",
            "Each day’s mean confidence, and the share handed over as unclear.",
            sureness,
            unread,
        ),
    )


def _has(table: pd.DataFrame, otherwise: str) -> bool:
    if table.empty:
        kit.empty("No data", otherwise)
    return not table.empty


def _tile(name: str, share: Share, counts: str, otherwise: str) -> tuple[str, str, str]:
    if share.rate is None:
        return name, "—", otherwise
    return name, f"{share.rate:.0%}", f"{share.part:,} of {share.whole:,} {counts}"


def _in_brief(share: Share, otherwise: str) -> object:
    return kit.muted(otherwise) if share.rate is None else f"{share.rate:.0%} ({share.part:,} of {share.whole:,})"


def _words(code: str, otherwise: str = "") -> str:
    return code.replace("_", " ").capitalize() or otherwise
