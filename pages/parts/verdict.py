"""A verdict on screen: its card, the clauses side by side, the conflict trace, and the searches for an answer."""

from collections.abc import Iterable

from markupsafe import Markup

from core.policies.terms import REMEDY_WORDS
from core.policies.verdict import Answer, Basis, Citation, Considered, Fact, LineVerdict, Search, Standing, Verdict
from pages.parts import kit
from pages.parts.kit import Tone

# A sign and a word go with each colour.
_RESULTS: dict[str | None, tuple[str, str, Tone]] = {
    "approved": ("✓", "Approved", "good"),
    "denied": ("✕", "Denied", "bad"),
    "escalate": ("!", "Escalate", "warn"),
    None: ("–", "No policy applies", "neutral"),
}
_STANDINGS: dict[Standing, tuple[str, Tone]] = {
    "won": ("Wins", "info"),
    "tied": ("Tied", "warn"),
    "undecided": ("Depends", "warn"),
    "overridden": ("Overridden", "neutral"),
    "agreed": ("Agrees", "neutral"),
    "lapsed": ("Lapsed", "neutral"),
    "failed": ("No match", "neutral"),
}
_BASES: dict[Basis, Tone] = {"verified": "good", "claimed": "info", "assumed": "warn", "unknown": "neutral"}
_METHODS = {"meaning": "By meaning", "words": "By words", "judge": "Does it answer?"}
_LINES_ON_CARD = 5
_GRID = Markup('<div style="display:grid;gap:10px;grid-template-columns:repeat(auto-fit,minmax({}px,1fr))">{}</div>')
_SMALL = Markup('<div class="rd-muted" style="font-size:13px;margin-top:6px;overflow-wrap:anywhere">{}</div>')


def verdict_card(verdict: Verdict) -> None:
    kit.show(verdict_markup(verdict))


def result_badge(result: str | None) -> Markup:
    sign, word, tone = _RESULTS[result]
    return kit.badge(f"{sign} {word}", tone)


def verdict_markup(verdict: Verdict, *, quoted: bool = True) -> Markup:
    """The card. `quoted` adds the cited text, for a place that does not show the clauses beside it."""
    sign, word, tone = _RESULTS[verdict.result]
    if verdict.remedy not in (None, "refund"):
        word = f"Approved for {REMEDY_WORDS[verdict.remedy or 'refund']}"
    card = Markup(
        '<div class="rd-callout rd-{}" role="status" data-verdict="{}">'
        '<b style="font-size:1.15rem">{} {}</b><div>{}</div>{}</div>'
    ).format(tone, verdict.result or "none", sign, word, verdict.summary, _lines_in_brief(verdict))
    cited = ([verdict.winner] if verdict.winner else verdict.citations[:2]) if quoted else []
    quote = Markup('<div class="rd-text rd-quote" style="margin-top:8px">{}</div>')
    sourced = (quote.format(one.text) + _SMALL.format(f"{one.clause_id} · {one.document_id}") for one in cited)
    return card + Markup().join(sourced)


def clauses_markup(verdict: Verdict) -> Markup:
    steps = {
        step.key: step for line in reversed(verdict.lines) for step in line.considered if step.standing != "failed"
    }
    shown = {citation.key: citation for citation in (*verdict.citations, *verdict.overridden)}
    cards = (clause_markup(citation, steps.get(key)) for key, citation in shown.items())
    return _GRID.format(230, Markup().join(cards)) if shown else kit.muted("No clause applies.")


def clause_markup(citation: Citation, step: Considered | None = None) -> Markup:
    leads = step is None or step.standing in ("won", "tied", "undecided")
    return Markup(
        '<div class="rd-card" style="{}"><div class="rd-row">{}{}{}</div>'
        '<div style="font-weight:650;margin:6px 0 2px;overflow-wrap:anywhere">{}</div>'
        '<div class="rd-text">{}</div>{}</div>'
    ).format(
        "border-color:var(--rd-accent)" if leads else "",
        kit.badge(*_STANDINGS[step.standing]) if step else kit.badge("Cited", "good"),
        kit.code(citation.clause_id),
        kit.muted(f"{citation.layer} layer" if step else citation.document_id),
        citation.title,
        citation.text,
        _SMALL.format(f"{citation.terms} From {citation.document_id}.") if step else "",
    )


