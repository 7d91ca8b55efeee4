import numpy as np
from cases import array, const, floats, ints, op

RUNTIME = "com.microsoft"


def statistics(*shape):
    return [const(floats(*shape, low=0.5)) for _ in range(4)]


def by_groups(x, scale, bias):
    groups = x.reshape(2, 2, -1)
    y = (groups - groups.mean(2, keepdims=True)) / np.sqrt(groups.var(2, keepdims=True) + 1e-5)
    return (y * scale[:, None] + bias[:, None]).reshape(x.shape)


def ids(count):
    return ints(2, 3, low=0, high=count, dtype=np.int32)


CASES = [
    op("BatchNormalization", floats(2, 3, 2, 2), *statistics(3), epsilon=0.1),
    op("BatchNormalization", floats(2, 3), *statistics(3), opset=9).by_runtime(),
    op("BatchNormalization", floats(2, 3, 2), *statistics(3, 2), spatial=0, opset=7).by_runtime(),
    op(
        "BatchNormalization",
        floats(2, 3, 4),
        *statistics(3),
        training_mode=1,
        momentum=0.7,
        outputs=3,
    ),
    op("InstanceNormalization", floats(2, 3, 2, 4), floats(3), floats(3)),
    op(
        "InstanceNormalization",
        floats(1, 2, 9, low=300, high=900, dtype=np.float16),
        floats(2, dtype=np.float16),
        floats(2, dtype=np.float16),
    ),
    op("GroupNormalization", floats(2, 4, 3), floats(4), floats(4), num_groups=2),
    op("GroupNormalization", floats(2, 4, 3), floats(2), floats(2), num_groups=2, opset=18).like(
        by_groups
    ),
    op("LayerNormalization", floats(2, 3, 4), floats(3, 4), floats(4), axis=1, outputs=3),
    op("LayerNormalization", floats(2, 8, low=100, high=102), floats(8)).within(1e-4),
    op("LayerNormalization", floats(2, 4), floats(4), floats(4), opset=12).by_runtime(),
    op("RMSNormalization", floats(2, 3, 4), floats(4), epsilon=0.1),
    op("SimplifiedLayerNormalization", floats(2, 3, 4), floats(4), opset=14),
    op("MeanVarianceNormalization", floats(2, 3, 2, 2)),
    op("MeanVarianceNormalization", floats(2, 3), axes=[-1], epsilon=0.5, opset=29),
    op("LpNormalization", array([[3.0, -4], [0, 0]])),
    op("LpNormalization", floats(3, 2), p=1, axis=0),
    op("LRN", floats(1, 6, 2, 2), size=3, alpha=0.5, beta=0.6, bias=2.0),
    op("LRN", floats(1, 6, 2, 2), size=4, alpha=0.5).by_reference(),
    op(
        "SkipLayerNormalization",
        floats(2, 3, 4),
        floats(3, 4),
        floats(4),
        floats(4),
        floats(4),
        outputs="y _ _ sum",
        domain=RUNTIME,
    ),
    op(
        "SkipSimplifiedLayerNormalization",
        floats(2, 3, 4),
        floats(2, 3, 4),
        floats(4),
        floats(4),
        epsilon=0.1,
        domain=RUNTIME,
    ),
    op(
        "EmbedLayerNormalization",
        ids(5),
        ids(2),
        floats(5, 4),
        floats(6, 4),
        floats(2, 4),
        floats(4),
        floats(4),
        array([[1, 1, 0], [1, 0, 0]], np.int32),
        outputs=3,
        domain=RUNTIME,
    ),
    op(
        "EmbedLayerNormalization",
        ids(5),
        None,
        floats(5, 4),
        floats(6, 4),
        None,
        floats(4),
        floats(4),
        None,
        ids(6),
        outputs=2,
        domain=RUNTIME,
    ),
    op("BatchNormalization", floats(2, 3), *statistics(2)).refused("input 1 must have shape [3]"),
    op("GroupNormalization", floats(2, 4), floats(4), floats(4), num_groups=3).refused(
        "do not divide into 3 groups"
    ),
    op("LayerNormalization", floats(2, 4), floats(3, 2, 4)).refused("cannot be broadcast"),
    op("LpNormalization", floats(3), p=3).refused("p must be 1 or 2"),
    op("LRN", floats(1, 3, 2), size=0).refused("size must be between 1"),
]
