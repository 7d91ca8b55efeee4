"""The timed models' layers in PyTorch, each in the form that has its fused kernel."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from models import Layer
from torch.nn import functional

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"

relu = functional.relu_
gelu = functional.gelu


def tensor(array: np.ndarray) -> Any:
    return torch.from_numpy(np.ascontiguousarray(array)).to(DEVICE)


def image(x: Any) -> Any:
    return x.permute(0, 3, 1, 2).contiguous()


def convolution(kernel: np.ndarray, bias: np.ndarray, stride: int) -> Layer:
    weights = tensor(kernel.transpose(3, 2, 0, 1)), tensor(bias)
    return lambda x: functional.conv2d(x, *weights, stride, len(kernel) // 2)


def max_pool(x: Any) -> Any:
    return functional.max_pool2d(x, 3, 2, 1)


def average_pool(x: Any) -> Any:
    return x.mean((2, 3))


def dense(kernel: np.ndarray, bias: np.ndarray) -> Layer:
    weights = tensor(kernel.T), tensor(bias)
    return lambda x: functional.linear(x, *weights)


def layer_norm(scale: np.ndarray, offset: np.ndarray) -> Layer:
    weights = tensor(scale), tensor(offset)
    return lambda x: functional.layer_norm(x, scale.shape, *weights, 1e-5)


def attention(heads: int) -> Layer:
    def attend(x: Any) -> Any:
        q, k, v = x.unflatten(-1, (3, heads, -1)).permute(2, 0, 3, 1, 4)
        return functional.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2)

    return attend


def lstm(kernel: np.ndarray, bias: np.ndarray, recurrent: np.ndarray) -> Layer:
    module = torch.nn.LSTM(len(kernel), len(recurrent), batch_first=True, device=DEVICE)
    arrays = [kernel.T, recurrent.T, bias, 0 * bias]
    module.load_state_dict(dict(zip(module.state_dict(), map(tensor, arrays), strict=True)))
    module.eval().flatten_parameters()
    return lambda x: module(x)[1][0][0]


def waiting_for(work: Callable[[], Any]) -> Callable[[], Any]:
    def run() -> Any:
        result = work()
        if DEVICE == "cuda":
            torch.cuda.synchronize()
        return result

    return run


def captured(work: Callable[[], Any]) -> Callable[[], Any]:
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    with torch.cuda.stream(stream):
        waiting_for(work)()  # The libraries set themselves up for each stream.
    with torch.cuda.graph(graph, stream=stream):
        result = work()

    def replay() -> Any:
        graph.replay()
        return result

    return replay


def contestants(model: Layer, x: np.ndarray) -> Iterator[tuple[str, Callable[[], Any]]]:
    """Each runs the model once and waits for it."""
    torch.set_grad_enabled(False)
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    argument = tensor(x)
    yield f"PyTorch, {DEVICE}", waiting_for(lambda: model(argument))
    if DEVICE == "cuda":
        yield "PyTorch, CUDA graph", waiting_for(captured(lambda: model(argument)))


def to_host(x: Any) -> np.ndarray:
    return np.asarray(x.cpu())
