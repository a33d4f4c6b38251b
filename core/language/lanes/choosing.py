"""Reads a message through the lanes that its contract permits, in their order."""

import time
from collections.abc import Sequence
from functools import cache, partial

from core.language.follow_up import meant_by_follow_up
from core.language.lanes.ports import LANES, Classifier
from core.language.lanes.versions import live_number, load_classifier
from core.language.reading import ModelCall, Read, Reading
from core.language.snapshot import Memory
from core.language.status_question import STATUS_INTENTS
from core.settings.lanes import EMBEDDED
from core.shared.messages import Message
from core.shared.requests import Intent
from core.shop.current import current_gateway
from core.shop.gateway import Contract
from core.storage.desk import Desk

_FOLLOW_UP_CONFIDENCE = 0.9


def read(desk: Desk, message: Message, memory: Memory, contract: Contract, *, classifier: int | None = None) -> Read:
    """`classifier` names a version to try in place of the live one."""
    return _Reader(desk, contract, classifier).read(message, memory)


def read_many(desk: Desk, messages: Sequence[Message], *, classifier: int | None = None) -> list[Read]:
    reader = _Reader(desk, None, classifier)
    return [reader.read(message, Memory()) for message in messages]


def lanes_in_use(desk: Desk, names: Sequence[str]) -> list[str]:
    """A configured name is that server. Any other name is the embedded lane if it says so, or else nothing."""
    meant = (
        name if name in desk.settings.lanes else EMBEDDED if name.startswith(("local", EMBEDDED)) else None
        for name in names
    )
    return [name for name in dict.fromkeys(meant) if name]


def describe_lane(desk: Desk) -> str:
    with desk.read() as tx:
        contract, number = Contract.under(current_gateway(tx)), live_number(tx)
    names = lanes_in_use(desk, contract.lanes)
    ways = [_described(desk, name, number, contract) for name in _in_turn(desk, names)]
    text = (
        f"Messages are read {', then '.join(ways)}."
        if ways
        else "No lane is set up, so every message goes to a person."
    )
    if EMBEDDED in names:
        load_classifier(desk)
    if notice := fallback_notice(desk):
        text += f" {notice}"
    if unused := sorted(set(desk.settings.lanes) - set(names)):
        text += f" Not used, because the gateway policy does not list it: {', '.join(unused)}."
    return text


def fallback_notice(desk: Desk) -> str | None:
    """What this process fell back to, if it has read a message that way. It loads no model."""
    cause = desk.use(LANES).embedded.fallback_cause
    return cause and f"The classifier fell back to words alone, because {cause}. More messages will go to people."


def _described(desk: Desk, name: str, number: int, contract: Contract) -> str:
    if name == EMBEDDED:
        return f"on this machine by {f'classifier version {number}' if number else 'the built-in classifier'}"
    lane = desk.settings.lanes[name]
    barred = "" if contract.data_class in lane.data_classes else f", skipped: it may not see {contract.data_class} data"
    return f"by {lane.model} ({name}{barred})"


def _in_turn(desk: Desk, names: list[str]) -> list[str]:
    return sorted(names, key=lambda name: name != EMBEDDED) if desk.settings.embedded_first else names


class _Reader:
    def __init__(self, desk: Desk, contract: Contract | None, number: int | None) -> None:
        with desk.read() as tx:
            gateway = current_gateway(tx)
        self._desk, self._least = desk, gateway.min_confidence
        self._contract = contract or Contract.under(gateway)
        self._classifier = cache(partial(load_classifier, desk, number))

    def read(self, message: Message, memory: Memory) -> Read:
        """The embedded lane passes on what it doubts, and its doubt stands if no later lane answers."""
        calls: list[ModelCall] = []
        doubted = Read()
        for name in _in_turn(self._desk, lanes_in_use(self._desk, self._contract.lanes)):
            if name != EMBEDDED:
                if reading := self._remotely(name, message, memory, calls):
                    return Read(reading=reading, lane=name, calls=tuple(calls))
                continue
            reading, call = _read_here(self._classifier(), message, memory)
            calls.append(call)
            doubted = Read(reading=reading, lane=call.lane)
            if reading.confidence >= self._least and not reading.force_human:
                break
        return doubted.replace(calls=tuple(calls))

    def _remotely(self, name: str, message: Message, memory: Memory, calls: list[ModelCall]) -> Reading | None:
        from core.language.lanes.remote import RemoteReading

        return RemoteReading(self._desk, message, memory, self._contract, self._least, calls).through(name)


def _read_here(classifier: Classifier, message: Message, memory: Memory) -> tuple[Reading, ModelCall]:
    started = time.perf_counter()
    if intent := meant_by_follow_up(message.text, message.order_ids, memory):
        reading = _follow_up(intent)
    else:
        # A subject line goes on naming the first request, so it helps only with the first message.
        reading = classifier.read(message.text, "" if memory.turns else message.subject)
    milliseconds = round((time.perf_counter() - started) * 1000, 1)
    return reading, ModelCall(lane=classifier.lane, model_version=classifier.version, milliseconds=milliseconds)


def _follow_up(intent: Intent) -> Reading:
    return Reading(intent=intent, confidence=_FOLLOW_UP_CONFIDENCE, status_verified=intent in STATUS_INTENTS)
