"""Reductions, running ones, ranking and determinants."""

import numpy as np
from cases import array, bools, const, floats, ints, op

NAMES = ["L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Prod", "Sum", "SumSquare"]
NO_AXES = const([], np.int64)


def positive(*shape: int) -> np.ndarray:
    return floats(*shape, low=0.5)


CASES = [
    *(op(f"Reduce{name}", positive(2, 3, 2), axes=[0, -1], opset=11) for name in NAMES),
    *(op(f"Reduce{name}", positive(2, 3), [1], keepdims=0) for name in NAMES),
    *(op(f"Reduce{name}", positive(3), NO_AXES, noop_with_empty_axes=1) for name in NAMES),
    *(op(f"Reduce{name}", floats(2, 0), [1]) for name in NAMES if name != "Mean"),
    *(op(f"Reduce{name}", ints(2, 3, dtype=np.int32), [0]) for name in ["L1", "L2", "Mean", "Max"]),
    *(op(f"Reduce{name}", bools(4, 2), [1]) for name in ["Max", "Min"]),
    op("ReduceMean", floats(2, 3), opset=7),
    op("ReduceMean", floats(2, 3), axes=[1], opset=17),
    op("ReduceSum", floats(2, 3), [1], opset=13),
    op("ReduceSum", floats(2, 3), NO_AXES),
    op("ReduceSum", floats()),
    op("ReduceMean", np.full(9, 6e4, np.float16)),
    op("ReduceLogSumExp", array([[900, 901.0], [-np.inf, -np.inf], [np.inf, 1]]), [1]).like(
        lambda x: np.logaddexp.reduce(x, 1, keepdims=True)
    ),
    op("ReduceSum", floats(2, 3), axes=[1], opset=13).refused("an input from then on"),
    op("ReduceMax", floats(2, 3), [1], opset=13).refused("an attribute before opset 18"),
    op("ReduceSum", floats(2, 3), [2]).refused("out of range"),
    op("ReduceSum", floats(2, 3), array([1])).refused("must be known when compiling"),
    op("ArgMax", floats(3, 4), opset=7),
    *(
        op(name, ints(4, 6, low=0, high=3, dtype=np.int32), axis=-1, select_last_index=last)
        for name in ["ArgMax", "ArgMin"]
        for last in (0, 1)
    ),
    op("ArgMin", floats(3, 4, dtype=np.float16), axis=1, keepdims=0),
    op("ArgMax", floats(0, 2)).refused("is empty"),
    op("ArgMax", floats()).refused("out of range"),
    *(
        op(name, floats(2, 4), -1, exclusive=exclusive, reverse=reverse, opset=26)
        for name in ["CumSum", "CumProd"]
        for exclusive in (0, 1)
        for reverse in (0, 1)
    ),
    op("CumSum", ints(3, 2), const(0, np.int32), opset=11),
    op("LogCumSumExp", array([[-np.inf, -np.inf, 900, 901, np.inf, np.inf]]), axis=1, opset=29),
    op("TopK", floats(3, 5), k=2, outputs=2, opset=9),
    op("TopK", floats(5, 2, 3), [3], axis=0, outputs=2, opset=10),
    op("TopK", ints(2, 40, low=0, high=4), [2], largest=0, outputs=2),
    op("TopK", floats(2, 3), [0], outputs=2),
    op("TopK", floats(3), [4], outputs=2).refused("cannot take 4 of 3"),
    op("Det", floats(2, 3, 3)),
    op("Det", array([[1.0, 2], [2, 4]])).exact(),
    op("Det", floats(2, 3)).refused("must be square"),
]
