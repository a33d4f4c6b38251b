from collections.abc import Iterator, Sequence
from pathlib import Path

from core.cli.output import Output
from core.settings import Settings
from core.shared.errors import BadInput
from core.shared.messages import BadRecord, Incoming
from core.wiring.files import read_messages


class MessageFiles:
    """The readable messages of several files. What is unreadable is reported, and sets the exit `status`."""

    def __init__(self, files: Sequence[Path], settings: Settings, out: Output) -> None:
        self._files, self._settings, self._out = files, settings, out
        self.status = 0

    def __iter__(self) -> Iterator[Incoming]:
        for file in self._files:
            try:
                yield from self._messages_in(file)
            except BadInput as error:
                if len(self._files) == 1:
                    raise
                self._out.note(str(error))
                self.status = 2

    def _messages_in(self, file: Path) -> Iterator[Incoming]:
        for record in read_messages(file, self._settings):
            if isinstance(record, BadRecord):
                self._out.note(f"{file.name}, line {record.line}: {record.problem}")
                self.status = max(self.status, 1)
            else:
                yield record
