"""Initialisers, constants, the order of nodes, opsets and functions."""

from collections.abc import Callable

import numpy as np
import onnx
from cases import Case, const, floats, graph, model, op
from onnx import TensorProto, helper, numpy_helper

HEAD = '<ir_version: 10, opset_import: ["" : 21, "my" : 1]>'
FUNCTION = '<domain: "my", opset_import: ["" : 21, "my" : 1]>'


def edited(name: str, case: Case, edit: Callable[[onnx.GraphProto], object]) -> Case:
    edit(case.model.graph)
    case.name = name
    return case


def stored(name: str, tensor: TensorProto, expected: np.ndarray | None = None) -> Case:
    """A model whose result is that initialiser."""
    tensor.name = "x0"
    case = edited(name, op("Identity", 0), lambda g: g.initializer[0].CopyFrom(tensor))
    return case.like(lambda: expected)


def encodings(element: int, values: list[complex]) -> list[Case]:
    """The values as raw bytes and in the typed field. A narrow result has a byte for each."""
    x = np.array(values).astype(helper.tensor_dtype_to_np_dtype(element))
    expected = x
    if element > TensorProto.BFLOAT16:
        expected = x.astype(np.int8) if x.dtype.name.startswith("int") else x.view(np.uint8)
    return [
        stored(f"raw_{x.dtype.name}", numpy_helper.from_array(x), expected),
        stored(f"field_{x.dtype.name}", helper.make_tensor("", element, x.shape, x), expected),
    ]


def sparse(indices: list[object]) -> onnx.SparseTensorProto:
    values = numpy_helper.from_array(np.array([1.5, -2], np.float32), "x1")
    return helper.make_sparse_tensor(values, numpy_helper.from_array(np.array(indices)), [2, 3])


def add_sparse(indices: list[object]) -> Case:
    case = graph("", "y = Add(x0, x1)", floats(2, 3))
    return edited("sparse", case, lambda g: g.sparse_initializer.append(sparse(indices)))


def with_functions(name: str, nodes: str, *functions: str) -> Case:
    definitions = "".join(FUNCTION + function for function in functions)
    text = f"{HEAD} g (float[2,3] x) => (float[2,3] y) {{ {nodes} }} {definitions}"
    return model(name, text, floats(2, 3))


DENSE = np.array([[0, 1.5, 0], [0, 0, -2]], np.float32)
LEAKY = "Leaky <slope: float = 0.25> (a) => (b) { b = LeakyRelu <alpha: float = @slope> (a) }"
BOUNDED = "Bounded (a, low, high) => (b) { b = Clip(a, low, high) }"
T = TensorProto

TENSORS = [
    *(
        case
        for element in (
            T.FLOAT,
            T.DOUBLE,
            T.FLOAT16,
            T.BFLOAT16,
            T.FLOAT8E4M3FN,
            T.FLOAT4E2M1,
            T.FLOAT6E2M3,
            T.FLOAT6E3M2,
        )
        for case in encodings(element, [1.5, -3, 0.5, 6, -1])
    ),
    *(
        case
        for element in (T.INT8, T.INT16, T.INT32, T.INT64, T.INT4, T.INT2)
        for case in encodings(element, [1, -2, 0, -1, 1])
    ),
    *(
        case
        for element in (T.UINT8, T.UINT16, T.UINT32, T.UINT64, T.UINT4, T.UINT2, T.BOOL)
        for case in encodings(element, [1, 3, 0, 2, 3])
    ),
    *encodings(T.COMPLEX64, [1 + 2j, -3j]),
    stored("uniform", numpy_helper.from_array(np.full((2, 2), 7.0)), np.full((2, 2), 7.0)),
    stored("empty", T(data_type=T.FLOAT, dims=[0, 2]), np.zeros((0, 2), np.float32)),
    stored(
        "loose_bool",
        T(data_type=T.BOOL, dims=[3], raw_data=b"\2\0\xff"),
        np.array([True, False, True]),
    ),
    stored("short_raw", T(data_type=T.FLOAT, dims=[2], raw_data=bytes(7))).refused(
        "does not match"
    ),
    stored("short_field", T(data_type=T.FLOAT, dims=[2], float_data=[1])).refused("does not match"),
    stored("negative", T(data_type=T.FLOAT, dims=[-1])).refused("its shape is negative"),
    stored("string", T(data_type=T.STRING, string_data=[b"a"])).refused("no tensors of strings"),
    stored("future", T(data_type=99)).refused("kiln does not know"),
    add_sparse([1, 5]).like(lambda x: x + DENSE),
    add_sparse([[0, 1], [1, 2]]).like(lambda x: x + DENSE),
    add_sparse([[0, 3], [1, 2]]).refused("sparse indices"),
    op("Constant", sparse_value=sparse([1, 5])).like(lambda: DENSE),
    op("Constant", value=numpy_helper.from_array(DENSE)),
    op("Constant", value_float=1.5),
    op("Constant", value_floats=[1.5, 2.0]),
    op("Constant", value_int=-(2**40) - 1),
    op("Constant", value_ints=[3, 4]),
    op("Constant").refused("'value' is missing"),
    edited(
        "initialiser_as_input",
        op("Add", const(floats(2)), floats(2)),
        lambda g: g.input.insert(0, helper.make_tensor_value_info("x0", T.FLOAT, [2])),
    ),
]

