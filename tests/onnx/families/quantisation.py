import numpy as np
from cases import array, bools, const, floats, graph, ints, op
from onnx import TensorProto, helper

RUNTIME = "com.microsoft"
TIES = array([-1000, -2.5, -1.5, -0.5, 0.5, 1.5, 2.5, 7.4, 1000])
# The elements and the bytes of a block, and where its floats end.
GGUF = {
    "q1_0": (128, 18, [1]),
    "q2_0": (64, 18, [1]),
    "q4_0": (32, 18, [1]),
    "q4_1": (32, 20, [1, 3]),
    "q5_0": (32, 22, [1]),
    "q5_1": (32, 24, [1, 3]),
    "q8_0": (32, 34, [1]),
    "q8_1": (32, 36, [1]),
    "q2_k": (256, 84, [81, 83]),
    "q3_k": (256, 110, [109]),
    "q4_k": (256, 144, [1, 3]),
    "q5_k": (256, 176, [1, 3]),
    "q6_k": (256, 210, [209]),
    "q8_k": (256, 292, [3]),
    "iq4_nl": (32, 18, [1]),
    "iq4_xs": (256, 136, [1]),
    "tq1_0": (256, 54, [53]),
    "tq2_0": (256, 66, [65]),
    "mxfp4": (32, 17, []),
    "nvfp4": (64, 36, []),
}


def unsigned(*shape):
    return ints(*shape, low=0, high=256, dtype=np.uint8)


def signed(*shape):
    return ints(*shape, low=-64, high=64, dtype=np.int8)


def scales(*shape):
    return floats(*shape, low=0.01, high=0.05)


def quantised(*shape):
    return unsigned(*shape), const(scales()), const(unsigned())


def output(scale):
    return scale, const(128, np.uint8)


def round_trip(element):
    nodes = f"q = QuantizeLinear<output_dtype = {element}>(x0, x1) y = DequantizeLinear(q, x1)"
    return graph("round_trip", nodes, TIES, 1.0, opset=25).by_reference()


def gguf(name):
    elements, size, float_ends = GGUF[name]
    count = 2 if elements < 128 else 1
    blocks = unsigned(count, size)
    blocks[:, float_ends] = 0x3C
    if name == "mxfp4":
        blocks[:, 0] = [125, 129]
    return op(
        "DequantizePacked", blocks.ravel(), format=f"gguf:{name}", shape=[count, elements], opset=29
    )


def packed(*rest, bits=4, **attributes):
    return op(
        "MatMulNBits",
        floats(2, 40),
        const(unsigned(3, 3, 2 * bits)),
        const(scales(3, 3)),
        *rest,
        K=40,
        N=3,
        block_size=16,
        bits=bits,
        domain=RUNTIME,
        **attributes,
    )


def nibbles(element, *shape):
    low = -8 if element == TensorProto.INT4 else 0
    return const(
        ints(*shape, low=low, high=low + 16).astype(helper.tensor_dtype_to_np_dtype(element))
    )


def looked_up(table, *rest, indices=((3, 0), (-1, 1)), **attributes):
    inputs = table, array(indices), *rest
    return op("GatherBlockQuantized", *inputs, block_size=16, domain=RUNTIME, **attributes)


def quantised_lstm(weights, *channels, direction="forward"):
    count = 2 if direction == "bidirectional" else 1
    parameters = [
        const(make(count, *channels))
        for _ in range(2)
        for make in (small_scales, zero_points(weights))
    ]
    return op(
        "DynamicQuantizeLSTM",
        floats(3, 2, 5),
        const(weights(count, 5, 16)),
        const(weights(count, 4, 16)),
        floats(count, 32),
        *[None] * 4,
        *parameters,
        hidden_size=4,
        direction=direction,
        outputs=3,
        domain=RUNTIME,
    )


def small_scales(*shape):
    return scales(*shape) / 4


def zero_points(weights):
    """ONNX Runtime takes one zero point for all channels, which is 0 if it is signed."""
    level = np.int8(0) if weights is signed else np.uint8(120)
    return lambda *shape: np.full(shape, level)


