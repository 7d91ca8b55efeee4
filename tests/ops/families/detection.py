"""Suppression of boxes in many classes, and the coordinates of peaks."""

from typing import Any

import numpy as np
import tensorflow as tf
from cases import Case, array, const, floats, function, ints, op


def boxes(*shape: int) -> np.ndarray:
    """They overlap often, and some cross the image's edge."""
    centres, reaches = floats(*shape, 2, low=0.1, high=0.9), floats(*shape, 2, low=0.1, high=0.4)
    return np.concatenate([centres - reaches, centres + reaches], -1)


def scores(*shape: int) -> np.ndarray:
    return floats(*shape, low=0, high=1)


def combined(
    corners: Any,
    values: Any,
    in_class: Any,
    in_all: int,
    overlap: Any = 0.3,
    score: Any = 0.2,
    **attributes: bool,
) -> Case:
    return op(
        "CombinedNonMaxSuppression",
        boxes=corners,
        scores=values,
        max_output_size_per_class=in_class,
        max_total_size=in_all,
        iou_threshold=overlap,
        score_threshold=score,
        **attributes,
    ).exact()


def in_function(corners: tf.Tensor, values: tf.Tensor) -> Any:
    """A function's body names the outputs."""
    return tf.function(lambda x, y: tf.image.combined_non_max_suppression(x, y, 3, 7))(
        corners, values
    )


def unchecked(corners: tf.Tensor, values: tf.Tensor) -> Any:
    """Hides a shape from TensorFlow, which would refuse to build the graph."""
    return in_function(tf.compat.v1.placeholder_with_default(corners, None), values)


def peak(x: tf.Tensor) -> tf.Tensor:
    return tf.unravel_index(tf.argmax(tf.reshape(x, [-1]), output_type=tf.int32), tf.shape(x))


HALVES = array([[[[0, 0, 1, 1]], [[0, 0, 1, 0.5]], [[0.5, 0.5, 0.5, 0.5]], [[0.5, 0.5, 0.5, 0.5]]]])

CASES = [
    combined(boxes(1, 40, 1), scores(1, 40, 5), 10, 20),
    combined(boxes(3, 30, 4), scores(3, 30, 4), 3, 10),
    combined(boxes(2, 30, 1), scores(2, 30, 4), 2, 20, clip_boxes=False),
    combined(boxes(2, 30, 1), scores(2, 30, 4), 2, 20, pad_per_class=True),
    combined(boxes(1, 30, 4), scores(1, 30, 4), 5, 7, pad_per_class=True),
    combined(boxes(1, 3, 1), scores(1, 3, 2), 5, 20, 1.0, pad_per_class=True),
    combined(boxes(3, 50, 1), scores(3, 50, 3), 20, 20, array(0.5), array(0.95)),
    combined(boxes(1, 20, 1), scores(1, 20, 1), 20, 20, 0.0, -np.inf),
    combined(boxes(1, 20, 1), scores(1, 20, 3), 5, 5, 0.5, 1.0),
    combined(boxes(1, 20, 1), scores(1, 20, 3) - 0.9, 20, 60, 0.5, -0.5),
    combined(floats(2, 25, 3, 4), scores(2, 25, 3), 25, 40, 0.1, clip_boxes=False),
    combined(boxes(1, 300, 1), scores(1, 300, 20), 100, 100, 0.5, 0.97),
    # An overlap at its limit, empty boxes, a score at its limit, and NaN.
    combined(
        HALVES, array([[[0.9, 0.25], [0.8, np.nan], [0.7, 0.3], [0.6, 0.1]]]), 4, 8, 0.5, 0.25
    ),
    combined(const(boxes(1, 9, 1)), const(scores(1, 9, 2)), 3, 5),
    combined(boxes(2, 0, 1), scores(2, 0, 3), 2, 4),
    combined(boxes(1, 5, 1), scores(1, 5, 3), array(2), 4).refused("input 2"),
    combined(boxes(1, 5, 1), scores(1, 5, 3), 0, 4).refused("max_output_size_per_class must be"),
    combined(boxes(1, 5, 1), scores(1, 5, 3), 2, 4, 1.5).refused("iou_threshold must be from 0"),
    function("combined", unchecked, boxes(2, 5, 1), scores(1, 5, 3)).refused("the boxes"),
    function("combined", unchecked, boxes(1, 5, 2), scores(1, 5, 3)).refused("the boxes"),
    function("combined", in_function, boxes(2, 12, 1), scores(2, 12, 3)),
    op("UnravelIndex", indices=ints(9, low=0, high=60), dims=[3, 4, 5]),
    op("UnravelIndex", indices=array(37), dims=[6, 1, 7]),
    op("UnravelIndex", indices=array([0, 22, 41]), dims=array([7, 6])),
    op("UnravelIndex", indices=array([-1, -13, 5]), dims=[3, 4]),
    op("UnravelIndex", indices=array([4]), dims=[5]),
    op(
        "UnravelIndex",
        indices=array([(1 << 60) - 3, 12345678901234], tf.int64),
        dims=const([1 << 20, 1 << 33, 129], tf.int64),
    ),
    op("UnravelIndex", indices=array([1]), dims=[3, 0]).refused("must be positive"),
    op("UnravelIndex", indices=array([1]), dims=[1 << 16, 1 << 16]).refused("overflows"),
    op("UnravelIndex", indices=ints(2, 2), dims=[3, 4]).refused("a scalar or a vector"),
    function("peak", peak, floats(4, 5, 6)),
]
