"""Webhooks in. A verified event is stored at once, and a worker then asks the service what is true now."""

from collections.abc import Mapping

from core.desk.context import Desk
from core.desk.conversations import read_conversation
from core.desk.helpdesks import queue_notice
from core.desk.live_orders import take_in
from core.desk.outbox import Job
from core.model.errors import DeskError
from core.ports.channels import HelpDesk
from core.ports.notices import Delivery, Notice, Notifier
from core.ports.payments import PaymentSource


class NotConnected(DeskError):
    def __init__(self, service: str) -> None:
        super().__init__(f"“{service[:40]}” is not connected to this desk.")


def service_named(desk: Desk, name: str) -> object:
    service = desk.adapters.payments if name == desk.settings.payments else desk.adapters.channels.get(name)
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
