"""Fits the polynomials of the inline functions, and prints vector_math_coefficients.h.

tools/python-with fit 'mpmath numpy' compiler/codegen/fit_vector_math.py
"""

from collections.abc import Callable
from dataclasses import dataclass

import mpmath as mp
import numpy as np

mp.mp.dps = 60
Function = Callable[[mp.mpf], mp.mpf]


@dataclass(frozen=True)
class Fit:
    low: float
    high: float
    degree: int


@dataclass(frozen=True)
class Series:
    name: str
    meaning: str
    function: Function
    weight: Function  # The relative error of the result, for an error of 1 in the series.
    f32: Fit | None = None
    f64: Fit | None = None


def erfc_ratio(shifted: mp.mpf) -> mp.mpf:
    t = shifted + 0.5
    x = 2 / t - 2
    return mp.erfc(x) * mp.exp(x * x) / t


def over_root(function: Function) -> Function:
    return lambda square: function(mp.sqrt(square)) / mp.sqrt(square)


def after_first(function: Function) -> Function:
    """Of an odd function that starts as x does: the factor of x^3 in the rest, in x^2."""
    return lambda square: (over_root(function)(square) - 1) / square


LEAST_FRACTION, MOST_FRACTION = 0.5**0.5 - 1, 2**0.5 - 1
MOST_RATIO_SQUARED = (MOST_FRACTION / (2 + MOST_FRACTION)) ** 2

SERIES = [
    Series(
        "EXP_SERIES",
        "(exp(r) - 1 - r) / r^2",
        lambda r: (mp.expm1(r) - r) / r**2,
        lambda r: r**2 / abs(mp.expm1(r)),
        Fit(-0.35, 0.35, 4),
        Fit(-0.347, 0.347, 9),
    ),
    Series(
        "LOG_SERIES",
        "(log(1 + f) - f) / f^2",
        lambda f: (mp.log1p(f) - f) / f**2,
        lambda f: f**2 / abs(mp.log1p(f)),
        f32=Fit(LEAST_FRACTION, MOST_FRACTION, 8),
    ),
    Series(
        "ATANH_SERIES",
        "2 (atanh(s) - s) / s^3, in s^2",
        lambda z: 2 * after_first(mp.atanh)(z),
        lambda z: z,
        f64=Fit(0, MOST_RATIO_SQUARED, 6),
    ),
    Series(
        "ERF_SERIES",
        "erf(x) / x - 1, in x^2",
        lambda s: over_root(mp.erf)(s) - 1,
        lambda s: 1,
        Fit(0, 1, 6),
        Fit(0, 1, 11),
    ),
    Series(
        "ERFC_ROOT_SERIES",
        "The fourth root of erfc(x), in x - 1",
        lambda u: mp.root(mp.erfc(u + 1), 4),
        lambda u: 4 * mp.erfc(u + 1) ** 0.75 * max(1, u * u - 5),  # So that erf ends at exactly 1.
        Fit(0, 3, 8),
        Fit(0, 5, 20),
    ),
    Series(
        "LOG2_ERFC_SERIES",
        "log2(erfc(x)) / x",
        lambda x: mp.log(mp.erfc(x), 2) / x,
        lambda x: x * mp.erfc(x),
        f32=Fit(0, 4.5, 7),
    ),
    Series(
        "EXP2_SERIES",
        "(2^r - 1) / r. That of f64 is only as exact as an f32 power needs",
        lambda r: (2**r - 1) / r,
        lambda r: abs(r) / 2**r,
        Fit(-0.5, 0.5, 4),
        Fit(-0.5, 0.5, 5),
    ),
    Series(
        "ERFC_RATIO_SERIES",
        "erfc(x) exp(x^2) / t, in t - 1/2, where t = 2 / (2 + x)",
        erfc_ratio,
        lambda u: 1 / erfc_ratio(u),
        Fit(2 / 12.5 - 0.5, 0.5, 9),
        Fit(2 / 29.5 - 0.5, 0.5, 24),
    ),
    Series(
        "SINE_SERIES",
        "(sin(r) - r) / r^3, in r^2",
        after_first(mp.sin),
        lambda s: s,
        Fit(0, 0.83**2, 2),
        Fit(0, 0.786**2, 5),
    ),
    Series(
        "COSINE_SERIES",
        "(cos(r) - 1) / r^2, in r^2",
        lambda s: (mp.cos(mp.sqrt(s)) - 1) / s,
        lambda s: s,
        Fit(0, 0.83**2, 3),
        Fit(0, 0.786**2, 6),
    ),
    Series(
        "ATAN_SERIES",
        "(atan(t) - t) / t^3, in t^2",
        after_first(mp.atan),
        lambda s: s,
        Fit(0, 1, 7),
        Fit(0, 1, 18),
    ),
    Series(
        "CBRT_SERIES",
        "cbrt(1 + f), roughly",
        lambda f: mp.cbrt(1 + f),
        lambda f: 1,
        Fit(LEAST_FRACTION, MOST_FRACTION, 2),
        Fit(LEAST_FRACTION, MOST_FRACTION, 4),
    ),
    Series(
        "POWER_LOG2_SERIES",
        "2 log2(e) atanh(s) / s, in s^2, as exactly as an f32 power needs",
        lambda z: 2 * over_root(mp.atanh)(z) / mp.ln2,
        lambda z: 1,
        f64=Fit(0, MOST_RATIO_SQUARED, 4),
    ),
    Series(
        "POWER_LOG_SERIES",
        "2 (atanh(s) - s - s^3 / 3) / s^5, in s^2",
        lambda z: 2 * (after_first(mp.atanh)(z) - mp.mpf(1) / 3) / z,
        lambda z: z * z,
        f64=Fit(0, MOST_RATIO_SQUARED, 7),
    ),
]


