"""What a file in families/ writes its cases with. See README.md."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

DEFAULT_OPSET = 24
IR_VERSION = 10
BFLOAT16 = helper.tensor_dtype_to_np_dtype(onnx.TensorProto.BFLOAT16)

_generator = np.random.default_rng(0)


def reseed() -> None:
    """Makes a family's inputs independent of the families that were loaded before it."""
    global _generator
    _generator = np.random.default_rng(0)


def floats(*shape: int, low: float = -2, high: float = 2, dtype: Any = np.float32) -> np.ndarray:
    return np.asarray(_generator.uniform(low, high, shape)).astype(dtype)


def ints(*shape: int, low: int = -9, high: int = 10, dtype: Any = np.int64) -> np.ndarray:
    """Uniform values from low up to, but without, high."""
    return np.asarray(_generator.integers(low, high, shape)).astype(dtype)


def bools(*shape: int) -> np.ndarray:
    return np.asarray(_generator.random(shape) < 0.5)


def array(values: Any, dtype: Any = None) -> np.ndarray:
    """Those values, to be fed. Python's numbers become float32 and int64."""
    result = np.asarray(values, dtype)
    is_python = dtype is None and not isinstance(values, np.ndarray | np.generic)
    return result.astype(np.float32) if is_python and result.dtype == np.float64 else result


@dataclasses.dataclass
class Constant:
    value: np.ndarray


def const(values: Any, dtype: Any = None) -> Constant:
    """An initialiser, where a plain Python list would not do."""
    return Constant(array(values, dtype))


@dataclasses.dataclass
class Case:
    name: str
    model: onnx.ModelProto
    arguments: list[np.ndarray]
    tolerance: float | None = None
    error: str = ""
    authorities: tuple[str, ...] = ("runtime", "reference")
    formula: Callable[..., Any] | None = None
    adjust: Callable[[list[np.ndarray]], list[np.ndarray]] = list

    def within(self, tolerance: float) -> "Case":
        """Replaces the default tolerance of the results' types."""
        return dataclasses.replace(self, tolerance=tolerance)

    def exact(self) -> "Case":
        return self.within(0)

    def by_runtime(self) -> "Case":
        """Takes the values from ONNX Runtime alone."""
        return dataclasses.replace(self, authorities=("runtime",))

    def by_reference(self) -> "Case":
        """Takes the values from onnx.reference alone."""
        return dataclasses.replace(self, authorities=("reference",))

    def like(self, formula: Callable[..., Any]) -> "Case":
        """Takes the values from formula(*fed arrays), which gives an array or a tuple of them."""
        return dataclasses.replace(self, formula=formula)

    def then(self, adjust: Callable[[list[np.ndarray]], list[np.ndarray]]) -> "Case":
        """Records adjust(results), where kiln's results are meant to differ."""
        return dataclasses.replace(self, adjust=adjust)

    def refused(self, error: str) -> "Case":
        """Expects an error that contains this text."""
        return dataclasses.replace(self, error=error)


def _case(
    name: str, nodes: list[onnx.NodeProto], inputs: tuple[Any, ...], outputs: list[str], opset: int
) -> Case:
    body = helper.make_graph(nodes, "g", [], [onnx.ValueInfoProto(name=name) for name in outputs])
    arguments = []
    for index, value in enumerate(inputs):
        if isinstance(value, np.ndarray):
            element = helper.np_dtype_to_tensor_dtype(value.dtype)
            body.input.append(helper.make_tensor_value_info(f"x{index}", element, value.shape))
            arguments.append(value)
        elif value is not None:
            constant = value if isinstance(value, Constant) else const(value)
            body.initializer.append(numpy_helper.from_array(constant.value, f"x{index}"))
    versions = {node.domain: 1 for node in nodes} | {"": opset}
    imports = [helper.make_opsetid(*entry) for entry in sorted(versions.items())]
    return Case(
        name, helper.make_model(body, opset_imports=imports, ir_version=IR_VERSION), arguments
    )


def op(
    op_type: str,
    /,
    *inputs: Any,
    opset: int = DEFAULT_OPSET,
    domain: str = "",
    outputs: int | str = 1,
    **attributes: Any,
) -> Case:
    """One node. `outputs` is a count, or names in which _ leaves one out: "y _ c"."""
    names = [f"y{i}" for i in range(outputs)] if isinstance(outputs, int) else outputs.split()
    node = helper.make_node(
        op_type,
        ["" if value is None else f"x{index}" for index, value in enumerate(inputs)],
        ["" if name == "_" else name for name in names],
        domain=domain or None,
        **attributes,
    )
    return _case(op_type, [node], inputs, [name for name in node.output if name], opset)


def graph(
    name: str, nodes: str, /, *inputs: Any, opset: int = DEFAULT_OPSET, outputs: str = "y"
) -> Case:
    """Nodes in ONNX's text syntax, which call the inputs x0, x1 and so on."""
    parsed = onnx.parser.parse_graph(f"g () => () {{ {nodes} }}")
    return _case(name, list(parsed.node), inputs, outputs.split(), opset)


def model(name: str, whole: str | onnx.ModelProto, /, *arguments: np.ndarray) -> Case:
    """A whole model, which may be in ONNX's text syntax, and the values of its inputs."""
    parsed = onnx.parser.parse_model(whole) if isinstance(whole, str) else whole
    return Case(name, parsed, list(arguments))
