import json
import subprocess
import sys

SCRIPT = """
import logging, threading, warnings
from core.operations.logs import configure_logging
from core.settings import load_settings

configure_logging(load_settings(log_level="info"))
configure_logging(load_settings(log_level="info"))
secret = "Okada robin@example.com R1001 1Z999AA10123456784"
ours, library = logging.getLogger("core.pipeline"), logging.getLogger("library")
library.addHandler(logging.StreamHandler())
library.propagate = False

ours.info("job failed", extra={"job": 7, "kind": "reply", "order": 1001, "detail": secret})
library.warning("cannot send to %s", secret)
library.warning(f"cannot reach {secret}")
library.getChild("part").error(secret, extra={"who": "Okada"})
library.info("GET /orders/%s", secret)
try:
    raise ValueError(secret)
except ValueError:
    library.exception("request failed")
warnings.warn(secret)
thread = threading.Thread(target=int, args=[secret])
thread.start()
thread.join()
"""


def test_logs_are_json_and_hold_nothing_personal_whoever_writes_them(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    printed = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, check=True).stderr
    lines = [json.loads(line) for line in printed.splitlines()]

    assert not any(secret in printed for secret in ("Okada", "robin@", "1001", "1Z999"))
    assert (lines[0]["event"], lines[0]["job"], lines[0]["kind"]) == ("job failed", 7, "reply")
    assert [line["event"] for line in lines[1:4]] == ["cannot send to %s", "cannot reach [withheld]", "[withheld]"]
    assert [line.get("error") for line in lines[4:]] == ["ValueError", None, "ValueError"]
