"""Loads a model into kiln or a peer, through its C API where it has one."""

import ctypes
import importlib.util
import time
from collections.abc import Callable
from ctypes import byref, c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


@dataclass
class Loaded:
    seconds_for: Callable[[int], float]  # That many runs.
    result: Callable[[], Array]


@dataclass
class Job:
    path: Path
    threads: int
    values: list[Array]
    expected: Array  # The first result.
    timing: ctypes.CDLL


def timed(job: Job, function: Any, *arguments: Any) -> Callable[[int], float]:
    def seconds_for(count: int) -> float:
        words = (c_void_p * 8)(*(ctypes.cast(argument, c_void_p) for argument in arguments))
        return float(job.timing.seconds_for_calls(function, words, count))

    return seconds_for


def pointer_from(function: Any, *arguments: Any) -> c_void_p:
    function.restype = c_void_p
    return c_void_p(function(*arguments))


def array_at(address: c_void_p, like: Array) -> Array:
    return np.frombuffer(ctypes.string_at(address, like.nbytes), like.dtype)


def store(address: c_void_p, value: Array) -> None:
    ctypes.memmove(address, value.tobytes(), value.nbytes)


def check(status: int | None) -> None:
    if status:
        raise RuntimeError(f"a C API returned {status}")


def created_by(function: Any, *arguments: Any) -> c_void_p:
    """For a function whose last parameter receives a pointer."""
    result = c_void_p()
    check(function(*arguments, byref(result)))
    return result


def library_of(package: str, pattern: str) -> ctypes.CDLL:
    spec = importlib.util.find_spec(package)
    assert spec is not None and spec.origin is not None
    return ctypes.CDLL(str(next(Path(spec.origin).parent.glob(pattern))))


def load_kiln(job: Job, sized: bool = False) -> Loaded:
    """Only the first long dimension of a tensor may vary, so that its real elements come first."""
    library = ctypes.CDLL(str(job.path))
    instance = (c_void_p * 64)()
    check(library.kiln_init(instance, byref(c_void_p.in_dll(library, "entry_model")), None))
    pool = pointer_from(library.kiln_thread_pool_create, job.threads)
    library.kiln_set_thread_pool(instance, pool)
    for number, value in enumerate(job.values):
        store(pointer_from(library.kiln_arg_data, instance, number), value)
        for dimension, size in enumerate(value.shape if sized else ()):
            check(library.kiln_set_arg_dim(instance, number, dimension, ctypes.c_size_t(size)))
    result = pointer_from(library.kiln_result_data, instance, 0)
    return Loaded(timed(job, library.kiln_run, instance), lambda: array_at(result, job.expected))


def load_tfcompile(job: Job) -> Loaded:
    library = ctypes.CDLL(str(job.path))
    model = pointer_from(library.model_create, job.threads)
    store(pointer_from(library.model_input, model), job.values[0])
    return Loaded(
        timed(job, library.model_run, model),
        lambda: array_at(pointer_from(library.model_output, model), job.expected),
    )


def load_openvino(job: Job, precision: bytes = b"f32") -> Loaded:
    api = library_of("openvino", "libs/libopenvino_c.so*")
    core, model = created_by(api.ov_core_create), c_void_p()
    options = [b"PERFORMANCE_HINT", b"LATENCY", b"INFERENCE_PRECISION_HINT", precision]
    options += [b"INFERENCE_NUM_THREADS", str(job.threads).encode()]
    count = ctypes.c_size_t(len(options))
    path = bytes(job.path)
    check(api.ov_core_compile_model_from_file(core, path, b"CPU", count, byref(model), *options))
    request = created_by(api.ov_compiled_model_create_infer_request, model)

    def data_of(getter: Any, number: int) -> c_void_p:
        return created_by(api.ov_tensor_data, created_by(getter, request, ctypes.c_size_t(number)))

    for number, value in enumerate(job.values):
        store(data_of(api.ov_infer_request_get_input_tensor_by_index, number), value)
    first_result = api.ov_infer_request_get_output_tensor_by_index
    return Loaded(
        timed(job, api.ov_infer_request_infer, request),
        lambda: array_at(data_of(first_result, 0), job.expected),
    )


# Positions in the OrtApi table, which only ever grows at its end.
ORT_FUNCTIONS = {
    "CreateEnv": 3,
    "CreateSession": 7,
    "Run": 9,
    "CreateSessionOptions": 10,
    "SetIntraOpNumThreads": 24,
    "SessionGetOutputCount": 31,
    "SessionGetInputName": 36,
    "SessionGetOutputName": 37,
    "CreateTensorAsOrtValue": 48,
    "GetTensorMutableData": 51,
    "GetAllocatorWithDefaultOptions": 78,
}
ORT_TYPES = {"float32": 1, "int8": 3, "int32": 6, "int64": 7}


