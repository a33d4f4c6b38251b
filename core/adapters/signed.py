"""What verifying and reading any service's webhook takes."""

import hmac
from typing import Annotated, Any, TypeVar

from pydantic import AliasPath, BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from core.replies.webhooks import Delivery, UnreadableEvent
from core.shared.json_body import parse_object

# Ids go into URLs and keys, so they may hold nothing that would change one.
Id = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,200}$")]


class Shape(BaseModel):
    """The part of a service's JSON that the desk reads."""

    model_config = ConfigDict(frozen=True, extra="ignore", coerce_numbers_to_str=True, defer_build=True)


S = TypeVar("S", bound=Shape)


def under(*keys: str, default: Any = ...) -> Any:
    """A field of a shape that lies deeper in the JSON."""
    return Field(default, validation_alias=AliasPath(*keys))


def sha256_mac(secret: str, message: bytes) -> bytes:
    return hmac.digest(secret.encode(), message, "sha256")


def same(given: str, expected: str) -> bool:
    return bool(expected) and hmac.compare_digest(given.encode(errors="replace"), expected.encode())


def read_event(service: str, shape: type[S], delivery: Delivery) -> S:
    try:
        return shape.model_validate(parse_object(delivery.body))
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"]))
        raise UnreadableEvent(f"This is not an event as {service} sends it: “{field}” is missing or wrong.") from None
