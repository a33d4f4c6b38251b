"""The payment provider that the settings name."""

from core.ports.payments import PaymentProvider
from core.settings import Settings


def payment_provider(settings: Settings) -> PaymentProvider | None:
    if settings.payments == "sandbox":
        from core.adapters.sandbox import SandboxProvider

        return SandboxProvider(settings.home / "sandbox.db")
    return None
