"""Exports the bundle's JAX programs."""

from collections.abc import Callable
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
