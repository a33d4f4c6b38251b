from datetime import datetime
from pathlib import Path
from typing import Any

import click

from core.cli.options import as_option, json_option
from core.cli.output import Output
from core.reconciliation import reconciling
from core.reconciliation.report import Break, BreakKind, Totals
from core.reconciliation.statement import HEADINGS
from core.shared.roles import Actor
from core.wiring import open_desk
from core.wiring.files import file_content, read_table

_DAY = click.DateTime(["%Y-%m-%d"])


@click.command()
@click.argument("file", type=click.Path(path_type=Path), required=False)
@click.option("--since", type=_DAY, help="The period's first day (UTC). Without it, all refunds count.")
@click.option("--until", type=_DAY, help="The period's last day (UTC).")
@click.option("--record", "adopt", is_flag=True, help="Record the outside refunds and failures that the desk missed.")
@click.option("--decimal-mark", type=click.Choice([".", ","]), help="Where the file's amounts are ambiguous.")
@click.option("--encoding", help="The file's encoding, where it is not recognised.")
@as_option()
@json_option
def reconcile(
    file: Path | None,
    since: datetime | None,
    until: datetime | None,
    adopt: bool,
    decimal_mark: str | None,
    encoding: str | None,
    actor: Actor,
    out: Output,
) -> None:
    """Compare the desk with the provider's list, or with its export in FILE. Exits 1 on any break."""
    table = read_table(file_content(file), HEADINGS, encoding=encoding) if file else None
    first, last = (moment.date() if moment else None for moment in (since, until))
    report = reconciling.reconcile(
        open_desk(), actor, table, since=first, until=last, decimal_mark=decimal_mark, adopt=adopt
    )
    out.rows(map(_totals, report.totals), empty="Neither the desk nor the provider has a refund in this period.")
    for note in report.notes:
        out.note(note)
    if report.breaks:
        out.note("")
        out.rows(map(_break, report.breaks))
        out.note(f"Breaks: {report.break_count:,}.")
        raise click.exceptions.Exit(1)


def _totals(totals: Totals) -> dict[str, Any]:
    sums = {"currency": totals.here.currency, "here": totals.here.plain, "there": totals.there.plain}
    counts = {kind.value: totals.breaks.get(kind, 0) for kind in BreakKind}
    return sums | {"matched": totals.matched, "outside": totals.outside} | counts


def _break(fault: Break) -> dict[str, Any]:
    amounts = {"here": fault.here, "there": fault.there}
    plain = {side: None if amount is None else amount.plain for side, amount in amounts.items()}
    return {
        "break": fault.kind.value,
        "currency": fault.currency,
        **plain,
        **fault.model_dump(exclude={"kind", *plain}),
    }
