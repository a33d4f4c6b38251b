import pytest
from markdown_it import MarkdownIt

from pages.parts.kit import plain


@pytest.mark.parametrize(
    "words",
    [
        "![photo](https://a.example/x.png) [link](/x) <https://a.example> <img src=x>",
        "**bold** _slanted_ `code` ~~gone~~ &amp; \\* back\\",
        "# heading",
        "1. item",
        "> quote",
        "---",
        "Zoë’s 5 € “order”",
    ],
)
def test_markdown_shows_as_it_was_typed(words):
    opening, inline, _ = MarkdownIt().enable("strikethrough").parse(plain(words))
    assert (opening.type, {part.type for part in inline.children}) == ("paragraph_open", {"text"})
    assert "".join(part.content for part in inline.children).replace(":gray[]", "") == words


@pytest.mark.parametrize("words", ["www.a.example", "http://a", "sam@a.example", ":smile:", "->", "<=", "--"])
def test_what_streamlit_finds_after_undoing_escapes_is_kept_apart(words):
    assert words not in plain(words).replace("\\", "")


def test_lines_and_indents_become_one_line():
    assert plain("    one\n\n\ttwo ") == "one two"
