import io
import zipfile
from collections.abc import Iterator

import docx
from docx.table import Table
from docx.text.paragraph import Paragraph

from core.adapters.policy_files import UnreadablePolicyFile
from core.adapters.policy_files.markup import table_rows
from core.adapters.policy_files.plain import block_of
from core.policies.policy import Block

LARGEST_UNPACKED = 200_000_000


def word_blocks(content: bytes, name: str) -> list[Block]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as packed:
            unpacked = sum(part.file_size for part in packed.infolist())
        if unpacked <= LARGEST_UNPACKED:
            return [
                block for part in docx.Document(io.BytesIO(content)).iter_inner_content() for block in _blocks(part)
            ]
    except Exception as error:  # the zip, XML and Word readers each have faults of their own
        raise UnreadablePolicyFile(name, "it is not a Word document (.docx), or it is damaged") from error
    raise UnreadablePolicyFile(name, f"it unpacks to more than the limit of {LARGEST_UNPACKED // 1_000_000} MB")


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
