from dataclasses import asdict
from pathlib import Path

import click

from core.cli.options import as_option, json_option
from core.cli.output import Output
from core.operations import backups, erasure
from core.operations.health import examine
from core.shared.roles import Actor
from core.wiring import open_desk, unopened_desk


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@as_option(required=False)
@json_option
def backup(file: Path, actor: Actor, out: Output) -> None:
    """Write the whole desk to one file, while it runs."""
    manifest = backups.back_up(open_desk(), actor, file)
    out.record({"file": str(file), "bytes": file.stat().st_size, "taken_at": manifest.taken_at.isoformat()})


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Set aside the SQLite desk that is there.")
@json_option
def restore(file: Path, replace: bool, out: Output) -> None:
    """Verify a backup, restore it, and catch up with the payment provider."""
    done = backups.restore(unopened_desk(), file, replace_desk=replace)
    set_aside = done.set_aside and str(done.set_aside)
    found = {"set_aside": set_aside, "stopped": bool(done.why_stopped), "to_approve": done.to_approve}
    out.record({"taken_at": done.manifest.taken_at.isoformat(), **found})
    if done.to_approve:
        out.note("Unpaid approvals may have been withdrawn since the backup, so those refunds are back in the queue.")
    if done.why_stopped:
        out.note(f"The stop switch is on. {done.why_stopped} A supervisor then runs `refund-desk gateway resume`.")


@click.command("copy-to")
@click.argument("url")
@as_option(required=False)
@json_option
def copy_to(url: str, actor: Actor, out: Output) -> None:
    """Move the desk to an empty database, such as postgresql://desk@db.internal/desk."""
    rows = backups.copy_to(open_desk(), actor, url, lambda table, rows: out.note(f"{table}: {rows:,} rows"))
    out.record({"rows": rows})
    out.note("Set REFUND_DESK_DATABASE_URL to the new database. The old desk’s stop switch is now on.")


@click.command()
@click.argument("address")
@click.option("--compact/--no-compact", default=True, help="Rewrite the database’s files; writers wait meanwhile.")
@as_option()
@json_option
def erase(address: str, compact: bool, actor: Actor, out: Output) -> None:
    """Erase a customer’s words, name and address, for good."""
    desk = open_desk()
    erased = erasure.erase(desk, actor, address, compact=compact)
    out.record(asdict(erased))
    if not (erased.tickets or erased.messages or erased.orders):
        out.note("The desk held nothing under this address.")
    for file in backups.set_aside_files(desk.database):
        out.note(f"A restore set {file} aside, and erasure does not reach it. Delete it once you no longer need it.")


@click.command()
@click.option("--quick", is_flag=True, help="Skip the checks that read the whole database.")
@as_option(required=False)
@json_option
def doctor(quick: bool, actor: Actor, out: Output) -> None:
    """Check the desk. Exits with 1 on a fault, and 0 on mere warnings."""
    checks = examine(open_desk(), actor, thorough=not quick)
    out.rows({"check": check.name, "level": check.level, "message": check.sentence} for check in checks)
    if any(check.level == "bad" for check in checks):
        raise click.exceptions.Exit(1)
