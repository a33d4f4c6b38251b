"""A fixture is old and a mended policy is new, so a run dates the new documents back to meet it."""

from collections.abc import Sequence
from datetime import date

from core.policies.judging.in_force import published
from core.policies.policy import Policy

_EVER_SINCE = date(1970, 1, 1)


def mended(frozen: Sequence[Policy], shop: Sequence[Policy], tried: Sequence[Policy] = ()) -> tuple[Policy, ...]:
    """`frozen`, with all that its shop has published since, and with the drafts that are tried.

    Another shop's fixture keeps its own documents, unless a draft names one of them.
    """
    documents = {policy.id: policy for policy in frozen}
    same_shop = {policy.digest for policy in published(frozen)} <= {policy.digest for policy in shop}
    newer = [policy for policy in published(shop) if same_shop and policy.id not in documents]
    newer += [
        draft.replace(source="published_policy")
        for draft in tried
        if same_shop or draft.id in documents or draft.replaces in documents
    ]
    documents |= {policy.id: policy for policy in newer}
    for policy in newer:
        line = _with_ancestors(documents[policy.id], documents)
        # A season's own document keeps its dates.
        start = line[-1].effective_from if line[-1].effective_to else _EVER_SINCE
        documents |= {one.id: one.replace(effective_from=min(start, one.effective_from)) for one in line}
    return tuple(documents.values())


def _with_ancestors(policy: Policy, documents: dict[str, Policy]) -> list[Policy]:
    line = [policy]
    while (earlier := documents.get(line[-1].replaces or "")) and earlier not in line:
        line.append(earlier)
    return line
