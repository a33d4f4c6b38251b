"""The commands that every kind of action has. The `refund` group takes them too, for its own kind."""

from typing import Any

import click

from core.actions import approving, declining, listing, reviewing
from core.actions.kind import Change
from core.cli.options import as_option, json_option
from core.cli.output import Output
from core.orders.order import Order
from core.orders.refunds import Action, Refund, Rejection
from core.shared.money import Money
from core.shared.roles import Actor
from core.shared.states import ActionState
from core.storage.desk import Desk
from core.wiring import open_desk

state_option = click.option("--state", "states", type=click.Choice(ActionState, case_sensitive=False), multiple=True)
search_option = click.option(
    "--search", default="", help="A whole key, ticket, order, address or provider’s refund id."
)
_fingerprint = click.option("--fingerprint", help="From `show`: refuse if anything has changed since.")
_COLUMNS = ("key", "kind", "ticket_id", "order_id", "state", "amount", "currency")


@click.group()
def action() -> None:
    """List, show, approve and reject actions of any kind."""


@action.command("list")
@state_option
@search_option
@as_option(required=False)
@json_option
def list_actions(states: tuple[ActionState, ...], search: str, actor: Actor, out: Output) -> None:
    """List actions, oldest first."""
    found = listing.all_actions(open_desk(), actor, states=states, search=search)
    out.rows((_action_json(*each) for each in found), _COLUMNS, empty="There are no actions.")


@action.command()
@click.argument("key")
@as_option(required=False)
@json_option
@click.pass_obj
def show(kind: str | None, key: str, actor: Actor, out: Output) -> None:
    """Show one with its history and fingerprint."""
    desk = open_desk()
    detail, review = listing.show_action(desk, actor, key, kind), reviewing.review(desk, actor, key)
    history = [
        {"at": step.at.isoformat(timespec="seconds"), "by": step.actor, "state": step.state, "what": cause.sentence}
        for step, cause in detail.history
    ]
    more = {"provider": detail.row.provider, "problem": detail.row.problem or None, "warnings": review.warnings}
    shown = as_json(desk, actor, detail.action, kind)
    out.record(shown | more | {"fingerprint": review.fingerprint, "history": history})


@action.command()
@click.argument("key")
@click.option("--amount", metavar="X", help="Approve this amount instead. Needs --reason.")
@click.option("--reason", default="")
@_fingerprint
@as_option()
@json_option
@click.pass_obj
def approve(kind: str | None, /, key: str, amount: str | None, actor: Actor, out: Output, **given: Any) -> None:
    """Approve one, with no wait in which to undo it."""
    desk = open_desk()
    made = approving.approve(desk, actor, key, kind=kind, change=Change(amount=amount), **given)
    out.record(as_json(desk, actor, made, kind))
    if made.state is ActionState.PROPOSED:
        second = "A second approval is needed, from another person who is a supervisor."
        out.note(second if made.approvals else "It is changed. A specialist approves it first, and then you.")


@action.command()
@click.argument("key")
@click.option("--reason", "code", type=click.Choice([code.value for code in Rejection]), required=True)
@click.option("--note", "reason", default="", help="Your own words, for colleagues and auditors.")
@click.option("--no-reply", is_flag=True, help="Do not tell the customer.")
@_fingerprint
@as_option()
@json_option
@click.pass_obj
def reject(kind: str | None, /, key: str, no_reply: bool, actor: Actor, out: Output, **given: Any) -> None:
    """Reject one for good, and free its amount."""
    desk = open_desk()
    made = declining.reject(desk, actor, key, kind=kind, notify=not no_reply, **given)
    out.record(as_json(desk, actor, made, kind))


def as_json(desk: Desk, actor: Actor, one: Action, kind: str | None) -> dict[str, Any]:
    """Under `refund`, in a refund's own fields."""
    if kind and isinstance(one, Refund):
        return one.as_json()
    return _action_json(one, listing.show_action(desk, actor, one.key).order)


def _action_json(one: Action, order: Order) -> dict[str, Any]:
    none = Money.zero(one.amount.currency).plain
    return {
        "key": one.key,
        "kind": one.kind,
        "ticket_id": one.ticket_id,
        "order_id": one.order_id,
        "state": one.state.value,
        "lines": [{"sku": order.line(pick.line).sku or None, "quantity": pick.quantity} for pick in one.picks],
        "amount": one.amount.plain,
        "fee": none,
        "balance_due": none,
        "currency": one.amount.currency,
        "method": "original",
        "return_number": None,
        "address": None,
        "approvals": list(one.approvals),
    }
