"""The log itself, its export, and the check of its chain."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from core.audit.checkpoints import parse_checkpoint, take_checkpoint
from core.audit.entries import list_actions, list_entries
from core.audit.exporting import export_as_zip
from core.audit.verifying import verify_log
from core.shared.period import Period
from core.shared.roles import Actor
from core.storage.desk import Desk
from pages.parts import kit
from pages.parts.audit.words import action_words, entry_table
from pages.parts.period import in_words
from pages.parts.tables import choice, paged, search_box


def log(desk: Desk, actor: Actor, period: Period) -> None:
    with st.container(horizontal=True):
        ticket = search_box("Ticket", "audit_ticket")
        action = choice("Any event", list_actions(desk, actor), action_words)

    def draw(entries: Sequence[dict[str, Any]]) -> None:
        if entries:
            entry_table(entries)
        else:
            kit.empty(
                "No entries", "None is about this ticket." if ticket else f"None matches from {in_words(period)}."
            )

    paged(
        "log",
        (period, ticket, action),
        lambda page: list_entries(desk, actor, period, ticket_id=ticket, action=action, page=page),
        draw,
    )


def export_and_verify(desk: Desk, actor: Actor, period: Period) -> None:
    exporting, keeping, verifying = st.columns(3, border=True)
    with exporting, kit.refusals():
        _export(desk, actor, period)
    with keeping, kit.refusals():
        _checkpoint(desk, actor)
    with verifying, kit.refusals():
        _verify(desk, actor)


def _export(desk: Desk, actor: Actor, period: Period) -> None:
    st.subheader("Export the period")
    kit.text(f"The log, a table of dispositions and a checkpoint that covers both, from {in_words(period)}.")
    kit.row(kit.muted("An auditor checks it, with no desk, by"), kit.code("refund-desk audit verify FOLDER"))
    if st.button("Prepare the export", type="primary"):
        with st.spinner("Writing…"):
            checkpoint, archive = export_as_zip(desk, actor, period)
        kit.callout(f"{checkpoint.entries:,} entries and {checkpoint.dispositions:,} dispositions.", "good", "Ready.")
        name = f"audit-{period.first}-to-{period.last}.zip"
        st.download_button("Download", archive, name, "application/zip", on_click="ignore", icon=":material/download:")


def _checkpoint(desk: Desk, actor: Actor) -> None:
    st.subheader("Keep a checkpoint")
    kit.text(
        "Whoever holds the database could rewrite the whole log. "
        "A checkpoint that you keep out of their reach shows if they did."
    )
    checkpoint = take_checkpoint(desk, actor)
    kit.facts({"Newest entry": f"{checkpoint.last_number:,}", "Its hash": kit.code(checkpoint.last_hash)})
    content, name = checkpoint.model_dump_json(indent=2), f"checkpoint-{checkpoint.last_number}.json"
    st.download_button(
        "Save a checkpoint", content, name, "application/json", on_click="ignore", icon=":material/download:"
    )


def _verify(desk: Desk, actor: Actor) -> None:
    st.subheader("Verify the log")
    kit.text("Checks every entry from the first, and the evidence of each disposition.")
    file = st.file_uploader("Against a checkpoint that you kept (optional)", type="json", max_upload_size=1)
    if st.button("Verify"):
        kept = parse_checkpoint(file.getvalue(), file.name) if file else None
        with st.spinner("Checking…"):
            verified = verify_log(desk, actor, kept)
        agrees = f" It agrees with your checkpoint of entry {kept.last_number:,}." if kept else ""
        checked = f"{verified.entries:,} entries and {verified.dispositions:,} dispositions hold together.{agrees}"
        kit.callout(checked, "good", "Intact.")
