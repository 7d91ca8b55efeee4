"""usage: large_model.py PREFIX [GIBIBYTES]

Compiles a model with 2.25 GiB of weights, or that many, links it in every way, and runs it. Then
the same for one whose arguments and arena are over 2 GiB, and for a file of weights that
is over 4 GiB. It needs toolchains/install.
"""

import json
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "bench"))
from scale import DT_FLOAT, field, node, varint

COLUMNS = 1024
TRIPLES = {
    "x86_64-pc-linux": [],
    "aarch64-linux-gnu": ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"],
}

# The exception needs the unwinding tables, and the counter the program's own .bss.
MAIN = """
#include <cstdio>
#include "out.h"
static int runs;
int Run() {
  M model;
  model.arg0_data()[model.arg0_count() - 1] = 3;
  try {
    if (model.Run()) throw ++runs;
  } catch (int) {
    printf("%g", model.result0_data()[model.result0_count() - 1]);
  }
  return runs != 1;
}
"""

# The result is 2 * 3 + 3, from the far end of the argument and of the padded array in the arena.
LARGE_BUFFERS = """e {
  x = f32[600000000] parameter(0)
  twice = f32[600000000] add(x, x)
  zero = f32[] constant(0)
  padded = f32[600000001] pad(twice, zero), padding=1_0
  three = f32[1] slice(x), slice={[599999999:600000000]}
  number = s32[1] convert(three)
  scalar = s32[] reshape(number)
  factor = s32[] constant(200000000)
  index = s32[] multiply(scalar, factor)
  six = f32[1] dynamic-slice(padded, index), dynamic_slice_sizes={1}
  y = f32[1] add(six, three)
}"""


def opening(number: int, before: bytes, more_bytes: int) -> bytes:
    """Of a field whose last bytes are still to come."""
    return varint(number << 3 | 2) + varint(len(before) + more_bytes) + before


def write_graph(folder: Path, gibibytes: float) -> list[str]:
    """Three products, each stored for two layouts. The weights are holes, but for the last."""
    rows = int(gibibytes * 2**30) // (6 * 4 * COLUMNS)
    size = 4 * rows * COLUMNS
    shape = b"".join(field(2, field(1, n)) for n in (rows, COLUMNS))
    with (folder / "graph.pb").open("wb") as file:
        file.write(node("x", "Placeholder", dtype=field(6, DT_FLOAT)))
        for i in range(3):
            tensor = field(1, DT_FLOAT) + field(2, shape) + opening(4, b"", size)
            value = field(1, "value") + opening(2, opening(8, tensor, size), size)
            head = field(1, f"w{i}") + field(2, "Const")
            file.write(opening(1, head + opening(5, value, size), size))
            file.seek(size - 4, 1)
            file.write(struct.pack("f", i + 1))
            file.write(node(f"p{i}", "MatMul", "x", f"w{i}"))
            file.write(node(f"q{i}", "MatMul", f"p{i}", f"w{i}", transpose_b=field(5, 1)))
        file.write(node("y", "AddN", "q0", "q1", "q2"))
    (folder / "config.pbtxt").write_text(
        f'feed {{ id {{ node_name: "x" }} shape {{ dim {{ size: 1 }} dim {{ size: {rows} }} }} }}'
        'fetch { id { node_name: "y" } }'
    )
    return ["--graph=graph.pb", "--config=config.pbtxt"]


def check(folder: Path, what: str, commands: list[list[str]], expected: str) -> bool:
    for command in commands:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if done.returncode != 0:
            break
    passes = done.returncode == 0 and done.stdout == expected
    print(
        f"{what}: {'passes' if passes else 'FAILS ' + done.stdout + done.stderr[-600:]}", flush=True
    )
    return passes


