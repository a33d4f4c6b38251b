"""Shadow mode: everything is decided and shown, and nothing is sent or paid."""

from core.desk.context import Desk


def notice_channels(desk: Desk) -> None:
    """Turn shadow mode on if a real channel is connected for the first time."""
