"""Searching clauses by their words: stems, topics, a policy's synonyms and its triggers."""

import hashlib
import heapq
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from core.policies.policy import Clause, Policy
from core.policies.topics import Wording, asked_wording, given_wording, phrase_of


class WordIndex:
    """The clauses of some documents, each named by its position."""

    def __init__(self, policies: Sequence[Policy]) -> None:
        self.digests = [policy.digest for policy in policies]
        self.key = hashlib.sha256(" ".join(self.digests).encode()).hexdigest()
        self.clauses = [(one.id, clause) for one in policies for clause in sorted(one.clauses, key=lambda c: c.id)]
        self.texts = [f"{clause.title}. {clause.text}" for _, clause in self.clauses]
        groups = [(head, *words) for policy in policies for head, words in sorted(policy.synonyms.items())]
        self._synonyms = [[(phrase_of(word), word) for word in group] for group in groups]
        self.wordings = [self._wording(clause) for _, clause in self.clauses]
        self._holders: dict[str, list[int]] = defaultdict(list)
        self._triggers: dict[str, list[int]] = defaultdict(list)
        for at, (_, clause) in enumerate(self.clauses):
            for term in self.wordings[at].weights:
                self._holders[term].append(at)
            for trigger in clause.triggers:
                self._triggers[phrase_of(trigger)].append(at)
        sizes = [len(wording.weights) for wording in self.wordings]
        usual = max(sum(sizes) / max(len(sizes), 1), 1)
        # BM25, where a term counts once: clauses are too short for repeats to mean anything.
        self._brevity = [2.2 / (1 + 1.2 * (0.5 + 0.5 * size / usual)) for size in sizes]

    def search(self, question: str, count: int) -> dict[int, float]:
        """The best clauses with their scores. One whose trigger is in the question comes first."""
        scores: dict[int, float] = defaultdict(float)
        for term, weight in asked_wording(question).weights.items():
            holders = self._holders.get(term, ())
            rarity = weight * math.log(1 + (len(self.clauses) - len(holders) + 0.5) / (len(holders) + 0.5))
            for at in holders:
                scores[at] += rarity * self._brevity[at]
        triggered = self.triggered(question)
        found = dict.fromkeys([*scores, *triggered])
        return {at: scores[at] for at in heapq.nlargest(count, found, key=lambda at: (at in triggered, scores[at]))}

    def triggered(self, question: str) -> set[int]:
        phrase = phrase_of(question)
        return {at for trigger, holders in self._triggers.items() if trigger in phrase for at in holders}

    def in_words_of(self, at: int, question: str) -> str:
        """The question with the shop's synonyms swapped for the word that this clause uses."""
        asked, said = phrase_of(question), phrase_of(self.texts[at])
        for group in self._synonyms:
            own, theirs = ([word for phrase, word in group if phrase in text] for text in (said, asked))
            if own and theirs and own[0] not in theirs:
                question = re.sub(rf"(?i)\b{re.escape(theirs[0])}\w*", own[0].replace("\\", " "), question)
        return question

    def _wording(self, clause: Clause) -> Wording:
        text = " . ".join([clause.title, clause.text, *clause.triggers])
        said = phrase_of(text)
        used = [group for group in self._synonyms if any(phrase in said for phrase, _ in group)]
        return given_wording(" . ".join([text, *(word for group in used for _, word in group)]))


@lru_cache(maxsize=64)
def indexed(*policies: Policy) -> WordIndex:
    return WordIndex(policies)


def find_clauses(policies: Sequence[Policy], query: str) -> list[tuple[str, Clause]]:
    """Each with its document's id. What holds the very letters comes first, and then what the word search finds."""

    def holds(clause: Clause) -> bool:
        when = clause.when
        parts = (clause.id, clause.title, clause.text, *when.skus, *when.tags, *when.order_tags, *when.customer_tags)
        return query.casefold() in " ".join(parts).casefold()

    found = [(policy.id, clause) for policy in policies for clause in policy.clauses if holds(clause)]
    if query:
        index = indexed(*policies)
        found += [index.clauses[at] for at in index.search(query, 8)]
    return list(dict.fromkeys(found))
