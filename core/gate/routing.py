"""Which team gets a message, and how far automation may go with it."""

from core.shared.requests import Intent, RiskFlag, Team

PEOPLE_ONLY, ASK_OR_ANSWER, DISCLOSE_STATUS, QUEUE_MONEY = range(4)

_TEAMS = {
    Intent.REFUND_REQUEST: Team.RETURNS,
    Intent.RETURN_REQUEST: Team.RETURNS,
    Intent.EXCHANGE_REQUEST: Team.RETURNS,
    Intent.REFUND_STATUS: Team.RETURNS,
    Intent.ORDER_STATUS: Team.ORDERS,
    Intent.SHIPPING_PROBLEM: Team.ORDERS,
    Intent.CANCEL_ORDER: Team.ORDERS,
    Intent.CHANGE_ORDER: Team.ORDERS,
    Intent.BILLING_PROBLEM: Team.BILLING,
    Intent.ACCOUNT_HELP: Team.ACCOUNTS,
}
_TIERS = {
    Intent.REFUND_REQUEST: QUEUE_MONEY,
    Intent.RETURN_REQUEST: QUEUE_MONEY,
    Intent.ORDER_STATUS: DISCLOSE_STATUS,
    Intent.REFUND_STATUS: DISCLOSE_STATUS,
    Intent.POLICY_QUESTION: ASK_OR_ANSWER,
}


def team_for(intent: Intent | None, risk_flags: tuple[RiskFlag, ...]) -> Team:
    if risk_flags:
        return Team.RISK
    return _TEAMS.get(intent, Team.SUPPORT) if intent else Team.SUPPORT


def tier_for(intent: Intent | None) -> int:
    """The tier that the intent needs, and the most that it gets whatever a model says."""
    return _TIERS.get(intent, PEOPLE_ONLY) if intent else PEOPLE_ONLY


def tag(*parts: str) -> str:
    return "-".join(("mw", *parts)).replace("_", "-")
