"""Gathers and scatters."""

import numpy as np
from cases import array, bools, const, floats, graph, ints, op

REPEATED = array([[1, -2, 1], [0, 0, 2]])
BOX = [[[1, 1], [1, 2]], [[2, 1], [2, 2]]]

CASES = [
    *(
        op("Gather", floats(2, 6), indices, axis=1)
        for indices in [-1, [2], [[0, 1], [2, 3]], [1, 3, -1], [2, 2], [3, 1], [0, 1, 3]]
    ),
    op("Gather", floats(4, 2), array(-3), opset=11),
    op("Gather", floats(2, 4, 2), ints(2, 3, low=-4, high=4, dtype=np.int32), axis=-2),
    op("Gather", floats(4, 2), const([], np.int64)).by_runtime(),
    op("Gather", floats(3), array([7, -7])).like(lambda x, _: x[[2, 0]]),
    op("Gather", floats(3), [3]).refused("index 3 is out of range"),
    op("Gather", floats(3), [1.0]).refused("int32 or int64"),
    op("Gather", floats(0), array([0])).refused("empty"),
    op("GatherElements", floats(3, 4), ints(3, 5, low=-4, high=4), axis=1).by_runtime(),
    op("GatherElements", floats(3, 4, 2), ints(2, 3, 1, low=-3, high=3)).by_runtime(),
    op("GatherElements", floats(2, 2), [[0, 0, 0]]).refused("larger than the data"),
    op("GatherND", floats(2, 3, 2), array([[1, -1], [-2, 0]]), opset=11),
    op("GatherND", floats(2, 3, 2), [[1, -3]]),
    op("GatherND", floats(2, 3, 2), ints(2, 4, 1, low=-3, high=3), batch_dims=1),
    op("GatherND", floats(2, 2, 3), ints(2, 2, 1, low=-3, high=3), batch_dims=2),
    op("GatherND", floats(2), [[0, 0]]).refused("more coordinates"),
    op("GatherND", floats(2), [[0]], batch_dims=-1).refused("'batch_dims' cannot be -1"),
    op("ReverseSequence", floats(4, 3, 2), array([4, 1, 2])),
    op("ReverseSequence", floats(2, 4), [3, 0], batch_axis=0, time_axis=1).by_runtime(),
    op("ReverseSequence", floats(2, 2), [1, 1], batch_axis=0).refused("one must be 0"),
    op("Scatter", floats(3, 3), array([[1, 0], [2, 2]]), floats(2, 2), opset=9),
    op("ScatterElements", bools(2, 3), array([[-1], [0]]), bools(2, 1), axis=-1),
    *(
        op("ScatterElements", floats(2, 3), REPEATED, floats(2, 3), axis=1, reduction=reduction)
        for reduction in ["add", "mul", "max", "min"]
    ),
    *(
        op("ScatterElements", make(2, 3), REPEATED, make(2, 3), axis=1, reduction="mean", opset=29)
        for make in [floats, ints]
    ),
    op("ScatterElements", floats(2, 2), array([[2], [-3]]), floats(2, 1), axis=1).like(
        lambda x, *_: x
    ),
    op("ScatterElements", floats(3), [0], floats(2)).refused("the updates"),
    op("ScatterND", floats(3, 2), array([[-1], [0]]), floats(2, 2), opset=11),
    op("ScatterND", floats(3, 4, 2), BOX, floats(2, 2, 2)),
    op("ScatterND", floats(3, 4), BOX, floats(2, 2), reduction="add"),
    op("ScatterND", floats(3, 4), [[1, 1], [2, 1], [1, 2], [2, 2]], floats(4)),
    op("ScatterND", floats(3, 2), [[0], [2]], floats(2, 2)),
    op("ScatterND", floats(3, 2), array([[1], [1]]), floats(2, 2), reduction="mean", opset=29),
    op("ScatterND", floats(2), ints(2, 0), floats(2, 2), reduction="add").like(
        lambda x, _, updates: x + updates.sum(0)
    ),
    op("ScatterND", floats(3), [[0]], floats(1), reduction="sum").refused("sum"),
    op("TensorScatter", floats(2, 2, 4, 1), floats(2, 2, 2, 1), array([2, 0])),
    op("TensorScatter", floats(2, 4), floats(2, 3), array([3, 6]), axis=1, mode="circular"),
    op("TensorScatter", floats(1, 3, 2), floats(1, 2, 2)),
    op("TensorScatter", floats(2, 3), floats(2, 3)).refused("the batch's"),
    op("Col2Im", floats(2, 8, 4), [3, 3], [2, 2]),
    op(
        "Col2Im",
        floats(1, 4, 6),
        [4, 4],
        [2, 2],
        strides=[2, 1],
        dilations=[1, 2],
        pads=[1, 0, 1, 0],
    ),
    op("Col2Im", floats(1, 4, 5), [3, 3], [2, 2]).refused("must have 4 blocks"),
    *(
        graph(
            "ScatterElements_of_rows",
            f"t = Expand(x1, x3) "
            f'y = ScatterElements<axis={axis}, reduction="{reduction}">(x0, t, x2)',
            floats(3, 3),
            array([[2], [-1], [0]]),
            floats(3, width),
            [3, width],
        )
        for axis, width, reduction in [(0, 3, "add"), (-2, 3, "max"), (0, 2, "add"), (1, 3, "add")]
    ),
]