def lawson(basis: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Least squares, reweighted until the largest error is least."""
    emphasis = np.ones_like(targets)
    for _ in range(100):
        root = np.sqrt(emphasis / emphasis.sum())
        solution = np.linalg.lstsq(basis * root[:, None], targets * root, rcond=None)[0]
        emphasis = root**2 * np.abs(basis @ solution - targets)
    return solution


def sample(series: Series, fit: Fit, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Points, and the function's exact values and its weights there."""
    nodes = (1 + np.polynomial.chebyshev.chebpts1(count)) / 2
    points = fit.low + (fit.high - fit.low) * nodes
    values = np.array([series.function(mp.mpf(x)) for x in points])
    return points, values, np.array([float(series.weight(mp.mpf(x))) for x in points])


def fit_f32(series: Series, fit: Fit) -> list[str]:
    points, values, weights = sample(series, fit, 1000)
    powers = np.vander(points, fit.degree + 1, increasing=True) * weights[:, None]
    return [f"{np.float32(c):.9g}" for c in lawson(powers, values.astype(float) * weights)]


def chebyshev_in_powers(fit: Fit) -> np.ndarray:
    """Column j holds the exact coefficients of Chebyshev's polynomial j on the fit's range."""
    low, high = mp.mpf(fit.low), mp.mpf(fit.high)
    slope, offset = 2 / (high - low), (low + high) / (low - high)
    columns = [np.array([mp.mpf(i == 0) for i in range(fit.degree + 1)])]
    for j in range(fit.degree):
        product = columns[j] * offset + np.roll(columns[j], 1) * slope
        columns.append(product if j == 0 else 2 * product - columns[j - 1])
    return np.array(columns).T


def fit_f64(series: Series, fit: Fit) -> list[str]:
    """Errors are exact, so corrections need only f64.

    The coefficients are rounded in turn, and the later ones make up for each rounding.
    """
    points, values, weights = sample(series, fit, 300)
    count = fit.degree + 1
    powers = np.array([[mp.mpf(x) ** i for i in range(count)] for x in points])
    in_powers = chebyshev_in_powers(fit)
    chebyshev = (powers @ in_powers).astype(float)
    coefficients = np.array([mp.mpf(0)] * count)

    def errors() -> np.ndarray:
        return (values - powers @ coefficients).astype(float) * weights

    for _ in range(2):  # Until then, rounding would mislead Lawson's weights.
        plain = np.linalg.lstsq(chebyshev * weights[:, None], errors(), rcond=None)[0]
        coefficients += in_powers @ plain
    for first in range(count):
        free = count - first
        basis = chebyshev[:, :free] * (weights * points**first)[:, None]
        coefficients[first:] += in_powers[:free, :free] @ lawson(basis, errors())
        coefficients[first] = mp.mpf(float(coefficients[first]))
    return [repr(float(c)) for c in coefficients]


def main() -> None:
    guard = "KILN_COMPILER_CODEGEN_VECTOR_MATH_COEFFICIENTS_H_"
    print("// The output of fit_vector_math.py, formatted.")
    print(f"#ifndef {guard}\n#define {guard}\n")
    print('#include "compiler/codegen/math_parts.h"\n')
    for series in SERIES:
        fields = [
            f".{name} = {{{fit.degree + 1}, {{{', '.join(fitter(series, fit))}}}}}"
            for name, fit, fitter in (("f32", series.f32, fit_f32), ("f64", series.f64, fit_f64))
            if fit is not None
        ]
        print(f"// {series.meaning}")
        print(f"static const Series {series.name} = {{{', '.join(fields)}}};\n")
    print("#endif")


if __name__ == "__main__":
    main()
