"""PDF and Word files. A refusal gives only its cause, and the caller names the file."""

import io
import logging
import re
import zipfile
from collections import Counter
from collections.abc import Iterator

import docx
from docx.table import Table
from docx.text.paragraph import Paragraph
from pypdf import PdfReader

from core.adapters.policy_files.markup import table_rows
from core.adapters.policy_files.plain import block_of, text_blocks
from core.policies.policy import Block
from core.shared.errors import BadInput
from core.shared.language_data import Words

LARGEST_UNPACKED = 200_000_000
MOST_PAGES = 200
_PAGE_NUMBER = Words("policy_files").pattern("page_number")
_LIGATURES = str.maketrans({"ﬁ": "fi", "ﬂ": "fl", "ﬀ": "ff", "ﬃ": "ffi", "ﬄ": "ffl"})


def pdf_blocks(content: bytes) -> list[Block]:
    logging.getLogger("pypdf").setLevel(logging.ERROR)
    try:
        reader = PdfReader(io.BytesIO(content))
        if reader.is_encrypted and not reader.decrypt(""):
            raise BadInput("it is protected by a password")
        if len(reader.pages) > MOST_PAGES:
            raise BadInput(f"it is over the limit of {MOST_PAGES} pages")
        pages = [page.extract_text().translate(_LIGATURES).strip().splitlines() for page in reader.pages]
    except BadInput:
        raise
    except Exception as error:  # a damaged PDF can fail in any way
        raise BadInput("it is a damaged PDF") from error
    if not any(pages):
        raise BadInput("it has no text, so it may be a scan. Paste the text instead")
    return text_blocks("\n".join(_without_margins(pages)))


def _without_margins(pages: list[list[str]]) -> list[str]:
    """Page numbers, and the lines that stand at the top or foot of every page, would land inside sentences."""

    def shape(line: str) -> str:
        return re.sub(r"\d+", "0", line.strip())

    edges = Counter(one for page in pages for one in {shape(line) for line in (*page[:2], *page[-2:])})
    running = {one for one, count in edges.items() if count >= max(2, len(pages) - 1)}
    return [
        line
        for page in pages
        for at, line in enumerate(page)
        if 2 <= at < len(page) - 2 or not (shape(line) in running or _PAGE_NUMBER.fullmatch(line.strip()))
    ]


def word_blocks(content: bytes) -> list[Block]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as packed:
            unpacked = sum(part.file_size for part in packed.infolist())
        if unpacked <= LARGEST_UNPACKED:
            return [
                block for part in docx.Document(io.BytesIO(content)).iter_inner_content() for block in _blocks(part)
            ]
    except Exception as error:  # the zip, XML and Word readers each have faults of their own
        raise BadInput("it is not a Word document (.docx), or it is damaged") from error
    raise BadInput(f"it unpacks to more than the limit of {LARGEST_UNPACKED // 1_000_000} MB")


def _blocks(part: Paragraph | Table) -> Iterator[Block]:
    if isinstance(part, Table):
        yield from table_rows([[cell.text for cell in row.cells] for row in part.rows])
        return
    # By XPath, since `Paragraph.text` leaves out tracked insertions. Tracked deletions stay out.
    lines = "".join(run.text for run in part._p.xpath(".//w:r[not(ancestor::w:del or ancestor::w:moveFrom)]"))
    style = (part.style and part.style.name) or ""
    for text in filter(None, (" ".join(line.split()) for line in lines.split("\n"))):
        if style.startswith(("Heading", "Title")):
            yield Block("heading", text)
        elif style.startswith("List") or part._p.xpath("./w:pPr/w:numPr"):
            yield Block("item", text)
        else:
            yield block_of(text, "- ")
