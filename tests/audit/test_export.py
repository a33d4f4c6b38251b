import csv
import hashlib
import io
import json
import shutil
import zipfile
from datetime import date
from pathlib import Path

import pytest
from sqlalchemy.exc import IntegrityError

from core.audit import exporting
from core.audit.checkpoints import parse_checkpoint, read_checkpoint, take_checkpoint
from core.audit.verifying import verify_export, verify_log
from core.shared.errors import BadInput
from core.shared.period import Period
from core.shared.spreadsheet import as_text
from core.storage.audit_log import entries_between, record
from core.storage.chain import AuditBroken, entry_hash
from tests.support.history import WEEK
from tests.support.shop import LEE, SUE

OUT = Path("out")


@pytest.fixture
def exported(played):
    return exporting.export(played, SUE, OUT)


def rows(folder=OUT):
    with (folder / "dispositions.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["ticket_id"]: row for row in csv.DictReader(file)}


def edit(name, change):
    lines = (OUT / name).read_bytes().splitlines(keepends=True)
    (OUT / name).write_bytes(b"".join(change(lines)))


def test_one_row_joins_the_decision_its_evidence_and_its_payment(exported):
    expected = {
        "disposition": "approved",
        "decider": "sam@shop.example",
        "order_id": "A100",
        "idempotency_key": "T1:refund:A100",
        "amount": "900.00",
        "currency": "USD",
        "refund_state": "succeeded",
        "approvers": "sam@shop.example",
        "policy_version": "returns-v1",
        "clause": "R-1",
        "route_policy": "gateway-policy-v1",
        "lane": "scripted",
        "cost_usd": "0.000000",
    }
    assert {name: rows()["T1"][name] for name in expected} == expected
    assert rows()["T1"]["provider_refund_id"].startswith("sandbox_")
    assert list(rows()) == ["T1", "T2", "T5", "T6", "S1"]
    assert (rows()["T6"]["reason_code"], rows()["T6"]["refund_state"]) == ("insufficient_evidence", "rejected")


def test_an_export_names_no_customer_even_where_a_decider_did(exported):
    for file in OUT.iterdir():
        assert b"@example.com" not in file.read_bytes()
        assert b"Marsh" not in file.read_bytes()
    assert rows()["T5"]["reason"].startswith("'=SUM(1,2) for [NAME]")


@pytest.mark.parametrize("cell", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t1", "\r1", "\n=1", "\ufeff=1", "＝1"])
def test_a_cell_that_a_spreadsheet_would_run_stays_text(cell):
    assert as_text(cell) == f"'{cell}"


def test_other_cells_are_left_alone():
    assert [as_text(cell) for cell in ("a=b", "35.00", 7, None, "")] == ["a=b", "35.00", "7", "", ""]


def test_the_chain_can_be_checked_with_nothing_but_sha256_and_json(exported):
    previous = "0" * 64
    for line in (OUT / "events.jsonl").read_text().splitlines():
        entry = json.loads(line)
        assert entry["previous_hash"] == previous
        previous = entry.pop("hash")
        assert hashlib.sha256(json.dumps(entry, sort_keys=True, separators=(",", ":")).encode()).hexdigest() == previous
    assert previous == exported.last_hash


def test_an_export_verifies_with_no_desk_at_hand(played, exported, cli):
    played.database.close()
    shutil.rmtree(played.settings.home)
    ran = cli("audit", "verify", OUT)
    assert (ran.status, ran.rows[0]["entries"], ran.rows[0]["dispositions"]) == (0, exported.entries, 5)
    assert not played.settings.home.exists()


TAMPERINGS = [
    ("events.jsonl", lambda lines: [line.replace(b"A100", b"A101") for line in lines], "was changed"),
    ("events.jsonl", lambda lines: lines[:1] + lines[2:], "Entry 2 was removed"),
    ("events.jsonl", lambda lines: lines[1:], "Entry 1 was removed"),
    ("events.jsonl", lambda lines: [lines[1], lines[0], *lines[2:]], "Entry 1 was removed or moved"),
    ("events.jsonl", lambda lines: lines[:-1], "is cut off"),
    ("events.jsonl", lambda lines: [], "is cut off"),
    ("events.jsonl", lambda lines: [*lines[:-1], lines[-1][:40]], "damaged or cut off"),
    ("events.jsonl", lambda lines: [b"\xff\x00\n", *lines], "Line 1"),
    ("events.jsonl", lambda lines: [b'{"actor": "kim", ' + lines[0][1:], *lines[1:]], "events.jsonl was changed"),
    ("dispositions.csv", lambda lines: [line.replace(b"900.00", b"90.00") for line in lines], "csv was changed"),
    ("dispositions.csv", lambda lines: lines[:-1], "csv was changed"),
    ("checkpoint.json", lambda lines: [line.replace(b"2026", b"2025") for line in lines], "own fingerprint"),
    ("checkpoint.json", lambda lines: lines[:3], "damaged"),
]


def test_a_changed_removed_or_cut_off_entry_shows(exported):
    for name, change, complaint in TAMPERINGS:
        whole = (OUT / name).read_bytes()
        edit(name, change)
        with pytest.raises(AuditBroken, match=complaint):
            verify_export(OUT)
        (OUT / name).write_bytes(whole)
    assert verify_export(OUT).entries == exported.entries


def test_a_missing_file_fails_the_check_and_a_wrong_folder_is_bad_input(exported, cli):
    (OUT / "checkpoint.json").unlink()
    assert (cli("audit", "verify", OUT).status, cli("audit", "verify", "elsewhere").status) == (1, 2)


def test_a_period_exports_its_own_stretch_of_the_chain(played, cli):
    ran = cli("audit", "export", OUT, "--from", "2026-03-11", "--to", "2026-03-14", "--as", SUE.email)
    days = {json.loads(line)["at"][:10] for line in (OUT / "events.jsonl").read_text().splitlines()}
    assert (ran.status, list(rows()), days) == (0, ["T5", "T6"], {"2026-03-11", "2026-03-13", "2026-03-14"})
    assert verify_export(OUT).entries == ran.rows[0]["entries"]


def test_an_empty_period_verifies_and_a_backward_one_is_refused(played, cli):
    exporting.export(played, SUE, OUT, Period(date(2026, 3, 12), date(2026, 3, 12)))
    assert (verify_export(OUT).entries, rows()) == (0, {})
    assert cli("audit", "export", "b", "--from", "2026-03-11", "--to", "2026-03-10", "--as", SUE.email).status == 2


def test_an_export_is_logged_needs_a_supervisor_and_overwrites_nothing(played, exported, cli):
    with played.read() as tx:
        [entry] = entries_between(tx, exported.last_number, exported.last_number + 9)
    assert (entry["action"], entry["details"]["fingerprint"]) == ("audit.exported", exported.fingerprint)
    assert cli("audit", "export", OUT, "--as", SUE.email).rows[0]["error"] == "export_exists"
    assert cli("audit", "export", "other", "--as", LEE.email).status == 1
    assert not Path("other").exists()


def test_a_failed_export_leaves_no_files(played, monkeypatch):
    monkeypatch.setattr(exporting, "_cells", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        exporting.export(played, SUE, OUT)
    assert list(OUT.iterdir()) == []


def test_a_download_verifies_once_unpacked_and_has_a_limit(played, monkeypatch):
    checkpoint, archive = exporting.export_as_zip(played, SUE, WEEK)
    zipfile.ZipFile(io.BytesIO(archive)).extractall(OUT)
    assert verify_export(OUT, checkpoint).vouched_for == "both files"
    monkeypatch.setattr(exporting, "MOST_ENTRIES_IN_A_ZIP", 3)
    with pytest.raises(BadInput, match="audit export"):
        exporting.export_as_zip(played, SUE, WEEK)


@pytest.mark.parametrize("statement", ["UPDATE audit_log SET actor = 'x'", "DELETE FROM audit_log"])
def test_the_database_refuses_to_change_the_log(played, statement):
    with pytest.raises(IntegrityError, match="append-only"), played.write() as tx:
        tx.session.connection().exec_driver_sql(statement)


@pytest.mark.parametrize(
    ("statement", "complaint"),
    [
        ("UPDATE audit_log SET actor = 'x' WHERE number = 9", "Entry 9 was changed"),
        ("UPDATE audit_log SET details = '{' WHERE number = 9", "no longer be read"),
        ("DELETE FROM audit_log WHERE number = 9", "Entry 9 was removed"),
        ("UPDATE dispositions SET decider = 'kim@shop.example' WHERE number = 1", "disposition"),
        ("UPDATE dispositions SET amount = 1 WHERE number = 1", "disposition"),
        ("UPDATE dispositions SET evidence = replace(evidence, 'R-2', 'R-1')", "disposition"),
        ("DELETE FROM dispositions WHERE number = 2", "disposition"),
    ],
)
def test_the_live_log_shows_tampering_with_it_or_with_the_evidence(played, tamper, statement, complaint):
    assert verify_log(played, SUE).dispositions == 5
    tamper(statement)
    with pytest.raises(AuditBroken, match=complaint):
        verify_log(played, SUE)


def test_a_log_cut_off_in_the_database_shows_only_against_a_kept_checkpoint(played, tamper, cli):
    Path("kept.json").write_text(cli("audit", "checkpoint").text, encoding="utf-16")
    tamper("DELETE FROM audit_log WHERE number = (SELECT max(number) FROM audit_log)")
    assert cli("audit", "verify").status == 0
    assert "kept checkpoint saw" in cli("audit", "verify", "--checkpoint", "kept.json").rows[0]["message"]


def test_a_log_rewritten_with_sound_hashes_shows_against_a_kept_checkpoint(played, tamper):
    kept = take_checkpoint(played, SUE)
    with played.write() as tx:
        [last] = entries_between(tx, kept.last_number - 1, kept.last_number)
    forged = entry_hash(last | {"actor": "x"})
    tamper(f"UPDATE audit_log SET actor = 'x', hash = '{forged}' WHERE number = {kept.last_number}")
    exporting.export(played, SUE, OUT)
    assert verify_log(played, SUE).entries == kept.last_number + 1
    for verify in (lambda: verify_log(played, SUE, kept), lambda: verify_export(OUT, kept)):
        with pytest.raises(AuditBroken, match="rewritten"):
            verify()


def test_a_log_that_has_only_grown_agrees_with_an_old_checkpoint(played, exported):
    with played.write() as tx:
        record(tx, SUE, "test.happened", numbers={10: "a", 9: ("b", 1.5)}, words="naïve")
    assert verify_log(played, SUE, read_checkpoint(OUT / "checkpoint.json")).entries == exported.entries + 2


def test_a_table_forged_together_with_its_checkpoint_shows_against_the_kept_one(played, tamper):
    period = Period(WEEK.first, date(2026, 3, 15))
    kept = exporting.export(played, SUE, Path("first"), period)
    tamper("UPDATE dispositions SET reason = 'Forged'")
    exporting.export(played, SUE, OUT, period)
    with pytest.raises(AuditBroken, match="not the files"):
        verify_export(OUT, parse_checkpoint(kept.model_dump_json().encode(), "kept"))
