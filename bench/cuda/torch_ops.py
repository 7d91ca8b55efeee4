"""The timed models' layers in PyTorch, each in the form that has its fused kernel."""

from typing import Any

import numpy as np
import torch
from models import Layer
from torch.nn import functional

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"

# Of the layers that are built from now on.
dtype, image_format = torch.float32, torch.contiguous_format

relu = functional.relu_
gelu = functional.gelu


def relu6(x: Any) -> Any:
    return functional.relu6(x, inplace=True)


def tensor(array: np.ndarray) -> Any:
    return torch.from_numpy(np.ascontiguousarray(array)).to(DEVICE, dtype)


def convolution(kernel: np.ndarray, bias: np.ndarray, stride: int, groups: int = 1) -> Layer:
    weights = tensor(kernel.transpose(3, 2, 0, 1)).to(memory_format=image_format), tensor(bias)
    padding = len(kernel) // 2
    return lambda x: functional.conv2d(x, *weights, stride, padding, 1, groups)


def max_pool(x: Any) -> Any:
    return functional.max_pool2d(x, 3, 2, 1)


def average_pool(x: Any) -> Any:
    return x.mean((2, 3))


def dense(kernel: np.ndarray, bias: np.ndarray) -> Layer:
    weights = tensor(kernel.T), tensor(bias)
    return lambda x: functional.linear(x, *weights)


def layer_norm(scale: np.ndarray, offset: np.ndarray) -> Layer:
    shape, weights = scale.shape, (tensor(scale), tensor(offset))
    return lambda x: functional.layer_norm(x, shape, *weights, 1e-5)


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
