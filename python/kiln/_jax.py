"""JAX's functions, through StableHLO."""

import functools
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jax
import numpy as np

from kiln._arrays import Array
from kiln._library import Function
from kiln._source import Source, quickest_unflatten


@contextmanager
def _embedding_constants() -> Iterator[None]:
    """Otherwise the larger arrays that a function closes over become arguments."""
    option = "jax_embedded_constants_max_bytes"
    before = getattr(jax.config, option)
    jax.config.update(option, sys.maxsize)
    try:
        yield
    finally:
        jax.config.update(option, before)


def jax_source(model: Callable[..., Any], examples: tuple[Any, ...], folder: Path) -> Source:
    # A new function has no earlier lowering, and donates nothing.
    @functools.wraps(model, assigned=(), updated=())
    def function(*arguments: Any) -> Any:
        return model(*arguments)

    jitted = jax.jit(function, keep_unused=True)
    with _embedding_constants():
        lowered = jitted.trace(*examples).lower(lowering_platforms=("cpu",))
        path = folder / "function.mlir"
        path.write_text(lowered.as_text(debug_info=True), encoding="utf-8")
    leaves, inputs = jax.tree.flatten(examples)

    # Where JAX narrows an example of 64 bits, it would narrow the later arguments too.
    narrowed = {
        position: (leaf.dtype, dtype)
        for position, leaf in enumerate(leaves)
        if isinstance(leaf, np.ndarray | np.generic)
        and (dtype := jax.dtypes.canonicalize_dtype(leaf.dtype)) != leaf.dtype
    }

    def flatten(arguments: tuple[Any, ...]) -> list[Any]:
        values: list[Any] = inputs.flatten_up_to(arguments)
        for position, (wide, narrow) in narrowed.items():
            if getattr(values[position], "dtype", narrow) == wide:
                values[position] = values[position].astype(narrow)
        return values

    @contextmanager
    def reference(_: Function, arrays: Sequence[Array]) -> Iterator[Callable[[], list[Any]]]:
        # A Python number stays one, since its weak type may decide those of the results.
        values = [
            jax.device_put(array if hasattr(leaf, "dtype") else array.item())
            for array, leaf in zip(arrays, leaves, strict=True)
        ]
        arguments = inputs.unflatten(values)
        yield lambda: jax.block_until_ready(jax.tree.leaves(jitted(*arguments)))

    is_flat = all(jax.tree_util.treedef_is_leaf(c) and c.num_leaves for c in inputs.children())
    outputs = lowered.out_tree
    return Source(
        "JAX",
        {"graph": path},
        reference,
        None if is_flat and not narrowed else flatten,
        quickest_unflatten(outputs.unflatten, outputs.num_leaves),
    )
