"""Compares a compiled model with its framework, in values and in time."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kiln._arrays import Array

# By the type of a result. Integers must be equal.
TOLERANCES = {
    "bfloat16": 5e-2,
    "float16": 1e-2,
    "float32": 1e-4,
    "complex64": 1e-4,
    "float64": 1e-9,
    "complex128": 1e-9,
}


def relative_error(actual: Array, expected: Array) -> float:
    """The largest difference over the largest value. NaN and infinity must match exactly."""
    differs = (actual != expected) & ((actual == actual) | (expected == expected))
    if not differs.any():
        return 0.0
    wide = np.clongdouble if actual.dtype.kind == "c" else np.longdouble
    if actual.dtype.name == "bfloat16":
        actual, expected = actual.astype(np.float32), expected.astype(np.float32)
    ours, theirs = actual[differs].astype(wide), expected[differs].astype(wide)
    scale = np.abs(expected[np.isfinite(expected)].astype(wide)).max(initial=0)
    if scale == 0 or not (np.isfinite(ours) & np.isfinite(theirs)).all():
        return float("inf")
    return float(np.abs(ours - theirs).max() / scale)


def median_seconds(call: Callable[[], object], budget: float) -> float:
    call()  # It may compile, or touch its memory for the first time.
    times: list[float] = []
    end = time.perf_counter() + budget
    while len(times) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def _duration(seconds: float) -> str:
    return f"{seconds * 1e3:.2f} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.1f} us"


@dataclass(frozen=True, repr=False)
class Timing:
    """The median time of a call, in kiln and in the model's framework."""

    seconds: float
    threads: int
    framework: str
    framework_seconds: float

    @property
    def speedup(self) -> float:
        return self.framework_seconds / self.seconds

    def __repr__(self) -> str:
        return (
            f"kiln takes {_duration(self.seconds)} on {self.threads} "
            f"thread{'s' * (self.threads > 1)}, and {self.framework} "
            f"{_duration(self.framework_seconds)}: {self.speedup:.2f} times as fast"
        )
