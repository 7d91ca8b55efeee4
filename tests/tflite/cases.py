"""Describes small TFLite models, with the inputs to run them on. See README.md."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, Self

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

rng = np.random.default_rng(0)

SAME, VALID = 0, 1
RELU, RELU_N1_TO_1, RELU6, TANH = 1, 2, 3, 4


def reseed() -> None:
    rng.bit_generator.state = np.random.default_rng(0).bit_generator.state


@dataclasses.dataclass(eq=False)
class Tensor:
    """One with a value is an argument, unless it is a constant or a variable."""

    dtype: Any = np.float32
    value: np.ndarray | None = None
    scale: Any = None
    zero_point: Any = 0
    axis: int = 0
    shape: Sequence[int] = ()
    is_constant: bool = False
    is_variable: bool = False
    stored: dict[str, Any] = dataclasses.field(default_factory=dict)  # Fields of the schema's own.
    data: bytes | None = None  # In place of a constant's elements.


def array(value: Any, dtype: Any = np.float32) -> Tensor:
    return Tensor(dtype, np.asarray(value, dtype))


def floats(*shape: int, low: float = -2, high: float = 2, dtype: Any = np.float32) -> Tensor:
    return array(rng.uniform(low, high, shape), dtype)


def ints(*shape: int, low: int = -9, high: int = 9, dtype: Any = np.int32) -> Tensor:
    return array(rng.integers(low, high, shape, endpoint=True), dtype)


def bools(*shape: int) -> Tensor:
    return ints(*shape, low=0, high=1, dtype=np.bool_)


def out(dtype: Any = np.float32, scale: Any = None, zero_point: Any = 0, axis: int = 0) -> Tensor:
    return Tensor(dtype, None, scale, zero_point, axis)


def like(tensor: Tensor) -> Tensor:
    return out(tensor.dtype, tensor.scale, tensor.zero_point)


def spanning(dtype: Any, low: float, high: float) -> Tensor:
    """An output whose levels cover a range, as the converter would choose them."""
    if dtype == np.float32:
        return out()
    if dtype == np.int16:
        return out(dtype, max(-low, high) / 32767)
    scale = (high - low) / 255
    return out(dtype, scale, int(np.iinfo(dtype).min - round(low / scale)))


def levels(dtype: Any, *shape: int, low: float = -1.7, high: float = 2.3) -> Tensor:
    """Random values of a range, as levels unless the type is float32."""
    return quantised(rng.uniform(low, high, shape), spanning(dtype, low, high))


def quantised(values: np.ndarray, kind: Tensor) -> Tensor:
    if kind.scale is not None:
        limits = np.iinfo(kind.dtype)
        values = np.clip(np.round(values / kind.scale) + kind.zero_point, limits.min, limits.max)
    return dataclasses.replace(kind, value=values.astype(kind.dtype))


def ramp(dtype: Any, low: float, high: float) -> Tensor:
    """Every 8-bit level of a range, or as many others."""
    return quantised(np.linspace(low, high, 256), spanning(dtype, low, high))


def const(tensor: Tensor) -> Tensor:
    return dataclasses.replace(tensor, is_constant=True)


def weights(dtype: Any, *shape: int, axis: int | None = None) -> Tensor:
    """Constants from about -1 to 1. Signed levels are symmetric, and by channel along `axis`."""
    if dtype in (np.float32, np.uint8):
        return const(levels(dtype, *shape, low=-0.9, high=1.1))
    greatest = np.iinfo(dtype).max
    scale = rng.uniform(0.5, 1, 1 if axis is None else shape[axis]) / greatest
    tensor = ints(*shape, low=-greatest, high=greatest, dtype=dtype)
    return dataclasses.replace(tensor, scale=scale, axis=axis or 0, is_constant=True)


def bias(x: Tensor, kernel: Tensor, count: int, dtype: Any = None) -> Tensor:
    if x.scale is None:
        return const(floats(count))
    scale = np.float32(x.scale) * np.asarray(kernel.scale, np.float32)
    wide = np.int64 if x.dtype == np.int16 else np.int32
    values = (rng.uniform(-1, 1, count) / scale).astype(dtype or wide)
    return Tensor(values.dtype, values, scale, is_constant=True)


def variable(kind: Tensor, *shape: int) -> Tensor:
    return dataclasses.replace(kind, shape=shape, is_variable=True)


def handle() -> Tensor:
    return Tensor(np.int32, stored={"type": schema.TensorType.RESOURCE})


@dataclasses.dataclass
class Node:
    name: str
    inputs: list[Tensor | None]
    outputs: list[Tensor]
    options: str
    fields: dict[str, Any]
    intermediates: Sequence[Tensor]
    custom_options: bytes | None


def as_tensor(value: Any) -> Tensor | None:
    if value is None or isinstance(value, Tensor):
        return value
    is_real = np.asarray(value).dtype.kind == "f" and np.size(value) > 0
    return const(array(value, np.float32 if is_real else np.int32))


def node(
    name: str,
    *inputs: Any,
    to: Tensor | list[Tensor] | None = None,
    options: str = "",
    intermediates: Sequence[Tensor] = (),
    custom_options: bytes | None = None,
    **fields: Any,
) -> Node:
    tensors = [as_tensor(value) for value in inputs]
    if to is None:
        to = like(tensors[0] or out())
    outputs = to if isinstance(to, list) else [to]
    return Node(name, tensors, outputs, options, fields, intermediates, custom_options)


@dataclasses.dataclass
class Graph:
    inputs: list[Tensor]
    nodes: list[Node]
    outputs: list[Tensor]


@dataclasses.dataclass
class Case:
    name: str
    model: bytes
    arguments: list[np.ndarray]
    tolerance: float | None = None
    error: str = ""
    twin: "Case | None" = None
    is_by_reference: bool = True

    def by_ordinary_kernels(self) -> Self:
        return dataclasses.replace(self, is_by_reference=False)

    def within(self, tolerance: float) -> Self:
        return dataclasses.replace(self, tolerance=tolerance)

    def refused(self, error: str) -> Self:
        return dataclasses.replace(self, error=error)

    def valued_as(self, twin: "Case") -> Self:
        return dataclasses.replace(self, twin=twin)


def filled(table: Any, **fields: Any) -> Any:
    for name, value in fields.items():
        getattr(table, name)  # Fails for a name that the schema lacks.
        setattr(table, name, value)
    return table


def stored_tensor(tensor: Tensor, name: str, model: Any) -> Any:
    type_name = np.dtype(tensor.dtype).name.upper()
    shape = tensor.shape if tensor.value is None else tensor.value.shape
    stored = filled(schema.TensorT(), name=name, shape=list(shape), isVariable=tensor.is_variable)
    stored.type = getattr(schema.TensorType, type_name)
    if tensor.is_constant and tensor.value is not None:
        stored.buffer = len(model.buffers)
        data = np.frombuffer(tensor.data or tensor.value.tobytes(), np.uint8)
        model.buffers.append(filled(schema.BufferT(), data=data))
    if tensor.scale is not None:
        scales = np.atleast_1d(tensor.scale).astype(np.float32)
        stored.quantization = filled(
            schema.QuantizationParametersT(),
            scale=scales,
            zeroPoint=np.broadcast_to(tensor.zero_point, scales.shape).astype(np.int64),
            quantizedDimension=tensor.axis,
        )
    return filled(stored, **tensor.stored)


def stored_node(source: Node, number: Callable[[Tensor | None], int], model: Any) -> Any:
    builtin = getattr(schema.BuiltinOperator, source.name, schema.BuiltinOperator.CUSTOM)
    if source.custom_options is not None:
        builtin = schema.BuiltinOperator.CUSTOM
    code = filled(
        schema.OperatorCodeT(), builtinCode=builtin, deprecatedBuiltinCode=min(builtin, 127)
    )
    code.version = 2 if source.name == "BROADCAST_TO" else 1  # It has no first version.
    if builtin == schema.BuiltinOperator.CUSTOM:
        code.customCode = source.name
    stored = filled(schema.OperatorT(), opcodeIndex=len(model.operatorCodes))
    model.operatorCodes.append(code)
    stored.inputs = [number(tensor) for tensor in source.inputs]
    stored.outputs = [number(tensor) for tensor in source.outputs]
    stored.intermediates = [number(tensor) for tensor in source.intermediates] or None
    if source.custom_options:
        stored.customOptions = np.frombuffer(source.custom_options, np.uint8)
    if source.options:
        kind = f"{source.options}Options"
        options = filled(getattr(schema, f"{kind}T")(), **source.fields)
        union = "" if hasattr(schema.BuiltinOptions, kind) else "2"
        setattr(stored, f"builtinOptions{union}", options)
        setattr(
            stored,
            f"builtinOptions{union}Type",
            getattr(getattr(schema, f"BuiltinOptions{union}"), kind),
        )
    return stored


def stored_graph(source: Graph, model: Any) -> Any:
    stored = filled(schema.SubGraphT(), tensors=[])
    numbers: dict[Tensor, int] = {}

    def number(tensor: Tensor | None) -> int:
        if tensor is None:
            return -1
        if tensor not in numbers:
            numbers[tensor] = len(numbers)
            stored.tensors.append(stored_tensor(tensor, f"t{numbers[tensor]}", model))
        return numbers[tensor]

    stored.inputs = [number(tensor) for tensor in source.inputs]
    stored.operators = [stored_node(each, number, model) for each in source.nodes]
    stored.outputs = [number(tensor) for tensor in source.outputs]
    return stored


def packed(model: Any) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def stored_model(*graphs: Graph) -> Any:
    model = filled(schema.ModelT(), version=3, operatorCodes=[], buffers=[schema.BufferT()])
    model.subgraphs = [stored_graph(each, model) for each in graphs]
    return model


def model(name: str, *graphs: Graph) -> Case:
    arguments = [tensor.value for tensor in graphs[0].inputs if tensor.value is not None]
    return Case(name, packed(stored_model(*graphs)), arguments)


def graph(*nodes: Node) -> Graph:
    """Its inputs are the arguments that the nodes read, and its outputs the last node's."""
    read = dict.fromkeys(tensor for each in nodes for tensor in each.inputs if tensor)
    inputs = [tensor for tensor in read if tensor.value is not None and not tensor.is_constant]
    return Graph(inputs, list(nodes), nodes[-1].outputs)


def op(name: str, *inputs: Any, **keywords: Any) -> Case:
    return model(name, graph(node(name, *inputs, **keywords)))
