"""Casts, and bit packing."""

import numpy as np
from cases import Case, array, bools, floats, graph, ints, op
from onnx import TensorProto as T

FLOAT8 = [T.FLOAT8E4M3FN, T.FLOAT8E4M3FNUZ, T.FLOAT8E5M2, T.FLOAT8E5M2FNUZ]
FINITE = [T.FLOAT4E2M1, T.FLOAT6E2M3, T.FLOAT6E3M2]
SMALL_INTEGERS = [T.INT4, T.UINT4, T.INT2, T.UINT2]
# Every tie of every format is one of these, among the denormals and at the top too.
STEPS = np.ldexp(
    np.arange(16, 32), np.array([-22, -21, -15, -14, -10, -7, -5, -2, 0, 3, 4, 11])[:, None]
)
NUMBERS = np.concatenate([STEPS.ravel(), -STEPS[::3, 1::5].ravel(), [0, 1e-30, 1e30, -1e30]])
SPECIAL = array([np.inf, -np.inf, np.nan, -0.0])
EXPONENTS = array([1, 1.25, 1.5, 1.75, 3, 1e-20, 2.0**-127, 2.0**127, np.nan])
OUT_OF_RANGE = array([0, 2.0**-140, 3e38, np.inf])


def round_trip(x: np.ndarray, to: int, attributes: str = "", opset: int = 28) -> Case:
    nodes = f"t = Cast<to={to}{attributes}>(x0) y = Cast<to=1>(t)"
    return graph(T.DataType.Name(to), nodes, x, opset=opset).exact()


def all_codes(to: int) -> Case:
    nodes = f"t = BitCast<to={to}>(x0) y = Cast<to=1>(t)"
    return graph("codes", nodes, np.arange(256, dtype=np.uint8), opset=26).exact().by_reference()


def codes(*shape: int, radix: int) -> np.ndarray:
    return ints(*shape, low=0, high=radix, dtype=np.uint8)


def pack_and_unpack(x: np.ndarray, count: int, common: str, packing: str = "") -> Case:
    nodes = f"y = Pack<{common}{packing}>(x0) z = Unpack<{common}>(y, x1)"
    return graph("Pack", nodes, x, count, outputs="y z", opset=29)


CASES = [
    *(
        op("Cast", floats(6, low=-99, high=99), to=to)
        for to in [T.INT8, T.INT64, T.FLOAT16, T.DOUBLE]
    ),
    op("Cast", array([0, -0.0, 0.5, np.nan]), to=T.BOOL, opset=7),
    op("Cast", array([200, -200, 256]), to=T.INT8),
    op("Cast", array([256, 0]), to=T.BOOL),
    op("Cast", bools(4), to=T.FLOAT),
    op("Cast", floats(2), to=T.STRING).refused("string"),
    op("Cast", floats(2)).refused("'to'"),
    op("CastLike", floats(4), ints(0, dtype=np.int32)),
    round_trip(floats(8), T.BFLOAT16),
    *(round_trip(array(NUMBERS, np.float32), to).by_reference() for to in FLOAT8 + FINITE),
    *(round_trip(array(NUMBERS, np.float32), to, ", saturate=0").by_reference() for to in FLOAT8),
    *(round_trip(SPECIAL, to, f", saturate={s}").by_reference() for to in FLOAT8 for s in (0, 1)),
    round_trip(SPECIAL, T.FLOAT4E2M1).by_reference(),
    round_trip(SPECIAL, T.FLOAT8E4M3FNUZ, opset=21).like(lambda _: array([np.nan] * 3 + [0])),
    round_trip(array([1.0625 + 1e-12], np.float64), T.FLOAT8E4M3FN).like(lambda _: array([1.125])),
    round_trip(floats(8, dtype=np.float16), T.FLOAT8E5M2),
    round_trip(ints(8, low=-500, high=500), T.FLOAT8E4M3FN).by_reference(),
    *(all_codes(to) for to in [*FLOAT8, T.FLOAT8E8M0]),
    *(
        round_trip(EXPONENTS, T.FLOAT8E8M0, f', round_mode="{mode}"').by_reference()
        for mode in ["up", "down", "nearest"]
    ),
    # These two are the specification's table, from which the reference departs.
    round_trip(OUT_OF_RANGE, T.FLOAT8E8M0).like(lambda _: array([2.0**-127] * 2 + [2.0**127] * 2)),
    round_trip(OUT_OF_RANGE, T.FLOAT8E8M0, ', saturate=0, round_mode="nearest"').like(
        lambda _: array([np.nan] * 4)
    ),
    *(round_trip(np.arange(-9, 18), to).by_reference() for to in SMALL_INTEGERS),
    round_trip(array([-9.0, -8.0, -1.0, 0.0, 7.0, 8.0, 300.0]), T.INT4).by_reference(),
    graph(
        "moved",
        f"t = Cast<to={T.FLOAT8E4M3FN}>(x0) u = Transpose(t) v = CastLike(x1, u) "
        "w = Concat<axis=0>(u, v) y = CastLike(w, x0)",
        floats(2, 3),
        floats(1, 2),
    ).by_reference(),
    graph("narrow_sum", f"t = Cast<to={T.INT4}>(x0) y = Add(t, t)", floats(2)).refused("int4"),
    op("BitCast", floats(3), to=T.UINT32, opset=26),
    op("BitCast", ints(3, low=0, high=2, dtype=np.uint8), to=T.BOOL, opset=26),
    graph(
        "BitCast",
        f"y = BitCast<to={T.COMPLEX64}>(x0) z = BitCast<to={T.INT64}>(y)",
        floats(4).view(np.int64),
        outputs="y z",
        opset=26,
    ).like(lambda x: (x.view(np.complex64), x)),
    graph(
        "BitCast",
        f"t = Cast<to={T.INT4}>(x0) u = BitCast<to={T.UINT4}>(t) v = BitCast<to={T.INT4}>(u) "
        f"y = Cast<to={T.INT64}>(u) z = Cast<to={T.INT64}>(v)",
        np.arange(-8, 8),
        outputs="y z",
        opset=26,
    ).like(lambda x: (x % 16, x)),
    op("BitCast", floats(2), to=T.INT64, opset=26).refused("not equally wide"),
    pack_and_unpack(codes(2, 7, radix=8), 7, "bits=3"),
    pack_and_unpack(codes(2, 9, 3, radix=32), 9, "bits=5, axis=1", f", output_type={T.UINT32}"),
    pack_and_unpack(codes(11, radix=3), 11, "radix=3, group_size=5"),
    pack_and_unpack(codes(45, radix=3), 45, "radix=3, group_size=39"),
    op("Unpack", array([[255, 255]], np.uint8), array(4), bits=3, opset=29).like(
        lambda *_: array([[7, 7, 7, 7, 0]], np.uint8)
    ),
    op("Pack", codes(3, radix=2), radix=2, group_size=63, opset=29).refused("too large"),
    op("Pack", codes(3, radix=2), radix=2, bits=1, opset=29).refused("either 'bits'"),
    op("Unpack", codes(3, radix=2), 9, bits=3, opset=29).refused("take 4 words, not 3"),
]
