"""usage: tools/jax-python tests/jax/sweep.py KILN [PATTERN]

Compares kiln with JAX on the functions of ordinary.py and their gradients, in every type that JAX
itself takes them in. The pattern picks names such as "float32 gradient of jax.numpy.exp".
"""

import re
import sys
import tempfile
import warnings
from pathlib import Path

import jax
import numpy as np
from compare import mismatch, run_text
from ordinary import OTHERS, SMOOTH

TYPES = ["float32", "float64", "bfloat16", "complex64"]
FUNCTIONS_IN_A_PROGRAM = 16


def weights_for(result):
    return np.linspace(0.5, 1.5, result.size).reshape(result.shape).astype(result.dtype)


def gradient_of(function):
    def gradient(x, y):
        results, pull_back = jax.vjp(function, x, y)
        return pull_back(jax.tree.map(weights_for, results))

    return gradient


def operands_of(dtype):
    values = np.random.default_rng(0).permutation(np.linspace(0.1, 0.9, 64)).reshape(4, 4, 4)
    return list(
        (values[:2] + 1j * values[2:] if dtype == "complex64" else values[:2]).astype(dtype)
    )


def is_defined(function, operands):
    try:
        jax.jit(function).lower(*operands)
    except (AttributeError, KeyError, NotImplementedError, TypeError, ValueError):
        return False
    return True


def problems_of(kiln, functions, operands):
    """Runs several functions as one program, or if that fails, each alone."""
    program = jax.jit(lambda x, y: [f(x, y) for f in functions.values()], keep_unused=True)
    lowered = program.lower(*operands)
    with tempfile.TemporaryDirectory() as folder:
        results = run_text(kiln, Path(folder), "f.mlir", lowered.as_text(), operands)
    if isinstance(results, str) and len(functions) == 1:
        return dict.fromkeys(functions, results)
    problems = {}
    if isinstance(results, str):
        for name, function in functions.items():
            problems |= problems_of(kiln, {name: function}, operands)
        return problems
    # Otherwise XLA skips roundings to bf16 that the program has.
    compiled = lowered.compile({"xla_allow_excess_precision": False})
    for name, expected in zip(functions, compiled(*operands), strict=True):
        for want in jax.tree.leaves(expected):
            if problem := mismatch(results.pop(0), np.asarray(want), is_exact=False):
                problems[name] = problem
    return problems


def main():
    warnings.simplefilter("ignore")
    kiln, pattern = Path(sys.argv[1]).resolve(), sys.argv[2] if sys.argv[2:] else ""
    every = SMOOTH | OTHERS | {f"gradient of {name}": gradient_of(f) for name, f in SMOOTH.items()}
    count = failed = 0
    for dtype in TYPES:
        operands = operands_of(dtype)
        chosen = [(f"{dtype} {name}", f) for name, f in every.items()]
        chosen = [(n, f) for n, f in chosen if re.search(pattern, n) and is_defined(f, operands)]
        count += len(chosen)
        print(f"{dtype}: {len(chosen)} of {len(every)} functions", flush=True)
        for first in range(0, len(chosen), FUNCTIONS_IN_A_PROGRAM):
            functions = dict(chosen[first : first + FUNCTIONS_IN_A_PROGRAM])
            for name, problem in problems_of(kiln, functions, operands).items():
                print(f"{name}: {problem}", flush=True)
                failed += 1
    print(f"{count - failed} passed, {failed} failed")
    sys.exit(failed > 0 or count == 0)


if __name__ == "__main__":
    main()
