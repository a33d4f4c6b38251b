"""Answering a question with a clause's own text, or not at all."""

import hashlib
import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from importlib.resources import files
from time import perf_counter
from typing import Literal

from core.access.permissions import use_case
from core.language.questions.asking import MOST_QUESTIONS, questions_in
from core.language.questions.search import SEARCH, ClauseSearch, Corpus
from core.language.questions.signs import Calibration, rules_out, touches, word_signs
from core.policies.judging.in_force import contradict, sift
from core.policies.policy import Policy
from core.policies.regions import REGIONS, region_code
from core.policies.store import load_policies, stored_digests
from core.policies.terms import cite
from core.policies.verdict import Answer, Hit, Rejected, Search
from core.policies.words import Passage, WordIndex, asked_wording
from core.shared.errors import BadInput
from core.shared.roles import Actor, Permission
from core.shop.current import current_shop
from core.storage.desk import Desk

HITS = 4  # of each search
_FAR_BEHIND = 0.15  # in similarity: such a clause is not worth the judge’s time
_KEPT = 64
Mode = Literal["judge", "meaning", "words"]


@dataclass(frozen=True)
class Documents:
    """Some policies, ready to be searched."""

    policies: tuple[Policy, ...]
    digests: tuple[str, ...]
    words: WordIndex
    texts: tuple[str, ...]

    def corpus(self, *, lasting: bool) -> Corpus:
        return Corpus(hashlib.sha256(" ".join(self.digests).encode()).hexdigest(), self.texts, lasting)

    def disputes(self, passage: Passage) -> bool:
        others = (policy for policy in self.policies if policy.id != passage.document_id)
        return any(contradict(passage.clause, clause) for policy in others for clause in policy.clauses)

    def hits(self, scored: Sequence[tuple[int, float]]) -> tuple[Hit, ...]:
        found = [(self.words.passages[at], round(score, 3)) for at, score in scored[:HITS]]
        return tuple(
            Hit(document_id=one.document_id, clause_id=one.clause.id, title=one.clause.title, score=score)
            for one, score in found
        )


@dataclass
class Candidates:
    mode: Mode
    signs: dict[int, dict[str, float]]  # by the clause’s position
    searches: list[Search]


_indexed: dict[tuple[int, ...], Documents] = {}
_indexed_lock = threading.Lock()


def answer(desk: Desk, question: str, policies: Sequence[Policy], *, region: str | None, today: date) -> Answer:
    """`question` may be a whole message. It is answered only if each question in it is."""
    evidence, questions = sift(policies, region, today), questions_in(question)
    rejected = tuple(
        Rejected(document_id=policy.id, why=why)
        for policy, why in evidence.excluded
        if any(_matches(policy, one) for one in questions[:MOST_QUESTIONS])
    )
    if not evidence.admitted or not 0 < len(questions) <= MOST_QUESTIONS:
        return Answer(rejected=rejected)
    documents, search = indexed(evidence.admitted), desk.use(SEARCH)
    corpus = _corpus(desk, documents)
    answers = [_answer_one(search, documents, corpus, one) for one in questions]
    cited = {citation.key: citation for one in answers for citation in one.citations}
    return Answer(
        citations=tuple(cited.values()) if all(one.citations for one in answers) else (),
        rejected=rejected,
        searches=tuple(found for one in answers for found in one.searches),
        confidence=min(one.confidence or 0 for one in answers),
        judges=max((one.judges for one in answers), key=len),
        note=search.note,
    )


def search_clauses(desk: Desk, text: str, policies: Sequence[Policy], *, region: str | None, today: date) -> Answer:
    """The searches alone, with no judge and no citation."""
    admitted, query = sift(policies, region, today).admitted, " ".join(questions_in(text)[:MOST_QUESTIONS])
    if not admitted or not query:
        return Answer()
    documents, search = indexed(admitted), desk.use(SEARCH)
    return Answer(
        searches=tuple(retrieve(search, documents, _corpus(desk, documents), query).searches), note=search.note
    )


@use_case(Permission.VIEW_POLICY)
def ask(desk: Desk, actor: Actor, question: str, region: str | None = None) -> Answer:
    """Put a question to today's published policy."""
    if region and region_code(region) not in REGIONS:
        raise BadInput(f"“{region[:40]}” is no region. Use a country code such as US, or EU.")
    with desk.read() as tx:
        policies, region = load_policies(tx), region or current_shop(tx).default_region
    return answer(desk, question, policies, region=region, today=desk.clock().date())


