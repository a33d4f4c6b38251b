"""TOML as it comes out of editors, chats and web pages."""

import re

from core.shared.spelling import is_code_fence

_TEXT_OR_ODD_SPACE = re.compile(
    r'''("""(?:[^"\\]++|\\.|"(?!""))*+(?:"{3,5})?|\'\'\'(?:[^']++|'(?!''))*+(?:'{3,5})?'''
    r"""|"(?:[^"\\\n]++|\\.)*+"?|'[^'\n]*+'?|#[^\n]*+)|[\xa0\u2007\u202f\u3000]""",
    re.DOTALL,
)


def plain_toml(text: str) -> str:
    """Every line keeps its number, and text in quotes keeps its spaces."""
    lines = re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))
    filled = [number for number, line in enumerate(lines) if line.strip()]
    for number in filled[:1] + filled[-1:]:
        if is_code_fence(lines[number]):
            lines[number] = ""
    return _TEXT_OR_ODD_SPACE.sub(lambda found: found[1] or " ", "\n".join(lines))
