"""A pretend provider with a durable ledger of its own. It behaves like a real one, and moves no money."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from core.actions.refunds.provider import Payout, ProviderRefund, ProviderRefused, ProviderSilent
from core.shared.money import Money

_TABLE = """CREATE TABLE IF NOT EXISTS refunds (
    provider_key TEXT PRIMARY KEY, id TEXT NOT NULL UNIQUE, order_key TEXT NOT NULL, order_id TEXT NOT NULL,
    payment_ref TEXT, amount INTEGER NOT NULL CHECK (amount > 0), currency TEXT NOT NULL, at TEXT NOT NULL)"""
_INDEX = "CREATE INDEX IF NOT EXISTS refunds_of_order ON refunds (order_key)"


class SandboxProvider:
    name = "sandbox"

    def __init__(self, path: Path) -> None:
        self._path = path

    def submit(self, payout: Payout) -> ProviderRefund:
        order, amount = payout.order, payout.amount
        with self._ledger() as ledger:
            ledger.execute("BEGIN IMMEDIATE")
            if earlier := _under(ledger, payout.provider_key):
                return earlier
            spent = ledger.execute("SELECT coalesce(sum(amount), 0) FROM refunds WHERE order_key = ?", [order.key])
            if spent.fetchone()[0] + amount.minor > order.paid.minor:
                raise ProviderRefused("The sandbox refused: that is more than is left of the payment.")
            refund_id, now = f"sandbox_{payout.provider_key[-16:]}", datetime.now(UTC).isoformat()
            values = [payout.provider_key, refund_id, order.key, order.id, order.payment_ref]
            made = ledger.execute(
                "INSERT INTO refunds VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING *",
                [*values, amount.minor, amount.currency, now],
            ).fetchall()
            ledger.execute("COMMIT")
        return _as_refund(made[0])

    def find(self, payout: Payout) -> ProviderRefund | None:
        with self._ledger() as ledger:
            return _under(ledger, payout.provider_key)

    def refunds(self, since: datetime | None = None) -> Iterator[ProviderRefund]:
        start = since.astimezone(UTC).isoformat() if since else ""
        with self._ledger() as ledger:
            rows = ledger.execute("SELECT * FROM refunds WHERE at >= ? ORDER BY rowid", [start]).fetchall()
        return map(_as_refund, rows)

    @contextmanager
    def _ledger(self) -> Iterator[sqlite3.Connection]:
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path, timeout=60, isolation_level=None)) as ledger:
                ledger.row_factory = sqlite3.Row
                ledger.execute(_TABLE)
                ledger.execute(_INDEX)
                yield ledger
        except sqlite3.Error as error:
            raise ProviderSilent(f"The sandbox’s ledger at {self._path} cannot be used: {error}.") from error


def _under(ledger: sqlite3.Connection, provider_key: str) -> ProviderRefund | None:
    row = ledger.execute("SELECT * FROM refunds WHERE provider_key = ?", [provider_key]).fetchone()
    return _as_refund(row) if row else None


def _as_refund(row: sqlite3.Row) -> ProviderRefund:
    return ProviderRefund(
        id=row["id"],
        state="succeeded",
        amount=Money(row["amount"], row["currency"]),
        provider_key=row["provider_key"],
        payment_ref=row["payment_ref"],
        order_id=row["order_id"],
    )
