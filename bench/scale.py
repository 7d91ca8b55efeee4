#!/usr/bin/env python3
"""usage: bench/scale.py KILN [NAME...]

Prints the time and memory that compiling takes for large models, and that refusing takes for models
past each limit. Then the same for the C and C++ compilers, cc and c++ or $CC and $CXX, over a large
header, and the time that runs over long arrays take. KILN is in an installation.
"""

import os
import shlex
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from scale_runs import RUNS, SIZES, run_row

DT_FLOAT, DT_INT32 = 1, 3
WIDTH = 16


def varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number: int, value: int | str | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def node_def(name: str, op: str, *inputs: str, **attributes: bytes) -> bytes:
    parts = [field(1, name), field(2, op), *(field(3, source) for source in inputs)]
    parts += [field(5, field(1, key) + field(2, value)) for key, value in attributes.items()]
    return b"".join(parts)


def node(name: str, op: str, *inputs: str, **attributes: bytes) -> bytes:
    return field(1, node_def(name, op, *inputs, **attributes))


def constant(name: str, dims: list[int], content: bytes, dtype: int = DT_FLOAT) -> bytes:
    shape = b"".join(field(2, field(1, size)) for size in dims)
    tensor = field(1, dtype) + field(2, shape) + field(4, content)
    return node(name, "Const", dtype=field(6, dtype), value=field(8, tensor))


def graph(folder: Path, nodes: Iterator[bytes], dims: tuple[int, ...] = (4, WIDTH)) -> list[str]:
    """From x to y."""
    with (folder / "graph.pb").open("wb") as file:
        file.write(node("x", "Placeholder", dtype=field(6, DT_FLOAT)))
        file.writelines(nodes)
    shape = " ".join(f"dim {{ size: {size} }}" for size in dims)
    config = 'feed { id { node_name: "x" } shape { %s } } fetch { id { node_name: "y" } }'
    (folder / "config.pbtxt").write_text(config % shape)
    return ["--graph=graph.pb", "--config=config.pbtxt"]


def text(folder: Path, name: str, lines: list[str]) -> list[str]:
    (folder / name).write_text("\n".join(lines))
    return [f"--graph={name}"]


