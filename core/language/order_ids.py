"""Order ids, tracking numbers and ownership codes, as customers write them."""

import re
from collections.abc import Collection, Iterator

from stdnum import luhn

from core.orders.order import order_key
from core.shared.language_data import Patterns

_WORDS = Patterns("order_ids", re.IGNORECASE)
MOST_CANDIDATES = 200
OWNERSHIP_CODE = re.compile(r"\bRD[- ]?([A-HJKMNP-Z2-9]{4})[- ]([A-HJKMNP-Z2-9]{4})\b", re.IGNORECASE)
TRACKING_NUMBER = _WORDS.tracking_number

_TOKEN = re.compile(r"(?<![\w@])#?[^\W_]\w{0,39}(?:[-/]\w{1,40}){0,5}(?![\w@])")
# Tokens with only a dot between them are one id, or else a missing space.
_MOST_JOINED = 6
_SPAN = re.compile(r".+")
_DOTTED = re.compile(r"#?([A-Z]{1,6})(?=[\d.-]{4})(?:[.-]\d{1,12})+", re.IGNORECASE)
_SHAPED = re.compile(r"#\w*\d{3}[\w/-]*|[A-Z]{1,4}[-.]?\d{3,12}(?:[-.]\d{1,12})*|\d{3}-\d{7}-\d{7}", re.IGNORECASE)


def candidate_keys(text: str) -> list[str]:
    """What to look up in the order store."""
    parts = list(_TOKEN.finditer(text))
    tokens = (token for n in range(len(parts)) for token, _ in _readings(parts, n))
    keys = (order_key(token[0]) for token in tokens if _could_be_id(token))
    return list(dict.fromkeys(keys))[:MOST_CANDIDATES]


def order_ids_in(text: str, own: Collection[str] = (), products: Collection[str] = ()) -> tuple[str, ...]:
    """The ids that the text names. `own` holds the keys of this sender's orders, and `products` what they bought.

    Other people's orders play no part, so that the answer never shows whether one exists.
    """
    bought = {word.upper() for product in products for word in _TOKEN.findall(product)}
    named, shaped, last_named = [], [], None
    for token in _tokens(text, own):
        key, before = order_key(token[0]), _before(token)
        listed = last_named is not None and _continues_list(last_named, token)
        if listed or _is_called_an_order(token, before, own):
            named.append(last_named := token)
        elif _WORDS.called_otherwise_before.search(before):
            continue
        elif key in own and (len(key) > 3 or not token[0].isdigit() or _stands_alone(token)):
            named.append(last_named := token)
        elif key not in bought and _looks_like_one(token, before):
            shaped.append(token)
    ids = {order_key(token[0]): token[0].lstrip("#").upper() for token in named or shaped}
    return tuple(ids.values())[:MOST_CANDIDATES]


def without_ids(text: str, order_ids: Collection[str]) -> str:
    """For the reader of amounts: "refund 1001" names an order, and "refund $1001" does not."""
    keys = {order_key(order_id) for order_id in order_ids}
    ids = [token for token in _words(text, keys) if order_key(token[0]) in keys and not _is_measure(token)]
    starts, ends = [0, *(token.end() for token in ids)], [*(token.start() for token in ids), len(text)]
    return str(_WORDS["stand_in"]).join(text[start:end] for start, end in zip(starts, ends, strict=True))


def _before(token: re.Match[str], characters: int = 40) -> str:
    return token.string[max(token.start() - characters, 0) : token.start()]


def _words(text: str, known: Collection[str]) -> Iterator[re.Match[str]]:
    """The tokens, joined across a dot where that makes a known id or the shape of one."""
    parts, n = list(_TOKEN.finditer(text)), 0
    while n < len(parts):
        *joined, alone = _readings(parts, n)
        fits = [(token, after) for token, after in joined if order_key(token[0]) in known]
        fits = fits or [(token, after) for token, after in joined if _is_dotted_id(token, known)]
        token, n = fits[0] if fits else alone
        yield token


def _readings(parts: list[re.Match[str]], n: int) -> list[tuple[re.Match[str], int]]:
    """What may begin with that part, longest first, each with the number of the part that follows it."""
    text, found = parts[n].string, [(parts[n], n + 1)]
    for last in range(n + 1, min(n + _MOST_JOINED, len(parts))):
        if text[parts[last - 1].end() : parts[last].start()] != ".":
            break
        if span := _SPAN.match(text, parts[n].start(), parts[last].end()):
            found.append((span, last + 1))
    return found[::-1]


