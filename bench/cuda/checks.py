"""Small programs for what only a real GPU shows: ptxas's code, libdevice and the libraries.

Each takes arrays of the shapes that its defaults give, with normal values.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

Results = list[Any]


def mathematics(x: Any = (1000,)) -> Results:
    results = []
    for y in (x, x.astype(jnp.float64)):
        positive = jnp.abs(y) + 0.5
        anywhere = [jnp.sin, jnp.cos, jnp.tanh, jnp.exp, jnp.expm1, jnp.cbrt, jnp.round, jnp.floor]
        results += [f(y) for f in [*anywhere, lax.erf, lax.erfc, lax.logistic]]
        results += [f(positive) for f in (jnp.log, jnp.log1p, jnp.sqrt, lax.rsqrt, lax.lgamma)]
        results += [positive**y, y / positive, jnp.fmod(y, positive), jnp.arctan2(y, positive)]
        results += [jnp.tan(y / 8), jnp.abs(jnp.exp(lax.complex(y, positive)))]
    return results


def types(x: Any = (33, 31)) -> Results:
    whole = (x * 1024).astype(jnp.int32)
    wide, small = whole.astype(jnp.int64) << 33, whole.astype(jnp.int8)
    results = [x.astype(narrow).astype(x.dtype) for narrow in (jnp.float16, jnp.bfloat16)]
    results += [wide // (whole | 1), small * small, lax.clz(whole), lax.population_count(wide)]
    return [*results, x > 0, whole @ whole.T, jax.random.bits(jax.random.key(1), (99,), "uint32")]


def reductions(x: Any = (37, 1500), y: Any = (300_001,)) -> Results:
    results = [f(x, axis) for f in (jnp.sum, jnp.max, jnp.argmax) for axis in (0, 1)]
    results += [jax.nn.softmax(x), jax.nn.standardize(x[:, :20]), (x > 3).any(1), x.cumsum(1)]
    return [*results, jnp.square(y).sum(), y.argmin(), x.astype(jnp.float64).var(1)]


def movement(x: Any = (70, 65), y: Any = (5000,)) -> Results:
    rows = (jnp.abs(y) * 20).astype(jnp.int32)
    results = [x.T, x[rows[:99]], jnp.pad(x[::-2], 3), jnp.concatenate([x, -x], 1)]
    results += [
        jnp.zeros(70, y.dtype).at[rows].add(y),
        jnp.zeros(70, rows.dtype).at[rows].max(rows),
    ]
    results += [lax.dynamic_update_slice(x, x[:3, :4], (rows[0], rows[1]))]
    return [*results, jnp.sort(y), jnp.argsort(x, 0), *lax.top_k(x, 5)]


def rows(x: Any = (9, 1000), y: Any = (1, 20_000), z: Any = (130, 12)) -> Results:
    results = [f(a) for f in (jax.nn.softmax, jax.nn.standardize) for a in (x, y, z, x[:, :333])]
    results += [jax.nn.log_softmax(x.astype(jnp.float64)), jax.nn.logsumexp(2 * x, 1)]
    results += [jax.nn.softmax(z, 0), jax.nn.standardize(y.reshape(2, 1000, 10), 1)]
    coarse = (x * 4).astype(jnp.int8)
    return [*results, *lax.top_k(coarse, 5), *lax.top_k(y, 40), *lax.top_k(z, 2), jnp.sort(x)]


def vectors(x: Any = (1, 34, 32, 64)) -> Results:
    """Whole numbers keep the bundle small. The concatenation has the bytes stored."""
    y, small = x.ravel(), jnp.concatenate([(x * 2).astype(jnp.int8)] * 4, 3)
    results = [jnp.floor(y[1:] + y[:-1]), y > 0, small * small[:, ::-1]]
    x = jnp.floor(x)
    results += [jnp.pad(x, ((0, 0), (1, 1), (1, 1), (4, 8))), jnp.concatenate([x, -x], 3)]
    return [*results, lax.reduce_window(x, -jnp.inf, lax.max, (1, 3, 3, 1), (1,) * 4, "SAME")]


def narrow_scatters(y: Any = (5000,)) -> Results:
    places, values = (jnp.abs(y) * 20).astype(jnp.int32), (y * 32).astype(jnp.int16)
    results = [jnp.zeros(71, t).at[places].add(values.astype(t)) for t in (jnp.int8, jnp.int16)]
    results += [jnp.zeros(71, jnp.float16).at[places].max(y.astype(jnp.float16)).astype(y.dtype)]
    return [*results, jnp.zeros(71, bool).at[places].max(y > 2)]


def products(a: Any = (3, 50, 70), b: Any = (3, 70, 30)) -> Results:
    results = [a @ b, jnp.einsum("bij,bkj->bik", a, a[::-1]), a[0].T @ a[1], a[0] @ b[0, :, 0]]
    square = a[0] @ a[0].T + 50 * jnp.eye(50, dtype=a.dtype)
    return [*results, a.astype(jnp.float64) @ b, jnp.linalg.solve(square, a[1])]


def convolutions(x: Any = (2, 14, 14, 8), w: Any = (3, 3, 8, 16)) -> Results:
    def convolve(x: Any, w: Any, stride: int = 1, **options: Any) -> Any:
        layout = ("NHWC", "HWIO", "NHWC")
        return lax.conv_general_dilated(
            x, w, [stride] * 2, "SAME", dimension_numbers=layout, **options
        )

    def loss(x: Any, w: Any) -> Any:
        window = (1, 2, 2, 1)
        pooled = lax.reduce_window(convolve(x, w, 2), -jnp.inf, lax.max, window, window, "VALID")
        return jnp.square(pooled).mean()

    results = [convolve(x, w), convolve(x, w, 2), convolve(x, w, rhs_dilation=(2, 3))]
    results += [convolve(x, w[:, :, : 8 // n], feature_group_count=n) for n in (2, 8)]
    results += [convolve(x.astype(jnp.float64), w.astype(jnp.float64))]
    results += [lax.conv(x[None], w[None, :2], (1, 1, 1), "VALID")]
    return [*results, *jax.grad(loss, (0, 1))(x, w)]


def attention(
    x: Any = (2, 300, 8, 64), y: Any = (3, 37, 3, 10), z: Any = (40, 70, 4, 128)
) -> Results:
    attend, keys, values = jax.nn.dot_product_attention, x[:, :, :2], x[:, :, 2:4]
    results = [attend(x, keys, values, is_causal=True), attend(x, x[::-1], -x)]
    results += [attend(y, y[::-1], -y, bias=y[:1, None, :, :1, 0])]
    return [*results, attend(z, z[::-1], -z), attend(z[..., :32], z[..., 32:64], z[..., 96:])]


def narrow_products(a: Any = (3, 50, 70), b: Any = (3, 70, 30), x: Any = (2, 8, 9, 9)) -> Results:
    """The operands are rounded alike everywhere, and their products are exact in f32."""
    results = []
    for narrow in (jnp.float16, jnp.bfloat16):
        left, right, image = (array.astype(narrow) for array in (a, b, x))
        pairs = [(left, right), (left[1, :, 1:], right[1, 1:]), (left[0].T, left[1])]
        results += [jnp.matmul(p, q, preferred_element_type=a.dtype) for p, q in pairs]
        taps = image[:, :, :3, :3]
        results += [lax.conv(image, taps, (1, 1), "SAME", preferred_element_type=a.dtype)]
    return results


def control_flow(x: Any = (16, 16)) -> Results:
    def halve(y: Any) -> Any:
        return lax.cond(y.sum() > 0, lambda: y / 2, lambda: -y / 2)

    small = lax.while_loop(lambda y: jnp.abs(y).max() > 0.01, halve, x)
    chosen = lax.switch(x.argmax() % 3, [jnp.abs, jnp.negative, jnp.square], x)
    return [small, chosen, lax.scan(lambda h, row: (jnp.tanh(h @ x / 8 + row), h), x[0], x)[1]]


def recurrence(x: Any = (9, 5, 450), w: Any = (150, 450)) -> Results:
    """Loops of one launch: weights in registers, shared memory and the cache, and scalars."""

    def gru(h: Any, projected: Any) -> tuple[Any, Any]:
        gates = jax.nn.sigmoid(projected[:, :300] + h @ (w[:, :300] / 12))
        new = jnp.tanh(projected[:, 300:] + (gates[:, :150] * h) @ (w[:, 300:] / 12))
        return h + gates[:, 150:] * (new - h), h

    def swing(_: Any, state: tuple[Any, Any]) -> tuple[Any, Any]:
        return state[0] + state[1] / 64, state[1] - jnp.tanh(state[0]) / 64

    results = list(lax.scan(gru, x[0, :, :150], x, reverse=True))
    results += [lax.while_loop(lambda y: y.max() > 0.01, lambda y: y / (1.5 + y * y), w[0])]
    return results + [lax.fori_loop(0, 50, swing, (y, -y))[0] for y in (w, w[0, 0])]


CHECKS: list[Callable[..., Results]] = [
    mathematics,
    types,
    reductions,
    movement,
    rows,
    vectors,
    narrow_scatters,
    products,
    convolutions,
    attention,
    narrow_products,
    control_flow,
    recurrence,
]