def link_and_run(prefix: Path, folder: Path, triple: str, linker: str, way: str, y: str) -> bool:
    cxx = ["clang++-22", f"--target={triple}", f"-fuse-ld={linker}", f"-I{prefix}/include"]
    runtime = ["-xc", f"{prefix}/xla_aot_runtime_src/runtime/runtime.c"]
    model = ["out_model.o", "run.cc", *runtime]
    commands = {
        "PIE": [[*cxx, "-fPIE", "-pie", "main.cc", *model]],
        "not PIE": [[*cxx, "-fno-pic", "-no-pie", "main.cc", *model]],
        "shared": [
            [*cxx, "-fPIC", "-shared", "-o", "model.so", *model],
            [*cxx, "main.cc", "./model.so"],
        ],
    }[way]
    return check(
        folder, f"{triple}, {linker}, {way}", [*commands, [*TRIPLES[triple], "./a.out"]], y
    )


def map_weights(prefix: Path, folder: Path) -> bool:
    """Five products with 1 GiB each, which are holes but for their last weights."""
    size, count = 2**30, 5
    shape = [size // (4 * COLUMNS), COLUMNS]
    tensors = {
        f"w{i}": {"dtype": "F32", "shape": shape, "data_offsets": [i * size, (i + 1) * size]}
        for i in range(count)
    }
    index = json.dumps(tensors).encode()
    with (folder / "w.safetensors").open("wb") as file:
        file.write(struct.pack("<Q", len(index)) + index)
        for i in range(count):
            file.seek(size - 4, 1)
            file.write(struct.pack("f", i + 1))
    row, contracted = f"f32[1,{COLUMNS}]", "lhs_contracting_dims={1}, rhs_contracting_dims={0}"
    lines = [f"x = f32[1,{shape[0]}] parameter(0)"]
    for i in range(count):
        name = f'metadata={{op_name="w{i}"}}'
        lines.append(f"w{i} = f32[{shape[0]},{COLUMNS}] parameter({i + 1}), {name}")
        lines.append(f"p{i} = {row} dot(x, w{i}), {contracted}")
        lines.append(f"s{i} = {row} add(p{i}, {f's{i - 1}' if i else 'p0'})")
    (folder / "m.hlo").write_text("e {\n" + "\n".join(lines) + "\n}")
    (folder / "mapped.cc").write_text(MAIN.replace("M model", 'M model(kiln_map_weights("w"))'))
    flags = ["--graph=m.hlo", "--weights=w.safetensors", "--out_weights=w", "--cpp_class=M"]
    program = ["main.cc", "mapped.cc", "out_model.o", f"{prefix}/lib/libkiln.a"]
    commands = [
        [f"{prefix}/bin/kiln", "compile", *flags],
        ["c++", f"-I{prefix}/include", *program],
        ["./a.out"],
    ]
    return (
        check(folder, "a file of weights", commands, "48") and (folder / "w").stat().st_size > 2**32
    )


def main() -> None:
    prefix = Path(sys.argv[1]).resolve()
    kiln = [f"{prefix}/bin/kiln", "compile", "--cpp_class=M"]
    verdicts = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "run.cc").write_text(MAIN)
        (folder / "main.cc").write_text("int Run();\nint main() { return Run(); }\n")
        model = write_graph(folder, float(sys.argv[2]) if sys.argv[2:] else 2.25)
        for triple in TRIPLES:
            subprocess.run([*kiln, *model, f"--target_triple={triple}"], cwd=folder, check=True)
            assert (folder / "out_model.o").stat().st_size > 2**31
            for linker in ("bfd", "lld"):
                for way in ("PIE", "not PIE", "shared"):
                    verdicts.append(link_and_run(prefix, folder, triple, linker, way, "42"))
        (folder / "m.hlo").write_text(LARGE_BUFFERS)
        subprocess.run([*kiln, "--graph=m.hlo"], cwd=folder, check=True)
        verdicts.append(link_and_run(prefix, folder, "x86_64-pc-linux", "bfd", "PIE", "9"))
        verdicts.append(map_weights(prefix, folder))
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()
