"""Compiles a JAX function with kiln, and times the two on one core. Import it before JAX."""

import ctypes
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # Before JAX sizes its thread pools.

import jax
import numpy as np
from libraries import link_model
from turns import TURN_SECONDS, lower_decile

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_cpu_enable_async_dispatch", False)
jax.config.update("jax_embedded_constants_max_bytes", sys.maxsize)  # Weights stay weights.

Timer = Callable[[int], float]  # The seconds that so many runs take.


def timer_of(timing: ctypes.CDLL, function: Any, *pointers: int) -> Timer:
    words = (ctypes.c_void_p * 8)(*pointers)
    return lambda count: float(timing.seconds_for_calls(function, words, count))


def compile_with_kiln(prefix: Path, folder: Path, lowered: Any, flags: Sequence[str] = ()) -> Path:
    """Returns a shared library, and leaves the graph and the object beside it."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "graph.mlir").write_text(lowered.as_text())
    command = [f"{prefix}/bin/kiln", "compile", "--graph=graph.mlir", "--cpp_class=Model", *flags]
    subprocess.run([*command, "--out_function_object=kiln.o"], cwd=folder, check=True)
    return link_model(prefix, folder, "default")


class KilnInstance:
    def __init__(self, path: Path, arguments: Any) -> None:
        self.library = library = ctypes.CDLL(str(path))
        library.kiln_arg_data.restype = library.kiln_result_data.restype = ctypes.c_void_p
        self.memory = (ctypes.c_void_p * 64)()
        model = ctypes.c_void_p.in_dll(library, "entry_model")
        library.kiln_init(self.memory, ctypes.byref(model), None)
        for i, leaf in enumerate(jax.tree.leaves(arguments)):
            ctypes.memmove(library.kiln_arg_data(self.memory, i), leaf.tobytes(), leaf.nbytes)

    def run(self, like: list[Any]) -> list[np.ndarray]:
        """The results, with the shapes and types of `like`."""
        self.library.kiln_run(self.memory)
        results = []
        for i, model in enumerate(like):
            data = ctypes.string_at(self.library.kiln_result_data(self.memory, i), model.nbytes)
            results.append(np.frombuffer(data, model.dtype).reshape(model.shape))
        return results

    def timer(self, timing: ctypes.CDLL) -> Timer:
        """It is valid for as long as this instance lives."""
        return timer_of(timing, self.library.kiln_run, ctypes.addressof(self.memory))

    def __enter__(self) -> "KilnInstance":
        return self

    def __exit__(self, *_: object) -> None:
        self.library.kiln_destroy(self.memory)


def jax_timer(function: Any, inputs: tuple[Any, ...], donated: tuple[int, ...] = ()) -> Timer:
    """The last results are the new values of the donated arguments."""
    arguments = list(jax.device_put(inputs))

    def seconds_for(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            results = function(*arguments)
            for i, position in enumerate(donated, -len(donated)):
                arguments[position] = results[i]
        jax.block_until_ready(results)
        return time.perf_counter() - start

    return seconds_for


def empty_call_timer() -> Timer:
    return jax_timer(jax.jit(lambda x: x + 1), (np.float32(0),))


def on_cpu_time(timer: Timer) -> Timer:
    def seconds_for(count: int) -> float:
        start = time.process_time()
        timer(count)
        return time.process_time() - start

    return seconds_for


def calibrate(timer: Timer, seconds: float) -> tuple[int, float]:
    """How many runs take about that long, and the seconds of one."""
    if (first := timer(1)) > 50 * seconds:  # Too long for warming up to matter.
        return 1, first
    count = 1
    while (taken := timer(count)) < seconds / 4:
        count *= 4
    return max(1, int(count * seconds / taken)), taken / count


def measure(timers: dict[str, Timer], turns: int, turn: float = TURN_SECONDS) -> dict[str, float]:
    """Microseconds a run. What needs many times a turn's seconds for one run gets fewer turns."""
    counts, samples = {}, {}
    for name, timer in timers.items():
        counts[name], seconds = calibrate(timer, turn)
        samples[name] = [seconds]
    for _ in range(turns):
        for name, timer in timers.items():
            if sum(samples[name]) * counts[name] < 10 * turns * turn:
                samples[name].append(timer(counts[name]) / counts[name])
    return {name: 1e6 * lower_decile(values) for name, values in samples.items()}
