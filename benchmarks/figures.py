"""A measurement beside its floor."""

import time
from dataclasses import dataclass
from statistics import median, quantiles


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    floor: float | None = None
    unit: str = "ms"
    target: str = ""

    def __str__(self):
        beside = f"{self.floor:10,.1f}{self.value / self.floor:8.2f}" if self.floor else " " * 18
        return f"{self.name:62}{self.unit:>6}{self.value:10,.1f}{beside}  {self.target}".rstrip()


HEADING = f"{'':62}{'unit':>6}{'desk':>10}{'floor':>10}{'ratio':>8}  target"


def compared(name, times, floors, target=""):
    """The target is for the 95th percentile."""
    yield Figure(f"{name}, median", median(times), median(floors))
    yield Figure(f"{name}, p95", p95(times), p95(floors), target=target)


def p95(times):
    return quantiles(times, n=20, method="inclusive")[-1]


def milliseconds(function, *arguments, **options):
    started = time.perf_counter()
    function(*arguments, **options)
    return (time.perf_counter() - started) * 1000
