from typing import Any, Self

from pydantic import BaseModel, ConfigDict


class Value(BaseModel):
    """A frozen value that round-trips through JSON."""

    # Schemas are built on first use, which keeps every command's start-up short.
    # A field that was renamed keeps its stored name as an alias.
    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, validate_by_name=True, serialize_by_alias=True
    )

    def replace(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)
