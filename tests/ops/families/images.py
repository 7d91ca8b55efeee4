"""Resizing, colour and bounding boxes."""

import numpy as np
import tensorflow as tf
from cases import array, const, floats, function, ints, op

MODES = [{}, {"align_corners": True}, {"half_pixel_centers": True}]
SIZES = [[7, 3], [8, 10], [1, 5]]
FILTERS = ["bilinear", "bicubic", "lanczos3", "lanczos5", "gaussian", "mitchellcubic"]
SHIFTED = {"scale": [2.0, 0.7], "translation": [-1.5, 1.0]}
X = floats(1, 4, 5, 2)
PIXELS = np.concatenate([floats(12, 3, low=0, high=1), array([[0, 0, 0], [0.5] * 3, [1, 1, 0]])])
BOXES = np.concatenate([floats(12, 2, low=0, high=0.4), floats(12, 2, low=0.3, high=1)], axis=1)
CANDIDATES = {"boxes": BOXES, "scores": floats(12, low=0, high=1), "iou_threshold": 0.3}
PADDED = {**CANDIDATES, "score_threshold": 0.2, "pad_to_max_output_size": True}
CROPS = {
    "image": floats(2, 5, 6, 2),
    "boxes": array([[0.1, 0.2, 0.8, 0.9], [0.9, -0.3, 0.2, 1.2]]),
    "box_ind": array([1, 0]),
}
OUTLINES = array([[[0.1, 0.2, 0.8, 0.9], [-0.5, 0.4, 0.5, 1.5], [0.9, 0.1, 0.2, 0.3]]])

CASES = [
    *(
        op(name, images=X, size=size, **mode)
        for name in ["ResizeBilinear", "ResizeNearestNeighbor", "ResizeBicubic"]
        for mode in MODES
        for size in SIZES
    ),
    *(op("ResizeArea", images=X, size=size, **mode) for mode in MODES[:2] for size in SIZES),
    op("ResizeBilinear", images=ints(1, 3, 3, 1, low=0, dtype=tf.uint8), size=[3, 3]),
    op("ResizeBilinear", images=array([[[[1], [np.inf], [2], [3]]]]), size=[1, 8]),
    op("ResizeNearestNeighbor", images=ints(1, 3, 3, 1), size=[2, 4]),
    op("ResizeArea", images=array([[[[1], [2], [np.nan], [3]]]]), size=[1, 2]),
    *(
        op(name, grads=floats(1, 7, 3, 2), original_image=X, **mode)
        for name in ["ResizeBilinearGrad", "ResizeBicubicGrad"]
        for mode in MODES
    ),
    *(op("ResizeNearestNeighborGrad", grads=X, size=[7, 3], **mode) for mode in MODES),
    op("ResizeBilinear", images=X, size=[0, 3]).refused("is not a height and a width"),
    *(
        function("antialiased", tf.image.resize, floats(1, 9, 4, 1), [4, 7], method, antialias=True)
        for method in FILTERS
    ),
    *(
        op("ScaleAndTranslate", images=X, size=[5, 5], kernel_type=k, antialias=False, **SHIFTED)
        for k in ["box", "lanczos1"]
    ),
    op("ScaleAndTranslateGrad", grads=floats(1, 7, 3, 2), original_image=X, **SHIFTED),
    op("CropAndResize", crop_size=[3, 4], extrapolation_value=7.0, **CROPS),
    op("CropAndResize", crop_size=[1, 4], method="nearest", **CROPS),
    op("RGBToHSV", images=PIXELS),
    op("HSVToRGB", images=PIXELS),
    op("AdjustHue", images=PIXELS[None], delta=array(-0.3)),
    op("AdjustHue", images=floats(2, 4, 3), delta=0.6),
    *(op("AdjustSaturation", images=PIXELS[None], scale=array(s)) for s in [0.4, 3.0]),
    op("AdjustContrastv2", images=floats(2, 3, 2, 3), contrast_factor=array(1.7)),
    *(op("NonMaxSuppressionV4", max_output_size=n, **PADDED) for n in [3, 15]),
    *(op("NonMaxSuppressionV5", max_output_size=9, soft_nms_sigma=s, **PADDED) for s in [0.0, 0.3]),
    function(
        "count_only",
        lambda **inputs: tf.raw_ops.NonMaxSuppressionV4(**inputs)[1],
        max_output_size=9,
        score_threshold=0.2,
        **CANDIDATES,
    ),
    op("NonMaxSuppression", max_output_size=0, **CANDIDATES),
    op("NonMaxSuppressionV2", max_output_size=3, **CANDIDATES),
    function(
        "NonMaxSuppressionV2",
        lambda **inputs: tf.raw_ops.NonMaxSuppressionV2(max_output_size=3, **inputs) + 1,
        **CANDIDATES,
    ),
    op(
        "NonMaxSuppressionV2",
        boxes=const(BOXES),
        scores=const(floats(12)),
        max_output_size=9,
        iou_threshold=0.3,
    ),
    op("NonMaxSuppressionV3", max_output_size=0, score_threshold=0.2, **CANDIDATES),
    *(op("DrawBoundingBoxes", images=floats(1, 6, 7, c), boxes=OUTLINES) for c in [1, 3]),
    *(
        op("DrawBoundingBoxesV2", images=floats(1, 6, 7, c), boxes=OUTLINES, colors=floats(2, 4))
        for c in [1, 4]
    ),
]
