"""Single primitives as a JAX user calls them, each with its inputs and a measure of its error."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.linalg import solve_triangular
from numpy.random import Generator

MATRICES = (8, 64, 512)
VECTORS = (100, 10_000, 1_000_000)
SIGNALS = (100, 1024, 10_000, 65_536, 1_000_000, 1_048_576)
Arrays = list[np.ndarray]


def difference(got: np.ndarray, want: np.ndarray) -> float:
    return float(np.linalg.norm(got - want) / np.linalg.norm(want))


def against_jax(_: Arrays, got: Arrays, want: Arrays) -> float:
    return float(np.max([difference(*pair) for pair in zip(got, want, strict=True)]))


def exact(_: Arrays, got: Arrays, want: Arrays) -> float:
    return 0 if all(map(np.array_equal, got, want)) else np.inf


def each_element(_: Arrays, got: Arrays, want: Arrays) -> float:
    return float(np.max(np.abs(got[0] - want[0]) / np.maximum(np.abs(want[0]), 1e-3)))


def factors_error(matrix: np.ndarray, product: np.ndarray, *bases: np.ndarray) -> float:
    """The signs of orthonormal bases are free, so factors are judged by their residuals."""
    errors = [difference(basis.T @ basis, np.eye(basis.shape[1])) for basis in bases]
    return float(np.max([difference(product, matrix), *errors]))


def eigh_error(inputs: Arrays, got: Arrays, want: Arrays) -> float:
    values, vectors = got
    residual = factors_error(inputs[0], vectors * values @ vectors.T, vectors)
    return residual + difference(values, want[0])


def svd_error(inputs: Arrays, got: Arrays, want: Arrays) -> float:
    u, values, vt = got
    return factors_error(inputs[0], u * values @ vt, u, vt.T) + difference(values, want[1])


def qr_error(inputs: Arrays, got: Arrays, _: Arrays) -> float:
    q, r = got
    return factors_error(inputs[0], q @ r, q) + difference(np.triu(r), r)


def solution_error(matrix: np.ndarray, solution: np.ndarray, right: np.ndarray) -> float:
    """The backward error, which does not grow with the matrix's condition."""
    scale = np.linalg.norm(matrix, 2) * np.linalg.norm(solution)
    return float(np.linalg.norm(matrix @ solution - right) / scale)


def solve_error(inputs: Arrays, got: Arrays, _: Arrays) -> float:
    return solution_error(inputs[0], got[0], inputs[1])


def inverse_error(inputs: Arrays, got: Arrays, _: Arrays) -> float:
    return solution_error(inputs[0], got[0], np.eye(len(got[0])))


def square(random: Generator, n: int) -> Arrays:
    return [random.normal(size=(n, n))]


def symmetric(random: Generator, n: int) -> Arrays:
    matrix = random.normal(size=(n, n))
    return [matrix + matrix.T]


def positive_definite(random: Generator, n: int) -> Arrays:
    matrix = random.normal(size=(n, n))
    return [matrix @ matrix.T / n + np.eye(n)]


def system(random: Generator, n: int) -> Arrays:
    return [random.normal(size=(n, n)), random.normal(size=n)]


def tall_system(random: Generator, n: int) -> Arrays:
    return [random.normal(size=(n, n // 2)), random.normal(size=n)]


def triangular_system(random: Generator, n: int) -> Arrays:
    return [np.linalg.cholesky(positive_definite(random, n)[0]), random.normal(size=(n, n))]


def vector(random: Generator, n: int) -> Arrays:
    return [3 * random.normal(size=n)]


def positive(random: Generator, n: int) -> Arrays:
    return [np.exp(random.normal(size=n))]


def base_and_exponent(random: Generator, n: int) -> Arrays:
    return [*positive(random, n), random.normal(size=n)]


def integers(random: Generator, n: int) -> Arrays:
    return [random.integers(-(2**31), 2**31, size=n)]


def complex_noise(random: Generator, *shape: int) -> Arrays:
    return [random.normal(size=shape) + 1j * random.normal(size=shape)]


@dataclass
class Primitive:
    function: Callable[..., Any]
    inputs: Callable[[Generator, int], Arrays]  # In 64 bits. A case narrows them to its own width.
    sizes: tuple[int, ...]
    # From the inputs, kiln's results and JAX's, all widened to 64 bits, to a relative error.
    error: Callable[[Arrays, Arrays, Arrays], float] = against_jax
    tolerance: float = 16  # In epsilons of the type.
    types: tuple[str, ...] = ("f32", "f64")


factorisation = partial(Primitive, sizes=MATRICES, tolerance=200)
elementwise = partial(Primitive, sizes=VECTORS, error=each_element)

PRIMITIVES = {
    "top_k": Primitive(lambda x: jax.lax.top_k(x, 10), vector, VECTORS, exact),
    "eigh": factorisation(jnp.linalg.eigh, symmetric, error=eigh_error),
    "solve": factorisation(jnp.linalg.solve, system, error=solve_error),
    "inv": factorisation(jnp.linalg.inv, square, error=inverse_error),
    "svd": factorisation(jnp.linalg.svd, square, error=svd_error),
    "lstsq": factorisation(lambda a, b: jnp.linalg.lstsq(a, b)[0], tall_system),
    "cholesky": factorisation(jnp.linalg.cholesky, positive_definite),
    "qr": factorisation(jnp.linalg.qr, square, error=qr_error),
    "triangular_solve": factorisation(partial(solve_triangular, lower=True), triangular_system),
    "triangular_solve_adjoint": factorisation(
        partial(solve_triangular, lower=True, trans="C"), triangular_system
    ),
    "tanh": elementwise(jnp.tanh, vector),
    "exp": elementwise(jnp.exp, vector),
    "sin": elementwise(jnp.sin, vector),
    "cos": elementwise(jnp.cos, vector),
    "log": elementwise(jnp.log, positive),
    "pow": elementwise(jnp.power, base_and_exponent),
    "fft": Primitive(jnp.fft.fft, complex_noise, SIGNALS),
    "fft_real": Primitive(jnp.fft.rfft, vector, SIGNALS),
    "fft_inverse_real": Primitive(
        jnp.fft.irfft, lambda random, n: [np.fft.rfft(random.normal(size=n))], SIGNALS
    ),
    "fft_2d": Primitive(jnp.fft.fft2, lambda random, n: complex_noise(random, n, n), MATRICES),
    "transpose": Primitive(jnp.transpose, square, (*MATRICES, 2048), exact),
    "sort_integers": Primitive(jnp.sort, integers, VECTORS, exact, types=("i32", "i64")),
    "sort_floats": Primitive(jnp.sort, vector, VECTORS, exact),
    "argsort": Primitive(jnp.argsort, vector, VECTORS, exact),
}


def with_bits(array: Any, bits: int) -> np.ndarray:
    """A complex number has that many bits in each part."""
    kind = array.dtype.kind
    return np.asarray(array).astype(f"{kind}{bits // (4 if kind == 'c' else 8)}")
