"""usage: agreement.py PREFIX MODEL.onnx PHOTOGRAPHS.npy

Quantises a classifier with ONNX Runtime's tools, and prints how often each two runtimes then pick
the same class. kiln's own quantisation of it, and ONNX Runtime's f32, are among them.
"""

import ctypes
import itertools
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
import openvino
from libraries import link_model
from onnxruntime import quantization
from quantise import Reader
from runtimes import Array, array_at, check, pointer_from, store

Classifier = Callable[[Array], Array]
CALIBRATION_SAMPLES = 32


def with_onnxruntime(model: Path) -> Classifier:
    session = onnxruntime.InferenceSession(model)
    return lambda x: session.run(None, {session.get_inputs()[0].name: x})[0]


def with_openvino(model: Path) -> Classifier:
    compiled = openvino.compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return lambda x: compiled(x)[0]


def with_kiln(prefix: Path, work: Path, build: str, like: Array, *flags: str) -> Classifier:
    command = [f"{prefix}/bin/kiln", "compile", "--cpp_class=Model", "--out_function_object=kiln.o"]
    subprocess.run([*command, *flags], cwd=work, check=True)
    library = ctypes.CDLL(str(link_model(prefix, work, build)))
    instance = (ctypes.c_void_p * 64)()
    model = ctypes.byref(ctypes.c_void_p.in_dll(library, "entry_model"))
    check(library.kiln_init(instance, model, None))

    def classify(x: Array) -> Array:
        store(pointer_from(library.kiln_arg_data, instance, 0), x)
        check(library.kiln_run(instance))
        return array_at(pointer_from(library.kiln_result_data, instance, 0), like)

    return classify


def compare(prefix: Path, model: Path, images: Array, work: Path) -> None:
    samples, images = images[:CALIBRATION_SAMPLES], images[CALIBRATION_SAMPLES:]
    name = onnxruntime.InferenceSession(model).get_inputs()[0].name
    quantised, unsigned = work / "int8.onnx", quantization.QuantType.QUInt8
    reader = Reader([{name: x} for x in samples])
    quantization.quantize_static(
        model, quantised, reader, per_channel=True, activation_type=unsigned
    )
    np.savez(work / "samples.npz", samples)
    in_f32 = with_onnxruntime(model)
    like = in_f32(images[0])
    calibrating = [f"--graph={model}", "--compute_type=int8", "--calibration=samples.npz"]
    classifiers = {
        "f32": in_f32,
        "ONNX Runtime": with_onnxruntime(quantised),
        "OpenVINO": with_openvino(quantised),
        "kiln": with_kiln(prefix, work, "given", like, f"--graph={quantised}"),
        "kiln's own quantisation": with_kiln(prefix, work, "own", like, *calibrating),
    }
    classes = {key: np.array([f(x).argmax() for x in images]) for key, f in classifiers.items()}
    for a, b in itertools.combinations(classes, 2):
        print(f"{a} and {b}: {np.sum(classes[a] == classes[b])} of {len(images)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        compare(Path(sys.argv[1]), Path(sys.argv[2]), np.load(sys.argv[3]), Path(scratch))
