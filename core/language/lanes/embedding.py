from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from core.shared.ports import Port

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Changes whenever the vectors would."""

    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """One row of unit length for each text."""


EMBEDDER = Port[Embedder | None]("embedder")  # None where the model could not be loaded
