"""Gathers, scatters, segments, counts, and ops whose shape depends on a constant."""

import numpy as np
import tensorflow as tf
from cases import array, bools, const, floats, function, ints, op, variable

ROWS = array([2, 0, 2])
POINTS = array([[1, 2], [0, 0], [1, 2]])
IDS = array([0, 0, 2, 2, 2])
REPEATS = const([1.0, 0.0, np.nan, -0.0, 1.0, np.nan, 4.0])


def indices(*shape, below):
    return ints(*shape, low=0, high=below)


def padded(name, build, most_rows, *arrays):
    """A result whose length depends on data, with its shape and size."""

    def with_sizes(*feeds):
        result = build(*feeds)
        return result, tf.shape(result), tf.size(result)

    def reference(*feeds):
        result, shape, size = with_sizes(*feeds)
        padding = [(0, most_rows - len(result))] + [(0, 0)] * (len(shape) - 1)
        return np.pad(result, padding), shape, size

    return function(name, with_sizes, *arrays).like(reference)


def on_reference(name, x, positions, updates):
    """One of TensorFlow 1's ops, on a variable that starts as x."""

    def build(x, positions, updates):
        storage = tf.raw_ops.VariableV2(shape=x.shape, dtype=x.dtype)
        reference = tf.raw_ops.Assign(ref=storage, value=x)
        return getattr(tf.raw_ops, name)(ref=reference, indices=positions, updates=updates)

    return function(name, build, x, positions, updates)


def sparse_segments(kind):
    name, chosen = f"SparseSegment{kind}", indices(5, below=4)
    return [
        op(name, data=floats(4, 2), indices=chosen, segment_ids=const(IDS)),
        op(
            f"{name}WithNumSegments",
            data=floats(4, 2),
            indices=chosen,
            segment_ids=IDS,
            num_segments=4,
        ),
        op(f"{name}Grad", grad=floats(3, 2), indices=chosen, segment_ids=IDS, output_dim0=4),
    ]


