import numpy as np
from cases import const, floats, op


def conv(x, w, *rest, name="Conv", **attributes):
    return op(name, floats(*x), const(floats(*w)), *rest, **attributes)


def transposed(x, w, *rest, **attributes):
    return conv(x, w, *rest, name="ConvTranspose", **attributes)


def fused(*rest, **attributes):
    return conv(
        (1, 2, 4, 4),
        (3, 2, 3, 3),
        floats(3),
        *rest,
        name="FusedConv",
        domain="com.microsoft",
        **attributes,
    )


CASES = [
    conv((2, 3, 5, 6), (4, 3, 3, 2), const(floats(4)), pads=[1, 0, 2, 1], strides=[2, 1]),
    conv((1, 4, 6, 6), (6, 2, 2, 2), group=2, dilations=[2, 3]),
    conv((1, 3, 5, 5), (6, 1, 3, 3), floats(6), group=3, pads=[1] * 4),
    conv((1, 2, 6), (3, 2, 4), auto_pad="SAME_UPPER", opset=7),
    conv((1, 2, 7), (3, 2, 4), auto_pad="SAME_LOWER", strides=[2]),
    conv((1, 2, 3, 4, 3), (2, 2, 2, 2, 2), auto_pad="VALID"),
    op("Conv", floats(1, 2, 4, 4, dtype=np.float16), floats(2, 2, 3, 3, dtype=np.float16)),
    transposed((2, 3, 3, 4), (3, 2, 3, 2), floats(2), strides=[2, 3], pads=[1, 0, 0, 1]),
    transposed((1, 2, 3, 3), (2, 3, 3, 3), strides=[2, 2], pads=[1] * 4, output_padding=[1, 1]),
    transposed((1, 4, 3, 3), (4, 3, 2, 2), floats(6), group=2, strides=[2, 2]).by_runtime(),
    transposed((1, 2, 4), (2, 2, 3), dilations=[2], strides=[3], pads=[5, 2]),
    transposed((1, 2, 4), (2, 2, 3), strides=[2], auto_pad="SAME_UPPER"),
    transposed((1, 2, 4), (2, 2, 3), strides=[2], auto_pad="SAME_LOWER"),
    transposed((1, 2, 4), (2, 2, 3), strides=[2], output_shape=[6]).by_runtime(),
    transposed((1, 2, 4), (2, 2, 3), strides=[3], output_shape=[13]),
    op("CausalConvWithState", floats(2, 3, 5), floats(3, 1, 3), outputs=2, opset=27),
    op(
        "CausalConvWithState",
        floats(2, 3, 1),
        floats(3, 1, 3),
        floats(3),
        floats(2, 3, 4),
        dilation=2,
        activation="silu",
        outputs=2,
        opset=29,
    ),
    fused(activation="Relu"),
    fused(floats(1, 3, 2, 2), activation="HardSigmoid", activation_params=[0.1, 0.4]),
    fused(activation="Clip", activation_params=[-1.0, 2.0]),
    conv((1, 3, 4, 4), (2, 2, 3, 3)).refused("an input of 3 channels does not fit a filter for 2"),
    conv((1, 2, 4, 4), (2, 2, 3, 3), group=0).refused("do not divide into 0 groups"),
    conv((1, 2, 4, 4), (2, 2, 3, 3), strides=[1]).refused("strides must have 2 values"),
    conv((1, 2, 4, 4), (2, 2, 3, 3), strides=[0, 1]).refused("strides"),
    conv((1, 2, 4, 4), (2, 2, 3, 3), kernel_shape=[2, 2]).refused("does not match the filter"),
    conv((1, 2, 2, 2), (2, 2, 3, 3)).refused("the window is larger"),
    conv((1, 2, 4), (2, 2, 3), auto_pad="VALID", pads=[1, 1]).refused("cannot both be given"),
    transposed((1, 2, 4), (2, 2, 3), output_padding=[1]).refused("output_padding"),
    transposed((1, 2, 4), (2, 2, 3), output_shape=[2**40]).refused("cannot have size"),
]
