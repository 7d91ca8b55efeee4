"""Sizes that depend on data, and the ops that follow them."""

import tensorflow as tf
from cases import array, bools, floats, function, ints

X, MASK = floats(7, 3), array([True, False, True, True, False, False, True])
NONE = array([False] * 7)


def few(n):
    return tf.clip_by_value(n, 0, 5)


def doubled_rows(x, mask):
    rows = tf.boolean_mask(x, mask)
    return tf.while_loop(
        lambda i, _: i < tf.shape(rows)[0],
        lambda i, total: (i + 1, 2 * total + rows[i]),
        (0, tf.zeros(3)),
    )[1]


def best_boxes(boxes, scores):
    kept = tf.image.non_max_suppression(boxes, scores, 6, 0.2, 0.1)
    return tf.gather(boxes, kept), tf.reduce_mean(tf.gather(scores, kept))


FOLLOWERS = {
    "sum": lambda x: tf.reduce_sum(x, 0),
    "product": lambda x: tf.matmul(x, x, transpose_a=True),
    "softmax": lambda x: tf.nn.softmax(x, 0),
    "sort": lambda x: tf.sort(x[:, 0]),
    "concat": lambda x: tf.concat([x, tf.ones((2, 3)), -x], 0),
    "reverse": lambda x: tf.cumsum(x[::-1], reverse=True),
    "flatten": lambda x: tf.reshape(tf.transpose(x), [-1]),
    "pad": lambda x: tf.pad(x, [[1, 2], [0, 1]]),
    "tile": lambda x: tf.tile(x, [2, 1]),
}

CASES = [
    *(
        function(name, lambda x, m, f=follow: f(tf.boolean_mask(x, m)), X, mask)
        for name, follow in FOLLOWERS.items()
        for mask in (MASK, NONE, ~NONE)
    ),
    function("mean", lambda x, m: tf.reduce_mean(tf.boolean_mask(x, m), 0), X, MASK),
    function("last", lambda x, m: tf.boolean_mask(x, m)[-1], X, MASK),
    function("loop", doubled_rows, X, MASK),
    function("map", lambda x, m: tf.map_fn(tf.cumsum, tf.boolean_mask(x, m)), X, MASK),
    function("cond", lambda x, p: tf.cond(p, lambda: x[:2], lambda: -x), X, bools()),
    function("repeat", lambda x, n: tf.repeat(x, few(n), axis=0), X, ints(7, low=0, high=4)),
    function("range", lambda n: tf.range(few(n)) ** 2, array(3)),
    function("top_k", lambda x, k: tuple(tf.math.top_k(x, few(k))), floats(2, 9), array(4)),
    function("sequence_mask", lambda n: tf.sequence_mask(few(n)), array([1, 4, 2])),
    function(
        "segments", lambda x, i: tf.math.segment_mean(x, few(i)), X, array([0, 0, 1, 1, 1, 3, 3])
    ),
    function("unique", lambda x: tf.reduce_sum(tf.unique(x).y), ints(12, low=1, high=5)),
    function("boxes", best_boxes, floats(9, 4, low=0, high=1), floats(9, low=0, high=1)),
    function(
        "overlaps",
        lambda overlaps, scores: tf.image.non_max_suppression_overlaps(overlaps, scores, 5, 0.7),
        floats(8, 8, low=0, high=1),
        floats(8, low=0, high=1),
    ),
]
