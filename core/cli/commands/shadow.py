import click

from core.cli.options import as_option, json_option
from core.cli.output import Output
from core.connections.shadow import in_shadow, set_shadow
from core.shared.roles import Actor
from core.wiring import open_desk


@click.command()
@click.argument("state", type=click.Choice(["on", "off"]), required=False)
@as_option(required=False)
@json_option
def shadow(state: str | None, actor: Actor, out: Output) -> None:
    """Show shadow mode, or switch it. While it is on, nothing is sent or paid."""
    desk = open_desk()
    if state:
        set_shadow(desk, actor, state == "on")
    out.record({"shadow": in_shadow(desk, actor)})
