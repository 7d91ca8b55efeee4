"""Results of which a size depends on data, and the ops that may follow them."""

import numpy as np
from cases import Case, array, bools, const, floats, graph, ints, op

MASK = array([[True, False, True], [False, False, True]])
ROWS = array([[2, 1], [1, 3], [2, 1], [1, 2]])


def padded(case: Case, *shapes: tuple[int, ...]) -> Case:
    """The results are padded with zeros to those shapes."""

    def pad(results: list[np.ndarray]) -> list[np.ndarray]:
        return [
            np.pad(x, [(0, size - real) for size, real in zip(shape, x.shape, strict=True)])
            if shape
            else x
            for x, shape in zip(results, shapes, strict=True)
        ]

    return case.then(pad)


def corners(*shape: int) -> np.ndarray:
    return floats(*shape, 4, low=0, high=1)


CASES = [
    padded(op("NonZero", MASK, opset=9), (2, 6)),
    padded(op("NonZero", array([0, -0.0, np.nan, 2])), (1, 4)),
    op("NonZero", const(MASK)),
    op("NonZero", floats(0, 2)),
    padded(op("Compress", floats(2, 3), array([False, True]), axis=-1), (2, 2)),
    padded(op("Compress", floats(2, 3), bools(5), opset=9), (5,)),
    op("Compress", floats(3, 2), [True, False, True], axis=0),
    op("Compress", floats(3), ints(3)).refused("cannot be of type int64"),
    *(
        padded(op("Unique", array([2.0, 1, 1, 3, -4, 3]), sorted=s, outputs=4), *[(6,)] * 4)
        for s in (0, 1)
    ),
    *(
        padded(op("Unique", ROWS, axis=0, sorted=s, outputs=4), (4, 2), (4,), (4,), (4,))
        for s in (0, 1)
    ),
    padded(op("Unique", ROWS.T.copy(), axis=-1), (2, 4)),
    op("Unique", const(ROWS), outputs=4),
    padded(op("NonMaxSuppression", corners(2, 6), floats(2, 3, 6), [4], [0.1], [-1.0]), (24, 3)),
    padded(
        op("NonMaxSuppression", corners(1, 6), floats(1, 1, 6), 2**63 - 1, array(0.3)), (6, 3)
    ).by_runtime(),
    padded(
        op("NonMaxSuppression", corners(1, 8), floats(1, 2, 8), [5], [0.05], center_point_box=1),
        (10, 3),
    ).by_runtime(),
    op("NonMaxSuppression", corners(1, 3), floats(1, 1, 3)).by_runtime(),
    op("NonMaxSuppression", corners(1, 3), floats(1, 1, 4), [1]).refused("the boxes"),
    # PyTorch's x[mask], and torchvision's boxes[nms(boxes, scores)].
    padded(
        graph(
            "masked", "i = NonZero(x1) t = Transpose(i) y = GatherND(x0, t)", floats(2, 3, 2), MASK
        ),
        (6, 2),
    ),
    padded(
        graph(
            "kept_boxes",
            "k = NonMaxSuppression(x0, x1, x2, x3) c = Gather<axis=1>(k, x4) i = Squeeze(c, x5) "
            "y = Gather<axis=1>(x0, i)",
            *(corners(1, 6), floats(1, 1, 6), [6], [0.05], [2], [1]),
        ),
        (1, 6, 4),
    ).by_runtime(),
    graph("counted", "i = NonZero(x0) y = Shape(i) z = Size(i)", MASK, outputs="y z"),
    padded(
        graph(
            "moved",
            "i = NonZero(x0) s = Slice(i, x1, x2) r = Reshape(s, x3) u = Unsqueeze(r, x1) "
            "c = Concat<axis=0>(u, x4, u) y = Cast<to=1>(c)",
            *(MASK, [1], [2], [-1], ints(2, 1)),
        ),
        (14, 1),
    ),
    padded(graph("column", "i = NonZero(x0) y = Gather(i, x1)", MASK, 1), (6,)),
    graph("summed", "i = NonZero(x0) y = ReduceMin(i)", MASK),
    graph("last", "i = NonZero(x0) y = Gather<axis=1>(i, x1)", MASK, -1),
    graph("sliced", "i = NonZero(x0) y = Slice(i, x1, x2, x2)", MASK, [0], [1]),
    graph("flattened", "i = NonZero(x0) y = Reshape(i, x1)", MASK, [-1]),
    graph("stacked", "i = NonZero(x0) y = Concat<axis=0>(i, i)", MASK),
    graph("squeezed", "i = NonZero(x0) y = Squeeze(i)", MASK).refused("it needs axes"),
]
