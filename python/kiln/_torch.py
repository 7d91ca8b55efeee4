"""PyTorch's modules and functions, through torch.export and ONNX."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch.utils import _pytree as pytree

from kiln._arrays import Array, as_array
from kiln._compiler import Error, Flags
from kiln._library import Function
from kiln._source import Source, open_dimensions, quickest_unflatten


class _Call(torch.nn.Module):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        self.function = function

    def forward(self, *arguments: Any) -> Any:
        return self.function(*arguments)


@contextmanager
def _for_inference(module: torch.nn.Module) -> Iterator[None]:
    modes = {part: part.training for part in module.modules()}
    module.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        for part, training in modes.items():
            part.training = training


def _tensor(value: Any) -> torch.Tensor:
    """A copy, since a module may write to its arguments, and the exporter takes twins for one."""
    if not hasattr(value, "dtype"):
        raise TypeError(
            f"the example {value!r} is not an array, so PyTorch would make it a constant: "
            "compile a module or a function that has it inside"
        )
    array = as_array(value).copy()
    if array.dtype.name == "bfloat16":
        return torch.from_numpy(array.view("int16")).view(torch.bfloat16)
    return torch.from_numpy(array)


def _dynamic_shapes(tensors: list[torch.Tensor], flags: Flags) -> Any:
    """A Dim with a bound makes the exporter refuse code that works for only some of the sizes."""
    shapes = torch.export.ShapesCollection()
    for position, tensor in enumerate(tensors):
        sizes = {}
        for d, text in open_dimensions(flags, position).items():
            name, _, bound = text.partition("..")
            most = int(bound) if bound else None
            sizes[d] = torch.export.Dim(name or f"size{position}_{d}", max=most)
        shapes[tensor] = sizes
    return shapes if flags.get("input_shape") else None


def torch_source(model: Any, examples: tuple[Any, ...], flags: Flags, folder: Path) -> Source:
    module = model if isinstance(model, torch.nn.Module) else _Call(model)
    leaves, inputs = pytree.tree_flatten(examples)
    tensors = [_tensor(leaf) for leaf in leaves]
    path = folder / f"{type(model).__name__}.onnx"
    with _for_inference(module), warnings.catch_warnings():
        # PyTorch's exporter warns of its own use of PyTorch.
        warnings.simplefilter("ignore", FutureWarning)
        program = torch.export.export(
            module, inputs.unflatten(tensors), dynamic_shapes=_dynamic_shapes(tensors, flags)
        )
        exported: Any = torch.onnx.export(program, verbose=False, optimize=False)
    signature = exported.exported_program.graph_signature
    if written := [
        *signature.buffers_to_mutate.values(),
        *signature.user_inputs_to_mutate.values(),
    ]:
        raise Error(
            f"{type(model).__name__} writes to {', '.join(written)}, which ONNX cannot express: "
            "take the old value as an argument, and return the new one"
        )
    exported.save(path, external_data=True)

    # ONNX has no output where PyTorch has None.
    outputs = program.call_spec.out_spec
    is_array = [output is not None for output in program.graph_signature.user_outputs]

    def unflatten(arrays: list[Any]) -> Any:
        rest = iter(arrays)
        return outputs.unflatten([next(rest) if present else None for present in is_array])

    @contextmanager
    def reference(_: Function, arrays: Sequence[Array]) -> Iterator[Callable[[], list[Any]]]:
        arguments = inputs.unflatten([_tensor(array) for array in arrays])
        with _for_inference(module):
            yield lambda: [x for x in pytree.tree_leaves(module(*arguments)) if x is not None]

    is_flat = all(hasattr(example, "dtype") for example in examples)
    return Source(
        "PyTorch",
        {"graph": path},
        reference,
        None if is_flat else inputs.flatten_up_to,
        quickest_unflatten(unflatten, sum(is_array)),
    )
