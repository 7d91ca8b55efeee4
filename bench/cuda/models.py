"""The timed models, written once over the ops of jax_ops.py or torch_ops.py."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

PERIOD = 1021  # A prime, so that no two rows of weights are alike and yet objects compress.

BATCHES = (1, 32)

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

    layers, inputs = [convolution(7, 3, 64, 2), ops.relu, ops.max_pool], 64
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


def mobilenet_v2(ops: Any, weights: Weights) -> Layer:
    """With each batch norm folded, too."""

    def convolution(size: int, inputs: int, outputs: int, stride: int = 1, groups: int = 1) -> Any:
        kernel, bias = weights.layer(size, size, inputs // groups, outputs, gain=1.2)
        return ops.convolution(kernel, bias, stride, groups)

    layers, inputs = [convolution(3, 3, 32, 2), ops.relu6], 32
    stages = [(16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)]
    for outputs, blocks, stride in stages:
        for block in range(blocks):
            width = inputs if outputs == 16 else 6 * inputs
            branch = chain(
                *([] if width == inputs else [convolution(1, inputs, width), ops.relu6]),
                *(convolution(3, width, width, 1 if block else stride, width), ops.relu6),
                convolution(1, width, outputs),
            )
            layers.append(added(branch) if block else branch)
            inputs = outputs
    layers += [convolution(1, inputs, 1280), ops.relu6, ops.average_pool]
    return chain(*layers, ops.dense(*weights.layer(1280, 1000)))


def bert(ops: Any, weights: Weights) -> Layer:
    """At the size of MiniLM-L6, from embedded tokens to their mean, as for a sentence's vector."""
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
    return chain(*layers, lambda x: x.mean(1))


def lstm(ops: Any, weights: Weights) -> Any:
    return ops.lstm(*weights.layer(40, 4 * 128), weights.layer(128, 4 * 128)[0])


class Model(NamedTuple):
    build: Callable[[Any, Weights], Layer]
    sample: tuple[int, ...]

    def argument(self, batch: int) -> np.ndarray:
        """Periodic too, but no two samples are alike."""
        period = np.random.RandomState(2).normal(size=8191).astype(np.float32)
        return np.resize(period, (batch, *self.sample))


MODELS = {
    "resnet50": Model(resnet50, (224, 224, 3)),
    "mobilenet_v2": Model(mobilenet_v2, (224, 224, 3)),
    "bert": Model(bert, (128, 384)),
    "lstm": Model(lstm, (64, 40)),
}
