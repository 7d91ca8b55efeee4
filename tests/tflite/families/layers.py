"""Products, convolutions, pooling and resizing, in each way that a model is quantised."""

import dataclasses
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from cases import (
    RELU,
    RELU6,
    SAME,
    VALID,
    Case,
    Tensor,
    array,
    bias,
    const,
    filled,
    floats,
    graph,
    ints,
    levels,
    model,
    node,
    op,
    out,
    spanning,
    weights,
)

F32, S8, U8, S16 = np.float32, np.int8, np.uint8, np.int16
ALL = (F32, S8, U8, S16)
# The activations' type, the weights', and whether they have a scale for each channel.
SCHEMES = [
    (F32, F32, False),
    (F32, S8, False),
    (F32, S8, True),
    (S8, S8, False),
    (S8, S8, True),
    (U8, U8, False),
    (S16, S8, True),
]
Scheme = tuple[Any, Any, bool]


def layer(
    name: str,
    scheme: Scheme,
    shape: list[int],
    kernel_shape: list[int],
    axis: int = 0,
    bias_type: Any = None,
    **keywords: Any,
) -> Case:
    x = levels(scheme[0], *shape)
    kernel = weights(scheme[1], *kernel_shape, axis=axis if scheme[2] else None)
    inputs = [x, kernel, bias(x, kernel, kernel_shape[axis], bias_type)]
    if "grown" in keywords:
        inputs = [keywords.pop("grown"), kernel, x, inputs[2]]
    return op(name, *inputs, to=spanning(scheme[0], -7, 8), **keywords)


def dense(scheme: Scheme, shape: list[int], **keywords: Any) -> Case:
    return layer("FULLY_CONNECTED", scheme, shape, [13, 20], options="FullyConnected", **keywords)


def convolution(scheme: Scheme, shape: list[int], kernel: list[int], **keywords: Any) -> Case:
    keywords = {"strideW": 1, "strideH": 1, **keywords}
    return layer("CONV_2D", scheme, shape, kernel, options="Conv2D", **keywords)


def depthwise(scheme: Scheme, multiplier: int, **keywords: Any) -> Case:
    keywords = {"strideW": 1, "strideH": 1, "depthMultiplier": multiplier, **keywords}
    return layer(
        "DEPTHWISE_CONV_2D",
        scheme,
        [2, 6, 5, 3],
        [1, 3, 2, 3 * multiplier],
        3,
        options="DepthwiseConv2D",
        **keywords,
    )


def transposed(scheme: Scheme, grown: list[int], **keywords: Any) -> Case:
    return layer(
        "TRANSPOSE_CONV",
        scheme,
        [2, 3, 4, 3],
        [5, 3, 2, 3],
        grown=grown,
        options="TransposeConv",
        **keywords,
    )


def product(x: Tensor, y: Tensor, **keywords: Any) -> Case:
    return op("BATCH_MATMUL", x, y, to=spanning(x.dtype, -9, 12), options="BatchMatMul", **keywords)


def pool(name: str, dtype: Any, padding: int, **keywords: Any) -> Case:
    return op(
        name,
        levels(dtype, 2, 7, 6, 3),
        options="Pool2D",
        padding=padding,
        strideW=1,
        strideH=2,
        filterWidth=2,
        filterHeight=3,
        **keywords,
    )


def resize(name: str, dtype: Any, sides: list[int], **keywords: Any) -> Case:
    options = "ResizeBilinear" if name == "RESIZE_BILINEAR" else "ResizeNearestNeighbor"
    return op(name, levels(dtype, 1, 4, 7, 2), sides, options=options, **keywords)


def four_bits(*shape: int) -> Tensor:
    tensor = const(ints(*shape, low=-7, high=7, dtype=S8))
    low, high = (np.asarray(tensor.value).view(U8).reshape(-1, 2) & 15).T
    stored = {"type": schema.TensorType.INT4}
    return dataclasses.replace(tensor, scale=0.1, data=(low | high << 4).tobytes(), stored=stored)


