from core.events.sender import EventSender


def event_sender() -> EventSender:
    from core.adapters.standard_webhooks import StandardWebhooks

    return StandardWebhooks()
