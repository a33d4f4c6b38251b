"""The one place where settings become adapters. Imports are local, so heavy libraries load only when used."""

from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cached_property

from core.actions.refunds.provider import PaymentProvider
from core.events.sender import EventSender
from core.intake.text_tools import TextTools
from core.language.lanes.embedding import Embedder
from core.language.lanes.ports import Lanes
from core.language.questions.search import ClauseSearch
from core.operations.logs import configure_logging
from core.replies.channels import Channel
from core.settings import Settings, load_settings
from core.shared.clock import Clock
from core.storage.desk import Desk
from db.engine import Database
from db.schema import migrate, require_current


class Wired:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    @cached_property
    def text(self) -> TextTools:
        from core.wiring.text import text_tools

        return text_tools(self._settings)

    @cached_property
    def embedder(self) -> Embedder | None:
        from core.wiring.lanes import embedder

        return embedder(self._settings)

    @cached_property
    def lanes(self) -> Lanes:
        from core.wiring.lanes import lanes

        return lanes(self._settings, lambda: self.embedder)

    @cached_property
    def search(self) -> ClauseSearch:
        from core.wiring.search import clause_search

        return clause_search(self._settings, lambda: self.embedder)

    @cached_property
    def payments(self) -> PaymentProvider | None:
        from core.wiring.payments import payment_provider

        return payment_provider(self._settings)

    @cached_property
    def channels(self) -> Mapping[str, Channel]:
        from core.wiring.helpdesks import help_desk_channels
        from core.wiring.mail import mail_channels

        return {**mail_channels(self._settings), **help_desk_channels(self._settings)}

    @cached_property
    def events(self) -> EventSender:
        from core.wiring.events import event_sender

        return event_sender()


def system_clock() -> datetime:
    return datetime.now(UTC)


def unopened_desk(settings: Settings | None = None, *, clock: Clock = system_clock) -> Desk:
    """Wired to a database that may not exist yet."""
    settings = settings or load_settings()
    configure_logging(settings)
    return Desk(settings, Database(settings.database), clock, Wired(settings))


def open_desk(settings: Settings | None = None, *, create: bool = False, clock: Clock = system_clock) -> Desk:
    """Open the desk that the settings name. With `create`, make or migrate it first."""
    desk = unopened_desk(settings, clock=clock)
    if create:
        desk.settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        migrate(desk.database)
    else:
        require_current(desk.database)
    return desk
