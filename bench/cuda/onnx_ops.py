"""The timed models' layers as ONNX nodes, in the forms that ONNX Runtime fuses."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from models import Layer
from onnx import helper, numpy_helper

nodes: list[Any] = []
constants: list[Any] = []
names = (f"v{i}" for i in itertools.count())


@dataclass
class Value:
    name: str

    def __add__(self, other: "Value") -> "Value":
        return node("Add", self, other)

    def mean(self, axis: int) -> "Value":
        return node("ReduceMean", self, [axis], keepdims=0)


def name_of(operand: Any) -> str:
    if isinstance(operand, Value):
        return operand.name
    constants.append(numpy_helper.from_array(np.asarray(operand), next(names)))
    return constants[-1].name


def several(count: int, op: str, *operands: Any, **attributes: Any) -> list[Value]:
    outputs = [next(names) for _ in range(count)]
    nodes.append(helper.make_node(op, [*map(name_of, operands)], outputs, **attributes))
    return [*map(Value, outputs)]


def node(op: str, *operands: Any, **attributes: Any) -> Value:
    return several(1, op, *operands, **attributes)[0]


def relu(x: Value) -> Value:
    return node("Relu", x)


def relu6(x: Value) -> Value:
    return node("Clip", x, np.float32(0), np.float32(6))


def gelu(x: Value) -> Value:
    return node("Gelu", x)


def convolution(kernel: np.ndarray, bias: np.ndarray, stride: int, groups: int = 1) -> Layer:
    options = {"strides": [stride] * 2, "pads": [len(kernel) // 2] * 4, "group": groups}
    return lambda x: node("Conv", x, kernel.transpose(3, 2, 0, 1), bias, **options)


def max_pool(x: Value) -> Value:
    return node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)


def average_pool(x: Value) -> Value:
    return node("Flatten", node("GlobalAveragePool", x))


def dense(kernel: np.ndarray, bias: np.ndarray) -> Layer:
    return lambda x: node("Add", node("MatMul", x, kernel), bias)


def layer_norm(scale: np.ndarray, offset: np.ndarray) -> Layer:
    return lambda x: node("LayerNormalization", x, scale, offset, epsilon=1e-5)


def attention(heads: int) -> Layer:
    def attend(x: Value) -> Value:
        parts = several(3, "Split", x, axis=-1, num_outputs=3)
        return node("MultiHeadAttention", *parts, domain="com.microsoft", num_heads=heads)

    return attend


def lstm(kernel: np.ndarray, bias: np.ndarray, recurrent: np.ndarray) -> Layer:
    def by_gate(array: np.ndarray) -> np.ndarray:
        i, f, g, o = np.split(array.T, 4)
        return np.concatenate([i, o, f, g])[None]

    def run(x: Value) -> Value:
        weights = by_gate(kernel), by_gate(recurrent), np.hstack([by_gate(bias), 0 * bias[None]])
        steps = node("Transpose", x, perm=[1, 0, 2])
        return several(2, "LSTM", steps, *weights, hidden_size=len(recurrent))[1]

    return run


def serialise(model: Layer, shape: tuple[int, ...]) -> bytes:
    nodes.append(helper.make_node("Identity", [model(Value("x")).name], ["y"]))
    x, y = (
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, dimensions)
        for name, dimensions in [("x", shape), ("y", None)]
    )
    graph = helper.make_graph(nodes, "model", [x], [y], constants)
    opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()