def load_onnxruntime(job: Job) -> Loaded:
    library = library_of("onnxruntime", "capi/libonnxruntime.so*")
    function_at, table_at = ctypes.CFUNCTYPE(c_void_p), ctypes.POINTER(c_void_p)
    get_api = function_at(ctypes.cast(pointer_from(library.OrtGetApiBase), table_at)[0])
    table = ctypes.cast(get_api(17), table_at)
    api = {name: function_at(table[position]) for name, position in ORT_FUNCTIONS.items()}
    errors_only = 3
    options = created_by(api["CreateSessionOptions"])
    check(api["SetIntraOpNumThreads"](options, job.threads))
    environment = created_by(api["CreateEnv"], errors_only, b"bench")
    session = created_by(api["CreateSession"], environment, bytes(job.path), options)
    allocator = created_by(api["GetAllocatorWithDefaultOptions"])

    def names(getter: str, count: int) -> Any:
        numbers = map(ctypes.c_size_t, range(count))
        return (c_void_p * count)(
            *(created_by(api[getter], session, n, allocator) for n in numbers)
        )

    def tensor(value: Array) -> c_void_p:
        dims, rank = (ctypes.c_int64 * value.ndim)(*value.shape), ctypes.c_size_t(value.ndim)
        kind = ORT_TYPES[value.dtype.name]
        created = created_by(api["CreateTensorAsOrtValue"], allocator, dims, rank, kind)
        store(created_by(api["GetTensorMutableData"], created), value)
        return created

    feeds = len(job.values)
    fetches = created_by(api["SessionGetOutputCount"], session).value or 0
    results = (c_void_p * fetches)()
    inputs = [names("SessionGetInputName", feeds), (c_void_p * feeds)(*map(tensor, job.values))]
    outputs = [names("SessionGetOutputName", fetches), fetches, results]
    return Loaded(
        timed(job, api["Run"], session, None, *inputs, feeds, *outputs),
        lambda: array_at(
            created_by(api["GetTensorMutableData"], c_void_p(results[0])), job.expected
        ),
    )


def load_litert(job: Job) -> Loaded:
    """Its package has no C API, so the time of as many calls that do nothing is taken off."""
    interpreter = importlib.import_module("ai_edge_litert.interpreter").Interpreter(
        model_path=str(job.path), num_threads=job.threads
    )
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], job.values[0])
    output = interpreter.get_output_details()[0]["index"]

    def seconds_calling(function: Callable[[int], object], count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            function(0)
        return time.perf_counter() - start

    native = interpreter._interpreter
    return Loaded(
        lambda count: (
            seconds_calling(native.Invoke, count) - seconds_calling(native.NumTensors, count)
        ),
        lambda: interpreter.get_tensor(output).ravel(),
    )


@dataclass
class Runtime:
    load: Callable[[Job], Loaded]
    files: str  # A pattern in the model's folder. Of several, the fastest counts.


KILN, KILN_NATIVE, KILN_PROFILED = "kiln", "kiln, native", "kiln, profiled"
# The same network by another road: TensorFlow's through ONNX, PyTorch's through the older exporter,
# and an int8 one through TFLite.
KILN_TWIN = "kiln, twin"
KILN_BF16, OPENVINO_BF16 = "kiln, bf16", "OpenVINO, bf16"
# Compiled for bounds, and for the sizes of one case.
KILN_SIZED, KILN_EXACT = "kiln, sized", "kiln, exact"
PEERS = {
    "tfcompile": Runtime(load_tfcompile, "tfcompile_{threads}/model.so"),
    "OpenVINO": Runtime(load_openvino, "*.xml"),
    "ONNX Runtime": Runtime(load_onnxruntime, "*.onnx"),
    "LiteRT": Runtime(load_litert, "*.tflite"),
}
RUNTIMES = {
    KILN: Runtime(load_kiln, "kiln_default.so"),
    KILN_NATIVE: Runtime(load_kiln, "kiln_native.so"),
    KILN_PROFILED: Runtime(load_kiln, "kiln_profiled.so"),
    KILN_TWIN: Runtime(load_kiln, "kiln_twin.so"),
    **PEERS,
}
SIZED_RUNTIMES = {
    KILN_SIZED: Runtime(lambda job: load_kiln(job, sized=True), "kiln_default.so"),
    KILN_EXACT: Runtime(load_kiln, "kiln_{case}.so"),
    "ONNX Runtime": PEERS["ONNX Runtime"],
}
BF16_RUNTIMES = {
    KILN_BF16: Runtime(load_kiln, "kiln_bf16.so"),
    OPENVINO_BF16: Runtime(lambda job: load_openvino(job, b"bf16"), "*.xml"),
}
