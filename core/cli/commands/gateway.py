from pathlib import Path

import click

from core.cli.options import as_option, json_option
from core.cli.output import Output
from core.operations.switches import gateway_history, publish_gateway, set_stop_switch, show_gateway
from core.shared.decoding import decoded
from core.shared.roles import Actor
from core.shop.gateway_file import BadGatewayPolicy, as_plain, as_toml, changes, parse_gateway
from core.wiring import open_desk

_LARGEST_FILE = 1_000_000


@click.group()
def gateway() -> None:
    """Show or change the limits, and stop or resume payouts."""


@gateway.command()
@as_option(required=False)
@json_option
def show(actor: Actor, out: Output) -> None:
    """Print the gateway policy as a file that `publish` takes."""
    policy, shop = show_gateway(open_desk(), actor)
    if out.as_json:
        out.record(as_plain(policy) | {"stopped": shop.stopped})
    else:
        click.echo(as_toml(policy), nl=False)
    if shop.stopped:
        out.note("The stop switch is on.")


@gateway.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@as_option(required=False)
@json_option
def publish(file: Path, actor: Actor, out: Output) -> None:
    """Put an edited gateway policy in force, as a new version."""
    with file.open("rb") as stream:
        content = stream.read(_LARGEST_FILE + 1)
    if len(content) > _LARGEST_FILE:
        raise BadGatewayPolicy(f"{file} is over the limit of 1 MB for a gateway policy.")
    desk = open_desk()
    before, _ = show_gateway(desk, actor)
    after = publish_gateway(desk, actor, parse_gateway(decoded(content), before))
    out.record({"id": after.id, "changes": changes(before, after)})
    if after.id == before.id:
        out.note("Nothing changed, so there is no new version.")


@gateway.command()
@as_option(required=False)
@json_option
def history(actor: Actor, out: Output) -> None:
    """List who changed what, newest first."""
    versions = gateway_history(open_desk(), actor, limit=1_000)
    rows = (
        {"id": v.id, "author": v.author, "at": v.at.isoformat(timespec="seconds"), "changes": v.changes}
        for v in versions
    )
    out.rows(rows, empty="The first version is still in force.")


@gateway.command()
@as_option(required=False)
@json_option
def stop(actor: Actor, out: Output) -> None:
    """Halt all payouts and automatic replies. Intake goes on."""
    out.record({"stopped": set_stop_switch(open_desk(), actor, stopped=True).stopped})


@gateway.command()
@as_option(required=False)
@json_option
def resume(actor: Actor, out: Output) -> None:
    """Let payouts and automatic replies go on."""
    out.record({"stopped": set_stop_switch(open_desk(), actor, stopped=False).stopped})
