"""Whether a clause answers a question: signs for and against, weighed by a calibrated model."""

import math
import re
from collections.abc import Mapping, Sequence

from core.model.policy import Clause
from core.model.value import Value
from core.rules.policy.asking import last_sentence
from core.rules.policy.topics import ASKED, BROAD, COMMON, EXCEPTIONAL, INCIDENTAL
from core.rules.policy.words import WordIndex, Wording, asked_wording, plain, stem, stems_in

Signs = Mapping[str, float]
# A trigger is the shop's own word on what a clause is for. It tips a close call, and cannot carry a stranger.
_TRIGGER_WEIGHT = 1.0
_TOUCHING_COVERAGE = 0.3
# Among fewer rivals than this, it says less that only one clause has a word.
_ENOUGH_RIVALS = 8
_HOPELESS, _CERTAIN = 0.01, 0.999
_MOST_FINALISTS, _LEAST_CHANCE = 3, 0.003
LONGEST_READ = 1000  # characters: about where the models stop reading a clause
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_GOODS = re.compile(
    r"\b(?:return|back|refund|exchange|swap|my|if the|for a) (?:(?:an?|the|my|this|these|some) )?(\w+)(?: (\w+))?"
)
_QUALIFIER = re.compile(r"\b(\w+)(?= (?:discount|warranty|fee|charge|delivery|shipping|code|price|card)s?\b)")
_ACTION = re.compile(r"\b(?:how (?:do|can|should) i|(?:do|can|will) you(?: offer| do| sell| have)?(?: an?)?) (\w+)")
_ASKS_PRICE = re.compile(r"\bhow much\b[^.?]*\b(?:cost|charge)|\bwhat (?:does|do|will|would)\b[^.?]*\bcost")
_ASKS_RANGE = re.compile(r"\bdo you (?:also )?(?:sell|stock)\b")


class Calibration(Value):
    weights: dict[str, float]
    bias: float
    threshold: float  # below this confidence, the desk abstains

    def confidences(self, candidates: Sequence[Signs]) -> list[float]:
        """The chance that each is the answer. What they leave of 1 is the chance that none is."""
        odds = [math.exp(self.log_odds(signs)) for signs in candidates]
        return [one / (1 + sum(odds)) for one in odds]

    def log_odds(self, signs: Signs) -> float:
        weighed = sum(weight * signs[name] for name, weight in self.weights.items())
        return self.bias + weighed + _TRIGGER_WEIGHT * signs.get("triggered", 0)


def is_close(chances: Sequence[float]) -> bool:
    """Whether a second opinion could well change the outcome."""
    return _HOPELESS < max(chances, default=0) < _CERTAIN


def finalists(chances: Sequence[float]) -> list[int]:
    """The candidates that are worth a second opinion."""
    likeliest = sorted(range(len(chances)), key=lambda at: -chances[at])[:_MOST_FINALISTS]
    return sorted(at for at in likeliest if chances[at] >= _LEAST_CHANCE or at == likeliest[0])


def final_signs(signs: Signs, first: Calibration, second_opinion: float) -> dict[str, float]:
    """The signs from words enter as one, since close questions are too few to weigh each of them again."""
    kept = {name: signs[name] for name in ("similarity", "relevance", "triggered")}
    return kept | {"first_opinion": first.log_odds(signs), "second_opinion": second_opinion}


class Question:
    def __init__(self, text: str) -> None:
        self.wording = asked_wording(text)
        lowered = plain(text)
        self._asks_price = bool(_ASKS_PRICE.search(lowered))
        self._asks_range = bool(_ASKS_RANGE.search(lowered)) and "return" not in self.wording.topics
        self._words = stems_in(lowered).keys()
        # In "Can I return my kettle?", a clause need not name the kettle. In "a nurses' discount", it must name nurses.
        goods = {stem(word) for found in _GOODS.findall(lowered) for word in found}
        self._essential = asked_wording(last_sentence(text)).stems.keys() & self.wording.stems.keys() - goods
        self._qualifiers = set(map(stem, _QUALIFIER.findall(lowered))) & self.wording.stems.keys()
        self._actions = set(map(stem, _ACTION.findall(lowered))) & self.wording.stems.keys()

    def rules_out(self, said: Wording) -> bool:
        """Sharing the subject is not enough: a price needs a price, and terms of return do not say what is sold."""
        return (
            bool(self.wording.topics & EXCEPTIONAL - said.topics)
            or (self._asks_price and "cost" not in said.topics)
            or (self._asks_range and "return" in said.topics)
        )

    def signs(self, index: WordIndex, at: int) -> dict[str, float]:
        clause, said = index.passages[at].clause, index.wordings[at]
        asked, title = self.wording, asked_wording(clause.title)
        lacking, shared = asked.topics - said.topics, asked.topics & said.topics
        words_shared = asked.stems.keys() & said.stems.keys()
        signs = {
            "coverage": coverage(asked, said),
            "title_coverage": coverage(title, asked),
            "clause_coverage": len(said.weights.keys() & asked.weights.keys()) / (len(said.weights) or 1),
            "same_words": len(self._words & said.stems.keys()) / (len(self._words) or 1),
            "singled_out": self._singles_out(index, at),
            "shares_words": min(len(words_shared), 2),
            "shares_topic": bool(shared & asked.narrow_topics),
            "shares_common_question": not shared.isdisjoint(COMMON),
            "lacks_topic": bool(lacking & asked.narrow_topics - INCIDENTAL),
            "policy_lacks_topic": any(not index.holders(f"#{topic}") for topic in asked.narrow_topics),
            "lacks_incidental_topic": bool(lacking & INCIDENTAL),
            "lacks_broad_topic": not lacking.isdisjoint(BROAD),
            "lacks_common_question": not lacking.isdisjoint(COMMON),
            "lacks_kind_of_answer": not lacking.isdisjoint(ASKED),
            "lacks_qualifier": bool(self._qualifiers - words_shared),
            "lacks_action": bool(self._actions - words_shared),
            "lacks_nothing": not lacking and not self._essential - words_shared,
            "title_has_other_topic": bool(title.narrow_topics - asked.topics - INCIDENTAL),
            "return_unasked": "return" in said.topics - asked.topics,
            "special_case_unasked": clause.when.count > 0 and not words_shared and not shared & asked.narrow_topics,
        }
        return {name: float(value) for name, value in signs.items()}

    def _singles_out(self, index: WordIndex, at: int) -> float:
        """One word is enough for a question that shares little else, if no other clause has that word."""
        own = sum(len(holders) == 1 and at in holders for holders in map(index.holders, self.wording.weights))
        return min(own, 2) * min((len(index.passages) - 1) / _ENOUGH_RIVALS, 1)


def contradict(one: Clause, other: Clause) -> bool:
    """Whether clauses of two documents give different figures under one title, and neither outranks the other."""
    if one.title.casefold() != other.title.casefold() or (one.rank, one.when) != (other.rank, other.when):
        return False
    figures, others = (set(_NUMBER.findall(clause.text)) for clause in (one, other))
    return bool(figures - others and others - figures)


def touches(asked: Wording, said: Wording) -> bool:
    """Whether a clause that cannot be evidence is close enough to be recorded as rejected."""
    specific = asked.stems.keys() & said.stems.keys() or (asked.topics & said.topics).difference(BROAD, ASKED)
    return bool(specific) and coverage(asked, said) >= _TOUCHING_COVERAGE


def coverage(wanted: Wording, offered: Wording) -> float:
    weights, held = wanted.weights, offered.weights
    return sum(weight for term, weight in weights.items() if term in held) / (sum(weights.values()) or 1)
