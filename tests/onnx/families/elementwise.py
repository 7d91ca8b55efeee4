"""Unary and binary math, comparisons and selection."""

import numpy as np
from cases import BFLOAT16, array, bools, const, floats, graph, ints, op
from onnx import TensorProto

SPECIAL = array([0.0, -0.0, 1.5, -2.5, np.inf, -np.inf, np.nan])
ON_ALL_FLOATS = "Abs Asinh Atan Ceil Cos Cosh Erf Exp Floor Neg Round Sign Sin Sinh Tanh"

CASES = [
    *(op(name, floats(2, 3)) for name in ON_ALL_FLOATS.split()),
    *(op(name, floats(5, low=-0.9, high=0.9)) for name in ["Acos", "Asin", "Atanh", "Tan"]),
    *(op(name, floats(5, low=1, high=9)) for name in ["Acosh", "Log", "Reciprocal", "Sqrt"]),
    *(op(name, floats(5, low=-1e-6, high=1e-6), opset=29) for name in ["Expm1", "Log1p"]),
    op("Round", array([0.5, 1.5, 2.5, -0.5, -1.5])).exact(),
    op("Abs", ints(5, low=0, dtype=np.uint8)),
    op("Sign", ints(6, dtype=np.int8)),
    op("Not", bools(5)),
    op("BitwiseNot", ints(5, dtype=np.int16)),
    op("IsNaN", SPECIAL),
    *(op("IsInf", SPECIAL, detect_negative=n, detect_positive=p) for n in (0, 1) for p in (0, 1)),
    graph(
        "IsInf_float8",
        f"t = Cast<to={TensorProto.FLOAT8E5M2}, saturate=0>(x0) y = IsInf(t) z = IsNaN(t)",
        SPECIAL,
        outputs="y z",
    ),
    op("Reciprocal", ints(3)).refused("floating-point"),
    op("Expm1", floats(3), opset=28).refused("Expm1"),
    *(op(name, floats(2, 1, 3), floats(4, 1), opset=7) for name in ["Add", "Sub", "Mul", "Div"]),
    op("Add", floats(3, dtype=BFLOAT16), floats(3, dtype=BFLOAT16)).by_reference(),
    op("Add", floats(0, 3), floats(3)),
    op("Add", floats(2), floats(3)).refused("cannot be broadcast"),
    op("Add", floats(2), ints(2)).refused("s64"),
    op("Div", ints(8), array([2, -2, 3, -3, 4, -4, 5, -5])),
    *(op(name, bools(2, 3), bools(3)) for name in ["And", "Or", "Xor", "Equal"]),
    *(op(f"Bitwise{name}", ints(2, 3), ints(3)) for name in ["And", "Or", "Xor"]),
    *(
        op(name, SPECIAL, SPECIAL.reshape(-1, 1))
        for name in ["Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual", "Max", "Min"]
    ),
    *(op(name, floats(3), floats(2, 3), floats(2, 1)) for name in ["Max", "Min", "Sum"]),
    op("Mean", floats(3), floats(2, 3), floats(2, 1)).by_runtime(),
    op("Mean", floats(3), opset=7),
    *(op("Mod", ints(8), array([2, -2, 3, -3, 4, -4, 5, -5]), fmod=fmod) for fmod in (0, 1)),
    *(op("Mod", SPECIAL, SPECIAL.reshape(-1, 1), fmod=fmod, opset=28) for fmod in (0, 1)),
    graph("Mod_zero", "t = Mod(x0, x1) y = Reciprocal(t)", array([4.0, -4]), [-2.0, 2], opset=28),
    op("Pow", floats(4, low=0.1), floats(2, 1), opset=7),
    *(op("Pow", floats(4), exponent) for exponent in (2.0, 3, -1.0)),
    op("Pow", floats(4, dtype=np.float16), const(2.0)),
    op("Pow", ints(4, dtype=np.int32), ints(4, low=0, high=5)),
    op("Pow", array([4, 10, 2**40]), array([0.5, 2, 1])),
    op("BitShift", ints(4, low=0, dtype=np.uint8), const(5, np.uint8), direction="LEFT", opset=11),
    *(
        op("BitShift", array([-8, 8, -8, 8, -8]), [1, 1, 64, 64, -1], direction=way, opset=28)
        for way in ("LEFT", "RIGHT")
    ),
    op("BitShift", ints(2), ints(2), direction="UP", opset=28).refused("UP"),
    op("Clip", floats(8), min=-1.0, max=0.5, opset=7),
    op("Clip", array([-np.inf, 0, 2]), max=1.0, opset=10).exact(),
    op("Clip", floats(8), None, floats(), opset=11),
    op("Clip", ints(8), 3, -3),
    op("Clip", floats(3)),
    op("Clip", floats(3), min=0.0, opset=11).refused("'min' is an attribute before opset 11"),
    op("Clip", floats(3), [0.0, 1.0]).refused("must be a scalar"),
    op("Where", bools(2, 1), floats(3), floats()),
]
