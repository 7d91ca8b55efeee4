"""Fourier transforms."""

import tensorflow as tf
from cases import floats, function, op


def spectrum(*shape: int) -> object:
    return floats(*shape, dtype=tf.complex64)


def spectrogram(x: tf.Tensor) -> tf.Tensor:
    return tf.abs(tf.signal.stft(x, frame_length=100, frame_step=50))


# Tiny, split, a large prime factor, a prime that needs Bluestein's method, and twice that prime.
LENGTHS = [1, 7, 128, 74, 131, 262]

CASES = [
    *(op(name, input=spectrum(n)) for name in ["FFT", "IFFT"] for n in LENGTHS),
    *(op(name, input=spectrum(2, 3, 4, 5)) for name in ["FFT2D", "IFFT2D", "FFT3D", "IFFT3D"]),
    op("FFT", input=floats(2, 131, dtype=tf.complex128)),
    op("FFT2D", input=spectrum(66, 2)),
    op("FFT", input=spectrum(0, 4)),
    *(op("RFFT", input=floats(2, n + 1), fft_length=[n]) for n in [1, 8, 9, 131]),
    *(op("IRFFT", input=spectrum(2, n // 2 + 2), fft_length=[n]) for n in [1, 8, 9, 131]),
    op("RFFT", input=floats(6, dtype=tf.float64), fft_length=[6], Tcomplex=tf.complex128),
    op("RFFT2D", input=floats(2, 4, 6), fft_length=[3, 6]),
    op("RFFT3D", input=floats(3, 4, 5), fft_length=[3, 4, 5]),
    op("IRFFT2D", input=spectrum(2, 4, 4), fft_length=[3, 6]),
    op("IRFFT3D", input=spectrum(3, 4, 3), fft_length=[3, 4, 5]),
    function("spectrogram", spectrogram, floats(200)),
    op("RFFT", input=floats(4), fft_length=[8]).refused("length 8"),
]
