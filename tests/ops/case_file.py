"""The format of data/FAMILY.cases, which fixture.cc reads."""

import collections
import re
import struct
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

DEFAULT_TOLERANCE = -1.0


def numbered(names: Iterable[str]) -> list[str]:
    """The Nth case called NAME becomes NAME_N."""
    seen: collections.Counter[str] = collections.Counter()
    result = []
    for name in names:
        stem = re.sub(r"\W+", "_", name)
        seen[stem] += 1
        result.append(f"{stem}_{seen[stem]}")
    return result


def hlo_type(dtype: np.dtype) -> str:
    if dtype.name in ("bool", "bfloat16"):
        return "pred" if dtype.name == "bool" else "bf16"
    return {"i": "s", "u": "u", "f": "f", "c": "c"}[dtype.kind] + str(8 * dtype.itemsize)


def field(contents: bytes) -> bytes:
    return struct.pack("<I", len(contents)) + contents


def tensor_list(tensors: list[np.ndarray]) -> bytes:
    return b"".join(
        field(hlo_type(x.dtype).encode())
        + field(struct.pack(f"<{x.ndim}q", *x.shape))
        + field(x.tobytes())
        for x in tensors
    )


def encode(
    name: str,
    graph: bytes,
    config: bytes,
    error: str,
    tolerance: float | None,
    arguments: list[np.ndarray],
    results: list[np.ndarray],
) -> bytes:
    """Seven fields, each after its 32-bit length."""
    fields = [
        name.encode(),
        graph,
        config,
        error.encode(),
        struct.pack("<d", DEFAULT_TOLERANCE if tolerance is None else tolerance),
        tensor_list(arguments),
        tensor_list(results),
    ]
    return b"".join(map(field, fields))


def write_families(folder: Path, write_family: Callable[[str], bool]) -> None:
    """Those on the command line, or else all. It exits with 1 if a case was left out."""
    families = sys.argv[1:] or sorted(path.stem for path in folder.glob("families/*.py"))
    complete = [write_family(family) for family in families]
    sys.exit(0 if all(complete) else 1)
