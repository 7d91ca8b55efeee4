"""usage: tools/jax-python tests/jax/symbolic.py KILN [NAME...]

Exports functions with symbolic shapes, fixes those with --dim, and compares kiln with JAX.
"""

import sys
import tempfile
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from cases import KEY, normal
from compare import mismatch, run_text
from jax import lax

SIZES = [{"b": 3, "n": 5}, {"b": 4, "n": 2}]
CASES = {}


def case(*shapes):
    def register(function):
        CASES[function.__name__] = (function, shapes)

    return register


@case("b, n", "n, 4")
def layers(x, w):
    y = jax.nn.softmax(jax.nn.gelu(x @ w, approximate=False))
    gradient = jax.grad(lambda w: jnp.mean(jnp.tanh(x @ w)))(w)
    return y, gradient, x.std(0), jnp.argmax(x, 1), jnp.arcsin(jnp.tanh(x)), jnp.sinh(x)


@case("2*b + 1, n", "b*n, b^2, floordiv(n, 2) + mod(b, 3), max(b, n)")
def formulas(x, y):
    return x.reshape(-1)[1:], y.sum((1, 3)), jnp.arange(x.shape[0]) * x.shape[1]


@case("b, n")
def movement(x):
    b, n = x.shape
    joined = jnp.concatenate([x, x[::-1], jnp.eye(n, dtype=x.dtype)])
    padded = lax.pad(x, np.float32(7), [(n, -1, 0), (0, b, b)])
    rolled = jnp.roll(x, 1, 0), jnp.tile(x, (2, b)), jnp.tril(x), jnp.repeat(x, 2, 1)
    return joined, padded, rolled, x[1:, ::2], x.at[-1].add(1), lax.slice(x, (0, 1), (b, n))


@case("b, n")
def indexing(x):
    start = jnp.argmax(x[:, 0])
    window = lax.dynamic_slice(jnp.tile(x, (2, 1)), (start + 3, start), x.shape)
    gradient = jax.grad(lambda x: jnp.sin(x[jnp.array([0, 1, 0])]).sum())(x)
    return window, x[start], gradient, jnp.take_along_axis(x, jnp.argsort(x, 1), 1)


@case("b, n", "n")
def loops(xs, h):
    def step(h, x):
        h = lax.cond(x[0] > 0, lambda: jnp.tanh(h + x), lambda: h / h.shape[0])
        return h, h * 2

    grown = lax.while_loop(lambda h: jnp.abs(h).sum() < 100, lambda h: h + jnp.ones_like(h), h)
    gradient = jax.grad(lambda h: lax.scan(step, h, xs)[1].sum())(h)
    by_size = lax.cond(jnp.asarray(xs.shape[0]) > 3, lambda: h, lambda: -h)
    return lax.scan(step, h, xs, reverse=True), grown, gradient, by_size


@case("b, n + 3, n + 4, 2", "3, 3, 2, 4")
def windows(x, w):
    def pooled(x):
        return lax.reduce_window(x, -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "SAME")

    layout = ("NHWC", "HWIO", "NHWC")
    convolved = lax.conv_general_dilated(x, w, (2, 2), "SAME", dimension_numbers=layout)
    wide = lax.reduce_window(x, 0.0, lax.add, (1, x.shape[1] - 2, 1, 1), (1, 1, 1, 1), "VALID")
    gradient = jax.grad(lambda x: pooled(x).sum())(x)
    return pooled(convolved), gradient, wide, jnp.cumsum(x, 1)


@case("b, n + 2")
def ranking(x):
    k = x.shape[1] - 1
    best = lax.top_k(x, 2), lax.top_k(x, k), lax.approx_max_k(x, 2), lax.approx_min_k(x, k)
    return best, jnp.sort(x, 0)


@case("b, n")
def random(x):
    key = jax.random.wrap_key_data(KEY)
    state = jnp.tile(KEY, 2)
    bits = lax.rng_bit_generator(state, x.shape, algorithm=lax.RandomAlgorithm.RNG_PHILOX)
    return (
        jax.random.normal(key, x.shape, x.dtype),
        jax.random.split(key, x.shape[0]).shape[0],
        bits,
    )


@case("b, n, n", "b, n, 2")
def linear_algebra(a, y):
    positive = a @ a.mT + jnp.eye(a.shape[-1], dtype=a.dtype)
    q, r = jnp.linalg.qr(a)
    factors = jnp.linalg.cholesky(positive), q @ r, jnp.linalg.eigvalsh(positive)
    values = jnp.linalg.svd(a, compute_uv=False)
    return jnp.linalg.solve(positive, y), factors, values, jnp.linalg.slogdet(positive)


@case("b, 8")
def transforms(x):
    return jnp.fft.rfft(x), x.view(jnp.uint8), jax.scipy.special.gammaln(jnp.abs(x) + 2)


def dimension(formula, sizes):
    functions = {"floordiv": lambda x, y: x // y, "mod": lambda x, y: x % y}
    return eval(str(formula).replace("^", "**"), functions, dict(sizes))


def problems_of(kiln, function, shapes, folder):
    scope = jax.export.SymbolicScope()
    shapes = [jax.export.symbolic_shape(shape, scope=scope) for shape in shapes]
    specifications = [jax.ShapeDtypeStruct(shape, np.float32) for shape in shapes]
    exported = jax.export.export(jax.jit(function))(*specifications)
    names = {name for name in SIZES[0] if f"dimension variable '{name}'" in exported.mlir_module()}
    for sizes, file in zip(SIZES, ["f.mlir", "f.mlirbc"], strict=True):
        arguments = [normal(*(dimension(d, sizes) for d in shape)) for shape in shapes]
        flags = [f"--dim={name}:{sizes[name]}" for name in names]
        program = exported.mlir_module() if file == "f.mlir" else exported.mlir_module_serialized
        results = run_text(kiln, folder, file, program, arguments, flags)
        if isinstance(results, str):
            yield f"{file}: {results}"
            continue
        expected = jax.tree.leaves(jax.jit(function)(*arguments))
        for i, (got, want) in enumerate(zip(results, expected, strict=True)):
            if problem := mismatch(got, np.asarray(want), False):
                yield f"{file}: result {i}: {problem}"


def main():
    failed = 0
    for name in sys.argv[2:] or CASES:
        with tempfile.TemporaryDirectory() as folder:
            problems = list(problems_of(Path(sys.argv[1]).resolve(), *CASES[name], Path(folder)))
        print(name, *(problems or ["matches"]), sep="\n  " if problems else " ", flush=True)
        failed += bool(problems)
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
