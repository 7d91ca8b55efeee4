"""Converts Keras models in each of TFLite's schemes, and compares kiln with LiteRT's reference.

usage: converted.py KILN [MODEL...]

Each model runs twice, and the second results are compared.
"""

import contextlib
import io
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from tensorflow import keras
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

layers = keras.layers
rng = np.random.default_rng(0)
Model = tuple[Any, Any]  # A concrete function, and the object that owns its variables.

# Relative to a result's norm. In a dynamic-range model a last bit can move a value by a whole step.
# So can the f32 in which a CPU with vectors rescales int8. ops_test holds other CPUs to the bits.
TOLERANCES = {"float": 1e-5, "float16": 1e-5, "dynamic": 2e-3, "int8": 0.03, "16x8": 0}


def frozen(shape: list[int], build: Callable[[Any], Any], dtype: str = "float32") -> Model:
    x = keras.Input(batch_shape=shape, dtype=dtype)
    model = keras.Model(x, build(x))
    for weight in model.weights:
        if len(weight.shape) == 1:
            weight.assign(rng.uniform(0.3, 1, weight.shape))
    function = tf.function(model).get_concrete_function(tf.TensorSpec(shape, dtype))
    return convert_variables_to_constants_v2(function, lower_control_flow=False), None


def classifier(x: Any) -> Any:
    x = layers.Conv2D(16, 3, 2, "same", activation="hard_swish")(x)
    y = layers.ReLU(6)(layers.BatchNormalization()(layers.Conv2D(80, 1)(x)))
    y = layers.DepthwiseConv2D(5, padding="same", activation="swish")(y)
    gate = layers.Conv2D(80, 1, activation="sigmoid")(
        layers.GlobalAveragePooling2D(keepdims=True)(y)
    )
    x = layers.ZeroPadding2D(((0, 1), (0, 1)))(x + layers.Conv2D(16, 1)(y * gate))
    x = layers.Flatten()(layers.AveragePooling2D(3, 2)(x))
    return layers.Dense(10, "softmax")(x)


def segmenter(x: Any) -> Any:
    x = layers.PReLU("glorot_uniform", shared_axes=[1, 2])(layers.Conv2D(12, 3, padding="same")(x))
    y = layers.Conv2D(16, 3, padding="same", dilation_rate=2)(layers.MaxPooling2D()(x))
    grown = layers.Conv2DTranspose(8, 3, 2, "same")(layers.LeakyReLU()(y))
    parts = [layers.UpSampling2D(interpolation=kind)(y) for kind in ("nearest", "bilinear")]
    return layers.Conv2D(3, 1, activation="tanh")(layers.Concatenate()([x, grown, *parts]))


def encoder(tokens: Any) -> Any:
    x = layers.Embedding(50, 32)(tokens)
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 16)(x, x))
    x = layers.LayerNormalization()(x + layers.Dense(32)(layers.Dense(64, "gelu")(x)))
    return layers.Dense(5)(layers.GlobalMaxPooling1D()(x))


def recurrent(x: Any) -> Any:
    x = layers.Conv1D(24, 3, padding="causal")(x)
    x = layers.Bidirectional(layers.GRU(20, return_sequences=True))(x)
    return layers.Dense(4)(layers.LSTM(16)(x))


def spectrogram() -> Model:
    @tf.function(input_signature=[tf.TensorSpec([1, 800])])
    def features(x: Any) -> Any:
        mel = tf.signal.linear_to_mel_weight_matrix(10, 65)
        return tf.math.log(tf.abs(tf.signal.stft(x, 100, 40)) @ mel + 0.01)

    return features.get_concrete_function(), None


def keywords() -> Model:
    """The converter leaves its features as custom ops."""
    kernel = rng.normal(size=[9 * 13, 12]).astype(np.float32)

    @tf.function(input_signature=[tf.TensorSpec([1600, 1])])
    def spot(x: Any) -> Any:
        power = tf.raw_ops.AudioSpectrogram(
            input=x, window_size=320, stride=160, magnitude_squared=True
        )
        return tf.reshape(tf.raw_ops.Mfcc(spectrogram=power, sample_rate=16000), [1, -1]) @ kernel

    return spot.get_concrete_function(), None


