"""All that the pipeline may know about one message, and what it decides. Neither holds personal data."""

from datetime import datetime

from core.cases.case import LogEntry, Step, Trusted, Turn
from core.language.reading import Read
from core.orders.order import Ledger, Order, Proposal, order_key
from core.orders.refunds import Refund, Refusal
from core.policies.policy import Policy
from core.policies.verdict import Answer
from core.shared.messages import Message
from core.shared.money import Money
from core.shared.value import Value
from core.shop.gateway import GatewayPolicy
from core.shop.profile import Shop


class OrderFacts(Value):
    order: Order  # anonymous
    owner_ref: str
    ledger: Ledger
    refunds: tuple[Refund, ...] = ()  # oldest first, without their approvers
    customer_refunds: Money  # reserved or paid across the owner's orders in the last 30 days


class Memory(Value):
    """Of this sender alone."""

    trusted: Trusted = Trusted()
    turns: tuple[Turn, ...] = ()  # the ticket's last three
    log: tuple[LogEntry, ...] = ()
    last_digest: str | None = None  # of the sender's last message, while its ticket is this one and open
    held: bool = False
    sender_escalated: bool = False
    acknowledged_today: bool = False
    refusals: tuple[Refusal, ...] = ()  # on the snapshot's orders
    offers: tuple[Proposal, ...] = ()  # the open ones, where the message does not show which it answers


class Snapshot(Value):
    now: datetime
    ticket_id: str
    message: Message
    memory: Memory = Memory()
    orders: tuple[OrderFacts, ...] = ()  # those that the message names, and the ticket's own
    policies: tuple[Policy, ...] = ()
    gateway: GatewayPolicy = GatewayPolicy()
    shop: Shop = Shop()
    templates: dict[str, str] = {}

    def order(self, order_id: str) -> OrderFacts | None:
        return next((facts for facts in self.orders if facts.order.key == order_key(order_id)), None)


class Perception(Value):
    """What the models made of a snapshot. Kept, so that a decision replays without them."""

    read: Read = Read()
    answer: Answer | None = None
    steps: tuple[Step, ...] = ()
