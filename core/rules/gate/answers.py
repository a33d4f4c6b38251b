"""Short messages that need no model: yes, no, thanks, an order number."""

import re
from collections.abc import Iterable

_PLACEHOLDER = re.compile(r"[\[<][A-Z_]+\d*[\]>]")


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_YES = _set(
    "yes yeah yep yup ya yea y yess ok okay sure confirm confirmed confirming agree agreed accept correct proceed "
    "absolutely definitely approved"
)
_YES_PHRASE = re.compile(r"\b(?:go ahead|please do|do it|go for it|sounds good|that works|that['’]?s (?:fine|right))\b")
_NO = _set("no nope nah n not dont don't never cancel nevermind forget stop decline keep keeping")
_THANKS = _set("thanks thank thx ty cheers appreciate appreciated")
_POLITE = _set(
    "hi hello hey dear team there please pls plz you u very much so a lot many for your the help again all and it "
    "that that's thats is it's its i i'm me my great perfect good fine lovely awesome wonderful brilliant regards best "
    "kind quick reply response got noted will have nice day oh"
)
_AGREEING = _set(
    "go ahead do with this refund request order sounds works right of course would like want to i'd process "
    "amount usd eur gbp cad aud dollars euros pounds on be"
)
_DECLINING = _set(
    "do i'll ill will as mind changed refund request need needed any more anymore longer after about want to worry "
    "them leave bother now worries rather i'd i've decided actually just instead okay ok"
)
_NAMING_AN_ORDER = _set("order number no nr id ref reference was sorry sure yes ok okay here this one about from")
_NOT_A_NO = re.compile(r"\b(?:no (?:problem|worries|objection)s?|why not)\b")
_RESERVATION = re.compile(
    r"\?|n['’]t\b|\b(?:but|if|unless|only|instead|however|though|wait|hold|except|actually|before|rather|also|maybe|"
    r"provided|more|plus|no|not|dont|never|cancel|keep|another|different|other)\b"
)
_DISOWNING = re.compile(
    r"(?:\bnot|n['’]?t) (?:from )?(?:me|us|mine|my (?:order|request|message|e?-?mail))\b"
    r"|\b(?:i|we) (?:did|have|had)? ?(?:not|n['’]?t|never) (?:writ|wrote|send|sent|ask|request|contact|e?-?mail)"
)


def words(text: str, order_ids: Iterable[str] = ()) -> list[str]:
    ids = {word for order_id in order_ids for word in re.findall(r"\w+", order_id.lower())}
    found = re.findall(r"[^\W\d_]+['’][^\W\d_]+|\w+", _PLACEHOLDER.sub(" ", text).lower())
    return [word.replace("’", "'") for word in found if word not in ids]


def says_yes(text: str) -> bool:
    """Opens with agreement, and takes nothing back."""
    plain = _NOT_A_NO.sub(" ", _PLACEHOLDER.sub(" ", text).lower())
    opening = [word for word in words(plain) if word not in _POLITE][:1]
    agrees = bool(_YES.intersection(opening) or _YES_PHRASE.search(plain))
    return agrees and not _RESERVATION.search(plain)


def is_bare_yes(text: str, order_ids: Iterable[str] = ()) -> bool:
    rest = [word for word in words(_NOT_A_NO.sub(" ", text.lower()), order_ids) if not word.isdigit()]
    placeholders = set(words(" ".join(_PLACEHOLDER.findall(text)).lower()))
    return says_yes(text) and set(rest) <= _YES | _POLITE | _THANKS | _AGREEING | placeholders


def is_bare_no(text: str, order_ids: Iterable[str] = ()) -> bool:
    said = set(words(text, order_ids))
    return bool(said & _NO) and "?" not in text and said <= _NO | _POLITE | _THANKS | _DECLINING and not says_yes(text)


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
