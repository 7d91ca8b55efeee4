"""Runs the programs of OpenXLA's StableHLO test data, and compares their results.

Each holds its inputs and what it should give. The inputs are turned into arguments, so that nothing
folds, and all constants are read here rather than by kiln.
"""

import argparse
import collections
import fnmatch
import os
import re
import subprocess
import sys
import tarfile
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

TYPES = {"i1": "?", "bf16": "V2", "complex<f32>": "c8", "complex<f64>": "c16"}
TYPES |= {f"f{8 * size}": f"f{size}" for size in (2, 4, 8)}
TYPES |= {f"i{8 * size}": f"i{size}" for size in (1, 2, 4, 8)}
TYPES |= {f"ui{8 * size}": f"u{size}" for size in (1, 2, 4, 8)}
TOLERANCES = {"bf16": 3e-2, "f16": 4e-3, "f32": 1e-4, "f64": 1e-6}
TENSOR = r"tensor<(?:\d+x)*(?:complex<\w+>|\w+)>"


def parse_type(text):
    dims, element = re.fullmatch(r"tensor<((?:\d+x)*)(.*)>", text).groups()
    return [int(size) for size in dims.split("x")[:-1]], element


def component_of(element):
    return element.removeprefix("complex<").removesuffix(">")


def bytes_of(word, element):
    dtype = np.dtype(TYPES[element])
    if word.startswith("0x"):
        return int(word, 16).to_bytes(dtype.itemsize, "little")
    if element == "bf16":
        bits = int(np.float32(word).view(np.uint32))
        return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).to_bytes(2, "little")
    value = word == "true" if element == "i1" else (float if dtype.kind == "f" else int)(word)
    return np.array(value, dtype).tobytes()


def parse_constant(value, type_text):
    dims, element = parse_type(type_text)
    if value.startswith('"0x'):
        data = bytes.fromhex(value[3:-1])
        if element == "i1" and len(data) < np.prod(dims):
            data = np.unpackbits(np.frombuffer(data, "u1"), None, np.prod(dims), "little").tobytes()
    else:
        words = re.findall(r"[^\[\](), ]+", value)
        data = b"".join(bytes_of(word, component_of(element)) for word in words)
    return np.resize(np.frombuffer(data, TYPES[element]), dims), element


def constants_returned_by(text, function):
    found = re.search(rf"private @{function}\(.*?\n(.*?)\n *return (.*?) :", text, re.DOTALL)
    if not found:
        return []
    definitions = re.findall(rf"(%\w+) = stablehlo.constant dense<(.*)> : ({TENSOR})", found[1])
    constants = {name: parse_constant(value, tensor) for name, value, tensor in definitions}
    return [constants[name] for name in found[2].split(", ")]


def make_runnable(text):
    """Returns the program, and for each of its results the check and the expected one's number."""
    check_line = (
        rf"(?m)^ *stablehlo.custom_call @check\.(\w+)\((\S+), %\d+#?(\d*)\).*: \(({TENSOR}).*\n"
    )
    checks = re.findall(check_line, text)
    assert len(checks) == text.count("@check.") > 0
    text = re.sub(check_line, "", text)
    call = re.search(r"call @inputs\(\) : \(\) -> (.*)", text)
    types = re.findall(TENSOR, call[1]) if call else []
    names = [f"%input{i}" for i in range(len(types))]
    if call:
        passed = f"stablehlo.optimization_barrier {', '.join(names)} : {', '.join(types)}"
        text = text.replace(call[0], passed)
    arguments = ", ".join(f"{name}: {tensor}" for name, tensor in zip(names, types, strict=True))
    values, results = (", ".join(check[field] for check in checks) for field in (1, 3))
    text = re.sub(
        r"@main\(.*?\n(.*?)\n    return .*?\n",
        lambda main: (
            f"@main({arguments}) -> ({results}) {{\n{main[1]}\n    return {values} : {results}\n"
        ),
        text,
        count=1,
        flags=re.DOTALL,
    )
    return text, [(check[0], int(check[2] or 0)) for check in checks]


def as_numbers(array, element):
    flat = np.ascontiguousarray(array).reshape(-1)
    if element == "bf16":
        return (flat.view("u2").astype("u4") << 16).view("f4")
    return flat.view(TYPES[component_of(element)])


def mismatch(actual, expected, element, is_exact):
    if actual.shape != expected.shape or actual.dtype != expected.dtype:
        return f"{actual.dtype}{actual.shape} instead of {expected.dtype}{expected.shape}"
    got, want = as_numbers(actual, element), as_numbers(expected, element)
    close = got == want
    if got.dtype.kind == "f":
        got, want = got.astype(float), want.astype(float)
        tolerance = 0 if is_exact else TOLERANCES[component_of(element)]
        largest = max(np.abs(want[np.isfinite(want)]).max(initial=0), 1e-2)
        close = np.isclose(got, want, tolerance, tolerance * largest, equal_nan=True)
    if close.all():
        return None
    at = np.argmin(close)
    return f"{np.sum(~close)} of {close.size} differ; element {at} is {got[at]}, not {want[at]}"


def judge(command, text):
    program, checks = make_runnable(text)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "f.mlir").write_text(program)
        inputs = []
        for i, (value, _) in enumerate(constants_returned_by(text, "inputs")):
            inputs.append(f"{i}.npy")
            np.save(Path(folder, inputs[-1]), value)
        run = [*command, "--graph=f.mlir", "--out_dir=.", *inputs]
        done = subprocess.run(run, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            return "refused" if done.returncode == 1 else "crash", done.stderr.strip()[:300]
        expected = constants_returned_by(text, "expected")
        for i, (check, number) in enumerate(checks):
            actual = np.load(Path(folder, f"result{i}.npy"))
            problem = mismatch(actual, *expected[number], check == "expect_eq")
            if problem:
                return "wrong", f"result {i}: {problem}"
    return "pass", ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kiln", type=Path)
    parser.add_argument("archive", type=Path)
    parser.add_argument("patterns", nargs="*", help="such as 'stablehlo/sin_*'; the default is all")
    parser.add_argument("--flag", action="append", default=[], help="for kiln run")
    arguments = parser.parse_args()
    with tarfile.open(arguments.archive) as archive:
        programs = {
            f"stablehlo/{Path(member.name).stem}": archive.extractfile(member).read().decode()
            for member in archive
            if member.name.endswith(".mlir")
        }
    patterns = arguments.patterns or ["*"]
    names = sorted({name for pattern in patterns for name in fnmatch.filter(programs, pattern)})
    command = [arguments.kiln.resolve(), "run", *arguments.flag]
    counts = collections.Counter()
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        verdicts = pool.map(partial(judge, command), (programs[name] for name in names))
        for name, (verdict, detail) in zip(names, verdicts, strict=True):
            counts[verdict] += 1
            if verdict != "pass":
                print(f"{verdict}\t{name}\t{' '.join(detail.split())}", flush=True)
    totals = ", ".join(f"{counts[name]} {name}" for name in ("pass", "refused", "wrong", "crash"))
    print(f"{len(names)} cases: {totals}")
    sys.exit(counts["wrong"] + counts["crash"] > 0)


if __name__ == "__main__":
    main()