def facts_markup(facts: Iterable[Fact]) -> Markup:
    return _table(
        (kit.muted(fact.name), fact.value, kit.badge(fact.basis.capitalize(), _BASES[fact.basis])) for fact in facts
    )


def trace_markup(verdict: Verdict, *, facts: bool = True) -> Markup:
    several = len(verdict.lines) > 1
    lines = Markup().join(_line_trace(line, named=several, facts=facts or several) for line in verdict.lines)
    rejected = _table(
        (kit.badge("Rejected", "bad"), kit.code(document.document_id), document.why) for document in verdict.rejected
    )
    used = f"Judged by the policy of {verdict.policy_date} for {verdict.region or 'an unknown region'}."
    return lines + (rejected if verdict.rejected else "") + (_SMALL.format(used) if verdict.policy_date else "")


def searches_markup(answer: Answer) -> Markup:
    cited = {citation.key for citation in answer.citations}
    return _GRID.format(250, Markup().join(_search(search, cited) for search in answer.searches))


def _search(search: Search, cited: set[tuple[str, str]]) -> Markup:
    row = Markup("{} {} {}")
    hits = [
        (
            row.format(kit.code(hit.clause_id), hit.title, kit.badge("Cited", "good") if hit.key in cited else ""),
            kit.muted(f"{hit.score:.0%}" if search.method == "judge" else f"{hit.score:.2f}"),
        )
        for hit in search.hits
    ]
    return Markup('<div class="rd-card"><div class="rd-label">{} · {:.0f} ms</div>{}{}</div>').format(
        _METHODS[search.method],
        search.milliseconds,
        _SMALL.format(f"“{search.query}”"),
        _table(hits, last="text-align:right;white-space:nowrap") if hits else kit.muted("No hits."),
    )


def _lines_in_brief(verdict: Verdict) -> Markup:
    if len(verdict.lines) < 2:
        return Markup()
    row = Markup('<div class="rd-row" style="margin-top:4px">{}<span>{}</span>{}</div>')
    rows = Markup().join(
        row.format(
            result_badge(line.result),
            _item(line),
            kit.code(line.clause_id or (line.reason.label if line.reason else "")),
        )
        for line in verdict.lines[:_LINES_ON_CARD]
    )
    more = len(verdict.lines) - _LINES_ON_CARD
    return rows + (_SMALL.format(f"And {more} more, none less favourable.") if more > 0 else "")


def _line_trace(line: LineVerdict, *, named: bool, facts: bool) -> Markup:
    heading = Markup('<div class="rd-row" style="margin:10px 0 4px"><b>{}</b>{}</div>')
    weighed = [step for step in line.considered if step.standing != "failed"]
    failed = [step for step in line.considered if step.standing == "failed"]
    others = Markup(
        '<details style="margin:6px 0"><summary class="rd-muted" style="cursor:pointer">{}</summary>{}</details>'
    )
    unlisted = _SMALL.format(f"{line.unlisted:,} more are not listed.") if line.unlisted else ""
    count = len(failed) + line.unlisted
    return Markup().join(
        [
            heading.format(_item(line), result_badge(line.result)) if named else "",
            facts_markup(line.facts) if facts else "",
            _steps(weighed),
            others.format(f"Other clauses considered: {count:,}", _steps(failed) + unlisted) if count else "",
        ]
    )


def _steps(steps: Iterable[Considered]) -> Markup:
    said = Markup('{} <b style="font-weight:600">{}</b><div class="rd-muted">{}</div>')
    return _table(
        (
            (kit.badge(*_STANDINGS[step.standing]), said.format(kit.code(step.clause_id), step.title, step.why))
            for step in steps
        ),
        first="width:96px",
    )


def _table(rows: Iterable[tuple[object, ...]], *, first: str = "", last: str = "") -> Markup:
    def cells(row: tuple[object, ...]) -> Markup:
        styles = [first, *[""] * (len(row) - 2), last]
        return Markup().join(Markup('<td style="{}">{}</td>').format(*pair) for pair in zip(styles, row, strict=True))

    lines = Markup().join(Markup("<tr>{}</tr>").format(cells(row)) for row in rows)
    return Markup('<table class="rd-table">{}</table>').format(lines)


def _item(line: LineVerdict) -> str:
    return f"{line.quantity} × {line.item}" if line.quantity > 1 else line.item
