"""Reading the policy that a shop already has: text, Markdown, HTML, PDF or Word."""

import re
import unicodedata
from pathlib import PurePath

from core.policies.policy import Block
from core.shared.decoding import decoded
from core.shared.errors import BadInput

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
    declared = re.search(rb"<meta[^>]+charset=[\"']?([\w-]+)", content[:4096].lower())
    text = unicodedata.normalize(
        "NFC", re.sub(r"\r\n?", "\n", decoded(content, declared[1].decode() if declared else ""))
    )
    if "\0" in text:
        raise UnreadablePolicyFile(name, "it is not text. If it is, save it as UTF-8")
    return text


def _require_size(content: bytes, name: str) -> None:
    if len(content) > LARGEST_FILE:
        raise UnreadablePolicyFile(name, f"it is over the limit of {LARGEST_FILE // 1_000_000} MB")
