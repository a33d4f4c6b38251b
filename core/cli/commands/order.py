import click

from core.cli.options import as_option, json_option
from core.cli.output import Output
from core.orders.showing import order_as_json, show_order
from core.shared.roles import Actor
from core.wiring import open_desk


@click.group()
def order() -> None:
    """Show an order and its balance."""


@order.command()
@click.argument("order_id", metavar="ID")
@as_option(required=False)
@json_option
def show(order_id: str, actor: Actor, out: Output) -> None:
    """Show what was paid, refunded and reserved, and what is left. The id's case and # do not matter."""
    shown = order_as_json(*show_order(open_desk(), actor, order_id))
    if out.as_json:
        out.record(shown)
        return
    lines = shown.pop("lines")
    out.record({name: value for name, value in shown.items() if value is not None})
    click.echo()
    out.rows(lines)
