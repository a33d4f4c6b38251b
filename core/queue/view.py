"""All that a person needs to decide one case, read in one transaction."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from sqlmodel import col, select

from core.access.permissions import permissions_of, use_case
from core.cases.case import Packet
from core.cases.claims import holder
from core.cases.decision import Decision
from core.cases.packets import packet_of
from core.cases.state import FOR_SUPERVISORS, get_case, state_of
from core.language.answers import Remark, remark_in
from core.queue.case_order import CaseOrder, case_order, refunds_on
from core.queue.claims import Seen, is_open, left_to_others
from core.replies.templates import template_texts
from core.replies.wording import fill
from core.shared.messages import Incoming
from core.shared.money import Money
from core.shared.outcome import Reason
from core.shared.roles import Actor, Permission
from core.shared.states import ActionState, CaseState
from core.shop.current import current_gateway, current_shop
from core.storage.audit_log import record
from core.storage.desk import Desk, Tx
from db.tables.cases import CaseRow, DecisionRow, MessageRow, TurnRow
from db.tables.desk import JobRow

TURNS_SHOWN = 50
EARLIER_CASES_SHOWN = 3
MESSAGES_REVEALED = 10


@dataclass(frozen=True)
class CaseView:
    case: CaseRow
    now: datetime
    viewer: str
    locked: str | None  # why the viewer cannot decide it
    may_reassign: bool
    turns: list[TurnRow]  # newest first
    unsent: dict[str, str]  # by a reply's outgoing id: whether it will go out, and why
    earlier: list[CaseRow]
    attachments: int
    decision: Decision | None
    since: list[tuple[Reason, Remark]]  # the customer's messages from that one on, and what the desk made of each
    packet: Packet | None
    budget_usd: Decimal
    order: CaseOrder | None
    last_problem: str  # why the ticket's last refund failed
    templates: dict[str, str]
    shop: str
    pays_by_hand: bool

    @property
    def seen(self) -> Seen:
        return Seen(self.case.ticket_id, self.case.packet_version, self.order.fingerprint if self.order else "")

    @property
    def state(self) -> CaseState:
        return state_of(self.case, self.now)

    @property
    def reason(self) -> Reason:
        return Reason(self.case.reason)

    @property
    def may_escalate(self) -> bool:
        return self.reason not in FOR_SUPERVISORS

    @property
    def amount(self) -> Money | None:
        return self.order.proposal.amount if self.order and self.order.proposal else None

    @property
    def order_name(self) -> str | None:
        """As a reply may name it. A stranger gets their own spelling back, and so learns nothing of the order."""
        return self.order.details.id if self.order and not self.order.someone_elses else self.case.order_key

    def reply(self, template_id: str, **fields: object) -> str:
        """What the customer would be sent."""
        return fill(self.templates[template_id], {"shop": self.shop, **self.reply_fields(), **fields})

    def approval_reply(self, amount: Money | None = None) -> str:
        """The first thing that the customer hears after an approval."""
        return self.reply("refund_approved" if self.pays_by_hand else "refund_succeeded", amount=amount or self.amount)

    def reply_fields(self) -> dict[str, object]:
        lines = self.order.details.lines if self.order and self.order.verified else ()
        return {"order": self.order_name, "amount": self.amount, "items": "\n".join(f"- {line.item}" for line in lines)}


@use_case(Permission.WORK_QUEUE)
def view_case(desk: Desk, actor: Actor, ticket_id: str) -> CaseView:
    with desk.read() as tx:
        return view_in(tx, actor, get_case(tx, ticket_id))


def view_in(tx: Tx, actor: Actor, case: CaseRow) -> CaseView:
    decided = tx.session.get(DecisionRow, case.message_number) if case.message_number else None
    decision = Decision.model_validate(decided.decision) if decided else None
    refunds = refunds_on(tx, case.ticket_id)
    asked = decision.proposal if decision else None
    asked_at, since = decided.at if decided else case.opened_at, _since(tx, case)
    withdraws = any(remark is Remark.WITHDRAWAL for _, remark in since)
    turns = select(TurnRow).where(TurnRow.ticket_id == case.ticket_id).order_by(col(TurnRow.number).desc())
    return CaseView(
        case=case,
        now=tx.now,
        viewer=actor.email,
        locked=_locked(tx, actor, case),
        may_reassign=Permission.REASSIGN in permissions_of(tx, actor),
        turns=list(tx.session.exec(turns.limit(TURNS_SHOWN))),
        unsent=_unsent(tx, case),
        earlier=_earlier(tx, case),
        attachments=_attachments(tx, case),
        decision=decision,
        since=since,
        packet=packet_of(tx, case.ticket_id, case.packet_version),
        budget_usd=current_gateway(tx).max_cost_usd,
        order=case_order(tx, actor, case, refunds, asked, asked_at, withdraws=withdraws),
        last_problem=refunds[-1].problem if refunds and refunds[-1].state == ActionState.FAILED else "",
        templates=template_texts(tx),
        shop=current_shop(tx).name,
        pays_by_hand=tx.desk.settings.payments == "manual",
    )


@use_case(Permission.REVEAL)
def reveal(desk: Desk, actor: Actor, ticket_id: str) -> list[tuple[datetime, Incoming | None]]:
    """The ticket's latest messages as they came, newest first. None for one that is erased or has expired."""
    with desk.write() as tx:
        get_case(tx, ticket_id)
        query = select(MessageRow).join(TurnRow, col(TurnRow.message_number) == MessageRow.number)
        query = query.where(TurnRow.ticket_id == ticket_id).order_by(col(TurnRow.number).desc())
        rows = tx.session.exec(query.limit(MESSAGES_REVEALED)).all()
        record(tx, actor, "message.revealed", ticket_id=ticket_id, messages=[row.number for row in rows])
        return [(row.received_at, Incoming.model_validate(row.raw) if row.raw else None) for row in rows]


