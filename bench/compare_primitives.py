"""Compiles each of jax_primitives.py with kiln, checks it, and times it beside JAX on one core.

A case is named PRIMITIVE/TYPE/SIZE, as in fft_real/f32/1024.
"""

import argparse
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from statistics import geometric_mean

from jax_timing import (
    KilnInstance,
    compile_with_kiln,
    empty_call_timer,
    jax_timer,
    measure,
    on_cpu_time,
)

# isort: split
import jax
import numpy as np
from jax_primitives import PRIMITIVES, with_bits
from libraries import build_timing_library, timing_library

TURN_SECONDS = 0.005
NOISE_MICROSECONDS = 0.1  # JAX's time less its call counts as at least this.


@dataclass
class Case:
    primitive: str
    type: str
    size: int

    def __str__(self) -> str:
        return f"{self.primitive}/{self.type}/{self.size}"


@dataclass
class Times:
    kiln: float
    jax: float
    call: float

    @property
    def lead(self) -> float:
        return self.jax / self.kiln

    @property
    def net_lead(self) -> float:
        return max(self.jax - self.call, NOISE_MICROSECONDS) / self.kiln


class WrongResult(Exception):
    pass


def choose_cases(patterns: list[str]) -> list[Case]:
    cases = [
        Case(name, type, size)
        for name, primitive in PRIMITIVES.items()
        for type in primitive.types
        for size in primitive.sizes
    ]

    def matches(case: Case, pattern: str) -> bool:
        return fnmatchcase(f"{case}/", f"{pattern}/*")

    for pattern in patterns:
        if not any(matches(case, pattern) for case in cases):
            raise SystemExit(f"no case matches {pattern}. The primitives: {', '.join(PRIMITIVES)}")
    return [case for case in cases if any(matches(case, pattern) for pattern in patterns)]


def time_case(case: Case, options: argparse.Namespace, root: Path) -> Times:
    primitive, bits = PRIMITIVES[case.primitive], int(case.type[1:])
    jax.config.update("jax_enable_x64", bits == 64)
    inputs = [with_bits(x, bits) for x in primitive.inputs(np.random.default_rng(0), case.size)]
    function = jax.jit(lambda *arguments: primitive.function(*arguments))
    flags = ["--target_cpu=native", *options.flag]
    library = compile_with_kiln(options.prefix, root / str(case), function.lower(*inputs), flags)
    want = jax.tree.leaves(function(*inputs))
    with KilnInstance(library, inputs) as instance:
        wide = [[with_bits(x, 64) for x in group] for group in (inputs, instance.run(want), want)]
        error = primitive.error(*wide) / np.finfo(f"f{bits // 8}").eps
        if not error <= primitive.tolerance:
            raise WrongResult(f"the error is {error:.3g} epsilons, over {primitive.tolerance}")
        timers = {
            "kiln": instance.timer(timing_library(root)),
            "jax": jax_timer(function, tuple(inputs)),
            "call": empty_call_timer(),
        }
        if options.loaded:
            timers = {name: on_cpu_time(timer) for name, timer in timers.items()}
        return Times(**measure(timers, 4 if options.loaded else 15, TURN_SECONDS))


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print(f"|---|{'--:|' * (len(titles) - 1)}")


def print_summary(results: dict[str, list[Times]]) -> None:
    print_header("Primitive", "Mean lead", "Least", "Mean, less JAX's call", "Least")
    rows = []
    for name, times in results.items():
        leads, net_leads = [t.lead for t in times], [t.net_lead for t in times]
        rows.append([geometric_mean(leads), min(leads), geometric_mean(net_leads), min(net_leads)])
        print_row(name, *(f"{value:.2f}" for value in rows[-1]))
    means, least, net_means, net_least = zip(*rows, strict=True)
    totals = [geometric_mean(means), min(least), geometric_mean(net_means), min(net_least)]
    print_row("All", *(f"{value:.2f}" for value in totals))


def compare(cases: list[Case], options: argparse.Namespace, root: Path) -> bool:
    root.mkdir(parents=True, exist_ok=True)
    build_timing_library(root)
    print(f"Microseconds a run, beside JAX {jax.__version__}. The lead is JAX's time over kiln's.")
    print_header("Case", "kiln", "JAX", "Lead", "Lead, less JAX's call")
    results: dict[str, list[Times]] = {}
    all_passed = True
    for case in cases:
        try:
            times = time_case(case, options, root)
        except (WrongResult, subprocess.CalledProcessError) as failure:
            print(f"{case}: {failure}", file=sys.stderr)
            print_row(case, "failed", "", "", "")
            all_passed = False
            continue
        results.setdefault(case.primitive, []).append(times)
        figures = (times.kiln, times.jax, times.lead, times.net_lead)
        print_row(case, *(f"{value:,.2f}" for value in figures))
    if results:
        print_summary(results)
    return all_passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="an installation of kiln")
    parser.add_argument("patterns", nargs="*", default=["*"], help="such as eigh or 'fft*/f32/*'")
    parser.add_argument("--loaded", action="store_true", help="use CPU time, and few turns")
    parser.add_argument("--flag", action="append", default=[], help="one more flag for kiln")
    parser.add_argument("--keep", type=Path, help="a folder for each case's graph and object")
    options = parser.parse_intermixed_args()
    options.prefix = options.prefix.resolve()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(options.keep or folder).resolve()
        sys.exit(0 if compare(choose_cases(options.patterns), options, root) else 1)


if __name__ == "__main__":
    main()
