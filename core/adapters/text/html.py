"""HTML as plain text, with quoted blocks marked by ">" as a plain mail would have them."""

import re
from collections.abc import Mapping

from lxml import etree

from core.adapters.text.reply_headers import is_reply_header

_MARKUP = re.compile(r"</(?:html|body|div|p|span|td|a|b|i|strong|em|li|blockquote)>|<(?:br ?/?|html|p)>", re.IGNORECASE)
_UNSEEN = frozenset({"script", "style", "title", "template", "xml"})
_BLOCKS = frozenset({"div", "tr", "li", "hr", "table", "ul", "ol", "pre", "section", "header", "footer", "dd", "dt"})
_PARAGRAPHS = frozenset({"p", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6"})
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_QUOTING = re.compile(r"quote(?<!blockquote)|cite|reply|zmail_extra", re.IGNORECASE)
_BAR = re.compile(r"border-left\s*:(?!\s*(?:none|0(?:px)?\s*(?:;|$)))", re.IGNORECASE)


def is_html(text: str) -> bool:
    return bool(_MARKUP.search(text))


def html_to_text(html: str, *, replying: bool = True) -> str:
    """A block quote is also how mail programs indent. It is history under a reply header, or marked in a reply."""
    # Events, not a tree: nesting of any depth costs no recursion.
    parser = etree.HTMLParser(target=_Lines(replying), encoding="utf-8", huge_tree=True, no_network=True)
    # An address in angle brackets is no tag.
    parser.feed(re.sub(r"<([\w.+-]{1,64}@[\w.-]{1,255})>", r"&lt;\1&gt;", html or " ").encode(errors="replace"))
    return str(parser.close())


class _Lines:
    def __init__(self, replying: bool) -> None:
        self._replying = replying
        self._lines: list[str] = []
        self._pieces: list[str] = []
        self._open = [(False, False, False, False)]  # for each open element: unseen, marked, quoted, preformatted?

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._break_at(tag)
        unseen, marked, quoted, preformatted = self._open[-1]
        unseen = unseen or tag in _UNSEEN or bool(_HIDDEN.search(attributes.get("style", "")))
        marks = " ".join(attributes.get(name, "") for name in ("type", "class", "id", "name"))
        marked = marked or bool(_QUOTING.search(marks))
        if tag == "blockquote" and not quoted:
            above = next(filter(None, reversed(self._lines[-10:])), "")
            barred = bool(_BAR.search(attributes.get("style", "")))
            quoted = (self._replying and (marked or barred)) or is_reply_header(above, above_quote=True)
        self._open.append((unseen, marked, quoted, preformatted or tag == "pre"))
        if tag == "br":
            self._end_line()

    def end(self, tag: str) -> None:
        self._break_at(tag)
        if len(self._open) > 1:
            self._open.pop()

    def data(self, text: str) -> None:
        unseen, _, _, preformatted = self._open[-1]
        if unseen:
            return
        *whole_lines, rest = text.split("\n") if preformatted else [text]
        for line in whole_lines:
            self._pieces.append(line)
            self._end_line()
        if self._pieces or rest.strip():
            self._pieces.append(rest)

    def close(self) -> str:
        self._end_line()
        return re.sub(r"\n{3,}", "\n\n", "\n".join(self._lines)).strip()

    def _break_at(self, tag: str) -> None:
        if tag in ("td", "th") and self._pieces:
            self._pieces.append(" ")
        if self._pieces and (tag in _BLOCKS or tag in _PARAGRAPHS):
            self._end_line()
        if tag in _PARAGRAPHS:
            self._lines.append("")

    def _end_line(self) -> None:
        line = " ".join("".join(self._pieces).split())
        self._lines.append(f"> {line}" if line and self._open[-1][2] else line)
        self._pieces = []
