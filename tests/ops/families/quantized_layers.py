"""The ops that compute on quantised integers, with ranges that are fed or constant."""

from typing import Any

import tensorflow as tf
from cases import Case, array, floats, function, ints

PLAIN = {tf.quint8: tf.uint8, tf.qint8: tf.int8, tf.quint16: tf.uint16, tf.qint32: tf.int32}
QUANTISED = {plain: quantised for quantised, plain in PLAIN.items()}


def quantised(op_type: str, **keywords: Any) -> Case:
    """One op, whose integer arrays are bitcast to and from the quantised types."""

    def build(**inputs: Any) -> list[tf.Tensor]:
        for name, x in inputs.items():
            if isinstance(x, tf.Tensor) and x.dtype in QUANTISED:
                inputs[name] = tf.bitcast(x, QUANTISED[x.dtype])
        outputs = tf.nest.flatten(getattr(tf.raw_ops, op_type)(**inputs))
        return [tf.bitcast(y, PLAIN[y.dtype]) if y.dtype in PLAIN else y for y in outputs]

    return function(op_type, build, **keywords)


def levels(*shape: int) -> Any:
    return ints(*shape, low=0, high=256, dtype=tf.uint8)


def ends(names: str, *values: Any) -> dict[str, Any]:
    return dict(zip(names.split(), values, strict=True))


def network(x: tf.Tensor) -> list[tf.Tensor]:
    """A convolution and a ReLU, as TensorFlow's graph transforms quantise them."""
    ops = tf.raw_ops
    image = tf.quantization.quantize(x, tf.reduce_min(x), tf.reduce_max(x), tf.quint8, "MIN_FIRST")
    weights = tf.quantization.quantize(WEIGHTS, -2.0, 2.0, tf.quint8, "MIN_FIRST")
    sums, low, high = ops.QuantizedConv2D(
        input=image[0],
        filter=weights[0],
        strides=[1, 1, 1, 1],
        padding="SAME",
        **ends(CONVOLUTION_ENDS, *image[1:], *weights[1:]),
    )
    used = ops.RequantizationRange(input=sums, input_min=low, input_max=high)
    y = ops.Requantize(input=sums, out_type=tf.quint8, **ends(REQUANTIZE_ENDS, low, high, *used))
    y = ops.QuantizedRelu(**ends("features min_features max_features", *y))
    return [tf.quantization.dequantize(*z, "MIN_FIRST") for z in [y, (sums, low, high)]]


CONVOLUTION_ENDS = "min_input max_input min_filter max_filter"
REQUANTIZE_ENDS = "input_min input_max requested_output_min requested_output_max"
X, WEIGHTS = floats(5, 3, low=-4, high=4), floats(3, 3, 2, 3)
SUMS = {"input": ints(4, 5, low=-60000, high=90000), "input_min": -2e5, "input_max": 2e5}
# The last two have no level for zero.
RANGE_PAIRS = [
    (-1.0, 3.0, -0.5, 0.7),
    (array(0.0), array(6.0), array(-2.0), array(1.1)),
    (1.0, 3.0, 0.5, 0.7),
    (array(1.0), array(3.0), -0.5, 0.7),
]

CASES = [
    *(
        quantised("QuantizeV2", input=X, min_range=array(-3.3), max_range=2.0, T=dtype, mode=mode)
        for dtype in [tf.quint8, tf.qint8, tf.quint16]
        for mode in ["MIN_COMBINED", "MIN_FIRST", "SCALED"]
    ),
    quantised("QuantizeV2", input=X, min_range=1.0, max_range=3.0, T=tf.quint8),
    quantised("QuantizeV2", input=X / 200, min_range=0.0, max_range=0.0, T=tf.quint8),
    quantised(
        "QuantizeV2",
        input=array([0.5, 1.5, -2.5, -200.0]),
        T=tf.qint8,
        mode="SCALED",
        round_mode="HALF_TO_EVEN",
        narrow_range=True,
        **ends("min_range max_range", -127.0, 127.0),
    ),
    *(
        quantised(
            "QuantizeV2",
            input=X,
            T=tf.qint8,
            mode=mode,
            axis=1,
            **ends("min_range max_range", array([-1.0, -5, 0]), array([2.0, 1, 1])),
        )
        for mode in ["MIN_COMBINED", "SCALED"]
    ),
    *(
        quantised(
            "QuantizedMatMul",
            a=levels(5, 5),
            b=levels(5, 5),
            transpose_a=i == 1,
            transpose_b=i == 2,
            **ends("min_a max_a min_b max_b", *ranges),
        )
        for i, ranges in enumerate(RANGE_PAIRS)
    ),
    *(
        quantised(
            "QuantizedConv2D",
            input=levels(2, 5, 4, 2),
            filter=levels(3, 2, 2, 3),
            strides=[1, stride, stride, 1],
            padding=padding,
            **ends(CONVOLUTION_ENDS, *ranges),
        )
        for ranges in RANGE_PAIRS
        for stride, padding in [(2, "SAME"), (1, "VALID")]
    ),
    quantised(
        "QuantizedBiasAdd",
        input=levels(4, 3),
        bias=levels(3),
        out_type=tf.qint32,
        **ends("min_input max_input min_bias max_bias", array(-1.0), 3.1, -0.5, 0.7),
    ),
    quantised("RequantizationRange", **SUMS),
    quantised("QuantizeDownAndShrinkRange", out_type=tf.quint8, **SUMS),
    quantised(
        "Requantize",
        out_type=tf.quint8,
        requested_output_min=array(-4.0),
        requested_output_max=7.0,
        **SUMS,
    ),
    *(
        quantised(name, features=levels(20), min_features=array(-3.0), max_features=9.0)
        for name in ["QuantizedRelu", "QuantizedRelu6"]
    ),
    *(
        quantised(
            name,
            input=levels(1, 5, 4, 2),
            ksize=[1, 3, 3, 1],
            strides=[1, 2, 2, 1],
            padding="SAME",
            **ends("min_input max_input", -1.0, 2.0),
        )
        for name in ["QuantizedAvgPool", "QuantizedMaxPool"]
    ),
    quantised("QuantizedReshape", tensor=levels(2, 3), shape=[-1], input_min=0.0, input_max=1.0),
    function("network", network, floats(1, 4, 4, 2)),
]
