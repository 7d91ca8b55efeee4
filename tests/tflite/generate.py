"""Runs families of cases in LiteRT's reference kernels, and writes data/FAMILY.cases.

usage: generate.py [FAMILY...]
"""

import importlib
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.dont_write_bytecode = True
sys.path.append(str(HERE.parent / "ops"))

import case_file
import cases
import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType


def run(case: cases.Case, kernels: OpResolverType) -> list[np.ndarray]:
    """The results of the second run, which show what state the first one left."""
    interpreter = Interpreter(model_content=case.model, experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    for _ in range(2):
        for details, value in zip(interpreter.get_input_details(), case.arguments, strict=True):
            interpreter.set_tensor(details["index"], value)
        interpreter.invoke()
    return [
        np.asarray(interpreter.get_tensor(each["index"]))
        for each in interpreter.get_output_details()
    ]


def expected_results(case: cases.Case) -> list[np.ndarray]:
    if case.error:
        return []
    ordinary = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    return run(case.twin or case, OpResolverType.BUILTIN_REF if case.is_by_reference else ordinary)


def write_family(family: str) -> bool:
    """Leaves out, and reports, the cases that LiteRT rejects."""
    cases.reseed()
    listed = importlib.import_module(f"families.{family}").CASES
    encoded = []
    for name, case in zip(case_file.numbered(case.name for case in listed), listed, strict=True):
        try:
            results = expected_results(case)
        except (RuntimeError, ValueError) as error:
            print(f"{family}: LiteRT rejects {name}: {str(error)[:300]}", file=sys.stderr)
            continue
        encoded.append(
            case_file.encode(
                name, case.model, b"", case.error, case.tolerance, case.arguments, results
            )
        )
    size = (HERE / "data" / f"{family}.cases").write_bytes(b"".join(encoded))
    print(f"{family}: {len(encoded)} of {len(listed)} cases, {size} bytes")
    return len(encoded) == len(listed)


if __name__ == "__main__":
    case_file.write_families(HERE, write_family)
