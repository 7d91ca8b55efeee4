"""The timed models' layers in JAX. kiln compiles these too."""

import sys
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from models import Layer

jax.config.update("jax_embedded_constants_max_bytes", sys.maxsize)  # Weights stay weights.

relu = jax.nn.relu
relu6 = jax.nn.relu6


def convolution(kernel: np.ndarray, bias: np.ndarray, stride: int, groups: int = 1) -> Layer:
    padding, layout = [(len(kernel) // 2,) * 2] * 2, ("NHWC", "HWIO", "NHWC")
    return lambda x: (
        lax.conv_general_dilated(x, kernel, (stride,) * 2, padding, None, None, layout, groups)
        + bias
    )


def max_pool(x: Any) -> Any:
    padding = [(0, 0), (1, 1), (1, 1), (0, 0)]
    return lax.reduce_window(x, -np.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), padding)


def average_pool(x: Any) -> Any:
    return x.mean((1, 2))


def dense(kernel: np.ndarray, bias: np.ndarray) -> Layer:
    return lambda x: x @ kernel + bias


def gelu(x: Any) -> Any:
    return jax.nn.gelu(x, approximate=False)


def layer_norm(scale: np.ndarray, offset: np.ndarray) -> Layer:
    return lambda x: jax.nn.standardize(x, epsilon=1e-5) * scale + offset


def attention(heads: int) -> Layer:
    def attend(x: Any) -> Any:
        q, k, v = (part.reshape(*x.shape[:2], heads, -1) for part in jnp.split(x, 3, -1))
        return jax.nn.dot_product_attention(q, k, v).reshape(*x.shape[:2], -1)

    return attend


def lstm(kernel: np.ndarray, bias: np.ndarray, recurrent: np.ndarray) -> Layer:
    def step(state: tuple[Any, Any], projected: Any) -> tuple[Any, None]:
        h, c = state
        i, f, g, o = jnp.split(projected + h @ recurrent, 4, -1)
        c = jax.nn.sigmoid(f) * c + jax.nn.sigmoid(i) * jnp.tanh(g)
        return (jax.nn.sigmoid(o) * jnp.tanh(c), c), None

    def run(x: Any) -> Any:
        zeros = jnp.zeros((len(x), len(recurrent)), x.dtype)
        return lax.scan(step, (zeros, zeros), (x @ kernel + bias).swapaxes(0, 1))[0][0]

    return run
