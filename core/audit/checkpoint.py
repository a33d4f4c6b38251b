"""A short statement of where the audit log stood. Kept elsewhere, it shows whether the past was rewritten."""

from typing import Literal

from core.shared.value import Value


class Checkpoint(Value):
    format: Literal["refund-desk-audit-1"] = "refund-desk-audit-1"
    desk_id: str
    made_at: str
    first_day: str | None = None
    last_day: str | None = None
    after_number: int  # the entry before the first one that it covers
    after_hash: str
    last_number: int
    last_hash: str
    dispositions: int = 0
    files: dict[str, str] = {}  # an export's files and their SHA-256
    fingerprint: str = ""  # of all the other fields

    @property
    def entries(self) -> int:
        return self.last_number - self.after_number
