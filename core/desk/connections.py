"""The outside services, and a test of each."""

from dataclasses import dataclass

from core.desk.access import use_case
from core.desk.context import Desk
from core.desk.helpdesks import HELP_DESKS
from core.desk.webhooks import service_named
from core.model.access import Actor, Permission
from core.model.errors import DeskError
from core.ports.notices import Checkable, Notifier


@dataclass(frozen=True)
class Connection:
    name: str
    connected: bool
    can_be_tested: bool = False
    webhook_url: str | None = None


@use_case(Permission.VIEW_SETTINGS)
def list_connections(desk: Desk, actor: Actor) -> list[Connection]:
    """The payment provider first, then every kind of channel."""
    payments = _connection(desk, desk.settings.payments, desk.adapters.payments)
    return [payments, *(_connection(desk, name, desk.adapters.channels.get(name)) for name in ("email", *HELP_DESKS))]


@use_case(Permission.ADMINISTER)
def check_connection(desk: Desk, actor: Actor, name: str) -> str:
    service = service_named(desk, name)
    if not isinstance(service, Checkable):
        raise DeskError(f"“{name}” has nothing to test.")
    return service.check()


def _connection(desk: Desk, name: str, service: object) -> Connection:
    url = f"{desk.settings.public_url.rstrip('/')}/webhooks/{name}" if isinstance(service, Notifier) else None
    return Connection(name, service is not None, isinstance(service, Checkable), url)
