"""Calls a shared library that the compiler wrote."""

import _ctypes
import ctypes
import json
import os
import tempfile
import threading
import weakref
from collections.abc import Callable, Mapping
from ctypes import c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

from kiln import _call
from kiln._arrays import Array, convert_all, dtype_named, quick_converter
from kiln._arrays import Tensor as Tensor
from kiln._compiler import Error

_SIGNATURES: dict[str, list[Any]] = {
    "describe": [c_char_p],
    "create": [c_void_p, c_int],
    "run": [c_int, c_void_p, c_int, c_void_p, c_void_p],
    "free": [None, c_void_p],
    "error": [c_char_p, c_int],
    "reset": [None, c_void_p],
    "set_size": [c_int, c_void_p, c_char_p, c_size_t],
    "result_dim": [c_size_t, c_void_p, c_int, c_int],
    "arg_data": [c_void_p, c_void_p, c_int, c_int],
}


def _open(path: Path) -> ctypes.CDLL:
    # The loader knows libraries by name, and would give the old one for a rewritten file.
    with tempfile.TemporaryDirectory(prefix="kiln-") as folder:
        link = Path(folder, path.name)
        link.symlink_to(path.resolve(strict=True))
        try:
            return ctypes.CDLL(str(link))
        except OSError as error:
            raise Error(str(error).replace(str(link), str(path))) from None


def _close(handle: int, free: Callable[[int], None], instances: list[int]) -> None:
    for instance in instances:
        free(instance)
    _ctypes.dlclose(handle)


class _Instances:
    """A loaded library's instances, each of which serves one thread at a time.

    A model with state has only the first, and calls wait for it. Any other gets as many as there
    are calls at once.
    """

    def __init__(self, path: Path, entry_point: str, threads: int) -> None:
        if not 1 <= threads <= 1024:
            raise ValueError(f"threads={threads}: it must be from 1 to 1024")
        library = _open(path)
        if not hasattr(library, f"{entry_point}_describe"):
            raise Error(f"{path}: it is not a library of kiln's with the entry point {entry_point}")
        self.calls = {name: library[f"{entry_point}_{name}"] for name in _SIGNATURES}
        for name, (result, *parameters) in _SIGNATURES.items():
            self.calls[name].restype, self.calls[name].argtypes = result, parameters
        self.description = json.loads(self.calls["describe"]())
        self._threads = threads
        self._all: list[int] = []
        # At exit, other threads may still be running it.
        weakref.finalize(
            self, _close, library._handle, self.calls["free"], self._all
        ).atexit = False
        self.first = self._create()
        self.lock = threading.Lock()
        self._idle = None if self.description["has_state"] else [self.first]

    def _create(self) -> int:
        instance: int | None = self.calls["create"](self._threads)
        if instance is None:
            raise MemoryError("the system has no memory or threads for an instance of the model")
        self._all.append(instance)
        return instance

    def run(self, plan: "_call.Plan", arrays: tuple[object, ...]) -> list[Any] | int | None:
        idle = self._idle
        if idle is None:
            with self.lock:
                return _call.run(plan, self.first, arrays)
        try:
            instance = idle.pop()
        except IndexError:
            instance = self._create()
        try:
            return _call.run(plan, instance, arrays)
        finally:
            idle.append(instance)

    def address(self, call: str) -> int:
        return ctypes.cast(self.calls[call], c_void_p).value or 0

    def failure(self, status: int) -> Error:
        return Error(self.calls["error"](status).decode())


def _tensor(facts: dict[str, Any], varies: list[bool]) -> Tensor:
    return Tensor(facts["name"], dtype_named(facts["type"]), tuple(facts["shape"]), tuple(varies))


