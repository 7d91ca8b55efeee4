"""Measures models on an emulated Cortex-M, and checks their results bit for bit.

Usage: bench/python bench/firmware.py [--cpu=CPU] [--profile] KILN CASE...
A case is a folder with model.tflite and values.npz, which holds arg0 and result0.
"""

import argparse
import json
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema

ROOT = Path(__file__).resolve().parent.parent
BOARD = ROOT / "examples/firmware"
NEWLIB = "/usr/lib/arm-none-eabi"


@dataclass(frozen=True)
class Cpu:
    """It is built for without an FPU."""

    triple: str
    library: str
    board: str
    features: str = ""
    counter: int = 0x40028018
    megahertz: int = 25


CPUS = {
    "cortex-m3": Cpu("thumbv7m-none-eabi", "thumb/v7-m/nofp", "mps2-an385"),
    "cortex-m4": Cpu("thumbv7em-none-eabi", "thumb/v7e-m/nofp", "mps2-an386", "-fpregs"),
    "cortex-m55": Cpu(
        "thumbv8.1m.main-none-eabi",
        "thumb/v8-m.main/nofp",
        "mps3-an547",
        "-mve.fp,-vfp2sp",
        0x49302018,
        32,
    ),
}
HEAP_OR_FLOATS = re.compile(r"malloc|sbrk|__aeabi_([fd]|u?[il]2[fd])")
COLUMNS = ["Model", "File", "Flash", "Arena", "Live", "Stack", "Stated", "Instructions", "Each"]


def run(folder: Path, *command: str | Path) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{command[0]} failed:\n{done.stderr}")
    return done.stdout + done.stderr


def build(folder: Path, kiln: Path, model: Path, cpu: str, is_profiled: bool) -> None:
    triple, library = CPUS[cpu].triple, CPUS[cpu].library
    run(
        folder,
        *(kiln, "compile", f"--graph={model}", "--cpp_class=Model", f"--target_triple={triple}"),
        *(f"--target_cpu={cpu}", f"--target_features={CPUS[cpu].features}"),
        "--out_header=int8_model.h",
        *("--out_function_object=model.o", "--out_metadata_object=metadata.o"),
        *("--out_compile_report=report.json", f"--xla_hlo_profile={str(is_profiled).lower()}"),
    )
    (folder / "kiln").symlink_to(ROOT / "runtime")
    (folder / "input.s").write_text('.section .rodata\n.global input\ninput: .incbin "input"\n')
    profiling = ["-DPROFILED", "kiln/profile/file.c", "kiln/profile/counter.c"]
    run(
        folder,
        *("clang-22", f"--target={triple}", f"-mcpu={cpu}", "-mfloat-abi=soft", "-O2"),
        *(f"--sysroot={NEWLIB}", "-I.", f"-I{ROOT}", "-DKILN_NO_HEAP", "-ffunction-sections"),
        *(ROOT / "bench/firmware.c", BOARD / "board.c", ROOT / "runtime/runtime.c", "input.s"),
        *(profiling if is_profiled else []),
        *("model.o", "metadata.o", "-o", "firmware", "-fuse-ld=lld", "-nostdlib"),
        "-Wl,--gc-sections,--defsym=flash_bytes=512K,--defsym=ram_bytes=512K",
        f"-Wl,--defsym=clock_counter={CPUS[cpu].counter},-T,{BOARD}/board.ld",
        *(f"-L{NEWLIB}/newlib/{library}", f"-L/usr/lib/gcc/arm-none-eabi/12.2.1/{library}"),
        *("-lc_nano", "-lgcc"),
    )


def multiply_adds(model: Path) -> int:
    """As the file's layers have them, with the products of padding."""
    stored = schema.ModelT.InitFromPackedBuf(model.read_bytes())
    graph, ops = stored.subgraphs[0], schema.BuiltinOperator
    channel_axes = {ops.CONV_2D: 0, ops.FULLY_CONNECTED: 0, ops.DEPTHWISE_CONV_2D: 3}
    total = 0
    for node in graph.operators:
        code = stored.operatorCodes[node.opcodeIndex]
        axis = channel_axes.get(max(code.builtinCode, code.deprecatedBuiltinCode))
        if axis is not None:
            weights, result = graph.tensors[node.inputs[1]], graph.tensors[node.outputs[0]]
            total += int(np.prod(result.shape) * np.prod(weights.shape) // weights.shape[axis])
    return total


def measure(folder: Path, kiln: Path, case: Path, cpu: str, is_profiled: bool) -> str:
    values, model = np.load(case / "values.npz"), case / "model.tflite"
    values["arg0"].tofile(folder / "input")
    build(folder, kiln, model, cpu, is_profiled)
    printed = run(
        folder,
        *("qemu-system-arm", "-M", CPUS[cpu].board, "-icount", "shift=0", "-semihosting"),
        *("-display", "none", "-serial", "none", "-monitor", "none", "-kernel", "firmware"),
    )
    if (folder / "result").read_bytes() != values["result0"].tobytes():
        raise SystemExit(f"{case.name}: the result is not the reference's")
    if HEAP_OR_FLOATS.search(run(folder, "llvm-nm-22", "firmware")):
        raise SystemExit(f"{case.name}: the program uses a heap or floating point")
    if is_profiled:
        return run(folder, kiln, "profile", "profile")
    ticks, stack = map(int, printed.split()[-2:])
    text, data = map(int, run(folder, "llvm-size-22", "firmware").split()[6:8])
    report = json.loads((folder / "report.json").read_text())
    instructions = ticks * 1000 // CPUS[cpu].megahertz  # Each takes a nanosecond under -icount.
    figures = [
        model.stat().st_size,
        text + data - values["arg0"].nbytes,
        report["arena_bytes"],
        report["peak_live_bytes"],
        stack,
        int(re.findall(r"_STACK_BYTES (\d+)", (folder / "int8_model.h").read_text())[0]),
        instructions,
    ]
    cells = [case.name, *(f"{x:,}" for x in figures), f"{instructions / multiply_adds(model):.2f}"]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu", choices=CPUS, default="cortex-m4")
    parser.add_argument("--profile", action="store_true", help="print profiles, in ticks")
    parser.add_argument("kiln", type=Path)
    parser.add_argument("cases", type=Path, nargs="+")
    options = parser.parse_args()
    if not options.profile:
        print(f"| {' | '.join(COLUMNS)} |\n|---|{'--:|' * (len(COLUMNS) - 1)}")
    for case in options.cases:
        with tempfile.TemporaryDirectory() as folder:
            kiln = options.kiln.resolve()
            print(measure(Path(folder), kiln, case.resolve(), options.cpu, options.profile))


if __name__ == "__main__":
    main()
