"""The payment provider that the settings name."""

from pydantic import SecretStr

from core.actions.refunds.provider import PaymentProvider
from core.settings import Settings


def payment_provider(settings: Settings) -> PaymentProvider | None:
    match settings.payments:
        case "sandbox":
            from core.adapters.sandbox import SandboxProvider

            return SandboxProvider(settings.home / "sandbox.db")
        case "stripe":
            from core.adapters.stripe.provider import StripeProvider

            secret = revealed(settings.stripe_webhook_secret)
            return StripeProvider(settings.stripe_url, revealed(settings.stripe_api_key), secret)
        case "shopify":
            return _shopify(settings)
        case "manual":
            return None


def _shopify(settings: Settings) -> PaymentProvider:
    from core.adapters.oauth import ClientCredentials
    from core.adapters.shopify.admin import Admin
    from core.adapters.shopify.provider import ShopifyProvider

    url = settings.shopify_url or ""
    grant = ClientCredentials(
        f"{url}/admin/oauth/access_token", settings.shopify_client_id or "", revealed(settings.shopify_client_secret)
    )
    admin = Admin(url, revealed(settings.shopify_access_token) or grant)
    return ShopifyProvider(admin, revealed(settings.shopify_webhook_secret or settings.shopify_client_secret))


def revealed(secret: SecretStr | None) -> str:
    return secret.get_secret_value().strip() if secret else ""
