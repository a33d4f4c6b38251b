"""Short messages that need no model: yes, no, thanks, an order number."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from itertools import dropwhile

_PLACEHOLDER = re.compile(r"[\[<][A-Z_]+\d*[\]>]")


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_FIRM_YES = (
    r"yes+|yeah|yep|yup|ya|yea|y|(?:i|we) (?:do |hereby )?(?:confirm|agree|accept|approve)|confirm(?:ed|ing)|agreed?"
    r"|confirm(?= (?:the )?refund| please$| thank|$)|accept(?:ed)?|approved?|go ahead|proceed|do it|go for it|please do"
)
# After another answer, these may only mean "I see".
_MILD_YES = (
    r"ok|okay|alright|all right|sure(?: thing)?|absolutely|definitely|of course|that works|works for (?:me|us)"
    r"|(?:^|sounds |that's |thats |(?:that|this|amount) (?:is|would be|looks) )(?:all )?(?:fine|correct)"
    r"|(?:sounds|that'?s|(?:that|this|amount) (?:is|would be|looks)) (?:right|ok|okay|good|great|perfect|fair)"
)
_YES = re.compile(rf"\b(?:{_FIRM_YES}|{_MILD_YES})(?![\w'])")
_SAYS_YES_FIRMLY = re.compile(rf"\b(?:{_FIRM_YES})(?![\w'])")
_BESIDE_A_YES = re.compile(
    r"\b(?:(?:send|issue|make|give) (?:me )?(?:the|my) (?:refund|money)|put (?:it|that|the \w+) (?:through|in)"
    r"|(?:i'll|i will|i can) (?:send|post|ship|mail|return) (?:it|them)(?: back)?(?: today| tomorrow)?"
    r"|(?:(?:my|the) )?(?:my|original|same) (?:card|payment method|form of payment)|(?<=it )now|(?<=refund )now"
    r"|as soon as possible|right away|that'?s all|all good|you can|happy to|sorry for the \w+"
    r"|thank (?:you|u)|in(?= full)|(?:that's|that is|exactly) (?:the 1|the one|it|what)|(?:i'm|i am) (?:sure|happy)"
    r"|have a (?:nice|good|great) day|good (?:morning|afternoon|evening))\b"
)
_OTHER_DESTINATION = re.compile(r"[\[<](?:CARD|IBAN)")
_NO = _set("no nope nah n not dont don't never cancel nevermind forget stop decline keep keeping")
_THANKS = _set("thanks thank thx ty cheers appreciate appreciated")
_COURTEOUS = _set(
    "hi hello hey dear team there please pls plz very much so a lot many for your the help and it that i me my "
    "great perfect lovely awesome wonderful brilliant regards best kind sincerely quick reply response oh"
)
_GREETING = _set("hi hello hey dear team there oh well please great perfect thanks thank you")
_POLITE = _COURTEOUS | _set("you u again all that's thats is it's its i'm good fine got noted will have nice day")
# No word here can say anything new about the item or the terms.
_THE_OFFER = _set(
    "with this refund refunded request order would like want to i'd we let's process submit amount on of from money "
    "back return them these those item items asap then indeed exactly correct"
)
_DECLINING = _set(
    "do i'll ill will as mind changed refund request need needed any more anymore longer after about want to worry "
    "them leave bother now worries rather i'd i've decided actually just instead okay ok this"
)
_NAMING_AN_ORDER = _set("order number no nr id ref reference was sorry sure yes ok okay here this one about from")
_NOT_A_NO = re.compile(r"\b(?:no (?:problem|worries|objection)s?|why not)\b")
_RESERVATION = re.compile(
    r"\?|n['’]t\b|\b(?:but|if|unless|only|instead|however|though|wait|hold|except|actually|before|rather|also|maybe|"
    r"provided|more|plus|no|not|dont|never|cancel|keep|another|different|other|long as"
    r"|replace\w*|exchange|credit|new)\b"
)
_THANKS_FOR = re.compile(
    r"\b(?:thanks?(?: you)?(?: \w+ much| again)? for|(?:i |we )?(?:really )?appreciate)\b[^.,!\n]*"
)
_ASKS = re.compile(
    r"\?|(?:^|[.!,] |\b(?:ok|okay|yes) )"
    r"(?:what|how|when|why|(?:is|are|does|can|will|would) (?:it|that|this|there|i))\b"
)
_WITHDRAWS = re.compile(
    r"\b(?:(?:do ?n[o']?t|no longer) (?:want|need) (?:a|the|any|this|that|my) refund"
    r"|(?:do ?n[o']?t|no need to) refund(?! (?:the|my) (?!order))"
    r"|no refund (?:is )?(?:needed|necessary|required|please)"
    r"|no need for (?:a|the) refund|(?:cancel|withdraw|stop|forget) (?:the|that|this|my) (?:refund|return|request)"
    r"|never ?mind|forget (?:about )?it)\b"
)
_THREATENS = re.compile(r"\b(?:if|unless|why) (?:you |u )?$")
_DISOWNING = re.compile(
    r"(?:\bnot|n['’]?t) (?:from )?(?:me|us|mine|my (?:order|request|message|e?-?mail))\b"
    r"|\b(?:i|we) (?:did|have|had)? ?(?:not|n['’]?t|never) (?:writ|wrote|send|sent|ask|request|contact|e?-?mail)"
)


def words(text: str, apart_from: Iterable[str] = ()) -> list[str]:
    known = {form for name in apart_from for word in words(name) for form in (word, f"{word}s", f"{word}es")}
    found = re.findall(r"[^\W\d_]+['’][^\W\d_]+|\w+", _PLACEHOLDER.sub(" ", text).lower())
    return [word.replace("’", "'") for word in found if word not in known]


def opens_with_yes(text: str) -> bool:
    return bool(_YES.match(" ".join(dropwhile(_GREETING.__contains__, words(text)))))


def has_reservation(text: str) -> bool:
    return bool(_RESERVATION.search(_NOT_A_NO.sub(" ", text.lower())))


def is_bare_yes(text: str, names: Iterable[str] = ()) -> bool:
    """Every word must be known to be harmless, or be in `names`: no list of conditions could be complete."""
    if has_reservation(text) or asks(text) or _OTHER_DESTINATION.search(text):
        return False
    said = " ".join(words(_THANKS_FOR.sub(" ", _NOT_A_NO.sub(" ", _PLACEHOLDER.sub(" ", text).lower()))))
    rest = _YES.sub(" ", _BESIDE_A_YES.sub(" ", said))
    return bool(_YES.search(said)) and set(words(rest, names)) <= _COURTEOUS | _THANKS | _THE_OFFER


def says_yes_firmly(text: str) -> bool:
    return bool(_SAYS_YES_FIRMLY.search(" ".join(words(text))))


def asks(text: str) -> bool:
    return bool(_ASKS.search(text.lower()))


def withdraws(text: str) -> bool:
    """Says that no refund is wanted."""
    plain = text.lower().replace("’", "'")
    return any(not _THREATENS.search(plain[max(m.start() - 12, 0) : m.start()]) for m in _WITHDRAWS.finditer(plain))


def is_bare_no(text: str, names: Iterable[str] = ()) -> bool:
    said = set(words(text, names))
    plain = said <= _NO | _POLITE | _THANKS | _DECLINING and "?" not in text
    return plain and bool(said & _NO) and not is_bare_yes(text) and not _NOT_A_NO.match(text.lower())


def opens_with_no(text: str) -> bool:
    return bool(_NO.intersection(words(text)[:1])) and not _NOT_A_NO.match(text.lower())


def disowns(text: str) -> bool:
    """Answers “if that was you” with “it was not”."""
    return opens_with_no(text) or bool(_DISOWNING.search(text.lower()))


def is_thanks(text: str) -> bool:
    said = set(words(text))
    return bool(said & _THANKS) and "?" not in text and said <= _THANKS | _POLITE | {"ok", "okay"}


def is_bare_order_id(text: str, order_ids: tuple[str, ...]) -> bool:
    return bool(order_ids) and set(words(text, order_ids)) <= _NAMING_AN_ORDER | _POLITE | _THANKS


class Remark(Enum):
    """What a later message means for a request that waits with a person."""

    WITHDRAWAL = auto()
    THANKS = auto()
    OTHER = auto()


def remark_in(text: str) -> Remark:
    return Remark.WITHDRAWAL if withdraws(text) else Remark.THANKS if is_thanks(text) else Remark.OTHER
