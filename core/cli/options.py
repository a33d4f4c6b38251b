"""Options that commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from core.cli.output import Output
from core.shared.roles import OPERATOR, Actor

F = TypeVar("F", bound=Callable[..., Any])

# Gives the command `out`. Every command takes it.
json_option = click.option(
    "--json", "out", is_flag=True, callback=lambda _c, _p, flag: Output(flag), help="Print JSON Lines."
)


def as_option(*, required: bool = True) -> Callable[[F], F]:
    """Gives the command `actor`: the named user, or else the local operator."""
    return click.option(
        "--as",
        "actor",
        metavar="EMAIL",
        required=required,
        callback=lambda _c, _p, email: OPERATOR if email is None else Actor.user(email),
        help="The acting user, whose roles apply.",
    )
