"""Usage: python bench/call_cost.py

Prints the CPU time of a call from Python, on models that do next to no work. It needs the package,
and is run from the checkout's root.
"""

import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import kiln
import numpy as np

CALLS, TURNS = 5000, 20


def report(name: str, call: Callable[[], object]) -> None:
    least = min(timeit.repeat(call, timer=time.thread_time, number=CALLS, repeat=TURNS))
    print(f"{least / CALLS * 1e6:6.2f} us  {name}")


def negations(count: int) -> kiln.Model:
    kind, numbers = "tensor<2x3xf32>", range(count)
    kinds = ", ".join([kind] * count)
    arguments = ", ".join(f'%x{i}: {kind} loc("x{i}")' for i in numbers)
    body = "".join(f"%y{i} = stablehlo.negate %x{i} : {kind}\n" for i in numbers)
    results = ", ".join(f"%y{i}" for i in numbers)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.mlir")
        path.write_text(
            f"func.func @main({arguments}) -> ({kinds}) {{\n{body}return {results} : {kinds}\n}}"
        )
        return kiln.compile(path)


def main() -> None:
    x, row, position = np.ones((2, 3), np.float32), np.ones((1, 2), np.float32), np.array(0, "i4")
    one, four = negations(1), negations(4)
    sized = kiln.compile(
        "tests/onnx/models/dynamic.onnx", input_value="copies:2", dim=["batch:2", "length:..4"]
    )
    cached = kiln.compile("tests/functions/decode.mlir")
    report("NumPy's own negation, for scale", lambda: np.negative(x))
    report("one argument and one result", lambda: one(x))
    report("the same, by name", lambda: one(x0=x))
    report("four arguments and four results", lambda: four(x, x, x, x))
    report("two arguments and a result whose sizes vary", lambda: sized(x, x))
    report("a kept cache, two arguments and a result", lambda: cached(None, row, position))
    report("the same, with a Python number", lambda: cached(None, row, 0))


if __name__ == "__main__":
    main()
