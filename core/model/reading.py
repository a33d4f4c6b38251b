"""What a lane makes of a message. A reading only suggests; code decides."""

from decimal import Decimal
from enum import StrEnum

from core.model.message import RiskFlag
from core.model.value import Value


class Intent(StrEnum):
    REFUND_REQUEST = "refund_request"
    RETURN_REQUEST = "return_request"
    EXCHANGE_REQUEST = "exchange_request"
    REFUND_STATUS = "refund_status"
    ORDER_STATUS = "order_status"
    SHIPPING_PROBLEM = "shipping_problem"
    CANCEL_ORDER = "cancel_order"
    CHANGE_ORDER = "change_order"
    BILLING_PROBLEM = "billing_problem"
    PRODUCT_QUESTION = "product_question"
    POLICY_QUESTION = "policy_question"
    ACCOUNT_HELP = "account_help"
    WANTS_HUMAN = "wants_human"
    OTHER = "other"

    @property
    def label(self) -> str:
        return self.replace("_", " ").capitalize()


class Issue(StrEnum):
    DAMAGED_ITEM = "damaged_item"
    DEFECTIVE_ITEM = "defective_item"
    WRONG_ITEM = "wrong_item"
    NOT_RECEIVED = "not_received"
    CHANGED_MIND = "changed_mind"


class Team(StrEnum):
    RETURNS = "returns"
    ORDERS = "orders"
    BILLING = "billing"
    ACCOUNTS = "accounts"
    RISK = "risk"
    SUPPORT = "support"


class Claims(Value):
    """What the customer says happened. None is unknown."""

    issue: Issue | None = None
    opened: bool | None = None


class Reading(Value):
    """A lane's `mw_decision_v1` object, reduced to what the rules use."""

    intent: Intent
    confidence: float
    secondary_intents: tuple[Intent, ...] = ()
    language: str = "en"
    claims: Claims = Claims()
    risk_flags: tuple[RiskFlag, ...] = ()
    force_human: bool = False
    tier: int = 3  # the most that the lane would automate; code caps it by intent
    status_verified: bool = False  # the verifier found a status question and nothing beside it


class ModelCall(Value):
    lane: str
    purpose: str = "read"
    result: str = "ok"  # or the fault
    model_version: str = ""
    prompt_version: str = ""
    schema_version: str = "mw_decision_v1"
    milliseconds: float = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: Decimal = Decimal(0)


class Read(Value):
    """All that the lanes did for one message. With no reading, they all failed."""

    reading: Reading | None = None
    lane: str = ""  # the one that really answered
    calls: tuple[ModelCall, ...] = ()

    @property
    def cost_usd(self) -> Decimal:
        return sum((call.cost_usd for call in self.calls), Decimal(0))
