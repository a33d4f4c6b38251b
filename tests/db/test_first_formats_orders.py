"""The first release kept an order refundable whatever its status said."""

import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path


def test_migrating_closes_an_order_whose_status_is_refunded(cli, tmp_path):
    with zipfile.ZipFile(Path(__file__).parent / "stored" / "0001-every-state.zip") as archive:
        archive.extractall(tmp_path, [name for name in archive.namelist() if name.startswith("home/")])
    with closing(sqlite3.connect(tmp_path / "home" / "desk.db")) as database, database:
        database.execute("UPDATE orders SET body = json_set(body, '$.status', 'refunded') WHERE key = 'A102'")
    assert cli("init").status == 0
    assert cli("order", "show", "A102").rows[0]["refunded"] == "134.00"
    assert cli("refund", "show", "proposed:refund:A102").rows[0]["state"] == "cancelled"
