"""The demo's labels, sets and runs. A script gives the labels, so each is marked as a model's."""

from sqlmodel import col, select

from core.evaluation.run import Trial
from core.evaluation.runs import run_set, usual_gateway
from core.evaluation.sets import freeze_set
from core.labeling.intake import set_shares, take_in
from core.labeling.label import NO_CLAUSE, Answers, Source
from core.labeling.labels import give_label, judge_reply
from core.shared.money import Money
from core.shared.outcome import Outcome
from core.shared.requests import Intent
from core.shared.roles import OPERATOR, Actor, Role
from core.storage.desk import Desk
from db.tables.actions import DispositionRow
from db.tables.cases import DecisionRow
from db.tables.labels import ItemRow
from db.tables.people import UserRow

MODEL = "demo script"
_LABELLED = {Source.SAMPLE: 22, Source.OVERRULED: 5}  # the rest wait for the visitor
_SECOND_OPINION = {Intent.REFUND_REQUEST: Intent.RETURN_REQUEST, Intent.RETURN_REQUEST: Intent.REFUND_REQUEST}


def label_demo(desk: Desk) -> None:
    set_shares(desk, OPERATOR, sampled=10, doubled=30)
    take_in(desk)
    with desk.read() as tx:
        users = tx.session.exec(select(UserRow).order_by(col(UserRow.email)))
        labelers = [Actor.user(user.email) for user in users if Role.LABELER in user.roles]
        rejected = set(tx.session.exec(select(DispositionRow.ticket_id).where(DispositionRow.kind == "rejected")))
        query = select(ItemRow, DecisionRow).where(ItemRow.message_number == DecisionRow.message_number)
        query = query.order_by(col(ItemRow.number))
        chosen = [
            pair
            for source, count in _LABELLED.items()
            for pair in tx.session.exec(query.where(ItemRow.source == source).limit(count))
        ]
    doubles = 0
    for item, decided in chosen:
        # The script agrees with the desk, except where a specialist then said no.
        outcome = Outcome.HUMAN_HANDOFF if item.source == Source.OVERRULED and item.ticket_id in rejected else None
        answers = Answers(
            intent=decided.intent, outcome=outcome or decided.outcome, clause=decided.clause_id or NO_CLAUSE
        )
        _label(desk, labelers[0], item, answers)
        if item.quota == 2:
            other = answers.intent and _SECOND_OPINION.get(answers.intent)
            doubles += bool(other)
            _label(desk, labelers[1], item, answers.replace(intent=other) if other and doubles % 3 == 1 else answers)
    freeze_set(desk, labelers[0], "overruled", [Source.OVERRULED])
    freeze_set(desk, labelers[0], "sample", [Source.SAMPLE])
    gateway = usual_gateway(desk, labelers[0], "sample")
    stricter = gateway.limits | {"USD": gateway.limits["USD"].replace(review_from=Money.of(80, "USD"))}
    run_set(desk, labelers[0], "sample", Trial(gateway=gateway.replace(limits=stricter)))
    run_set(desk, labelers[0], "sample")


def _label(desk: Desk, labeler: Actor, item: ItemRow, answers: Answers) -> None:
    if give_label(desk, labeler, item.number or 0, answers, model=MODEL).has_statement:
        judge_reply(desk, labeler, item.number or 0, grounded=True)
