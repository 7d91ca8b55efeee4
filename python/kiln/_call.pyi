from typing import Any, TypeAlias

# Its dtype; its bounds; None, or for each dimension its place among the sizes, or -1; and None, or
# the position of the kept argument that it is or updates.
Tensor: TypeAlias = tuple[Any, tuple[int, ...], tuple[int, ...] | None, int | None]
# The addresses of the library's run, set_size and result_dim; the function's index; the names of
# its sizes; its arguments; and its results.
Plan: TypeAlias = tuple[
    int, int, int, int, tuple[bytes, ...], tuple[Tensor, ...], tuple[Tensor, ...]
]

def run(plan: Plan, instance: int, arrays: tuple[object, ...], /) -> list[Any] | int | None:
    """Returns the results, or the status of a failed run, or None if the arrays do not fit."""
