"""Functions of one or several operands, normalisation and conversion."""

import dataclasses
from typing import Any

import numpy as np
from cases import (
    RELU,
    RELU6,
    RELU_N1_TO_1,
    TANH,
    Case,
    Tensor,
    array,
    bools,
    floats,
    ints,
    levels,
    op,
    out,
    quantised,
    ramp,
    rng,
    spanning,
    weights,
)

F32, S8, U8, S16 = np.float32, np.int8, np.uint8, np.int16
ALL = (F32, S8, U8, S16)
LOWEST = {S8: -128, U8: 0, S16: 0}


def unary(
    name: str, types: Any, domain: tuple[float, float], image: tuple[float, float], **keywords: Any
) -> list[Case]:
    return [op(name, ramp(t, *domain), to=spanning(t, *image), **keywords) for t in types]


def unit(dtype: Any, is_signed: bool = False) -> Tensor:
    """The levels that TFLite prescribes for results from 0 or -1 to 1."""
    if dtype in (F32, S16):
        return out(dtype, None if dtype == F32 else 2**-15)
    return out(dtype, 2**-7 if is_signed else 2**-8, LOWEST[dtype] + 128 * is_signed)


def binary(name: str, dtype: Any, image: tuple[float, float], **keywords: Any) -> Case:
    x, y = levels(dtype, 3, 8, 9), levels(dtype, 8, 1, low=-3.1, high=0.8)
    return op(name, x, y, to=spanning(dtype, *image), **keywords)


def power_of_two(exponent: int) -> Tensor:
    return dataclasses.replace(ints(200, low=-32768, high=32767, dtype=S16), scale=2.0**exponent)


def away_from_zero(dtype: Any, high: float) -> Tensor:
    """The reference divides 0 by a shift that C leaves undefined."""
    return quantised(rng.uniform(0.3, 2, 200) * rng.choice([-1, 1], 200), spanning(dtype, -2, high))


def softmax(
    dtype: Any, shape: tuple[int, ...], width: float, beta: float = 1, to: Any = None
) -> Case:
    x = levels(dtype, *shape, low=-width, high=width / 2)
    return op("SOFTMAX", x, to=to or unit(dtype), options="Softmax", beta=beta)


COMPLEX = array([1 + 2j, -3 + 0.5j], np.complex64)
COMPARISONS = ("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL")

