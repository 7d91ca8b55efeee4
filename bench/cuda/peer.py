"""usage: peer.py jax|torch|compile|onnxruntime GROUP/MODEL-BATCH

Checks and times one model in a peer, by the protocol of timing.py and the method of harness.c.
"""

import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from models import MODELS, Model, Weights

WARM_SECONDS, TIMED_SECONDS, FEWEST_RUNS = 0.1, 0.25, 11

# A name, and what runs the model once and waits for it. A peer's function does in its call the work
# that may share the GPU, and in its iterator the work that needs it alone.
Contestants = Iterator[tuple[str, Callable[[], Any]]]


def jax_contestants(model: Model, x: np.ndarray, dtype: str) -> Contestants:
    import jax
    import jax_ops

    class TypedWeights(Weights):
        def draw(self, shape: tuple[int, ...], deviation: float) -> np.ndarray:
            return super().draw(shape, deviation).astype(dtype)

    jax.config.update("jax_default_matmul_precision", "highest")  # No TF32.
    function = jax.jit(model.build(jax_ops, TypedWeights()))
    argument = jax.device_put(x.astype(dtype))
    assert function(argument).block_until_ready().dtype == dtype
    name = f"JAX {jax.default_backend()}"
    return iter([(name, lambda: function(argument).block_until_ready())])


def torch_contestants(
    model: Model, x: np.ndarray, dtype: str, is_compiled: bool = False
) -> Contestants:
    import torch
    import torch_ops

    has_gpu = torch_ops.DEVICE == "cuda"
    wait = torch.cuda.synchronize if has_gpu else lambda: None

    def waiting(work: Callable[[], Any]) -> Callable[[], Any]:
        return lambda: (work(), wait())[0]

    def captured(work: Callable[[], Any]) -> Callable[[], Any]:
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        with torch.cuda.stream(stream):
            waiting(work)()  # The libraries set themselves up for each stream.
        with torch.cuda.graph(graph, stream=stream):
            result = work()
        return lambda: (graph.replay(), result)[1]

    def prepare(layout: str) -> Callable[[], Any]:
        argument = torch_ops.tensor(x)
        if layout:  # The image comes in the layout that suits the peer.
            is_last = layout == " NHWC"
            torch_ops.image_format = torch.channels_last if is_last else torch.contiguous_format
            argument = argument.permute(0, 3, 1, 2).contiguous(memory_format=torch_ops.image_format)
        function = model.build(torch_ops, Weights())
        if is_compiled:
            torch.compiler.reset()
            function = torch.compile(function, dynamic=False)
        # cuDNN's choices are kept by shape, so another batch loads its code and leaves them open.
        waiting(lambda: function(argument if is_compiled else torch.cat([argument[:1]] * 2)))()
        return lambda: function(argument)

    def contestants() -> Contestants:
        torch.backends.cudnn.benchmark = True
        for layout, work in works.items():
            name = ("torch.compile" if is_compiled else "PyTorch") + layout
            yield f"{name} {'eager' if has_gpu else 'cpu'}", waiting(work)
            if has_gpu:
                yield f"{name} graph", waiting(captured(work))

    torch_ops.dtype = getattr(torch, dtype)
    torch.set_grad_enabled(False)
    torch.backends.cudnn.benchmark = is_compiled
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    layouts = [""] if x.ndim < 4 else [" NCHW"] if is_compiled else [" NCHW", " NHWC"]
    works = {layout: prepare(layout) for layout in layouts}
    return contestants()


def onnxruntime_contestants(model: Model, x: np.ndarray, dtype: str) -> Contestants:
    import onnx_ops
    import onnxruntime

    assert dtype == "float32"
    has_gpu = "CUDAExecutionProvider" in onnxruntime.get_available_providers()
    device = "cuda" if has_gpu else "cpu"
    x = np.ascontiguousarray(x.transpose(0, 3, 1, 2)) if x.ndim == 4 else x
    serialised = onnx_ops.serialise(model.build(onnx_ops, Weights()), x.shape)
    argument = onnxruntime.OrtValue.ortvalue_from_numpy(x, device)

    def contestant(**options: int) -> Callable[[], Any]:
        provider = ("CUDAExecutionProvider", {"use_tf32": 0, **options})
        session = onnxruntime.InferenceSession(
            serialised, providers=[provider if has_gpu else "CPUExecutionProvider"]
        )
        if has_gpu and provider[0] not in session.get_providers():
            raise SystemExit("ONNX Runtime fell back to the CPU")
        shape = session.get_outputs()[0].shape
        result = onnxruntime.OrtValue.ortvalue_from_shape_and_type(shape, np.float32, device)
        binding = session.io_binding()
        binding.bind_ortvalue_input("x", argument)
        binding.bind_ortvalue_output("y", result)
        return lambda: (session.run_with_iobinding(binding), result)[1]

    def contestants() -> Contestants:
        yield f"ONNX Runtime {device}", contestant()
        if has_gpu:
            yield "ONNX Runtime graph", contestant(enable_cuda_graph=1)

    return contestants()


def to_host(result: Any) -> np.ndarray:
    result = result.cpu().float() if hasattr(result, "cpu") else result
    return result.numpy() if hasattr(result, "numpy") else np.asarray(result, np.float32)


PEERS: dict[str, Callable[[Model, np.ndarray, str], Contestants]] = {
    "jax": jax_contestants,
    "torch": torch_contestants,
    "onnxruntime": onnxruntime_contestants,
    "compile": partial(torch_contestants, is_compiled=True),
}


def latencies(run: Callable[[], Any], seconds: float) -> list[float]:
    times: list[float] = []
    end = time.perf_counter() + seconds
    while (start := time.perf_counter()) < end or len(times) < FEWEST_RUNS:
        run()
        times.append(time.perf_counter() - start)
    return times


def main() -> None:
    peer, case = sys.argv[1:]
    name, batch = Path(case).name.split("-")
    x = MODELS[name].argument(int(batch))
    values = Path(__file__).parent / "cases" / case / "values.bin"
    want = np.fromfile(values, np.float32, offset=x.nbytes)
    # A peer may use Winograd's algorithm or an FFT. In bf16 it rounds its activations too.
    dtype, tolerance = ("bfloat16", 0.05) if case.startswith("bf16/") else ("float32", 1e-3)
    contestants = PEERS[peer](MODELS[name], x, dtype)
    print("@ready", flush=True)
    sys.stdin.readline()
    for name, run in contestants:
        got = to_host(run()).ravel()
        error = np.abs(got - want).max() / np.abs(want).max()
        if not error <= tolerance:
            print(f"@wrong {name} is off by {error:.1e} of the largest value", flush=True)
            continue
        latencies(run, WARM_SECONDS)
        print(f"{name} is off by {error:.1e} of the largest value")
        median = statistics.median(latencies(run, TIMED_SECONDS))
        print(f"@time {1e6 * median:.1f} {name}", flush=True)
    print("@done", flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main()
