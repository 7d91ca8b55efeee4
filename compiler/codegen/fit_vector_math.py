"""Fits the polynomials of vector_math.c, and prints vector_math_coefficients.h. Needs NumPy."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

Function = Callable[[float], float]


@dataclass(frozen=True)
class Series:
    name: str
    meaning: str
    function: Function
    low: float
    high: float
    degree: int
    weight: Function  # The relative error of the result, for an error of 1 in the series.


def erfc_ratio(shifted: float) -> float:
    t = shifted + 0.5
    x = 2 / t - 2
    return math.erfc(x) * math.exp(x * x) / t


SERIES = [
    Series(
        "EXP_SERIES",
        "(exp(r) - 1 - r) / r^2",
        lambda r: (math.expm1(r) - r) / r**2,
        -0.35,
        0.35,
        4,
        lambda r: r**2 / abs(math.expm1(r)),
    ),
    Series(
        "LOG_SERIES",
        "(log(1 + f) - f) / f^2",
        lambda f: (math.log1p(f) - f) / f**2,
        math.sqrt(0.5) - 1,
        math.sqrt(2) - 1,
        8,
        lambda f: f**2 / abs(math.log1p(f)),
    ),
    Series(
        "ERF_SERIES",
        "erf(x) / x - 1, in x^2",
        lambda s: math.erf(math.sqrt(s)) / math.sqrt(s) - 1,
        0,
        1,
        6,
        lambda s: 1,
    ),
    Series(
        "LOG_ERFC_SERIES",
        "log(erfc(x)), in x - 1",
        lambda u: math.log(math.erfc(u + 1)),
        0,
        3,
        6,
        lambda u: math.erfc(u + 1),
    ),
    Series(
        "LOG2_ERFC_SERIES",
        "log2(erfc(x)) / x",
        lambda x: math.log2(math.erfc(x)) / x,
        0,
        4.5,
        7,
        lambda x: x * math.erfc(x),
    ),
    Series(
        "EXP2_SERIES",
        "(2^r - 1) / r",
        lambda r: (2**r - 1) / r,
        -0.5,
        0.5,
        4,
        lambda r: abs(r) / 2**r,
    ),
    Series(
        "ERFC_RATIO_SERIES",
        "erfc(x) exp(x^2) / t, in t - 1/2, where t = 2 / (2 + x)",
        erfc_ratio,
        2 / 12.5 - 0.5,
        0.5,
        9,
        lambda u: 1 / erfc_ratio(u),
    ),
]


def fit(series: Series) -> list[float]:
    """Lawson's algorithm: least squares, reweighted until the largest error is least."""
    nodes = (1 + np.polynomial.chebyshev.chebpts1(1000)) / 2
    points = series.low + (series.high - series.low) * nodes
    weights = np.array([series.weight(x) for x in points])
    targets = np.array([series.function(x) for x in points]) * weights
    powers = np.vander(points, series.degree + 1, increasing=True) * weights[:, None]
    emphasis = np.ones_like(points)
    for _ in range(100):
        root = np.sqrt(emphasis / emphasis.sum())
        solution = np.linalg.lstsq(powers * root[:, None], targets * root, rcond=None)[0]
        emphasis = root**2 * np.abs(powers @ solution - targets)
    return [float(np.float32(coefficient)) for coefficient in solution]


def main() -> None:
    guard = "KILN_COMPILER_CODEGEN_VECTOR_MATH_COEFFICIENTS_H_"
    print("// The output of fit_vector_math.py, formatted. The constant term comes first.")
    print(f"#ifndef {guard}\n#define {guard}\n")
    for series in SERIES:
        values = ", ".join(f"{value:.9g}" for value in fit(series))
        print(f"// {series.meaning}\nstatic const double {series.name}[] = {{{values}}};\n")
    print("#endif")


if __name__ == "__main__":
    main()
