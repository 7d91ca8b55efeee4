"""What the package needs of a model's framework."""

import operator
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, TypeAlias

from kiln._arrays import Array
from kiln._compiler import Flags
from kiln._library import Function

# While it is open, it gives a call that runs the model in its framework and returns the leaves.
Reference: TypeAlias = AbstractContextManager[Callable[[], Sequence[Any]]]
Flatten: TypeAlias = Callable[[tuple[Any, ...]], Sequence[Any]]
Unflatten: TypeAlias = Callable[[list[Any]], Any]


def one_or_tuple(leaves: list[Any]) -> Any:
    return leaves[0] if len(leaves) == 1 else tuple(leaves)


@dataclass(frozen=True)
class Source:
    framework: str
    flags: Flags  # They name the model's file, and the shapes of its inputs.
    reference: Callable[[Function, Sequence[Array]], Reference] | None
    flatten: Flatten | None = None  # None if the arguments are the arrays.
    unflatten: Unflatten = one_or_tuple


def quickest_unflatten(unflatten: Unflatten, count: int) -> Unflatten:
    """A framework takes microseconds to rebuild even a tuple, so the usual results avoid it."""
    tree = unflatten(list(range(count)))
    if isinstance(tree, int):
        return operator.itemgetter(0)
    if type(tree) in (tuple, list) and list(tree) == list(range(count)):
        return type(tree)
    if type(tree) is dict and all(isinstance(leaf, int) for leaf in tree.values()):
        return lambda leaves: {key: leaves[index] for key, index in tree.items()}
    return unflatten


def open_dimensions(flags: Flags, position: int) -> dict[int, str]:
    """The dimensions of an input that the framework must not fix, each with its flag's text."""
    shapes = flags.get("input_shape") or {}
    if not isinstance(shapes, Mapping) or not all(isinstance(key, int) for key in shapes):
        raise TypeError("input_shape takes the positions of arrays, as in {0: (1, '..512')}")
    shape = shapes.get(position, ())
    sizes = shape.split(",") if isinstance(shape, str) else map(str, shape)
    return {d: size for d, size in enumerate(sizes) if not size.isdigit()}