def layer(i: int, source: str) -> Iterator[bytes]:
    """Five nodes, with weights of its own."""
    yield constant(f"w{i}", [WIDTH, WIDTH], struct.pack("2f", i + 1, 0.5) * (WIDTH * WIDTH // 2))
    yield constant(f"b{i}", [WIDTH], struct.pack("2f", i + 1, 0.5) * (WIDTH // 2))
    yield node(f"m{i}", "MatMul", source, f"w{i}")
    yield node(f"s{i}", "BiasAdd", f"m{i}", f"b{i}")
    yield node(f"t{i}", "Tanh", f"s{i}")


def chain(count: int) -> Iterator[bytes]:
    for i in range(count // 5):
        yield from layer(i, f"t{i - 1}" if i > 0 else "x")
    yield node("y", "Identity", f"t{count // 5 - 1}")


def wide(count: int) -> Iterator[bytes]:
    for i in range(count // 5):
        yield from layer(i, "x")
    yield node("y", "AddN", *(f"t{i}" for i in range(count // 5)))


def weights(megabytes: int) -> Iterator[bytes]:
    count = megabytes // 4
    for i in range(count):
        yield constant(f"w{i}", [1000, 1000], struct.pack("2f", i + 1, 0.5) * 500_000)
        yield node(f"m{i}", "MatMul", f"t{i - 1}" if i > 0 else "x", f"w{i}")
        yield node(f"t{i}" if i < count - 1 else "y", "Tanh", f"m{i}")


def stablehlo_chain(count: int) -> list[str]:
    kind = f"tensor<{WIDTH}x{WIDTH}xf32>"
    lines = [f"func.func @main(%w: {kind}, %v0: {kind}) -> {kind} {{"]
    for i in range(0, count, 2):
        product = f"stablehlo.dot_general %v{i}, %w, contracting_dims = [1] x [0]"
        lines.append(f"%v{i + 1} = {product} : ({kind}, {kind}) -> {kind}")
        lines.append(f"%v{i + 2} = stablehlo.tanh %v{i + 1} : {kind}")
    return [*lines, f"return %v{count} : {kind}", "}"]


def distinct_kernels(count: int) -> list[str]:
    """Each piece starts at another column, so no two share their code."""
    lines = [f"f {{ x = f32[{WIDTH},{count + WIDTH}] parameter(0)"]
    kind = f"f32[{WIDTH},{WIDTH}]"
    for i in range(count):
        lines.append(f"s{i} = {kind} slice(x), slice={{[0:{WIDTH}], [{i}:{i + WIDTH}]}}")
        lines.append(f"t{i} = {kind} tanh(s{i})")
    pieces = ", ".join(f"t{i}" for i in range(count))
    whole = f"f32[{WIDTH * count},{WIDTH}]"
    return [*lines, f"y = {whole} concatenate({pieces}), dimensions={{0}} }}"]


def named_tensors(count: int) -> list[str]:
    """Half of them are feeds, and half are results."""
    kind, numbers = "tensor<4x4xf32>", range(count // 2)
    feeds = ", ".join(f'%x{i}: {kind} loc("x{i}")' for i in numbers)
    results = ", ".join(f'{kind} {{jax.result_info = "y{i}"}}' for i in numbers)
    values, kinds = ", ".join(f"%x{i}" for i in numbers), ", ".join(kind for _ in numbers)
    return [f"func.func @main({feeds}) -> ({results}) {{", f"return {values} : {kinds}", "}"]


def too_many_nodes() -> Iterator[bytes]:
    for i in range(1_100_000):
        yield node(f"t{i}", "Tanh", f"t{i - 1}" if i > 0 else "x")
    yield node("y", "Identity", "t1099999")


def doubling_functions() -> Iterator[bytes]:
    """Each function calls the one before it twice."""
    for i in range(40):
        a, b = (field(1, name) + field(3, DT_FLOAT) for name in "ab")
        op, output = (f"f{i - 1}", "b") if i > 0 else ("Tanh", "y")
        body = field(3, node_def("p", op, "a")) + field(3, node_def("q", op, f"p:{output}:0"))
        result = field(4, field(1, "b") + field(2, f"q:{output}:0"))
        signature = field(1, field(1, f"f{i}") + field(2, a) + field(3, b))
        yield field(2, field(1, signature + body + result))
    yield node("y", "f39", "x")


def doubling_computations() -> list[str]:
    lines = ["f0 { a = f32[] parameter(0) b = f32[] tanh(a) }"]
    for i in range(1, 40):
        calls = f"b = f32[] call(a), to_apply=f{i - 1} c = f32[] call(b), to_apply=f{i - 1}"
        lines.append(f"f{i} {{ a = f32[] parameter(0) {calls} }}")
    return lines


def costly_shape() -> Iterator[bytes]:
    """A shape that is the sum of two billion ones."""
    yield constant("size", [2], struct.pack("2i", 1, 2**31 - 1), DT_INT32)
    yield constant("one", [], struct.pack("i", 1), DT_INT32)
    yield node("ones", "Fill", "size", "one")
    yield node("shape", "Sum", "ones", "one")
    yield node("y", "Reshape", "x", "shape")


def onnx_node(op: str, inputs: list[str], output: str) -> bytes:
    return b"".join(field(1, name) for name in inputs) + field(2, output) + field(4, op)


def onnx_model(folder: Path, parts: Iterator[bytes], width: int) -> list[str]:
    """From x to y. The parts are fields of the graph."""
    shape = field(1, field(1, 1)) + field(1, field(1, width))
    x = field(1, "x") + field(2, field(1, field(1, DT_FLOAT) + field(2, shape)))
    body = b"".join(parts) + field(11, x) + field(12, field(1, "y"))
    (folder / "m.onnx").write_bytes(field(7, body) + field(8, field(2, 21)))
    return ["--graph=m.onnx"]


def onnx_chain(folder: Path, layers: int, width: int) -> list[str]:
    """Each layer has four nodes, of which two are about shapes, and weights in external data."""

    def parts() -> Iterator[bytes]:
        with (folder / "m.data").open("wb") as data:
            for i in range(layers):
                place = {"location": "m.data", "offset": str(data.tell())}
                data.write(struct.pack("2f", i + 1, 0.5) * (width * width // 2))
                tensor = field(1, width) * 2 + field(2, DT_FLOAT) + field(8, f"w{i}") + field(14, 1)
                entries = (
                    field(13, field(1, key) + field(2, value)) for key, value in place.items()
                )
                yield field(5, tensor + b"".join(entries))
                source, result = f"t{i - 1}" if i > 0 else "x", f"t{i}" if i < layers - 1 else "y"
                yield field(1, onnx_node("Shape", [source], f"s{i}"))
                yield field(1, onnx_node("MatMul", [source, f"w{i}"], f"m{i}"))
                yield field(1, onnx_node("Reshape", [f"m{i}", f"s{i}"], f"r{i}"))
                yield field(1, onnx_node("Tanh", [f"r{i}"], result))

    return onnx_model(folder, parts(), width)


def sparse_file(folder: Path) -> list[str]:
    flags = graph(folder, iter([]))
    os.truncate(folder / "graph.pb", 5 << 30)
    return flags


def identity(folder: Path, dims: tuple[int, ...]) -> list[str]:
    return graph(folder, iter([node("y", "Tanh", "x")]), dims)


MODELS: dict[str, Callable[[Path], list[str]]] = {
    "chain of 10,000 nodes": lambda folder: graph(folder, chain(10_000)),
    "chain of 100,000 nodes": lambda folder: graph(folder, chain(100_000)),
    "10,000 nodes side by side": lambda folder: graph(folder, wide(10_000)),
    "100,000 nodes side by side": lambda folder: graph(folder, wide(100_000)),
    "StableHLO chain of 10,000": lambda folder: text(folder, "f.mlir", stablehlo_chain(10_000)),
    "StableHLO chain of 100,000": lambda folder: text(folder, "f.mlir", stablehlo_chain(100_000)),
    "ONNX chain of 10,000": lambda folder: onnx_chain(folder, 2_500, WIDTH),
    "ONNX chain of 100,000": lambda folder: onnx_chain(folder, 25_000, WIDTH),
    "100 distinct kernels": lambda folder: text(folder, "f.hlo", distinct_kernels(100)),
    "1,000 distinct kernels": lambda folder: text(folder, "f.hlo", distinct_kernels(1000)),
    "100 MB of weights": lambda folder: graph(folder, weights(100), (1, 1000)),
    "1 GB of weights": lambda folder: graph(folder, weights(1000), (1, 1000)),
    "1 GB of external data": lambda folder: onnx_chain(folder, 250, 1000),
    "past the file size": sparse_file,
    "past the nodes": lambda folder: graph(folder, too_many_nodes()),
    "past the nesting": lambda folder: text(folder, "f.hlo", ["f { a = " + "(" * 10**7]),
    "past the rank": lambda folder: identity(folder, (2,) * 13),
    "past the tensor size": lambda folder: identity(folder, (2**30, 2**30)),
    "past the inlining, TensorFlow": lambda folder: graph(folder, doubling_functions()),
    "past the inlining, HLO": lambda folder: text(folder, "f.hlo", doubling_computations()),
    "past the folding": lambda folder: graph(folder, costly_shape()),
}


# The language, and the count of named tensors.
HEADERS = {
    f"header of {count:,} tensors, {language}": (language, count)
    for language in ("C", "C++")
    for count in (1000, 10_000)
}


def timed_row(name: str, command: list[str], folder: Path) -> str:
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) != int(name.startswith("past")):
        raise SystemExit(f"{name}: the exit status is {os.waitstatus_to_exitcode(status)}")
    return f"| {name} | {time.perf_counter() - start:.2f} | {usage.ru_maxrss // 1000:,} |"


def measure_header(kiln: Path, name: str, folder: Path) -> str:
    language, count = HEADERS[name]
    flags = text(folder, "f.mlir", named_tensors(count))
    subprocess.run([kiln, "compile", "--cpp_class=M", *flags], cwd=folder, check=True)
    (folder / "user").write_text('#include "out.h"\n')
    compiler = os.environ.get("CC", "cc") if language == "C" else os.environ.get("CXX", "c++")
    flags = [f"-I{kiln.parent.parent}/include", "-c", "-x", language.lower(), "user"]
    return timed_row(name, [*shlex.split(compiler), *flags], folder)


def measure(kiln: Path, name: str, folder: Path) -> str:
    if name in HEADERS:
        return measure_header(kiln, name, folder)
    command = [str(kiln), "compile", "--cpp_class=M", "--target_cpu=native", *MODELS[name](folder)]
    return timed_row(name, command, folder)


def print_table(heading: str, names: list[str], row: Callable[[Path, str, Path], str]) -> None:
    if names:
        print(f"{heading}\n|---|--:|--:|")
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            print(row(Path(sys.argv[1]).resolve(), name, Path(folder)), flush=True)


def main() -> None:
    names = sys.argv[2:] or [*MODELS, *HEADERS, *RUNS]
    builds = [name for name in names if name not in RUNS]
    print_table("| Model | Seconds | Memory, MB |", builds, measure)
    heading = "\n| Run | " + " | ".join(f"{size:,} elements, µs" for size in SIZES) + " |"
    print_table(heading, [name for name in names if name in RUNS], run_row)


if __name__ == "__main__":
    main()