def streaming() -> Model:
    """Keeps its last inputs in a variable, as wake-word models do."""
    owner = tf.Module()
    owner.past = tf.Variable(tf.zeros([1, 4, 1, 8]))
    kernel = rng.normal(size=[5, 1, 8, 30]).astype(np.float32)

    @tf.function(input_signature=[tf.TensorSpec([1, 1, 1, 8])])
    def step(x: Any) -> Any:
        window = tf.concat([owner.past, x], 1)
        owner.past.assign(window[:, 1:])
        return tf.nn.conv2d(window, kernel, 1, "VALID")

    return step.get_concrete_function(), owner


def branching() -> Model:
    @tf.function(input_signature=[tf.TensorSpec([5])])
    def grow(x: Any) -> Any:
        while tf.reduce_sum(x * x) < 100:
            x = x * 2 if x[0] > 1 else x + 0.5
        return x

    return grow.get_concrete_function(), None


EVERY_SCHEME = list(TOLERANCES)
MODELS: dict[str, tuple[Callable[[], Model], list[str]]] = {
    "classifier": (lambda: frozen([2, 20, 20, 3], classifier), EVERY_SCHEME),
    "segmenter": (lambda: frozen([1, 12, 12, 3], segmenter), EVERY_SCHEME),
    "encoder": (lambda: frozen([1, 9], encoder, "int32"), ["float", "dynamic", "int8"]),
    "recurrent": (lambda: frozen([1, 7, 16], recurrent), ["float", "float16", "dynamic"]),
    "spectrogram": (spectrogram, ["float"]),
    "keywords": (keywords, ["float"]),
    "streaming": (streaming, ["float", "dynamic", "int8"]),
    "branching": (branching, ["float"]),
}


def sample(shape: Any, dtype: Any) -> np.ndarray:
    if dtype == np.float32:
        return rng.uniform(-1, 1.5, shape).astype(dtype)
    limits = (0, 50) if dtype == np.int32 else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return rng.integers(*limits, shape, dtype)


def convert(model: Model, scheme: str) -> bytes:
    function, owner = model
    converter = tf.lite.TFLiteConverter.from_concrete_functions([function], owner)
    converter.allow_custom_ops = True
    spec = function.inputs[0]

    def samples() -> Iterator[list[np.ndarray]]:
        return ([sample(spec.shape, spec.dtype.as_numpy_dtype)] for _ in range(8))

    if scheme != "float":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if scheme == "float16":
        converter.target_spec.supported_types = [tf.float16]
    if scheme in ("int8", "16x8"):
        converter.representative_dataset = samples
        converter._experimental_variable_quantization = owner is not None
        converter.inference_output_type = tf.int8 if scheme == "int8" else tf.int16
        if spec.dtype == tf.float32:
            converter.inference_input_type = converter.inference_output_type
    if scheme == "16x8":
        sets = tf.lite.OpsSet
        wide = sets.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8
        converter.target_spec.supported_ops = [wide, sets.TFLITE_BUILTINS]
    with contextlib.redirect_stdout(io.StringIO()):
        return bytes(converter.convert())


def error_of(kiln: str, contents: bytes, work: Path) -> float:
    reference = Interpreter(
        model_content=contents, experimental_op_resolver_type=OpResolverType.BUILTIN_REF
    )
    reference.allocate_tensors()
    (argument,), (result,) = reference.get_input_details(), reference.get_output_details()
    x = sample(argument["shape"], argument["dtype"])
    for _ in range(2):
        reference.set_tensor(argument["index"], x)
        reference.invoke()
    (work / "model.tflite").write_bytes(contents)
    np.save(work / "x.npy", x)
    flags = [f"--graph={work}/model.tflite", "--target_cpu=native", "--runs=2", f"--out_dir={work}"]
    if subprocess.run([kiln, "run", *flags, work / "x.npy"], stdout=subprocess.DEVNULL).returncode:
        return np.inf
    want = reference.get_tensor(result["index"]).astype(float)
    return float(np.linalg.norm(np.load(work / "result0.npy") - want) / np.linalg.norm(want))


def main() -> None:
    kiln, *names = sys.argv[1:]
    failed = False
    for name in names or MODELS:
        keras.utils.set_random_seed(0)
        make, schemes = MODELS[name]
        model = make()
        for scheme in schemes:
            with tempfile.TemporaryDirectory() as work:
                error = error_of(kiln, convert(model, scheme), Path(work))
            passes = error <= TOLERANCES[scheme]
            print(
                f"{name}, {scheme}: {'ok' if passes else 'WRONG'}, off by {error:.2g}", flush=True
            )
            failed |= not passes
    sys.exit(failed)


if __name__ == "__main__":
    main()
