"""The help desks that the settings connect."""

from core.replies.channels import Channel
from core.settings import Settings
from core.wiring.payments import revealed


def help_desk_channels(settings: Settings) -> dict[str, Channel]:
    channels: dict[str, Channel] = {}
    if settings.zendesk_url:
        from core.adapters.helpdesks.zendesk import Zendesk

        channels["zendesk"] = Zendesk(
            settings.zendesk_url,
            settings.zendesk_client_id or "",
            revealed(settings.zendesk_client_secret),
            revealed(settings.zendesk_webhook_secret),
            checks_mail=settings.zendesk_checks_mail,
        )
    if settings.chatwoot_url and settings.chatwoot_account_id:
        from core.adapters.helpdesks.chatwoot import Chatwoot

        channels["chatwoot"] = Chatwoot(
            settings.chatwoot_url,
            settings.chatwoot_account_id,
            revealed(settings.chatwoot_access_token),
            revealed(settings.chatwoot_webhook_secret),
        )
    if settings.richpanel_api_key:
        from core.adapters.helpdesks.richpanel import Richpanel

        channels["richpanel"] = Richpanel(
            settings.richpanel_url,
            revealed(settings.richpanel_api_key),
            revealed(settings.richpanel_webhook_secret),
            settings.richpanel_author_id,
        )
    return channels
