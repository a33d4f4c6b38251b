import io
import logging
import re
from collections import Counter

from pypdf import PdfReader

from core.adapters.policy_files import UnreadablePolicyFile
from core.adapters.policy_files.plain import text_blocks
from core.policies.policy import Block

MOST_PAGES = 200
_PAGE_NUMBER = re.compile(r"(?:page )?\d+(?: ?(?:of|/) ?\d+)?|- ?\d+ ?-", re.IGNORECASE)
_LIGATURES = str.maketrans({"ﬁ": "fi", "ﬂ": "fl", "ﬀ": "ff", "ﬃ": "ffi", "ﬄ": "ffl"})


def pdf_blocks(content: bytes, name: str) -> list[Block]:
    logging.getLogger("pypdf").setLevel(logging.ERROR)
    try:
        reader = PdfReader(io.BytesIO(content))
        if reader.is_encrypted and not reader.decrypt(""):
            raise UnreadablePolicyFile(name, "it is protected by a password")
        if len(reader.pages) > MOST_PAGES:
            raise UnreadablePolicyFile(name, f"it is over the limit of {MOST_PAGES} pages")
        pages = [page.extract_text().translate(_LIGATURES).strip().splitlines() for page in reader.pages]
    except UnreadablePolicyFile:
        raise
    except Exception as error:  # a damaged PDF can fail in any way
        raise UnreadablePolicyFile(name, "it is a damaged PDF") from error
    if not any(pages):
        raise UnreadablePolicyFile(name, "it has no text, so it may be a scan. Paste the text instead")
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
