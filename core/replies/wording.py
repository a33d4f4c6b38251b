import re
from collections.abc import Iterable, Mapping

from core.policies.verdict import Citation
from core.shared.errors import BadInput
from core.shared.value import Value


class Template(Value):
    id: str
    title: str
    text: str
    fields: tuple[str, ...] = ()
    required: tuple[str, ...] = ()


LONGEST_TEMPLATE = 4_000

_FIELD = re.compile(r"\{(\w+)\}")
_BRACED = re.compile(r"\{+[^{}\n]{0,40}\}+|[{}]")
# "We will reply about your refund within 2 days" promises an answer, and neither money nor a window.
_PROMISES_AN_ANSWER = re.compile(
    r"\b(?:(?:reply|respond|answer|write|hear|update|contact|e-?mail|get back|be in touch|let you know|decide)"
    r"(?: (?:to|you|back|from|us|again|soon))* (?:about|on|regarding|to)|review|look (?:at|into)|check|consider)"
    r" (?:your|the|this) (?:refund|return)(?: request)?\b(?! and (?:pay|send|issue|approve|process))",
    re.IGNORECASE,
)
_SAYS_PAID = re.compile(
    r"\b(?:(?:we|i)(?:['’]ve| have)?(?: now| just| already)? (?:refunded|credited|reimbursed)"
    r"|(?:has|have|was|were|is|are)(?: now| already)?(?: been)? (?:refunded|credited|reimbursed|paid back)"
    r"|(?:refund|money)\b[^.!?]{0,60}\b(?:been|was) (?:sent|issued|paid|processed))\b",
    re.IGNORECASE,
)
_PROMISES_MONEY = re.compile(
    r"\b(?:(?:will|shall|going to|we['’]ll|you['’]ll)(?: \w+){0,4} (?:refund(?:ed)?|reimburse[d]?|money)(?! request)"
    r"|(?:refund|request|money)\b[^.!?]{0,60}\b(?:is|was|been) (?:approved|guaranteed|on (?:its|the) way)"
    r"|(?:we|i)(?:['’]ve| have)? (?:approved|guarantee))\b",
    re.IGNORECASE,
)
_STATES_POLICY = re.compile(
    r"\b(?:our (?:\w+ )?policy|(?:you are|you['’]re) (?:entitled|eligible)|non-?refundable|free returns?"
    r"|(?:return|refund|warrant)\w*\b[^.!?]{0,60}\b\d+[ -](?:\w+ )?(?:day|week|month|year)s?"
    r"|\d+[ -](?:\w+ )?(?:day|week|month|year)s?\b[^.!?]{0,60}\b(?:return|refund|warrant)\w*)\b",
    re.IGNORECASE,
)
_MAY_SAY_PAID = {"refund_succeeded"}
_MAY_PROMISE = {"refund_approved", *_MAY_SAY_PAID}


class BadTemplate(BadInput):
    pass


def fill(text: str, fields: Mapping[str, object]) -> str:
    # One pass, so braces inside a value stay text.
    return _FIELD.sub(lambda field: str(fields.get(field[1]) or ""), text).strip()


def has_stray_braces(text: str) -> bool:
    return bool(re.search("[{}]", _FIELD.sub("", text)))


def quote(citations: Iterable[Citation]) -> str:
    return "\n\n".join(f"{citation.text} [source: {citation.document_id}]" for citation in citations)


def objection(template_id: str, text: str) -> str | None:
    """Why a template's own words may not be sent. Quoted clauses are not its own: they carry their source."""
    if template_id not in _MAY_SAY_PAID and (found := _SAYS_PAID.search(text)):
        return f"“{found[0]}” says that money was paid, which this reply cannot know."
    text = _PROMISES_AN_ANSWER.sub("reply", text)
    if template_id not in _MAY_PROMISE and (found := _PROMISES_MONEY.search(text)):
        return f"“{found[0]}” promises money that nobody has approved yet."
    if found := _STATES_POLICY.search(text):
        return f"“{found[0]}” states policy without a citation. Publish it as a clause instead."
    return None


def check_template(template: Template, text: str) -> None:
    used, allowed = set(_BRACED.findall(text)), [f"{{{name}}}" for name in ("shop", *template.fields)]
    if not text.strip() or len(text) > LONGEST_TEMPLATE:
        raise BadTemplate(f"A template needs some text, up to a limit of {LONGEST_TEMPLATE:,} characters.")
    if unknown := used - set(allowed):
        raise BadTemplate(f"This template has no field {min(unknown)}. It can use {', '.join(allowed)}.")
    if missing := set(template.required) - set(_FIELD.findall(text)):
        raise BadTemplate(f"This template must keep the field {{{min(missing)}}}.")
    if why := objection(template.id, text):
        raise BadTemplate(why)
