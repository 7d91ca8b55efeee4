"""Exports the bundle's JAX programs."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax_ops
import numpy as np
from corpus import Case
from models import MODELS, Weights


def case_of(function: Callable[..., Any], feeds: list[np.ndarray]) -> Case:
    text = jax.jit(function).lower(*feeds).as_text()
    return Case("f", ["--graph=f.mlir"], {"f.mlir": text.encode()})


def check_case(check: Callable[..., Any], feeds: list[np.ndarray]) -> Case:
    with jax.enable_x64():
        return case_of(check, feeds)


def model_case(name: str, feed: np.ndarray) -> Case:
    return case_of(MODELS[name].build(jax_ops, Weights()), [feed])


def product_lines(jaxpr: Any) -> Iterator[str]:
    for equation in jaxpr.eqns:
        options, shapes = equation.params, [value.aval.shape for value in equation.invars]
        if equation.primitive.name == "conv_general_dilated":
            (batch, height, _, inputs), (size, _, _, outputs) = shapes
            stride, groups = options["window_strides"][0], options["feature_group_count"]
            yield f"convolution {batch} {inputs} {height} {outputs} {size} {stride} {groups}\n"
        elif equation.primitive.name == "dot_general":
            (contracted, _), (batched, _) = options["dimension_numbers"]
            terms, batch = (math.prod(shapes[0][d] for d in ds) for ds in (contracted, batched))
            rows, columns = (math.prod(shape) // (terms * batch) for shape in shapes)
            yield f"dot {batch} {rows} {columns} {terms}\n"
        elif "jaxpr" in options:
            yield from list(product_lines(options["jaxpr"])) * options.get("length", 1)


def products_of(name: str, feed: np.ndarray) -> str:
    return "".join(product_lines(jax.make_jaxpr(MODELS[name].build(jax_ops, Weights()))(feed)))
