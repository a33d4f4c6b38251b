"""Finding the questions in a whole message."""

import re

from core.rules.policy.words import asked_wording

MOST_QUESTIONS = 3
_LONGEST_QUESTION = 400
_PLACEHOLDER = re.compile(r"[\[<{][A-Z][A-Z_ ]*\d*[\]>}]|\[(?:name|e-?mail|phone|address|card|iban)\w*\]")
_GREETING = re.compile(
    r"^(?:(?:hi|hello|hey|hiya|dear|greetings|good (?:morning|afternoon|evening|day))\b"
    r"(?:(?: [\w&'-]+){0,3} ?(?:[,!:.]|$)| there| team)?[\s,!.-]*)+",
    re.IGNORECASE,
)
_PREAMBLE = re.compile(
    r"^(?:(?:thank[^,?]{0,40},|but"
    r"|also|and|so|ok(?:ay)?|sorry|please|btw|(?:just )?(?:a |one )?(?:quick |short |more )?question"
    r"|i(?: was|['’]m| am) (?:just )?wondering|just wondering"
    r"|i(?:['’]d| would) like to know|i want(?:ed)? to (?:know|ask)"
    r"|(?:can|could) you (?:please )?(?:tell me|let me know)|(?:please )?let me know)(?!\w)[\s,:.!-]*)+",
    re.IGNORECASE,
)
_COURTESY = re.compile(
    r"^(?:(?:many |big )?thanks?|thx|cheers|(?:kind |best |warm )?regards|best\b(?: wishes|\W*$)|sincerely"
    r"|yours|sent from"
    r"|(?:i )?hope (?:you|this|all)|how are you|(?:i )?(?:love|really like) your|my name is"
    r"|this is\W*$|(?:i )?look\w* forward"
    r"|have a (?:nice|good|great)|(?:i(?:['’]d| would)? )?appreciate|sorry to bother|i have a (?:quick )?question\W*$"
    r"|(?:can|could) you (?:please )?(?:help|advise)(?: me)?\W*$|(?:you can )?(?:call|reach|e-?mail) me)",
    re.IGNORECASE,
)
_TRAILING_THANKS = re.compile(r"[\s,]+(?:many thanks|thanks?(?: you)?|thx|cheers)(?: \w+){0,3}\W*$", re.IGNORECASE)
_ASKS = re.compile(r"(?:how|what|when|where|who|which|why|can|could|may|do|does|is|are|will|would|should)\b", re.I)
_ASKS_IN_PASSING = re.compile(
    r"\b(?:(?:tell (?:me|us)|let (?:me|us) know|(?:like|love|want(?:ed)?|need) to (?:know|ask|check|find out)"
    r"|wonder(?:ing|ed)?|curious|please (?:also )?(?:confirm|explain|advise|clarify))"
    r" (?:if|whether|how|what|when|where|who|which|why|about|the|your)"
    r"(?! you (?:need|can\W*$|have a (?:moment|minute|chance))| possible)"
    r"|(?:need|like|want) (?:some |more )?(?:info|information|details) (?:on|about))\b",
    re.IGNORECASE,
)


def questions_in(message: str) -> list[str]:
    """Each question that stands by itself, with the sentences that set it up, and without the courtesies."""
    questions: list[str] = []
    context: list[str] = []
    for sentence, in_passing in _sentences(message):
        if not (in_passing or sentence.endswith("?") or _ASKS.match(sentence)):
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


def last_sentence(question: str) -> str:
    return re.split(r"(?<=[.!?])\s+(?=\S)", question)[-1]


def _sentences(message: str) -> list[tuple[str, bool]]:
    """Each without its courtesies, and whether it asks as "Tell me if…" does."""
    # Mail wraps its lines, so a break ends a sentence only before a capital or a blank line.
    text = re.sub(r"(?<=[^\s,])[ \t]*\n(?=[a-z])", " ", _PLACEHOLDER.sub("", message[:20_000]))
    sentences = []
    for part in re.split(r"(?<=[.!?])\s+|\n", text):
        part = _GREETING.sub("", " ".join(part.split()))
        if not _COURTESY.match(part) or (part.endswith("?") and part.lower().startswith("thank")):
            sentence = _PREAMBLE.sub("", _TRAILING_THANKS.sub("", part)).strip(" ,;:-")
            if re.search(r"[^\W\d_]{2}", sentence):
                sentences.append((sentence, bool(_ASKS_IN_PASSING.search(part))))
    return sentences


def _leans_back(sentence: str) -> bool:
    """As "Is that possible?" does."""
    wording = asked_wording(sentence)
    said = len(wording.topics) + len(wording.stems)
    return said == 0 or (said == 1 and bool(re.search(r"(?i)\b(?:that|this|it|they|them|those|so)\b", sentence)))
