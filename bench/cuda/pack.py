"""Packs compiled models, their right answers and the runtime's source, for a machine with a GPU."""

# The bundle is made of parts, each an xz stream of tar members with no end mark. Joined, they are
# one .tar.xz, so a part is compressed once, cached, and can be left out if it does not fit.

import argparse
import lzma
import os
import pickle
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import builds
from corpus import conformance_beside_checkout
from patches import difference
from subjects import GROUPS, HERE, MODEL_GROUPS, SMALL_GROUPS, Program, Subject, digest

CACHE = builds.CACHE.with_name("gpu-bundle")
CACHE_SECONDS = 3 * 24 * 3600
SUBJECTS_IN_A_PART = 50
ONLY_FOR_PACKING = ("pack", "pack.py", "subjects.py", "export.py", "checks.py")

Files = Iterator[tuple[str, bytes]]


def cached(key: str, compute: Callable[[], bytes]) -> bytes:
    path = CACHE / key
    if not path.exists():
        draft = path.with_suffix(f".{threading.get_native_id()}")
        draft.write_bytes(compute())
        draft.rename(path)
    path.touch()
    return path.read_bytes()


def compress(files: Files) -> bytes:
    compressor = lzma.LZMACompressor(preset=2)
    pieces = []
    for name, data in files:
        member = tarfile.TarInfo(f"kiln-cuda/{name}")
        member.size, member.mode = len(data), 0o755 if data.startswith(b"#!") else 0o644
        padding = bytes(-len(data) % tarfile.BLOCKSIZE)
        pieces += [compressor.compress(piece) for piece in (member.tobuf(), data, padding)]
    return b"".join(pieces) + compressor.flush()


def sources() -> Files:
    for pattern in ("LICENSE", "runtime/*.[ch]", "runtime/cuda/*.[ch]", "runtime/profile/*.[ch]"):
        for path in sorted(builds.ROOT.glob(pattern)):
            yield str(path.relative_to(builds.ROOT)), path.read_bytes()
    for path in sorted(HERE.iterdir()):
        if path.is_file() and path.name not in ONLY_FOR_PACKING:
            yield path.name, path.read_bytes()


@dataclass
class Compiler:
    kiln: Path
    flags: list[str]

    def __post_init__(self) -> None:
        scripts = [HERE / name for name in ("pack.py", "patches.py", "subjects.py")]
        self.identity = digest(self.kiln, *scripts, *self.flags)
        self.failed: set[str] = set()

    def program(self, subject: Subject) -> Program:
        """The CPU's results outlive the build of kiln that gave them."""

        def make() -> bytes:
            with tempfile.TemporaryDirectory() as folder:
                return pickle.dumps(subject.make(self.kiln, Path(folder)))

        key = f"program-{subject.source}"
        return pickle.loads(cached(key, make) if subject.is_slow_to_make else make())

    def compile(self, subject: Subject, folder: Path) -> Files:
        program = self.program(subject)
        yield "rule", (subject.rule or program.rule).encode()
        yield "values.bin", program.values
        if program.products:
            yield "products.txt", program.products.encode()
        program.case.write(folder)
        command = [str(self.kiln), "compile", *program.case.flags, "--device=cuda", *self.flags]
        command += ["--cpp_class=Model", *subject.flags]
        subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=600)
        plain = (folder / "out_model.o").read_bytes()
        yield "plain.o", plain
        if subject.is_profiled:
            command.append("--xla_hlo_profile")
            subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=600)
            yield "profiled.patch", difference(plain, (folder / "out_model.o").read_bytes())
            yield "profiled.helper.o", (folder / "out_helper.o").read_bytes()

    def files(self, subjects: list[Subject]) -> Files:
        """A subject that does not compile is packed as its failure, which the run counts."""
        for subject in subjects:
            with tempfile.TemporaryDirectory() as folder:
                try:
                    for name, data in self.compile(subject, Path(folder)):
                        yield f"cases/{subject.name}/{name}", data
                except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
                    message = (error.stderr or b"").decode(errors="replace").strip() or str(error)
                    print(f"FAILED {subject.name}: {message[:500]}", file=sys.stderr)
                    self.failed.add(subject.name)
                    yield f"cases/{subject.name}/failure", message.encode()

    def part(self, subjects: list[Subject]) -> bytes:
        key = digest(self.identity, *(subject.name + subject.source for subject in subjects))
        part = cached(f"part-{key}", lambda: compress(self.files(subjects)))
        if any(subject.name in self.failed for subject in subjects):
            (CACHE / f"part-{key}").unlink()
        return part


