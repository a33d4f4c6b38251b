"""People's names, told from products and places by word lists and by the words around them."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from core.adapters.text.lexicon import (
    CALENDAR,
    COLOURS,
    EVERYDAY,
    FIRMS,
    FOREIGN,
    LANGUAGES,
    is_country,
    is_given_name,
    is_listed_name,
    is_mistyped,
    is_ordinary,
    is_proper,
)
from core.adapters.text.spans import WORD, Span, preceding
from core.shared.language_data import Words

Run = list[re.Match[str]]

_WORDS = Words("names")
_PARTICLES = frozenset(_WORDS["particles"])
_TITLES = frozenset(_WORDS["titles"])
_NO_NAMES = EVERYDAY | CALENDAR | FIRMS | _TITLES
_NAMED = _WORDS.compile(r"\b{titled}\.? $|\b{named}[ \"“]{1,8}$")
_INTRODUCED = _WORDS.compile(r"(?:\b{introduced},?|\s[-–—~]) ?$")
_SELF_INTRODUCED = _WORDS.compile(r"\b{i_am} $")
_OWNED = _WORDS.compile(r"\b{owned} $")
_PLACED = _WORDS.compile(r"\b{placed} $")
_OPENS_SENTENCE = re.compile(r"(?:^|[.!?:\n])[\s\"“'(*>-]*$")
_SUFFIX = _WORDS.compile(r",? {suffix}\b", re.NOFLAG)
_PEOPLE_DO = _WORDS.compile(r" {people_do}\b", re.NOFLAG)
_ACTS = _WORDS.compile(r"['’]s\b| {acts}\b|: [\"“]", re.NOFLAG)
_ASKS = _WORDS.compile(r" {question_subject}\b", re.NOFLAG)


def known_names_in(text: str, names: Sequence[str]) -> Iterator[Span]:
    """Each part of a name that the desk knows. A customer called Will or Price keeps "will" and "price"."""
    parts = {part.lower() for name in names for part in WORD.findall(name) if len(part) > 1} - _TITLES
    words = [word for word in WORD.finditer(text) if word[0].lower() in parts]
    for at, word in enumerate(words):
        paired = any(
            0 < max(other.start() - word.end(), word.start() - other.end()) < 3
            for other in words[max(at - 1, 0) : at + 2]
        )
        small = word[0].lower()
        capital = word[0][0].isupper() and small not in EVERYDAY and not _ASKS.match(text, word.end())
        if (paired and small not in EVERYDAY) or (paired and word[0].istitle()) or capital or not is_ordinary(small):
            yield Span(*word.span(), "NAME")


class Names:
    """The names in a text that the desk was not told of."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._words = list(WORD.finditer(text))

    def __iter__(self) -> Iterator[Span]:
        runs = list(self._capitalised_runs())
        names = [self._name_in(run) for run in runs]
        found = [name for name in names if name]
        found += [
            run
            for run, name, other in zip(runs, names, names[1:], strict=False)
            if not name and self._listed_with(run, other)
        ]
        found += self._uncapitalised()
        yield from (Span(run[0].start(), self._end_of(run), "NAME") for run in found)
        # Someone who is named in full once is named by one word afterwards.
        seen = {word[0] for run in found for word in run if len(word[0]) > 2 and word[0].istitle()}
        yield from (Span(*word.span(), "NAME") for word in self._words if word[0] in seen)

    @cached_property
    def _is_foreign(self) -> bool:
        """Outside English, that the dictionary lacks a word says nothing about it."""
        small = [word[0] for word in self._words if word[0].islower()]
        marked = sum(word in FOREIGN or not word.isascii() for word in small)
        return marked >= 2 and marked > sum(word in EVERYDAY for word in small)

    def _capitalised_runs(self) -> Iterator[Run]:
        run: Run = []
        for word in self._words:
            if run and not self._adjoins(run[-1], word):
                yield run
                run = []
            if _is_capitalised(word[0]) or (run and (word[0] in _PARTICLES or _is_initial(word[0]))):
                run.append(word)
            elif run:
                yield run
                run = []
        if run:
            yield run

    def _end_of(self, name: Run) -> int:
        suffix = _SUFFIX.match(self._text, name[-1].end())
        return suffix.end() if suffix else name[-1].end()

    def _listed_with(self, run: Run, name: Run) -> bool:
        """The first of "Dale and Priya" has only its company to tell it by."""
        if len(run) > 1 or not name or self._text[run[0].end() : name[0].start()] not in (", ", " and ", " & "):
            return False
        word = run[0][0]
        return _could_be_name(word) and (is_listed_name(word) or not (is_ordinary(word) or is_mistyped(word)))

    def _adjoins(self, word: re.Match[str], following: re.Match[str]) -> bool:
        gap = self._text[word.end() : following.start()]
        return gap in (" ", "  ") or (gap in (". ", ".") and _is_initial(word[0]))

    def _name_in(self, run: Run) -> Run:
        while run and (run[-1][0] in _PARTICLES or run[-1][0] in ("I", "A")):
            run = run[:-1]
        if not run:
            return []
        before = preceding(self._text, run[0].start())
        if _NAMED.search(before):
            return run
        # "Producer Ana Silva" and "Ana Silva Thursday" hold words that are no part of the name.
        whole, run = run, _trimmed(run)
        if run and run[0] is not whole[0] and _OWNED.search(before) and not is_listed_name(run[0][0]):
            return []  # "my Kindle Paperwhite"
        words = [word[0] for word in run if not _is_initial(word[0]) and word[0] not in _PARTICLES]
        if not words or is_country(" ".join(words)) or words[0].lower() in FIRMS | LANGUAGES:
            return []
        before = preceding(self._text, run[0].start())
        if all(word.lower() in COLOURS for word in words) and not _INTRODUCED.search(before):
            return []
        if len(run) > 1:
            if self._text.startswith(":", run[-1].end()) and not any(map(is_listed_name, words)):
                return []  # a label
            return run if self._is_full_name(words, before, len(words) < len(run)) else []
        return run if self._is_lone_name(words[0], before, self._text[run[0].end() : run[0].end() + 20]) else []

    def _is_full_name(self, words: list[str], before: str, has_initial: bool) -> bool:
        rare = [not is_ordinary(word) for word in words]
        listed = [is_listed_name(word) for word in words]
        if is_given_name(words[0]) and (rare[0] or is_proper(words[0])):
            return any(rare) or not _OWNED.search(before) or has_initial
        if self._is_foreign:
            return all(listed)
        if _OWNED.search(before):
            return all(rare) and (any(listed) or not "".join(words).isascii())
        return any(rare) or (has_initial and len(words) > 1)

    def _is_lone_name(self, word: str, before: str, after: str) -> bool:
        if word.lower() in CALENDAR or len(word) < 3:
            return bool(_INTRODUCED.search(before)) and is_given_name(word)
        listed, introduced = is_listed_name(word), bool(_INTRODUCED.search(before))
        opens = bool(_OPENS_SENTENCE.search(before)) and not introduced
        if self._is_foreign:
            return is_given_name(word) and not opens
        if is_ordinary(word):
            return listed and not _OWNED.search(before) and (not opens or _opens_as_a_name(word, after))
        if is_proper(word) and not is_given_name(word) and _PLACED.search(before):
            return False
        if listed or introduced:
            return listed or not is_mistyped(word)
        if _OWNED.search(before):
            return not word.isascii()
        describes = _describes(after) and word.isascii() and not is_proper(word)
        if describes or is_mistyped(word) or _PLACED.search(before):
            return False
        # An unknown word that opens a sentence is as likely a product.
        return not opens or bool(_ACTS.match(after)) or not word.isascii()

    def _uncapitalised(self) -> Iterator[Run]:
        """Names typed in small letters, or in capitals throughout."""
        for at, word in enumerate(self._words):
            if _is_capitalised(word[0]) or not _could_be_name(word[0]):
                continue
            run = self._with_surname(at)
            before = preceding(self._text, word.start())
            if _NAMED.search(before):
                if is_listed_name(word[0]) or not is_ordinary(word[0]):
                    yield run
            elif len(word[0]) > 2 and is_listed_name(word[0]) and not self._is_foreign and _is_plain_name(run, before):
                yield run

    def _with_surname(self, at: int) -> Run:
        run = [self._words[at]]
        for word in self._words[at + 1 : at + 4]:
            initial = len(word[0]) == 1 and word[0] not in "aiAI"
            fits = initial or (_could_be_name(word[0]) and (is_listed_name(word[0]) or not is_ordinary(word[0])))
            if not fits or self._text[run[-1].end() : word.start()] not in (" ", ". " if len(run[-1][0]) == 1 else " "):
                break
            run.append(word)
        return run


