"""The models that check.py compares, each with seeded random weights and a few steps of inputs."""

import dataclasses
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers

Step = dict[str, np.ndarray]
VOCABULARY = 50


@dataclasses.dataclass
class Example:
    save: Callable[[str], Any]
    steps: list[Step]  # Inputs by signature key. One instance runs them in order.


def normal(rng: np.random.Generator, *shape: int) -> np.ndarray:
    return rng.standard_normal(shape).astype(np.float32)


def pixels(rng: np.random.Generator, batch: int, size: int) -> np.ndarray:
    """Noise over a colour for each image, so that images still differ after pooling."""
    values = rng.uniform(0, 128, (batch, size, size, 3)) + rng.uniform(0, 127, (batch, 1, 1, 3))
    return values.astype(np.float32)


def padded_tokens(rng: np.random.Generator, lengths: list[int], width: int) -> np.ndarray:
    tokens = rng.integers(1, VOCABULARY, (len(lengths), width), dtype=np.int32)
    return np.where(np.arange(width) < np.array(lengths)[:, None], tokens, 0).astype(np.int32)


def perturb_vectors(model: keras.Model, rng: np.random.Generator) -> None:
    """Biases and scales start at 0 or 1, which would hide a mistake in their use."""
    for weight in model.trainable_weights:
        if len(weight.shape) == 1:
            weight.assign(weight + 0.1 * normal(rng, *weight.shape))


def calibrate_batch_norm(model: keras.Model, batch: np.ndarray) -> None:
    """Otherwise the activations of a deep random network fade to nothing."""
    norms = [layer for layer in model.layers if isinstance(layer, layers.BatchNormalization)]
    for norm in norms:
        norm.momentum = 0.0
    if norms:
        model(batch, training=True)


def exported(model: keras.Model, rng: np.random.Generator, batches: list[np.ndarray]) -> Example:
    perturb_vectors(model, rng)
    model(batches[0])
    return Example(
        lambda path: model.export(path, verbose=False), [{"x": batch} for batch in batches]
    )


def image_model(model: keras.Model, rng: np.random.Generator) -> Example:
    size = model.input_shape[1]
    example = exported(model, rng, [pixels(rng, 1, size) for _ in range(2)])
    calibrate_batch_norm(model, pixels(rng, 16, size))
    return example


def application(build: Callable[..., keras.Model], size: int, rng: np.random.Generator) -> Example:
    x = keras.Input((size, size, 3), name="x")
    model = build(weights=None, input_tensor=x, classes=10, classifier_activation=None)
    return image_model(model, rng)


def mobilenet_v3(rng: np.random.Generator) -> Example:
    return application(keras.applications.MobileNetV3Small, 64, rng)


def efficientnet(rng: np.random.Generator) -> Example:
    return application(keras.applications.EfficientNetB0, 64, rng)


def convnext(rng: np.random.Generator) -> Example:
    return application(keras.applications.ConvNeXtTiny, 64, rng)


def unet(rng: np.random.Generator) -> Example:
    def block(y: Any, filters: int) -> Any:
        y = layers.Conv2D(filters, 3, padding="same")(y)
        return layers.ReLU()(layers.BatchNormalization()(y))

    x = keras.Input((32, 32, 3), name="x")
    top = block(layers.Rescaling(1 / 255)(x), 8)
    middle = block(layers.MaxPooling2D()(top), 16)
    y = block(layers.MaxPooling2D()(middle), 32)
    y = layers.Conv2DTranspose(16, 3, strides=2, padding="same")(y)
    y = block(layers.Concatenate()([y, middle]), 16)
    y = layers.UpSampling2D(interpolation="bilinear")(y)
    y = layers.UpSampling2D()(block(layers.Concatenate()([y, top]), 8))
    return image_model(keras.Model(x, layers.Conv2D(3, 1, activation="softmax")(y)), rng)


