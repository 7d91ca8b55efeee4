"""usage: export_models.py FOLDER NAME...

Writes each model as FOLDER/NAME: a frozen graph, its config, an input and TensorFlow's result.
"""

import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

Function = Callable[[tf.Tensor], tf.Tensor]
PUBLISHED = Path(__file__).resolve().parents[2] / "shared/conformance/cases/models"


def freeze(function: Function, shape: tuple[int, ...]) -> Any:
    traced = tf.function(lambda x: function(x)).get_concrete_function(tf.TensorSpec(shape))
    return convert_variables_to_constants_v2(traced, lower_control_flow=False)


def export(folder: Path, function: Function, shape: tuple[int, ...]) -> None:
    frozen = freeze(function, shape)
    dims = " ".join(f"dim {{ size: {size} }}" for size in shape)
    value = tf.random.normal(shape)
    (folder / "graph.pb").write_bytes(frozen.graph.as_graph_def().SerializeToString())
    (folder / "config.pbtxt").write_text(
        f'feed {{ id {{ node_name: "{frozen.inputs[0].op.name}" }} shape {{ {dims} }} }}\n'
        f'fetch {{ id {{ node_name: "{frozen.outputs[0].op.name}" }} }}\n'
    )
    np.save(folder / "input_0.npy", value.numpy())
    np.save(folder / "expected_0.npy", function(value).numpy())


def export_twin(path: Path, twin: keras.Model, model: keras.Model, shape: tuple[int, ...]) -> None:
    twin.set_weights(model.get_weights())
    path.write_bytes(freeze(twin, shape).graph.as_graph_def().SerializeToString())


def perturb_vectors(model: keras.Model) -> keras.Model:
    """Biases and scales start at 0 or 1, which a compiler could leave out."""
    for weight in model.trainable_weights:
        if len(weight.shape) == 1:
            weight.assign(weight + tf.random.normal(weight.shape, stddev=0.1))
    return model


def product(folder: Path) -> None:
    weights = tf.random.normal((512, 512))
    export(folder, lambda x: tf.matmul(x, weights), (512, 512))


def dense_stack(batch: int, sizes: list[int], activation: str, folder: Path) -> None:
    hidden = [layers.Dense(size, activation) for size in sizes[1:-1]]
    model = keras.Sequential([keras.Input(sizes[:1]), *hidden, layers.Dense(sizes[-1])])
    export(folder, perturb_vectors(model), (batch, sizes[0]))


def lstm(folder: Path) -> None:
    """The graph has Keras's while loop. Peers may also use the unrolled graph, or the weights."""
    shape = (1, 64, 40)
    rolled, unrolled = (
        keras.Sequential([keras.Input(batch_shape=shape), layers.LSTM(128, unroll=unroll)])
        for unroll in (False, True)
    )
    export(folder, perturb_vectors(rolled), shape)
    export_twin(folder / "unrolled.pb", unrolled, rolled, shape)
    np.savez(folder / "lstm_weights.npz", *rolled.get_weights())


def image_classifier(
    application: Callable[..., keras.Model], folder: Path, shift: float = 0
) -> None:
    """Random weights, with batch norm calibrated so that activations neither die nor explode."""
    model = perturb_vectors(application(weights=None))
    for layer in model.layers:
        if isinstance(layer, layers.BatchNormalization):
            layer.momentum = 0.0
            layer.beta.assign(layer.beta + shift)
    model(tf.random.normal((4, 224, 224, 3)), training=True)
    export(folder, lambda x: model(x, training=False), (1, 224, 224, 3))


def encoder_with(activation: str | Function, shape: tuple[int, ...]) -> keras.Model:
    """BERT's layers: attention and a network four times as wide, each before a layer norm."""
    width, heads = shape[-1], 12
    y = x = keras.Input(batch_shape=shape)
    for _ in range(6):
        attended = layers.MultiHeadAttention(heads, width // heads)(y, y)
        y = layers.LayerNormalization(epsilon=1e-5)(y + attended)
        hidden = layers.Dense(4 * width, activation)(y)
        y = layers.LayerNormalization(epsilon=1e-5)(y + layers.Dense(width)(hidden))
    return keras.Model(x, y)


def encoder(folder: Path) -> None:
    """TensorFlow's GELU has erfc. Peers may also use the form with erf, which they recognise."""
    shape = (1, 128, 384)
    model = perturb_vectors(encoder_with("gelu", shape))
    export(folder, model, shape)
    twin = encoder_with(lambda x: 0.5 * x * (1 + tf.math.erf(x / 2**0.5)), shape)
    export_twin(folder / "erf.pb", twin, model, shape)


def copy_published(folder: Path) -> None:
    source = PUBLISHED / folder.name
    for file in ("graph.pb", "config.pbtxt"):
        (folder / file).write_bytes((source / file).read_bytes())
    for key, value in np.load(source / "values.npz").items():
        np.save(folder / key.replace("arg", "input_").replace("result", "expected_"), value)


EXPORTERS: dict[str, Callable[[Path], None]] = {
    "policy": functools.partial(dense_stack, 1, [34, 80, 40, 20, 2], "relu"),
    "mlp": functools.partial(dense_stack, 64, [128, 256, 256, 256, 256, 8], "elu"),
    "lstm": lstm,
    "mobilenet_v2": functools.partial(image_classifier, keras.applications.MobileNetV2),
    "resnet50": functools.partial(image_classifier, keras.applications.ResNet50),
    "encoder": encoder,
    "product_512": product,
}


def main() -> None:
    for name in sys.argv[2:]:
        folder = Path(sys.argv[1]) / name
        folder.mkdir(parents=True, exist_ok=True)
        keras.backend.clear_session()
        keras.utils.set_random_seed(1)
        EXPORTERS.get(name, copy_published)(folder)


if __name__ == "__main__":
    main()
