"""Slice and the strided ops, with bounds that are constant and that are not."""

import numpy as np
import tensorflow as tf
from cases import array, const, floats, function, ints, op, variable
from tensorflow.compiler.tf2xla.python import xla

X = np.arange(60, dtype=np.float32).reshape(3, 4, 5)
INDICES = [
    np.s_[1],
    np.s_[-1, 1:3],
    np.s_[::-1, ::2, 4:0:-3],
    np.s_[..., -2],
    np.s_[None, 1:, ..., None, ::-2],
    np.s_[2:1],
    np.s_[1:2:-1, -100:100],
    np.s_[100:-100:-1, ::100, ::-100],
    np.s_[0, 0, 0, ...],
]
BOUNDS = {"begin": [2, 0], "end": [0, 4], "strides": [-1, 3]}


def with_gradient(index):
    def build(x, *more):
        y = x[index(*more)]
        return y, tf.gradients(y, x, y + 1)

    return build


def sum_in_uneven_batches(x):
    def add_batch(i, total):
        return i + 3, total + tf.reduce_sum(x[i : i + 3])

    return tf.while_loop(lambda i, _: i < x.shape[0], add_batch, (0, 0.0))[1]


def assign_to_reference(x, value):
    reference = tf.raw_ops.Assign(ref=tf.raw_ops.VariableV2(shape=x.shape, dtype=x.dtype), value=x)
    return tf.raw_ops.StridedSliceAssign(ref=reference, value=value, **BOUNDS)


CASES = [
    op("Slice", input=X, begin=[1, 0, 2], size=[2, -1, 0]),
    op("Slice", input=X, begin=array([1, 2, 1]), size=[2, 1, 3]),
    function("Slice", lambda x, i: tf.slice(x, [0, i, 1], [-1, 2, -1]), X, array(1)),
    op("Slice", input=X, begin=array([1, 2, 1]), size=[2, -1, 3]),
    *(function("StridedSlice", with_gradient(lambda index=index: index), X) for index in INDICES),
    function("StridedSlice", with_gradient(lambda i: np.s_[:, i, ::-2]), X, array(-1)),
    function("StridedSlice", with_gradient(lambda i: np.s_[1:, i : i + 1]), X, array(1)),
    function("StridedSlice", lambda x, i: x[i - 1 : i, i], X, array(2, tf.int64)),
    function("StridedSlice", lambda x, i: x[i[0] : i[0] + 1, : tf.shape(x)[0]], X, array([1, 0])),
    function("StridedSlice", lambda x, i: x[i : i + 2], X, array(2)),
    function("StridedSlice", sum_in_uneven_batches, floats(7)),
    function("StridedSliceAssign", assign_to_reference, X, floats(2, 2, 5)),
    function("XlaDynamicSlice", xla.dynamic_slice, X, array([2, -1, 1]), [2, 1, 3]).by_xla(),
    function(
        "XlaDynamicUpdateSlice", xla.dynamic_update_slice, X, floats(1, 2, 2), array([1, 3, 0])
    ).by_xla(),
    op(
        "StridedSlice", input=ints(0, 3), begin=[0], end=[0], strides=[-1], begin_mask=1, end_mask=1
    ),
    op("TensorStridedSliceUpdate", input=X, value=floats(2, 2, 5), **BOUNDS),
    op("TensorStridedSliceUpdate", input=X, value=floats(5), **BOUNDS),
    op(
        "TensorStridedSliceUpdate",
        input=X,
        begin=array([-2]),
        end=const([0]),
        strides=[1],
        value=floats(4, 5),
        shrink_axis_mask=1,
    ),
    op("ResourceStridedSliceAssign", ref=variable(X), value=floats(2, 2, 5), **BOUNDS),
]
