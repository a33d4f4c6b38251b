"""Tags and a private note on the help desk's conversation, so that its agents can find the case."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from urllib.parse import urlencode
from uuid import uuid4

from core.desk.context import Desk, Tx
from core.desk.outbox import Job, enqueue
from core.desk.versions import current_shop
from core.model.case import CaseState
from core.model.outcome import Reason
from core.ports.channels import HelpDesk, Note
from db.tables.cases import CaseRow

HELP_DESKS = ("zendesk", "chatwoot", "richpanel")
_WHILE_STOPPED = timedelta(seconds=30)


def case_link(desk: Desk, ticket_id: str) -> str:
    return f"{desk.settings.public_url.rstrip('/')}/queue?{urlencode({'case': ticket_id})}"


def queue_note(tx: Tx, ticket_id: str, tags: Sequence[str]) -> None:
    """Only for a case that came from a help desk, and never in shadow mode or the demo."""
    case = tx.session.get(CaseRow, ticket_id)
    if case is None or case.channel not in HELP_DESKS or not case.reply_to:
        return
    if tx.desk.settings.demo or current_shop(tx).shadow:
        return
    waits = case.state == CaseState.QUEUED
    summary = f"A person must decide. {Reason(case.reason).sentence}" if waits else "The desk is handling this."
    payload = {"channel": case.channel, "conversation": case.reply_to, "tags": list(tags), "summary": summary}
    enqueue(tx, "note", uuid4().hex, payload, ticket_id=ticket_id)


def annotate(desk: Desk, job: Job) -> datetime | None:
    """The outbox's handler of kind "note"."""
    with desk.read() as tx:
        shop = current_shop(tx)
    fields = dict(job.payload)
    help_desk = desk.adapters.channels.get(fields.pop("channel"))
    if shop.shadow or not isinstance(help_desk, HelpDesk):
        return None
    # A tag can set off the help desk's own automatic replies.
    if shop.stopped:
        return desk.clock() + _WHILE_STOPPED
    help_desk.annotate(Note(link=case_link(desk, job.ticket_id or ""), **fields))
    return None
