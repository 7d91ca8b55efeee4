"""The custom ops that LiteRT ships, and their options."""

import dataclasses
from typing import Any

import numpy as np
from cases import (
    Case,
    Graph,
    Tensor,
    array,
    const,
    floats,
    graph,
    levels,
    model,
    node,
    op,
    out,
    quantised,
    rng,
)
from flatbuffers import flexbuffers

DETECTION = "TFLite_Detection_PostProcess"
FRAMING = {"window_size": 12, "stride": 5}


def flex(**options: Any) -> bytes:
    return bytes(flexbuffers.Dumps(options))


def spectrogram(options: bytes, samples: int = 40, channels: int = 1) -> Case:
    return op("AudioSpectrogram", floats(samples, channels), custom_options=options)


def indirect_framing() -> bytes:
    builder = flexbuffers.Builder()
    with builder.Map():
        builder.IndirectInt("window_size", 300)
        builder.IndirectFloat("stride", 7.0)
        builder.Null("magnitude_squared")
    return bytes(builder.Finish())


def with_byte(position: int, value: int) -> bytes:
    options = bytearray(flex(**FRAMING))
    options[position] = value
    return bytes(options)


def mfcc(rate: Any, bins: int = 129, **changes: Any) -> Case:
    limits = {"lower_frequency_limit": 20.0, "upper_frequency_limit": 4000.0}
    options = limits | {"filterbank_channel_count": 40, "dct_coefficient_count": 13} | changes
    return op("Mfcc", floats(2, 3, bins, low=0), rate, custom_options=flex(**options))


def head(count: int, columns: int, dtype: Any = np.float32, encoding: int = 4) -> list[Tensor]:
    """Encodings, scores and anchors. Quantised scores often tie."""
    anchors = const(levels(dtype, count, 4, low=0.2, high=0.8))
    if dtype != np.float32:
        anchors = const(quantised(rng.uniform(0.2, 0.8, (count, 4)), out(dtype, 1 / 256)))
    scores = levels(dtype, 1, count, columns, low=0, high=1)
    return [levels(dtype, 1, count, encoding), scores, anchors]


def detector(inputs: list[Tensor], classes: int, **changes: Any) -> Graph:
    options = {
        "num_classes": classes,
        "max_detections": 6,
        "max_classes_per_detection": 1,
        "nms_score_threshold": 0.3,
        "nms_iou_threshold": 0.4,
    }
    scales = {"y_scale": 10.0, "x_scale": 8.0, "h_scale": 5.0, "w_scale": 4}
    encoded = flex(**options | scales | changes)
    return graph(node(DETECTION, *inputs, to=[out() for _ in range(4)], custom_options=encoded))


def detect(inputs: list[Tensor], classes: int, **changes: Any) -> Case:
    return model(DETECTION, detector(inputs, classes, **changes))


def by_class(inputs: list[Tensor], classes: int, **changes: Any) -> Case:
    return detect(inputs, classes, use_regular_nms=True, **changes)


def few(inputs: list[Tensor], **changes: Any) -> Case:
    """Only by class does LiteRT clear unused entries. With one class the two ways are alike."""
    return detect(inputs, 1, **changes).valued_as(by_class(inputs, 1, **changes))


def written_part(whole: Graph, *sizes: int) -> Case:
    """Slices the lists, as [detections, classes], to the entries that LiteRT writes."""
    last = whole.nodes[0]
    outputs = [last.outputs[3]]
    for result, tail in zip(last.outputs, ([4], [], []), strict=False):
        rows = node("RESHAPE", result, [6, -1, *tail])
        part = node("SLICE", rows.outputs[0], [0] * (2 + len(tail)), [*sizes, *tail])
        whole.nodes += [rows, part]
        outputs += part.outputs
    return model(DETECTION, dataclasses.replace(whole, outputs=outputs))


def signed(tensor: Tensor) -> Tensor:
    assert tensor.value is not None
    value = (tensor.value.astype(int) - 128).astype(np.int8)
    return dataclasses.replace(
        tensor, dtype=np.int8, value=value, zero_point=tensor.zero_point - 128
    )


