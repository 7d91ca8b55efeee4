"""Runs the compiler, which is a program in the package."""

import os
import subprocess
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

PREFIX = Path(__file__).resolve().parent / "prefix"

Flags: TypeAlias = Mapping[str, Any]

# A list gives any other flag once for each item.
_JOINED_BY_COMMAS = {
    "batch_sizes",
    "outputs",
    "signature_def_key",
    "tag_set",
    "target_features",
    "variables_to_feed",
}


class Error(Exception):
    """A model could not be compiled or run, or its results differ from its framework's."""


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple):
        return ",".join(map(_text, value))
    return os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)


def words(flags: Flags) -> Iterator[str]:
    """The command line. A dict's keys are names, or else the positions of inputs."""
    for name, value in flags.items():
        if isinstance(value, Mapping):
            for key, item in value.items():
                yield f"--{name}={'#' * isinstance(key, int)}{key}:{_text(item)}"
        elif isinstance(value, list | tuple) and name not in _JOINED_BY_COMMAS:
            yield from (f"--{name}={_text(item)}" for item in value)
        elif value is not None:
            yield f"--{name}={_text(value)}"


def run(command: str, arguments: Sequence[str], directory: str) -> None:
    """Its warnings become Python's, and its errors an exception."""
    done = subprocess.run(
        [PREFIX / "bin" / "kiln", command, *arguments],
        cwd=directory,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    message = done.stderr.strip()
    if done.returncode != 0:
        raise Error(message or f"kiln {command} ended with status {done.returncode}")
    if message:
        warnings.warn(message, stacklevel=3)
