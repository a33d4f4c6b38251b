"""Addresses that the desk sends keys or events to."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from core.shared.errors import BadInput

LONGEST_URL = 2000


class BadUrl(BadInput):
    pass


def safe_url(text: str) -> str:
    """HTTPS, or plain HTTP to this machine."""
    url = text.strip()
    if len(url) > LONGEST_URL or not url.isprintable() or " " in url:
        raise BadUrl(f"A URL has no spaces, and at most {LONGEST_URL:,} characters.")
    try:
        parts = urlsplit(url)
        host, _ = parts.hostname, parts.port
    except ValueError:
        raise BadUrl("The URL’s host or port cannot be read.") from None
    if not host or parts.scheme not in ("https", "http") or (parts.scheme == "http" and not is_loopback(host)):
        raise BadUrl("The URL must start with https://, or with http:// for this machine alone.")
    if parts.username is not None:
        raise BadUrl("The URL must not hold a user name or password.")
    return url


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