class Function:
    """One of a model's functions. A call returns a new array, or a tuple if there are several."""

    def __init__(self, instances: _Instances, index: int) -> None:
        facts = instances.description["functions"][index]
        feeds, results = facts["arguments"], facts["results"]
        self.name: str = facts["name"]
        self.arguments = tuple(_tensor(f, [n is not None for n in f["sizes"]]) for f in feeds)
        self.results = tuple(_tensor(result, result["varies"]) for result in results)
        self._instances, self._feeds = instances, feeds
        self._converters = [quick_converter(tensor.dtype) for tensor in self.arguments]
        names = sorted({name for feed in feeds for name in feed["sizes"] if name is not None})
        self._plan: _call.Plan = (
            instances.address("run"),
            instances.address("set_size"),
            instances.address("result_dim"),
            index,
            tuple(name.encode() for name in names),
            tuple(
                (
                    tensor.dtype,
                    tensor.shape,
                    tuple(-1 if name is None else names.index(name) for name in feed["sizes"]),
                    i if feed["kept"] else None,
                )
                for i, (tensor, feed) in enumerate(zip(self.arguments, feeds, strict=True))
            ),
            tuple(
                (t.dtype, t.shape, t.varies if any(t.varies) else None, result["updates"])
                for t, result in zip(self.results, results, strict=True)
            ),
        )

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        results = self._run(self._bind(arguments, named) if named else arguments)
        return results[0] if len(results) == 1 else tuple(results)

    def __repr__(self) -> str:
        arguments = ", ".join(f"{t.name}: {t}" if t.name else str(t) for t in self.arguments)
        return f"{self.name}({arguments}) -> {', '.join(map(str, self.results))}"

    def _bind(self, arguments: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
        rest = [tensor.name for tensor in self.arguments[len(arguments) :]]
        values = tuple([named.pop(name, None) for name in rest])
        if named:
            raise TypeError(f"unexpected argument '{next(iter(named))}': the model is {self}")
        return arguments + values

    def _convert(self, values: tuple[Any, ...]) -> tuple[Array | None, ...]:
        return convert_all(values, self.arguments, self._feeds)

    def _run(self, values: tuple[Any, ...]) -> list[Any]:
        outcome = self._instances.run(self._plan, values)
        if outcome is None and len(values) == len(self._converters):
            values = tuple([c(value) for c, value in zip(self._converters, values)])  # noqa: B905
            outcome = self._instances.run(self._plan, values)
        if outcome is None:
            outcome = self._instances.run(self._plan, self._convert(values))
        if isinstance(outcome, list):
            return outcome
        assert outcome is not None
        raise self._instances.failure(outcome)


class Library:
    """A compiled model. Calling it calls its first function. Any thread may call it."""

    def __init__(self, path: Path, entry_point: str, threads: int) -> None:
        self._instances = _Instances(path, entry_point, threads)
        count = len(self._instances.description["functions"])
        functions = [Function(self._instances, index) for index in range(count)]
        self.functions: Mapping[str, Function] = {f.name: f for f in functions}
        self._first = functions[0]
        self.arguments, self.results = self._first.arguments, self._first.results

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        return self._first(*arguments, **named)

    def __repr__(self) -> str:
        return f"<kiln.{type(self).__name__} {'; '.join(map(repr, self.functions.values()))}>"

    def __reduce__(self) -> str:
        raise TypeError("a compiled model cannot be pickled: save a shared library, and load that")

    @property
    def variables(self) -> Mapping[str, Array]:
        """The variables that were made arguments. Writing to one changes it for later calls."""
        instances, views = self._instances, {}
        for index, facts in enumerate(instances.description["variables"], len(self.arguments)):
            address = instances.calls["arg_data"](instances.first, 0, index)
            memory: Any = (ctypes.c_char * facts["bytes"]).from_address(address)
            memory.owner = instances
            views[facts["name"]] = np.ndarray(facts["shape"], dtype_named(facts["type"]), memory)
        return views

    def set_size(self, name: str, size: int) -> None:
        """Sets a size that no argument of a call gives, such as the length of a kept cache."""
        if size < 0:
            raise ValueError(f"the size '{name}' cannot be {size}")
        instances = self._instances
        if not instances.description["has_state"]:
            raise Error("this model keeps no argument, so its calls' arrays give all of its sizes")
        with instances.lock:
            status = instances.calls["set_size"](instances.first, name.encode(), min(size, 2**32))
        if status != 0:
            raise Error(f"{name}={size}: {instances.failure(status)}")

    def reset(self) -> None:
        """Gives variables and state their first values, and zeroes the arguments that are kept."""
        with self._instances.lock:
            self._instances.calls["reset"](self._instances.first)


def load(path: str | os.PathLike[str], *, entry_point: str = "entry", threads: int = 1) -> Library:
    """Loads what --out_shared_library wrote. Like any library, it is code that you must trust."""
    return Library(Path(path), entry_point, threads)
