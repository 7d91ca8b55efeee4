"""Decompositions, solvers and determinants."""

from typing import Any

import numpy as np
import tensorflow as tf
from cases import array, floats, function, op

TYPES = [tf.float32, tf.float64, tf.complex64]


def regular(*shape: int, dtype: Any = tf.float32) -> np.ndarray:
    """Well conditioned, with its large elements off the diagonal so that it needs pivoting."""
    x = floats(*shape, dtype=dtype)
    return np.asarray(x + 6 * np.roll(np.eye(shape[-1]), 1, axis=0), x.dtype)


def definite(*shape: int, dtype: Any = tf.float32) -> np.ndarray:
    x = regular(*shape, dtype=dtype)
    return np.asarray(x @ np.conj(np.swapaxes(x, -1, -2)))


def eigen(x: tf.Tensor) -> Any:
    """What does not depend on the vectors' signs."""
    e, v = tf.raw_ops.SelfAdjointEigV2(input=x)
    return e, tf.matmul(v * e[..., None, :], v, adjoint_b=True), tf.matmul(v, v, adjoint_a=True)


def general_eigen(x: tf.Tensor) -> Any:
    """What depends neither on the vectors' phases nor on the eigenvalues' order."""
    e, v = tf.linalg.eig(x)
    rebuilt = tf.matmul(v * e[..., None, :], tf.linalg.inv(v))
    return tf.sort(tf.math.real(e)), tf.sort(tf.math.imag(e)), tf.sort(tf.abs(v)), rebuilt


def singular(x: tf.Tensor, full: bool) -> Any:
    s, u, v = tf.raw_ops.Svd(input=x, full_matrices=full)
    k = s.shape[-1]
    product = tf.matmul(u[..., :k] * s[..., None, :], v[..., :k], adjoint_b=True)
    return s, product, tf.matmul(u, u, adjoint_a=True), tf.matmul(v, v, adjoint_a=True)


RANK_ONE = array([[1.0, 2, 4], [2, 4, 8], [0, 0, 0]])
EMPTY = floats(2, 0, 0)
SHAPES = [(2, 5, 3), (3, 6), (4, 4), (1, 1), (3, 1)]

CASES = [
    *(op("Cholesky", input=definite(2, 4, 4, dtype=t)) for t in TYPES),
    op("Cholesky", input=np.tril(definite(3, 3))),
    op("Cholesky", input=array([[[1.0, 2], [2, 1]], [[4, 0], [0, 1]]])).by_xla(),
    *(
        op(
            "MatrixTriangularSolve",
            matrix=definite(2, 1, 3, 3, dtype=t),
            rhs=floats(2, 3, 2, dtype=t),
            lower=lower,
            adjoint=adjoint,
        )
        for t in [tf.float32, tf.complex64]
        for lower in [True, False]
        for adjoint in [True, False]
    ),
    *(
        op("MatrixSolve", matrix=regular(2, 4, 4, dtype=t), rhs=floats(2, 4, 2, dtype=t))
        for t in TYPES
    ),
    op("MatrixSolve", matrix=regular(3, 3), rhs=floats(3, 1), adjoint=True),
    *(op("MatrixInverse", input=regular(2, 4, 4, dtype=t), adjoint=True) for t in TYPES),
    *(
        op(name, input=x)
        for name in ["Lu", "MatrixDeterminant", "LogMatrixDeterminant"]
        for x in [*(regular(2, 4, 4, dtype=t) for t in [tf.float32, tf.float64]), regular(1, 1)]
    ),
    *(
        op(name, input=x)
        for name in ["MatrixDeterminant", "LogMatrixDeterminant"]
        for x in [RANK_ONE, regular(3, 3, dtype=tf.complex64), EMPTY]
    ),
    op("MatrixDeterminant", input=np.diag(array([1e30, 1e30, 1e-30, 1e-30]))),
    op("Lu", input=regular(3, 3), output_idx_type=tf.int64),
    *(op(name, input=EMPTY) for name in ["Cholesky", "MatrixInverse", "Lu", "Qr"]),
    *(op("Qr", input=floats(*s), full_matrices=full) for s in SHAPES for full in [False, True]),
    op("Qr", input=floats(4, 3, dtype=tf.complex64)),
    op("Qr", input=array([[0.0, 1], [0, 2], [0, 3]])),
    *(function("eigen", eigen, floats(2, n, n, dtype=t)) for n in [1, 2, 5, 8] for t in TYPES),
    function("eigen", eigen, array(np.eye(3), tf.float32)),
    function("eigen", eigen, array([[0.0, 1], [1, 0]])),
    function("eigenvalues", tf.linalg.eigvalsh, floats(64, 64))
    .like(lambda x: np.linalg.eigvalsh(x.astype("float64")).astype("float32"))
    .within(1e-6),
    *(function("singular", singular, floats(*s), full) for s in SHAPES for full in [False, True]),
    *(function("singular", singular, floats(3, 4, dtype=t), True) for t in TYPES[1:]),
    *(
        function("singular", singular, x, False)
        for x in [RANK_ONE, RANK_ONE * 0, floats(3, 3) * 1e30]
    ),
    function("singular_values", tf.linalg.svd, floats(20, 15), compute_uv=False),
    *(
        op(
            "MatrixSolveLs",
            matrix=floats(rows, columns),
            rhs=floats(rows, 2),
            l2_regularizer=array(0.1, tf.float64),
            fast=fast,
        ).within(1e-4)
        for rows, columns in [(5, 3), (3, 5)]
        for fast in [True, False]
    ),
    *(
        op(
            "TridiagonalSolve", diagonals=floats(2, 3, n, dtype=t), rhs=floats(2, n, 2, dtype=t)
        ).within(1e-4)
        for n in [1, 2, 6]
        for t in [tf.float32, tf.complex64]
    ),
    op("TridiagonalSolve", diagonals=array([[1.0, 9], [0, 1], [9, 2]]), rhs=floats(2, 1)),
    op(
        "TridiagonalMatMul",
        superdiag=floats(2, 1, 4),
        maindiag=floats(2, 1, 4),
        subdiag=floats(2, 1, 4),
        rhs=floats(2, 4, 3),
    ),
    *(function("eig", general_eigen, floats(2, 4, 4, dtype=t)).within(1e-4) for t in TYPES),
    function("eig", general_eigen, array(np.roll(np.eye(3), 1, 0) + np.diag([0, 0, 0.5]))),
    function("eigvals", tf.linalg.eigvals, floats(5, 5, dtype=tf.complex128)),
    op("Eig", input=EMPTY, Tout=tf.complex64),
    *(op("MatrixSquareRoot", input=regular(2, 5, 5, dtype=t)).within(1e-4) for t in TYPES),
    op("MatrixSquareRoot", input=array([[4.0, 1], [0, 4]])),
    *(
        op(
            "TridiagonalSolve", diagonals=x, rhs=floats(x.shape[-1], 2), perturb_singular=True
        ).within(1e-4)
        for x in [floats(3, 5), array([[1.0, 0, 0], [1, 1, 2], [0, 1, 0]])]
    ),
]
