"""Runs families of cases in ONNX Runtime and onnx.reference, and writes data/FAMILY.cases.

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
import onnxruntime
from onnx.reference import ReferenceEvaluator

AGREEMENT = {"float16": 4e-3, "bfloat16": 1.6e-2, "float32": 2e-5, "float64": 1e-6}


def feeds(case: cases.Case) -> dict[str, np.ndarray]:
    constants = {tensor.name for tensor in case.model.graph.initializer}
    names = [value.name for value in case.model.graph.input if value.name not in constants]
    return {name: value.copy() for name, value in zip(names, case.arguments, strict=True)}


def run_runtime(case: cases.Case) -> list[np.ndarray]:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(
        case.model.SerializeToString(), options, enable_fallback=False
    )
    return [np.asarray(x) for x in session.run(None, feeds(case))]


def run_reference(case: cases.Case) -> list[np.ndarray]:
    with np.errstate(all="ignore"):
        return [np.asarray(x) for x in ReferenceEvaluator(case.model).run(None, feeds(case))]


RUNNERS = {"runtime": run_runtime, "reference": run_reference}


def agree(x: np.ndarray, y: np.ndarray, tolerance: float | None) -> bool:
    if x.shape != y.shape or x.dtype != y.dtype:
        return False
    if x.dtype.name not in AGREEMENT:
        return np.array_equal(x, y)
    allowed = AGREEMENT[x.dtype.name] if tolerance is None else tolerance
    x, y = x.astype(float), y.astype(float)
    scale = np.abs(y[np.isfinite(y)]).max(initial=0)
    return np.allclose(x, y, allowed, allowed * scale, equal_nan=True)


def expected_results(case: cases.Case) -> tuple[str, list[np.ndarray]]:
    """Says where the values come from. Those authorities that can run the case must agree."""
    if case.error:
        return "refused", []
    if case.formula:
        results = case.formula(*case.arguments)
        listed = results if isinstance(results, tuple | list) else [results]
        return "formula", [np.asarray(x) for x in listed]
    answers, failures = {}, []
    for authority in case.authorities:
        try:
            answers[authority] = RUNNERS[authority](case)
        except Exception as error:  # Neither library has a base class for its errors.
            failures.append(f"{authority}: {str(error)[:300]}")
    if not answers:
        raise ValueError("; ".join(failures))
    first, *others = answers.values()
    for other in others:
        for x, y in zip(first, other, strict=True):
            if not agree(x, y, case.tolerance):
                raise ValueError(f"ONNX Runtime gives {x!r:.300}, and the reference {y!r:.300}")
    return "both" if others else next(iter(answers)), first


def write_family(family: str) -> bool:
    """Leaves out, and reports, the cases that have no agreed values."""
    cases.reseed()
    listed = importlib.import_module(f"families.{family}").CASES
    encoded = []
    sources: dict[str, list[str]] = {}
    for name, case in zip(case_file.numbered(case.name for case in listed), listed, strict=True):
        try:
            source, results = expected_results(case)
        except ValueError as error:
            print(f"{family}: {name} has no values: {error}", file=sys.stderr)
            continue
        sources.setdefault(source, []).append(name)
        results = case.adjust(results)
        model = case.model.SerializeToString(deterministic=True)
        encoded.append(
            case_file.encode(name, model, b"", case.error, case.tolerance, case.arguments, results)
        )
    size = (HERE / "data" / f"{family}.cases").write_bytes(b"".join(encoded))
    print(f"{family}: {len(encoded)} of {len(listed)} cases, {size} bytes")
    for authority in RUNNERS:
        if authority in sources:
            print(f"  from the {authority} alone: {' '.join(sources[authority])}")
    return len(encoded) == len(listed)


if __name__ == "__main__":
    case_file.write_families(HERE, write_family)
