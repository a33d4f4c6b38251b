"""The steps of the pipeline that call models. Nothing here writes."""

from collections.abc import Sequence
from functools import partial
from time import perf_counter
from uuid import uuid4

from core.cases.case import Step
from core.cases.decision import Decision
from core.conversations.snapshots import desk_snapshot, load_snapshot
from core.conversations.threads import Thread
from core.gate.decide import asks_about_policy, decide
from core.intake.prepare import prepare
from core.intake.storing import sender_ref
from core.language.lanes.choosing import read
from core.language.questions.answering import answer
from core.language.reading import Read
from core.language.request import needs_reading, terms_of
from core.language.snapshot import Perception, Snapshot
from core.policies.policy import Policy
from core.shared.messages import Incoming, Message
from core.shop.gateway import Contract
from core.storage.desk import Desk


def milliseconds_since(start: float) -> float:
    return round((perf_counter() - start) * 1000, 2)


def prepared(desk: Desk, incoming: Incoming) -> tuple[Message, Step]:
    start = perf_counter()
    message = prepare(desk, incoming).replace(customer_ref=sender_ref(desk, incoming))
    detail = "Signature, quoted history and personal details were taken out."
    return message, Step(stage="Clean and redact", result="done", detail=detail, milliseconds=milliseconds_since(start))


def perceive(desk: Desk, snapshot: Snapshot, *, classifier: int | None = None) -> Perception:
    """`classifier` names a version to try in place of the live one."""
    if not needs_reading(snapshot):
        return Perception(steps=(Step(stage="Read", result="skipped", detail="No model was needed."),))
    reader = read if classifier is None else partial(read, classifier=classifier)
    done = reader(desk, snapshot.message, snapshot.memory, Contract.under(snapshot.gateway))
    perception = Perception(read=done, steps=_steps(done))
    if not asks_about_policy(snapshot, perception):
        return perception
    start = perf_counter()
    question = snapshot.message.text or snapshot.message.subject
    region, day = terms_of(snapshot)[0]
    found = answer(desk, question, snapshot.policies, region=region, today=day)
    result = "found" if found.citations else "nothing"
    read_by = f"Read by the {' and the '.join(found.judges)}." if found.judges else ""
    detail = f"{read_by} {found.note}".strip()
    step = Step(stage="Search the policy", result=result, detail=detail, milliseconds=milliseconds_since(start))
    return perception.replace(answer=found, steps=(*perception.steps, step))


def try_message(
    desk: Desk, incoming: Incoming, policies: Sequence[Policy] | None = None
) -> tuple[Snapshot, Perception, Decision]:
    """What the desk would do with a first message, under `policies` if given."""
    message, cleaning = prepared(desk, incoming.replace(id=incoming.id or uuid4().hex))
    with desk.read() as tx:
        snapshot = load_snapshot(tx, desk_snapshot(tx, message), message, Thread(incoming.ticket_id or "trial"), None)
    if policies is not None:
        snapshot = snapshot.replace(policies=tuple(policies))
    perception = perceive(desk, snapshot)
    perception = perception.replace(steps=(cleaning, *perception.steps))
    return snapshot, perception, decide(snapshot, perception)


def _steps(done: Read) -> tuple[Step, ...]:
    return tuple(
        Step(
            stage=call.purpose.capitalize(),
            result=call.result.replace("_", " "),
            detail=f"{' '.join(filter(None, (call.lane, call.model_version)))}, {call.cost_usd:.6f} USD",
            milliseconds=call.milliseconds,
        )
        for call in done.calls
    )
