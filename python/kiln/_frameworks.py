"""Finds a model's framework. One that has not been imported cannot have made the model."""

import os
import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from kiln._compiler import Error, Flags
from kiln._files import file_source
from kiln._source import Source

# In order: a function of tensors is its tensors' framework's.
_TYPES = {
    "torch": ["nn.Module", "Tensor"],
    "tensorflow": ["Module", "types.experimental.Callable", "Tensor"],
    "jax": ["stages.Wrapped", "Array"],
}


def _is_instance(value: object, module: str, dotted_name: str) -> bool:
    kind: Any = sys.modules.get(module)
    for name in dotted_name.split("."):
        kind = getattr(kind, name, None)
    return kind is not None and isinstance(value, kind)


def _framework_of(model: object, examples: tuple[Any, ...]) -> str:
    for value in (model, *examples):
        for framework, names in _TYPES.items():
            if any(_is_instance(value, framework, name) for name in names):
                return framework
    # JAX's models are plain functions more often than the others' are.
    for framework in ("jax", "tensorflow", "torch"):
        if framework in sys.modules:
            return framework
    raise TypeError(f"{model!r} is not from PyTorch, JAX, Keras or TensorFlow")


def source_of(model: Any, examples: tuple[Any, ...], flags: Flags, folder: Path) -> Source:
    """Exports the model into the folder, unless it is a file."""
    if isinstance(model, str | os.PathLike):
        return file_source(model, examples, flags)
    if isinstance(model, Mapping) and all(isinstance(v, str | os.PathLike) for v in model.values()):
        return Source("", {"function": model}, None)
    if not callable(model):
        raise TypeError(f"expected a path, a module or a function, not {type(model).__name__}")
    if _is_instance(model, "keras", "Layer"):
        framework = sys.modules["keras"].backend.backend()
        if framework != "torch":
            model = partial(model, training=False)
    else:
        framework = _framework_of(model, examples)
    try:
        return _export(framework, model, examples, flags, folder)
    except (Error, ImportError):
        raise
    except Exception as error:
        raise Error(f"{framework} could not export the model: {error}") from error


def _export(
    framework: str, model: Any, examples: tuple[Any, ...], flags: Flags, folder: Path
) -> Source:
    if framework == "torch":
        from kiln._torch import torch_source

        return torch_source(model, examples, flags, folder)
    if framework == "tensorflow":
        from kiln._tensorflow import tensorflow_source

        return tensorflow_source(model, examples, flags, folder)
    if framework == "jax":
        from kiln._jax import jax_source

        return jax_source(model, examples, folder)
    raise Error(f"kiln takes Keras on TensorFlow, JAX or PyTorch, and not on {framework}")
