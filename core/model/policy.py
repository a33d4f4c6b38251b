"""Policy documents and their clauses."""

from datetime import date
from typing import Literal

from core.model.reading import Issue
from core.model.value import Value

Source = Literal["published_policy", "private_note", "draft"]
Layer = Literal["general", "category", "product", "situational"]
Effect = Literal["approve", "deny", "review"]
Remedy = Literal["refund", "replace", "repair", "store_credit"]


class Conditions(Value):
    skus: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    order_tags: tuple[str, ...] = ()
    customer_tags: tuple[str, ...] = ()
    min_quantity: int | None = None
    issues: tuple[Issue, ...] = ()
    opened: bool | None = None


class Clause(Value):
    id: str
    title: str
    text: str
    layer: Layer = "general"
    priority: int = 0
    effect: Effect | None = None
    remedy: Remedy = "refund"
    within_days: int | None = None
    after_window: Literal["deny"] | None = None
    triggers: tuple[str, ...] = ()
    when: Conditions = Conditions()


class Policy(Value):
    id: str
    title: str
    regions: tuple[str, ...]
    source: Source
    effective_from: date
    effective_to: date | None = None
    replaces: str | None = None
    clauses: tuple[Clause, ...] = ()
    synonyms: dict[str, tuple[str, ...]] = {}
