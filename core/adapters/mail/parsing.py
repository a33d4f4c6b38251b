"""One mail's bytes as an Incoming."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from email import message_from_bytes
from email.errors import MessageError
from email.message import Message as Mail
from email.policy import Compat32

from core.adapters.mail.dmarc import passes_dmarc
from core.adapters.mail.headers import header, message_id, outgoing_ids_in, readable, references, relayed_for, senders
from core.adapters.mail.images import attachment_of, looks_like_image
from core.adapters.mail.kinds import kind_of
from core.adapters.text.html import html_to_text
from core.language.subjects import is_reply
from core.replies.mailbox import MAIL_CHANNEL
from core.shared.decoding import decoded
from core.shared.messages import (
    LARGEST_MAIL,
    LONGEST_FIELD,
    LONGEST_SUBJECT,
    LONGEST_TEXT,
    MOST_IMAGES,
    Attachment,
    BadMessage,
    Incoming,
    MessageKind,
    MessageTooLarge,
    one_line,
    storable,
)

MOST_PARTS = 200
MOST_CONTAINERS = 25
MOST_LINES = 600_000
_LONGEST_HEADER = 8_000
_LARGEST_HTML = 2_000_000
_MAIL_HEADERS = ("from", "to", "subject", "date", "message-id", "received", "return-path", "content-type")


class _ShortHeaders(Compat32):
    """The standard library takes quadratic time over some very long headers."""

    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        name, value = super().header_source_parse(sourcelines)
        return name, value[-_LONGEST_HEADER:] if name.lower() == "references" else value[:_LONGEST_HEADER]


def mail_too_large() -> MessageTooLarge:
    return MessageTooLarge(f"The mail is over the limit of {LARGEST_MAIL >> 20} MB.")


@dataclass(frozen=True)
class MailReader:
    own_address: str | None = None
    authserv_id: str | None = None

    def read(self, raw: bytes, name: str | None = None) -> Incoming:
        """`name` is the id of a mail that has no Message-ID. Without it, the content's digest is."""
        _check_size(raw)
        try:
            mail = message_from_bytes(raw.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=_ShortHeaders())
            return self._incoming(mail, raw, name)
        except (RecursionError, MessageError, LookupError, ValueError, TypeError, AttributeError) as error:
            raise BadMessage(f"The mail's structure is damaged ({type(error).__name__}).") from None

    def stand_in(self, raw: bytes, name: str, problem: str) -> Incoming:
        """For a mail that cannot be read: what its headers tell, so that a person can find it."""
        head = re.split(rb"\r?\n\r?\n", raw[:100_000], maxsplit=1)[0]
        try:
            known = self.read(re.sub(rb"(?im)^content-", b"x-content-", head) + b"\n\n.", name)
        except BadMessage:
            known = Incoming(text="", id=name, channel=MAIL_CHANNEL)
        return known.replace(text=f"{problem} Please read it in the mailbox.", authenticated=False, unreadable=True)

    def _incoming(self, mail: Mail, raw: bytes, name: str | None) -> Incoming:
        if not any(known in mail for known in _MAIL_HEADERS):
            raise BadMessage("This is not a mail: it has no header such as From or Subject.")
        if sum(1 for _ in mail.walk()) > MOST_PARTS:
            raise MessageTooLarge(f"The mail is over the limit of {MOST_PARTS} parts.")
        parts = list(_parts(mail))
        replying = bool(references(mail)) or is_reply(header(mail, "subject"))
        text = storable(_text(parts, replying)).strip()
        kind = kind_of(mail, [part.get_content_type() for part in parts], text, self.own_address)
        if kind is MessageKind.MESSAGE and len(text) > LONGEST_TEXT:
            raise MessageTooLarge(f"The mail has {len(text):,} characters of text, and the limit is {LONGEST_TEXT:,}.")
        relayed = relayed_for(mail, self.own_address)
        sender_name, sender = relayed or next(iter(senders(mail)), ("", None))
        # A bounce names the mail that failed in its body, and seldom in its headers.
        returned = outgoing_ids_in(raw.decode("latin-1")) if kind is MessageKind.BOUNCE else []
        return Incoming(
            id=message_id(mail) or name or f"mail-{hashlib.sha256(raw).hexdigest()[:32]}",
            text=text[:LONGEST_TEXT],
            subject=header(mail, "subject")[:LONGEST_SUBJECT],
            sender=sender,
            sender_name=sender_name,
            authenticated=not relayed and passes_dmarc(mail, self.authserv_id),
            channel=MAIL_CHANNEL,
            kind=kind,
            place="" if message_id(mail) else header(mail, "date")[:LONGEST_FIELD],
            references=tuple(dict.fromkeys([*references(mail), *returned])),
            attachments=tuple(_attachments(parts)) if kind is MessageKind.MESSAGE else (),
        )


