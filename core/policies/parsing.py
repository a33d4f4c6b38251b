"""Policies to and from TOML. Every fault is named with its file, line and clause."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError

from core.policies.checking import Fault, faults_of
from core.policies.policy import NAME_CONDITIONS, BadPolicy, Clause, Conditions, Policy
from core.policies.regions import region_code
from core.shared.respelling import date_order_in, date_rule, validated
from core.shared.spelling import plain_text
from core.shared.toml_text import plain_toml

_DOCUMENT_KEYS = [*(key for key in Policy.model_fields if key != "clauses"), "clause"]
_EXPECTED = {
    "string_type": "text in quotes",
    "int_type": "a whole number",
    "bool_type": "true or false",
    "tuple_type": 'a list, such as ["one", "two"]',
    "dict_type": "a table",
    "model_type": "a table",
}


def parse_policy(text: str, name: str) -> Policy:
    text = plain_toml(text)
    document = _read_toml(text, name)
    faults = list(_misfits(document))
    try:
        known = {("clauses" if key == "clause" else key): document[key] for key in _DOCUMENT_KEYS if key in document}
        policy = _tidy(validated(_strictly, known, lambda: date_order_in(json.dumps(known, default=str))))
        faults += faults_of(policy)
    except ValidationError as error:
        faults += map(_fault, error.errors())
    if faults:
        raise BadPolicy(_placed(list(dict.fromkeys(faults)), text, name, document))
    return policy


def as_toml(policy: Policy) -> str:
    import tomli_w

    document = policy.model_dump(exclude_defaults=True, exclude={"clauses", "synonyms"})
    parts = [tomli_w.dumps(document)]
    for clause in policy.clauses:
        fields = clause.model_dump(mode="json", exclude_defaults=True)
        when = fields.pop("when", None)
        parts.append(f"[[clause]]\n{tomli_w.dumps(fields)}" + (f"[clause.when]\n{tomli_w.dumps(when)}" if when else ""))
    if policy.synonyms:
        parts.append(tomli_w.dumps({"synonyms": policy.synonyms}))
    return "\n".join(parts)


def _read_toml(text: str, name: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        problem, _, where = str(error).partition(" (at ")
        found = re.match(r"line (\d+)", where)
        if not found:
            raise BadPolicy([f"{name}, at its end: this is not valid TOML ({problem})."]) from None
        line = text.split("\n")[int(found[1]) - 1].strip()[:80]
        if re.match(r"effective_(from|to)\s*=", line):
            problem = "write a date that exists, like 2026-01-31"
        elif line.startswith("```"):
            problem = "keep only what stands between the lines of backticks"
        elif re.search("[“”‘’]", line):
            problem = 'put straight quotes (") around text, not curly ones'
        raise BadPolicy([f"{name}, line {found[1]}: `{line}` is not valid TOML ({problem})."]) from None
    except (RecursionError, ValueError):
        raise BadPolicy([f"{name}: this is not a policy in TOML."]) from None


def _strictly(fields: Mapping[str, Any]) -> Policy:
    # By way of JSON, where strict mode takes a list for a tuple, but never true for 1 or 1 for true.
    return Policy.model_validate_json(json.dumps(fields, default=str), strict=True)


def _tidy(policy: Policy) -> Policy:
    def trimmed(when: Conditions) -> Conditions:
        return when.replace(**{key: tuple(word.strip() for word in getattr(when, key)) for key in NAME_CONDITIONS})

    return policy.replace(
        title=plain_text(policy.title),
        regions=tuple(map(region_code, policy.regions)),
        clauses=tuple(
            clause.replace(title=plain_text(clause.title), when=trimmed(clause.when)) for clause in policy.clauses
        ),
    )


def _misfits(document: Mapping[str, Any]) -> Iterator[Fault]:
    for key in document:
        if key not in _DOCUMENT_KEYS:
            yield Fault(None, key, _unknown(key, _DOCUMENT_KEYS))
        elif key.startswith("effective_") and re.fullmatch(r"[-+]?\d+(\.\d+)?|.*\d:\d.*", value := str(document[key])):
            yield _bad_date(key, value)  # a number would pass for Unix time, and a time of day would be lost
    for position, clause in enumerate(_clauses_in(document)):
        when = clause.get("when") if isinstance(clause, dict) else None
        for key, value in when.items() if isinstance(when, dict) else ():
            if value == []:  # "any of nothing" would hold for no item, or by mistake for all
                yield Fault(position, key, f"{key} is an empty list. Name at least one, or leave the key out")


def _clauses_in(document: Mapping[str, Any]) -> list[Any]:
    clauses = document.get("clause")
    return clauses if isinstance(clauses, list) else []


def _fault(error: Mapping[str, Any]) -> Fault:
    place, kind, value = error["loc"], error["type"], str(error["input"])[:60]
    position = place[1] if place[:1] == ("clauses",) and len(place) > 1 else None
    key = next((part for part in reversed(place) if isinstance(part, str)), "file")
    if key == "clauses" and len(place) < 3:
        return Fault(position, "clause", "each clause must start with [[clause]]")
    if kind == "extra_forbidden":
        return Fault(position, key, _unknown(key, list((Conditions if "when" in place[:-1] else Clause).model_fields)))
    if kind == "missing":
        return Fault(position, key, f"{key} is missing")
    if kind.startswith("date"):
        return _bad_date(key, value)
    expected = _EXPECTED.get(kind) or error.get("ctx", {}).get("expected") or error["msg"]
    return Fault(position, key, f"{key} is “{value}”, and must be {expected}")


def _bad_date(key: str, value: str) -> Fault:
    return Fault(None, key, f"{key} is “{value[:60]}”, and {date_rule(value)}")


def _unknown(key: str, known: list[str]) -> str:
    if key in Conditions.model_fields:
        return f"“{key}” is a condition, and belongs inside a clause’s `when`"
    close = get_close_matches(key.lower(), known, n=1)
    return f"“{key[:60]}” is an unknown key. " + (
        f"The nearest is “{close[0]}”" if close else f"Use {', '.join(known)}"
    )


def _placed(faults: list[Fault], text: str, name: str, document: Mapping[str, Any]) -> list[str]:
    lines, clauses = text.split("\n"), _clauses_in(document)
    starts = [n for n, line in enumerate(lines) if re.match(r"\s*\[\[\s*clause\s*\]\]", line)]
    sentences = []
    for position, key, problem in faults:
        place, span = [name], range(0)
        if position is None:
            span = range(len(lines))
        elif len(starts) == len(clauses):
            span = range(starts[position], starts[position + 1] if position + 1 < len(starts) else len(lines))
        pattern = re.compile(rf"""(^|[{{,.\[])\s*["']?{re.escape(key)}["']?\s*[=\]]""")
        found = None if problem.endswith("is missing") else next((n for n in span if pattern.search(lines[n])), None)
        if found is not None or (position is not None and span):
            place.append(f"line {(span[0] if found is None else found) + 1}")
        if position is not None:
            named = clauses[position].get("id") if isinstance(clauses[position], dict) else None
            place.append(f"clause {str(named or position + 1)[:80]}")
        sentences.append(f"{', '.join(place)}: {problem}.")
    return sentences
