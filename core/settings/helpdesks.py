from typing import Self

from pydantic import BaseModel, Field, PositiveInt, SecretStr, model_validator

from core.settings.connections import BaseUrl, all_or_none


class HelpDeskSettings(BaseModel):
    api_requests_per_minute: PositiveInt = 600  # for each token, in each process

    zendesk_url: BaseUrl | None = None
    zendesk_client_id: str | None = None
    zendesk_client_secret: SecretStr | None = None
    zendesk_webhook_secret: SecretStr | None = None
    zendesk_checks_mail: bool = False  # the account suspends mail that fails SPF, DKIM and DMARC

    chatwoot_url: BaseUrl | None = None
    chatwoot_account_id: PositiveInt | None = None
    chatwoot_access_token: SecretStr | None = None
    chatwoot_webhook_secret: SecretStr | None = None

    richpanel_api_key: SecretStr | None = None
    richpanel_webhook_secret: SecretStr | None = Field(default=None, min_length=16)
    richpanel_author_id: str | None = None  # the agent in whose name replies are sent
    richpanel_url: BaseUrl = "https://api.richpanel.com"

    @model_validator(mode="after")
    def _help_desks_are_whole(self) -> Self:
        needs = {
            "Zendesk": ("url", "client_id", "client_secret", "webhook_secret"),
            "Chatwoot": ("url", "account_id", "access_token", "webhook_secret"),
            "Richpanel": ("api_key", "webhook_secret"),
        }
        for service, names in needs.items():
            all_or_none(self, service, *(f"{service.lower()}_{name}" for name in names))
        return self
