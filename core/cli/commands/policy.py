from pathlib import Path
from typing import Any

import click

from core.cli.options import as_option, json_option
from core.cli.output import Output
from core.language.questions.answering import ask as ask_policy
from core.policies.difference import differences
from core.policies.drafts.checks import lint_policy, load_catalogue
from core.policies.drafts.editing import import_draft
from core.policies.judging.in_force import status_of
from core.policies.parsing import as_toml, parse_policy
from core.policies.policy import BadPolicy, Policy
from core.policies.publishing import publish as publish_policies
from core.policies.store import list_policies, show_policy
from core.policies.terms import terms_of
from core.replies.wording import quote
from core.shared.outcome import Outcome
from core.shared.roles import Actor
from core.storage.desk import Desk
from core.trials.replay import MOST_CASES
from core.trials.replay import replay as replay_cases
from core.wiring import open_desk
from core.wiring.files import LARGEST_FILE, read_blocks, read_text

FILE = click.Path(dir_okay=False, path_type=Path)
DOCUMENTS = (".md", ".html", ".htm", ".pdf", ".docx")


@click.group()
def policy() -> None:
    """Publish, check and question policies."""


@policy.command()
@click.argument("files", nargs=-1, required=True, type=FILE)
@as_option(required=False)
@json_option
def publish(files: tuple[Path, ...], actor: Actor, out: Output) -> None:
    """Load policy documents, each as its source says: all of them, or none."""
    policies, desk = _parse(files), open_desk()
    published = publish_policies(desk, actor, policies)
    stored = list_policies(desk, actor)
    out.rows(_summary(desk, one, stored) | {"new": is_new} for one, is_new in published)
    for one in policies:
        if one.replaces and one.replaces not in {other.id for other in stored}:
            out.note(f"{one.id} replaces “{one.replaces}”, which this desk does not have.")


@policy.command()
@click.argument("questions", nargs=-1, required=True)
@click.option("--region", help="A country code. The shop’s default region if left out.")
@as_option(required=False)
@json_option
def ask(questions: tuple[str, ...], region: str | None, actor: Actor, out: Output) -> None:
    """Answer each question with a published clause, or abstain."""
    desk = open_desk()
    answers = [ask_policy(desk, actor, question, region) for question in out.progress(questions, "Asking")]
    rows = (
        {
            "question": question,
            "outcome": Outcome.GROUNDED_REPLY if answer.citations else Outcome.ABSTAIN,
            "citations": list(dict.fromkeys(citation.document_id for citation in answer.citations)),
            "clauses": [citation.clause_id for citation in answer.citations],
            "reply": quote(answer.citations) if answer.citations else None,
            "confidence": answer.confidence,
            "rejected": [document.document_id for document in answer.rejected],
        }
        for question, answer in zip(questions, answers, strict=True)
    )
    out.rows(rows, ["question", "outcome", "clauses", "reply"])
    for note in {answer.note for answer in answers} - {""}:
        out.note(note)


@policy.command("list")
@as_option(required=False)
@json_option
def list_(actor: Actor, out: Output) -> None:
    """List the stored documents."""
    desk = open_desk()
    stored = list_policies(desk, actor)
    out.rows((_summary(desk, one, stored) for one in stored), empty="No policy has been published yet.")


@policy.command()
@click.argument("document")
@click.option("--toml", is_flag=True, help="Print it as a policy file.")
@as_option(required=False)
@json_option
def show(document: str, toml: bool, actor: Actor, out: Output) -> None:
    """Show a stored document’s clauses."""
    stored = show_policy(open_desk(), actor, document)
    if toml and not out.as_json:
        click.echo(as_toml(stored), nl=False)
    else:
        _print_clauses(stored, out)