CASES = [
    op("QuantizeLinear", TIES, 1.0, opset=10).by_runtime(),
    op("QuantizeLinear", TIES, 1.0, const(3, np.int8)),
    op("QuantizeLinear", floats(2, 3, 2), scales(3), unsigned(3)),
    op("QuantizeLinear", floats(2, 5), scales(2, 3), signed(2, 3).astype(np.int16), block_size=2),
    op("DequantizeLinear", unsigned(3, 2), scales(3), unsigned(3), axis=0),
    op("DequantizeLinear", signed(5, 2), scales(2, 2).astype(np.float16), axis=0, block_size=3),
    op("DequantizeLinear", ints(4, dtype=np.int32), 0.5),
    *(
        round_trip(getattr(TensorProto, name))
        for name in ["INT4", "UINT4", "INT2", "FLOAT8E4M3FN", "FLOAT8E5M2FNUZ", "FLOAT4E2M1"]
    ),
    op("DynamicQuantizeLinear", floats(2, 5), outputs=3),
    op("DynamicQuantizeLinear", floats(3, low=1), outputs=3),
    *(gguf(name) for name in GGUF),
    op(
        "ConvInteger",
        unsigned(1, 2, 4, 4),
        unsigned(3, 2, 3, 3),
        unsigned(),
        unsigned(),
        pads=[1] * 4,
    ),
    op("MatMulInteger", unsigned(2, 3, 4), signed(4, 5), unsigned(), signed(5)),
    op("MatMulInteger", unsigned(3, 4), unsigned(4, 2), unsigned(3)).like(
        lambda a, b, zero: (a.astype(np.int32) - zero[:, None]) @ b
    ),
    op(
        "QLinearConv",
        *quantised(1, 4, 4, 4),
        const(signed(6, 2, 3, 3)),
        scales(6),
        const(0, np.int8),
        *output(0.4),
        ints(6, dtype=np.int32) * 99,
        group=2,
        pads=[1] * 4,
    ),
    op("QLinearMatMul", *quantised(2, 3, 4), signed(4, 5), scales(5), signed(5), *output(0.2)),
    op("QLinearAdd", *quantised(2, 3), *quantised(3), *output(0.07), domain=RUNTIME),
    op("QLinearMul", *quantised(2, 3), *quantised(2, 3), *output(0.2), domain=RUNTIME),
    op("QLinearSigmoid", *quantised(6), *output(0.01), domain=RUNTIME),
    op("QLinearLeakyRelu", *quantised(6), *output(0.03), alpha=0.2, domain=RUNTIME),
    op("QLinearGlobalAveragePool", *quantised(1, 3, 2, 2), *output(0.03), domain=RUNTIME),
    op(
        "QLinearAveragePool",
        *quantised(1, 2, 3, 3),
        *output(0.03),
        kernel_shape=[2, 2],
        domain=RUNTIME,
    ),
    op("QLinearConcat", *output(0.05), *quantised(2, 2), *quantised(2, 3), axis=-1, domain=RUNTIME),
    op(
        "QLinearWhere",
        bools(2, 3),
        *quantised(2, 3),
        *quantised(3),
        *output(0.05),
        domain=RUNTIME,
    ),
    quantised_lstm(signed, 16, direction="bidirectional"),
    quantised_lstm(unsigned),
    op(
        "QGemm",
        *quantised(2, 4),
        signed(3, 4),
        scales(3),
        signed(3),
        ints(3, dtype=np.int32),
        *output(0.2),
        transB=1,
        domain=RUNTIME,
    ),
    op("QGemm", *quantised(2, 4), signed(4, 3), scales(), signed(), alpha=0.5, domain=RUNTIME),
    op(
        "DynamicQuantizeMatMul",
        floats(2, 4),
        signed(4, 3),
        scales(3),
        signed(3),
        floats(3),
        domain=RUNTIME,
    ),
    op(
        "MatMulIntegerToFloat",
        unsigned(2, 4),
        signed(4, 3),
        scales(),
        scales(3),
        unsigned(),
        None,
        floats(3),
        domain=RUNTIME,
    ),
    graph(
        "QLinearSoftmax",
        "y = com.microsoft.QLinearSoftmax<axis = 1, opset = 11>(x0, x1, x2, x3, x4)",
        *quantised(2, 3, 2),
        1 / 256,
        const(0, np.uint8),
    ),
    op(
        "QAttention",
        unsigned(2, 3, 4),
        signed(4, 12),
        floats(12),
        0.01,
        scales(12),
        array([3, 2], np.int32),
        unsigned(),
        signed(12),
        num_heads=2,
        domain=RUNTIME,
    ),
    op(
        "QEmbedLayerNormalization",
        *(ints(2, 3, low=0, high=3, dtype=np.int32) for _ in range(2)),
        *(unsigned(3, 4) for _ in range(3)),
        unsigned(4),
        unsigned(4),
        None,
        *(scales() for _ in range(5)),
        *(unsigned() for _ in range(5)),
        outputs=2,
        domain=RUNTIME,
    ),
    packed(),
    packed(const(unsigned(3, 2)), None, floats(3)),
    packed(floats(3, 3)),
    packed(bits=8),
    op("QuantizeLinear", floats(2, 3), scales(2)).refused("the scale must have shape [3]"),
    op("QuantizeLinear", floats(3), 1.0, output_dtype=TensorProto.FLOAT).refused(
        "cannot have the type float"
    ),
    op("DequantizeLinear", unsigned(3), 1.0, signed()).refused(
        "the zero point must have the type uint8"
    ),
    op("DequantizePacked", unsigned(66), format="gguf:iq2_xxs", shape=[256], opset=29).refused(
        "'iq2_xxs' is not supported"
    ),
    op("DequantizePacked", unsigned(17), format="gguf:q4_0", shape=[32], opset=29).refused(
        "must have shape [18]"
    ),
    op("MatMulInteger", floats(2, 2), unsigned(2, 2)).refused("must be int8 or uint8"),
    op(
        "DynamicQuantizeLSTM",
        floats(3, 2, 5),
        signed(1, 5, 16),
        signed(1, 4, 16),
        *[None] * 5,
        *[scales(1), signed(1)] * 2,
        domain=RUNTIME,
    ).refused("input 1"),
    op(
        "DynamicQuantizeLSTM",
        floats(3, 2, 5),
        const(signed(1, 5, 16)),
        const(signed(1, 4, 16)),
        domain=RUNTIME,
    ).refused("input 9"),
    packed(const(unsigned(3, 3)), None, const(floats(3)), bits=8),
    packed(const(unsigned(3, 1)), bits=2),
    packed(unsigned(3, 2)),
    op(
        "MatMulNBits",
        floats(2, 1, 32, dtype=np.float16),
        const(unsigned(4, 2, 8)),
        const(scales(8), np.float16),
        K=32,
        N=4,
        block_size=16,
        domain=RUNTIME,
    ),
    packed(const(unsigned(3, 3))).refused("must be bytes that hold [3,3] levels of 4 bits"),
    looked_up(const(unsigned(4, 24)), const(scales(4, 3))),
    looked_up(const(unsigned(4, 24)), const(scales(4, 3)), const(unsigned(4, 2))),
    looked_up(const(unsigned(4, 20)), const(scales(4, 2)), const(unsigned(4, 2)), bits=8),
    looked_up(const(unsigned(4, 8)), const(scales(4, 2)), bits=2),
    looked_up(
        nibbles(TensorProto.INT4, 4, 32), const(scales(4, 2), np.float16), indices=[4, 2, -5]
    ),
    looked_up(nibbles(TensorProto.UINT4, 4, 32), const(scales(4, 2))),
    looked_up(
        nibbles(TensorProto.UINT4, 20, 4),
        const(scales(2, 4)),
        nibbles(TensorProto.UINT4, 2, 4),
        gather_axis=1,
        quantize_axis=0,
    ),
    looked_up(const(unsigned(4, 24)), const(scales(4, 2))).refused("must have shape [4,3]"),
    looked_up(const(signed(4, 16)), const(scales(4, 1))).refused("int8 is not supported"),
    op(
        "DequantizeLinear",
        nibbles(TensorProto.INT4, 7, 3),
        const(scales(2, 3)),
        nibbles(TensorProto.INT4, 2, 3),
        axis=0,
        block_size=4,
    ),
    op("DequantizeLinear", nibbles(TensorProto.UINT4, 3, 8), scales(3, 2), block_size=4),
    graph(
        "rounded_weights",
        "w = DequantizeLinear<block_size = 32>(x1, x2) y = MatMul(x0, w) "
        "z = Gemm<transB = 1>(x0, w) row = Gather(w, x3)",
        floats(1, 64, dtype=np.float16),
        nibbles(TensorProto.INT4, 64, 64),
        const(scales(64, 2), np.float16),
        array([5]),
        outputs="y z row",
    ),
]
