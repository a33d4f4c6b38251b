"""The desk beside the same flow as a LangGraph graph: prepare, read, gate, an interrupt for a person, queue the payout.

The graph calls the desk's own cleaning, models and rules, and reads orders from a desk of its own. Each step is on
disk before the next begins. It has no audit chain, packet, reservation, permission or limit, which all cost the desk.
"""

from contextlib import closing
from statistics import mean
from typing import TypedDict

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt
from langsmith import tracing_context

from benchmarks.figures import Figure, compared, milliseconds
from benchmarks.messages import durable_file, recording
from benchmarks.traffic import open_shop, specialist, traffic_for, warm_up
from core.actions.refunds.approving import approve
from core.conversations.perceiving import perceive, prepared
from core.conversations.snapshots import desk_snapshot, order_facts
from core.gate.decide import decide
from core.gate.following import following
from core.language.snapshot import Memory, Perception, Snapshot
from core.orders.store import find_order
from core.pipeline import ingest
from core.shared.messages import Incoming

_OF_THE_SHOP = {"policies", "gateway", "shop", "templates"}


class State(TypedDict, total=False):
    incoming: dict
    memory: dict
    snapshot: dict
    perception: dict
    decision: dict
    approver: str


class Flow:
    def __init__(self, desk, checkpoints, payouts):
        self._desk, self._payouts, self._shop = desk, payouts, None
        payouts.execute("CREATE TABLE payouts (key PRIMARY KEY, approver)")
        graph = StateGraph(State).add_sequence([self.prepare, self.read, self.gate])
        graph.add_sequence([self.review, self.queue_payout]).add_edge(START, "prepare")
        graph.add_conditional_edges("gate", lambda state: "review" if state["decision"]["reserve"] else END)
        self._graph = graph.compile(checkpointer=SqliteSaver(checkpoints))

    def run(self, ticket_id, given):
        return self._graph.invoke(given, {"configurable": {"thread_id": ticket_id}}, durability="sync")

    def prepare(self, state):
        incoming, memory = Incoming.model_validate(state["incoming"]), Memory.model_validate(state.get("memory", {}))
        message, _ = prepared(self._desk, incoming)
        with self._desk.read() as tx:
            self._shop = self._shop or desk_snapshot(tx, message)
            orders = (find_order(tx, name) for name in {*message.order_ids, memory.trusted.order_id} if name)
            facts = tuple(order_facts(tx, order) for order in orders if order)
        snapshot = self._shop.replace(ticket_id=incoming.ticket_id, message=message, memory=memory, orders=facts)
        return {"snapshot": snapshot.model_dump(mode="json", exclude=_OF_THE_SHOP)}

    def read(self, state):
        return {"perception": perceive(self._desk, self._snapshot(state)).model_dump(mode="json")}

    def gate(self, state):
        snapshot = self._snapshot(state)
        decision = decide(snapshot, Perception.model_validate(state["perception"]))
        memory = following(snapshot, decision, snapshot.message).memory
        return {"decision": decision.model_dump(mode="json"), "memory": memory.model_dump(mode="json")}

    def review(self, state):
        return {"approver": interrupt(state["decision"]["proposal"])}

    def queue_payout(self, state):
        key = f"{state['snapshot']['ticket_id']}:refund:{state['decision']['order_id']}"
        self._payouts.execute("INSERT OR IGNORE INTO payouts VALUES (?, ?)", [key, state["approver"]])

    def _snapshot(self, state):
        return Snapshot.model_validate(state["snapshot"]).replace(**{n: getattr(self._shop, n) for n in _OF_THE_SHOP})


def beside_langgraph(bench):
    ours, theirs = (open_shop(bench.scratch / name) for name in ("ours", "theirs"))
    checkpoints = durable_file(bench.scratch / "checkpoints.db", "DEFERRED")
    payouts = durable_file(bench.scratch / "payouts.db")
    for desk in (ours, theirs):
        warm_up(desk)
        messages = traffic_for(desk, bench.messages)
    with closing(checkpoints), closing(payouts), recording(ours), tracing_context(enabled=False):
        per_message, per_approval, agreed = _race(ours, Flow(theirs, checkpoints, payouts), messages)
    for name, pairs in (("message", per_message), ("approval", per_approval)):
        times, graphs = zip(*pairs, strict=True)
        yield Figure(f"{name} beside LangGraph, mean", mean(times), mean(graphs), target="under 1")
        yield from compared(f"{name} beside LangGraph", times, graphs, "under 1")
    yield Figure("messages that the graph decided alike", agreed, len(messages), "count")


def _race(desk, flow, messages):
    per_message, per_approval, agreed, ended = [], [], 0, []
    for number, incoming in enumerate(messages):
        turns = [
            lambda incoming=incoming: ended.append(ingest(desk, incoming)),
            lambda given=incoming: ended.append(flow.run(given.ticket_id, {"incoming": given.model_dump(mode="json")})),
        ]
        # Each goes first in turn, since the second finds the processor's caches warm.
        order = -1 if number % 2 else 1
        per_message.append([milliseconds(turn) for turn in turns[::order]][::order])
        result, state = ended[-2:][::order]
        agreed += result.decision.outcome == state["decision"]["outcome"]
        if result.write == "queued" and "__interrupt__" in state:
            per_approval.append(_approval(desk, flow, result))
    return per_message, per_approval, agreed


def _approval(desk, flow, result):
    actor = specialist(desk)
    resume = Command(resume=actor.email)
    return milliseconds(approve, desk, actor, result.idempotency_key), milliseconds(flow.run, result.ticket_id, resume)