def masked_recurrence(stack: list[layers.Layer], rng: np.random.Generator) -> Example:
    x = keras.Input((12,), batch_size=3, dtype="int32", name="x")
    y = layers.Embedding(VOCABULARY, 16, "random_normal")(x)
    # Some versions of Keras drop an implicit mask between recurrent layers.
    for layer in stack:
        y = layer(y, mask=keras.ops.not_equal(x, 0))
    model = keras.Model(x, layers.Dense(4)(y))
    same_words = np.zeros((3, 12), np.int32)
    same_words[0, :3] = same_words[1, 9:] = same_words[2, ::4] = [4, 5, 6]
    assert np.ptp(model(same_words), axis=0).max() < 1e-6, "the mask has no effect"
    batches = [padded_tokens(rng, lengths, 12) for lengths in ([12, 7, 1], [3, 0, 11])]
    return exported(model, rng, batches)


def lstm(rng: np.random.Generator) -> Example:
    return masked_recurrence([layers.LSTM(24, return_sequences=True), layers.LSTM(10)], rng)


def bidirectional_gru(rng: np.random.Generator) -> Example:
    first = layers.Bidirectional(layers.GRU(20, return_sequences=True))
    return masked_recurrence([first, layers.Bidirectional(layers.GRU(9))], rng)


def transformer(rng: np.random.Generator) -> Example:
    length, width = 16, 32
    x = keras.Input((length,), dtype="int32", name="x")
    mask = keras.ops.expand_dims(keras.ops.not_equal(x, 0), 1)
    y = layers.Embedding(VOCABULARY, width)(x) + 0.05 * normal(rng, 1, length, width)
    for _ in range(2):
        attended = layers.MultiHeadAttention(4, 8)(y, y, attention_mask=mask)
        y = layers.LayerNormalization()(y + layers.Dropout(0.1)(attended))
        hidden = layers.Dense(64, activation="gelu")(y)
        y = layers.LayerNormalization()(y + layers.Dense(width)(hidden))
    model = keras.Model(x, layers.Dense(5)(layers.GlobalAveragePooling1D()(y)))
    return exported(model, rng, [padded_tokens(rng, [n], length) for n in (16, 9)])


def saved_function(function: Callable[..., Any], owners: list[Any], steps: list[Step]) -> Example:
    module = tf.Module()
    module.tracked = [variable.value for owner in owners for variable in owner.variables]
    specs = {key: tf.TensorSpec(x.shape, x.dtype, key) for key, x in steps[0].items()}
    signature = tf.function(function).get_concrete_function(**specs)
    return Example(lambda path: tf.saved_model.save(module, path, signature), steps)


def policy(rng: np.random.Generator) -> Example:
    """Like those that guide compilers: counts are bucketed, and some outputs are decisions."""
    keys = [f"feature_{i}" for i in range(40)]
    boundaries = {key: sorted(rng.uniform(0, 1000, 20).tolist()) for key in keys}
    network = keras.Sequential([keras.Input((80,)), layers.Dense(40, "relu"), layers.Dense(24)])
    perturb_vectors(network, rng)

    def act(**features: tf.Tensor) -> dict[str, tf.Tensor]:
        columns = []
        for key in keys:
            bucket = tf.raw_ops.Bucketize(input=features[key], boundaries=boundaries[key])
            quantile = tf.cast(bucket, tf.float32) / 20
            columns += [quantile, tf.sqrt(quantile)]
        heads = tf.unstack(tf.reshape(network(tf.stack(columns)[None]), (12, 2)))
        return {
            f"output_{i}": tf.argmax(head) if i % 2 else tf.nn.softmax(head)
            for i, head in enumerate(heads)
        }

    steps = [{key: np.asarray(rng.integers(0, 1000)) for key in keys} for _ in range(3)]
    return saved_function(act, [network], steps)


def stateful_gru(rng: np.random.Generator) -> Example:
    x = keras.Input((4, 6), batch_size=2, name="x")
    model = keras.Model(x, layers.Dense(3)(layers.GRU(12, stateful=True)(x)))
    return exported(model, rng, [normal(rng, 2, 4, 6) for _ in range(6)])


