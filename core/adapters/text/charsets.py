"""Bytes as text, also where the charset is not named or is named wrongly."""

import codecs
import re
from contextlib import suppress

# Mail programs name a small charset and use its larger successor.
_SUCCESSORS = {"iso8859-1": "cp1252", "gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949"}
_NO_CHARSETS = ("ascii", "idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined")
_MARKS = {codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF32_BE: "utf-32", b"\xff\xfe": "utf-16", b"\xfe\xff": "utf-16"}


def marked_charset(content: bytes) -> str | None:
    """UTF-16 or UTF-32, by the byte order mark or by the zero bytes of Latin text."""
    if marked := next((name for mark, name in _MARKS.items() if content.startswith(mark)), None):
        return marked
    even, odd = content[:200:2].count(0), content[1:200:2].count(0)
    if max(even, odd) > max(len(content[:200]) / 4, 2) and min(even, odd) < 3:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def decoded(content: bytes, charset: str | None = None) -> str:
    named = _codec(charset)
    # Bytes that are valid UTF-8 are hardly ever Latin-1, whatever the label says.
    for candidate in ("utf-8-sig", named) if named in (None, "cp1252", "utf-8") else (named, "utf-8-sig"):
        with suppress(UnicodeError, LookupError):
            if candidate:
                return content.decode(candidate)
    if named and named != "utf-8":
        with suppress(UnicodeError, LookupError):
            return content.decode(named, errors="replace")
    return content.decode(_guess(content), errors="replace")


def _codec(charset: str | None) -> str | None:
    try:
        name = codecs.lookup(charset or "ascii").name
    except (LookupError, ValueError):
        return None
    return None if name in _NO_CHARSETS else _SUCCESSORS.get(name, name)


def _guess(content: bytes) -> str:
    sample = content[:100_000]
    lenient = sample.decode(errors="replace")
    if len(re.findall(r"[^\x00-\x7f\ufffd]", lenient)) > lenient.count("\ufffd"):
        return "utf-8"  # with a damaged byte or two
    # Detectors are poor at short Western text, which has its accents one or two at a time.
    if not re.search(rb"[\x80-\xff]{4}", sample):
        return "cp1252"
    from charset_normalizer import from_bytes

    best = from_bytes(sample).best()
    return best.encoding if best else "cp1252"