def _is_dotted_id(token: re.Match[str], known: Collection[str]) -> bool:
    """“SO.4471” is one. “No.4471” is a label and an id, and “lamp.100 euros” is two sentences."""
    shape = _DOTTED.fullmatch(token[0])
    if not shape or _WORDS.no_prefix.fullmatch(shape[1]) or _WORDS.measure_after.match(token.string, token.end()):
        return False
    if any(order_key(part) in known for part in token[0].split(".", 1)):
        return False
    return shape[1].isupper() or token[0].startswith("#") or bool(_WORDS.called_before.search(_before(token)))


def _tokens(text: str, own: Collection[str]) -> Iterator[re.Match[str]]:
    for token in _words(text, own):
        # An id with no digit may also be a word, so it must stand out.
        is_own = token[0].upper() in own and (token[0].isupper() or "-" in token[0] or _stands_alone(token))
        if (is_own or _could_be_id(token)) and not _is_measure(token):
            yield token


def _could_be_id(token: re.Match[str]) -> bool:
    word = token[0]
    if any(map(str.isdigit, word)) or word.startswith("#") or (len(word) > 4 and word.isupper()):
        return True
    before = _before(token, 20)
    return bool(_WORDS.order.search(before) and _WORDS.called_before.search(before))


def _is_measure(token: re.Match[str]) -> bool:
    if not token[0].replace(".", "").isdigit():
        return False
    return bool(_WORDS.money_before.search(_before(token, 5)) or _WORDS.measure_after.match(token.string, token.end()))


def _is_called_an_order(token: re.Match[str], before: str, own: Collection[str]) -> bool:
    if not _WORDS.called_before.search(before):
        return False
    if token[0].isdigit() and len(token[0]) < 4 and _WORDS.verb_before.search(before):
        return False
    if order_key(token[0]) in own:
        return True
    marked = token[0].startswith("#") or before.rstrip().endswith("#")
    if not any(map(str.isdigit, token[0])):
        return marked or _is_id_of_letters(token[0], before, own)
    return _is_plausible(token) and (marked or not token[0].isdigit() or len(token[0]) > 2)


def _is_id_of_letters(word: str, before: str, own: Collection[str]) -> bool:
    """“In order QXKTB” names one, and “my order NEVER came” does not."""
    if len(word) < 4 or not word.isupper() or before.isupper() or word in _WORDS["stressed"]:
        return False
    return "-" in word or not _WORDS.own_order_before.search(before) or any(not re.search(r"\d", key) for key in own)


def _is_plausible(token: re.Match[str]) -> bool:
    starts_a_number = token[0].isdigit() and re.match(r" \d{3}", token.string[token.end() : token.end() + 4])
    is_card = re.fullmatch(r"[2-6]\d{11,18}", token[0]) and luhn.is_valid(token[0])
    return any(map(str.isdigit, token[0])) and not (_WORDS.no_id.fullmatch(token[0]) or starts_a_number or is_card)


def _continues_list(last: re.Match[str], token: re.Match[str]) -> bool:
    one, other = order_key(last[0]), order_key(token[0])
    alike = one.isdigit() == other.isdigit() and abs(len(one) - len(other)) <= 1
    return alike and bool(_WORDS.listed.fullmatch(token.string, last.end(), token.start())) and _is_plausible(token)


def _looks_like_one(token: re.Match[str], before: str) -> bool:
    if not _is_plausible(token) or before.endswith("="):
        return False
    if _stands_alone(token):
        return 3 < len(token[0]) < 12 or not token[0].isdigit()
    # "The X100 camera" and "Canon R500" are models.
    is_model = _WORDS.model_before.search(before)
    is_order = token[0].startswith("#") or _WORDS.called_after.match(token.string, token.end())
    return bool(_SHAPED.fullmatch(token[0]) and (is_order or not is_model))


def _stands_alone(token: re.Match[str]) -> bool:
    text = token.string
    return len(text) < 80 and bool(_WORDS.beside_an_answer.fullmatch(f"{text[: token.start()]} {text[token.end() :]}"))
