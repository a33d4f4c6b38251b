"""A model's weights in a safetensors file, which is a length, a JSON table and raw numbers."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.adapters.search.tuning import Floats


def mapped(file: Path) -> dict[str, Floats]:
    """Mapped, only what is used is read."""
    table, numbers = _opened(file)
    return {name: _weight(entry, numbers) for name, entry in table.items()}


class OnDisk(Mapping[str, Floats]):
    """Each weight is mapped only while it is in use. The system caches the file as far as it has memory to spare."""

    def __init__(self, file: Path) -> None:
        self._file, (self._table, numbers) = file, _opened(file)
        self._start = file.stat().st_size - len(numbers)

    def __getitem__(self, name: str) -> Floats:
        return _weight(self._table[name], np.asarray(np.memmap(self._file, np.uint8, "r", self._start)))

    def __iter__(self) -> Iterator[str]:
        return iter(self._table)

    def __len__(self) -> int:
        return len(self._table)


def _opened(file: Path) -> tuple[dict[str, Any], NDArray[np.uint8]]:
    raw = np.asarray(np.memmap(file, dtype=np.uint8, mode="r"))
    start = 8 + int.from_bytes(raw[:8].tobytes(), "little")
    table = json.loads(raw[8:start].tobytes())
    return {name: entry for name, entry in table.items() if entry.get("dtype") == "F32"}, raw[start:]


def _weight(entry: dict[str, Any], numbers: NDArray[np.uint8]) -> Floats:
    return np.require(numbers[slice(*entry["data_offsets"])].view("<f4").reshape(entry["shape"]), requirements="A")
