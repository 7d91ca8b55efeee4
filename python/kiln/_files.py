"""Models that are files already. Their frameworks serve only to check and time them."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from kiln._arrays import Array, as_array
from kiln._compiler import Flags
from kiln._library import Function
from kiln._source import Source

_Runs = Iterator[Callable[[], Sequence[Any]]]
# With `weights`, an input's position is not its argument's.
_SHAPE_FLAGS = {"input_shape", "dim", "batch_size", "batch_sizes", "weights"}


def _by_name(function: Function, arrays: Sequence[Array]) -> dict[str, Array]:
    return {tensor.name: array for tensor, array in zip(function.arguments, arrays, strict=True)}


@contextmanager
def _onnx(path: Path, flags: Flags, function: Function, arrays: Sequence[Array]) -> _Runs:
    import onnxruntime

    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    names = [tensor.name for tensor in function.results]
    yield partial(session.run, names, _by_name(function, arrays))


@contextmanager
def _tflite(path: Path, flags: Flags, function: Function, arrays: Sequence[Array]) -> _Runs:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(str(path))
    if key := flags.get("signature_def_key"):
        signature, feeds = interpreter.get_signature_runner(key), _by_name(function, arrays)
        yield lambda: [*map(signature(**feeds).get, (t.name for t in function.results))]
        return
    inputs = [details["index"] for details in interpreter.get_input_details()]
    outputs = [details["index"] for details in interpreter.get_output_details()]
    for index, array in zip(inputs, arrays, strict=True):
        interpreter.resize_tensor_input(index, array.shape)
    interpreter.allocate_tensors()

    def run() -> list[Array]:
        for index, array in zip(inputs, arrays, strict=True):
            interpreter.set_tensor(index, array)
        interpreter.invoke()
        return [interpreter.get_tensor(index) for index in outputs]

    yield run


@contextmanager
def _saved_model(path: Path, flags: Flags, function: Function, arrays: Sequence[Array]) -> _Runs:
    import tensorflow as tf

    def keys(prefix: str, structure: Mapping[str, Any]) -> dict[str, str]:
        return {prefix + re.sub("[^A-Za-z0-9]", "_", key): key for key in structure}

    loaded = tf.saved_model.load(str(path))
    signature = loaded.signatures[flags.get("signature_def_key") or "serving_default"]
    inputs = keys("feed_", signature.structured_input_signature[1])
    outputs = keys("fetch_", signature.structured_outputs)
    feeds = {inputs[name]: tf.constant(a) for name, a in _by_name(function, arrays).items()}
    fetches = [outputs[tensor.name] for tensor in function.results]
    yield lambda: [*map(signature(**feeds).get, fetches)]


def file_source(given: str | os.PathLike[str], examples: tuple[Any, ...], flags: Flags) -> Source:
    path = Path(given).absolute()
    if path.name in ("saved_model.pb", "saved_model.pbtxt"):
        path = path.parent
    own: dict[str, Any] = {"saved_model" if path.is_dir() else "graph": path}
    kinds = {".onnx": ("ONNX Runtime", _onnx), ".tflite": ("LiteRT", _tflite)}
    kind = ("TensorFlow", _saved_model) if path.is_dir() else kinds.get(path.suffix.lower())
    if kind is None:
        return Source("", own, None)
    if not _SHAPE_FLAGS & flags.keys():
        shapes = (() if example is None else as_array(example).shape for example in examples)
        own["input_shape"] = {position: shape for position, shape in enumerate(shapes) if shape}
    framework, reference = kind
    return Source(framework, own, partial(reference, path, flags))
