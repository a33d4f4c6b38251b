"""Finding the questions in a whole message."""

import re
from functools import cache

from core.policies.topics import asked_wording
from core.shared.language_data import Words

MOST_QUESTIONS = 3
_LONGEST_QUESTION = 400
_PLACEHOLDER = re.compile(r"[\[<{][A-Z][A-Z_ ]*\d*[\]>}]|\[(?:name|e-?mail|phone|address|card|iban)\w*\]")
english = cache(Words("questions").pattern)


def questions_in(message: str) -> list[str]:
    """Each question that stands by itself, with the sentences that set it up, and without the courtesies."""
    questions: list[str] = []
    context: list[str] = []
    for sentence, in_passing in _sentences(message):
        if not (in_passing or sentence.endswith("?") or english("asks").match(sentence)):
            context.append(sentence)
        elif questions and _leans_back(sentence):
            questions[-1] = " ".join([questions[-1], *context, sentence])
            context = []
        else:
            questions.append(" ".join([*context[-2:], sentence]))
            context = []
    if context and (not questions or _leans_back(questions[-1])):
        questions[-1:] = [" ".join([*questions[-1:], *context[:3]])]
    return [question[-_LONGEST_QUESTION:] for question in dict.fromkeys(questions)]


def _sentences(message: str) -> list[tuple[str, bool]]:
    """Each without its courtesies, and whether it asks as "Tell me if…" does."""
    # Mail wraps its lines, so a break ends a sentence only before a capital or a blank line.
    text = re.sub(r"(?<=[^\s,])[ \t]*\n(?=[a-z])", " ", _PLACEHOLDER.sub("", message[:20_000]))
    sentences = []
    for part in re.split(r"(?<=[.!?])\s+|\n", text):
        part = english("greeting").sub("", " ".join(part.split()))
        if not english("courtesy").match(part) or english("thanks_and_asks").match(part):
            sentence = english("preamble").sub("", english("trailing_thanks").sub("", part)).strip(" ,;:-")
            if re.search(r"[^\W\d_]{2}", sentence):
                sentences.append((sentence, bool(english("asks_in_passing").search(part))))
    return sentences


def _leans_back(sentence: str) -> bool:
    """As "Is that possible?" does."""
    wording = asked_wording(sentence)
    said = len(wording.topics) + len(wording.stems)
    return said == 0 or (said == 1 and bool(english("points_back").search(sentence)))