def _locked(tx: Tx, actor: Actor, case: CaseRow) -> str | None:
    if not is_open(case):
        return "Nothing on this case is waiting for a person."
    if (who := holder(case, tx.now)) and who != actor.email:
        return f"{who} has this case open, so only they can decide it now."
    return left_to_others(tx, actor, case)


def _unsent(tx: Tx, case: CaseRow) -> dict[str, str]:
    jobs = tx.session.exec(select(JobRow).where(JobRow.ticket_id == case.ticket_id))
    return {
        job.key.removeprefix("reply:"): f"{'Not sent yet' if job.state == 'due' else 'Not sent'}. {job.last_error}"
        for job in jobs
        if job.state != "done"
    }


def _since(tx: Tx, case: CaseRow) -> list[tuple[Reason, Remark]]:
    query = (
        select(DecisionRow.reason, TurnRow.text)
        .join(TurnRow, col(TurnRow.message_number) == DecisionRow.message_number)
        .where(TurnRow.ticket_id == case.ticket_id, DecisionRow.message_number >= (case.message_number or 0))
    )
    return [(Reason(reason), remark_in(text)) for reason, text in tx.session.exec(query.order_by(col(TurnRow.number)))]


def _attachments(tx: Tx, case: CaseRow) -> int:
    """The photo seldom comes with the message that the case is headed by."""
    query = select(DecisionRow.snapshot).where(DecisionRow.ticket_id == case.ticket_id)
    snapshots = tx.session.exec(query.order_by(col(DecisionRow.message_number).desc()).limit(MESSAGES_REVEALED))
    return sum(len(one["message"]["signals"]["attachment_types"]) for one in snapshots if one)


def _earlier(tx: Tx, case: CaseRow) -> list[CaseRow]:
    # An address that anyone could have typed does not borrow its owner's history.
    if not case.authenticated:
        return []
    theirs = select(CaseRow).where(CaseRow.customer_ref == case.customer_ref, CaseRow.ticket_id != case.ticket_id)
    return list(tx.session.exec(theirs.order_by(col(CaseRow.updated_at).desc()).limit(EARLIER_CASES_SHOWN)))
