"""Float ops between DequantizeLinear and QuantizeLinear, which become integer layers."""

import numpy as np
from cases import const, floats, graph, ints


def levels(dtype, *shape):
    limits = np.iinfo(dtype)
    return ints(*shape, low=limits.min, high=limits.max + 1, dtype=dtype)


def scales(*shape):
    return floats(*shape, low=0.01, high=0.05)


def activation(dtype, *shape):
    return levels(dtype, *shape), const(scales()), const(levels(dtype) // 2)


def weights(dtype, *shape, axis=0):
    """Signed ones are symmetric."""
    channels = shape[axis]
    zeros = np.zeros(channels, dtype) if dtype == np.int8 else levels(dtype, channels)
    return const(levels(dtype, *shape)), const(scales(channels)), const(zeros)


def layer(name, nodes, operands, *others, scale=0.2137, axis=0):
    """The nodes make r from the dequantised operands a, b and c, and from the other inputs."""
    text = " ".join(
        f"{letter} = DequantizeLinear<axis = {axis}>(x{3 * i}, x{3 * i + 1}, x{3 * i + 2})"
        for i, letter in enumerate("abc"[: len(operands)])
    )
    inputs = [part for operand in operands for part in operand] + list(others)
    text += f" {nodes} y = QuantizeLinear(r, x{len(inputs)}, x{len(inputs) + 1})"
    return graph(name, text, *inputs, scale, const(119, np.uint8))


def convolution(name, attributes, image, filters, op="Conv", axis=0):
    bias = const(floats(6))
    return layer(name, f"r = {op}<{attributes}>(a, b, x6)", [image, filters], bias, axis=axis)


U8, S8 = np.uint8, np.int8

CASES = [
    *(
        convolution(
            "convolution",
            "pads = [1, 0, 2, 1], strides = [2, 1]",
            activation(x, 1, 3, 5, 4),
            weights(w, 6, 3, 3, 2),
        )
        for x in (U8, S8)
        for w in (U8, S8)
    ),
    convolution(
        "grouped",
        "group = 2, pads = [2, 2], dilations = [2]",
        activation(U8, 2, 4, 6),
        weights(U8, 6, 2, 3),
    ),
    convolution(
        "depthwise",
        "group = 3, pads = [1, 1, 1, 1]",
        activation(S8, 1, 3, 4, 4),
        weights(U8, 6, 1, 3, 3),
    ),
    convolution(
        "transposed",
        "strides = [2, 2]",
        activation(U8, 1, 2, 2, 3),
        weights(S8, 2, 6, 3, 3, axis=1),
        op="ConvTranspose",
        axis=1,
    ),
    layer(
        "gemm",
        "g = Gemm<transB = 1, alpha = 0.7>(a, b, x6) r = Clip(g, x7, x8)",
        [activation(U8, 3, 7), weights(S8, 5, 7)],
        const(floats(5)),
        -3.0,
        6.0,
    ),
    layer("rows", "r = MatMul(a, b)", [activation(S8, 2, 3, 7), weights(U8, 7, 5, axis=1)], axis=1),
    layer(
        "attention",
        "t = Transpose<perm = [0, 2, 1]>(b) r = MatMul(a, t)",
        [activation(U8, 2, 3, 5), activation(U8, 2, 4, 5)],
    ),
    layer(
        "fake_quantised_weights",
        "q = QuantizeLinear(x3, x4, x5) w = DequantizeLinear(q, x4, x5) r = MatMul(a, w)",
        [activation(U8, 2, 6)],
        const(floats(6, 4)),
        const(scales(4)),
        const(np.zeros(4, S8)),
    ),
    layer(
        "sum", "s = Add(a, b) r = Relu(s)", [activation(U8, 2, 9), activation(S8, 9)], scale=0.0413
    ),
    layer("difference", "r = Sub(a, b)", [activation(U8, 9), activation(U8, 9)], scale=0.0413),
    layer("product", "r = Mul(a, b)", [activation(U8, 2, 9), activation(U8, 2, 1)]),
    layer(
        "concatenation",
        "r = Concat<axis = 1>(a, b)",
        [activation(U8, 2, 3), activation(S8, 2, 4)],
        scale=0.0313,
    ),
    *(
        layer(
            "pool",
            f"r = {pool}<kernel_shape = [3, 3], pads = [1, 1, 1, 1]>(a)",
            [activation(S8, 1, 2, 4, 3)],
            scale=0.0313,
        )
        for pool in ("MaxPool", "AveragePool")
    ),
    layer("mean", "r = GlobalAveragePool(a)", [activation(U8, 2, 4, 3, 3)], scale=0.0113),
    convolution(
        "transposed",
        "strides = [2, 3], pads = [1, 0, 0, 1]",
        (levels(S8, 1, 2, 2, 3), 0.021, const(0, S8)),
        weights(U8, 2, 6, 3, 3, axis=1),
        op="ConvTranspose",
        axis=1,
    ),
]
