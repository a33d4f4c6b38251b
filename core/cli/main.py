"""The `refund-desk` command. A command's module is imported only when it runs."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper

import click

from core.cli.output import refuse
from core.shared.errors import DeskError

# name: (module in core.cli.commands, its attribute, summary)
COMMANDS = {
    "demo": ("demo", "demo", "Build the demo shop and open it."),
    "init": ("init", "init", "Create or migrate a desk."),
    "serve": ("serve", "serve", "Run the pages, the API and the worker."),
    "worker": ("worker", "worker", "Pay refunds, send replies and read mailboxes."),
    "user": ("user", "user", "Add users and manage their access."),
    "import": ("imports", "imports", "Import orders and products."),
    "order": ("order", "order", "Show an order and its balance."),
    "policy": ("policy", "policy", "Publish, check and question policies."),
    "gateway": ("gateway", "gateway", "Show or change the limits, and stop or resume payouts."),
    "ingest": ("ingest", "ingest", "Run messages through the pipeline."),
    "triage": ("triage", "triage", "Clean, redact and read messages, and store nothing."),
    "case": ("case", "case", "List, show and resolve cases."),
    "action": ("action", "action", "List, show, approve and reject actions of any kind."),
    "refund": ("refund", "refund", "List, propose, approve and reject refunds."),
    "reconcile": ("reconcile", "reconcile", "Compare the desk with the payment provider."),
    "audit": ("audit", "audit", "Export and verify the audit log."),
    "eval": ("evaluate", "evaluate", "Freeze, run and compare evaluation sets."),
    "classifier": ("classifier", "classifier", "Retrain the classifier from labels, or roll it back."),
    "token": ("token", "token", "Create, list and revoke API tokens."),
    "webhook": ("webhook", "webhook", "Send the desk's events to other systems."),
    "shadow": ("shadow", "shadow", "Show or switch shadow mode."),
    "backup": ("operations", "backup", "Write the whole desk to one file."),
    "restore": ("operations", "restore", "Verify a backup and restore it."),
    "copy-to": ("operations", "copy_to", "Move the desk to another database."),
    "erase": ("operations", "erase", "Erase a customer’s personal data."),
    "doctor": ("operations", "doctor", "Check the desk’s health."),
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, attribute, _ = COMMANDS[cmd_name]
        command: click.Command = getattr(import_module(f"core.cli.commands.{module}"), attribute)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, _, summary) in COMMANDS.items()])


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="refund-desk")
def cli() -> None:
    """A refund desk for online shops. Start with `refund-desk demo`."""


def run(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status: 0, 1 for a refusal, 2 for bad usage or input."""
    as_json = "--json" in arguments
    try:
        status = cli.main(list(arguments), prog_name="refund-desk", standalone_mode=False)
    except DeskError as error:
        refuse(error.code, str(error), as_json)
        return error.exit_status
    except click.ClickException as error:
        if as_json:
            refuse("bad_usage", error.format_message(), as_json)
        else:
            error.show()
        return 2
    except click.Abort:
        return 130
    except OSError as error:
        place = f": {error.filename}" if error.filename else ""
        refuse("system_error", f"{error.strerror or error}{place}.", as_json)
        return 2
    except Exception as error:
        if os.environ.get("REFUND_DESK_DEBUG"):
            raise
        fault = f"Refund Desk met an unexpected {type(error).__name__}. Set REFUND_DESK_DEBUG=1 to see where."
        refuse("internal_error", fault, as_json)
        return 1
    return status if isinstance(status, int) else 0


def main() -> None:
    # The desk's libraries must not report home.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("ANONYMIZED_TELEMETRY", "False")
    # Its matrices are small, and starting a thread pool for them costs more than it saves.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # for terminals that cannot show every letter
    if len(sys.argv) > 1 and sys.argv[1] in COMMANDS:
        _import_for_good(COMMANDS[sys.argv[1]][0])
    sys.exit(run(sys.argv[1:]))


def _import_for_good(command_module: str) -> None:
    """Modules are never garbage. Keeping the collector off them saves a fifth of a short command's time."""
    gc.disable()
    import_module(f"core.cli.commands.{command_module}")
    gc.freeze()
    gc.enable()
