import click

from core.actions.refunds import approving, by_hand, declining, listing, proposing, reviewing, stuck
from core.cli.options import as_option, json_option
from core.cli.output import Output
from core.orders.refunds import Rejection
from core.shared.roles import Actor
from core.shared.states import ActionState
from core.wiring import open_desk

_fingerprint = click.option("--fingerprint", help="From `refund show`: refuse if anything has changed since.")


@click.group()
def refund() -> None:
    """List, propose, approve and reject refunds."""


@refund.command("list")
@click.option("--state", "states", type=click.Choice([state.value for state in ActionState]), multiple=True)
@click.option("--search", default="", help="A whole key, ticket, order, address or provider’s refund id.")
@as_option(required=False)
@json_option
def list_refunds(states: tuple[str, ...], search: str, actor: Actor, out: Output) -> None:
    """List refunds, oldest first."""
    found = listing.all_refunds(open_desk(), actor, states=[ActionState(state) for state in states], search=search)
    out.rows((each.as_json() for each in found), empty="There are no refunds.")


@refund.command()
@click.argument("key")
@as_option(required=False)
@json_option
def show(key: str, actor: Actor, out: Output) -> None:
    """Show a refund with its history and fingerprint."""
    desk = open_desk()
    detail, review = listing.show_refund(desk, actor, key), reviewing.review(desk, actor, key)
    history = [
        {
            "at": step.at.isoformat(timespec="seconds"),
            "by": step.actor,
            "state": step.state,
            "what": step.cause.sentence,
        }
        for step in detail.history
    ]
    more = {"provider": detail.provider, "problem": detail.problem or None, "warnings": review.warnings}
    out.record(detail.listed.refund.as_json() | more | {"fingerprint": review.fingerprint, "history": history})


@refund.command()
@click.argument("ticket")
@click.option("--order", "order_id", required=True, metavar="ID")
@click.option("--amount", metavar="X", help="In the order’s currency, such as 35.50.")
@click.option("--line", "skus", metavar="SKU[=QTY]", multiple=True, help="Without a quantity, all that is left of it.")
@click.option("--shipping", is_flag=True, help="Refund the order’s shipping.")
@click.option("--reason", required=True)
@as_option()
@json_option
def propose(
    ticket: str,
    order_id: str,
    amount: str | None,
    skus: tuple[str, ...],
    shipping: bool,
    reason: str,
    actor: Actor,
    out: Output,
) -> None:
    """Propose a refund and reserve its amount. Opens the ticket if it is new."""
    if (amount is not None) == bool(skus or shipping):
        raise click.UsageError("Give either --amount, or any of --line and --shipping.")
    desk = open_desk()
    earlier = {each.key for each in listing.all_refunds(desk, actor, search=ticket)}
    made = proposing.propose(desk, actor, ticket, order_id, reason=reason, amount=amount, skus=skus, shipping=shipping)
    out.record(made.as_json())
    if made.key in earlier:
        when = "" if made.state is ActionState.SUCCEEDED else " once this one is paid"
        out.note(f"Nothing new was proposed: this is a repeat. For a further refund, give another reason{when}.")


@refund.command()
@click.argument("key")
@click.option("--amount", metavar="X", help="Approve this amount instead. Needs --reason.")
@click.option("--reason", default="")
@_fingerprint
@as_option()
@json_option
def approve(key: str, amount: str | None, reason: str, fingerprint: str | None, actor: Actor, out: Output) -> None:
    """Approve a refund, with no wait in which to undo it."""
    change = approving.Change(amount=amount)
    made = approving.approve(open_desk(), actor, key, fingerprint=fingerprint, change=change, reason=reason)
    out.record(made.as_json())
    if made.state is ActionState.PROPOSED:
        second = "A second approval is needed, from another person who is a supervisor."
        out.note(second if made.approvals else "It is changed. A specialist approves it first, and then you.")


