"""usage: convert.py FOLDER...

Writes each exported model in the forms that the peers read. Where a model has several graphs, such
as a loop rolled and unrolled, a peer gets each that it takes, and the benchmark keeps the fastest.
"""

import os
import re
import shutil
import subprocess
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import openvino
import tensorflow as tf
import tf2onnx
from onnx import TensorProto, helper, numpy_helper

TENSORFLOW = Path(tf.__file__).parent
RUNTIME_SOURCES = [
    "tensorflow/compiler/tf2xla/xla_compiled_cpu_function.cc",
    "xla/cpu_function_runtime.cc",
    "xla/executable_run_options.cc",
    "xla/service/custom_call_status.cc",
    "xla/service/cpu/runtime_custom_call_status.cc",
    "xla/service/cpu/runtime_fork_join.cc",
    "xla/service/cpu/runtime_conv2d.cc",
    "xla/service/cpu/runtime_matmul_f32.cc",
    "xla/service/cpu/runtime_single_threaded_conv2d.cc",
    "xla/service/cpu/runtime_single_threaded_matmul_f32.cc",
    "xla/backends/cpu/runtime/convolution_thunk_f16.cc",
    "xla/backends/cpu/runtime/convolution_thunk_f32.cc",
    "xla/tsl/concurrency/async_value.cc",
    "xla/tsl/concurrency/async_value_ref.cc",
    "xla/tsl/framework/contraction/eigen_contraction_kernel.cc",
]
CXX = ["c++", "-std=c++17", "-O2", "-march=native", "-DNDEBUG", "-fPIC", "-w"]
CXX += ["-ffunction-sections", "-fvisibility-inlines-hidden", f"-I{TENSORFLOW}/include"]
# Eigen's newer AVX-512 packing is ambiguous beside the convolutions' own, so it does not compile.
# Its general kernel still uses AVX-512.
CXX += ["-DEIGEN_USE_AVX512_GEMM_KERNELS=0"]


def endpoints(folder: Path) -> tuple[str, str]:
    """The feed and the first fetch. Where there is a second, the first is computed from it."""
    names = re.findall(r'node_name: *"([^"]*)"', (folder / "config.pbtxt").read_text())
    return names[0], names[1]


def load_function(folder: Path, path: Path) -> Any:
    """The graph from its feed to its fetch, with the feed's shape fixed."""
    feed, fetch = endpoints(folder)
    graph = tf.compat.v1.GraphDef.FromString(path.read_bytes())

    def function(x: tf.Tensor) -> tf.Tensor:
        return tf.import_graph_def(graph, {f"{feed}:0": x}, [f"{fetch}:0"], name="model")[0]

    spec = tf.TensorSpec(np.load(folder / "input_0.npy").shape, name="x")
    return tf.compat.v1.wrap_function(function, [spec]).prune("x:0", f"model/{fetch}:0")


def to_onnx(folder: Path, path: Path) -> None:
    function = load_function(folder, path)
    tf2onnx.convert.from_graph_def(
        function.graph.as_graph_def(),
        input_names=[function.inputs[0].name],
        output_names=[function.outputs[0].name],
        opset=18,
        output_path=str(path.with_suffix(".onnx")),
    )


