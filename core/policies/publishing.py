"""Loading policy documents: all of them, or none."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from core.access.permissions import use_case
from core.policies.checking import sentences_for
from core.policies.difference import differences
from core.policies.policy import BadPolicy, Policy
from core.policies.store import load_policies
from core.shared.errors import DeskError
from core.shared.roles import Actor, Permission
from core.shared.spelling import plain_text
from core.storage.audit_log import record
from core.storage.desk import Desk, Tx
from db.tables.policies import PolicyRow

_TYPOGRAPHY = str.maketrans("‘’“”–—", "''\"\"--")


class PublishedVersionChanged(DeskError):
    def __init__(self, stored: Policy, offered: Policy) -> None:
        changes = differences(stored, offered)
        places = "; ".join(change.sentence for change in changes[:3]) + ("; and more" if len(changes) > 3 else "")
        super().__init__(
            f"{stored.id} is already published, and a published version never changes ({places}). "
            f'Give the new version an id of its own, with replaces = "{stored.id}". Nothing was published.'
        )


class Published(NamedTuple):
    policy: Policy
    is_new: bool  # False where the desk already had exactly this


@use_case(Permission.PUBLISH)
def publish(desk: Desk, actor: Actor, policies: Sequence[Policy]) -> list[Published]:
    """Load each document as its `source` says. Loading the same again does nothing."""
    with desk.write() as tx:
        return put_policies(tx, actor, policies)


def put_policies(tx: Tx, actor: Actor, policies: Sequence[Policy]) -> list[Published]:
    offered = {policy.digest: policy for policy in policies}
    stored = {policy.id: policy for policy in load_policies(tx)}
    if faults := list(_faults(list(offered.values()), stored)):
        raise BadPolicy(faults)
    published = []
    for digest, policy in offered.items():
        known = stored.get(policy.id)
        is_new = known is None or not (known.digest == digest or _reads_alike(known, policy))
        if known and is_new and known.source == "published_policy":
            raise PublishedVersionChanged(known, policy)
        if is_new:
            _add(tx, actor, policy, digest)
        published.append(Published(known if known and not is_new else policy, is_new))
    return published


def _reads_alike(known: Policy, offered: Policy) -> bool:
    """A published file that was saved again with other spaces, apostrophes or forms of accents is no new version."""

    def plainly(wording: str) -> str:
        return plain_text(wording).translate(_TYPOGRAPHY)

    def as_read(policy: Policy) -> str:
        clauses = tuple(one.replace(title=plainly(one.title), text=plainly(one.text)) for one in policy.clauses)
        return policy.replace(title=plainly(policy.title), clauses=clauses).digest

    return known.source == "published_policy" and as_read(known) == as_read(offered)


def _faults(policies: Sequence[Policy], stored: Mapping[str, Policy]) -> Iterator[str]:
    for document_id, count in Counter(policy.id for policy in policies).items():
        if count > 1:
            yield f"{document_id}: the id is a duplicate: {count} different documents have it."
    everything = {**stored, **{policy.id: policy for policy in policies}}
    for policy in policies:
        yield from sentences_for(policy)
        if policy.replaces != policy.id and _replaces_itself(policy, everything):
            yield f"{policy.id}: it replaces {policy.replaces}, which in turn replaces it."


def _replaces_itself(policy: Policy, everything: Mapping[str, Policy]) -> bool:
    earlier: Policy | None = policy
    for _ in everything:
        earlier = everything.get(earlier.replaces or "") if earlier else None
        if earlier is policy:
            return True
    return False


def _add(tx: Tx, actor: Actor, policy: Policy, digest: str) -> None:
    body = policy.model_dump(mode="json", exclude_defaults=True)
    tx.session.add(PolicyRow(id=policy.id, digest=digest, author=actor.email, at=tx.now, body=body))
    action = "policy.published" if policy.source == "published_policy" else "policy.stored"
    record(
        tx,
        actor,
        action,
        document_id=policy.id,
        source=policy.source,
        digest=digest,
        clauses=len(policy.clauses),
        effective_from=policy.effective_from.isoformat(),
        replaces=policy.replaces,
    )
