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
from core.cases.state import get_case, state_of
from core.queue.case_order import Ownership, Stake, refunds_on, stake_of
from core.queue.claims import Seen, is_open, left_to_others
from core.queue.listing import Listed, listed
from core.queue.reveal import MESSAGES_REVEALED
from core.replies.templates import template_texts
from core.replies.wording import fill
from core.shared.money import Money
from core.shared.outcome import Reason
from core.shared.requests import Team
from core.shared.roles import Actor, Permission
from core.shared.states import ActionState, CaseState
from core.shop.current import current_gateway, current_shop
from core.storage.desk import Desk, Tx
from db.tables.cases import CaseRow, DecisionRow, TurnRow
from db.tables.desk import JobRow

TURNS_SHOWN = 50
EARLIER_CASES_SHOWN = 3


@dataclass(frozen=True)
class Said:
    speaker: str
    author: str | None
    text: str
    at: datetime
    delivery: str = ""  # of a reply that has not gone out: whether it will, and why

    @property
    def unsent(self) -> bool:
        return bool(self.delivery)


@dataclass(frozen=True)
class CaseView:
    seen: Seen
    now: datetime
    state: CaseState
    is_open: bool
    reason: Reason
    team: Team
    channel: str
    subject: str
    authenticated: bool
    bounced: bool
    opened_at: datetime
    deadline: datetime
    viewer: str
    holder: str | None
    locked: str | None  # why the viewer cannot decide it
    may_reassign: bool
    turns: list[Said]  # newest first
    earlier: list[Listed]
    attachments: int
    decision: Decision | None
    since: list[tuple[Reason, str]]  # the customer's messages from that one on, and what the desk made of each
    packet: Packet | None
    budget_usd: Decimal
    named_order: str | None  # whether or not it exists
    stake: Stake | None
    last_problem: str  # why the ticket's last refund failed
    templates: dict[str, str]
    shop: str
    pays_by_hand: bool

    @property
    def amount(self) -> Money | None:
        return self.stake.proposal.amount if self.stake and self.stake.proposal else None

    @property
    def order_name(self) -> str | None:
        """As a reply may name it. A stranger gets their own spelling back, and so learns nothing of the order."""
        theirs = self.stake and self.stake.ownership is not Ownership.SOMEONE_ELSES
        return self.stake.order.id if self.stake and theirs else self.named_order

    def reply(self, template_id: str, amount: Money | None = None) -> str:
        """What the customer would be sent."""
        return fill(self.templates[template_id], {"shop": self.shop, **self.reply_fields(amount)})

    def reply_fields(self, amount: Money | None = None) -> dict[str, object]:
        verified = self.stake and self.stake.ownership is Ownership.VERIFIED
        items = "\n".join(f"- {line.item}" for line in self.stake.order.lines) if self.stake and verified else ""
        return {"order": self.order_name, "amount": amount or self.amount, "items": items}


@use_case(Permission.WORK_QUEUE)
def view_case(desk: Desk, actor: Actor, ticket_id: str) -> CaseView:
    with desk.read() as tx:
        return view_in(tx, actor, get_case(tx, ticket_id))


def view_in(tx: Tx, actor: Actor, case: CaseRow) -> CaseView:
    decided = tx.session.get(DecisionRow, case.message_number) if case.message_number else None
    decision = Decision.model_validate(decided.decision) if decided else None
    refunds = refunds_on(tx, case.ticket_id)
    asked = decision.proposal if decision else None
    stake = stake_of(tx, actor, case, refunds, asked, decided.at if decided else case.opened_at)
    return CaseView(
        seen=Seen(case.ticket_id, case.packet_version, stake.fingerprint if stake else ""),
        now=tx.now,
        state=state_of(case, tx.now),
        is_open=is_open(case),
        reason=Reason(case.reason),
        team=Team(case.team),
        channel=case.channel,
        subject=case.subject,
        authenticated=case.authenticated,
        bounced=case.bounced,
        opened_at=case.opened_at,
        deadline=case.deadline,
        viewer=actor.email,
        holder=holder(case, tx.now),
        locked=_locked(tx, actor, case),
        may_reassign=Permission.REASSIGN in permissions_of(tx, actor),
        turns=_turns(tx, case),
        earlier=_earlier(tx, case),
        attachments=_attachments(tx, case),
        decision=decision,
        since=_since(tx, case),
        packet=packet_of(tx, case.ticket_id, case.packet_version),
        budget_usd=current_gateway(tx).max_cost_usd,
        named_order=case.order_key,
        stake=stake,
        last_problem=refunds[-1].problem if refunds and refunds[-1].state == ActionState.FAILED else "",
        templates=template_texts(tx),
        shop=current_shop(tx).name,
        pays_by_hand=tx.desk.settings.payments == "manual",
    )


def _locked(tx: Tx, actor: Actor, case: CaseRow) -> str | None:
    if not is_open(case):
        return "Nothing on this case is waiting for a person."
    if (who := holder(case, tx.now)) and who != actor.email:
        return f"{who} has this case open, so only they can decide it now."
    return left_to_others(tx, actor, case)


def _turns(tx: Tx, case: CaseRow) -> list[Said]:
    jobs = tx.session.exec(select(JobRow).where(JobRow.ticket_id == case.ticket_id))
    unsent = {
        job.key: f"{'Not sent yet' if job.state == 'due' else 'Not sent'}. {job.last_error or ''}".strip()
        for job in jobs
        if job.state != "done"
    }
    query = select(TurnRow).where(TurnRow.ticket_id == case.ticket_id).order_by(col(TurnRow.number).desc())
    turns = tx.session.exec(query.limit(TURNS_SHOWN))
    return [Said(t.speaker, t.author, t.text, t.at, unsent.get(f"reply:{t.outgoing_id}", "")) for t in turns]


def _since(tx: Tx, case: CaseRow) -> list[tuple[Reason, str]]:
    query = (
        select(DecisionRow.reason, TurnRow.text)
        .join(TurnRow, col(TurnRow.message_number) == DecisionRow.message_number)
        .where(TurnRow.ticket_id == case.ticket_id, DecisionRow.message_number >= (case.message_number or 0))
    )
    return [(Reason(reason), text) for reason, text in tx.session.exec(query.order_by(col(TurnRow.number)))]


def _attachments(tx: Tx, case: CaseRow) -> int:
    """The photo seldom comes with the message that the case is headed by."""
    query = select(DecisionRow.snapshot).where(DecisionRow.ticket_id == case.ticket_id)
    snapshots = tx.session.exec(query.order_by(col(DecisionRow.message_number).desc()).limit(MESSAGES_REVEALED))
    return sum(len(one["message"]["signals"]["attachment_types"]) for one in snapshots if one)


def _earlier(tx: Tx, case: CaseRow) -> list[Listed]:
    # An address that anyone could have typed does not borrow its owner's history.
    if not case.authenticated:
        return []
    theirs = [col(CaseRow.customer_ref) == case.customer_ref, col(CaseRow.ticket_id) != case.ticket_id]
    return listed(tx, theirs, (col(CaseRow.updated_at).desc(),), 0, EARLIER_CASES_SHOWN)