WALKS = [
    graph("unsorted", "y = Sub(a, b) b = Sin(a) a = Abs(x0)", floats(3)).like(
        lambda x: abs(x) - np.sin(abs(x))
    ),
    graph("unneeded", "a = Nonsense(x0, missing) y = Neg(x0)", floats(3)).like(np.negative),
    graph("same_twice", "y = Neg(x0)", floats(3), outputs="y x0 y").like(lambda x: (-x, x, -x)),
    graph("cycle", "a = Neg(y) y = Add(a, x0)", floats(3)).refused("cycle"),
    graph("undefined", "y = Add(a, x0)", floats(3)).refused("gives the tensor 'a'"),
    graph("defined_twice", "y = Neg(x0) y = Abs(x0)", floats(3)).refused(
        "two tensors are named 'y'"
    ),
    graph("extra_output", "a, y = Neg(x0)", floats(3)).refused("it has no output 1"),
    graph("shape_from_data", "y = Reshape(x0, x1)", floats(4), np.array([2, 2])).refused(
        "the data in 'x1'"
    ),
    op("Add", floats(2), None).refused("input 1 is missing"),
    op("Neg", floats(2), floats(2)).refused("takes at most 1"),
    op("Relu", floats(2), ceiling=6.0).refused("attribute 'ceiling'"),
    op("LeakyRelu", floats(2), alpha=1).refused("'alpha' must be a float"),
    op("Transpose", floats(2, 3), opset=1).like(np.transpose),
    op("Add", floats(2), floats(2), opset=6).refused("the model has opset 6, and kiln reads 7 to"),
    op("Add", floats(2), floats(2), opset=1000).refused("it has opset 1000"),
    op("Gelu", floats(2), opset=19).refused("not in the model's opset, 19"),
    model(
        "declared_type", f"{HEAD} g (float[2] x) => (int32[2] y) {{ y = Neg(x) }}", floats(2)
    ).refused("declared as int32"),
]

FUNCTIONS = [
    with_functions("default", "a = my.Leaky(x) y = my.Leaky <slope = 3.0> (a)", LEAKY).by_runtime(),
    with_functions(
        "passed_on",
        "a = my.Outer(x) y = my.Outer <scale = 0.5> (a)",
        "Outer <scale> (a) => (b) { t = my.Leaky <slope: float = @scale> (a) b = Neg(t) }",
        LEAKY,
    ).like(lambda x: np.where(x > 0, x * 0.5, x * 0.25)),
    with_functions(
        "left_out", 'c = Constant <value_float = 0.5> () y = my.Bounded(x, "", c)', BOUNDED
    ).like(lambda x: np.minimum(x, np.float32(0.5))),
    with_functions(
        "reference_in_branch",
        "y = my.Choose <slope = 2.0> (x)",
        """Choose <slope> (a) => (b) {
             s = ReduceMax <keepdims = 0> (a) t = ReduceMin <keepdims = 0> (a) c = Greater(s, t)
             b = If <then_branch = u () => (p) { p = LeakyRelu <alpha: float = @slope> (a) },
                     else_branch = v () => (q) { q = Identity(a) }> (c) }""",
    ).by_runtime(),
    model(
        "overloads",
        f"""{HEAD} g (float[3] x) => (float[3] y) {{ a = my.F:first(x) y = my.F:second(a) }}
            <domain: "my", overload: "first", opset_import: ["" : 21]>
            F (a) => (b) {{ b = Abs(a) }}
            <domain: "my", overload: "second", opset_import: ["" : 21]>
            F (a) => (b) {{ b = Neg(a) }}""",
        floats(3),
    ).like(lambda x: -abs(x)),
    model(
        "own_opset",
        f"""{HEAD} g (float[2,3] x) => (y) {{ y = my.F(x) }}
            <domain: "my", opset_import: ["" : 11]>
            F (a) => (b) {{ b = Softmax <axis = 0> (a) }}""",
        floats(2, 3),
    ).like(lambda x: np.exp(x) / np.exp(x).sum()),
    with_functions(
        "recursive", "y = my.F(x)", "F (a) => (b) { b = my.G(a) }", "G (a) => (b) { b = my.F(a) }"
    ).refused("calls itself"),
    with_functions("sees_nothing_outside", "y = my.F(x)", "F (a) => (b) { b = Add(a, x) }").refused(
        "gives the tensor 'x'"
    ),
    with_functions(
        "error_inside", "[call] y = my.F(x)", "F (a) => (b) { [product] b = MatMul(a, a) }"
    ).refused("node 'call/product' (MatMul of f32[2,3], f32[2,3])"),
    with_functions(
        "all_unsupported",
        """a = Alpha(x) b = my.F(a) c = my.Delta(b)
           y = If <then_branch = u () => (p) { p = Gamma(b) },
                   else_branch = v () => (q) { q = Neg(b) }> (c)""",
        "F (a) => (b) { b = Beta(a) }",
    ).refused(
        "Alpha, as in node 'a'\n  Beta, as in node 'b'\n  Gamma, as in node 'p'\n  my.Delta, as in"
    ),
]

CASES = TENSORS + WALKS + FUNCTIONS
