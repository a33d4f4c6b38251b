"""HTML and Markdown. Of a whole web page, only the main text is kept."""

import re
from collections.abc import Iterator

from bs4 import BeautifulSoup
from bs4.element import NavigableString, Tag
from markdown_it import MarkdownIt

from core.adapters.policy_files.plain import block_of
from core.policies.policy import Block

_FURNITURE = (
    "script, style, noscript, template, svg, iframe, nav, aside, select, textarea, dialog, head, del, s, [hidden], "
    "[role=navigation], [role=banner], [role=contentinfo], [role=dialog], [style*='display:none'], "
    "[style*='display: none'], div[id*=cookie], div[class*=cookie]"
)
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6", "summary", "dt", "caption", "button"}
_INLINE = {"a", "b", "strong", "em", "i", "u", "span", "small", "sup", "sub", "code", "mark", "font", "abbr", "time"}


def markdown_blocks(text: str) -> list[Block]:
    text = re.sub(r"\A---\n.*?\n---\n", "", text, flags=re.DOTALL)  # front matter
    return html_blocks(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text))


def html_blocks(html: str) -> list[Block]:
    page = BeautifulSoup(html, "lxml")
    for furniture in page.select(_FURNITURE):
        furniture.extract()
    main = page.select_one("main, [role=main]")
    if main is None:
        main = page
        for furniture in page.select("header, footer"):
            if not furniture.find_parent(["article", "section"]):
                furniture.extract()
    blocks = [block for block in _blocks(main) if block.text]
    # Shops often mark a heading by nothing but a line of its own.
    return [
        block_of(block.text, "- " if following.kind == "item" else following.text)
        if block.kind == "paragraph"
        else block
        for block, following in zip(blocks, [*blocks[1:], Block("paragraph", "")], strict=False)
    ]


def _blocks(element: Tag, *, in_item: bool = False) -> Iterator[Block]:
    run: list[Tag | NavigableString] = []
    for child in element.children:
        if type(child) is NavigableString or (isinstance(child, Tag) and _is_inline(child)):
            run.append(child)
        elif isinstance(child, Tag):
            yield from _run_of_text(run, in_item)
            run = []
            if child.name in _HEADINGS:
                yield Block("heading", _tidy(child.get_text()))
            elif child.name == "table" and child.find("th") and not child.find("table"):
                yield from table_rows([[c.get_text(" ") for c in row(["td", "th"])] for row in child("tr")])
            else:
                yield from _blocks(child, in_item=in_item or child.name == "li")
    yield from _run_of_text(run, in_item)


def _is_inline(tag: Tag) -> bool:
    return tag.name in _INLINE and all(inner.name in _INLINE for inner in tag.find_all())


def _run_of_text(run: list[Tag | NavigableString], in_item: bool) -> Iterator[Block]:
    parts = [part for part in run if part.get_text().strip()]
    text = _tidy("".join(part.get_text() for part in run))
    if not parts or all(part.name == "a" for part in parts):  # bare links are menus
        return
    lead = _tidy(parts[0].get_text()) if parts[0].name in ("b", "strong") else ""
    if not in_item and lead == text and len(lead.split()) <= 12 and not lead.endswith((".", ":")):
        yield Block("heading", lead)
    else:
        yield Block("item" if in_item else "paragraph", text)


def table_rows(rows: list[list[str]]) -> Iterator[Block]:
    """Each row becomes a statement that names its columns."""
    names, *body = [[_tidy(cell) for cell in row] for row in rows] or [[]]
    for row in body or [names]:
        named = zip(names, row, strict=True) if body and len(row) == len(names) else (("", cell) for cell in row)
        cells = [f"{name}: {cell}" if name else cell for name, cell in named if cell]
        if cells:
            yield Block("row", "; ".join(cells).rstrip(".") + ".")


def _tidy(text: str) -> str:
    return " ".join(text.split())
