"""Richpanel. An automation's HTTP target names a conversation, and the desk then reads it."""

import secrets
from datetime import UTC, datetime
from typing import Any

from pydantic import Field

from core.adapters.helpdesks.client import Client
from core.adapters.helpdesks.conversation import Comment, Conversations, segment
from core.adapters.signed import Shape, read_event, same
from core.ports.channels import Note
from core.ports.notices import BadSignature, Delivery, Notice

SECRET_HEADER = "x-refund-desk-secret"


class _Event(Shape):
    ticket_id: str = Field(max_length=500, pattern=r"^[ -~]*[A-Za-z0-9][ -~]*$")


class _Comment(Shape):
    id: str
    body: str | None = None
    plain_body: str | None = None
    created_at: datetime
    public: bool = True
    is_operator: bool | None = None
    sender_type: str | None = None
    via: dict[str, Any] | None = None

    @property
    def by_customer(self) -> bool:
        """Only where Richpanel says so: to take our own reply for a customer's would start a loop."""
        marks = [self.is_operator, (self.via or {}).get("isOperator")]
        marks.append(self.sender_type and self.sender_type != "customer")
        return self.public and False in marks and True not in marks


class _Ticket(Shape):
    subject: str | None = None
    comments: list[_Comment] = []
    via: dict[str, Any] | None = None
    customer_profile: dict[str, Any] | None = None


class _OneTicket(Shape):
    ticket: _Ticket


class Richpanel(Conversations):
    name = "richpanel"

    def __init__(self, url: str, api_key: str, webhook_secret: str) -> None:
        self._api = Client("Richpanel", f"{url}/v1", {"x-richpanel-key": api_key})
        self._secret = webhook_secret

    def hear(self, delivery: Delivery) -> Notice:
        if not same(delivery.headers.get(SECRET_HEADER, ""), self._secret):
            raise BadSignature("Richpanel")
        # A conversation's events all look alike, so each is followed. Its comments' ids make a replay harmless.
        event = read_event("Richpanel", _Event, delivery)
        return Notice(id=secrets.token_hex(16), subject=event.ticket_id, at=delivery.at)

    def check(self) -> str:
        self._api.call("GET", "/teams")
        return "Richpanel took the key."

    def _comments(self, conversation: str) -> list[Comment]:
        ticket = self._api.read(_OneTicket, f"/tickets/{segment(conversation)}", show_visitor_profile="true").ticket
        comments = (self._comment(conversation, ticket, comment) for comment in ticket.comments)
        return sorted(comments, key=lambda comment: comment.at)

    def _comment(self, conversation: str, ticket: _Ticket, comment: _Comment) -> Comment:
        text = comment.plain_body or comment.body or ""
        # Richpanel does not say whether it verified a sender, so none counts as verified.
        message = self._incoming(
            conversation,
            comment.id,
            text,
            contact=conversation,
            address=_text_at(ticket.customer_profile, "email") or _text_at(ticket.via, "source", "from", "address"),
            name=_text_at(ticket.via, "source", "from", "name"),
            subject=ticket.subject,
        )
        at = comment.created_at if comment.created_at.tzinfo else comment.created_at.replace(tzinfo=UTC)
        return Comment(comment.id, text, at, not comment.public, message if comment.by_customer else None)

    def _note_text(self, note: Note) -> str:
        # Richpanel does not document private comments, so the note holds nothing that a customer may not see.
        return f"Refund Desk case: {note.link}"

    def _post(self, conversation: str, text: str, *, private: bool) -> None:
        comment = {"body": text, "sender_type": "operator", "public": not private}
        self._api.call("PUT", f"/tickets/{segment(conversation)}", json={"ticket": {"comment": comment}})

    def _add_tags(self, conversation: str, tags: tuple[str, ...]) -> None:
        self._api.call("PUT", f"/tickets/{segment(conversation)}/add-tags", json={"tags": tags})


def _text_at(value: Any, *path: str) -> str | None:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value if isinstance(value, str) else None
