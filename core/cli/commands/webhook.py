from typing import Any

import click

from core.cli.options import as_option, json_option
from core.cli.output import Output
from core.events.subscriptions import EVENTS, list_subscriptions, ping, subscribe, unsubscribe
from core.shared.roles import Actor
from core.wiring import open_desk


@click.group()
def webhook() -> None:
    """Send the desk's events to other systems."""


@webhook.command()
@click.argument("url")
@click.option("--event", "events", type=click.Choice(list(EVENTS)), multiple=True, help="Without it, all are sent.")
@as_option(required=False)
@json_option
def add(url: str, events: tuple[str, ...], actor: Actor, out: Output) -> None:
    """Send events to URL, and show the secret that signs them."""
    row = subscribe(open_desk(), actor, url, events)
    out.record(_shown(row) | {"secret": row.secret})


@webhook.command("list")
@as_option(required=False)
@json_option
def list_(actor: Actor, out: Output) -> None:
    """List the webhooks, with the fault of each one's last delivery."""
    out.rows(map(_shown, list_subscriptions(open_desk(), actor)), empty="There is no webhook yet.")


@webhook.command()
@click.argument("webhook_id", metavar="ID")
@as_option(required=False)
@json_option
def test(webhook_id: str, actor: Actor, out: Output) -> None:
    """Send a signed desk.pinged event."""
    ping(open_desk(), actor, webhook_id)
    out.record({"id": webhook_id, "delivered": True})


@webhook.command()
@click.argument("webhook_id", metavar="ID")
@as_option(required=False)
@json_option
def remove(webhook_id: str, actor: Actor, out: Output) -> None:
    """Stop sending events, including those that still wait."""
    unsubscribe(open_desk(), actor, webhook_id)
    out.record({"id": webhook_id, "removed": True})


def _shown(row: Any) -> dict[str, Any]:
    return {"id": row.id, "url": row.url, "events": row.events or list(EVENTS), "problem": row.problem or None}
