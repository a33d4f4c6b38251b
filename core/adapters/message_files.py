"""Files of messages. One bad record never stops a file."""

import hashlib
import io
import json
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from pathlib import Path

from core.adapters.mail.parsing import MailReader
from core.adapters.message_table import messages_in_table
from core.shared.decoding import decoded, encoding_of
from core.shared.errors import BadInput
from core.shared.json_records import is_one_document, values_in
from core.shared.messages import LARGEST_MAIL, BadMessage, BadRecord, Incoming, MessageTooLarge, parse_incoming
from core.shared.table import heading_key

LONGEST_LINE = 2 << 20  # bytes
LARGEST_WHOLE_FILE = 50 << 20  # of the kinds that cannot be read piece by piece
_FIELDS = {heading_key(name): name for name in Incoming.model_fields}

Records = Iterator[Incoming | BadRecord]


class UnreadableMessages(BadInput):
    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path.name} cannot be read: {cause}")


def read_message_file(path: Path, mail_reader: Callable[[], MailReader]) -> Records:
    kind, reader = path.suffix.lower(), mail_reader()
    try:
        with path.open("rb") as opened:
            # Mails and lines are split at single bytes, which UTF-16 and UTF-32 do not allow.
            is_wide = encoding_of(opened.peek()).lower().startswith(("utf-16", "utf-32"))
            file = _in_memory(_whole_text(opened)) if is_wide else opened
            if kind == ".eml":
                yield _record(1, partial(reader.read, file.read(LARGEST_MAIL + 1), path.name))
            elif kind in (".mbox", ".mbx"):
                yield from _mbox(file, reader)
            elif kind in (".csv", ".tsv"):
                yield from _placed(messages_in_table(_whole_text(file)))
            elif kind in (".jsonl", ".ndjson", ".json", ""):
                yield from _placed(_json_records(file, may_be_lines=kind != ".json"))
            else:
                raise BadMessage("messages come as .jsonl, .eml, .mbox or .csv.")
    except OSError as error:
        raise UnreadableMessages(path, f"{(error.strerror or 'the system refused').lower()}.") from None
    except BadMessage as error:
        raise UnreadableMessages(path, str(error)) from None


def _placed(records: Records) -> Records:
    """With no id, or a mere row number, a record is known by its content and by what its sender wrote above it."""
    above: dict[str | None, str] = {}
    said: set[int] = set()
    for number, record in enumerate(records, 1):
        if isinstance(record, BadRecord):
            yield record
            continue
        sender, counted = record.sender or record.ticket_id, re.sub(r"\D", "", record.id or "").lstrip("0")
        by_place = not record.id or counted == str(number)
        first = sender not in above
        needs_place = by_place and not (record.id and first)
        content = ascii((above.get(sender), record.text if record.id else record.place))
        above[sender] = hashlib.sha256(content.encode()).hexdigest()[:32]
        words = hash((sender, record.text))  # said twice in one file, they were said twice
        place = above[sender] if needs_place else ""
        yield record.replace(place=place, may_be_replay=by_place and words not in said, first_in_file=first)
        said.add(words)


def _record(line: int, read: Callable[[], Incoming]) -> Incoming | BadRecord:
    try:
        return read()
    except BadMessage as error:
        return BadRecord(line=line, problem=str(error))


def _whole_text(file: io.BufferedReader) -> str:
    content = file.read(LARGEST_WHOLE_FILE + 1)
    if len(content) > LARGEST_WHOLE_FILE:
        raise MessageTooLarge(f"it is over the limit of {LARGEST_WHOLE_FILE >> 20} MB. Split it, or use UTF-8 .jsonl.")
    return decoded(content)


def _in_memory(text: str) -> io.BufferedReader:
    return io.BufferedReader(io.BytesIO(text.encode(errors="replace")))


def _lines(file: io.BufferedReader, longest: int) -> Iterator[bytes]:
    """Of a line that is too long only the start is held, so that its size costs no memory."""
    while line := file.readline(longest + 1):
        yield from line.removeprefix(b"\xef\xbb\xbf").splitlines(keepends=True) if len(line) <= longest else [line]
        while line and not line.endswith(b"\n"):
            line = file.readline(1 << 20)


def _json_records(file: io.BufferedReader, *, may_be_lines: bool) -> Records:
    if is_one_document(decoded(file.peek())):
        text = _whole_text(file)
        try:
            values = values_in(text)
        except (ValueError, RecursionError) as error:
            if not may_be_lines:
                raise BadMessage(f"it is not JSON: {error}.") from None
            file = _in_memory(text)  # a bad first line must not stop the others
        else:
            yield from (_record(line, partial(_json_message, value.encode())) for line, value in values)
            return
    for number, line in enumerate(_lines(file, LONGEST_LINE), 1):
        if line.strip(b" \t\r\n\x1a"):
            yield _record(number, partial(_json_message, line))


def _json_message(line: bytes) -> Incoming:
    if len(line) > LONGEST_LINE:
        raise MessageTooLarge(f"The line is over the limit of {LONGEST_LINE >> 20} MB for one message.")
    try:
        fields = json.loads(decoded(line).strip(), parse_float=Decimal, strict=False)
    except json.JSONDecodeError as error:
        raise BadMessage(
            f"The line is not JSON: {error.msg.lower().removesuffix(' at')} at column {error.colno}."
        ) from None
    except (ValueError, ArithmeticError, RecursionError):
        raise BadMessage("The line is over the limit for JSON's nesting, or for the length of a number.") from None
    if isinstance(fields, dict):  # keys match as a table's headings do
        fields = {_FIELDS.get(heading_key(key), key): value for key, value in fields.items()} | fields
    return parse_incoming(fields).replace(place=ascii(fields))


def _mbox(file: io.BufferedReader, reader: MailReader) -> Records:
    start, mail = 0, bytearray()
    for number, line in enumerate(_lines(file, LARGEST_MAIL), 1):
        # Not every program escapes a body's "From ", so a separator must look like one.
        if re.match(rb"From (?:\S{1,320} .{0,60}\d:\d\d|-?\s*$)", line) or (not start and line.startswith(b"From ")):
            if start:
                yield _record(start, partial(reader.read, bytes(mail).rstrip()))
            start, mail = number, bytearray()
        elif not start and line.strip():
            raise BadMessage("an mbox file begins with a “From ” line. A single mail's name ends in .eml.")
        elif len(mail) <= LARGEST_MAIL:
            mail += line[1:] if re.match(rb">{1,9}From ", line) else line
    if start:
        yield _record(start, partial(reader.read, bytes(mail).rstrip()))
