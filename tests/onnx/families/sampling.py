import itertools

import numpy as np
from cases import array, floats, op

BOXES = array([[0.3, 1.1, 11.2, 8.9], [4, 4, 4.4, 4.2], [-5, -4, 17, 13]])
MODES = itertools.product(["linear", "nearest", "cubic"], ["zeros", "border", "reflection"], [0, 1])


def sample(mode, padding, aligns):
    case = op(
        "GridSample",
        floats(2, 2, 3, 4),
        floats(2, 2, 3, 2),
        mode=mode,
        padding_mode=padding,
        align_corners=aligns,
    )
    # ONNX Runtime, like PyTorch, moves each tap to the border. The reference moves the position.
    return case.by_runtime() if (mode, padding) == ("cubic", "border") else case


def align(opset=16, **attributes):
    return op(
        "RoiAlign",
        floats(2, 2, 5, 6),
        BOXES,
        array([1, 0, 1]),
        output_height=2,
        output_width=3,
        spatial_scale=0.5,
        opset=opset,
        **attributes,
    )


CASES = [
    *itertools.starmap(sample, MODES),
    op("GridSample", floats(1, 2, 2, 3, 4), floats(1, 2, 1, 3, 3, low=-1.2, high=1.2)),
    op("GridSample", floats(1, 1, 3, 3), floats(1, 2, 2, 2), mode="bicubic", opset=16),
    op("AffineGrid", floats(2, 2, 3), [2, 1, 3, 4]),
    op("AffineGrid", floats(1, 3, 4), [1, 1, 2, 3, 2], align_corners=1),
    op(
        "DeformConv",
        floats(2, 4, 4, 5),
        floats(6, 2, 2, 2),
        floats(2, 16, 2, 3),
        floats(6),
        floats(2, 8, 2, 3),
        group=2,
        offset_group=2,
        strides=[2, 1],
        dilations=[1, 2],
        pads=[1, 0, 0, 0],
    ),
    op("DeformConv", floats(1, 1, 3, 3), floats(2, 1, 2, 2), floats(1, 8, 2, 2)),
    align(),
    align(sampling_ratio=2),
    align(mode="max", coordinate_transformation_mode="output_half_pixel"),
    align(opset=10).by_runtime(),
    op(
        "MaxRoiPool",
        floats(2, 2, 5, 6),
        np.hstack([array([[1.0], [0], [1]]), BOXES]),
        pooled_shape=[2, 3],
        spatial_scale=0.5,
        opset=11,
    ),
    op("GridSample", floats(1, 1, 3, 3), floats(1, 2, 2, 3)).refused(
        "the grid must have shape [1,2,2,2]"
    ),
    op("AffineGrid", floats(1, 2, 3), [1, 1, 3]).refused("size must have 4 or 5 values"),
    op("DeformConv", floats(1, 1, 3, 3), floats(2, 1, 2, 2), floats(1, 4, 2, 2)).refused(
        "input 2 must have shape [1,8,2,2]"
    ),
    align(sampling_ratio=2**40).refused("samples along each side"),
]
