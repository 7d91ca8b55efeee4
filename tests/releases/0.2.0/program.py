"""Uses the Python package of release 0.2.0. It needs NumPy and no framework."""

import tempfile
from pathlib import Path

import kiln
import numpy as np

HERE = Path(__file__).parent
KERNEL = np.float32([[1, 2], [3, 4], [5, 6]])
X = np.float32([[1, 0, 0], [1, 1, 1]])


def raises(kind, call, *arguments):
    try:
        call(*arguments)
    except kind:
        return True
    return False


def use_a_model(folder):
    model = kiln.compile(
        HERE / "layer.mlirbc",
        X,
        threads=2,
        dim={"b": 2, "n": 3, "m": 2},
        weights=[HERE / "small.safetensors"],
    )
    assert isinstance(model, kiln.Model)
    assert model(X).tolist() == model(x=X).tolist() == [[1, 2], [9, 12]]
    (x,), (y,) = model.arguments, model.results
    assert isinstance(x, kiln.Tensor) and y.name == "y"
    assert (x.name, x.dtype, x.shape, x.varies) == ("x", np.float32, (2, 3), (False, False))
    assert raises(TypeError, model, X.astype(float)) and raises(ValueError, model, X.T)

    assert model.verify(tolerance=1e-6, reference=lambda x: x @ KERNEL) == 0
    assert raises(kiln.Error, lambda: model.verify(reference=lambda x: x @ KERNEL + 1))
    timing = model.benchmark(seconds=0.001, reference=lambda x: x @ KERNEL)
    assert isinstance(timing, kiln.Timing)
    assert timing.speedup == timing.framework_seconds / timing.seconds
    profile = model.profile()
    profile.save(folder / "profile.html")
    assert isinstance(profile, kiln.Profile)
    assert (folder / "profile.html").read_text(encoding="utf-8") == profile.html

    model.save(folder, cpp_class="Layer", entry_point="layer", out_shared_library="layer.so")
    assert all((folder / name).exists() for name in ("model.h", "model.o", "model_metadata.o"))
    library = kiln.load(folder / "layer.so", entry_point="layer", threads=1)
    assert isinstance(library, kiln.Library) and library(X).tolist() == [[1, 2], [9, 12]]


def use_functions():
    model = kiln.compile(
        {name: HERE / f"{name}.mlir" for name in ("step", "square")}, callbacks="fail"
    )
    square = model.functions["square"]
    assert isinstance(square, kiln.Function) and square.name == "square"
    assert model(2, 3) == 5 and model(by=1) is None and square(None) == 36
    assert raises(kiln.Error, model, None, -1)
    model.reset()
    assert square(None) == 0 and not model.variables


def use_a_cache():
    model = kiln.compile(HERE / "history.onnx", dim={"past": "..3"}, cache=["earlier:later"])
    total, later = model(np.float32([[[1, 2]]]), np.float32([[[3, 4]]]))
    assert total.tolist() == [[[4, 6]]] and later.tolist() == [[[1, 2], [3, 4]]]
    model.set_size("past", 2)
    total, later = model(row=np.float32([[[5, 6]]]))
    assert total.tolist() == [[[9, 12]]] and later is None


with tempfile.TemporaryDirectory() as scratch:
    use_a_model(Path(scratch))
use_functions()
use_a_cache()
