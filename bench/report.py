"""The benchmark's tables, in Markdown."""

import math
import statistics
from dataclasses import dataclass
from typing import Any, TypeAlias

from runtimes import (
    KILN,
    KILN_BF16,
    KILN_EXACT,
    KILN_NATIVE,
    KILN_PROFILED,
    KILN_SIZED,
    KILN_TWIN,
    OPENVINO_BF16,
    PEERS,
)

# It shows the share of the peak. It is not a model, so it stays out of the means and the chart.
REFERENCE_PRODUCT = "product_512"
AT_THE_LIMIT = 0.9  # Of the arithmetic or the bandwidth, beyond which no runtime can lead by much.
LEAST_READING_SECONDS = 1e-4
RUNTIMES_OF = {
    "TensorFlow": [KILN, *PEERS],
    "PyTorch": [KILN, "OpenVINO", "ONNX Runtime"],
    "int8": [KILN, "OpenVINO", "ONNX Runtime", "LiteRT"],
    "MLPerf Tiny": [KILN, "OpenVINO", "ONNX Runtime", "LiteRT"],
}

Seconds: TypeAlias = dict[tuple[str, int], float]  # By runtime and threads.


@dataclass
class Compilation:
    seconds: float
    memory_bytes: int
    larger_file_bytes: int  # The model or the object.
    report: dict[str, Any]


@dataclass
class Result:
    model: str
    origin: str  # The table that it is in.
    seconds: Seconds
    flops: float  # 0 if unknown.
    peak: float
    compilations: dict[str, Compilation]
    tfcompile_seconds: float | None  # None if it could not compile the model.
    bf16_errors: dict[str, float]  # By runtime, as a share of the f32 result's norm.
    seconds_to_read_weights: float

    @property
    def is_float(self) -> bool:
        return self.origin in ("TensorFlow", "PyTorch")

    def is_at_a_limit(self) -> bool:
        """A model that passes the peak saves multiplications, so that is no limit for it. Weights
        that are read too quickly to time show no bandwidth."""
        seconds = self.seconds[KILN, 1]
        return (
            AT_THE_LIMIT <= self.flops / self.peak / seconds <= 1
            or self.seconds_to_read_weights >= max(AT_THE_LIMIT * seconds, LEAST_READING_SECONDS)
        )

    def bf16_lead(self) -> float | None:
        peer = self.seconds.get((OPENVINO_BF16, 1))
        return peer and peer / self.seconds[KILN_BF16, 1]

    def lead(self, threads: int) -> float:
        peers = [self.seconds.get((peer, threads), math.inf) for peer in PEERS]
        return min(peers) / self.seconds[KILN, threads]

    def microseconds(self, runtime: str, threads: int) -> str:
        return microseconds(self.seconds.get((runtime, threads)))


def microseconds(seconds: float | None) -> str:
    if seconds is None:
        return "fails"
    value = 1e6 * seconds
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def print_table(heads: list[str], rows: list[list[str]]) -> None:
    for row in [heads, ["---"] + ["--:"] * (len(heads) - 1), *rows]:
        print(f"| {' | '.join(row)} |")
    print()


def models_among(results: list[Result]) -> list[Result]:
    return [result for result in results if result.model != REFERENCE_PRODUCT] or results


def print_times(results: list[Result], origin: str, threads: int) -> None:
    results = [result for result in results if result.origin == origin]
    if not results:
        return
    print(f"{origin} models, in microseconds on {threads} thread{'s' * (threads > 1)}:\n")
    runtimes = RUNTIMES_OF[origin]
    rows = [
        [r.model, *(r.microseconds(name, threads) for name in runtimes), f"{r.lead(threads):.2f}"]
        for r in results
    ]
    mean = statistics.geometric_mean(result.lead(threads) for result in results)
    rows.append(["Geometric mean", *[""] * len(runtimes), f"{mean:.2f}"])
    print_table(["Model", *runtimes, "Lead over the fastest"], rows)