def choose(patterns: list[str], sample: int, conformance: Path) -> Iterator[list[Subject]]:
    """Gives each part's subjects. A larger sample holds every smaller one."""
    patterns = [pattern if "/" in pattern else pattern + "/*" for pattern in patterns or ["*"]]
    for group, read in GROUPS.items():
        if not any(fnmatch(group, pattern.split("/")[0]) for pattern in patterns):
            continue
        chosen = [s for s in read(conformance) if any(fnmatch(s.name, p) for p in patterns)]
        size = 1
        if group in SMALL_GROUPS:
            chosen = sorted(chosen, key=lambda subject: digest(subject.name))[:sample]
            size = SUBJECTS_IN_A_PART
        yield from (chosen[first : first + size] for first in range(0, len(chosen), size))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/cuda/pack", description=__doc__)
    add = parser.add_argument
    add("bundle", type=Path, help="the .tar.xz to write")
    add("patterns", nargs="*", help=f"as in timed/lstm-*, or a whole group: {', '.join(GROUPS)}")
    add("--sample", type=int, default=100, help=f"at most so many of {', '.join(SMALL_GROUPS)}")
    add("--flag", action="append", default=[], help="for kiln, as in --flag=--cuda_arch=sm_90")
    add("--kiln", type=Path, help="the compiler. The default is to build this checkout's")
    add("--conformance", type=Path, help="the default is ../shared/conformance, if it exists")
    add("--megabytes", type=float, default=15, help="the largest models go if it would have more")
    return parser.parse_intermixed_args()


def main() -> None:
    options = parse_arguments()
    CACHE.mkdir(parents=True, exist_ok=True)
    for path in CACHE.iterdir():
        if path.stat().st_mtime < time.time() - CACHE_SECONDS:
            path.unlink()
    # Bazel does not build these, and the GPU's machine is a costly place to find a mistake.
    check = ["cc", "-fsyntax-only", "-Wall", "-Werror", f"-I{builds.ROOT}", *HERE.glob("*.c")]
    subprocess.run([*map(str, check)], check=True)
    kiln = options.kiln or builds.build(builds.ROOT, builds.KILN)
    conformance = (options.conformance or conformance_beside_checkout()).resolve()
    chosen = list(choose(options.patterns, options.sample, conformance))
    if not chosen:
        sys.exit("kiln: no program matches")
    compiler = Compiler(kiln.resolve(), options.flag)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        parts = pool.map(compiler.part, chosen)
        named = [(subjects[0].name, part) for subjects, part in zip(chosen, parts, strict=True)]
    bundle, end = compress(sources()), lzma.compress(bytes(2 * tarfile.BLOCKSIZE))
    room = options.megabytes * 1e6 - len(end)
    models = [(name, part) for name, part in named if name.split("/")[0] in MODEL_GROUPS]
    bundle += b"".join(part for name, part in named if (name, part) not in models)
    if len(bundle) > room:
        sys.exit(f"kiln: the bundle would have {len(bundle)} bytes: lower --sample")
    for name, part in sorted(models, key=lambda model: len(model[1])):
        if len(bundle) + len(part) <= room:
            bundle += part
        else:
            print(f"kiln: no room for the {len(part)} bytes of {name}", file=sys.stderr)
    options.bundle.write_bytes(bundle + end)
    print(f"kiln: wrote {options.bundle}, of {len(bundle + end)} bytes.", file=sys.stderr)
    print("Unpack it on the GPU's machine, and run kiln-cuda/run.", file=sys.stderr)
    if compiler.failed:
        sys.exit(f"kiln: {len(compiler.failed)} of its programs did not compile")


if __name__ == "__main__":
    main()