CASES = [
    *(
        op(name, array([-2.5, -0.4, 0, 0.5, 1.5, 3.7]))
        for name in ("CEIL", "FLOOR", "ROUND", "NEG", "SIGN", "SQUARE", "SIN", "COS")
    ),
    *(op(name, COMPLEX, to=out()) for name in ("REAL", "IMAG", "COMPLEX_ABS")),
    op("LOGICAL_NOT", bools(5)),
    op("NEG", levels(S8, 3)).refused("not supported for quantised tensors"),
    *unary("ABS", (F32, S8, S16), (-3, 2), (0, 2.9)),
    *unary("EXP", (F32, S8, S16), (-3, 2), (0, 7)),
    *unary("LOG", (F32,), (0.01, 9), (-4, 2.3)),
    *unary("LOG", (S8, S16), (0, 9), (-4, 2.3)),
    *unary("SQRT", (F32,), (0, 9), (0, 3.1)),
    *(case.within(1) for case in unary("SQRT", (S8, S16), (0, 9), (0, 3.1))),
    *unary("RSQRT", (F32, S8, S16), (0, 9), (0, 4)),
    *unary("ELU", (F32, S8), (-4, 3), (-1, 3)),
    *unary("GELU", ALL, (-4, 3), (-0.2, 3), options="Gelu"),
    *unary("GELU", (F32, S8), (-4, 3), (-0.2, 3), options="Gelu", approximate=True),
    *unary("HARD_SWISH", (F32, S8, U8), (-5, 7), (-0.4, 7)),
    *unary("HARD_SWISH", (S8,), (-0.5, 0.7), (-0.2, 0.5)),
    *unary("HARD_SWISH", (U8,), (-60, 50), (-0.4, 50)),
    *unary("LEAKY_RELU", ALL, (-5, 3), (-1, 3), options="LeakyRelu", alpha=0.2),
    # Here many products are ties, so the precision of the factor shows.
    *unary("LEAKY_RELU", (S8,), (-9, 2), (-7, 1), options="LeakyRelu", alpha=0.5),
    *unary("ABS", (S8,), (-9, 2), (-1, 7)),
    op("PRELU", ramp(S8, -2, 9), weights(S8, 1), to=spanning(S8, -1, 7)),
    op("MUL", ramp(S8, -2, 9), quantised(np.ones(1), out(S8, 1)), to=spanning(S8, -1, 7)),
    *unary("QUANTIZE", (S8,), (-2, 9), (-1, 7)),
    *unary("RELU", ALL, (-5, 3), (0, 2.5)),
    *unary("RELU6", ALL, (-2, 9), (-1, 7)),
    *unary("RELU_N1_TO_1", (F32, S8), (-2, 3), (-1.2, 1.5)),
    *unary("RELU_0_TO_1", (F32, U8), (-2, 3), (-1.2, 1.5)),
    *(op("LOGISTIC", ramp(t, -12, 9), to=unit(t)) for t in ALL),
    *(op("TANH", ramp(t, -6, 4), to=unit(t, True)) for t in ALL),
    *(op(name, power_of_two(-12), to=unit(S16)) for name in ("LOGISTIC", "TANH")),
    op("TANH", power_of_two(-11), to=unit(S16)),
    *(
        op("PRELU", levels(t, 1, 4, 5, 6), weights(t, 1, 1, 6), to=spanning(t, -2, 2))
        for t in (F32, S8, U8)
    ),
    *(binary("ADD", t, (-4, 3), options="Add") for t in ALL),
    *(binary("ADD", t, (-1, 3), options="Add", fusedActivationFunction=RELU) for t in (F32, S8)),
    *(binary("SUB", t, (-2, 5), options="Sub", fusedActivationFunction=RELU6) for t in ALL),
    *(binary("MUL", t, (-6, 5), options="Mul") for t in ALL),
    binary("MUL", U8, (-2, 2), options="Mul", fusedActivationFunction=RELU_N1_TO_1),
    binary("ADD", F32, (0, 1), options="Add", fusedActivationFunction=TANH).refused("TANH is not"),
    *(
        op(name, power_of_two(-12), power_of_two(-14), options=name.title())
        for name in ("ADD", "SUB")
    ),
    *(
        op(
            "DIV",
            away_from_zero(t, 2.2),
            away_from_zero(t, 3),
            to=spanning(t, -5, 6),
            options="Div",
        )
        for t in ALL
    ),
    *(binary("SQUARED_DIFFERENCE", t, (0, 25)) for t in (F32, S8)),
    *(
        op(name, ints(2, 5), ints(5, low=1), options=name.title())
        for name in ("ADD", "SUB", "MUL", "DIV")
    ),
    *(
        op(name, x, y)
        for name in ("FLOOR_DIV", "FLOOR_MOD")
        for x, y in [(ints(2, 4), array([3, -3, 2, -4], np.int32)), (floats(8), floats(8))]
    ),
    *(op(name, floats(2, 5, low=0.1), floats(5)) for name in ("POW", "MAXIMUM", "MINIMUM")),
    op("MAXIMUM", levels(S8, 2, 9), levels(S8, 9)),
    op("ATAN2", floats(6), floats(6)),
    op("ADD_N", floats(2, 3), floats(2, 3), floats(2, 3)),
    op("BITWISE_XOR", ints(6), ints(6)),
    op("RIGHT_SHIFT", ints(8, low=-900, high=900), ints(8, low=0, high=7)),
    *(op(name, bools(2, 6), bools(6)) for name in ("LOGICAL_AND", "LOGICAL_OR")),
    *(
        op(name, ints(4, 6, low=0, high=3), ints(6, low=0, high=3), to=out(np.bool_))
        for name in COMPARISONS
    ),
    *(
        op(name, levels(t, 30, 1), levels(t, 9, low=-1, high=1), to=out(np.bool_))
        for name, t in [("LESS", S8), ("EQUAL", U8)]
    ),
    op("SELECT", bools(3), floats(3, 3), floats(3, 3), to=out()),
    op("SELECT_V2", bools(3), floats(3, 3), floats(3, 1), to=out()),
    *(softmax(t, (12, 10), 9) for t in ALL),
    *(softmax(t, (2, 3, 30), 2, beta=0.7) for t in ALL),
    softmax(S8, (20, 3), 90),
    softmax(S8, (12, 10), 9, to=out(S16, 2**-16, -32768)),
    op("LOG_SOFTMAX", floats(3, 7)),
    *(
        op("LOG_SOFTMAX", levels(t, 12, 10, low=-9), to=out(t, 1 / 16, LOWEST[t] + 255)).within(1)
        for t in (S8, U8)
    ),
    *(
        op("L2_NORMALIZATION", levels(t, 20, n), to=unit(t, True), options="L2Norm")
        for t in (F32, S8, U8)
        for n in (2, 15)
    ),
    # The reference leaves out the last channel of each window, unlike TensorFlow.
    op(
        "LOCAL_RESPONSE_NORMALIZATION",
        floats(1, 2, 2, 7),
        options="LocalResponseNormalization",
        radius=2,
        bias=1.5,
        alpha=0.3,
        beta=0.75,
    ).by_ordinary_kernels(),
    *(op("QUANTIZE", floats(200), to=spanning(t, -1.5, 1.8)) for t in (S8, U8, S16)),
    op("QUANTIZE", array(np.arange(-8, 8) / 4), to=out(S8, 0.5, 3)),
    op("QUANTIZE", levels(S8, 200), to=spanning(S8, -1, 3)),
    *(
        op("QUANTIZE", levels(s, 200), to=spanning(t, -1.7, 2.3))
        for s, t in [(U8, S8), (S8, U8), (S16, S8), (S8, S16), (S16, S16)]
    ),
    *(op("DEQUANTIZE", levels(t, 20), to=out()) for t in (S8, U8, S16)),
    op("DEQUANTIZE", floats(9, dtype=np.float16), to=out()),
    op("DEQUANTIZE", weights(S8, 2, 3, 4, axis=1), to=out()),
    op("FAKE_QUANT", floats(40), options="FakeQuant", min=-1.1, max=1.4, numBits=5),
    *(
        op("CAST", x, to=out(t))
        for x, t in [
            (floats(6, low=-9), np.int32),
            (ints(6), F32),
            (ints(6, low=0, high=1), np.bool_),
            (levels(U8, 6), F32),
        ]
    ),
    op("BITCAST", floats(5), to=out(np.int32)),
    *(op("RFFT2D", floats(2, 3, 7), n, to=out(np.complex64)) for n in ([4, 8], [2, 4], [1, 8])),
]