def _check_size(raw: bytes) -> None:
    if len(raw) > LARGEST_MAIL:
        raise mail_too_large()
    if raw.count(b"\n") + raw.count(b"\r") - raw.count(b"\r\n") > MOST_LINES:
        raise MessageTooLarge(f"The mail is over the limit of {MOST_LINES:,} lines.")
    # The parser tries each open container's boundary on every line.
    if len(re.findall(rb"(?i)content-type:\s*(?:multipart|message)/", raw)) > MOST_CONTAINERS:
        raise MessageTooLarge(f"The mail is over the limit of {MOST_CONTAINERS} multiparts and attached mails.")


def _parts(part: Mail) -> Iterator[Mail]:
    """The leaves, with one of each set of alternatives. An attached mail is one leaf."""
    children = part.get_payload() if part.get_content_maintype() == "multipart" and part.is_multipart() else None
    if not isinstance(children, list):
        yield part
        return
    branches = [list(_parts(child)) for child in children if isinstance(child, Mail)]
    if part.get_content_subtype() != "alternative":
        yield from (leaf for branch in branches for leaf in branch)
        return
    chosen = next((branch for branch in branches if any(map(_has_words, branch))), [])
    yield from (leaf for branch in branches for leaf in branch if branch is chosen or not _is_body(leaf))


def _is_body(part: Mail) -> bool:
    # A multipart whose boundary is missing still holds the customer's words.
    textual = part.get_content_type() in ("text/plain", "text/html") or part.get_content_maintype() == "multipart"
    return textual and part.get_content_disposition() != "attachment"


def _has_words(part: Mail) -> bool:
    return _is_body(part) and bool(_content(part).strip())


def _text(parts: list[Mail], replying: bool = True) -> str:
    texts = [_body(part, replying) for part in parts if _is_body(part)]
    for part in parts:
        if part.get_content_type() == "message/rfc822" and isinstance(inner := part.get_payload(0), Mail):
            texts += ["---------- Forwarded message ----------", _text(list(_parts(inner)))]
    return "\n\n".join(texts)


def _content(part: Mail) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def _body(part: Mail, replying: bool) -> str:
    text = decoded(_content(part), part.get_content_charset("")).replace("\r\n", "\n").replace("\r", "\n")
    if part.get_content_type() == "text/html":
        text = re.sub(r"data:[\w/+.-]{1,60};base64,[\w+/=\s]+", "", text)
        if len(text) > _LARGEST_HTML:
            raise MessageTooLarge(f"The mail's HTML is over the limit of {_LARGEST_HTML:,} characters.")
        return html_to_text(text, replying=replying)
    if str(part.get_param("format", "")).lower() == "flowed":
        joint = "" if str(part.get_param("delsp", "")).lower() == "yes" else " "
        return re.sub(r"(?m)^(?!>|-- $)(.*) \n(?![>\n])", rf"\1{joint}", text)
    return text


def _attachments(parts: list[Mail]) -> Iterator[Attachment]:
    images = 0
    for part in parts:
        if not _is_body(part):
            name = readable(part.get_filename() or "attachment").replace("\\", "/").rpartition("/")[2][:200]
            content = _content(part) if images < MOST_IMAGES else b""
            attachment = attachment_of(name, _declared_type(part), content)
            images += looks_like_image(content)
            yield attachment


def _declared_type(part: Mail) -> str:
    declared = one_line(part.get_content_type())
    return declared if re.fullmatch(r"[a-z]{1,20}/[a-z0-9.+-]{1,100}", declared) else "application/octet-stream"
