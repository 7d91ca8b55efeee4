"""usage: tools/jax-python tests/plans/export_programs.py

Writes the small programs in graphs/, as JAX's users would write them.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp


def export(
    name: str, function: Callable[..., Any], *arrays: tuple[tuple[int, ...], str], donated: int = 0
) -> None:
    jitted = jax.jit(function, donate_argnums=range(donated))
    lowered = jitted.lower(*(jax.ShapeDtypeStruct(*array) for array in arrays))
    (Path(__file__).parent / "graphs" / f"{name}.mlir").write_text(lowered.as_text())


def layer_norm(x: Any, scale: Any, offset: Any) -> Any:
    return jax.nn.standardize(x) * scale + offset


def attend_to_cache(keys: Any, values: Any, x: Any, position: Any) -> Any:
    """Takes [tokens, 6, features] through one layer, whose caches are [capacity, 2, features]."""
    keys = jax.lax.dynamic_update_slice(keys, x[:, :2].astype(keys.dtype), (position, 0, 0))
    values = jax.lax.dynamic_update_slice(values, x[:, 2:4].astype(keys.dtype), (position, 0, 0))
    shown = jnp.arange(len(keys)) <= position + jnp.arange(len(x))[:, None]
    wide = [jnp.repeat(cache.astype(x.dtype), 3, axis=1) for cache in (keys, values)]
    return keys, values, jax.nn.dot_product_attention(x, *wide, mask=shown)


def decoder(keys: Any, values: Any, x: Any, position: Any) -> Any:
    for i in range(len(keys)):
        new_keys, new_values, x = attend_to_cache(keys[i], values[i], x, position)
        keys, values = keys.at[i].set(new_keys), values.at[i].set(new_values)
    return keys, values, x


rows, row = ((128, 768), "float32"), ((768,), "float32")
export("softmax", jax.nn.softmax, rows)
export("layer_norm", layer_norm, rows, row, row)
export("attention", jax.nn.dot_product_attention, *[((1, 128, 12, 64), "float32")] * 3)
export("top_5", lambda x: jax.lax.top_k(x, 5), ((1, 1000), "float32"))
export("elementwise", lambda x, y: jnp.maximum(x + y, 0), *[((4096, 768), "float32")] * 2)
export(
    "byte_scatter",
    lambda x, at, updates: x.at[at].add(updates),
    *[((256,), "int8"), ((4096,), "int32"), ((4096,), "int8")],
)
export("f16_dot", jnp.matmul, *[((512, 512), "float16")] * 2)
export("bf16_dot", jnp.matmul, *[((512, 512), "bfloat16")] * 2)
for name, tokens in ("decode", 1), ("prefill", 64):
    caches = [((2, 1024, 2, 64), "float16")] * 2
    export(name, decoder, *caches, ((tokens, 6, 64), "float32"), ((), "int32"), donated=2)
