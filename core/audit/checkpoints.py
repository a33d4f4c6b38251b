"""Making and reading checkpoints."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError
from sqlmodel import col, select

from core.access.permissions import use_case
from core.audit.checkpoint import Checkpoint
from core.shared.roles import Actor, Permission
from core.storage.chain import AuditBroken, Link, digest
from core.storage.desk import Desk, Tx
from db.tables.audit import AuditRow

EVENTS, DISPOSITIONS, CHECKPOINT = "events.jsonl", "dispositions.csv", "checkpoint.json"
_LARGEST_BYTES = 65_536


@use_case(Permission.AUDIT)
def take_checkpoint(desk: Desk, actor: Actor) -> Checkpoint:
    """Of the whole log as it stands."""
    with desk.read() as tx:
        return checkpoint_of(tx, Link(), last_link(tx))


def last_link(tx: Tx, *conditions: Any) -> Link:
    query = select(AuditRow.number, AuditRow.hash).where(*conditions).order_by(col(AuditRow.number).desc())
    return Link(*tx.session.exec(query.limit(1)).first() or ())


def checkpoint_of(tx: Tx, after: Link, last: Link, **fields: Any) -> Checkpoint:
    checkpoint = Checkpoint(
        desk_id=tx.desk.identity.desk_id,
        made_at=tx.now.isoformat(timespec="seconds"),
        after_number=after.number,
        after_hash=after.hash,
        last_number=last.number,
        last_hash=last.hash,
        **fields,
    )
    return checkpoint.replace(fingerprint=_fingerprint(checkpoint))


def read_checkpoint(path: Path) -> Checkpoint:
    with path.open("rb") as file:
        return parse_checkpoint(file.read(_LARGEST_BYTES), path.name)


def parse_checkpoint(content: bytes, name: str) -> Checkpoint:
    try:
        # A shell may have saved it with a byte-order mark, or as UTF-16.
        text = content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
        checkpoint = Checkpoint.model_validate_json(text)
    except (ValidationError, UnicodeDecodeError):
        raise AuditBroken(f"{name} is damaged, or is no checkpoint that this version can read.") from None
    if checkpoint.fingerprint != _fingerprint(checkpoint):
        raise AuditBroken(f"{name} was changed: it does not match its own fingerprint.")
    return checkpoint


def _fingerprint(checkpoint: Checkpoint) -> str:
    return digest(checkpoint.model_dump(exclude={"fingerprint"}))
