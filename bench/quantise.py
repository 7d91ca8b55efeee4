"""usage: quantise.py FOLDER NAME

Writes FOLDER/NAME, an int8 model, in each peer's form, with an input and a result. ONNX Runtime's
tools and TensorFlow's converter each quantise Keras's classifiers, and the former also one of
FOLDER's PyTorch models. Their result is the f32 one. The MLPerf Tiny models are copied.
"""

import shutil
import sys
from pathlib import Path
from typing import Any

import keras
import numpy as np
import onnx
import openvino
import tensorflow as tf
import tf2onnx
from convert import attempt, load_function, to_onnx
from export_models import image_classifier
from onnxruntime import quantization

PUBLISHED = Path(__file__).resolve().parents[2] / "shared/conformance/cases/tflite"
CLASSIFIERS = {
    "resnet50_int8": keras.applications.ResNet50,
    "mobilenet_v2_int8": keras.applications.MobileNetV2,
}
# A random network magnifies rounding until no result can be checked, unless few of its units are
# cut off at zero. This shifts each batch norm's output.
STEADYING_SHIFT = 2


class Reader(quantization.CalibrationDataReader):
    def __init__(self, samples: list[dict[str, Any]]) -> None:
        self.samples = iter(samples)

    def get_next(self) -> dict[str, Any] | None:
        return next(self.samples, None)


def quantise_statically(source: Path, folder: Path) -> None:
    """Per channel, with the unsigned activations that x86's instructions take."""
    source.mkdir(exist_ok=True)
    keras.utils.set_random_seed(1)
    image_classifier(CLASSIFIERS[folder.name], source, STEADYING_SHIFT)
    to_onnx(source, source / "graph.pb")
    value = np.load(source / "input_0.npy")
    prepared = folder / "prepared"
    quantization.quant_pre_process(source / "graph.onnx", prepared, skip_symbolic_shape=True)
    quantization.quantize_static(
        prepared,
        folder / "model.onnx",
        Reader([{onnx.load(prepared).graph.input[0].name: value}]),
        per_channel=True,
        activation_type=quantization.QuantType.QUInt8,
    )
    prepared.unlink()
    function = load_function(source, source / "graph.pb")
    converter = tf.lite.TFLiteConverter.from_concrete_functions([function])
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: [[value]]
    (folder / "model.tflite").write_bytes(converter.convert())


def quantise_dynamically(source: Path, folder: Path) -> None:
    quantization.quantize_dynamic(
        source / "torchscript.onnx", folder / "model.onnx", ["MatMul"], per_channel=True
    )


def tflite_to_onnx(folder: Path) -> None:
    """Under another name than model.onnx, so that kiln reads the published file."""
    tf2onnx.convert.from_tflite(
        str(folder / "model.tflite"), opset=18, output_path=str(folder / "converted.onnx")
    )


def copy_published(folder: Path) -> None:
    source = PUBLISHED / folder.name
    shutil.copyfile(source / "model.tflite", folder / "model.tflite")
    for key, value in np.load(source / "values.npz").items():
        np.save(folder / key.replace("arg", "input_").replace("result", "expected_"), value)
    attempt(tflite_to_onnx, folder)


def to_openvino(path: Path) -> None:
    name = path.with_name(f"from_{path.suffix[1:]}.xml")
    shapes = [np.load(file).shape for file in sorted(path.parent.glob("input_*.npy"))]
    model = openvino.convert_model(path)
    model.reshape({number: list(shape) for number, shape in enumerate(shapes)})
    openvino.save_model(model, name, compress_to_fp16=False)


def main() -> None:
    folder = Path(sys.argv[1]) / sys.argv[2]
    folder.mkdir(exist_ok=True)
    is_static = folder.name in CLASSIFIERS
    source = folder / "f32" if is_static else folder.with_name(folder.name.removesuffix("_int8"))
    if folder.name.startswith("tiny_"):
        copy_published(folder)
    else:
        (quantise_statically if is_static else quantise_dynamically)(source, folder)
        for path in source.glob("*.npy"):
            shutil.copyfile(path, folder / path.name)
    for path in [*folder.glob("*.onnx"), *folder.glob("*.tflite")]:
        attempt(to_openvino, path)
    (folder / "converted").touch()


if __name__ == "__main__":
    main()