BYTES = head(40, 4, np.uint8)
AT_THE_LIMIT = [floats(1, 3, 4), array([[[0.25], [0.5], [0.125]]]), floats(3, 4, low=0.1, high=1)]

CASES = [
    spectrogram(flex(**FRAMING)),
    spectrogram(flex(window_size=16, stride=20, magnitude_squared=True), 70, 2),
    spectrogram(flex(window_size=480, stride=160, magnitude_squared=False, note="a"), 800),
    spectrogram(flex(window_size=12, stride=1 << 30)),
    spectrogram(indirect_framing(), 310),
    spectrogram(b"").refused("window_size must be from 2"),
    spectrogram(flex(window_size=12)).refused("stride must be positive"),
    spectrogram(flex(window_size=12, stride=-2)).refused("the option stride cannot be -2"),
    spectrogram(flex(window_size=np.nan, stride=2)).refused("the option window_size cannot be"),
    spectrogram(flex(window_size="12", stride=2)).refused("window_size must be a number"),
    spectrogram(bytes(flexbuffers.Dumps([12, 5]))).refused("its options are damaged"),
    *(spectrogram(flex(**FRAMING)[cut:]).refused("its options are damaged") for cut in (5, -4, -1)),
    # The root's width and distance, the map's size, and the keys' width and distance.
    *(
        spectrogram(with_byte(position, 200)).refused("its options are damaged")
        for position in (-1, -3, -8, -9, -10)
    ),
    op("AudioSpectrogram", floats(40), custom_options=flex(**FRAMING)).refused("[samples, chann"),
    op("ABS", floats(3), custom_options=b"").refused("ABS: a custom op"),
    mfcc(16000),
    mfcc([8000], 257, lower_frequency_limit=60.9, upper_frequency_limit=3800.7),
    mfcc(array([22050], np.int32), filterbank_channel_count=20, dct_coefficient_count=20),
    mfcc(4000).refused("the sample rate is too low"),
    mfcc(16000.0).refused("the sample rate must be an int32"),
    mfcc([8000, 8000]).refused("must have one element"),
    detect(head(40, 4), 3),
    detect(head(40, 3, encoding=6), 3, use_regular_nms=False),
    detect(head(40, 6), 5, max_classes_per_detection=3),
    detect(BYTES, 3),
    detect([signed(tensor) for tensor in BYTES], 3).valued_as(detect(BYTES, 3)),
    detect(head(300, 21, np.uint8), 20, max_detections=20),
    written_part(detector(head(40, 3), 2, max_classes_per_detection=4), 6, 2),
    few(head(30, 2), max_detections=40, nms_score_threshold=0.7),
    few(head(30, 1), nms_score_threshold=2.0),
    few(AT_THE_LIMIT, nms_score_threshold=0.25, nms_iou_threshold=1.0),
    by_class(head(40, 4), 3),
    by_class(head(40, 3), 3, max_detections=10, detections_per_class=2),
    by_class(head(40, 5), 4, max_detections=50, nms_score_threshold=0.8),
    by_class(head(150, 11, np.uint8), 10, max_detections=40, detections_per_class=5),
    written_part(detector(head(40, 4), 3, use_regular_nms=True, max_classes_per_detection=2), 3, 2),
    detect(head(9, 5), 3).refused("num_classes columns, or one more"),
    detect(head(9, 3, encoding=3), 3).refused("at least 4 numbers"),
    detect([*head(9, 3)[:2], floats(8, 4)], 3).refused("the anchors"),
    detect([floats(1, 9, 4), floats(1, 8, 3), floats(9, 4)], 3).refused("the scores"),
    detect([floats(2, 9, 4), floats(2, 9, 3), floats(9, 4)], 3).refused("a batch of 1"),
    detect(head(9, 3)[:2], 3).refused("input 2 is missing"),
    detect(head(9, 3), 3, h_scale=None).refused("h_scale is missing or zero"),
    detect(head(9, 3), 3, nms_iou_threshold=0.0).refused("nms_iou_threshold must be above 0"),
    detect(head(9, 3), 3, max_classes_per_detection=0).refused("must be a positive int32"),
    by_class(head(9, 3), 3, detections_per_class=0).refused("detections_per_class must be"),
]
