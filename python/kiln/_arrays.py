"""Turns what callers pass into the arrays that a function takes, or says why it cannot."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

Array: TypeAlias = npt.NDArray[Any]


@dataclass(frozen=True)
class Tensor:
    """An argument or a result. Where a size varies, `shape` has its bound."""

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    varies: tuple[bool, ...]

    def __str__(self) -> str:
        sizes = (".." * varies + str(n) for n, varies in zip(self.shape, self.varies, strict=True))
        return f"{self.dtype}[{','.join(sizes)}]"


def dtype_named(name: str) -> np.dtype[Any]:
    if name != "bfloat16":
        return np.dtype(name)
    import ml_dtypes

    bfloat16: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
    return bfloat16


def as_array(value: Any) -> Array:
    """A framework's tensor on the CPU is not copied."""
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(value, torch.Tensor):
        return np.asarray(value)
    if value.dtype == torch.bfloat16:
        return as_array(value.detach().view(torch.int16)).view(dtype_named("bfloat16"))
    return np.asarray(value.numpy(force=True))


def _from_python(value: Any, dtype: np.dtype[Any]) -> Array:
    """Python's numbers have no width, so they take the argument's unless that loses their kind."""
    array = np.asarray(value)
    kinds = {"b": "b", "i": "iu", "u": "iu", "c": "iufc"}.get(dtype.kind, "iuf")
    if array.size > 0 and array.dtype.kind not in kinds:
        return array
    narrow = array.astype(dtype)
    return array if dtype.kind in "iu" and (narrow != array).any() else narrow


def quick_converter(dtype: np.dtype[Any]) -> Callable[[Any], Any]:
    """It takes single numbers and frameworks' tensors, and leaves anything doubtful as it is."""
    limits = np.iinfo(dtype) if dtype.kind in "iu" else None
    integers = range(limits.min, limits.max + 1) if limits else range(0)
    other = {"b": bool, "f": float}.get(dtype.kind)

    def convert(value: Any) -> Any:
        kind = type(value)
        if kind is other or (kind is int and value in integers):
            return np.array(value, dtype)
        return as_array(value) if kind is not np.ndarray and hasattr(value, "dtype") else value

    return convert


def _convert(value: Any, tensor: Tensor, place: str) -> Array:
    array = as_array(value) if hasattr(value, "dtype") else _from_python(value, tensor.dtype)
    given = Tensor("", array.dtype, array.shape, (False,) * array.ndim)
    if array.dtype.newbyteorder("=") != tensor.dtype:
        raise TypeError(f"{place} is {given}, but the model takes {tensor}")
    if array.ndim != len(tensor.shape) or not all(
        size <= bound if varies else size == bound
        for size, bound, varies in zip(array.shape, tensor.shape, tensor.varies, strict=True)
    ):
        raise ValueError(f"{place} is {given}, but the model takes {tensor}")
    return np.asarray(array, tensor.dtype, order="C")


def convert_all(
    values: Sequence[Any], tensors: Sequence[Tensor], described: Sequence[dict[str, Any]]
) -> tuple[Array | None, ...]:
    if len(values) != len(tensors):
        wanted = ", ".join(f"{tensor.name} {tensor}".strip() for tensor in tensors)
        raise TypeError(f"the model takes {len(tensors)} arrays ({wanted}), not {len(values)}")
    arrays: list[Array | None] = []
    sizes: dict[str, tuple[int, str]] = {}
    for index, (value, tensor, facts) in enumerate(zip(values, tensors, described, strict=True)):
        place = f"argument {index}" + (f" ({tensor.name})" if tensor.name else "")
        if value is None:
            if not facts["kept"]:
                raise TypeError(f"{place} is missing: the model takes {tensor}")
            arrays.append(None)
            continue
        arrays.append(array := _convert(value, tensor, place))
        for name, size in zip(facts["sizes"], array.shape, strict=True):
            earlier, other = sizes.setdefault(name, (size, place))
            if name is not None and size != earlier:
                raise ValueError(
                    f"the size '{name}' is {size} in {place}, but {earlier} in {other}"
                )
    return tuple(arrays)
