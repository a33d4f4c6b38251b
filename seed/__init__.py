"""The data that ships with the desk."""

from pathlib import Path

SEED = Path(__file__).parent
