"""usage: compare_jax.py PREFIX FOLDER

Compiles each of jax_programs.py with kiln, checks its results, and times it beside JAX on one core.
"""

import ctypes
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # Before JAX sizes its thread pools.

import jax
import numpy as np
from jax_programs import PROGRAMS, Program
from libraries import build_timing_library, link_model, timing_library
from turns import TURN_SECONDS, lower_decile

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_cpu_enable_async_dispatch", False)

TURNS = 40
Timer = Callable[[int], float]  # The seconds that so many runs take.


def check(name: str, got: np.ndarray, want: Any, tolerance: float) -> None:
    want = np.asarray(want).ravel()
    if not np.abs(got - want).max() <= tolerance * np.abs(want).max():
        raise SystemExit(f"{name}: the result is not JAX's")


def timer_of(timing: ctypes.CDLL, function: Any, *pointers: int) -> Timer:
    words = (ctypes.c_void_p * 8)(*pointers)
    return lambda count: float(timing.seconds_for_calls(function, words, count))


def load_kiln(path: Path, program: Program, expected: list[Any], timing: ctypes.CDLL) -> Timer:
    library = ctypes.CDLL(str(path))
    library.kiln_arg_data.restype = library.kiln_result_data.restype = ctypes.c_void_p
    libc = ctypes.CDLL(None)
    libc.malloc.restype = ctypes.c_void_p
    instance = ctypes.c_void_p(libc.malloc(512))
    library.kiln_init(instance, ctypes.byref(ctypes.c_void_p.in_dll(library, "entry_model")), None)
    for i, leaf in enumerate(jax.tree.leaves(program.arguments)):
        ctypes.memmove(library.kiln_arg_data(instance, i), leaf.tobytes(), leaf.nbytes)
    library.kiln_run(instance)
    for i, want in enumerate(expected):
        data = ctypes.string_at(library.kiln_result_data(instance, i), want.nbytes)
        check(path.parent.name, np.frombuffer(data, want.dtype), want, program.tolerance)
    return timer_of(timing, library.kiln_run, instance.value or 0)


def jax_timer(function: Any, program: Program) -> Timer:
    arguments = list(jax.device_put(program.arguments))

    def seconds_for(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            results = function(*arguments)
            for i, position in enumerate(program.donated, -len(program.donated)):
                arguments[position] = results[i]
        jax.block_until_ready(results)
        return time.perf_counter() - start

    return seconds_for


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


def measure(timers: dict[str, Timer]) -> dict[str, float]:
    """Microseconds a run."""
    counts = {name: max(1, int(TURN_SECONDS * 10 / timer(10))) for name, timer in timers.items()}
    samples: dict[str, list[float]] = {name: [] for name in timers}
    for _ in range(TURNS):
        for name, timer in timers.items():
            samples[name].append(1e6 * timer(counts[name]) / counts[name])
    return {name: lower_decile(values) for name, values in samples.items()}


def main() -> None:
    jax.config.update("jax_embedded_constants_max_bytes", sys.maxsize)  # Weights stay weights.
    prefix, root = Path(sys.argv[1]), Path(sys.argv[2])
    build_timing_library(root)
    timing = timing_library(root)
    nothing = Program(lambda x: x + 1, (np.float32(0),), 0)
    print(
        "| Program | kiln | JAX | JAX less its call | Lead | Plain C |\n|---|--:|--:|--:|--:|--:|"
    )
    for make in PROGRAMS:
        program, folder = make(np.random.default_rng(0)), root / make.__name__
        folder.mkdir(exist_ok=True)
        function = jax.jit(program.function, donate_argnums=program.donated, keep_unused=True)
        (folder / "graph.mlir").write_text(function.lower(*program.arguments).as_text())
        expected = jax.tree.leaves(function(*program.arguments))
        command = [f"{prefix}/bin/kiln", "compile", "--graph=graph.mlir", "--cpp_class=Model"]
        subprocess.run([*command, "--out_function_object=kiln.o"], cwd=folder, check=True)
        timers = {
            "kiln": load_kiln(link_model(prefix, folder, "default"), program, expected, timing),
            "jax": jax_timer(function, program),
            "call": jax_timer(jax.jit(nothing.function), nothing),
        }
        if make.__name__ == "lorenz":
            timers["c"] = plain_c_timer(folder, program, expected[0], timing)
        times = measure(timers)
        net = times["jax"] - times["call"]
        cells = [f"{value:,.1f}" for value in (times["kiln"], times["jax"], net)]
        cells += [f"{net / times['kiln']:.2f}", f"{times['c']:.1f}" if "c" in times else ""]
        print(f"| {make.__name__} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
