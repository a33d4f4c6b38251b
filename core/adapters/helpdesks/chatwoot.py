"""Chatwoot. An event names a conversation, and the desk then reads its messages."""

import re
from datetime import datetime, timedelta
from typing import Any

from pydantic import AwareDatetime

from core.adapters.helpdesks.client import Client
from core.adapters.helpdesks.conversation import SIGNATURE_LIFE, Conversations, segment
from core.adapters.signed import Id, Shape, read_event, same, sha256_mac
from core.replies.channels import Comment
from core.replies.webhooks import BadSignature, Delivery, Notice
from core.shared.messages import Incoming, MessageKind

_INCOMING, _OUTGOING = ("incoming", "0"), ("outgoing", "1")  # a word in events, and a number in the API
_PAGE, _MOST_MESSAGES = 20, 1_000


class _Kind(Shape):
    event: str = ""


class _Sender(Shape):
    id: Id
    name: str | None = None
    email: str | None = None
    identifier: str | None = None
    type: str | None = None


class _Meta(Shape):
    hmac_verified: bool | None = None


class _Conversation(Shape):
    id: Id
    meta: _Meta = _Meta()
    additional_attributes: dict[str, Any] | None = None


class _Account(Shape):
    id: Id


class _Message(Shape):
    id: Id
    content: str | None = None
    message_type: str
    private: bool = False
    sender: _Sender | None = None
    content_attributes: dict[str, Any] | None = None
    status: str | None = None

    @property
    def failed(self) -> bool:
        return self.status == "failed" or bool((self.content_attributes or {}).get("external_error"))

    @property
    def by_staff(self) -> bool:
        """An echo is an agent's answer from the channel's own app, such as WhatsApp Business."""
        marks = self.content_attributes or {}
        by_user = (self.sender is not None and self.sender.type == "user") or bool(marks.get("external_echo"))
        return self.message_type in _OUTGOING and by_user and not marks.get("automation_rule_id")


class _Event(_Message):
    conversation: _Conversation
    account: _Account


class _Listed(_Message):
    created_at: AwareDatetime


class _Messages(Shape):
    payload: list[_Listed]


class _Active(Shape):
    id: Id
    timestamp: AwareDatetime  # of its last activity


class _Page(Shape):
    payload: list[_Active]


class _Conversations(Shape):
    data: _Page


class _Labels(Shape):
    payload: list[str]


class Chatwoot(Conversations):
    name = "chatwoot"
    checks_after = (timedelta(minutes=5), timedelta(hours=6))

    def __init__(self, url: str, account: int, access_token: str, webhook_secret: str) -> None:
        # With dashes, since proxies drop headers whose names have underscores. Rails reads both alike.
        self._api = Client("Chatwoot", f"{url}/api/v1/accounts/{account}", {"api-access-token": access_token})
        self._account, self._secret = str(account), webhook_secret

    def hear(self, delivery: Delivery) -> Notice | None:
        self._verify(delivery)
        kind = read_event("Chatwoot", _Kind, delivery).event
        if kind not in ("message_created", "message_updated"):
            return None
        event = read_event("Chatwoot", _Event, delivery)
        written = kind == "message_created" and event.message_type in _INCOMING and not event.private
        if event.account.id != self._account or not (written or event.failed):
            return None
        return Notice(id=f"{kind}-{event.id}", subject=event.conversation.id, part=event.id, at=delivery.at)

    def check(self) -> str:
        self._api.call("GET", "/inboxes")
        return f"Connected to Chatwoot’s account {self._account}."

    def _verify(self, delivery: Delivery) -> None:
        stamp = delivery.headers.get("x-chatwoot-timestamp", "")
        if not re.fullmatch(r"[0-9]{1,12}", stamp):
            raise BadSignature("Chatwoot")
        fresh = abs(delivery.at.timestamp() - int(stamp)) <= SIGNATURE_LIFE.total_seconds()
        expected = "sha256=" + sha256_mac(self._secret, f"{stamp}.".encode() + delivery.body).hex()
        if not (fresh and self._secret and same(delivery.headers.get("x-chatwoot-signature", ""), expected)):
            raise BadSignature("Chatwoot")

    def _comments(self, conversation: str) -> list[Comment]:
        path = f"/conversations/{segment(conversation)}"
        where = self._api.read(_Conversation, path)
        messages = page = self._api.read(_Messages, f"{path}/messages").payload
        while len(page) >= _PAGE and len(messages) < _MOST_MESSAGES:
            page = self._api.read(_Messages, f"{path}/messages", before=page[0].id).payload
            messages = page + messages
        return [
            Comment(m.id, m.content or "", m.created_at, m.private, self._message(where, m), m.by_staff, m.failed)
            for m in messages
        ]

    def _latest(self, page: int) -> dict[str, datetime]:
        # Chatwoot's own order is by last activity.
        listed = self._api.read(_Conversations, "/conversations", status="all", page=str(page))
        return {conversation.id: conversation.timestamp for conversation in listed.data.payload}

    def _message(self, conversation: _Conversation, message: _Message) -> Incoming | None:
        if message.message_type not in _INCOMING or message.private:
            return None
        sender = message.sender or _Sender(id=f"conversation-{conversation.id}")
        # Identity validation signs the identifier alone. A visitor can type any e-mail address beside it.
        signed = sender.identifier if conversation.meta.hmac_verified and "@" in (sender.identifier or "") else None
        incoming = self._incoming(
            conversation.id,
            message.id,
            message.content,
            contact=sender.id,
            address=signed or sender.email,
            name=sender.name,
            subject=str((conversation.additional_attributes or {}).get("mail_subject") or ""),
            verified=signed is not None,
        )
        mail = (message.content_attributes or {}).get("email")
        automatic = isinstance(mail, dict) and mail.get("auto_reply") is True
        return incoming.replace(kind=MessageKind.AUTO_REPLY) if automatic else incoming

    def _post(self, conversation: str, text: str, *, private: bool) -> None:
        message = {"content": text, "message_type": "outgoing", "private": private}
        self._api.call("POST", f"/conversations/{segment(conversation)}/messages", json=message)

    def _add_tags(self, conversation: str, tags: tuple[str, ...]) -> None:
        # Posting labels replaces them all.
        path = f"/conversations/{segment(conversation)}/labels"
        labels = self._api.read(_Labels, path).payload
        if missing := [tag for tag in tags if tag not in labels]:
            self._api.call("POST", path, json={"labels": labels + missing})