def print_float_means(results: list[Result]) -> None:
    bound = [result.model for result in results if result.is_at_a_limit()]
    print(f"All f32 models. Within 10% of the arithmetic or the bandwidth: {', '.join(bound)}.\n")
    sets = {"All": results, "The others": [r for r in results if r.model not in bound]}
    rows = []
    for name, members in sets.items():
        for threads in (1, 2) if members else ():
            leads = [result.lead(threads) for result in members]
            figures = [statistics.geometric_mean(leads), min(leads)]
            rows.append([name, str(threads), *(f"{figure:.2f}" for figure in figures)])
    print_table(["Models", "Threads", "Geometric mean", "Least lead"], rows)


def print_bf16(results: list[Result]) -> None:
    leads = [(result, lead) for result in results if (lead := result.bf16_lead())]
    if not leads:
        return
    print("In bf16, in microseconds on one thread:\n")
    names = [KILN_BF16, OPENVINO_BF16]
    rows = [
        [r.model, *(r.microseconds(name, 1) for name in names), f"{lead:.2f}"]
        + [f"{r.bf16_errors[name]:.2g}" for name in names]
        for r, lead in leads
    ]
    mean = statistics.geometric_mean(lead for _, lead in leads)
    rows.append(["Geometric mean", "", "", f"{mean:.2f}", "", ""])
    print_table(["Model", "kiln", "OpenVINO", "Lead", "kiln's error", "OpenVINO's error"], rows)


def print_sized(cases: dict[tuple[str, str], Seconds]) -> None:
    """The keys are a model and a size."""
    for threads in (1, 2):
        print(f"Sizes that vary, in microseconds on {threads} thread{'s' * (threads > 1)}:\n")
        rows = []
        for case, seconds in cases.items():
            ours = seconds[KILN_SIZED, threads]
            peer, exact = (seconds.get((name, threads)) for name in ("ONNX Runtime", KILN_EXACT))
            times = [microseconds(ours), microseconds(peer), f"{peer / ours:.2f}" if peer else ""]
            times += [microseconds(exact), f"{ours / exact:.3f}"] if exact else ["", ""]
            rows.append([*case, *times])
        heads = ["Model", "Size", "kiln", "ONNX Runtime", "Lead", KILN_EXACT, "Bounded / exact"]
        print_table(heads, rows)


def describe_build(result: Result) -> list[str]:
    native = result.seconds[KILN_NATIVE, 1]
    twin = result.seconds.get((KILN_TWIN, 1))
    report = result.compilations["default"].report
    return [
        result.model,
        f"{result.flops / native / result.peak:.0%}" if result.flops and result.is_float else "",
        f"{result.seconds[KILN, 1] / native:.3f}",
        f"{result.seconds[KILN_PROFILED, 1] / native:.3f}",
        f"{twin / result.seconds[KILN, 1]:.3f}" if twin else "",
        f"{report['code_bytes'] / 1024:.1f}",
        f"{report['arena_bytes'] / 1024:,.1f}",
        f"{report['arena_bytes'] / max(report['peak_live_bytes'], 1):.2f}",
    ]


def describe_compilation(result: Result) -> list[str]:
    native = result.compilations["native"]
    seconds = [native.seconds, result.tfcompile_seconds, result.compilations["default"].seconds]
    sizes = [native.memory_bytes, native.larger_file_bytes]
    absent = "fails" if "tfcompile" in RUNTIMES_OF[result.origin] else ""
    times = [absent if s is None else f"{s:.2f}" for s in seconds]
    return [result.model, *times, *(f"{size / 1e6:.0f}" for size in sizes)]


def print_tables(results: list[Result]) -> None:
    for origin in RUNTIMES_OF:
        for threads in (1, 2):
            print_times(models_among(results), origin, threads)
    floats = [result for result in models_among(results) if result.is_float]
    print_float_means(floats)
    print_bf16(floats)
    peak = statistics.median(result.peak for result in results)
    print(f"kiln on one thread, whose FMA peak is {peak / 1e9:.0f} GFLOP/s:\n")
    heads = ["Model", "Share of peak", "Default / native", "Profiled / native", "Twin / default"]
    heads += ["Code, KiB", "Arena, KiB", "Arena / live"]
    print_table(heads, [describe_build(r) for r in results])
    print("Compiling:\n")
    heads = ["Model", "kiln, native, s", "tfcompile, s", "kiln, default, s", "kiln's memory, MB"]
    print_table([*heads, "Model or object, MB"], [describe_compilation(r) for r in results])
