"""usage: tools/jax-python tests/jax/spectra.py KILN [SIZE...]

Takes hard matrices through eig and schur in each type, and holds kiln's residuals to LAPACK's.
"""

import sys
import tempfile
from pathlib import Path

import jax
import numpy as np
from compare import run_text
from jax import lax

TYPES = ["float32", "float64", "complex64", "complex128"]
SIZES = [13]
# In units of the size times the type's epsilon. LAPACK's own tests allow 20.
BOUND = 10


def hard_matrices(n, dtype):
    random, limits = np.random.default_rng(n), np.finfo(dtype)

    def normal(*shape):
        values = random.standard_normal((2, *shape))
        return values[0] + 1j * values[1] if "complex" in dtype else values[0]

    def disguised(a):
        q = np.linalg.qr(normal(n, n))[0]
        return q @ a @ q.conj().T

    a, eye, jordan, order = normal(n, n), np.eye(n), np.eye(n, k=1), random.permutation(n)
    steps = np.arange(n)
    grades = float(limits.eps) ** (steps / n)
    turns = np.kron(np.eye(n), [[0, 1], [-1, 0]])[:n, :n]
    matrices = {f"random {i}": normal(n, n) for i in range(8)}
    matrices |= {f"sparse {i}": normal(n, n) * (random.random((n, n)) < 2 / n) for i in range(8)}
    matrices |= {f"signs {i}": random.integers(-1, 2, (n, n)) for i in range(8)}
    matrices |= {
        "zero": 0 * eye,
        "identity": eye,
        "ones": np.ones((n, n)),
        "rank 1": normal(n, 1) @ normal(1, n),
        "symmetric": a + a.conj().T,
        "skew": a - a.conj().T,
        "skew tridiagonal": jordan - jordan.T,
        "cyclic": np.roll(eye, 1, 0),
        "reversal": eye[::-1],
        "Jordan": eye + jordan,
        "nilpotent": jordan.T,
        "shuffled triangle": np.triu(a)[order][:, order],
        "disguised Jordan": disguised(eye + jordan),
        "disguised nilpotent": disguised(jordan),
        "repeated": disguised(np.diag(steps % 2 + 1.0)),
        "repeated pairs": disguised(turns),
        "defective pairs": turns + np.eye(n, k=2),
        "weakly coupled swaps": abs(turns) + 1e-4 * np.roll(eye, 1, 0),
        "Hilbert": 1 / (steps[:, None] + steps + 1),
        "Frank": np.triu(n - np.maximum(steps[:, None], steps), -1),
        "Grcar": np.triu(np.tril(np.ones((n, n)), 3)) - jordan.T,
        "companion": np.vstack([-np.poly(steps + 1.0)[1:], eye[:-1]]) if n < 25 else eye,
        "graded": a * grades * grades[:, None],
        "graded upwards": a * grades[::-1] * grades[::-1, None],
        "unbalanced": a * grades**2 / grades[:, None] ** 2,
        "huge": a * (float(limits.max) / 16 / n),
        "tiny": a * (float(limits.tiny) / float(limits.eps) * 16),
    }
    return {name: x.astype(dtype) for name, x in matrices.items()}


def errors_of(a, values, left, right, form, vectors):
    n, unit = len(a), len(a) * np.finfo(a.dtype).eps
    scale = np.abs(a).max() or 1
    a, values, form = (x.astype(complex) / scale for x in (a, values, form))
    norm = np.linalg.norm(a) or 1
    errors = {
        "right": np.linalg.norm(a @ right - right * values, axis=0).max() / norm,
        "left": np.linalg.norm(a.conj().T @ left - left * values.conj(), axis=0).max() / norm,
        "length": np.abs(np.linalg.norm(np.hstack([left, right]), axis=0) - 1).max(),
        "Schur": np.linalg.norm(a @ vectors - vectors @ form) / norm,
        "unitary": np.linalg.norm(vectors.conj().T @ vectors - np.eye(n), 2),
    }
    return {name: error / unit for name, error in errors.items()}


def faults_of_form(a, values, left, right, form, _):
    for v in (left, right):
        if (np.abs(v * (v.imag == 0)).max(0) < 0.999 * np.abs(v).max(0)).any():
            yield "a vector's largest element is not real"
    if np.tril(form, -1 if a.dtype.kind == "c" else -2).any():
        yield "the form is not triangular"
    if a.dtype.kind == "c":
        return
    partners = np.arange(len(a)) + np.sign(values.imag).astype(int)
    if not all((x[..., partners] == x.conj()).all() for x in (values, left, right)):
        yield "the pairs are not conjugate"
    for i in np.flatnonzero(np.diag(form, -1)):
        block = form[i : i + 2, i : i + 2]
        if block[0, 0] != block[1, 1] or np.sign(block[0, 1]) != -np.sign(block[1, 0]):
            yield "a block is not standard"


def problems_of(kiln, n, dtype):
    matrices = hard_matrices(n, dtype)
    spoilt = np.ones((2, n, n), dtype)
    spoilt[:, 0, -1] = np.nan, np.inf
    batch = np.stack([*matrices.values(), *spoilt])
    function = jax.jit(lambda a: (*lax.linalg.eig(a), *lax.linalg.schur(a)))
    with tempfile.TemporaryDirectory() as folder:
        got = run_text(kiln, Path(folder), "f.mlir", function.lower(batch).as_text(), [batch])
    if isinstance(got, str):
        yield got
        return
    if not all(np.isnan(x[-2:]).all() for x in got):
        yield "a matrix that is not finite has results that are not NaN"
    want = [np.asarray(x) for x in function(batch[:-2])]
    for i, (name, a) in enumerate(matrices.items()):
        mine, lapack = errors_of(a, *(x[i] for x in got)), errors_of(a, *(x[i] for x in want))
        for kind, error in mine.items():
            # Balancing can cost LAPACK its bound too.
            if not error <= BOUND * max(1, lapack[kind]):
                yield f"{name}: the {kind} error is {error:.3g}, and LAPACK's {lapack[kind]:.3g}"
        yield from (f"{name}: {fault}" for fault in faults_of_form(a, *(x[i] for x in got)))
        if name == "unbalanced":
            exact = np.linalg.eigvals(a.astype(complex))
            distance = np.abs(got[0][i][:, None] - exact).min(0).max()
            if not distance <= 100 * n * np.finfo(dtype).eps:
                yield f"{name}: an eigenvalue is off by {distance:.3g}"


def main():
    kiln, failed = Path(sys.argv[1]).resolve(), 0
    for n in map(int, sys.argv[2:] or SIZES):
        for dtype in TYPES:
            problems = list(problems_of(kiln, n, dtype))
            print(f"{dtype}[{n},{n}]", *(problems or ["passes"]), sep="\n  ", flush=True)
            failed += len(problems)
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
