"""Fourier transforms, windows and mel filters."""

import numpy as np
from cases import array, floats, op
from onnx import TensorProto

CASES = [
    op("DFT", floats(2, 5, 3, 1), opset=17),
    op("DFT", floats(1, 2, 6, 2), axis=-2, inverse=1, opset=19),
    op("DFT", floats(2, 3, 4, 2)),
    op("DFT", floats(1, 6, 2, 1), 4, 1, onesided=1),
    op("DFT", floats(1, 5, 2), 8),
    op("DFT", floats(1, 5, 1), 7, onesided=1),
    op("DFT", floats(2, 5, 2), inverse=1, onesided=1),
    op("DFT", floats(1, 3, 2), 7, inverse=1, onesided=1),
    op("DFT", floats(1, 4, 1, dtype=np.float16)),
    op("DFT", floats(1, 4, 2, dtype=np.float64)),
    op("DFT", floats(1, 6, 2, dtype=np.float64), inverse=1).by_reference(),
    op("DFT", floats(1, 4, 2), None, -1).refused("cannot be the last"),
    op("DFT", floats(1, 4, 3)).refused("last dimension must be"),
    op("DFT", floats(1, 4, 1), 0).refused("length cannot be 0"),
    op("STFT", floats(2, 14, 1), 3, floats(6)),
    op("STFT", floats(1, 9, 1), 2, None, 4, onesided=0),
    op("STFT", floats(1, 9, 2), 4, floats(4), 4, onesided=0).by_reference(),
    op("STFT", floats(1, 9, 2), 4, floats(4)),
    op("STFT", floats(1, 4, 1), 0, None, 2).refused("step cannot be 0"),
    op("STFT", floats(1, 4, 1), 1, None, 5).refused("longer than the signal"),
    *(
        op(f"{name}Window", 7, periodic=periodic, opset=17)
        for name in ["Blackman", "Hamming", "Hann"]
        for periodic in (0, 1)
    ),
    op("HammingWindow", 6, opset=29),
    op(
        "HammingWindow", 6, alpha=0.6, beta=0.3, output_datatype=TensorProto.DOUBLE, opset=29
    ).within(1e-7),
    op("HannWindow", -1).refused("cannot be -1"),
    op("MelWeightMatrix", 6, 64, 16000, 100.0, 7000.0),
    op("MelWeightMatrix", 8, 8, 8000, 0.0, 4000.0),
    op("MelWeightMatrix", 3, 32, array(8000), array(50.0), array(3000.0)),
]
