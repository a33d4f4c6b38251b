"""Reading the policy that a shop already has: text, Markdown, HTML, PDF or Word."""

import re
import unicodedata

from core.adapters.policy_files.plain import text_blocks
from core.policies.policy import Block
from core.shared.decoding import decoded
from core.shared.errors import BadInput

LARGEST_FILE = 20_000_000
_HTML = re.compile(r"<(?:html|body|p|div|h[1-6]|ul|li|br|section)\b[^<>]*>", re.IGNORECASE)
_MARKDOWN = re.compile(r"^#{1,6} \S|\*\*\S[^\n]*\*\*|\]\(https?:|^={3,}\s*$", re.MULTILINE)


class UnreadablePolicyFile(BadInput):
    def __init__(self, name: str, cause: object) -> None:
        super().__init__(f"{name} cannot be read: {cause}.")


def read_blocks(content: bytes, name: str) -> list[Block]:
    """The format is told by the content, since names mislead and pasted text has none."""
    # Their libraries would slow the start of every command that reads a file.
    from core.adapters.policy_files import documents, markup

    _require_size(content, name)
    try:
        if b"%PDF-" in content[:1024]:
            return documents.pdf_blocks(content)
        if content.startswith(b"PK\x03\x04"):
            return documents.word_blocks(content)
    except BadInput as cause:
        raise UnreadablePolicyFile(name, cause) from None
    if content.startswith((b"\xd0\xcf\x11\xe0", b"{\\rtf")):
        raise UnreadablePolicyFile(name, "it is an old or password-protected Word file, or RTF. Save it as .docx")
    text, is_markdown = read_text(content, name), name.lower().endswith((".md", ".markdown"))
    if not is_markdown and _HTML.search(text):
        return markup.html_blocks(text)
    return markup.markdown_blocks(text) if is_markdown or _MARKDOWN.search(text) else text_blocks(text)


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
