"""Approving small, confirmed refunds together."""

from functools import partial
from math import ceil

import streamlit as st
from markupsafe import Markup

from core.actions.approving import UNDO_WAIT
from core.actions.declining import undo
from core.actions.refunds.batch import approve_batch, batch_candidates
from core.actions.reviewing import Review
from core.shared.roles import Actor
from core.storage.desk import Desk
from pages.parts import kit
from pages.parts.refunds.pieces import counted, covers, totals, widget_key

_COLUMNS = {"Amount": 2, "For": 5, "Under clause": 6, "Case": 2}


def draw(desk: Desk, actor: Actor) -> None:
    if "batch-undo" in st.session_state:
        _undo_bar(desk, actor)
    for refusal in st.session_state.get("batch-refusals", []):
        kit.callout(refusal, "bad")
    if not (reviews := batch_candidates(desk, actor)):
        hint = "Small refunds that the customer has confirmed appear here. The rest are in the queue."
        kit.empty("Nothing to approve in a batch", hint)
        return
    top = st.container(horizontal=True, vertical_alignment="center")
    with st.container(key="sheet-batch", gap="xsmall"):
        for column, heading in zip(st.columns(list(_COLUMNS.values())), _COLUMNS, strict=True):
            with column:
                kit.show(Markup('<div class="rf-heading">{}</div>').format(heading))
        ticked = [review for review in reviews if _tick(review)]
    shown = {review.action.key: review.fingerprint for review in ticked}
    with top:
        kit.show(
            kit.muted("The policy allows each of these, and its customer has confirmed it. Untick any to leave it.")
        )
        st.button(
            f"Approve {counted(len(ticked))}: {totals([review.action for review in ticked])}" if ticked else "Approve",
            key=widget_key("batch", shown),
            type="primary",
            disabled=not ticked,
            on_click=_approve,
            args=(desk, actor, shown),
        )


def _tick(review: Review) -> bool:
    refund, verdict = review.action, review.evidence.verdict
    choice, what, why, case = st.columns(list(_COLUMNS.values()), vertical_alignment="center")
    with what:
        kit.show(Markup("{} {}").format(covers(refund, review.evidence.order), kit.muted(f"· {refund.order_id}")))
    with why:
        clause = [kit.muted(f"{verdict.winner.clause_id} {verdict.winner.title}")] if verdict and verdict.winner else []
        kit.row(*clause, *(kit.badge(warning.rstrip("."), "warn") for warning in review.warnings))
    with case:
        kit.show(kit.case_link(refund.ticket_id))
    # One with a warning takes a tick of its own.
    key = widget_key("tick", refund.key, review.fingerprint)
    return choice.checkbox(f"**{kit.plain(refund.amount)}**", value=not review.warnings, key=key)


def _approve(desk: Desk, actor: Actor, shown: dict[str, str]) -> None:
    def approve() -> None:
        batch = approve_batch(desk, actor, shown, wait=UNDO_WAIT)
        st.session_state["batch-refusals"] = [f"{key}: {why}" for key, why in batch.refused.items()]
        if batch.approved:
            st.session_state["batch-undo"] = (desk.clock() + UNDO_WAIT, batch.approved)

    kit.attempt(approve)


@st.fragment(run_every=1)
def _undo_bar(desk: Desk, actor: Actor) -> None:
    until, refunds = st.session_state.get("batch-undo", (desk.clock(), []))
    # Rounded up: once the bar has gone, its refunds must be on the payout list.
    if (seconds := ceil((until - desk.clock()).total_seconds())) <= 0:
        st.session_state.pop("batch-undo", None)
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        kit.callout(
            f"{totals(refunds)} is released for payment in {seconds} s.", "good", f"Approved {counted(len(refunds))}."
        )
        if st.button("Undo", key=widget_key("undo-batch", until), icon=":material/undo:"):
            undone = sum(kit.attempt(partial(undo, desk, actor, refund.key)) for refund in refunds)
            kit.flash(f"Undid {counted(undone)}.")
            del st.session_state["batch-undo"]
            st.rerun()
