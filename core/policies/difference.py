"""How two versions of a policy differ."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from core.policies.policy import Clause, Policy
from core.policies.terms import terms_of


class Change(NamedTuple):
    kind: Literal["added", "removed", "changed"]
    clause_id: str | None  # None for the document's own fields
    part: str
    before: str
    after: str

    @property
    def sentence(self) -> str:
        if self.kind != "changed":
            return f"clause {self.clause_id} is {self.kind}"
        return f"{f'clause {self.clause_id}' if self.clause_id else 'the document'} differs in its {self.part}"


def differences(old: Policy, new: Policy) -> list[Change]:
    changes = list(_changed(None, _document_parts(old), _document_parts(new)))
    before, after = ({clause.id: clause for clause in policy.clauses} for policy in (old, new))
    for clause_id, clause in after.items():
        if clause_id not in before:
            changes.append(Change("added", clause_id, clause.title, "", f"{clause.text} [{terms_of(clause)}]"))
        elif clause != before[clause_id]:
            found = list(_changed(clause_id, _clause_parts(before[clause_id]), _clause_parts(clause)))
            # The plain words shorten a long list of tags or SKUs, and may hide the change.
            changes += found or [Change("changed", clause_id, "rule", _exact(before[clause_id]), _exact(clause))]
    removed = (clause for clause_id, clause in before.items() if clause_id not in after)
    return changes + [Change("removed", clause.id, clause.title, clause.text, "") for clause in removed]


def marked_words(before: str, after: str) -> Iterator[tuple[Literal["same", "removed", "added"], str]]:
    old, new = before.split(), after.split()
    for operation, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if operation == "equal":
            yield "same", " ".join(old[a:b])
            continue
        if b > a:
            yield "removed", " ".join(old[a:b])
        if d > c:
            yield "added", " ".join(new[c:d])


def _changed(clause_id: str | None, before: dict[str, str], after: dict[str, str]) -> Iterator[Change]:
    return (
        Change("changed", clause_id, part, before[part], after[part]) for part in after if before[part] != after[part]
    )


def _document_parts(policy: Policy) -> dict[str, str]:
    return {
        "title": policy.title,
        "regions": ", ".join(policy.regions),
        "source": policy.source,
        "first day": str(policy.effective_from),
        "last day": str(policy.effective_to or "none"),
        "predecessor": policy.replaces or "none",
        "synonyms": "; ".join(f"{head}: {', '.join(words)}" for head, words in sorted(policy.synonyms.items())),
    }


def _clause_parts(clause: Clause) -> dict[str, str]:
    return {
        "title": clause.title,
        "text": clause.text,
        "rule": terms_of(clause),
        "rank": f"{clause.layer} layer, priority {clause.priority}",
        "search words": ", ".join(clause.triggers),
    }


def _exact(clause: Clause) -> str:
    fields = {"remedy": clause.remedy} | clause.when.model_dump(mode="json", exclude_defaults=True)
    return "; ".join(f"{key}: {' '.join(value) if isinstance(value, list) else value}" for key, value in fields.items())
