"""The audit's codes, in words."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from markupsafe import Markup

from core.audit.dispositions import Disposition
from core.shared.states import ActionState
from pages.parts import kit
from pages.parts.kit import Tone

KINDS: dict[str, tuple[str, Tone]] = {
    "approved": ("Approved", "good"),
    "rejected": ("Rejected", "bad"),
    "auto_paid": ("Auto-paid", "info"),
    "answered": ("Automatic reply", "info"),
}
_STATES: dict[ActionState, Tone] = {
    ActionState.SUCCEEDED: "good",
    ActionState.FAILED: "bad",
    ActionState.UNKNOWN: "bad",
    ActionState.REJECTED: "neutral",
    ActionState.CANCELLED: "neutral",
}
_MACHINES = {"pipeline": "The desk", "worker": "The worker", "local-operator": "Local operator", "sign-in": "A visitor"}
_CODED = {"outcome", "reason", "reason_code", "cause", "kind"}
_LONGEST_DETAIL = 60
_DIGEST = re.compile("[0-9a-f]{64}")


def who(actor: str) -> str:
    return _MACHINES.get(actor, actor)


def kind_badges(one: Disposition) -> Markup:
    marks = [kit.badge(*KINDS[one.kind])]
    if one.against_verdict:
        marks.append(kit.badge("Against the verdict", "warn"))
    if not one.standing:
        marks.append(kit.badge("Withdrawn"))
    return Markup(" ").join(marks)


def state_badge(state: ActionState | None) -> Markup:
    return kit.badge(state.label, _STATES.get(state, "warn")) if state else kit.muted("None proposed")


def action_words(action: str) -> str:
    return action.replace(".", " ").replace("_", " ").capitalize()


def entry_table(entries: list[dict[str, Any]]) -> None:
    rows = (
        (
            entry["number"],
            Markup('<span class="rd-money">{}</span>').format(kit.when(datetime.fromisoformat(entry["at"]))),
            who(entry["actor"]),
            Markup('<b class="rd-money">{}</b>').format(action_words(entry["action"])),
            entry["ticket_id"],
            kit.muted(_details({"order": entry["order_id"], **entry["details"]})),
            Markup('<span class="rd-code rd-money" title="{}">{}</span>').format(entry["hash"], entry["hash"][:8]),
        )
        for entry in entries
    )
    kit.table(["Entry", "When", "Who", "What", "Ticket", "Details", "Hash"], rows)


def _details(details: Mapping[str, Any]) -> str:
    said = {name: _detail(value) for name, value in details.items() if name not in ("evidence", "fingerprint")}
    said |= {name: said[name].replace("_", " ") for name in _CODED & said.keys()}
    return " · ".join(f"{name.replace('_', ' ')}: {words}" for name, words in said.items() if words)


def _detail(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Mapping):
        value = [f"{name} {part}" for name, part in value.items()]
    if isinstance(value, str) and _DIGEST.fullmatch(value):
        return value[:12]  # as Evaluations shows it
    words = ", ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)
    return words if len(words) <= _LONGEST_DETAIL else f"{words[:_LONGEST_DETAIL]}…"
