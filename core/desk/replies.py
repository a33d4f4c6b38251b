"""Replies are stored with the decision, and sent later from the outbox."""

from datetime import datetime, timedelta
from uuid import uuid4

from sqlmodel import col, select

from core.desk.context import Desk, Tx
from core.desk.events import emit
from core.desk.outbox import Job, new_job
from core.desk.templates import template_texts
from core.desk.versions import current_shop
from core.model.errors import NotFound
from core.model.snapshot import Reply
from core.ports.channels import Outgoing
from core.rules.wording import fill
from db.tables.cases import CaseRow, MessageRow, SenderRow, TurnRow
from db.tables.desk import JobRow

# The caller of the API gets the reply in the result, or reads it from the ticket.
CALLER_DELIVERS = "api"
_WHILE_STOPPED = timedelta(seconds=30)
_SHADOW = "Shadow mode was on."


def preview(tx: Tx, template_id: str, **fields: object) -> str:
    texts = template_texts(tx)
    if template_id not in texts:
        raise NotFound("template", template_id)
    return fill(texts[template_id], {"shop": current_shop(tx).name, **fields})


def tell_customer(tx: Tx, ticket_id: str, template_id: str, *, author: str | None = None, **fields: object) -> None:
    """`author` is the person who chose the reply; without one it is automatic."""
    reply = Reply(template_id=template_id, text=preview(tx, template_id, **fields))
    case = tx.session.get_one(CaseRow, ticket_id)
    add_reply(tx, case, reply, author=author, shadow=bool(current_shop(tx).shadow))


def add_reply(tx: Tx, case: CaseRow, reply: Reply, *, shadow: bool, author: str | None = None) -> None:
    outgoing_id = uuid4().hex
    turn = TurnRow(
        ticket_id=case.ticket_id,
        speaker="staff" if author else "desk",
        author=author,
        text=reply.text,
        template_id=reply.template_id,
        outgoing_id=outgoing_id,
        at=tx.now,
    )
    tx.insert(turn)
    if case.channel != CALLER_DELIVERS and not tx.desk.settings.demo:
        job = new_job(tx, "reply", outgoing_id, {"outgoing_id": outgoing_id}, ticket_id=case.ticket_id)
        if shadow:
            job.state, job.last_error = "withheld", _SHADOW
        tx.insert(job)
    if not shadow:
        emit(tx, "reply.created", case.ticket_id, template_id=reply.template_id, automatic=author is None)


def send_reply(desk: Desk, job: Job) -> datetime | None:
    with desk.read() as tx:
        shop, case = current_shop(tx), tx.session.get_one(CaseRow, job.ticket_id)
        outgoing = _outgoing(tx, case, job.payload["outgoing_id"])
    channel = desk.adapters.channels.get(case.channel)
    if shop.shadow:
        _withhold(desk, job, _SHADOW)
    elif channel is None:
        _withhold(desk, job, f"The channel “{case.channel}” was not connected.")
    elif outgoing is None:
        _withhold(desk, job, "There is no address to write to.")
    elif shop.stopped and outgoing.automatic:
        return desk.clock() + _WHILE_STOPPED
    else:
        channel.send(outgoing)
    return None


def _outgoing(tx: Tx, case: CaseRow, outgoing_id: str) -> Outgoing | None:
    turn = tx.session.exec(select(TurnRow).where(TurnRow.outgoing_id == outgoing_id)).first()
    sender = tx.session.get(SenderRow, case.customer_ref)
    address = sender.address if sender else None
    if turn is None or not (address or case.reply_to):
        return None
    subject, references = thread_of(tx, case, before=turn.number)
    return Outgoing(
        id=outgoing_id,
        ticket_id=case.ticket_id,
        address=address,
        reply_to=case.reply_to,
        subject=subject,
        text=turn.text,
        references=references,
        automatic=turn.author is None,
    )


def thread_of(tx: Tx, case: CaseRow, *, before: int | None = None) -> tuple[str, tuple[str, ...]]:
    """The subject and the message ids that put a reply in the customer's thread. `before` is a turn's number."""
    query = select(MessageRow).join(TurnRow, col(TurnRow.message_number) == MessageRow.number)
    query = query.where(TurnRow.ticket_id == case.ticket_id).order_by(col(MessageRow.number))
    messages = tx.session.exec(query if before is None else query.where(col(TurnRow.number) < before)).all()
    # Mail clients thread by subject too, so a reply carries the customer's own, not the redacted one.
    subjects = [message.raw["subject"] for message in messages if message.raw and message.raw.get("subject")]
    return subjects[-1] if subjects else case.subject, tuple(message.id for message in messages)


def _withhold(desk: Desk, job: Job, why: str) -> None:
    with desk.write() as tx:
        row = tx.session.get_one(JobRow, job.id)
        row.state, row.last_error = "withheld", why