@refund.command()
@click.argument("key")
@click.option("--reason", "code", type=click.Choice([code.value for code in Rejection]), required=True)
@click.option("--note", default="", help="Your own words, for colleagues and auditors.")
@click.option("--no-reply", is_flag=True, help="Do not tell the customer.")
@_fingerprint
@as_option()
@json_option
def reject(key: str, code: str, note: str, no_reply: bool, fingerprint: str | None, actor: Actor, out: Output) -> None:
    """Reject a refund for good, and free its amount."""
    made = declining.reject(open_desk(), actor, key, code, reason=note, fingerprint=fingerprint, notify=not no_reply)
    out.record(made.as_json())


@refund.command()
@as_option()
@json_option
def payouts(actor: Actor, out: Output) -> None:
    """Take the refunds to pay by hand that no colleague has taken, and print all of yours as CSV."""
    if out.as_json:
        out.rows(payable.refund.as_json() for payable in by_hand.take_payouts(open_desk(), actor))
    else:
        click.echo(by_hand.export_payout_list(open_desk(), actor), nl=False)


@refund.command("give-back")
@click.argument("keys", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Every refund that you have taken.")
@as_option()
@json_option
def give_back(keys: tuple[str, ...], every: bool, actor: Actor, out: Output) -> None:
    """Return taken refunds to the payout list, unpaid."""
    if bool(keys) == every:
        raise click.UsageError("Give either KEYS or --all.")
    out.rows((each.as_json() for each in by_hand.give_back(open_desk(), actor, *keys)), empty="You have taken none.")


@refund.command("mark-paid")
@click.argument("key")
@click.option("--reference", required=True, metavar="REF")
@as_option()
@json_option
def mark_paid(key: str, reference: str, actor: Actor, out: Output) -> None:
    """Record that a refund was paid by hand."""
    out.record(by_hand.mark_paid(open_desk(), actor, key, reference).as_json())


@refund.command("mark-failed")
@click.argument("key")
@click.option("--reason", required=True)
@as_option()
@json_option
def mark_failed(key: str, reason: str, actor: Actor, out: Output) -> None:
    """Record that a payment by hand came back, or that an unknown one never happened."""
    out.record(by_hand.mark_failed(open_desk(), actor, key, reason).as_json())


@refund.command("stuck")
@as_option(required=False)
@json_option
def list_stuck(actor: Actor, out: Output) -> None:
    """List the refunds that need attention, with what to do about each."""
    found, total = stuck.stuck_refunds(open_desk(), actor)
    rows = (
        s.listed.refund.as_json() | {"what": s.what, "problem": s.problem or None, "advice": s.advice} for s in found
    )
    out.rows(rows, ["idempotency_key", "amount", "currency", "what", "problem", "advice"], empty="Nothing is stuck.")
    if total > len(found):
        out.note(f"These are the oldest {len(found):,} of {total:,}.")


@refund.command()
@click.argument("key")
@as_option()
@json_option
def retry(key: str, actor: Actor, out: Output) -> None:
    """Have the worker ask the provider about a refund now."""
    out.record(stuck.retry(open_desk(), actor, key).as_json())


@refund.command("send-back")
@click.argument("key")
@as_option()
@json_option
def send_back(key: str, actor: Actor, out: Output) -> None:
    """Withdraw an unsent refund’s approvals, and return it to the queue."""
    out.record(declining.send_back(open_desk(), actor, key).as_json())


@refund.command()
@click.argument("key", required=False)
@click.option("--all-shadow", is_flag=True, help="Every refund that was approved in shadow mode.")
@as_option()
@json_option
def cancel(key: str | None, all_shadow: bool, actor: Actor, out: Output) -> None:
    """Cancel an approved, unsent refund."""
    if bool(key) == all_shadow:
        raise click.UsageError("Give either a KEY or --all-shadow.")
    cancelled = [declining.cancel(open_desk(), actor, key)] if key else declining.cancel_shadows(open_desk(), actor)
    out.rows((each.as_json() for each in cancelled), empty="Nothing was approved in shadow mode.")
