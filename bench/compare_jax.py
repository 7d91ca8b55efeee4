"""usage: compare_jax.py PREFIX FOLDER

Compiles each of jax_programs.py with kiln, checks its results, and times it beside JAX on one core.
"""

import ctypes
import subprocess
import sys
from pathlib import Path
from typing import Any

from jax_timing import (
    KilnInstance,
    Timer,
    compile_with_kiln,
    empty_call_timer,
    jax_timer,
    measure,
    timer_of,
)

# isort: split
import jax
import numpy as np
from jax_programs import PROGRAMS, Program
from libraries import build_timing_library, timing_library

TURNS = 40


def check(name: str, got: np.ndarray, want: Any, tolerance: float) -> None:
    want = np.asarray(want).ravel()
    if not np.abs(got.ravel() - want).max() <= tolerance * np.abs(want).max():
        raise SystemExit(f"{name}: the result is not JAX's")


def plain_c_timer(folder: Path, program: Program, want: Any, timing: ctypes.CDLL) -> Timer:
    source, library = Path(__file__).with_name("lorenz.c"), folder / "plain.so"
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", library], check=True)
    start, trajectory = program.arguments[0], np.empty(want.size)
    function = ctypes.CDLL(str(library)).lorenz
    timer_of(timing, function, start.ctypes.data, trajectory.ctypes.data)(1)
    check("plain C", trajectory, want, program.tolerance)
    return lambda count: timer_of(timing, function, start.ctypes.data, trajectory.ctypes.data)(
        count
    )


def main() -> None:
    prefix, root = Path(sys.argv[1]), Path(sys.argv[2])
    build_timing_library(root)
    timing = timing_library(root)
    print(
        "| Program | kiln | JAX | JAX less its call | Lead | Plain C |\n|---|--:|--:|--:|--:|--:|"
    )
    for make in PROGRAMS:
        program, folder = make(np.random.default_rng(0)), root / make.__name__
        function = jax.jit(program.function, donate_argnums=program.donated, keep_unused=True)
        library = compile_with_kiln(prefix, folder, function.lower(*program.arguments))
        expected = jax.tree.leaves(function(*program.arguments))
        with KilnInstance(library, program.arguments) as instance:
            for got, want in zip(instance.run(expected), expected, strict=True):
                check(make.__name__, got, want, program.tolerance)
            timers = {
                "kiln": instance.timer(timing),
                "jax": jax_timer(function, program.arguments, program.donated),
                "call": empty_call_timer(),
            }
            if make.__name__ == "lorenz":
                timers["c"] = plain_c_timer(folder, program, expected[0], timing)
            times = measure(timers, TURNS)
        net = times["jax"] - times["call"]
        cells = [f"{value:,.1f}" for value in (times["kiln"], times["jax"], net)]
        cells += [f"{net / times['kiln']:.2f}", f"{times['c']:.1f}" if "c" in times else ""]
        print(f"| {make.__name__} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
