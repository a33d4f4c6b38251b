"""Did a person write this mail? Bounces (RFC 3464), automatic replies (RFC 3834) and list mail get no answer.

Customers write "delivery failed" about parcels too, so such words count only beside a sign of a machine.
"""

from collections.abc import Collection
from email.message import Message as Mail

from core.adapters.mail.headers import header, outgoing_ids_in, relayed_for, senders
from core.shared.language_data import Words
from core.shared.messages import MessageKind

_REPORTS = {"message/delivery-status", "message/global-delivery-status", "message/feedback-report"}
_WORDS = Words("mail")
_DAEMON = _WORDS.compile(r"(?:^|<){daemon}(?:@|>|$| [<(])")
_DAEMON_NAME = _WORDS.pattern("daemon_name")
_UNATTENDED = _WORDS.compile("{unattended}@")
_BOUNCE_SUBJECT = _WORDS.pattern("bounce_subject")
_AWAY_SUBJECT = _WORDS.compile(r"\W*{away_subject}")
_FAILURE = _WORDS.pattern("failure")
_PARCEL = _WORDS.whole("parcel")
_AWAY_HEADERS = ("x-autoreply", "x-autorespond", "x-autoresponder", "x-autoreply-from", "x-mail-autoreply")
_LIST_HEADERS = ("list-id", "list-unsubscribe", "list-post", "mailing-list")


def kind_of(mail: Mail, part_types: Collection[str], text: str, own_address: str | None) -> MessageKind:
    subject, sender = header(mail, "subject"), next((address for _, address in senders(mail)), "")
    if _is_report(mail, part_types):
        return MessageKind.BOUNCE
    if _AWAY_SUBJECT.match(subject) or any(name in mail for name in _AWAY_HEADERS):
        return MessageKind.AUTO_REPLY
    if _DAEMON.search(header(mail, "from")) or _DAEMON_NAME.search(header(mail, "from")):
        return MessageKind.BOUNCE
    automatic = _is_automatic(mail, form=_is_form(mail, sender, own_address))
    unattended = automatic or bool(_UNATTENDED.match(sender)) or "x-mlserver" in mail
    if _BOUNCE_SUBJECT.match(subject) or (unattended and _tells_of_failure(subject, text, automatic)):
        return MessageKind.BOUNCE
    ours = bool(outgoing_ids_in(header(mail, "message-id")))
    return MessageKind.AUTO_REPLY if automatic or ours or _is_list_mail(mail, own_address) else MessageKind.MESSAGE


def _is_report(mail: Mail, part_types: Collection[str]) -> bool:
    reported = mail.get_content_type() == "multipart/report" and not _is_read_receipt(mail)
    return reported or "x-failed-recipients" in mail or not _REPORTS.isdisjoint(part_types)


def _is_read_receipt(mail: Mail) -> bool:
    return "disposition-notification" in header(mail, "content-type").lower()


def _is_form(mail: Mail, sender: str, own_address: str | None) -> bool:
    """A firm's own notices also have a Reply-To, but within the firm."""
    relayed = relayed_for(mail, own_address)
    return bool(relayed and not sender.endswith(relayed[1].rpartition("@")[2]) and "in-reply-to" not in mail)


def _is_automatic(mail: Mail, *, form: bool) -> bool:
    submitted = header(mail, "auto-submitted").lower()
    return (
        bool(submitted and not submitted.startswith(("no", "auto-generated") if form else "no"))
        or header(mail, "precedence").lower() in ("auto_reply", "junk")
        or header(mail, "return-path").lower().replace(" ", "") in ("<>", "<mailer-daemon>")
        or bool(_DAEMON.search(header(mail, "return-path")))
        or header(mail, "x-apple-action").lower() == "vacation"
        or _is_read_receipt(mail)
    )


def _tells_of_failure(subject: str, text: str, automatic: bool) -> bool:
    opening = f"{subject}\n{text[:1500]}"
    # A contact form writes from "no-reply" too, and its customers tell of parcels.
    return (automatic or not _PARCEL.search(opening)) and bool(_FAILURE.search(opening))


def _is_list_mail(mail: Mail, own_address: str | None) -> bool:
    lists = " ".join(header(mail, name) for name in _LIST_HEADERS).lower()
    # Where the support address is itself a group, every customer's mail comes with list headers.
    if own_address and (own_address in lists or f"<{own_address.replace('@', '.')}>" in lists):
        return False
    return bool(lists.strip()) or header(mail, "precedence").lower() in ("bulk", "list")