def training(rng: np.random.Generator) -> Example:
    stack = [keras.Input((12, 12, 3))]
    for filters, pool in ((8, layers.MaxPooling2D()), (16, layers.AveragePooling2D(2))):
        convolution = layers.Conv2D(filters, 3, padding="same", use_bias=False)
        stack += [convolution, layers.BatchNormalization(momentum=0.9), layers.ReLU(), pool]
    model = keras.Sequential([*stack, layers.Flatten(), layers.Dense(4)])
    optimizer = keras.optimizers.Adam(3e-3, epsilon=1e-4)
    optimizer.build(model.trainable_variables)
    loss_of = keras.losses.SparseCategoricalCrossentropy(from_logits=True)

    def train(images: tf.Tensor, labels: tf.Tensor) -> dict[str, tf.Tensor]:
        with tf.GradientTape() as tape:
            loss = loss_of(labels, model(images, training=True))
        optimizer.apply(tape.gradient(loss, model.trainable_variables), model.trainable_variables)
        return {"loss": loss, "logits_after": model(images, training=False)}

    patterns = normal(rng, 4, 12, 12, 3)
    steps = [
        {"images": patterns[labels] + normal(rng, 8, 12, 12, 3), "labels": labels}
        for labels in rng.integers(0, 4, (20, 8), dtype=np.int32)
    ]
    return saved_function(train, [model, optimizer], steps)


def detector(rng: np.random.Generator) -> Example:
    """A single-shot head with an anchor at each cell. Few of its scores pass the threshold."""
    side, classes = 12, 7
    stack = [
        layers.Conv2D(16, 3, 2, "same", activation="relu"),
        layers.Conv2D(4 + classes, 3, 1, "same"),
    ]
    network = keras.Sequential([keras.Input((2 * side, 2 * side, 3)), *stack])
    perturb_vectors(network, rng)
    cells = (np.indices((side, side)).reshape(2, -1).T.astype(np.float32) + 0.5) / side

    def detect(images: tf.Tensor) -> dict[str, tf.Tensor]:
        head = tf.reshape(network(images), (2, side * side, 4 + classes))
        centres, reaches = cells + 0.1 * head[..., :2], 0.2 * tf.exp(0.3 * head[..., 2:4])
        boxes = tf.concat([centres - reaches, centres + reaches], -1)[:, :, None]
        scores = tf.sigmoid(4 * head[..., 4:] - 3)
        found = tf.image.combined_non_max_suppression(boxes, scores, 8, 50, 0.3, 0.5)
        return dict(zip(("boxes", "scores", "classes", "count"), found, strict=True))

    steps = [{"images": gain * normal(rng, 2, 2 * side, 2 * side, 3)} for gain in (1, 2)]
    return saved_function(detect, [network], steps)


def keywords(rng: np.random.Generator) -> Example:
    """From a second of sound to the logits of twelve words."""
    stack = [layers.Conv2D(16, (10, 4), 2, activation="relu"), layers.Flatten(), layers.Dense(12)]
    network = keras.Sequential([keras.Input((49, 10, 1)), *stack])
    perturb_vectors(network, rng)

    def spot(waveform: tf.Tensor) -> dict[str, tf.Tensor]:
        power = tf.raw_ops.AudioSpectrogram(
            input=waveform, window_size=640, stride=320, magnitude_squared=True
        )
        features = tf.raw_ops.Mfcc(spectrogram=power, sample_rate=16000, dct_coefficient_count=10)
        return {"features": features, "logits": network(features[..., None])}

    chirp = np.sin(np.linspace(20, 120, 16000) ** 2).astype(np.float32)[:, None]
    steps = [{"waveform": gain * chirp + 0.01 * normal(rng, 16000, 1)} for gain in (0, 0.5)]
    return saved_function(spot, [network], steps)


MODELS = {
    model.__name__: model
    for model in (
        unet,
        lstm,
        bidirectional_gru,
        transformer,
        policy,
        stateful_gru,
        training,
        detector,
        keywords,
        mobilenet_v3,
        efficientnet,
        convnext,
    )
}
