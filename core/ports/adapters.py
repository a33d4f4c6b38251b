from collections.abc import Mapping
from typing import Protocol

from core.ports.channels import Channel
from core.ports.embedding import Embedder
from core.ports.events import EventSender
from core.ports.lanes import Lanes
from core.ports.payments import PaymentProvider
from core.ports.search import ClauseSearch
from core.ports.text import TextTools


class Adapters(Protocol):
    """The outside world, as use cases see it. Each part is built when it is first used."""

    @property
    def text(self) -> TextTools: ...

    @property
    def embedder(self) -> Embedder | None:
        """None where the model could not be loaded."""

    @property
    def lanes(self) -> Lanes: ...

    @property
    def search(self) -> ClauseSearch: ...

    @property
    def payments(self) -> PaymentProvider | None:
        """None where people pay by hand."""

    @property
    def channels(self) -> Mapping[str, Channel]:
        """The connected channels, by the name that their messages carry."""

    @property
    def events(self) -> EventSender: ...
