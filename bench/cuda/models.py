"""The timed models, written once over the ops of jax_ops.py or torch_ops.py."""

from collections.abc import Callable
from typing import Any

import numpy as np

PERIOD = 1021  # A prime, so that no two rows of weights are alike and yet objects compress.

Layer = Callable[[Any], Any]


class Weights:
    def __init__(self) -> None:
        self.random = np.random.RandomState(1)  # Its stream is the same in every NumPy.

    def draw(self, shape: tuple[int, ...], deviation: float) -> np.ndarray:
        period = self.random.normal(size=PERIOD)
        return np.resize(deviation * (period - period.mean()), shape).astype(np.float32)

    def layer(self, *shape: int, gain: float = 1) -> tuple[np.ndarray, np.ndarray]:
        """A kernel whose last dimension is its outputs, and a bias."""
        return self.draw(shape, gain / np.sqrt(np.prod(shape[:-1]))), self.draw(shape[-1:], 0.1)


def chain(*layers: Layer) -> Layer:
    def apply(x: Any) -> Any:
        for layer in layers:
            x = layer(x)
        return x

    return apply


def added(branch: Layer, shortcut: Layer = lambda x: x) -> Layer:
    return lambda x: branch(x) + shortcut(x)


def resnet50(ops: Any, weights: Weights) -> Layer:
    """With each batch norm folded into its convolution, as for deployment."""

    def convolution(size: int, inputs: int, outputs: int, stride: int = 1) -> Any:
        return ops.convolution(*weights.layer(size, size, inputs, outputs), stride)

    layers, inputs = [ops.image, convolution(7, 3, 64, 2), ops.relu, ops.max_pool], 64
    for width, blocks, stride in [(64, 3, 1), (128, 4, 2), (256, 6, 2), (512, 3, 2)]:
        for block in range(blocks):
            step = 1 if block else stride
            branch = chain(
                *(convolution(1, inputs, width, step), ops.relu),
                *(convolution(3, width, width), ops.relu),
                convolution(1, width, 4 * width),
            )
            shortcut = [] if block else [convolution(1, inputs, 4 * width, step)]
            layers += [added(branch, *shortcut), ops.relu]
            inputs = 4 * width
    return chain(*layers, ops.average_pool, ops.dense(*weights.layer(inputs, 1000)))


def encoder(ops: Any, weights: Weights) -> Layer:
    """BERT's layers: attention and a network four times as wide, each before a layer norm."""
    width, heads = 384, 12

    def dense(inputs: int, outputs: int) -> Any:
        return ops.dense(*weights.layer(inputs, outputs))

    def norm() -> Any:
        return ops.layer_norm(1 + weights.draw((width,), 0.1), weights.draw((width,), 0.1))

    layers = []
    for _ in range(6):
        attention = chain(dense(width, 3 * width), ops.attention(heads), dense(width, width))
        network = chain(dense(width, 4 * width), ops.gelu, dense(4 * width, width))
        layers += [added(attention), norm(), added(network), norm()]
    return chain(*layers)


def lstm(ops: Any, weights: Weights) -> Any:
    return ops.lstm(*weights.layer(40, 4 * 128), weights.layer(128, 4 * 128)[0])


# With the shape of each one's input.
MODELS: dict[str, tuple[Callable[[Any, Weights], Layer], tuple[int, ...]]] = {
    "resnet50": (resnet50, (1, 224, 224, 3)),
    "encoder": (encoder, (1, 128, 384)),
    "lstm": (lstm, (1, 64, 40)),
}
