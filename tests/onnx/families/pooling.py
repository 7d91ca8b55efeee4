import numpy as np
from cases import array, floats, ints, op

CEIL = dict(kernel_shape=[3, 3], strides=[2, 3], pads=[1, 0, 1, 1], ceil_mode=1)
DILATED = dict(kernel_shape=[2, 2], dilations=[2, 3], pads=[1, 0, 1, 0])

CASES = [
    op("MaxPool", floats(2, 2, 6, 7), **CEIL).by_runtime(),
    op("MaxPool", floats(1, 2, 5, 6), **DILATED).by_runtime(),
    op(
        "MaxPool",
        ints(1, 2, 6, dtype=np.int8),
        kernel_shape=[3],
        auto_pad="SAME_LOWER",
        strides=[2],
    ).by_runtime(),
    op(
        "MaxPool", floats(1, 2, 8), kernel_shape=[1], strides=[4], auto_pad="SAME_UPPER", outputs=2
    ).by_runtime(),
    op("AveragePool", floats(1, 2, 8), kernel_shape=[1], strides=[4], auto_pad="SAME_LOWER"),
    op("MaxPool", floats(1, 1, 4), kernel_shape=[1], strides=[2], ceil_mode=1),
    op("MaxPool", floats(2, 2, 4, 5), outputs=2, **CEIL).by_runtime(),
    op(
        "MaxPool", floats(2, 2, 3, 4, 2), kernel_shape=[2, 2, 1], storage_order=1, outputs=2
    ).by_runtime(),
    op("AveragePool", floats(1, 2, 6, 7), **CEIL).by_runtime(),
    op("AveragePool", floats(1, 2, 6, 7), count_include_pad=1, **CEIL).by_runtime(),
    op("AveragePool", floats(1, 2, 5, 6), **DILATED),
    op("AveragePool", floats(1, 2, 5, 6), count_include_pad=1, **DILATED),
    op("AveragePool", floats(1, 2, 5), kernel_shape=[4], auto_pad="SAME_UPPER", opset=7),
    op("AveragePool", floats(1, 1, 2), kernel_shape=[3], strides=[2], ceil_mode=1).by_runtime(),
    op("LpPool", floats(1, 2, 5, 6), p=3, **DILATED).by_runtime(),
    op("LpPool", floats(1, 2, 6, 7), **CEIL).by_runtime(),
    op("GlobalAveragePool", floats(2, 3, 4, 5)),
    op("GlobalAveragePool", floats(1, 2, 100, low=1000, high=2000, dtype=np.float16)),
    op("GlobalMaxPool", floats(2, 3, 2, 2, 2)),
    op("GlobalLpPool", floats(2, 3, 4), p=1, opset=11),
    op("MaxUnpool", floats(1, 2, 2), array([[[1, 2], [4, 7]]]), kernel_shape=[2], strides=[2]),
    op(
        "MaxUnpool",
        floats(1, 2, 2),
        array([[[1, 2], [5, 8]]]),
        [1, 2, 5],
        kernel_shape=[2],
        strides=[2],
    ),
    op("MaxPool", floats(1, 2, 4)).refused("kernel_shape"),
    op("MaxPool", floats(2, 4), kernel_shape=[2]).refused(
        "a batch, channels and at least one more"
    ),
    op("AveragePool", floats(1, 2, 4), kernel_shape=[2], pads=[-1, 0]).refused("paddings"),
    op(
        "AveragePool",
        floats(1, 1, 6),
        kernel_shape=[3],
        strides=[2],
        dilations=[2],
        ceil_mode=1,
        count_include_pad=1,
    ).refused("runtimes disagree"),
    op("LpPool", floats(1, 2, 4), kernel_shape=[2], p=0).refused("p must be between 1"),
]
