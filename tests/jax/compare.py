"""usage: tools/jax-python tests/jax/compare.py KILN [NAME...]

Exports each case from JAX in every form, runs it with kiln, and compares the results.
"""

import io
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import jax
import numpy as np
from cases import CASES

TOLERANCES = {"bfloat16": 3e-2, "float32": 1e-4, "float64": 1e-6}
# jax.export makes no promise for these, and takes them only when asked.
UNSTABLE_CALLS = [
    jax.export.DisabledSafetyCheck.custom_call(f"{name}_ffi")
    for name in [
        "cpu_csr_sparse_dense",
        "lapack_sgeqp3",
        "lapack_dgeqp3",
        "lapack_zgeqp3",
        "tridiagonal_solve_perturbed",
    ]
]


def bytecode_of(lowered):
    file = io.BytesIO()
    lowered.compiler_ir().operation.write_bytecode(file)
    return file.getvalue()


def export(function):
    return jax.export.export(function, disabled_checks=UNSTABLE_CALLS)


def forms_of(function, arguments):
    lowered = function.lower(*arguments)
    # serialize() takes no named tuples. Here unused arguments are dropped, too.
    flattened = jax.jit(lambda *given: jax.tree.leaves(function(*given)))
    return {
        "pretty.mlir": lowered.as_text(debug_info=True),
        "generic.mlir": lowered.compiler_ir().operation.get_asm(print_generic_op_form=True),
        "portable.mlirbc": export(function)(*arguments).mlir_module_serialized,
        "serialised.jax": export(flattened)(*arguments).serialize(),
        "plain.mlirbc": bytecode_of(lowered),
        "xla.hlo": lowered.as_text("hlo", debug_info=True),
    }


def mismatch(got, want, is_exact):
    if got.shape != want.shape or got.dtype != want.dtype:
        return f"{got.dtype}{got.shape} instead of {want.dtype}{want.shape}"
    got, want = (np.ascontiguousarray(x).reshape(-1).view(x.real.dtype) for x in (got, want))
    tolerance = 0 if is_exact else TOLERANCES.get(want.dtype.name, 0)
    if tolerance == 0:
        close = (got == want) | ((got != got) & (want != want))
    else:
        got, want = got.astype(float), want.astype(float)
        largest = max(np.abs(want[np.isfinite(want)]).max(initial=0), 1e-2)
        close = np.isclose(got, want, tolerance, tolerance * largest, equal_nan=True)
    at = np.argmin(close) if close.size else 0
    return None if close.all() else f"element {at} is {got[at]}, not {want[at]}"


def run_text(kiln, folder, name, text, arguments, flags=()):
    """Returns the results, or a message."""
    (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    for i, argument in enumerate(arguments):
        np.save(folder / f"{i}.npy", argument)
    inputs = [f"{i}.npy" for i in range(len(arguments))]
    command = [kiln, "run", f"--graph={name}", "--out_dir=.", *flags, *inputs]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        return f"exit status {done.returncode}: {done.stderr.strip()}"
    count = len(list(folder.glob("result*.npy")))
    results = [np.load(folder / f"result{i}.npy") for i in range(count)]
    return [x.view(jax.numpy.bfloat16) if x.dtype.kind == "V" else x for x in results]


def problems_of(kiln, case, folder):
    function = jax.jit(case.function, donate_argnums=case.donated, keep_unused=True)
    expected = [np.asarray(leaf) for leaf in jax.tree.leaves(function(*case.arguments))]
    for name, text in forms_of(function, case.arguments).items():
        if not re.search(case.forms, name):
            continue
        results = run_text(kiln, folder, name, text, jax.tree.leaves(case.arguments))
        if isinstance(results, str):
            yield f"{name}: {results}"
            continue
        for i, (got, want) in enumerate(zip(results, expected, strict=True)):
            if problem := mismatch(got, want, case.is_exact):
                yield f"{name}: result {i}: {problem}"


def main():
    names, failed = sys.argv[2:] or list(CASES), 0
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            problems = list(problems_of(Path(sys.argv[1]).resolve(), CASES[name], Path(folder)))
        print(name, *(problems or ["matches"]), sep="\n  " if problems else " ", flush=True)
        failed += bool(problems)
    print(f"{len(names) - failed} passed, {failed} failed")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
