"""Whether our own server vouches for a mail's sender (RFC 8601)."""

import re
from email.message import Message as Mail

from core.adapters.mail.headers import raw_headers, senders


def passes_dmarc(mail: Mail, authserv_id: str | None) -> bool:
    """Only the topmost header is our server's: a sender can write any of those below it."""
    results, authors = raw_headers(mail, "authentication-results"), senders(mail)
    if not authserv_id or not results or len(authors) != 1 or len(raw_headers(mail, "from")) != 1:
        return False
    server, *methods = (_plain(results[0]) or "").lower().split(";")
    verdicts = [re.sub(r" ?= ?", "=", method).split() for method in methods if re.match(r" ?dmarc ?[=/]", method)]
    if server.split()[:1] != [authserv_id.lower()] or len(verdicts) != 1:
        return False
    domains = [word.removeprefix("header.from=") for word in verdicts[0] if word.startswith("header.from=")]
    return verdicts[0][0] == "dmarc=pass" and domains == [authors[0][1].rpartition("@")[2]]


def _plain(value: str) -> str | None:
    """Without comments, and with quoted text made inert, since both may repeat what the sender wrote."""
    kept, depth, quoted = [], 0, False
    for sign in re.findall(r"\\.|.", value):
        if sign == '"' and not depth:
            quoted = not quoted
        elif quoted:
            kept.append(sign if sign.isalnum() or sign in ".-" else "_")
        elif sign in "()":
            depth += 1 if sign == "(" else -1
            kept.append(" ")
            if depth < 0:
                return None
        elif not depth:
            kept.append("_" if len(sign) > 1 else sign)
    return None if depth or quoted else " ".join("".join(kept).split())
