"""kiln.compile, and the model that it returns."""

import html
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from kiln import _compiler
from kiln._arrays import Array, as_array
from kiln._compiler import Error, Flags, words
from kiln._frameworks import source_of
from kiln._library import Function, Library
from kiln._measure import TOLERANCES, median_seconds, relative_error
from kiln._measure import Timing as Timing
from kiln._source import Reference

# They describe files, so only Model.save takes them.
_SAVING_FLAGS = ("out_", "gen_", "cpp_class", "entry_point", "target_triple", "xla_hlo_profile")

_RUN_EACH_FUNCTION = """
import ctypes, sys
library = ctypes.CDLL(sys.argv[1])
library.entry_create.restype = ctypes.c_void_p
instance = ctypes.c_void_p(library.entry_create(1))
for function in range(int(sys.argv[2])):
    library.entry_run(instance, function, None, None)
"""


@dataclass(frozen=True)
class Profile:
    """The page of `kiln profile --format=html`. A notebook shows it inline."""

    html: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and scripts apart from the notebook's.
        return (
            f'<iframe sandbox="allow-scripts" srcdoc="{html.escape(self.html)}" '
            'title="kiln profile" style="width: 100%; height: 40em; border: 0"></iframe>'
        )


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # A forked child leaves it to its parent.
        shutil.rmtree(folder, ignore_errors=True)


def _title_of(model: Any) -> str | None:
    """A file is known by its path. An export's path means nothing, so it gets the model's name."""
    if not callable(model):
        return None
    return str(getattr(model, "__name__", None) or getattr(model, "name", type(model).__name__))


