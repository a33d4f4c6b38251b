import re
from pathlib import Path

import pytest

import core.language
from core.shared.language_data import Patterns

SOURCES = [path for path in Path(core.language.__file__).parent.glob("*.py") if "= Patterns(" in path.read_text()]


def test_a_reference_is_expanded_and_whole_words_match_only_whole():
    words = Patterns("risk")
    assert words.fraud.search("my card has just been stolen")
    assert not words.fraud.search("my card is here. The parcel was stolen")
    assert [bool(words.legal.search(text)) for text in ("i will sue", "an issue")] == [True, False]


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.stem)
def test_every_pattern_that_the_code_names_is_in_its_file(path):
    """Patterns are compiled on first use, so a misspelt name would otherwise wait for a customer to find it."""
    source = path.read_text()
    words = Patterns(re.search(r'= Patterns\("(\w+)"', source)[1])
    patterns = set(re.findall(r"_WORDS\.(\w+)", source)) - {"vocabulary"}
    assert patterns
    assert all(isinstance(getattr(words, name), re.Pattern) for name in patterns)
    assert all(words[name] for name in re.findall(r'_WORDS\["(\w+)"\]', source))