CASES = [
    op("Gather", params=floats(4, 2), indices=indices(2, 3, below=4)),
    op("GatherV2", params=floats(2, 4, 3), indices=array(3, tf.int64), axis=-2),
    op("GatherV2", params=floats(2, 3, 4, 2), indices=indices(2, 5, below=4), axis=2, batch_dims=1),
    op(
        "GatherV2", params=floats(2, 3, 4), indices=indices(2, 3, 2, below=4), axis=2, batch_dims=-1
    ),
    op("GatherV2", params=floats(0, 2), indices=ints(0), axis=0),
    function(
        "GatherV2", lambda x, i: tf.gather(x, i, batch_dims=1), floats(2, 3), array([[-5], [9]])
    ).like(lambda x, _: np.array([[x[0, 0]], [x[1, 2]]])),
    op("GatherNd", params=floats(2, 3, 2), indices=POINTS),
    op("GatherNd", params=floats(2, 3), indices=array([1, 2])),
    op("GatherNd", params=floats(2), indices=ints(3, 0)),
    op(
        "GatherNd",
        params=floats(3, 2),
        indices=array([[1], [3], [-1]]),
        bad_indices_policy="IGNORE",
    ),
    op(
        "ResourceGatherNd",
        resource=variable(floats(2, 3), readonly=True),
        indices=POINTS,
        dtype=tf.float32,
    ),
    op("DynamicStitch", indices=[const(3), const([[0, 2], [1, 3]])], data=[ints(2), ints(2, 2, 2)]),
    op("ParallelDynamicStitch", indices=[const([1]), const([2, 0])], data=[ints(1), ints(2)]),
    op("DynamicStitch", indices=[ROWS], data=[ints(3)]).refused("tf.scatter_nd"),
    op("ScatterNd", indices=POINTS, updates=floats(3, 2), shape=[2, 3, 2]),
    op("ScatterNd", indices=ints(0, 1), updates=floats(0), shape=[3]),
    *(
        op(f"TensorScatter{kind}", tensor=floats(2, 3), indices=POINTS, updates=floats(3))
        for kind in ("Add", "Sub", "Min", "Max", "Update")
    ),
    op("ScatterNdNonAliasingAdd", input=floats(2, 3), indices=POINTS, updates=floats(3)),
    *(
        op(
            f"ResourceScatter{kind}",
            resource=variable(floats(3, 2)),
            indices=ROWS,
            updates=floats(3, 2),
        )
        for kind in ("Add", "Sub", "Mul", "Div", "Min", "Max", "Update")
    ),
    op("ResourceScatterAdd", resource=variable(floats(3, 2)), indices=ROWS, updates=floats()),
    *(
        op(
            f"ResourceScatterNd{kind}",
            ref=variable(floats(2, 3)),
            indices=POINTS,
            updates=floats(3),
        )
        for kind in ("Add", "Sub", "Min", "Max", "Update")
    ),
    *(
        on_reference(f"Scatter{kind}", floats(3, 2), ROWS, floats(3, 2))
        for kind in ("Add", "Sub", "Mul", "Div", "Min", "Max", "Update")
    ),
    *(
        on_reference(f"ScatterNd{kind}", floats(2, 3), POINTS, floats(3))
        for kind in ("Add", "Sub", "Min", "Max", "Update")
    ),
    op("InvertPermutation", x=array([2, 0, 3, 1])),
    op(
        "SparseToDense",
        sparse_indices=array([1, 3]),
        output_shape=[5],
        sparse_values=ints(),
        default_value=ints(),
    ),
    op(
        "SparseTensorDenseAdd", a_indices=POINTS, a_values=floats(3), a_shape=[2, 3], b=floats(2, 3)
    ),
    *(
        op(
            "SparseTensorDenseMatMul",
            a_indices=POINTS,
            a_values=floats(3),
            a_shape=const([2, 3], tf.int64),
            b=floats(4, 2) if adjoint else floats(3, 4),
            adjoint_a=adjoint,
            adjoint_b=adjoint,
        )
        for adjoint in (False, True)
    ),
    *(
        case
        for kind in ("Sum", "Prod", "Min", "Max")
        for case in (
            op(
                f"UnsortedSegment{kind}",
                data=floats(2, 2, 3),
                segment_ids=array([[1, -1], [0, 1]]),
                num_segments=2,
            ),
            op(
                f"UnsortedSegment{kind}", data=floats(0), segment_ids=ints(0), num_segments=1
            ).exact(),
            op(f"Segment{kind}", data=floats(5, 2), segment_ids=const(IDS)),
            op(f"Segment{kind}V2", data=ints(5), segment_ids=IDS, num_segments=4).by_xla(),
        )
    ),
    op("SegmentMean", data=ints(5, 2), segment_ids=const(IDS)),
    op("SegmentSum", data=floats(5), segment_ids=IDS).refused("--bound=SegmentSum:N"),
    *(case for kind in ("Sum", "Mean", "SqrtN") for case in sparse_segments(kind)),
    op("Bincount", arr=indices(3, 4, below=7), size=5, weights=floats(0)),
    op("Bincount", arr=ROWS, size=3, weights=floats(3)),
    op("Bincount", arr=ROWS, size=array(3), weights=floats(3)).refused("--bound=Bincount:N"),
    op("DenseBincount", input=indices(2, 6, below=5), size=4, weights=floats(2, 6)),
    op("DenseBincount", input=indices(2, 6, below=5), size=4, weights=ints(0), binary_output=True),
    op("HistogramFixedWidth", values=floats(4, 9), value_range=array([-1.0, 1.5]), nbins=4),
    op("HistogramFixedWidth", values=ints(30), value_range=[-5, 5], nbins=3, dtype=tf.int64),
    op("Where", condition=const(bools(3, 2, 2))),
    op("Where", condition=REPEATS),
    padded("Where", tf.where, 12, bools(3, 2, 2)),
    padded("boolean_mask", tf.boolean_mask, 5, floats(5, 2), bools(5)),
    padded("GatherNd", lambda x: tf.gather_nd(x, tf.where(x > 0)), 6, floats(3, 2)),
    padded("Unique", lambda x: tf.concat(tf.unique_with_counts(x), 0), 27, indices(9, below=5)),
    padded("ListDiff", lambda x, y: tf.raw_ops.ListDiff(x=x, y=y).out, 5, IDS, ROWS[1:2]),
    padded("DynamicPartition", lambda x, i: tf.dynamic_partition(x, i, 3)[2], 5, floats(5), IDS),
    function("Where", lambda x: tf.reduce_sum(tf.where(x)), bools(3)),
    function("Where", lambda x: tf.squeeze(tf.where(x)), bools(3)).refused("it needs axes"),
    function("Where", lambda x: tf.gather(tf.where(x | True), 0), bools(3)),
    function("boolean_mask", tf.boolean_mask, floats(3, 2), [True, False, True]),
    op("Unique", x=REPEATS),
    op("UniqueWithCounts", x=const(ints(12, low=0, high=4)), out_idx=tf.int64),
    op("UniqueV2", x=[[1, 2, 1], [3, 4, 3]], axis=[1]),
    op("UniqueWithCountsV2", x=[5, 5, 1], axis=const([], tf.int32)),
    function("Unique", lambda x: tf.unique(x).idx, indices(9, below=4)),
    op("Unique", x=const([], tf.int32)),
    op("ListDiff", x=[4, 1, 2, 4, 3], y=[3, 1, 7]),
    op("DynamicPartition", data=floats(2, 2, 3), partitions=[[2, 0], [0, 2]], num_partitions=3),
    op("RaggedRange", starts=[2, 5, 8], limits=[7, 1, 9], deltas=2),
]
