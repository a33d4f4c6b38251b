from pathlib import Path

import click

from core.cli.options import as_option, json_option
from core.cli.output import Output
from core.desk.policies.publishing import publish as publish_policies
from core.model.access import Actor
from core.rules.policy.parsing import parse_policy
from core.wiring import open_desk


@click.group()
def policy() -> None:
    """Publish, check and question policies."""


@policy.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(dir_okay=False, path_type=Path))
@as_option(required=False)
@json_option
def publish(files: tuple[Path, ...], actor: Actor, out: Output) -> None:
    """Load policy documents, each as its source says."""
    policies = [parse_policy(file.read_text(encoding="utf-8"), file.name) for file in files]
    out.rows({"id": p.id, "source": p.source, "new": new} for p, new in publish_policies(open_desk(), actor, policies))
