"""Searching clauses by their words: stems, topics, a policy's synonyms and its triggers."""

import heapq
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from core.policies.policy import Clause, Policy
from core.policies.topics import BROAD, ENGLISH, topics_in

_STOP_WORDS = frozenset(ENGLISH["stop_words"].split())
_WORD = re.compile(r"[^\W_]+")
_BROAD_WEIGHT = 0.6
_TRIGGER_BONUS = 100.0


@dataclass(frozen=True, slots=True)
class Wording:
    """A text, reduced to what it is about."""

    topics: frozenset[str]
    stems: frozenset[str]

    @property
    def weights(self) -> dict[str, float]:
        topics = {f"#{topic}": _BROAD_WEIGHT if topic in BROAD else 1.0 for topic in sorted(self.topics)}
        return topics | dict.fromkeys(sorted(self.stems), 1.0)


@dataclass(frozen=True, slots=True)
class Passage:
    """A clause as a search sees it."""

    document_id: str
    clause: Clause

    @property
    def text(self) -> str:
        return f"{self.clause.title}. {self.clause.text}"


def plain(text: str) -> str:
    bare = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return " ".join(bare.casefold().replace("’", "'").split())


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    from snowballstemmer.english_stemmer import EnglishStemmer

    # British spellings become American ones first. A stemmer keeps state, so threads cannot share one.
    return str(
        EnglishStemmer().stemWord(re.sub(r"(?<=\w{3})our(?=s?$)", "or", re.sub(r"(?<=\w{4})is(?=ed?$)", "iz", word)))
    )


def stems_in(text: str) -> frozenset[str]:
    words = _WORD.findall(re.sub(r"\w+n't", " ", text))
    return frozenset(stem(word) for word in words if word not in _STOP_WORDS and not word.isdigit())


def phrase_of(text: str) -> str:
    """Stems between spaces, so that `in` finds whole words and their inflections."""
    return f" {' '.join(map(stem, _WORD.findall(plain(text))))} "


@lru_cache(maxsize=2_048)
def asked_wording(question: str) -> Wording:
    topics, rest = topics_in(plain(question), asking=True)
    return Wording(frozenset(topics), stems_in(rest))


def _clause_wording(clause: Clause, synonyms: Sequence[tuple[list[str], str]]) -> Wording:
    text = plain(" . ".join([clause.title, clause.text, *clause.triggers]))
    if synonyms:
        phrase = phrase_of(text)
        text += "".join(f" . {group}" for phrases, group in synonyms if any(one in phrase for one in phrases))
    return Wording(frozenset(topics_in(text, asking=False)[0]), stems_in(text))


class WordIndex:
    """The clauses of some documents. A passage is named by its position."""

    def __init__(self, policies: Sequence[Policy]) -> None:
        groups = [(head, *words) for policy in policies for head, words in sorted(policy.synonyms.items())]
        self._groups = [([phrase_of(word) for word in group], group) for group in groups]
        synonyms = [(phrases, plain(" . ".join(group))) for phrases, group in self._groups]
        self.passages = [
            Passage(policy.id, clause) for policy in policies for clause in sorted(policy.clauses, key=lambda c: c.id)
        ]
        self.wordings = [_clause_wording(passage.clause, synonyms) for passage in self.passages]
        self._holders: dict[str, list[int]] = defaultdict(list)
        self._triggers: dict[str, list[int]] = defaultdict(list)
        for position, (passage, wording) in enumerate(zip(self.passages, self.wordings, strict=True)):
            for term in wording.weights:
                self._holders[term].append(position)
            for trigger in passage.clause.triggers:
                self._triggers[phrase_of(trigger)].append(position)
        sizes = [len(wording.topics) + len(wording.stems) for wording in self.wordings]
        usual = max(sum(sizes) / max(len(sizes), 1), 1)
        # BM25, where a term counts once: clauses are too short for repeats to mean anything.
        self._brevity = [2.2 / (1 + 1.2 * (0.5 + 0.5 * size / usual)) for size in sizes]

    def search(self, question: str, count: int) -> list[tuple[int, float]]:
        """The best passages with their scores. One whose trigger is in the question comes first."""
        scores: dict[int, float] = defaultdict(float)
        for term, weight in asked_wording(question).weights.items():
            holders = self._holders.get(term, ())
            rarity = weight * math.log(1 + (len(self.passages) - len(holders) + 0.5) / (len(holders) + 0.5))
            for position in holders:
                scores[position] += rarity * self._brevity[position]
        triggered = self.triggered(question)
        for position in triggered:
            scores[position] += _TRIGGER_BONUS
        best = heapq.nlargest(count, scores, key=scores.__getitem__)
        return [(position, scores[position] - _TRIGGER_BONUS * (position in triggered)) for position in best]

    def triggered(self, question: str) -> set[int]:
        phrase = phrase_of(question)
        return {position for trigger, holders in self._triggers.items() if trigger in phrase for position in holders}

    def in_words_of(self, position: int, question: str) -> str:
        """The question with the shop's synonyms swapped for the word that this clause uses."""
        asked, said = phrase_of(question), phrase_of(self.passages[position].text)
        for phrases, group in self._groups:
            own = _first_in(said, phrases, group)
            theirs = _first_in(asked, phrases, group)
            if own and theirs and phrase_of(own) not in asked:
                question = re.sub(rf"(?i)\b{re.escape(theirs)}\w*", own.replace("\\", " "), question)
        return question


def _first_in(text: str, phrases: Iterable[str], words: Iterable[str]) -> str | None:
    return next((word for phrase, word in zip(phrases, words, strict=True) if phrase in text), None)
