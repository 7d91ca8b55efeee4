"""Builds each model with kiln, checks every runtime's result, and times them in turn."""

import argparse
import contextlib
import ctypes
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from chart import draw_chart
from libraries import build_timing_library, link_model, seconds_to_read, timing_library
from report import Compilation, Result, Seconds, print_sized, print_tables
from runtimes import BF16_RUNTIMES, KILN_PROFILED, KILN_TWIN, RUNTIMES, SIZED_RUNTIMES, Array, Job
from turns import Contestant, lower_decile

BUILDS = {
    "default": [],
    "native": ["--target_cpu=native"],
    "profiled": ["--target_cpu=native", "--xla_hlo_profile"],
}
# A model's file, and then its twin's, are the first two of these that its folder has.
GRAPHS = ["graph.pb", "graph.onnx", "model.onnx", "torchscript.onnx", "model.tflite"]
# Of the result's norm. It is wide, because it covers the error of int8 or bf16 themselves.
NARROW_TOLERANCE = 0.25
HAS_BF16 = "bf16" in Path("/proc/cpuinfo").read_text()


def compile_model(prefix: Path, folder: Path, graph: str, flags: list[str]) -> Compilation:
    command = [f"{prefix}/bin/kiln", "compile", f"--graph={graph}"]
    command += ["--config=config.pbtxt"] * graph.endswith(".pb")
    command += ["--cpp_class=Model", "--out_function_object=kiln.o", "--out_header=kiln.h"]
    command += ["--out_metadata_object=kiln_metadata.o", "--out_compile_report=kiln.json"]
    start = time.perf_counter()
    with subprocess.Popen([*command, *flags], cwd=folder) as process:
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status != 0:
        raise SystemExit(f"kiln cannot compile {folder}")
    report = json.loads((folder / "kiln.json").read_text())
    model_bytes = sum(path.stat().st_size for path in folder.glob(f"{graph}*"))
    larger_file = max(model_bytes, (folder / "kiln.o").stat().st_size)
    return Compilation(seconds, 1024 * usage.ru_maxrss, larger_file, report)


def build(prefix: Path, folder: Path) -> dict[str, Compilation]:
    graph, *twins = [name for name in GRAPHS if (folder / name).exists()]
    (folder / "kiln_twin.so").unlink(missing_ok=True)
    # TensorFlow's converter may write an op that ONNX does not have. kiln then says which.
    with contextlib.suppress(SystemExit):
        for twin in twins[:1]:
            compile_model(prefix, folder, twin, BUILDS["default"])
            link_model(prefix, folder, "twin")
    compilations = {}
    for name, flags in BUILDS.items():
        compilations[name] = compile_model(prefix, folder, graph, flags)
        link_model(prefix, folder, name)
    if is_timed_in_bf16(folder):
        compile_model(prefix, folder, graph, [*BUILDS["default"], "--compute_type=bf16"])
        link_model(prefix, folder, "bf16")
    return compilations


def flops_of(prefix: Path, folder: Path, compilation: Compilation) -> float:
    """A report counts a loop's body once, so a rolled model needs its unrolled twin."""
    if (folder / "unrolled.pb").exists():
        compilation = compile_model(prefix, folder, "unrolled.pb", BUILDS["native"])
    elif len(compilation.report["computations"]) > 1:
        return 0
    return float(compilation.report["flops"])


def origin_of(folder: Path) -> str:
    if folder.name.endswith("_int8"):
        return "MLPerf Tiny" if folder.name.startswith("tiny_") else "int8"
    return "PyTorch" if (folder / "model.onnx").exists() else "TensorFlow"


def is_timed_in_bf16(folder: Path) -> bool:
    return HAS_BF16 and not folder.name.endswith("_int8")


def is_close(actual: Array, expected: Array) -> bool:
    limit = 1e-4 * (np.abs(expected) + np.abs(expected).max())
    return bool(np.all(np.abs(actual - expected) <= limit))


def prepare(
    runtime: str, path: Path, threads: int, folder: Path, case: str = ""
) -> Callable[[int], float]:
    expected = np.load(folder / case / "expected_0.npy").ravel()
    timing = timing_library(folder.parent)
    values = [np.load(file) for file in sorted((folder / case).glob("input_*.npy"))]
    job = Job(path, threads, values, expected, timing)
    loaded = (RUNTIMES | BF16_RUNTIMES | SIZED_RUNTIMES)[runtime].load(job)
    loaded.seconds_for(2)
    actual = loaded.result().astype(float)
    error = np.linalg.norm(actual - expected) / np.linalg.norm(expected)
    is_narrow = runtime in BF16_RUNTIMES or folder.name.endswith("_int8")
    if not (error <= NARROW_TOLERANCE if is_narrow else is_close(actual, expected.astype(float))):
        raise RuntimeError(f"its result is off by {error:.2g} of the expected one's norm")
    if runtime in BF16_RUNTIMES:
        path.with_suffix(".error").write_text(str(error))
    return loaded.seconds_for


