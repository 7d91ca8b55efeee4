"""The programs that the replay check compiles. Both builds get those of this checkout."""

import hashlib
import subprocess
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path

from archive import make_runnable
from builds import ROOT, build

SELF_DESCRIBING = (".hlo", ".mlir", ".mlirbc", ".onnx", ".tflite")
RANDOM_SEEDS = 200


@dataclass
class Case:
    name: str
    flags: list[str]
    files: dict[str, bytes | Path]  # By the names in the flags. A path may be a folder.

    @cached_property
    def digest(self) -> str:
        parts = [flag.encode() for flag in self.flags]
        for name, source in self.files.items():
            parts.append(name.encode())
            if isinstance(source, bytes):
                parts.append(source)
            else:
                paths = [source, *sorted(source.rglob("*"))]
                parts += [path.read_bytes() for path in paths if path.is_file()]
        hashes = b"".join(hashlib.sha256(part).digest() for part in parts)
        return hashlib.sha256(hashes).hexdigest()

    def write(self, folder: Path) -> None:
        for name, source in self.files.items():
            if isinstance(source, bytes):
                (folder / name).write_bytes(source)
            else:
                (folder / name).symlink_to(source)


def case_of(name: str, *flags: str, **paths: Path) -> Case:
    """Each keyword is a flag that takes a path."""
    named = [f"--{flag}={path.name}" for flag, path in paths.items()]
    return Case(name, [*named, *flags], {path.name: path for path in paths.values()})


def conformance_beside_checkout() -> Path:
    """For a linked worktree, beside the main one."""
    command = ["git", "rev-parse", "--path-format=absolute", "--git-common-dir"]
    repository = Path(subprocess.check_output(command, cwd=ROOT, text=True).strip())
    return repository.parents[1] / "shared/conformance"


def split_fields(data: bytes) -> Iterator[bytes]:
    at = 0
    while at < len(data):
        end = at + 4 + int.from_bytes(data[at : at + 4], "little")
        yield data[at + 4 : end]
        at = end


def recorded_cases(folder: str) -> Iterator[tuple[str, bytes, bytes]]:
    """The name, the graph and the config of each."""
    for path in sorted((ROOT / folder).glob("*.cases")):
        fields = list(split_fields(path.read_bytes()))
        for first in range(0, len(fields), 7):  # As tests/ops/case_file.py writes them.
            name, graph, config = fields[first : first + 3]
            yield f"{path.stem}_{name.decode()}", graph, config


def op_cases(_: Path) -> Iterator[Case]:
    for name, graph, config in recorded_cases("tests/ops/data"):
        flags = ["--graph=graph.pb", "--config=config.pb"]
        yield Case(name, flags, {"graph.pb": graph, "config.pb": config})


def onnx_cases(_: Path) -> Iterator[Case]:
    for name, graph, _config in recorded_cases("tests/onnx/data"):
        yield Case(name, ["--graph=model.onnx"], {"model.onnx": graph})


def tflite_cases(_: Path) -> Iterator[Case]:
    for name, graph, _config in recorded_cases("tests/tflite/data"):
        yield Case(name, ["--graph=model.tflite"], {"model.tflite": graph})


def random_programs(_: Path) -> Iterator[Case]:
    writer = build(ROOT, "//tests/replay:write_random_programs")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([writer, str(RANDOM_SEEDS)], cwd=folder, check=True)
        for path in sorted(Path(folder).iterdir()):
            yield Case(path.stem, ["--graph=f.hlo"], {"f.hlo": path.read_bytes()})


def fixtures(_: Path) -> Iterator[Case]:
    for path in sorted([*ROOT.glob("tests/**/*"), *ROOT.glob("examples/**/*")]):
        name, config = str(path.relative_to(ROOT)), path.with_suffix(".config.pbtxt")
        checkpoint, saver = path.with_suffix(".ckpt"), path.with_suffix(".saver")
        if path.suffix in SELF_DESCRIBING:
            case = case_of(name, graph=path)
            case.files |= {data.name: data for data in path.parent.glob(f"{path.name}.data")}
            yield case
        elif path.name in ("saved_model.pb", "saved_model.pbtxt"):
            yield case_of(name, saved_model=path.parent)
        elif path.suffix in (".pb", ".pbtxt") and config.exists():
            frozen = {"checkpoint_path": checkpoint, "freeze_saver": saver}
            frozen = {flag: file for flag, file in frozen.items() if file.exists()}
            yield case_of(name, graph=path, config=config, **frozen)


def conformance_cases(conformance: Path, group: str = "*") -> Iterator[Case]:
    for values in sorted(conformance.glob(f"cases/{group}/*/values.npz")):
        folder = values.parent
        name = f"{folder.parent.name}/{folder.name}"
        flags = (folder / "flags").read_text().splitlines() if (folder / "flags").exists() else []
        if (folder / "saved_model").is_dir():
            yield case_of(name, *flags, saved_model=folder / "saved_model")
        elif (folder / "graph.pb").exists():
            yield case_of(name, *flags, graph=folder / "graph.pb", config=folder / "config.pbtxt")
        else:
            graph = next(path for path in folder.iterdir() if path.suffix in SELF_DESCRIBING)
            yield case_of(name, *flags, graph=graph)


def stablehlo_programs(conformance: Path) -> Iterator[Case]:
    if not (conformance / "stablehlo.tar.xz").exists():
        return
    with tarfile.open(conformance / "stablehlo.tar.xz") as archive:
        for member in archive:
            if member.name.endswith(".mlir") and (file := archive.extractfile(member)):
                program = make_runnable(file.read().decode())[0].encode()
                yield Case(Path(member.name).stem, ["--graph=f.mlir"], {"f.mlir": program})


GROUPS: dict[str, Callable[[Path], Iterator[Case]]] = {
    "fixtures": fixtures,
    "random": random_programs,
    "ops": op_cases,
    "onnx": onnx_cases,
    "tflite": tflite_cases,
    "conformance": conformance_cases,
    "stablehlo": stablehlo_programs,
}


def choose_cases(patterns: list[str], sample: int | None, conformance: Path) -> list[Case]:
    """A sample is by the names' hashes, so that a larger one holds every smaller one."""
    patterns = [pattern if "/" in pattern else pattern + "/*" for pattern in patterns or ["*"]]
    chosen = []
    for group, read in GROUPS.items():
        own = [rest for head, rest in (p.split("/", 1) for p in patterns) if fnmatch(group, head)]
        if not own:
            continue
        cases = [case for case in read(conformance) if any(fnmatch(case.name, p) for p in own)]
        cases.sort(key=lambda case: hashlib.sha256(case.name.encode()).digest())
        for case in sorted(cases[:sample], key=lambda case: case.name):
            chosen.append(Case(f"{group}/{case.name}", case.flags, case.files))
    return chosen