def indexed(policies: Sequence[Policy]) -> Documents:
    # By identity: hashing a large policy would cost more than searching it. The entry keeps its policies alive.
    key = tuple(map(id, policies))
    with _indexed_lock:
        documents = _indexed.pop(key, None)
        if documents is None:
            words = WordIndex(policies)
            texts = tuple(passage.text for passage in words.passages)
            documents = Documents(tuple(policies), tuple(policy.digest for policy in policies), words, texts)
        _indexed[key] = documents
        if len(_indexed) > _KEPT:
            del _indexed[next(iter(_indexed))]
        return documents


def retrieve(search: ClauseSearch, documents: Documents, corpus: Corpus, question: str) -> Candidates:
    """Join the search by words with the search by meaning."""
    started = perf_counter()
    by_words = documents.words.search(question, HITS)
    searches = [Search(method="words", query=question, hits=documents.hits(by_words), milliseconds=_since(started))]
    started = perf_counter()
    similarity = search.nearest(corpus, question, HITS, [at for at, _ in by_words])
    if similarity is not None:
        nearest = sorted(similarity.items(), key=lambda pair: -pair[1])
        searches.append(
            Search(method="meaning", query=question, hits=documents.hits(nearest), milliseconds=_since(started))
        )
    contenders, words = {at for at, _ in by_words}, documents.words
    if similarity:
        floor = max(similarity.values()) - _FAR_BEHIND
        contenders = {at for at, _ in by_words[:1]} | {at for at, score in similarity.items() if score >= floor}
    triggered = words.triggered(question)
    signs = {
        at: word_signs(question, words.passages[at].clause, words.wordings[at])
        | {"triggered": at in triggered, "similarity": similarity[at] if similarity else 0}
        for at in sorted(contenders)
        if not rules_out(question, words.wordings[at])
    }
    return Candidates("words" if similarity is None else "meaning", signs, searches)


def consult_judge(search: ClauseSearch, documents: Documents, question: str, candidates: Candidates) -> None:
    if candidates.mode == "words":
        return
    logits = search.relevance(
        [(documents.words.in_words_of(at, question), documents.texts[at]) for at in candidates.signs]
    )
    if logits is not None:
        candidates.mode = "judge"
        for signs, logit in zip(candidates.signs.values(), logits, strict=True):
            signs["relevance"] = logit


def _answer_one(search: ClauseSearch, documents: Documents, corpus: Corpus, question: str) -> Answer:
    candidates = retrieve(search, documents, corpus, question)
    started = perf_counter()
    consult_judge(search, documents, question, candidates)
    calibration = _calibrations()[candidates.mode]
    # Two documents may repeat a clause, and must not halve each other's chance.
    chances: dict[str, tuple[int, float]] = {}
    for at, chance in zip(candidates.signs, calibration.confidences(list(candidates.signs.values())), strict=True):
        first, so_far = chances.get(documents.words.passages[at].clause.text, (at, 0.0))
        chances[documents.words.passages[at].clause.text] = first, so_far + chance
    ranked = sorted(chances.values(), key=lambda pair: -pair[1])
    judged = Search(method="judge", query=question, hits=documents.hits(ranked), milliseconds=_since(started))
    best = [documents.words.passages[at] for at, chance in ranked[:1] if chance >= calibration.threshold]
    return Answer(
        citations=tuple(
            cite(passage.document_id, passage.clause) for passage in best if not documents.disputes(passage)
        ),
        judges=("judge",) if candidates.mode == "judge" else (),
        searches=(*candidates.searches, judged),
        confidence=round(ranked[0][1], 3) if ranked else 0,
    )


def _corpus(desk: Desk, documents: Documents) -> Corpus:
    with desk.read() as tx:
        return documents.corpus(lasting=stored_digests(tx).issuperset(documents.digests))


def _matches(policy: Policy, question: str) -> bool:
    words, asked = indexed([policy]).words, asked_wording(question)
    return any(touches(asked, words.wordings[at]) for at, _ in words.search(question, HITS))


@cache
def _calibrations() -> dict[str, Calibration]:
    stored = json.loads(files("seed").joinpath("policies/calibration.json").read_text("utf-8"))
    return {mode: Calibration.model_validate(fields) for mode, fields in stored.items()}


def _since(started: float) -> float:
    return round((perf_counter() - started) * 1000, 1)
