"""What the settings of outside services have in common."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel

from core.shared.urls import BadUrl, safe_url


def _base_url(text: str) -> str:
    try:
        return safe_url(text if "://" in text else f"https://{text.strip()}").rstrip("/")
    except BadUrl as error:
        raise ValueError(str(error)) from None


BaseUrl = Annotated[str, AfterValidator(_base_url)]


def require_all(settings: BaseModel, service: str, *names: str) -> None:
    if missing := [f"REFUND_DESK_{name.upper()}" for name in names if getattr(settings, name) is None]:
        raise ValueError(f"{service} also needs {' and '.join(missing)}")


def all_or_none(settings: BaseModel, service: str, *names: str) -> None:
    if any(getattr(settings, name) is not None for name in names):
        require_all(settings, service, *names)
