"""Shapes, slices, gathers, scatters and reductions."""

from typing import Any

import numpy as np
from cases import RELU, Case, array, bools, floats, ints, levels, like, op, out, spanning, weights

F32, S8, U8, S16, S32 = np.float32, np.int8, np.uint8, np.int16, np.int32
ALL = (F32, S8, U8, S16)


def strided(begin: Any, end: Any, strides: list[int], **masks: int) -> Case:
    return op(
        "STRIDED_SLICE", floats(3, 4, 5), begin, end, strides, options="StridedSlice", **masks
    )


def reduction(name: str, x: Any, axes: Any, keep: bool = False, **keywords: Any) -> Case:
    return op(name, x, axes, options="Reducer", keepDims=keep, **keywords)


def outs(count: int) -> list:
    return [out() for _ in range(count)]


CASES = [
    op("RESHAPE", floats(2, 6), [3, -1, 2]),
    op("RESHAPE", levels(S8, 2, 6), options="Reshape", newShape=[-1, 4]),
    op("RESHAPE", floats(1, 1), options="Reshape", newShape=[0]),
    op("RESHAPE", floats(1, 1), []),
    op("RESHAPE", floats(6), array([2, 3], S32)).refused("--bound=t2:N"),
    op("SQUEEZE", floats(1, 3, 1), options="Squeeze"),
    op("SQUEEZE", floats(1, 3, 1), options="Squeeze", squeezeDims=[-1]),
    op("EXPAND_DIMS", floats(2, 3), -2),
    op("TRANSPOSE", floats(2, 3, 4), [2, 0, 1]),
    op("REVERSE_V2", floats(2, 3, 4), [1]),
    op("SHAPE", floats(2, 3), to=out(S32), options="Shape", outType=2),
    op("RANK", floats(2, 3), to=out(S32)),
    op("BROADCAST_TO", floats(3, 1), [2, 3, 4]),
    op("BROADCAST_ARGS", [3, 1], [2, 1, 4]),
    op("FILL", [2, 3], floats(), to=out()),
    op("ZEROS_LIKE", floats(2, 3)),
    op("RANGE", 9, -2, -3),
    op("RANGE", 0.5, 2.0, 0.4),
    op("TILE", floats(2, 1, 3), [2, 3, 1]),
    op("CONCATENATION", floats(2, 3), floats(2, 1), options="Concatenation", axis=-1),
    op("CONCATENATION", levels(U8, 90), levels(U8, 90, low=-1, high=1), options="Concatenation"),
    op(
        "CONCATENATION", floats(2), floats(2), options="Concatenation", fusedActivationFunction=RELU
    ).refused("fused activation"),
    op("PACK", floats(2, 3), floats(2, 3), options="Pack", valuesCount=2, axis=-1),
    op("UNPACK", floats(2, 3), to=outs(3), options="Unpack", num=3, axis=1),
    op("SPLIT", -1, floats(2, 6), to=outs(3), options="Split", numSplits=3),
    op("SPLIT_V", floats(7, 2), [2, -1, 1], 0, to=outs(3), options="SplitV", numSplits=3),
    *(op("PAD", levels(t, 2, 3), [[1, 0], [2, 1]]) for t in ALL),
    op("PADV2", floats(2, 3), [[1, 0], [2, 1]], 7.0),
    *(
        op("MIRROR_PAD", floats(3, 4), [[1, 2], [2, 0]], options="MirrorPad", mode=mode)
        for mode in (0, 1)
    ),
    op("SLICE", floats(3, 5), [1, 2], [-1, 2]),
    op("SLICE", floats(3, 5), array([1, 2], S32), [2, 2]),
    op("SLICE", floats(3, 5), [0, 0], array([1, 2], S32)),
    strided([0, 3, 1], [2, 0, 5], [1, -1, 2]),
    strided([1, 1, -1], [2, 3, 0], [1, 1, 1], beginMask=2, endMask=1, shrinkAxisMask=4),
    strided([0, 0, 1], [0, 0, 3], [1, 1, 1], ellipsisMask=1, newAxisMask=2),
    strided(array([2], S32), array([3], S32), [1], shrinkAxisMask=1),
    strided([0], [1], [1], offset=True).refused("offset is not supported"),
    op("WHERE", bools(3, 4), to=[out(np.int64)]),
    op("UNIQUE", ints(9, low=0, high=5), to=[out(S32), out(S32)], options="Unique", idxOutType=2),
    op("DYNAMIC_UPDATE_SLICE", floats(4, 5), floats(2, 2), array([1, 4], S32)),
    op("GATHER", floats(3, 4, 2), ints(2, 3, low=0, high=3), options="Gather", axis=1),
    op(
        "GATHER",
        levels(S8, 2, 4, 2),
        ints(2, 3, low=0, high=3, dtype=np.int64),
        options="Gather",
        axis=1,
        batchDims=1,
    ),
    op("GATHER_ND", floats(3, 4, 2), ints(5, 2, low=0, high=2)),
    *(
        op("EMBEDDING_LOOKUP", ints(4, low=0, high=5), table, to=out())
        for table in (weights(F32, 6, 3), weights(S8, 6, 3), weights(S8, 6, 3, axis=0))
    ),
    op("SCATTER_ND", ints(5, 1, low=0, high=2), floats(5, 2), [4, 2], to=out()),
    op("SPARSE_TO_DENSE", array([[0, 1], [2, 0]], S32), [3, 2], floats(2), 9.0, to=out()),
    op("SPARSE_TO_DENSE", array([1, 3], S32), [5], floats(), 0.0, to=out()),
    op("SEGMENT_SUM", floats(4, 2), [0, 0, 1, 2]),
    *(
        op(f"UNSORTED_SEGMENT_{name}", floats(4, 2), array([2, 0, -1, 2], S32), 4)
        for name in ("SUM", "PROD", "MAX", "MIN")
    ),
    *(
        op(
            "ONE_HOT",
            ints(2, 3, low=-1, high=3),
            4,
            2.0,
            -1.0,
            to=out(),
            options="OneHot",
            axis=axis,
        )
        for axis in (-1, 1)
    ),
    op(
        "REVERSE_SEQUENCE", floats(2, 4, 2), array([3, 2], S32), options="ReverseSequence", seqDim=1
    ),
    op("MATRIX_DIAG", floats(2, 3)),
    *(op("MATRIX_SET_DIAG", floats(*shape), floats(2)) for shape in [(2, 3), (3, 2)]),
    *(
        reduction(name, floats(2, 3, 4), [0, -1])
        for name in ("SUM", "MEAN", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD")
    ),
    *(reduction(name, bools(6, 2), 1, keep=True) for name in ("REDUCE_ANY", "REDUCE_ALL")),
    reduction("MEAN", ints(5, 4), [1, 1]),
    reduction("REDUCE_MAX", levels(S8, 3, 4), [1]),
    *(
        reduction("MEAN", levels(t, 2, 3, 5, 20), [1, 2], keep, to=spanning(t, -0.6, 1.1))
        for t in (S8, U8, S16)
        for keep in (False, True)
    ),
    *(reduction("MEAN", levels(t, 40, 6), [1]) for t in (S8, U8, S16)),
    *(reduction("SUM", levels(t, 40, 6), [1], to=spanning(t, -5, 9)) for t in (S8, U8, S16)),
    reduction("SUM", levels(S8, 40, 2), [1]),
    *(
        op("CUMSUM", floats(2, 5), 1, options="Cumsum", exclusive=flag, reverse=flag)
        for flag in (False, True)
    ),
    op("ARG_MAX", levels(U8, 4, 5), [1], to=out(np.int64), options="ArgMax", outputType=4),
    op("ARG_MIN", floats(4, 5), [0], to=out(S32), options="ArgMin", outputType=2),
    *(
        op("TOPK_V2", x, 3, to=[like(x), out(S32)])
        for x in (floats(2, 7), ints(2, 9, low=0, high=3, dtype=U8))
    ),
    op(
        "BUCKETIZE",
        array([[-3, 0], [0.5, 9]]),
        to=out(S32),
        options="Bucketize",
        boundaries=[-1, 0, 2],
    ),
]
