"""Starting a draft: from an imported document, or as the next version of a published one."""

import re
from collections.abc import Collection, Sequence
from datetime import date

from core.policies.drafts.splitting import split, title_of
from core.policies.policy import Block, Policy
from core.policies.regions import region_code
from core.policies.topics import plain
from core.shared.errors import BadInput

# A shop's first policy was in force before the desk came, so it must cover the orders that exist already.
SINCE_ALWAYS = date(2000, 1, 1)


def from_document(
    blocks: Sequence[Block], name: str, *, regions: Sequence[str], taken: Collection[str], title: str = ""
) -> Policy:
    clauses = split(blocks)
    if not clauses:
        raise BadInput(f"{name} has no sentences to make clauses of.")
    title = title.strip() or title_of(blocks) or "Returns policy"
    stem = re.sub(r"[^a-z0-9]+", "-", plain(title))[:50].strip("-") or "policy"
    return Policy(
        id=_free_id(stem, taken),
        title=title,
        regions=tuple(map(region_code, regions)),
        source="draft",
        effective_from=SINCE_ALWAYS,
        clauses=clauses,
    )


def next_version(earlier: Policy, today: date, *, taken: Collection[str]) -> Policy:
    """A copy that replaces `earlier` from today."""
    ended = earlier.effective_to is not None and earlier.effective_to < today
    # A version without rules promised no order anything, so its first rules cover those orders too.
    had_rules = any(clause.effect for clause in earlier.clauses)
    return earlier.replace(
        id=_free_id(re.sub(r"-v\d+$", "", earlier.id)[:70], {*taken, earlier.id}, after=earlier.id),
        source="draft",
        effective_from=max(today, earlier.effective_from) if had_rules else earlier.effective_from,
        effective_to=None if ended else earlier.effective_to,
        replaces=earlier.id,
    )


def _free_id(stem: str, taken: Collection[str], after: str = "") -> str:
    numbered = re.search(r"-v(\d{1,6})$", after)
    version = int(numbered[1]) + 1 if numbered else 2 if after else 1
    while f"{stem}-v{version}" in taken:
        version += 1
    return f"{stem}-v{version}"