def _is_plain_name(run: Run, before: str) -> bool:
    first, last = run[0][0], run[-1][0]
    if is_country(first) or (_OWNED.search(before) and len(run) == 1):
        return False
    if is_ordinary(first):
        if len(run) == 1:
            return is_given_name(first) and is_proper(first) and bool(_SELF_INTRODUCED.search(before))
        named = is_given_name(first) and is_proper(first) and first.lower() not in COLOURS and not _OWNED.search(before)
        return named and (
            bool(_INTRODUCED.search(before)) or (is_listed_name(last) and (is_proper(last) or not is_ordinary(last)))
        )
    return len(run) > 1 or is_proper(first) or len(first) > 5 or bool(_INTRODUCED.search(before))


def _opens_as_a_name(word: str, after: str) -> bool:
    """Tells "Mark said" and "Mark:" from "Mark it as paid"."""
    if not is_given_name(word):
        return False
    if _PEOPLE_DO.match(after):
        return True
    return is_proper(word) and (after[:1] in ("", "\n", ":", ",") or bool(_ACTS.match(after)))


def _describes(after: str) -> bool:
    """Whether a noun seems to follow, as in "Ortho mattress"."""
    following = re.match(r" ([a-z]{4,})\b", after)
    return following is not None and following[1] not in EVERYDAY and not _ACTS.match(after)


def _could_be_name(word: str) -> bool:
    return len(word) > 1 and word.lower() not in _NO_NAMES


def _is_capitalised(word: str) -> bool:
    if not word[0].isupper() or word.lower() in EVERYDAY or word.lower() in _TITLES:
        return False
    # A capital inside marks a brand, such as PayPal, but for McLeod and its kind.
    inner = re.sub(r"^(?:Ma?c|De|Di|La|Le|Van)(?=[A-Z])|[-'’].", "", word)[1:]
    return inner == inner.lower()


def _is_initial(word: str) -> bool:
    return len(word) == 1 and word.isupper()


def _trimmed(run: Run) -> Run:
    def is_filler(word: str) -> bool:
        return len(word) > 1 and not is_listed_name(word) and (word.lower() in CALENDAR or is_ordinary(word))

    kept = [at for at, word in enumerate(run) if not is_filler(word[0])]
    if not kept:
        return []
    # After a given name, even "Baker" or "Winter" is a surname.
    lone_given_name = len(kept) == 1 and is_given_name(run[kept[0]][0]) and not is_ordinary(run[kept[0]][0])
    return run[kept[0] : kept[-1] + 1 + lone_given_name]
