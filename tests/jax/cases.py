"""The JAX functions that compare.py exports, each with its arguments."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import jax.scipy.linalg
import jax.scipy.special
import numpy as np
from jax import lax
from jax.experimental import sparse

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_embedded_constants_max_bytes", sys.maxsize)


@dataclass(frozen=True)
class Case:
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    donated: tuple[int, ...] = ()
    is_exact: bool = False
    forms: str = ""  # A pattern for those to check, if some are refused or too slow to compile.


CASES: dict[str, Case] = {}
RANDOM = np.random.default_rng(0)
KEY = np.array([7, 42], np.uint32)


def case(*arguments: Any, **options: Any) -> Callable[[Callable[..., Any]], None]:
    def register(function: Callable[..., Any]) -> None:
        CASES[function.__name__] = Case(function, arguments, **options)

    return register


def normal(*shape: int, dtype: Any = np.float32) -> np.ndarray:
    values = RANDOM.standard_normal(shape)
    if np.issubdtype(dtype, np.complexfloating):
        return np.asarray(values + 1j * RANDOM.standard_normal(shape), dtype)
    return np.asarray(values, dtype)


def integers(limit: int, *shape: int) -> np.ndarray:
    return RANDOM.integers(0, limit, shape, np.int32)


def adjoint(a: Any) -> Any:
    return a.conj().swapaxes(-1, -2)


def definite(*shape: int, dtype: Any = np.float32) -> np.ndarray:
    a = normal(*shape, dtype=dtype)
    return a @ adjoint(a) + np.eye(shape[-1], dtype=dtype)


@case({"layers": [{"w": normal(5, 8), "b": normal(8)}, {"w": normal(8, 3)}]}, normal(4, 5))
def grad(params: Any, x: Any) -> Any:
    def loss(params: Any) -> Any:
        first, second = params["layers"]
        logits = jax.nn.gelu(x @ first["w"] + first["b"], approximate=False) @ second["w"]
        return -jax.nn.log_softmax(logits)[:, 0].mean()

    value, gradient = jax.value_and_grad(loss)(params)
    return {"loss": value, "gradient": gradient}


@case(normal(3, 7, 2), integers(7, 3, 4), normal(3, 4, 2))
def vmap(tables: Any, indices: Any, updates: Any) -> Any:
    def one(table: Any, index: Any, update: Any) -> Any:
        window = lax.dynamic_slice_in_dim(table, index[0], 3)
        return table[index], table.at[index].add(update), window, jnp.argmax(table, axis=0)

    return jax.vmap(one)(tables, indices, updates), jax.vmap(one, (2, None, 2))(
        tables, indices[0] % 3, jnp.resize(updates, (4, 7, 2))
    )


@case(normal(4, 4) / 2, normal(4), normal(20, 4))
def scan(w: Any, h: Any, xs: Any) -> Any:
    def run(w: Any) -> Any:
        last, all_steps = lax.scan(lambda h, x: (jnp.tanh(w @ h + x),) * 2, h, xs)
        return last.sum(), all_steps

    return jax.grad(run, has_aux=True)(w), jnp.cumsum(xs, 0), lax.cummax(xs, 1, reverse=True)


@case(normal(5), np.int32(1))
def cond(x: Any, index: Any) -> Any:
    y = lax.cond(x.sum() > 0, lambda: x * 2, lambda: jnp.sin(x))
    branches = [lambda v: v + x, lambda v: v * y, lambda v: -v]
    return y, [lax.switch(index + offset, branches, y) for offset in (-5, 0, 1)]


@case(np.int32(27), normal(3))
def while_loop(n: Any, x: Any) -> Any:
    def step(state: Any) -> Any:
        n, count, y = state
        return jnp.where(n % 2 == 0, n // 2, 3 * n + 1), count + 1, y / 2 + x

    nested = lax.fori_loop(0, n, lambda i, a: lax.fori_loop(0, i, lambda _, b: b + x, a), x)
    return lax.while_loop(lambda state: state[0] != 1, step, (n, 0, x)), nested


@case(normal(3, 200), np.array([1, np.nan, -0.0, 0, -np.inf, 1], np.float32), is_exact=True)
def sort(x: Any, odd: Any) -> Any:
    ranked = jnp.sort(x), jnp.argsort(x, axis=0), jnp.sort(odd), jnp.argsort(odd)
    best = lax.top_k(x, 3), lax.top_k(x, 11), lax.top_k(odd, 6)
    return ranked, best, lax.approx_max_k(x, 4), lax.approx_min_k(x, 2, reduction_dimension=0)


@case(normal(2, 12), normal(4, 6, dtype=np.complex128))
def fft(x: Any, z: Any) -> Any:
    spectrum = jnp.fft.rfft(x)
    return spectrum, jnp.fft.irfft(spectrum * spectrum), jnp.fft.fft2(z), jnp.fft.ifft(z)


@case(KEY, is_exact=True)
def random_bits(data: Any) -> Any:
    keys = jax.random.split(jax.random.fold_in(jax.random.wrap_key_data(data), 3), 6)
    other = jax.random.wrap_key_data(jnp.tile(data, 2), impl="rbg")
    return (
        jax.random.bits(keys[0], (3, 5), np.uint32),
        jax.random.uniform(keys[1], (7,), np.float32),
        jax.random.uniform(keys[2], (2, 3), np.float64),
        jax.random.randint(keys[3], (9,), -4, 100),
        jax.random.bernoulli(keys[4], 0.3, (16,)),
        jax.random.permutation(keys[5], 10),
        [jax.random.bits(other, (3, 3), dtype) for dtype in (np.uint8, np.uint32, np.uint64)],
    )


@case(KEY, normal(4, 6))
def random_sampling(data: Any, logits: Any) -> Any:
    key = jax.random.wrap_key_data(data)
    return (
        jax.random.normal(key, (50,), np.float32),
        jax.random.truncated_normal(key, -1, 2, (5,)),
        jax.random.categorical(key, logits),
        jax.random.gamma(key, jnp.exp(logits[0]), dtype=np.float32),
    )


@case(normal(2, 5, 5), normal(2, 5, 3), normal(4, 3, dtype=np.complex128))
def solve(a: Any, b: Any, z: Any) -> Any:
    real = jnp.linalg.solve(a, b), jnp.linalg.inv(a), jnp.linalg.slogdet(a)
    return real, jax.scipy.linalg.lu(z), jnp.linalg.solve(z[:3], z[3])


@case(definite(2, 4, 4), normal(2, 4, 3), definite(3, 3, dtype=np.complex128))
def cholesky(a: Any, b: Any, z: Any) -> Any:
    factor = jnp.linalg.cholesky(a)
    solved = jax.scipy.linalg.cho_solve((factor, True), b)
    from_right = lax.linalg.triangular_solve(z, z, transpose_a=True, conjugate_a=True)
    return factor, solved, jnp.linalg.cholesky(z, upper=True), from_right, jnp.linalg.cholesky(-a)


@case(normal(2, 5, 3), normal(3, 4, dtype=np.complex128))
def qr(a: Any, z: Any) -> Any:
    return jnp.linalg.qr(a), jnp.linalg.qr(a, mode="complete"), jnp.linalg.qr(z)


# A vector's sign is arbitrary, so these compare what does not depend on it.
@case(definite(2, 5, 5), normal(4, 4, dtype=np.complex128))
def eigh(a: Any, z: Any) -> Any:
    values, vectors = jnp.linalg.eigh(a)
    w, v = jnp.linalg.eigh(z, UPLO="U", symmetrize_input=False)
    return values, jnp.abs(vectors), w, (v * w) @ adjoint(v)


@case(normal(2, 5, 3), normal(3, 4, dtype=np.complex128))
def svd(a: Any, z: Any) -> Any:
    u, s, vt = jnp.linalg.svd(a)
    rebuilt = (u[..., :3] * s[..., None, :]) @ vt
    return s, rebuilt, adjoint(u) @ u, jnp.linalg.pinv(z), jnp.linalg.svd(z, compute_uv=False)


@case(normal(6), normal(6) + 4, normal(6), normal(6, 2))
def tridiagonal(lower: Any, main: Any, upper: Any, b: Any) -> Any:
    return lax.linalg.tridiagonal_solve(lower.at[0].set(0), main, upper.at[-1].set(0), b)


# The order of eigenvalues and the phases of vectors are free, so these leave them out.
def in_order(values: Any) -> Any:
    return jnp.take_along_axis(values, jnp.argsort(values.real + values.imag / 7), -1)


@case(normal(2, 5, 5), normal(4, 4, dtype=np.complex128), normal(1, 1), forms="pretty|xla")
def eig(a: Any, z: Any, single: Any) -> Any:
    values, vectors = jnp.linalg.eig(a)
    rebuilt = (vectors * values[:, None]) @ jnp.linalg.inv(vectors)
    slope = jax.grad(lambda z: jnp.abs(jnp.linalg.eigvals(z)).max())(z)
    roots = in_order(jnp.roots(a[0, 0], strip_zeros=False))
    return in_order(values), rebuilt.real, slope, roots, tuple(jnp.linalg.eig(single)), jnp.poly(z)


@case(
    normal(5, 5, dtype=np.float64),
    definite(3, 3) + normal(3, 3) / 4,
    normal(5, 3),
    forms="portable",
)
def schur(a: Any, b: Any, c: Any) -> Any:
    form, vectors = jax.scipy.linalg.rsf2csf(*jax.scipy.linalg.schur(a))
    wide = a, b.astype(a.dtype), c.astype(a.dtype)
    return (
        (vectors @ form @ adjoint(vectors)).real,
        jax.scipy.linalg.sqrtm(a + 5 * jnp.eye(5)).real,
        jax.scipy.linalg.funm(b, jnp.sin).real,
        [jax.scipy.linalg.solve_sylvester(*wide, method=way) for way in ("schur", "eigen")],
    )


@case(
    normal(2, 5, 3),
    normal(3, 4, dtype=np.complex128),
    normal(67, 70, dtype=np.float64),
    forms="pretty",
)
def pivoted_qr(a: Any, z: Any, large: Any) -> Any:
    return [jax.scipy.linalg.qr(x, pivoting=True) for x in (a, z, large)]


@case(normal(3, 2, 6), normal(2, 6, 2), np.array([[0.0, 1, 0], [1, 1, 2], [1, 0, 0]]))
def perturbed_solve(diagonals: Any, b: Any, singular: Any) -> Any:
    lower, main, upper = diagonals
    regular = lower.at[:, 0].set(0), main, upper.at[:, -1].set(0), b
    systems = regular, (*singular, jnp.arange(3.0)[:, None])
    return [lax.linalg.tridiagonal_solve(*system, perturb_singular=True) for system in systems]


@case(normal(6, 5) * (RANDOM.random((6, 5)) < 0.3), normal(5), normal(5, 3))
def sparse_products(a: Any, x: Any, y: Any) -> Any:
    padded = sparse.BCSR.fromdense(a.at[2].set(0), nse=20)
    return padded @ x, padded @ y


@case(normal(2, 6, dtype=np.complex64), normal(3, 6, dtype=np.complex128))
def complex_extras(z: Any, w: Any) -> Any:
    return lax.atan2(z[0], z[1]), lax.clamp(w[0], w[1], w[2]), lax.max(w[0], w[1])


# XLA skips a narrowing that is widened again, unless a barrier stands between.
def narrowed(x: Any, dtype: Any) -> Any:
    return lax.optimization_barrier(x.astype(dtype))


@case(*np.mgrid[-8:8, -8:8].astype(np.int8), is_exact=True, forms="mlir|jax")
def narrow_integers(x: Any, y: Any) -> Any:
    binary = [lax.add, lax.sub, lax.mul, lax.div, lax.rem, lax.max, lax.shift_left, lax.lt, lax.dot]
    results = []
    for dtype in (jnp.int4, jnp.uint4):
        p, q = narrowed(x, dtype), narrowed(y, dtype)
        results += [-p, ~p, *(f(p, q) for f in binary)]
        results += [lax.bitcast_convert_type((p + q).reshape(-1, 2), np.int8)]
        results += [lax.bitcast_convert_type(x.astype(np.int16) * 999, dtype)]
    results += [narrowed(x, dtype) * narrowed(y, dtype) for dtype in (jnp.int2, jnp.uint2)]
    return [lax.optimization_barrier(result).astype(np.int8) for result in results]


@case(normal(2, 40) * np.logspace(-4, 2, 40, dtype=np.float32), is_exact=True, forms="mlir|jax")
def small_floats(x: Any) -> Any:
    names = ["e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz", "e4m3b11fnuz", "e4m3", "e3m4"]
    results = []
    for dtype in [*(getattr(jnp, f"float8_{name}") for name in names), jnp.float4_e2m1fn]:
        p, q = narrowed(x, dtype)
        results += [p, p * q, lax.max(p, np.linspace(-2, 2, 40).astype(dtype)), p + dtype(1.5)]
    return [lax.optimization_barrier(result).astype(np.float32) for result in results]


@case(RANDOM.uniform(0.05, 0.95, 9).astype(np.float32), normal(9, dtype=np.complex128))
def special(x: Any, z: Any) -> Any:
    both = [lax.asin, lax.acos, lax.atan, lax.asinh, lax.atanh, lax.sinh, lax.cosh, lax.square]
    real = [lax.erf, lax.erfc, lax.erf_inv, lax.lgamma, lax.digamma, lax.bessel_i1e, lax.cbrt]
    return (
        [(function(x), function(z)) for function in both],
        [function(x) for function in real],
        (lax.acosh(1 + x), lax.acosh(z), lax.zeta(1 + x, x), lax.nextafter(x, x[::-1])),
        (jax.scipy.special.polygamma(2, x), lax.reduce_precision(x * 1e5, 5, 3)),
    )


@case(normal(3, 4), normal(4, 2), integers(100, 3, 4).astype(np.int8))
def miscellany(x: Any, y: Any, small: Any) -> Any:
    scaled = lax.composite(lambda v, factor: v * factor, name="example.scale")(x, factor=3.0)
    mesh = jax.make_mesh((1,), ("all",), axis_types=(jax.sharding.AxisType.Auto,))
    sharding = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("all"))
    placed = lax.with_sharding_constraint(lax.optimization_barrier(scaled), sharding)
    wide = jnp.dot(x.astype(jnp.bfloat16), y.astype(jnp.bfloat16), preferred_element_type="float32")
    exact = jnp.dot(small, small.T, preferred_element_type=np.int32)
    return placed, wide, exact, jnp.dot(x, y, precision="highest"), jax.checkpoint(jnp.sin)(x)


@case(normal(8, 4), normal(4), np.int32(5), donated=(0,))
def donation(cache: Any, row: Any, position: Any) -> Any:
    return cache @ row, cache.at[position].set(row)


class Cnn(nn.Module):
    @nn.compact
    def __call__(self, x: Any) -> Any:
        x = nn.BatchNorm(use_running_average=True)(nn.Conv(8, (3, 3))(x))
        x = nn.max_pool(nn.relu(x), (2, 2), (2, 2))
        x = nn.Conv(8, (3, 3), strides=2, feature_group_count=8)(x)
        x = nn.avg_pool(nn.ConvTranspose(4, (3, 3), strides=(2, 2))(x), (2, 2), (2, 2))
        return nn.softmax(nn.Dense(10)(x.reshape(len(x), -1)))


class TransformerBlock(nn.Module):
    @nn.compact
    def __call__(self, tokens: Any) -> Any:
        x = nn.Embed(50, 16)(tokens)
        attention = nn.MultiHeadDotProductAttention(num_heads=4)
        x += attention(nn.LayerNorm()(x), mask=nn.make_causal_mask(tokens))
        return x + nn.Dense(16)(nn.gelu(nn.Dense(64)(nn.LayerNorm()(x))))


def add_model(name: str, model: nn.Module, x: np.ndarray) -> Any:
    shapes = jax.eval_shape(model.init, jax.random.key(0), x)
    weights = jax.tree.map(lambda leaf: normal(*leaf.shape) / 4, shapes)
    if "batch_stats" in weights:
        weights["batch_stats"] = jax.tree.map(np.abs, weights["batch_stats"])
    CASES[name] = Case(lambda x: model.apply(weights, x), (x,))
    return weights


IMAGES = normal(2, 12, 12, 3)
CNN_WEIGHTS = add_model("flax_cnn", Cnn(), IMAGES)
add_model("transformer_block", TransformerBlock(), integers(50, 2, 6))


@case(CNN_WEIGHTS, IMAGES)
def flax_cnn_grad(weights: Any, images: Any) -> Any:
    return jax.grad(lambda w: jnp.log(Cnn().apply(w, images))[:, 0].sum())(weights)["params"]


# Large enough for a CPU's routines.
@case(normal(3, 11, 11, dtype=np.float64), normal(3, 9, 14), definite(13, 13), forms="pretty|hlo")
def routines(square: Any, wide: Any, spd: Any) -> Any:
    def rebuilt(a: Any, full: bool) -> Any:
        u, s, vt = jnp.linalg.svd(a, full_matrices=full)
        return (u[..., :9] * s[..., None, :]) @ vt[..., :9, :], adjoint(vt) @ vt

    def step(a: Any, _: None) -> Any:
        return (a + jnp.linalg.inv(a)) / 2, jnp.linalg.eigvalsh(a)

    known = jnp.linalg.inv(jnp.eye(13) * 3 + jnp.tri(13))
    factor = jnp.linalg.cholesky(spd, upper=True)
    solves = [
        lax.linalg.triangular_solve(factor, spd, left_side=left, transpose_a=turned)
        for left in (False, True)
        for turned in (False, True)
    ]
    return (
        [rebuilt(a, full) for a in (wide, adjoint(wide)) for full in (False, True)],
        [jnp.linalg.qr(a, mode="complete") for a in (wide, adjoint(wide))],
        [lax.linalg.lu(a) for a in (wide, adjoint(wide))],
        jax.grad(lambda a: jnp.linalg.slogdet(a)[1].sum() + jnp.linalg.cond(a).sum())(square),
        jax.grad(lambda a: (jnp.linalg.eigh(a)[1] ** 4).sum())(square),
        (jnp.linalg.det(square), jnp.linalg.matrix_rank(adjoint(wide) @ wide)),
        (lax.scan(step, spd, length=3), known @ spd, solves, jnp.linalg.cholesky(-spd)),
    )
