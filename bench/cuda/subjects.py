"""What the bundle can hold: programs, each with its arguments and its right results."""

import hashlib
import re
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import corpus
import numpy as np
from builds import ROOT
from models import BATCHES, MODELS

HERE = Path(__file__).resolve().parent
MOST_WHOLE_ELEMENTS, STRIDE = 1 << 16, 29


@dataclass
class Program:
    case: corpus.Case
    values: bytes  # The feeds, then the results.
    rule: str  # How near the results must be, as compare.c reads it.
    products: str = ""  # Of a timed model, as library_calls.c reads them.


@dataclass
class Subject:
    name: str  # GROUP/NAME
    source: str  # Differs between programs, and changes whenever the program does.
    make: Callable[[Path, Path], Program]  # From kiln and an empty folder.
    is_profiled: bool = False
    is_slow_to_make: bool = True
    flags: tuple[str, ...] = ()  # For the GPU alone.
    rule: str = ""  # In place of the program's.


def digest(*parts: str | Path) -> str:
    pieces = [part.read_bytes() if isinstance(part, Path) else part.encode() for part in parts]
    return hashlib.sha256(b"".join(hashlib.sha256(p).digest() for p in pieces)).hexdigest()[:24]


def thinned(result: np.ndarray) -> np.ndarray:
    """Floats do not compress, so most of a large result becomes compare.c's mark for any number."""
    is_large = result.dtype == np.float32 and result.size > MOST_WHOLE_ELEMENTS
    if not is_large or not np.isfinite(result).all():
        return result
    marked = np.full(result.size, -1, np.int32).view(np.float32)
    marked[::STRIDE] = result.ravel()[::STRIDE]
    return marked


def run_on_cpu(kiln: Path, folder: Path, case: corpus.Case, feeds: list[np.ndarray]) -> Program:
    case.write(folder)
    names = [f"arg{i}.npy" for i in range(len(feeds))]
    for name, feed in zip(names, feeds, strict=True):
        np.save(folder / name, feed)
    command = [str(kiln), "run", *case.flags, "--winograd=false", "--out_dir=results", *names]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    count = len(list(folder.glob("results/*")))
    results = [thinned(np.load(folder / f"results/result{i}.npy")) for i in range(count)]
    return Program(case, b"".join(array.tobytes() for array in feeds + results), "cpu")


def normal_values(shapes: list[tuple[int, ...]]) -> list[np.ndarray]:
    """The large ones repeat, with a prime period, so that they compress."""
    random = np.random.default_rng(0)
    return [np.resize(random.normal(size=16381).astype(np.float32), shape) for shape in shapes]


def thunks() -> Iterator[Subject]:
    """JAX writes no batch norms. profiles.py knows what these two profiles must say."""
    for name, file, feeds in [
        ("batch_norms", "network.hlo", normal_values([(2, 3, 3, 2), (3, 1, 2, 2), (6, 6)])),
        ("nested_loops", "nested.hlo", [np.array(30, np.int32), np.array(30, np.float32)]),
    ]:
        case = corpus.Case(
            name, [f"--graph={file}"], {file: (ROOT / "tests/cuda" / file).read_bytes()}
        )
        make = partial(run_on_cpu, case=case, feeds=feeds)
        yield Subject(f"checks/{name}", case.digest, make, is_profiled=True)


def checks(_: Path) -> Iterator[Subject]:
    import export
    from checks import CHECKS

    yield from thunks()
    for check in CHECKS:
        name, feeds = f"checks/{check.__name__}", normal_values(list(check.__defaults__ or ()))
        case = export.check_case(check, feeds)
        make = partial(run_on_cpu, case=case, feeds=feeds)
        subject = Subject(name, case.digest, make, is_profiled=True)
        yield subject
        if check.__name__ in ("products", "convolutions"):
            yield replace(subject, name=f"{name}_in_libraries", flags=("--cuda_libraries",))


def timed(_: Path) -> Iterator[Subject]:
    def make(model: str, batch: int, kiln: Path, folder: Path) -> Program:
        import export

        feed = MODELS[model].argument(batch)
        program = run_on_cpu(kiln, folder, export.model_case(model, feed), [feed])
        return replace(program, products=export.products_of(model, feed))

    source = digest(HERE / "models.py", HERE / "jax_ops.py", HERE / "export.py")
    for model in MODELS:
        for batch in BATCHES:
            name = f"timed/{model}-{batch}"
            yield Subject(name, digest(source, name), partial(make, model, batch), is_profiled=True)


def timed_in_bf16(conformance: Path) -> Iterator[Subject]:
    """The models whose time is in their products. The right results are still those of f32."""
    for subject in timed(conformance):
        if (name := subject.name.removeprefix("timed/")).startswith(("resnet50", "bert")):
            flags = ("--compute_type=bf16",)
            yield replace(subject, name=f"bf16/{name}", flags=flags, rule="norm 0.02")


def conformance_group(group: str, conformance: Path) -> Iterator[Subject]:
    def make(case: corpus.Case, *_: Path) -> Program:
        folder = conformance / "cases" / case.name
        with np.load(folder / "values.npz") as arrays:
            names = sorted(arrays, key=lambda name: (name[0], len(name), name))
            values = b"".join(arrays[name].tobytes() for name in names)
        norm = folder / "tolerance"
        return Program(case, values, f"norm {norm.read_text()}" if norm.exists() else "conformance")

    refused = (ROOT / "tests/conformance/expected-refusals").read_text().splitlines()
    for case in corpus.conformance_cases(conformance, group):
        if case.name not in refused:
            source = digest(case.digest, conformance / "cases" / case.name / "values.npz")
            yield Subject(case.name, source, partial(make, case), is_slow_to_make=False)


def random_feeds(text: str) -> list[np.ndarray]:
    """Small whole numbers, whose sums are exact in any order."""
    kinds = {"s": "int", "u": "uint", "f": "float", "c": "complex", "pred": "bool"}
    pattern = r"= ([a-z]+)(\d*)\[([\d,]*)\]\S* parameter\((\d+)\)"
    parameters = re.findall(pattern, text[text.index("ENTRY") :])
    random, feeds = np.random.default_rng(0), []
    for kind, bits, dimensions, _ in sorted(parameters, key=lambda match: int(match[3])):
        shape = [int(size) for size in dimensions.split(",") if size]
        values = random.integers(0 if kind in ("u", "pred") else -4, 5, shape)
        feeds.append(values.astype(kinds.get(kind, "float32") + (bits if kind in kinds else "")))
    return feeds


def random_programs(conformance: Path) -> Iterator[Subject]:
    def make(case: corpus.Case, kiln: Path, folder: Path) -> Program:
        return run_on_cpu(kiln, folder, case, random_feeds(case.files["f.hlo"].decode()))

    for case in corpus.random_programs(conformance):
        yield Subject(f"random/{case.name}", case.digest, partial(make, case))


# Groups of many small programs, which are sampled, and compressed together.
SMALL_GROUPS = ("faults", "ops", "onnx_ops", "random")
MODEL_GROUPS = ("tflite", "models", "onnx_models")
GROUPS: dict[str, Callable[[Path], Iterator[Subject]]] = {
    "timed": timed,
    "bf16": timed_in_bf16,
    "checks": checks,
    **{group: partial(conformance_group, group) for group in SMALL_GROUPS + MODEL_GROUPS},
    "random": random_programs,
}