@policy.command("import")
@click.argument("file", type=FILE)
@click.option("--region", "regions", multiple=True, default=["*"], help="Where it applies. Everywhere if left out.")
@click.option("--replaces", metavar="ID", help="The published version that it rewords.")
@click.option("--toml", is_flag=True, help="Print the draft as a policy file too.")
@as_option(required=False)
@json_option
def import_(file: Path, regions: tuple[str, ...], replaces: str | None, toml: bool, actor: Actor, out: Output) -> None:
    """Split text, Markdown, HTML, PDF or Word into a draft for the Policies page."""
    blocks = read_blocks(_content(file), file.name)
    draft = import_draft(open_desk(), actor, blocks, file.name, regions=regions, replaces=replaces).policy
    if toml and not out.as_json:
        click.echo(as_toml(draft), nl=False)
    else:
        _print_clauses(draft, out)
    out.note(f"The draft {draft.id} is on the Policies page, where you can give it rules and publish it.")


@policy.command()
@click.argument("files", nargs=-1, required=True, type=FILE)
@as_option(required=False)
@json_option
def lint(files: tuple[Path, ...], actor: Actor, out: Output) -> None:
    """Look for ties, clauses that never win, unknown tags and gaps. Exits 1 if there are any."""
    policies, desk = _parse(files), open_desk()
    catalogue = load_catalogue(desk, actor)
    rows = [
        {"document": one.id, "kind": kind, "clause": clause_id, "message": message}
        for one in policies
        for kind, clause_id, message in lint_policy(desk, actor, one, beside=policies, catalogue=catalogue)
    ]
    out.rows(rows, empty="Nothing looks wrong.")
    if rows:
        raise click.exceptions.Exit(1)


@policy.command()
@click.argument("old")
@click.argument("new")
@as_option(required=False)
@json_option
def diff(old: str, new: str, actor: Actor, out: Output) -> None:
    """Compare two versions. Each is a file, or a stored document’s id."""
    before, after = (
        _parse((Path(name),))[0] if Path(name).is_file() else show_policy(open_desk(), actor, name)
        for name in (old, new)
    )
    out.rows((change._asdict() for change in differences(before, after)), empty="They say the same.")


@policy.command()
@click.argument("file", type=FILE)
@click.option(
    "--most", type=click.IntRange(1), default=MOST_CASES, show_default=True, help="How many of the newest cases."
)
@as_option(required=False)
@json_option
def replay(file: Path, most: int, actor: Actor, out: Output) -> None:
    """Show which past verdicts a policy file would change, and the money that would move."""
    result = replay_cases(open_desk(), actor, _parse((file,))[0], most=most)
    rows = (
        {
            "ticket_id": shift.ticket_id,
            "order_id": shift.order_id,
            "before": shift.before.result,
            "after": shift.after.result,
            "clause": shift.after.winner and shift.after.winner.clause_id,
            "direction": shift.direction,
            "amount": shift.amount and shift.amount.plain,
            "currency": shift.amount and shift.amount.currency,
        }
        for shift in result.shifts
    )
    out.rows(rows, empty="No verdict changes.")
    more, less = (
        ", ".join(map(str, sums)) or "nothing" for sums in (result.money("to_refund"), result.money("from_refund"))
    )
    out.note(f"{len(result.shifts)} of {result.cases} verdicts change. Newly refundable: {more}. No longer: {less}.")


def _content(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(LARGEST_FILE + 1)


def _parse(files: tuple[Path, ...]) -> list[Policy]:
    """Names the faults of all the files at once."""
    policies, faults = [], []
    for file in files:
        if file.suffix.lower() in DOCUMENTS:
            faults.append(f"{file} is not a policy file in TOML. Make a draft of it with `refund-desk policy import`.")
            continue
        try:
            policies.append(parse_policy(read_text(_content(file), str(file)), str(file)))
        except BadPolicy as error:
            faults += error.faults
    if faults:
        raise BadPolicy(faults)
    return policies


def _summary(desk: Desk, one: Policy, stored: tuple[Policy, ...]) -> dict[str, Any]:
    fields = one.model_dump(include={"id", "source", "regions", "effective_from", "effective_to", "replaces"})
    return fields | {"status": status_of(one, stored, desk.clock().date()), "clauses": len(one.clauses)}


def _print_clauses(one: Policy, out: Output) -> None:
    rows = (clause.model_dump(mode="json") | {"document": one.id, "rule": terms_of(clause)} for clause in one.clauses)
    out.rows(rows, ["id", "title", "text", "rule"])
