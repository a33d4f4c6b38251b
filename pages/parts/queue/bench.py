"""One person's place in the Queue: their case, their list, and what the browser was last sent."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import uuid4

from core.desk.context import Desk
from core.desk.queue.claims import claim, claim_next
from core.desk.queue.listing import Filters, list_queue
from core.desk.queue.view import CaseView, view_case
from core.model.access import Actor
from pages.parts import kit
from pages.parts.queue import screen

Fields = Mapping[str, str]
SKIPS_REMEMBERED = 200


@dataclass
class Bench:
    desk: Desk
    actor: Actor
    ticket_id: str | None = None
    filters: Filters = field(default_factory=Filters)
    search: str = ""
    page: int = 0
    skipped: deque[str] = field(default_factory=lambda: deque(maxlen=SKIPS_REMEMBERED))
    shown: CaseView | None = None  # what the browser was last sent
    shown_since: datetime | None = None
    answered: str = ""  # the last request's id
    once: dict[str, Any] = field(default_factory=dict)  # for the next drawing alone

    @property
    def stamp(self) -> str:
        """Names the case as it was drawn. It changes with anything that a decision rests on."""
        return repr((self.shown.seen, self.shown.locked)) if self.shown else ""

    @property
    def seconds_on_screen(self) -> float | None:
        return (self.desk.clock() - self.shown_since).total_seconds() if self.shown_since else None

    def open(self, ticket_id: str) -> None:
        claim(self.desk, self.actor, ticket_id, leaving=self.ticket_id)
        self.ticket_id = ticket_id

    def advance(self) -> None:
        leaving, self.ticket_id = self.ticket_id, None
        self.ticket_id = claim_next(self.desk, self.actor, self.filters, leaving=leaving, skipped=self.skipped)
        if self.ticket_id is None and self.skipped:
            self.skipped.clear()
            self.ticket_id = claim_next(self.desk, self.actor, self.filters)

    def say(self, sentence: str, tone: kit.Tone = "good", *, undo: str = "", seconds: float = 4) -> None:
        self.once.setdefault("toasts", []).append(
            {"sentence": sentence, "tone": tone, "undo": undo, "seconds": seconds}
        )

    def pop_up(self, name: str, *arguments: object) -> None:
        self.once |= {"open": name, "panels": {name: screen.panel(name, *arguments)}}

    def drawing(self) -> dict[str, Any]:
        """All that the browser shows."""
        before = self.shown
        view = self.shown = view_case(self.desk, self.actor, self.ticket_id) if self.ticket_id else None
        if view and (before is None or before.seen.ticket_id != view.seen.ticket_id):
            self.shown_since = view.now
        elif view and before and before.seen != view.seen and not self.once:
            self.say("This case has just changed. Read it again before you decide.", "warn", seconds=8)
        page = list_queue(self.desk, self.actor, self.filters, search=self.search, page=self.page)
        once, self.once, self.page = self.once, {}, page.number
        panels = screen.standing_panels(self.filters) | (screen.case_panels(view) if view else {})
        return {
            "drawing": uuid4().hex,
            "answered": self.answered,
            "stamp": self.stamp,
            "ticket": self.ticket_id,
            "url": kit.case_url(self.ticket_id) if self.ticket_id else "./",
            "rail": screen.rail(page, self.filters, self.search, self.ticket_id, self.actor.email),
            "case": screen.case(view) if view else screen.panel("idle", page.total, self.filters != Filters()),
            "toasts": [],
            **once,
            "panels": panels | once.get("panels", {}),
        }
