"""The terms of the comparison, which are the same for kiln and for llama.cpp."""

import os
import pathlib
import subprocess
import sys
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

ROOT = pathlib.Path(__file__).resolve().parents[2]
CACHE = pathlib.Path(os.environ.get("XDG_CACHE_HOME") or pathlib.Path.home() / ".cache") / "kiln"
WORK = CACHE / "bench" / "chat"
MODEL = WORK / "export" / "model"
TEXT = ROOT / "LICENSE"

PROMPT_TOKENS = 256
DECODED_TOKENS = 64
REPEATS = 2
CHUNK_TOKENS = 512
SYSTEM = "You are a helpful assistant."
MESSAGE = "What is a kiln?"


class Speed(NamedTuple):
    """In tokens a second."""

    prompt: float
    decoding: float


def best_of(speeds: Sequence[Speed]) -> Speed:
    """Other tenants of the machine only ever add time."""
    return Speed(max(s.prompt for s in speeds), max(s.decoding for s in speeds))


def start(
    command: Sequence[object], threads: int | None, **options: Any
) -> subprocess.Popen[bytes]:
    """A BLAS library would start threads of its own, so a program gets only that many cores."""
    words = [str(word) for word in command]
    if threads is not None:
        cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:threads]))
        limits = [f"{library}_NUM_THREADS={threads}" for library in ("OMP", "MKL", "OPENBLAS")]
        words = ["taskset", "--cpu-list", cores, "env", *limits, *words]
    return subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)


def run(
    *command: object,
    threads: int | None = None,
    cwd: pathlib.Path | None = None,
    given: bytes = b"",
    with_log: bool = False,
) -> str:
    log = subprocess.STDOUT if with_log else subprocess.PIPE
    process = start(command, threads, cwd=cwd, stderr=log)
    output, errors = process.communicate(given)
    if process.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{(output + (errors or b'')).decode()}")
    return output.decode(errors="replace")


def seconds_to_first_byte(*command: object, threads: int, cwd: pathlib.Path | None = None) -> float:
    began = time.perf_counter()
    process = start(command, threads, cwd=cwd, stderr=subprocess.DEVNULL)
    assert process.stdout is not None
    first = process.stdout.read(1)
    seconds = time.perf_counter() - began
    process.communicate()
    if process.returncode != 0 or not first:
        sys.exit(f"{command[0]} gave no token")
    return seconds