def to_fused_lstm(folder: Path) -> None:
    """ONNX's own LSTM operator, which the converter does not find in Keras's loop."""
    kernel, recurrent, bias = np.load(folder / "lstm_weights.npz").values()
    units = recurrent.shape[0]
    gates = np.concatenate([np.arange(units) + units * gate for gate in (0, 3, 1, 2)])
    weights = {
        "w": kernel.T[None, gates],
        "r": recurrent.T[None, gates],
        "b": np.concatenate([bias[gates], 0 * bias])[None],
    }
    nodes = [
        helper.make_node("Transpose", ["x"], ["steps"], perm=[1, 0, 2]),
        helper.make_node("LSTM", ["steps", *weights], ["", "y"], hidden_size=units),
    ]
    shape = np.load(folder / "input_0.npy").shape
    graph = helper.make_graph(
        nodes,
        "lstm",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, (1, shape[0], units))],
        [numpy_helper.from_array(value, name) for name, value in weights.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
    (folder / "fused.onnx").write_bytes(model.SerializeToString())


def to_openvino(folder: Path, path: Path) -> None:
    source: Any = path
    if path.suffix == ".pb":
        function = load_function(folder, path)
        source = path.with_suffix(".pruned.pb")
        source.write_bytes(function.graph.as_graph_def().SerializeToString())
    model = openvino.convert_model(source)
    openvino.save_model(model, folder / f"{path.stem}.xml", compress_to_fp16=False)


def to_litert(folder: Path, path: Path) -> None:
    converter = tf.lite.TFLiteConverter.from_concrete_functions([load_function(folder, path)])
    path.with_suffix(".tflite").write_bytes(converter.convert())


def tfcompile_runtime(folder: Path) -> list[Path]:
    """With TensorFlow's own contraction kernel, as its Bazel build has it."""
    folder.mkdir(exist_ok=True)
    objects = {folder / f"{Path(source).stem}.o": source for source in RUNTIME_SOURCES}
    for path, source in objects.items():
        if not path.exists():
            full = TENSORFLOW / "xla_aot_runtime_src" / source
            subprocess.run([*CXX, "-c", full, "-o", path], check=True)
    return list(objects)


def to_tfcompile(folder: Path, threads: int) -> None:
    out = folder / f"tfcompile_{threads}"
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir()
    flags = f"--xla_cpu_multi_thread_eigen={str(threads > 1).lower()}"
    script = Path(__file__).with_name("run_tfcompile.py")
    subprocess.run(
        [sys.executable, script, folder, out], env={**os.environ, "XLA_FLAGS": flags}, check=True
    )
    version = zlib.crc32(" ".join(CXX).encode())  # Objects of other flags would not fit.
    runtime = tfcompile_runtime(folder.parent / f".tfcompile_runtime_{version}")
    shim: list[str | Path] = [
        f"-I{out}",
        Path(__file__).with_name("tfcompile_model.cc"),
        out / "model.o",
    ]
    framework: list[str | Path] = [
        TENSORFLOW / "libtensorflow_framework.so.2",
        f"-Wl,-rpath,{TENSORFLOW}",
    ]
    link: list[str | Path] = ["-shared", "-Wl,-Bsymbolic,--no-undefined", "-o", out / "model.so"]
    subprocess.run([*CXX, *shim, *runtime, *framework, *link], check=True)


def attempt(converter: Callable[..., None], *arguments: Any) -> bool:
    """A peer that fails is reported, and has no file for the benchmark to time."""
    try:
        converter(*arguments)
    except Exception as error:  # Each converter has errors of its own.
        subject = " ".join(str(argument) for argument in arguments)
        print(f"{converter.__name__} fails on {subject}: {str(error)[-300:]}", file=sys.stderr)
        return False
    return True


def convert(folder: Path) -> None:
    if (folder / "model.onnx").exists():
        if all([attempt(to_openvino, folder, path) for path in folder.glob("*.onnx")]):
            (folder / "converted").touch()
        return
    graphs = [path for path in folder.glob("*.pb") if ".pruned" not in path.name]
    if (folder / "lstm_weights.npz").exists() and attempt(to_fused_lstm, folder):
        attempt(to_openvino, folder, folder / "fused.onnx")
    for converter in (to_onnx, to_openvino, to_litert):
        for path in graphs:
            attempt(converter, folder, path)
    # The cause may be this machine's tools and not the model, so the next run tries again.
    if all(attempt(to_tfcompile, folder, threads) for threads in (1, 2)):
        (folder / "converted").touch()


if __name__ == "__main__":
    for name in sys.argv[1:]:
        convert(Path(name))
