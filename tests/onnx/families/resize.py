import numpy as np
from cases import floats, ints, op

MAPPINGS = [
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
]


def resize(scales=None, sizes=None, roi=None, mapping="half_pixel", **attributes):
    return op(
        "Resize",
        floats(1, 2, 4, 5),
        roi,
        scales,
        sizes,
        coordinate_transformation_mode=mapping,
        **attributes,
    )


CASES = [
    resize([1.0, 1, 2, 3], mapping="asymmetric", nearest_mode="floor"),
    *(resize([1.0, 1, 0.6, 1.7], mode="linear", mapping=mapping) for mapping in MAPPINGS),
    resize(sizes=[1, 2, 1, 1], mode="linear", mapping="pytorch_half_pixel"),
    *(
        resize(sizes=[1, 2, 8, 3], mapping="asymmetric", nearest_mode=mode)
        for mode in ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]
    ),
    resize([1.0, 1, 1.2, 0.6], mapping="asymmetric", nearest_mode="floor").by_runtime(),
    op(
        "Resize",
        floats(10),
        None,
        [0.6],
        coordinate_transformation_mode="asymmetric",
        nearest_mode="floor",
    ).by_runtime(),
    op("Resize", floats(14), None, None, [19]),
    resize(sizes=[1, 2, 7, 3], mode="cubic"),
    resize(sizes=[1, 2, 7, 3], mode="cubic", exclude_outside=1, cubic_coeff_a=-0.5),
    resize(sizes=[1, 2, 3, 2], mode="linear", antialias=1),
    resize(sizes=[1, 2, 6, 2], mode="cubic", antialias=1, exclude_outside=1),
    resize(sizes=[3, 9], axes=[3, 2], keep_aspect_ratio_policy="not_larger"),
    resize(sizes=[6, 2], axes=[2, 3], keep_aspect_ratio_policy="not_smaller", mode="linear"),
    resize(
        sizes=[1, 2, 4, 5],
        roi=[0, 0, 0.3, -0.2, 1, 1, 1.2, 0.8],
        mapping="tf_crop_and_resize",
        mode="linear",
        extrapolation_value=9.0,
    ).by_reference(),
    op(
        "Resize",
        floats(1, 1, 3, 3),
        [0.0] * 8,
        [1.0, 1, 1.7, 2],
        coordinate_transformation_mode="tf_half_pixel_for_nn",
        opset=11,
    ).by_runtime(),
    op("Resize", floats(2, 3, 2, dtype=np.float64), None, None, [3, 2, 3], mode="linear"),
    op(
        "Resize",
        ints(1, 1, 2, 3, low=0, high=256, dtype=np.uint8),
        None,
        [1.0, 1, 3, 3],
        mode="linear",
    ).by_reference(),
    op("Resize", floats(1, 1, 5, 3), [1.0, 1, 0.7, 1.5], opset=10).by_runtime(),
    op("Upsample", floats(1, 1, 2, 3), [1.0, 1, 2, 1.5], mode="linear", opset=9).by_runtime(),
    op("Upsample", floats(1, 1, 2, 3), scales=[1.0, 1.0, 2.0, 3.0], opset=7).by_runtime(),
    resize().refused("exactly one of scales and sizes"),
    resize([2.0, 2]).refused("scales must have 4 values"),
    resize([1.0, 1, -1, 1]).refused("cannot be scaled by -1"),
    resize([1.0, 1, 1e30, 1]).refused("cannot be scaled"),
    resize(sizes=[1, 2, 2**30, 1]).refused("cannot be resized"),
    resize(sizes=[1, 2, 3, 3], mapping="tf_crop_and_resize").refused("roi must have 8 values"),
]
