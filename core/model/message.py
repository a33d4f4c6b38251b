"""A customer's message: as it came, and as the pipeline may see it."""

from decimal import Decimal
from enum import StrEnum

from core.model.value import Value


class MessageKind(StrEnum):
    MESSAGE = "message"
    AUTO_REPLY = "auto_reply"
    BOUNCE = "bounce"


class RiskFlag(StrEnum):
    LEGAL = "legal"
    FRAUD = "fraud"
    ACCOUNT_COMPROMISE = "account_compromise"
    CHARGEBACK = "chargeback"
    HARASSMENT = "harassment"
    SAFETY = "safety"


class Attachment(Value):
    name: str
    media_type: str
    content_base64: str = ""  # empty unless it is an image within the size limit


class Incoming(Value):
    """Raw and personal. Stored before anything else happens, and erasable."""

    text: str
    id: str | None = None
    ticket_id: str | None = None
    sender: str | None = None
    sender_name: str = ""
    authenticated: bool = False
    channel: str = "api"
    subject: str = ""
    order_id: str | None = None
    amount: str | None = None
    region: str | None = None
    kind: MessageKind = MessageKind.MESSAGE
    references: tuple[str, ...] = ()  # ids of the messages and replies that this one answers
    reply_to: str | None = None  # where its channel takes replies, such as a help desk's conversation id
    attachments: tuple[Attachment, ...] = ()


class MentionedAmount(Value):
    value: Decimal
    currencies: tuple[str, ...] = ()  # all that its sign or word can mean; empty where none is given


class Signals(Value):
    attachment_types: tuple[str, ...] = ()
    has_order_number: bool = False
    has_email: bool = False
    has_phone: bool = False
    has_tracking_number: bool = False
    order_linked: bool | None = None
    identity_known: bool | None = None


class Message(Value):
    """Cleaned and redacted: the only form that reaches a model, a packet or a fixture."""

    id: str
    text: str
    subject: str = ""
    kind: MessageKind = MessageKind.MESSAGE
    channel: str = "api"
    customer_ref: str = ""
    authenticated: bool = False
    digest: str = ""  # of the cleaned text, to find duplicates
    risk_flags: tuple[RiskFlag, ...] = ()
    order_ids: tuple[str, ...] = ()  # as named, whether or not they exist
    amounts: tuple[MentionedAmount, ...] = ()  # asked for; several means that it is unclear which
    unreadable_amount: bool = False
    region: str | None = None
    signals: Signals = Signals()
