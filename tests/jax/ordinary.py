"""Ordinary functions of JAX, for sweep.py. Each takes two 4 by 4 arrays, x and y, whose real
elements lie between 0.1 and 0.9."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import jax.scipy as jsp
from jax import lax, nn, random

Function = Callable[[Any, Any], Any]


def of_one(module: Any, names: str) -> dict[str, Function]:
    """Leaves out what this release of JAX lacks."""
    found = {name: getattr(module, name) for name in names.split() if hasattr(module, name)}
    return {f"{module.__name__}.{name}": lambda x, _, f=f: f(x) for name, f in found.items()}


def of_two(module: Any, names: str) -> dict[str, Function]:
    found = {name: getattr(module, name) for name in names.split() if hasattr(module, name)}
    return {f"{module.__name__}.{name}": f for name, f in found.items()}


def key_of(x: Any) -> Any:
    return random.key((x[0, 0].real * 100).astype(jnp.int32))


def samplers(names: str, *parameters: float) -> dict[str, Function]:
    def sampler(f: Any) -> Function:
        return lambda x, _: f(key_of(x), *parameters, shape=(9,), dtype=x.dtype)

    return {f"random.{name}": sampler(getattr(random, name)) for name in names.split()}


def square(x: Any) -> Any:
    return x + 3 * jnp.eye(4, dtype=x.dtype)


def definite(x: Any) -> Any:
    return square(x @ x.conj().T)


def whole(x: Any) -> Any:
    return (x.real * 4).astype(jnp.int32)


def spread(x: Any, dtype: Any) -> Any:
    return whole(x).astype(dtype) * jnp.asarray(jnp.iinfo(dtype).max // 2 - 12, dtype)


def error_of_product(x: Any, y: Any) -> Any:
    x, y = (v.astype(jnp.promote_types(v.dtype, jnp.float32)) for v in (x, y))
    return lax.fma(x, y, -lax.optimization_barrier(x * y)) / jnp.finfo(x.dtype).eps


def pool(x: Any, start: float, operation: Any) -> Any:
    return lax.reduce_window(x, start, operation, (2, 2), (1, 2), "SAME")


# These are also differentiated.
SMOOTH: dict[str, Function] = {
    **of_one(
        jnp,
        """exp exp2 expm1 log log2 log10 log1p sqrt cbrt square reciprocal sin cos tan sinh cosh
        tanh arcsin arccos arctan arcsinh arctanh sinc i0 abs angle sum prod mean var std max
        median cumsum cumprod sort diff trace ptp gradient cov tril""",
    ),
    **of_two(jnp, "power divide hypot arctan2 logaddexp logaddexp2 maximum fmin fmod kron vdot"),
    **of_one(
        nn,
        """relu relu6 sigmoid softplus silu gelu elu selu celu mish squareplus hard_swish glu
        log_sigmoid leaky_relu log_softmax logsumexp log1mexp soft_sign""",
    ),
    **of_one(
        jsp.special,
        """erf erfc erfcx erfinv gammaln gamma digamma ndtr ndtri log_ndtr logit expit entr i0e i1
        i1e exp1 expi spence sici fresnel dawsn factorial""",
    ),
    **of_two(jsp.special, "betaln beta xlogy xlog1py gammainc gammaincc rel_entr poch owens_t"),
    **of_one(lax, "rsqrt cummax cumlogsumexp sinpi cospi exp2m1 log2p1 exp10 log10"),
    **of_one(jnp.fft, "fft ifft2 rfft"),
    **of_one(jsp.fft, "dct"),
    **of_one(jsp.stats.norm, "logpdf cdf logsf ppf"),
    "arccosh": lambda x, _: jnp.arccosh(x + 1),
    "exact gelu": lambda x, _: nn.gelu(x * 8 - 4, approximate=False),
    "far gammaln": lambda x, _: jsp.special.gammaln(x * 50 - 20.01),
    "zeta": lambda x, y: jsp.special.zeta(2.0, x + y),
    "polygamma": lambda x, _: jsp.special.polygamma(2, x),
    "betainc": lambda x, _: jsp.special.betainc(2.0, 3.0, x),
    "hyp1f1": lambda x, _: jsp.special.hyp1f1(2.0, 3.0, x),
    "t.logpdf": lambda x, y: jsp.stats.t.logpdf(x, y + 2),
    "polyval": lambda x, y: jnp.polyval(x[0], y),
    "interp": lambda x, y: jnp.interp(x, jnp.sort(y[0]), y[1]),
    "convolve": lambda x, y: jsp.signal.convolve2d(x, y),
    "resize": lambda x, _: jax.image.resize(x, (7, 3), "cubic"),
    # These three are centred. Otherwise their gradients cancel to a few bits in bf16, which then
    # depend on how sums are rounded.
    "standardize": lambda x, _: nn.standardize(x - x.mean(1, keepdims=True)),
    "softmax": lambda x, y: nn.softmax(x) * (y - 0.5),
    "attention": lambda x, y: nn.softmax(x @ (y - 0.5), where=jnp.tri(4, dtype=bool)) @ (y - 0.5),
    "max pool": lambda x, _: pool(x, -jnp.inf, lax.max),
    "sum pool": lambda x, _: pool(x, 0.0, lax.add),
    "top_k": lambda x, _: lax.top_k(x, 2)[0],
    "take": lambda x, y: jnp.take_along_axis(x, whole(y), 1),
    "scatter add": lambda x, y: x.at[whole(y[0])].add(y),
    "scatter max": lambda x, y: x.at[whole(y[0])].max(y),
    "scatter set": lambda x, y: x.at[jnp.argsort(y[0].real)].set(y),
    "segment_sum": lambda x, y: jax.ops.segment_sum(x, whole(y[0]), 3),
    "associative_scan": lambda x, _: lax.associative_scan(jnp.multiply, x),
    "ragged_dot": lambda x, y: lax.ragged_dot(x, jnp.stack([x, y]), jnp.array([1, 3], jnp.int32)),
    "solve": lambda x, y: jnp.linalg.solve(square(x), y),
    "det": lambda x, _: jnp.linalg.det(square(x)),
    "cholesky": lambda x, _: jnp.linalg.cholesky(definite(x)),
    "eigvalsh": lambda x, _: jnp.linalg.eigvalsh(definite(x)),
    "qr": lambda x, _: jnp.linalg.qr(square(x)),
    "lstsq": lambda x, y: jnp.linalg.lstsq(square(x), y)[0],
    "norm": lambda x, _: jnp.linalg.norm(x, 2),
    "expm": lambda x, _: jsp.linalg.expm(x),
    "cg": lambda x, y: jsp.sparse.linalg.cg(definite(x), y[0])[0],
}

OTHERS: dict[str, Function] = {
    **of_one(
        jnp,
        """sign round floor rint frexp modf signbit isinf argmax argsort nanmax nancumsum unwrap
        spacing corrcoef count_nonzero""",
    ),
    **of_two(jnp, "floor_divide copysign nextafter heaviside isclose isin"),
    **samplers("uniform normal exponential gumbel laplace logistic cauchy maxwell"),
    **samplers("gamma loggamma t chisquare pareto", 2.5),
    **samplers("beta", 2.0, 3.0),
    **samplers("truncated_normal", -1.0, 2.0),
    **samplers("binomial", 20.0, 0.4),
    "random.poisson": lambda x, _: random.poisson(key_of(x), x * 16),
    "random.dirichlet": lambda x, _: random.dirichlet(key_of(x), x + 1, dtype=x.dtype),
    "random.choice": lambda x, _: random.choice(key_of(x), x, (2,), replace=False),
    "random.orthogonal": lambda x, _: random.orthogonal(key_of(x), 3, dtype=x.dtype),
    "random.randint": lambda x, _: random.randint(key_of(x), (9,), -5, 1000),
    # Its softmax is in f32, whatever the type.
    "dot_product_attention": lambda x, y: nn.dot_product_attention(
        *(v[:, None].astype(jnp.float32) for v in (x, y, y))
    ),
    "ldexp": lambda x, y: jnp.ldexp(x, whole(y)),
    "astype bool": lambda x, _: x.astype(bool),
    "histogram": lambda x, _: jnp.histogram(x, 3),
    "searchsorted": lambda x, y: jnp.searchsorted(jnp.sort(x[0]), y),
    "unique": lambda x, _: jnp.unique(whole(x), size=4),
    "gcd": lambda x, y: jnp.gcd(whole(x), whole(y)),
    "packbits": lambda x, _: jnp.packbits(whole(x)),
    "scatter multiply": lambda x, y: x.at[whole(y[0])].multiply(y),
    "scatter apply": lambda x, y: x.at[whole(y[0])].apply(jnp.sin),
    "empty": lambda x, _: jnp.empty_like(x).at[:].set(x),
    "highest accuracy": lambda x, _: lax.exp(x, accuracy=lax.AccuracyMode.HIGHEST),
    "product's error": error_of_product,
    "mulhi": lambda x, y: [
        lax.mulhi(spread(x, dtype), spread(y, dtype))
        for dtype in (jnp.int8, jnp.uint16, jnp.int32, jnp.uint32, jnp.int64, jnp.uint64)
    ],
    "pivoted qr": lambda x, _: jsp.linalg.qr(x, pivoting=True),
    "ormqr": lambda x, y: [
        lax.linalg.ormqr(x, x[0, :3], y, left=left, transpose=transpose)
        for left in (False, True)
        for transpose in (False, True)
    ],
    "hessenberg": lambda x, _: jsp.linalg.hessenberg(x, calc_q=True),
    "tridiagonal": lambda x, _: [
        lax.linalg.tridiagonal(definite(x), lower=lower) for lower in (False, True)
    ],
    "polar": lambda x, _: jsp.linalg.polar(square(x)),
    "eigh_tridiagonal": lambda x, _: jsp.linalg.eigh_tridiagonal(x[0], x[1, 1:], eigvals_only=True),
    "cholesky_update": lambda x, y: lax.linalg.cholesky_update(jnp.triu(square(x)), y[0]),
}
