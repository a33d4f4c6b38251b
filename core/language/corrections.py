"""“Actually I meant order X”: the open request stands, and is about another order."""

import re
from collections.abc import Iterable

from core.cases.case import Trusted
from core.language.answers import words
from core.orders.order import Order, order_key
from core.shared.messages import Message

_LONGEST = 300  # characters
_CORRECTS = re.compile(
    r"\b(?:meant?|actually|instead|rather|wrong|incorrect|correction|mistake|typo|mixed|mistyped|oops|whoops|sorry"
    r"|should (?:be|have)|no|not|(?:right|correct) (?:order|one|number))\b"
)
# No word here can ask for anything else, or for both orders.
_HARMLESS = (
    "meant mean actually instead rather wrong incorrect correction mistake typo mixed up mistyped oops whoops sorry "
    "apologies should be have been no not but right correct order number id one other it it's its that that's this is "
    "was i i'm i've my me you the a an of for from in on about to say said write wrote type typed gave sent put made "
    "bad use make refund please pls wait hang hold oh ah hi hello hey thanks thank cheers regards"
)
_ORDER = r"(?:(?:for|from|in|the|my|order|number|no) )*"
_DENIES = re.compile(rf"\bnot (?:meant? )?{_ORDER}@|@ (?:is|was) (?:not|(?:the |a )?(?:wrong|incorrect|mistake|typo))")
_WANTS_NONE = re.compile(r"\b(?:no|not)(?: a| to| the)? refund\b")


def corrected_order(message: Message, trusted: Trusted, own: Iterable[Order]) -> str | None:
    """The order that is meant in place of the open question's, if that is all the message says.

    It may also name items, where that order is among the sender's `own`.
    """
    if not (message.authenticated and trusted.pending and trusted.order_id) or len(message.text) > _LONGEST:
        return None
    others = [name for name in message.order_ids if order_key(name) != order_key(trusted.order_id)]
    if len(others) != 1 or "?" in message.text or message.amounts or message.unreadable_amount:
        return None
    said = f" {' '.join(words(message.text))} "
    said = said.replace(f" {' '.join(words(others[0]))} ", " @ ")
    items = [line.item for order in own if order.key == order_key(others[0]) for line in order.lines]
    if "@" not in said or not set(words(said, (trusted.order_id, *items))) <= set(_HARMLESS.split()):
        return None
    corrects = _CORRECTS.search(said.replace(" order no ", " order "))
    # In "no, order X" the no is to the offer, and in "no refund" it is not.
    return others[0] if corrects and not (_DENIES.search(said) or _WANTS_NONE.search(message.text.lower())) else None
