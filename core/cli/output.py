"""A table for people, or JSON Lines on stdout for programs. Everything else goes to stderr."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import click

Row = Mapping[str, Any]
T = TypeVar("T")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Output:
    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json

    def rows(self, rows: Iterable[Row], columns: Sequence[str] = (), *, empty: str = "Nothing to show.") -> None:
        """JSON gets every field, row by row as they come; the table gets `columns`, or all."""
        if self.as_json:
            for row in rows:
                _print_json(row)
        elif listed := list(rows):
            names = columns or list(listed[0])
            _print_table([_heading(name) for name in names], [[_cell(row.get(n)) for n in names] for row in listed])
        else:
            self.note(empty)

    def record(self, row: Row) -> None:
        if self.as_json:
            _print_json(row)
        else:
            _print_table([], [[_heading(name), _cell(value)] for name, value in row.items()])

    def note(self, sentence: str) -> None:
        click.echo(_printable(sentence), err=True)

    def progress(self, items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
        if not sys.stderr.isatty():
            yield from items
            return
        with click.progressbar(items, length=total, label=label, file=sys.stderr, show_pos=True) as bar:
            yield from bar


def refuse(code: str, sentence: str, as_json: bool) -> None:
    if as_json:
        _print_json({"error": code, "message": sentence})
    else:
        click.echo(f"Error: {_printable(sentence)}", err=True)


def _print_json(row: Row) -> None:
    click.echo(json.dumps(row, default=str))


def _printable(text: str) -> str:
    # A customer's text must not steer the terminal.
    return _CONTROL.sub("\ufffd", text)


def _heading(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Mapping):
        return "\n".join(f"{_heading(str(name))}: {text}" for name, part in value.items() if (text := _cell(part)))
    if isinstance(value, list | tuple):
        if any(isinstance(part, Mapping) for part in value):
            return "\n".join(" · ".join(filter(None, map(_cell, part.values()))) for part in value)
        return ", ".join(map(_cell, value))
    return _printable(str(value))


def _print_table(headings: list[str], rows: list[list[str]]) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(box=None, show_header=bool(headings), pad_edge=False)
    for heading in headings or ["", ""]:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200).print(table)
