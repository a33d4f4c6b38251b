"""Packets are frozen as written. A change makes a new version."""

from typing import Any

from sqlalchemy import bindparam
from sqlmodel import col, select

from core.cases.case import Packet, Turn
from core.shared.outcome import Reason
from core.shop.current import current_gateway
from core.storage.desk import Tx
from db.tables.cases import CaseRow, PacketRow, TurnRow

TURNS_IN_A_PACKET = 20
_BODY = select(PacketRow.body).where(PacketRow.ticket_id == bindparam("ticket"), PacketRow.version == bindparam("v"))
_LAST_TURNS = (
    select(TurnRow.speaker, TurnRow.text)
    .where(TurnRow.ticket_id == bindparam("ticket"), TurnRow.speaker != "note")
    .order_by(col(TurnRow.number).desc())
    .limit(bindparam("count"))
)


def packet_of(tx: Tx, ticket_id: str, version: int) -> Packet | None:
    rows = tx.rows(_BODY, ticket=ticket_id, v=version) if version else ()
    return Packet.model_validate(rows[0].body) if rows and rows[0].body else None


def last_turns(tx: Tx, ticket_id: str, count: int) -> tuple[Turn, ...]:
    """Oldest first. Notes are for colleagues, and are left out."""
    rows = tx.rows(_LAST_TURNS, ticket=ticket_id, count=count)
    return tuple(Turn(speaker=speaker, text=text) for speaker, text in reversed(rows))


def freeze(tx: Tx, case: CaseRow, packet: Packet) -> Packet:
    case.packet_version += 1
    packet = packet.replace(version=case.packet_version, turns=last_turns(tx, case.ticket_id, TURNS_IN_A_PACKET))
    tx.insert(
        PacketRow(
            ticket_id=case.ticket_id,
            version=packet.version,
            message_number=case.message_number,
            body=packet.model_dump(mode="json"),
            at=tx.now,
        )
    )
    return packet


def revise_packet(tx: Tx, case: CaseRow, **changes: Any) -> Packet:
    packet = packet_of(tx, case.ticket_id, case.packet_version) or _first_packet(tx, case)
    return freeze(tx, case, packet.replace(**changes))


def _first_packet(tx: Tx, case: CaseRow) -> Packet:
    gateway, reason = current_gateway(tx), Reason(case.reason)
    return Packet(
        ticket_id=case.ticket_id,
        customer_ref=case.customer_ref,
        authenticated=case.authenticated,
        order_id=case.trusted.get("order_id"),
        route_policy=gateway.id,
        cost_release_id=gateway.cost_release_id,
        generation_lane="none",
        cost_usd="0.000000",
        handoff_reason=reason,
        summary=reason.sentence,
    )