class Model(Library):
    """What kiln.compile returns: a library that knows the model that it came from."""

    def __init__(self, model: Any, examples: tuple[Any, ...], threads: int, flags: Flags) -> None:
        for name in flags:
            if name.startswith(_SAVING_FLAGS):
                raise TypeError(f"{name} is about the files that save() writes: give it there")
        folder = Path(tempfile.mkdtemp(prefix="kiln-"))
        weakref.finalize(self, _remove, folder, os.getpid())
        self._source = source = source_of(model, examples, flags, folder)
        self._title = _title_of(model)
        self._flatten, self._unflatten = source.flatten, source.unflatten
        # The user's come first, so that they apply to every function.
        self._words = [*words(flags), *words(source.flags)]
        self._directory, self._threads = os.getcwd(), threads
        self._path = folder / "model.so"
        self._compile("compile", target_cpu="native", out_shared_library=self._path)
        super().__init__(self._path, "entry", threads)
        if "target_cpu" in flags or "target_features" in flags:
            self._check_instructions()
        # Copies, since the caller may reuse its arrays.
        arrays = self._arrays(self._first, examples) if examples or not self.arguments else None
        self._examples = None if arrays is None else [array.copy() for array in arrays]

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        if self._flatten:
            arguments = tuple(self._flatten(arguments))
        first = self._first
        return self._unflatten(first._run(first._bind(arguments, named) if named else arguments))

    def verify(
        self,
        *arguments: Any,
        tolerance: float | None = None,
        reference: Callable[..., Any] | None = None,
    ) -> float:
        """Checks the results against the framework's, and returns the largest relative error.

        The arguments are the examples by default. `reference` takes the framework's place.
        """
        arrays = self._arrays_or_examples(arguments)
        name, running = self._reference(arrays, reference)
        with running as run:
            expected = [as_array(value) for value in run()]
        actual = self._fresh_function()._run(tuple(arrays))
        if len(actual) != len(expected):
            raise Error(f"kiln gives {len(actual)} results, and {name} {len(expected)}")
        errors = []
        for index, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
            if ours.shape != theirs.shape:
                raise Error(f"result {index} is {ours.shape}, but {theirs.shape} in {name}")
            limit = TOLERANCES.get(ours.dtype.name, 0) if tolerance is None else tolerance
            errors.append(relative_error(ours, theirs))
            if not errors[-1] <= limit:
                raise Error(
                    f"result {index} differs from that of {name} by {errors[-1]:.3g} of its "
                    f"largest value, and the tolerance is {limit:g}"
                )
        return max(errors, default=0.0)

    def benchmark(
        self, *arguments: Any, seconds: float = 1, reference: Callable[..., Any] | None = None
    ) -> Timing:
        """Times calls here and in the framework, for about `seconds` each."""
        arrays = self._arrays_or_examples(arguments)
        name, running = self._reference(arrays, reference)
        function = self._fresh_function()
        ours = median_seconds(lambda: function(*arrays), seconds)
        with running as run:
            return Timing(ours, self._threads, name, median_seconds(run, seconds))

    def profile(self, *arguments: Any, function: str | None = None) -> Profile:
        """Compiles the model with counters and runs it, on the examples by default or on zeros."""
        chosen = self._first if function is None else self.functions[function]
        arrays = self._examples if chosen is self._first else None
        if arguments:
            arrays = self._arrays(chosen, arguments)
        with tempfile.TemporaryDirectory(prefix="kiln-") as folder:
            files = [f"{folder}/{index}.npy" for index in range(len(arrays or ()))]
            for file, array in zip(files, arrays or (), strict=True):
                np.save(file, array.view("V2") if array.dtype.name == "bfloat16" else array)
            page = Path(folder, "profile.html")
            choice = [f"--function={chosen.name}"] if chosen.name else []
            self._compile("profile", *choice, *files, format="html", out=page, title=self._title)
            return Profile(page.read_text(encoding="utf-8"))

    def save(self, folder: str | os.PathLike[str], **flags: Any) -> None:
        """Writes model.h, model.o and model_metadata.o, with any more flags of `kiln compile`.

        Each out_* flag names a file in the folder. The code is for any CPU of the target, unless
        target_cpu was given here or to kiln.compile.
        """
        flags = {
            "cpp_class": "Model",
            "out_header": "model.h",
            "out_function_object": "model.o",
            "out_metadata_object": "model_metadata.o",
            **flags,
        }
        root = Path(folder).absolute()
        root.mkdir(parents=True, exist_ok=True)
        for name, value in flags.items():
            if name.startswith("out_") and value is not None:
                flags[name] = root / value
        # A header or an object that is None has no file, and not the compiler's default one.
        unwanted = [f"--{name}=" for name in flags if name.startswith("out_") and not flags[name]]
        self._compile("compile", *words(flags), *unwanted)

    def _compile(self, command: str, *after: str, **defaults: Any) -> None:
        _compiler.run(command, [*words(defaults), *self._words, *after], self._directory)

    def _check_instructions(self) -> None:
        """Code for another CPU would end the interpreter, so another process tries it first."""
        command = [sys.executable, "-I", "-c", _RUN_EACH_FUNCTION, str(self._path)]
        if subprocess.run([*command, str(len(self.functions))]).returncode == -signal.SIGILL:
            raise Error(
                "this machine lacks instructions that target_cpu or target_features allow: "
                "give them to save() instead"
            )

    def _arrays(self, function: Function, arguments: tuple[Any, ...]) -> list[Array]:
        values = tuple(self._flatten(arguments)) if self._flatten else arguments
        return [
            np.zeros(tensor.shape, tensor.dtype) if array is None else array
            for array, tensor in zip(function._convert(values), function.arguments, strict=True)
        ]

    def _arrays_or_examples(self, arguments: tuple[Any, ...]) -> list[Array]:
        if arguments or self._examples is None:
            return self._arrays(self._first, arguments)
        return self._examples

    def _fresh_function(self) -> Function:
        """It starts from the first state, and leaves this model's alone."""
        return Library(self._path, "entry", self._threads)._first

    def _reference(
        self, arrays: Sequence[Array], given: Callable[..., Any] | None
    ) -> tuple[str, Reference]:
        if given is not None:

            def run() -> Sequence[Any]:
                results = given(*arrays)
                return results if isinstance(results, tuple | list) else [results]

            return "the reference", nullcontext(run)
        if self._source.reference is None:
            raise Error("no framework runs this model's file: give a function as reference=")
        return self._source.framework, self._source.reference(self._first, arrays)


def compile(model: Any, /, *example_arguments: Any, threads: int = 1, **flags: Any) -> Model:
    """Compiles a model for this machine, and returns a callable on NumPy arrays.

    `model` is a path in any format that kiln reads, a PyTorch module, a JAX function, or a Keras
    or TensorFlow model. The examples give the arguments' types and shapes. A call uses `threads`
    threads. `flags` are those of `kiln compile`, as in compute_type="bf16".
    """
    return Model(model, example_arguments, threads, flags)
