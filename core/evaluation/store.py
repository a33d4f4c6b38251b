"""Sets in the database. A version is written once, and checked against its digest whenever it is read."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from sqlmodel import col, select

from core.evaluation.fixture import MOST_FIXTURES, RELEASE, Fixture, FixtureSet, SetInfo, Terms, digest_of
from core.evaluation.release import release_set
from core.policies.policy import Policy
from core.shared.errors import BadInput, DeskError, NotFound
from core.shared.roles import Actor
from core.shop.gateway import GatewayPolicy
from core.storage.audit_log import record
from core.storage.desk import Tx
from db.tables.evaluations import FixtureRow, SetPolicyRow, SetRow
from db.tables.labels import ItemRow

_NAME = r"[a-z0-9][a-z0-9_-]{0,39}"


class BadSetName(BadInput):
    pass


class SetTooLarge(DeskError):
    def __init__(self, count: int) -> None:
        super().__init__(f"A set holds up to {MOST_FIXTURES:,} fixtures, and this one would have {count:,}.")


class SetDamaged(DeskError):
    def __init__(self, label: str) -> None:
        super().__init__(f"The set {label} was changed in the database after it was frozen. Restore or import it.")


def checked_name(name: str) -> str:
    name = name.strip().lower()
    if name == RELEASE:
        raise BadSetName(f"“{RELEASE}” is the shipped set. Give yours another name.")
    if not re.fullmatch(_NAME, name):
        raise BadSetName("A set’s name is 1 to 40 letters, digits, hyphens and underscores, such as “weekly”.")
    return name


def newest_set(tx: Tx, name: str) -> SetRow | None:
    return tx.session.exec(select(SetRow).where(SetRow.name == name).order_by(col(SetRow.version).desc())).first()


def all_sets(tx: Tx) -> list[SetInfo]:
    """Newest first, and the shipped one last."""
    return [*map(_info, tx.session.exec(select(SetRow).order_by(col(SetRow.number).desc()))), release_set().info]


def load_set(tx: Tx, label: str) -> FixtureSet:
    """`label` is a name, for its newest version, or NAME@VERSION."""
    named = re.fullmatch(rf"({_NAME})(?:@([0-9]{{1,9}}))?", label.strip().lower())
    if named and named[1] == RELEASE and named[2] in (None, "1"):
        return release_set()
    row = newest_set(tx, named[1]) if named else None
    if row and named and named[2]:
        row = tx.session.exec(select(SetRow).where(SetRow.name == row.name, SetRow.version == int(named[2]))).first()
    if row is None:
        raise NotFound("evaluation set", label[:60])
    rows, info = fixture_rows(tx, row), _info(row)
    if digest_of([one.digest if one.body is None else digest_of(one.body) for one in rows]) != row.digest:
        raise SetDamaged(info.label)
    terms = Terms(
        gateway=GatewayPolicy.model_validate(row.gateway), policies=tuple(_policy(tx, d) for d in row.policy_digests)
    )
    return FixtureSet(info=info, terms=terms, fixtures=tuple(from_stored(tx, one.body) for one in rows if one.body))


def fixture_rows(tx: Tx, row: SetRow) -> Sequence[FixtureRow]:
    query = select(FixtureRow).where(FixtureRow.set_number == row.number)
    return tx.session.exec(query.order_by(col(FixtureRow.position))).all()


def from_stored(tx: Tx, body: Mapping[str, Any]) -> Fixture:
    return Fixture.model_validate({**body, "policies": [_policy(tx, digest) for digest in body["policies"]]})


def keep_policies(tx: Tx, policies: Iterable[Policy]) -> None:
    for digest, policy in {policy.digest: policy for policy in {id(one): one for one in policies}.values()}.items():
        if tx.session.get(SetPolicyRow, digest) is None:
            tx.session.add(SetPolicyRow(digest=digest, body=policy.model_dump(mode="json", exclude_defaults=True)))


def add_set(
    tx: Tx,
    actor: Actor,
    name: str,
    bodies: Sequence[dict[str, Any]],
    terms: Terms,
    *,
    origin: Literal["frozen", "imported"],
    labelled: Mapping[str, ItemRow],
) -> tuple[SetInfo, bool]:
    """The set's next version and True, or its newest and False where that holds the very same.

    `labelled` has the case behind each fixture that was made from a label.
    """
    if len(bodies) > MOST_FIXTURES:
        raise SetTooLarge(len(bodies))
    digests, last = [digest_of(body) for body in bodies], newest_set(tx, name)
    row = SetRow(
        name=name,
        version=last.version + 1 if last else 1,
        digest=digest_of(digests),
        fixture_count=len(bodies),
        model_made=sum(body["made_by"] == "model" for body in bodies),
        origin=origin,
        gateway=terms.gateway.model_dump(mode="json"),
        policy_digests=[policy.digest for policy in terms.policies],
        author=actor.email,
        at=tx.now,
    )
    if last and (last.digest, last.gateway, last.policy_digests) == (row.digest, row.gateway, row.policy_digests):
        return _info(last), False
    keep_policies(tx, terms.policies)
    tx.session.add(row)
    tx.session.flush()
    owners = _known_owners(tx, [body["id"] for body in bodies])
    owners |= {name: (item.customer_ref, item.ticket_id) for name, item in labelled.items()}
    for position, (body, digest) in enumerate(zip(bodies, digests, strict=True)):
        fixture = FixtureRow(set_number=row.number or 0, position=position, id=body["id"], digest=digest, body=body)
        fixture.customer_ref, fixture.ticket_id = owners.get(fixture.id, (None, None))
        fixture.from_label = fixture.id in labelled
        tx.session.add(fixture)
    record(tx, actor, f"evaluation_set.{origin}", set=row.number, digest=row.digest, fixtures=len(bodies))
    return _info(row), True


def _known_owners(tx: Tx, ids: Sequence[str]) -> dict[str, tuple[str | None, str | None]]:
    """A fixture that was edited, or exported and brought back, is still that customer's, for erasure."""
    query = select(FixtureRow.id, FixtureRow.customer_ref, FixtureRow.ticket_id).distinct()
    rows = tx.session.exec(query.where(col(FixtureRow.id).in_(ids), col(FixtureRow.customer_ref).is_not(None)))
    return {name: (customer_ref, ticket_id) for name, customer_ref, ticket_id in rows}


def _policy(tx: Tx, digest: str) -> Policy:
    # One object for all fixtures, because the search keeps its index by a document's identity.
    if (key := f"set policy {digest}") not in tx.memo:
        tx.memo[key] = Policy.model_validate(tx.session.get_one(SetPolicyRow, digest).body)
    policy: Policy = tx.memo[key]
    return policy


def _info(row: SetRow) -> SetInfo:
    return SetInfo.model_validate({name: getattr(row, name) for name in SetInfo.model_fields})
