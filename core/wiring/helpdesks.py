"""The help desks that the settings connect."""

from core.ports.channels import Channel
from core.settings import Settings


def help_desk_channels(settings: Settings) -> dict[str, Channel]:
    return {}
