"""Spectrograms and cepstral coefficients."""

from typing import Any

import numpy as np
import tensorflow as tf
from cases import Case, array, floats, function, op


def spectrogram(samples: int, channels: int, size: int, stride: int, **more: Any) -> Case:
    waveform = floats(samples, channels, low=-1, high=1)
    return op("AudioSpectrogram", input=waveform, window_size=size, stride=stride, **more)


def power(*shape: int) -> np.ndarray:
    return floats(*shape, low=0, high=9)


def mfcc(frames: np.ndarray, rate: Any = 16000, **attributes: Any) -> Case:
    return op("Mfcc", spectrogram=frames, sample_rate=rate, **attributes)


def features(waveform: tf.Tensor, rate: Any) -> tf.Tensor:
    squared = tf.raw_ops.AudioSpectrogram(
        input=waveform, window_size=480, stride=160, magnitude_squared=True
    )
    return tf.raw_ops.Mfcc(spectrogram=squared, sample_rate=rate, dct_coefficient_count=40)


def from_file() -> tf.Tensor:
    return features(*tf.audio.decode_wav(b"", 1, 800))


def with_unused_bins(value: float) -> np.ndarray:
    frames = power(1, 2, 129)
    frames[..., 0] = frames[..., 65:] = value
    return frames


CASES = [
    spectrogram(100, 1, 16, 8),
    spectrogram(100, 2, 17, 5, magnitude_squared=True),
    spectrogram(50, 3, 6, 11),
    spectrogram(9, 1, 2, 1),
    spectrogram(30, 1, 30, 1000),
    spectrogram(1300, 1, 640, 320),
    spectrogram(10, 2, 12, 3),
    op("AudioSpectrogram", input=floats(9, 1), window_size=1 << 23, stride=1).refused(
        "window_size must be from 2"
    ),
    mfcc(power(1, 3, 257)),
    mfcc(power(2, 2, 513), 44100, upper_frequency_limit=7600.5, lower_frequency_limit=125.25),
    mfcc(power(1, 2, 129), 8000, lower_frequency_limit=0, dct_coefficient_count=40),
    # The limits fall on a bin, halfway between two, and just past the last.
    mfcc(power(1, 2, 129), lower_frequency_limit=125, upper_frequency_limit=5000),
    mfcc(power(1, 2, 129), lower_frequency_limit=93.75, upper_frequency_limit=8050),
    # Most bands have no bin.
    mfcc(power(1, 2, 17)),
    mfcc(power(1, 2, 2), 8000, filterbank_channel_count=1, dct_coefficient_count=1),
    mfcc(np.zeros((1, 2, 65), np.float32)),
    mfcc(power(1, 0, 65)),
    mfcc(with_unused_bins(np.nan)),
    mfcc(power(1, 2, 257), array(16000)),
    mfcc(power(1, 2, 257), array(22050), filterbank_channel_count=26),
    mfcc(power(1, 2, 65), array(6000)).like(lambda *_: np.full((1, 2, 13), np.nan, np.float32)),
    mfcc(power(1, 2, 65), 6000).refused("too low for an upper_frequency_limit of 4000"),
    mfcc(power(1, 2, 65), -16000).refused("the sample rate is too low"),
    mfcc(power(1, 2, 1)).refused("at least 2 bins"),
    mfcc(power(1, 2, 65), dct_coefficient_count=41).refused("dct_coefficient_count must be"),
    mfcc(power(1, 2, 65), filterbank_channel_count=0).refused("filterbank_channel_count must be"),
    mfcc(power(1, 2, 65), lower_frequency_limit=4000).refused("below upper_frequency_limit"),
    function("features", features, floats(1000, 1), 16000),
    function("features", features, floats(800, 2), array(16000)),
    function("features", from_file).refused("DecodeWav"),
]
