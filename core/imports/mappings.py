"""The columns that a person chose for an order file, kept for the next file with that header."""

import json
from collections.abc import Mapping
from dataclasses import replace

from core.access.permissions import use_case
from core.orders.files.layouts import FIELDS, columns_of
from core.orders.files.sheet import laid_out
from core.shared.roles import Actor, Permission
from core.shared.table import Table, heading_key
from core.storage.desk import Desk, Tx
from core.storage.versions import keep_version, newest


@use_case(Permission.ADMINISTER)
def remembered_columns(desk: Desk, actor: Actor, table: Table) -> dict[str, str]:
    with desk.read() as tx:
        return recall(tx, table)


def recall(tx: Tx, table: Table) -> dict[str, str]:
    """Each field's heading, or "" for one that is left unread."""
    found, headings = newest(tx, _name(tx, table)), _headings(table)
    return {name: "" if n is None else headings[n] for name, n in found.body.items()} if found else {}


def remember(tx: Tx, actor: Actor, table: Table, chosen: Mapping[str, str]) -> None:
    """By position: versions cannot be erased, and a file that lacks its header has a customer's data there."""
    columns = columns_of(_headings(table), dict.fromkeys(chosen, ()), chosen)
    body, last = {name: columns.get(name) for name in chosen}, newest(tx, _name(tx, table))
    if body != (last.body if last else {}):
        keep_version(tx, actor, _name(tx, table), body)


def notes_on(recalled: Mapping[str, str], chosen: Mapping[str, str]) -> list[str]:
    kept = [
        f"{FIELDS.get(name, name)} {f'from “{heading[:60]}”' if heading else 'not read'}"
        for name, heading in recalled.items()
        if name not in chosen
    ]
    return [f"As in the last file with these columns: {', '.join(kept)}."] if kept else []


def _name(tx: Tx, table: Table) -> str:
    header = json.dumps([heading_key(heading) or heading for heading in table.headings])
    return f"columns {tx.desk.keyed_hash('header', header)[:32]}"


def _headings(table: Table) -> tuple[str, ...]:
    return laid_out(replace(table, rows=[]))[1].headings
