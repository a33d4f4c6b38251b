"""Webhooks in. A verified event is stored at once, and a worker then asks the service what is true now."""

from collections.abc import Mapping

from core.actions.refunds.live_orders import take_in
from core.actions.refunds.provider import PAYMENTS, PaymentSource
from core.connections.help_desks import read_conversation
from core.replies.channels import CHANNELS, HelpDesk
from core.replies.notes import queue_notice
from core.replies.webhooks import Delivery, Notice, Notifier
from core.shared.errors import DeskError
from core.storage.desk import Desk
from core.storage.outbox import Job


class NotConnected(DeskError):
    def __init__(self, service: str) -> None:
        super().__init__(f"“{service[:40]}” is not connected to this desk.")


def service_named(desk: Desk, name: str) -> object:
    service = desk.use(PAYMENTS) if name == desk.settings.payments else desk.use(CHANNELS).get(name)
    if service is None:
        raise NotConnected(name)
    return service


def receive(desk: Desk, name: str, headers: Mapping[str, str], body: bytes) -> bool:
    """Says whether the event concerns the desk. The same event again has no second effect."""
    service = service_named(desk, name)
    if not isinstance(service, Notifier):
        raise NotConnected(name)
    heard = service.hear(Delivery({key.lower(): value for key, value in headers.items()}, body, desk.clock()))
    if heard:
        with desk.write() as tx:
            queue_notice(tx, name, heard)
    return heard is not None


def follow_up(desk: Desk, job: Job) -> None:
    """The outbox's handler of kind "notice"."""
    service, notice = service_named(desk, job.payload["service"]), Notice.model_validate(job.payload["notice"])
    if isinstance(service, HelpDesk):
        read_conversation(desk, job.payload["service"], service, notice)
    elif isinstance(service, PaymentSource) and (payment := service.payment(notice.subject)):
        with desk.write() as tx:
            take_in(tx, payment)
