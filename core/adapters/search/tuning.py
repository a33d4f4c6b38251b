"""What tuning on policy questions adds to the published models: pairs of thin matrices, kept as plain arrays."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from seed import SEED

Floats = NDArray[np.float32]
TUNING_FILE = SEED / "policies" / "tuning.npz"
SECOND_TUNING_FILE = SEED / "policies" / "second-tuning.npz"
QUESTION = "question"


def tuned(published: Mapping[str, Floats]) -> dict[str, Floats]:
    """The judge's weights, each with its change."""
    arrays = changes_in(TUNING_FILE)
    return {
        name: weight + arrays[f"{name}.up"] @ arrays[f"{name}.down"] if f"{name}.up" in arrays else weight
        for name, weight in published.items()
    }


def steered(question: Floats) -> Floats:
    """A question's vector, turned towards the clauses that answer it. The clauses' own vectors stay as they are."""
    arrays = changes_in(TUNING_FILE)
    turned = question + arrays[f"{QUESTION}.up"] @ (arrays[f"{QUESTION}.down"] @ question)
    return turned / np.float32(np.linalg.norm(turned) or 1)


@cache
def changes_in(file: Path) -> dict[str, Floats]:
    with np.load(file, allow_pickle=False) as stored:
        return {name: stored[name].astype(np.float32) for name in stored.files}
