"""Reading the policy that a shop already has: text, Markdown, HTML, PDF or Word."""

import codecs
import re
import unicodedata
from pathlib import PurePath

from core.policies.policy import Block
from core.shared.errors import BadInput
from core.shared.spelling import without_padding

LARGEST_FILE = 20_000_000
_HTML = re.compile(r"<(?:html|body|p|div|h[1-6]|ul|li|br|section)\b[^<>]*>", re.IGNORECASE)
_MARKDOWN = re.compile(r"^#{1,6} \S|\*\*\S[^\n]*\*\*|\]\(https?:|^={3,}\s*$", re.MULTILINE)


class UnreadablePolicyFile(BadInput):
    def __init__(self, name: str, cause: str) -> None:
        super().__init__(f"{name} cannot be read: {cause}.")


def read_blocks(content: bytes, name: str) -> list[Block]:
    """The format is told by the content, since names mislead and pasted text has none."""
    _require_size(content, name)
    if b"%PDF-" in content[:1024]:
        from core.adapters.policy_files.pdf import pdf_blocks

        return pdf_blocks(content, name)
    if content.startswith(b"PK\x03\x04"):
        from core.adapters.policy_files.word import word_blocks

        return word_blocks(content, name)
    if content.startswith((b"\xd0\xcf\x11\xe0", b"{\\rtf")):
        raise UnreadablePolicyFile(name, "it is an old or password-protected Word file, or RTF. Save it as .docx")
    text, suffix = read_text(content, name), PurePath(name).suffix.lower()
    is_markdown = suffix in (".md", ".markdown")
    is_html = not is_markdown and bool(_HTML.search(text))
    if is_html or is_markdown or _MARKDOWN.search(text):
        from core.adapters.policy_files.markup import html_blocks, markdown_blocks

        return html_blocks(text) if is_html else markdown_blocks(text)
    from core.adapters.policy_files.plain import text_blocks

    return text_blocks(text)


def read_text(content: bytes, name: str) -> str:
    _require_size(content, name)
    text = unicodedata.normalize("NFC", re.sub(r"\r\n?", "\n", without_padding(_decoded(content, name))))
    if "\0" in text:
        raise UnreadablePolicyFile(name, "it is not text. If it is, save it as UTF-8")
    return text


def _require_size(content: bytes, name: str) -> None:
    if len(content) > LARGEST_FILE:
        raise UnreadablePolicyFile(name, f"it is over the limit of {LARGEST_FILE // 1_000_000} MB")


def _decoded(content: bytes, name: str) -> str:
    declared = re.search(rb"<meta[^>]+charset=[\"']?([\w-]+)", content[:4096], re.IGNORECASE)
    encodings = ["utf-16"] if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else ["utf-8-sig"]
    if declared and b"8859-1" not in declared[1]:  # browsers read that one as Windows-1252
        encodings.append(declared[1].decode())
    for encoding in encodings:
        try:
            return content.decode(encoding)
        except (UnicodeDecodeError, LookupError):
            continue
    # Customers see this text word for word, so only the evident case is guessed: Western text saved on Windows.
    text = content.decode("cp1252", errors="replace")
    if "\ufffd" in text or re.search(r"[^\x00-\x7f\s]{4}|[ÂÃâ][€\x80-\xbf]", text):
        raise UnreadablePolicyFile(name, "its character encoding is unclear. Save it as UTF-8")
    return text