def sparse(dtype: Any, block: int) -> Tensor:
    """A matrix of compressed rows, whose entries are runs of `block` columns."""
    is_stored = np.asarray(ints(4, 8 // block, low=0, high=1).value).astype(bool)
    values = np.asarray(floats(4, 8 // block, block, dtype=dtype).value)
    compressed = filled(
        schema.DimensionMetadataT(),
        format=schema.DimensionType.SPARSE_CSR,
        arraySegmentsType=schema.SparseIndexVector.Int32Vector,
        arraySegments=filled(schema.Int32VectorT(), values=[0, *np.cumsum(is_stored.sum(1))]),
        arrayIndicesType=schema.SparseIndexVector.Uint8Vector,
        arrayIndices=filled(schema.Uint8VectorT(), values=list(np.nonzero(is_stored)[1])),
    )
    rows, run = (filled(schema.DimensionMetadataT(), denseSize=n) for n in (4, block))
    sparsity = filled(
        schema.SparsityParametersT(), traversalOrder=[0, 1], dimMetadata=[rows, compressed]
    )
    if block > 1:
        filled(
            sparsity, traversalOrder=[0, 1, 2], blockMap=[1], dimMetadata=[rows, compressed, run]
        )
    tensor = const(array(values.reshape(4, 8), dtype))
    return dataclasses.replace(
        tensor, data=values[is_stored].tobytes(), stored={"sparsity": sparsity}
    )


def half_weights() -> Case:
    widen = node("DEQUANTIZE", const(floats(4, 6, dtype=np.float16)), to=out())
    return model(
        "half_weights",
        graph(
            widen,
            node("FULLY_CONNECTED", floats(2, 6), *widen.outputs, None, options="FullyConnected"),
        ),
    )


BOXES = array([[0, 0, 1, 1], [0, 0.1, 1, 1.1], [0, 2, 1, 3], [0.1, 2, 1, 3], [5, 5, 6, 6]])
SCORES = array([0.9, 0.8, 0.5, 0.7, 0.1])
INDICES = np.int32
STRIDES_3D = {"options": "Conv3D", "strideD": 1, "strideW": 2, "strideH": 1}

CASES = [
    *(dense(scheme, [3, 5, 20]) for scheme in SCHEMES),
    *(
        dense(
            scheme,
            [3, 5, 20],
            keepNumDims=True,
            asymmetricQuantizeInputs=True,
            fusedActivationFunction=RELU,
        )
        for scheme in SCHEMES
    ),
    dense((S16, S8, False), [15, 20]),
    dense((S16, S8, True), [15, 20], bias_type=np.int32, quantizedBiasType=schema.TensorType.INT32),
    dense(SCHEMES[0], [20], keepNumDims=True),
    dense(SCHEMES[0], [2, 2, 10]),
    dense(SCHEMES[5], [4, 20], weightsFormat=1).refused("shuffled weights"),
    dense(SCHEMES[0], [3, 7]).refused(
        "(FULLY_CONNECTED of float32[3,7], float32[13,20], float32[13]): the input"
    ),
    op(
        "FULLY_CONNECTED",
        levels(S8, 9, 20),
        weights(S8, 7, 20),
        None,
        to=spanning(S8, -9, 9),
        options="FullyConnected",
    ),
    op(
        "FULLY_CONNECTED",
        levels(S8, 9, 20),
        four_bits(7, 20),
        None,
        to=spanning(S8, -9, 9),
        options="FullyConnected",
    ),
    half_weights(),
    *(
        op("DENSIFY", sparse(dtype, block))
        for dtype, block in [(F32, 1), (F32, 4), (np.float16, 2)]
    ),
    *(
        convolution(scheme, [2, 6, 5, 3], [5, 3, 2, 3], padding=SAME, strideH=2)
        for scheme in SCHEMES
    ),
    *(
        convolution(
            scheme,
            [1, 7, 6, 2],
            [4, 2, 3, 2],
            padding=VALID,
            dilationHFactor=2,
            fusedActivationFunction=RELU6,
        )
        for scheme in SCHEMES
    ),
    *(convolution(scheme, [1, 4, 4, 6], [4, 2, 2, 3]) for scheme in SCHEMES[::2]),
    convolution(
        (S16, S8, True),
        [1, 5, 5, 3],
        [5, 3, 3, 3],
        bias_type=np.int32,
        quantizedBiasType=schema.TensorType.INT32,
    ),
    *(
        depthwise(scheme, 1, padding=SAME, strideW=2, fusedActivationFunction=RELU)
        for scheme in SCHEMES
        if scheme != (F32, S8, False)
    ),
    *(depthwise(scheme, 2, padding=SAME, dilationWFactor=2) for scheme in SCHEMES[::2]),
    *(
        transposed(scheme, [2, 6, 8, 5], padding=SAME, strideW=2, strideH=2)
        for scheme in SCHEMES
        if scheme != (F32, S8, False)
    ),
    *(
        transposed(
            scheme, [2, 7, 5, 5], padding=VALID, strideW=1, strideH=2, fusedActivationFunction=RELU
        )
        for scheme in SCHEMES[::4]
    ),
    op(
        "CONV_3D",
        floats(1, 4, 5, 6, 2),
        weights(F32, 2, 3, 2, 2, 3),
        const(floats(3)),
        dilationDFactor=2,
        **STRIDES_3D,
    ),
    op(
        "CONV_3D_TRANSPOSE",
        [1, 3, 3, 6, 3],
        weights(F32, 2, 3, 2, 3, 2),
        floats(1, 3, 3, 3, 2),
        to=out(),
        **STRIDES_3D,
    ),
    *(product(levels(t, 2, 1, 5, 9), levels(t, 3, 9, 7, low=-1)) for t in (F32, S8, S16)),
    *(
        product(levels(t, 2, 9, 5), levels(t, 7, 9, low=-1), adjX=True, adjY=True)
        for t in (F32, S8)
    ),
    *(
        product(floats(2, 5, 9), weights(S8, 9, 7), asymmetricQuantizeInputs=flag)
        for flag in (False, True)
    ),
    *(
        pool(name, t, padding)
        for name in ("AVERAGE_POOL_2D", "MAX_POOL_2D")
        for t in ALL
        for padding in (SAME, VALID)
    ),
    *(
        pool(name, S8, SAME, fusedActivationFunction=RELU)
        for name in ("AVERAGE_POOL_2D", "MAX_POOL_2D")
    ),
    pool("L2_POOL_2D", F32, SAME),
    *(
        resize(name, t, sides, **grid).within(1 if (name, t) == ("RESIZE_BILINEAR", U8) else 1e-5)
        for name, types in [("RESIZE_BILINEAR", ALL), ("RESIZE_NEAREST_NEIGHBOR", (F32, S8))]
        for t in types
        for sides, grid in [
            ([9, 5], {}),
            ([7, 10], {"alignCorners": True}),
            ([11, 4], {"halfPixelCenters": True}),
        ]
    ),
    op("SPACE_TO_DEPTH", floats(1, 4, 6, 2), options="SpaceToDepth", blockSize=2),
    op("DEPTH_TO_SPACE", levels(S8, 1, 2, 3, 8), options="DepthToSpace", blockSize=2),
    *(op("SPACE_TO_BATCH_ND", levels(t, 1, 3, 4, 2), [2, 3], [[1, 0], [1, 1]]) for t in (F32, S8)),
    op("BATCH_TO_SPACE_ND", floats(4, 3, 2), [2], [[1, 0]]),
    op("NON_MAX_SUPPRESSION_V4", BOXES, SCORES, 4, 0.5, 0.2, to=[out(INDICES), out(INDICES)]),
    op(
        "NON_MAX_SUPPRESSION_V5",
        BOXES,
        SCORES,
        4,
        1.0,
        0.2,
        0.5,
        to=[out(INDICES), out(), out(INDICES)],
    ),
]
