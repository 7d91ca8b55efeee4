"""usage: tools/jax-python tests/plans/export_programs.py

Writes the small programs in graphs/, as JAX's users would write them.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp


def export(name: str, function: Callable[..., Any], *arrays: tuple[tuple[int, ...], str]) -> None:
    lowered = jax.jit(function).lower(*(jax.ShapeDtypeStruct(*array) for array in arrays))
    (Path(__file__).parent / "graphs" / f"{name}.mlir").write_text(lowered.as_text())


def layer_norm(x: Any, scale: Any, offset: Any) -> Any:
    return jax.nn.standardize(x) * scale + offset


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
