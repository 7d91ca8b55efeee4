"""The benchmark's tables, in Markdown, and its chart, in SVG."""

import math
import statistics
from dataclasses import dataclass
from typing import Any

from runtimes import KILN, KILN_NATIVE, KILN_PROFILED, KILN_TWIN, PEERS

# It shows the share of the peak. It is not a model, so it stays out of the means and the chart.
REFERENCE_PRODUCT = "product_512"
COLOURS = dict(
    zip([KILN, *PEERS], ["#d9480f", "#868e96", "#1c7ed6", "#37b24d", "#ae3ec9"], strict=True)
)
RUNTIMES_OF = {
    "TensorFlow": [KILN, *PEERS],
    "PyTorch": [KILN, "OpenVINO", "ONNX Runtime"],
    "int8": [KILN, "OpenVINO", "ONNX Runtime", "LiteRT"],
    "MLPerf Tiny": [KILN, "OpenVINO", "ONNX Runtime", "LiteRT"],
}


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
    seconds: dict[tuple[str, int], float]  # By runtime and threads.
    flops: float  # 0 if unknown.
    peak: float
    compilations: dict[str, Compilation]
    tfcompile_seconds: float | None  # None if it could not compile the model.

    def lead(self, threads: int) -> float:
        peers = [self.seconds.get((peer, threads), math.inf) for peer in PEERS]
        return min(peers) / self.seconds[KILN, threads]

    def microseconds(self, runtime: str, threads: int) -> str:
        if (runtime, threads) not in self.seconds:
            return "fails"
        value = 1e6 * self.seconds[runtime, threads]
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


def describe_build(result: Result) -> list[str]:
    native = result.seconds[KILN_NATIVE, 1]
    twin = result.seconds.get((KILN_TWIN, 1))
    report = result.compilations["default"].report
    return [
        result.model,
        f"{result.flops / native / result.peak:.0%}" if result.flops else "",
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
    peak = statistics.median(result.peak for result in results)
    print(f"kiln on one thread, whose FMA peak is {peak / 1e9:.0f} GFLOP/s:\n")
    heads = ["Model", "Share of peak", "Default / native", "Profiled / native", "Twin / default"]
    heads += ["Code, KiB", "Arena, KiB", "Arena / live"]
    print_table(heads, [describe_build(r) for r in results])
    print("Compiling:\n")
    heads = ["Model", "kiln, native, s", "tfcompile, s", "kiln, default, s", "kiln's memory, MB"]
    print_table([*heads, "Model or object, MB"], [describe_compilation(r) for r in results])


def draw_chart(results: list[Result]) -> str:
    """Each runtime's speed on one thread, as a share of the fastest on that model."""
    results = models_among(results)
    left, width, top, bar, gap = 140, 450, 56, 10, 12
    height = top + sum(bar * len(RUNTIMES_OF[result.origin]) + gap for result in results)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 680 {height}" width="680" '
        'font-family="sans-serif" font-size="13"><rect width="100%" height="100%" fill="#fff"/>',
        f'<text x="{left}" y="18">Speed on one core. Longer is faster.</text>',
    ]
    x = left
    for name, colour in COLOURS.items():
        parts.append(f'<rect x="{x}" y="30" width="10" height="10" fill="{colour}"/>')
        parts.append(f'<text x="{x + 14}" y="40">{name}</text>')
        x += 36 + 8 * len(name)
    y = top
    for result in results:
        runtimes = RUNTIMES_OF[result.origin]
        middle = y + bar * len(runtimes) // 2 + 4
        parts.append(f'<text x="{left - 8}" y="{middle}" text-anchor="end">{result.model}</text>')
        times = [result.seconds.get((name, 1), math.inf) for name in runtimes]
        for i, (name, seconds) in enumerate(zip(runtimes, times, strict=True)):
            length, at, colour = width * min(times) / seconds, y + i * bar, COLOURS[name]
            label = result.microseconds(name, 1) + " µs" * math.isfinite(seconds)
            parts.append(
                f'<rect x="{left}" y="{at}" width="{length:.1f}" height="9" fill="{colour}"/>'
                f'<text x="{left + length + 4:.1f}" y="{at + 8}" font-size="9">{label}</text>'
            )
        y += bar * len(runtimes) + gap
    return "\n".join([*parts, "</svg>\n"])
