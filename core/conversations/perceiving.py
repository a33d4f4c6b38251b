"""The steps of the pipeline that call models. Nothing here writes."""

from functools import partial
from time import perf_counter

from core.cases.case import Step
from core.intake.prepare import prepare
from core.intake.storing import sender_ref
from core.language.lanes.choosing import read
from core.language.questions.answering import answer
from core.language.reading import Read
from core.language.request import needs_reading, order_meant, request_in
from core.language.snapshot import Perception, Snapshot
from core.shared.messages import Incoming, Message
from core.shared.requests import Intent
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
    may_ask = done.reading is not None and done.reading.intent == Intent.POLICY_QUESTION
    request = request_in(snapshot, done.reading) if may_ask else None
    if request is None or request.intent != Intent.POLICY_QUESTION:
        return perception
    start = perf_counter()
    question = snapshot.message.text or snapshot.message.subject
    region, day = snapshot.situation.terms(order_meant(snapshot))[0]
    found = answer(desk, question, snapshot.policies, region=region, today=day)
    result = "found" if found.citations else "nothing"
    read_by = f"Read by the {' and the '.join(found.judges)}." if found.judges else ""
    detail = f"{read_by} {found.note}".strip()
    step = Step(stage="Search the policy", result=result, detail=detail, milliseconds=milliseconds_since(start))
    return perception.replace(answer=found, steps=(*perception.steps, step))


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
