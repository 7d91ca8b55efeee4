"""TensorFlow's functions and modules, and Keras on TensorFlow, through a SavedModel."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tensorflow as tf

from kiln._arrays import Array
from kiln._compiler import Flags
from kiln._library import Function
from kiln._source import Source, open_dimensions, quickest_unflatten


def _spec(leaf: Any, position: int, flags: Flags) -> tf.TensorSpec:
    tensor, is_open = tf.convert_to_tensor(leaf), open_dimensions(flags, position)
    shape = [None if d in is_open else size for d, size in enumerate(tensor.shape)]
    return tf.TensorSpec(shape, tensor.dtype, name=f"arg{position}")


def tensorflow_source(
    model: Callable[..., Any], examples: tuple[Any, ...], flags: Flags, folder: Path
) -> Source:
    specs = [_spec(leaf, i, flags) for i, leaf in enumerate(tf.nest.flatten(examples))]
    outputs: Any = None

    # A signature takes and gives flat tensors, which the compiler sorts by their numbers.
    @tf.function(input_signature=specs)
    def serve(*leaves: tf.Tensor) -> dict[str, tf.Tensor]:
        nonlocal outputs
        outputs = model(*tf.nest.pack_sequence_as(examples, leaves))
        return {f"result{i}": x for i, x in enumerate(tf.nest.flatten(outputs))}

    traced = serve.get_concrete_function()
    count = len(traced.structured_outputs)
    root = tf.train.Checkpoint(used=list(traced.variables))
    path = folder / "saved_model"
    tf.saved_model.save(root, str(path), signatures=traced)
    first_values = [variable.read_value() for variable in traced.variables]

    def assign(values: list[tf.Tensor]) -> None:
        for variable, value in zip(traced.variables, values, strict=True):
            variable.assign(value)

    # The model may assign its variables. It runs from those that were compiled, and keeps its own.
    @contextmanager
    def reference(_: Function, arrays: Sequence[Array]) -> Iterator[Callable[[], list[Any]]]:
        tensors = [tf.constant(array) for array in arrays]
        keys = [f"result{i}" for i in range(count)]
        values = [variable.read_value() for variable in traced.variables]
        assign(first_values)
        try:
            yield lambda: [*map(serve(*tensors).get, keys)]
        finally:
            assign(values)

    def flatten(arguments: tuple[Any, ...]) -> list[Any]:
        tf.nest.assert_same_structure(examples, arguments, check_types=False)
        return list(tf.nest.flatten(arguments))

    return Source(
        "TensorFlow",
        {"saved_model": path},
        reference,
        flatten if any(map(tf.nest.is_nested, examples)) else None,
        quickest_unflatten(lambda leaves: tf.nest.pack_sequence_as(outputs, leaves), count),
    )
