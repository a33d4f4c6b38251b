"""Logs are JSON Lines on stderr, and hold no message text, address, phone, order or tracking number.

No pattern can find every personal detail, so a line is built from what is known to be safe: the
words that a programmer wrote, counts, codes, and an exception's type and place. Values that were
put into a message, and an exception's text, are never written.
"""

import json
import linecache
import logging
import re
import sys
import threading
import traceback
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from core.settings import Settings

_STANDARD = frozenset(vars(logging.makeLogRecord({}))) | {"message", "asctime", "color_message"}
_PERSONAL_FIELD = re.compile(r"order|ticket|track|mail|phone|address|sender|customer|name|text|subject|key|token|url")
_CODE = re.compile(r"[A-Za-z_][A-Za-z_.-]{0,60}")
_OURS = ("core", "db", "pages")
WITHHELD = "[withheld]"


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "at": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "event": _event(record),
            "where": f"{record.module}:{record.lineno}",
        }
        if record.name.partition(".")[0] in _OURS:
            line |= {name: _safe(name, value) for name, value in vars(record).items() if name not in _STANDARD}
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)[-12:]
            line["error"] = type(error).__name__
            line["stack"] = [f"{Path(frame.filename).name}:{frame.lineno} {frame.name}" for frame in frames]
        return json.dumps(line)


def _event(record: logging.LogRecord) -> str:
    """The message as it stands in the source. One that was put together at run time may hold anything."""
    if not isinstance(record.msg, str):
        return WITHHELD
    call = "".join(linecache.getline(record.pathname, record.lineno + n) for n in range(6))
    literal = re.sub(r"[\"']\s*\n\s*[\"']", "", call)
    if record.msg.strip() in literal:
        return record.msg.strip()
    opening = re.match(r"[^\n]*?\(\s*f?[\"']([^\"'{%\\]{8,})", literal)
    return f"{opening[1]}{WITHHELD}" if opening and record.msg.startswith(opening[1]) else WITHHELD


def _safe(name: str, value: object) -> object:
    if _PERSONAL_FIELD.search(name):
        return WITHHELD
    if value is None or isinstance(value, bool | int | float):
        return value
    return value if isinstance(value, str) and _CODE.fullmatch(value) else WITHHELD


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, since stderr may be replaced. The default handling of a fault prints the raw record.
        try:
            sys.stderr.write(self.format(record) + "\n")
        except (OSError, ValueError):
            return


def configure_logging(settings: Settings) -> None:
    """Safe to repeat."""
    root = logging.getLogger()
    if not any(isinstance(handler, _Stderr) for handler in root.handlers):
        handler = _Stderr()
        handler.setFormatter(JsonFormatter())
        root.addHandler(handler)
        logging.setLogRecordFactory(_adopting(logging.getLogRecordFactory()))
    root.setLevel(logging.ERROR if settings.log_level == "error" else logging.WARNING)
    for name in _OURS:
        logging.getLogger(name).setLevel(settings.log_level.upper())
    logging.captureWarnings(True)
    threading.excepthook = _thread_failed


def _adopting(make_record: Any) -> Any:
    """Streamlit, Uvicorn and others add console handlers at any time. Each is removed before it writes."""

    def adopt_and_make(name: str | None, *args: Any, **kwargs: Any) -> Any:
        logger: logging.Logger | None = logging.getLogger(name)
        while logger is not None:
            if consoles := [handler for handler in logger.handlers if _is_console(handler)]:
                logger.handlers = [handler for handler in logger.handlers if handler not in consoles]
                logger.propagate = True
            logger = logger.parent
        return make_record(name, *args, **kwargs)

    return adopt_and_make


def _is_console(handler: logging.Handler) -> bool:
    return type(handler) is logging.StreamHandler or type(handler).__name__ == "RichHandler"


def _thread_failed(failure: threading.ExceptHookArgs) -> None:
    if failure.exc_type is not SystemExit:
        logging.getLogger(__name__).error("thread failed", exc_info=failure.exc_value)
