"""A language is data: the words and patterns that code matches against people's text are in
`seed/languages/<language>/<topic>.toml`.

A value there is a list of alternatives, or one pattern. Both are regular expressions, in which
`{name}` stands for another value of the same file.
"""

import re
import tomllib
from importlib.resources import files
from typing import Any

_REFERENCE = re.compile(r"\{([a-z_]+)\}")


class Words:
    """The words of one topic. `words["name"]` is a value as the file has it."""

    def __init__(self, topic: str, language: str = "en") -> None:
        file = files("seed") / "languages" / language / f"{topic}.toml"
        self._values = tomllib.loads(file.read_text(encoding="utf-8"))

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def source(self, name: str) -> str:
        """The value as one group, to be used inside a larger pattern."""
        value = self._values[name]
        return f"(?:{self._expand(value if isinstance(value, str) else '|'.join(value))})"

    def pattern(self, name: str, flags: re.RegexFlag = re.IGNORECASE) -> re.Pattern[str]:
        return re.compile(self.source(name), flags)

    def whole(self, name: str, flags: re.RegexFlag = re.IGNORECASE) -> re.Pattern[str]:
        """Matches whole words only: "sue", but not in "issue"."""
        return re.compile(rf"\b{self.source(name)}\b", flags)

    def compile(self, pattern: str, flags: re.RegexFlag = re.IGNORECASE) -> re.Pattern[str]:
        """A pattern of the caller's, which may name this topic's values."""
        return re.compile(self._expand(pattern), flags)

    def _expand(self, pattern: str) -> str:
        return _REFERENCE.sub(lambda found: self.source(found[1]), pattern)
