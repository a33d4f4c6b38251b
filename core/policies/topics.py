"""What shops' policies and their customers talk about. The English for it is in seed/policies/words.toml."""

import re
import tomllib
from functools import cache
from importlib.resources import files

ENGLISH = tomllib.loads(files("seed").joinpath("policies/words.toml").read_text("utf-8"))
NUMBERS: dict[str, int] = ENGLISH["numbers"]
BROAD, NARROW, INCIDENTAL = (frozenset[str](ENGLISH[kind]) for kind in ("broad", "narrow", "incidental"))
_PIECES: dict[str, str] = ENGLISH["pieces"] | {"number": "|".join(NUMBERS)}


@cache
def pattern(table: str, name: str) -> re.Pattern[str]:
    return re.compile(_expanded(ENGLISH[table][name]), re.IGNORECASE)


def topics_in(text: str, *, asking: bool) -> tuple[set[str], str]:
    """The topics of a lower-case text, and the text without the words that named them."""
    side = "asked" if asking else "given"
    topics = {name for name in ENGLISH[f"common_{side}"] if pattern(f"common_{side}", name).search(text)}
    named: set[int] = set()
    for name, phrases in _phrases(side).items():
        for found in phrases.finditer(text):
            topics.add(name)
            named.update(_naming(found))
    if not asking:
        topics |= {implied for topic in topics for implied in ENGLISH["implied"].get(topic, ())}
    return topics, "".join(" " if at in named else letter for at, letter in enumerate(text))


@cache
def _phrases(side: str) -> dict[str, re.Pattern[str]]:
    written = ENGLISH["narrow"] | ENGLISH["broad"] | ENGLISH[side]
    return {name: re.compile(rf"(?:(?<!\w)|(?=n't))(?:{_expanded(one)})(?!\w)") for name, one in written.items()}


def _expanded(written: str) -> str:
    return re.sub(r"<(\w+)>", lambda piece: _expanded(_PIECES[piece[1]]), written.replace("\n", ""))


def _naming(found: re.Match[str]) -> list[int]:
    # In "send the kettle back", the kettle is still a word of its own.
    words = found[0].split(" ")
    if len(words) < 3:
        return list(range(*found.span()))
    return [*range(found.start(), found.start() + len(words[0])), *range(found.end() - len(words[-1]), found.end())]