def bf16_errors(folder: Path) -> dict[str, float]:
    """Of a runtime with several forms of the model, the least."""
    errors = {}
    for name, runtime in BF16_RUNTIMES.items():
        records = [path.with_suffix(".error") for path in folder.glob(runtime.files)]
        errors[name] = min((float(r.read_text()) for r in records if r.exists()), default=np.nan)
    return errors


def measure(folder: Path, turns: int, timing: ctypes.CDLL, case: str = "") -> tuple[Seconds, float]:
    """Returns the seconds by runtime and threads, and the peak between the turns."""
    fixed = RUNTIMES | (BF16_RUNTIMES if is_timed_in_bf16(folder) else {})
    runtimes = SIZED_RUNTIMES if case else fixed
    entries = [
        ((name, threads), Contestant(prepare, name, path, threads, folder, case))
        for threads in (1, 2)
        for name, runtime in runtimes.items()
        for path in sorted(folder.glob(runtime.files.format(threads=threads, case=case)))
        if name not in (KILN_PROFILED, KILN_TWIN, *BF16_RUNTIMES) or threads == 1
    ]
    peaks = []
    try:
        for _ in range(turns):
            for _, contestant in entries:
                contestant.take_turn()
            peaks.append(timing.peak_flops())
    finally:
        for _, contestant in entries:
            contestant.dismiss()
    seconds: Seconds = {}
    for key, contestant in entries:
        if contestant.samples:
            seconds[key] = min(lower_decile(contestant.samples), seconds.get(key, np.inf))
        elif key[0].startswith("kiln"):
            raise SystemExit(f"{key[0]} fails on {folder}")
    return seconds, 1 / lower_decile([1 / peak for peak in peaks])


def measure_sized(prefix: Path, folder: Path, turns: int) -> dict[tuple[str, str], Seconds]:
    """For a folder that sized_models.py wrote."""
    for file in folder.rglob("flags"):
        compile_model(prefix, folder, "model.onnx", BUILDS["default"] + file.read_text().split())
        link_model(prefix, folder, "default" if file.parent == folder else file.parent.name)
    cases = [path.parent.name for path in folder.glob("*/expected_0.npy")]
    timing = timing_library(folder.parent)
    return {
        (folder.name, case): measure(folder, turns, timing, case)[0]
        for case in sorted(cases, key=lambda case: (len(case), case))
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="an installation of kiln")
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--turns", type=int, default=30)
    parser.add_argument("--chart", type=Path, help="an SVG file to draw")
    parser.add_argument("--target_cpu", help="for the build that is timed beside the peers")
    arguments = parser.parse_args()
    BUILDS["default"] += [f"--target_cpu={arguments.target_cpu}"] * bool(arguments.target_cpu)
    build_timing_library(arguments.folders[0].parent)
    results = []
    sized: dict[tuple[str, str], Seconds] = {}
    for folder in arguments.folders:
        if (folder / "flags").exists():
            sized |= measure_sized(arguments.prefix, folder, arguments.turns)
            print(f"{folder.name} is timed", file=sys.stderr)
            continue
        compilations = build(arguments.prefix, folder)
        flops = flops_of(arguments.prefix, folder, compilations["native"])
        seconds, peak = measure(folder, arguments.turns, timing_library(folder.parent))
        # In another process, since a compiler that this one starts inherits its peak of memory.
        with ProcessPoolExecutor(1) as pool:
            weight_bytes = compilations["default"].report["weight_bytes"]
            reading = pool.submit(seconds_to_read, folder.parent, weight_bytes).result()
        record = folder / "tfcompile_1/seconds"
        tfcompile_seconds = float(record.read_text()) if record.exists() else None
        origin = origin_of(folder)
        print(f"{folder.name} is timed", file=sys.stderr)
        results.append(
            Result(
                folder.name,
                origin,
                seconds,
                flops,
                peak,
                compilations,
                tfcompile_seconds,
                bf16_errors(folder),
                reading,
            )
        )
    if results:
        print_tables(results)
    if sized:
        print_sized(sized)
    if arguments.chart and results:
        arguments.chart.write_text(draw_chart(results))


if __name__ == "__main__":
    main()
