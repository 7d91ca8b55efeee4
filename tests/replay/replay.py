"""Compiles a corpus with two builds of kiln, and lists each output that differs.

The exit status is 0 if nothing differs and nothing crashes.
"""

import argparse
import collections
import hashlib
import json
import os
import shlex
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from builds import CACHE, find_compiler
from corpus import GROUPS, Case, choose_cases, conformance_beside_checkout

X86 = "--target_triple=x86_64-pc-linux"
TARGETS = {
    "x86-levels": [X86],
    "sse2": [X86, "--target_cpu=x86-64"],
    "avx2": [X86, "--target_cpu=x86-64-v3"],
    "avx512": [X86, "--target_cpu=x86-64-v4"],
    "profiled": [X86, "--target_cpu=x86-64-v3", "--xla_hlo_profile", "--gen_program_shape"],
    "aarch64": ["--target_triple=aarch64-none-linux-gnu"],
    "armv7": ["--target_triple=armv7-none-linux-gnueabihf"],
    "riscv64": ["--target_triple=riscv64-unknown-linux-gnu", "--target_features=+v"],
    "wasm32": ["--target_triple=wasm32-wasip1"],
    "cortex-m4": ["--target_triple=thumbv7em-none-eabihf", "--target_cpu=cortex-m4"],
    "cuda": [X86, "--device=cuda"],
}
DEFAULT_TARGETS = "avx2,avx512,aarch64,cortex-m4,cuda"
OUTPUTS = {"function_object": "out.o", "metadata_object": "out_metadata.o", "header": "out.h"}

Outcome = dict[str, str]  # The exit status, the messages, and each output's digest.


def file_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


class Compiler:
    """A copy of a kiln program, so that a build may replace the original meanwhile."""

    def __init__(self, word: str, copy: Path, is_cached: bool) -> None:
        self.program = Path(shutil.copy(find_compiler(word), copy))
        self.lock = threading.Lock()
        path = CACHE / f"{file_digest(self.program)}.sqlite" if is_cached else ":memory:"
        self.outcomes = sqlite3.connect(path, 60, isolation_level=None, check_same_thread=False)
        self.outcomes.execute("pragma synchronous = off")
        self.outcomes.execute("create table if not exists outcomes (job primary key, outcome)")

    def compile(self, case: Case, flags: list[str], folder: Path) -> Outcome:
        case.write(folder)
        outputs = [f"--out_{part}={file}" for part, file in OUTPUTS.items()]
        done = subprocess.run(
            [self.program, "compile", "--cpp_class=Model", *outputs, *case.flags, *flags],
            cwd=folder,
            env=os.environ | {"XLA_FLAGS": ""},
            capture_output=True,
            check=False,
        )
        outcome = {"status": str(done.returncode), "messages": done.stderr.decode(errors="replace")}
        if done.returncode == 0:
            outcome |= {part: file_digest(folder / file) for part, file in OUTPUTS.items()}
        return outcome

    def outcome(self, case: Case, flags: list[str]) -> Outcome:
        job = shlex.join([case.digest, *flags])
        with self.lock:
            known = self.outcomes.execute("select outcome from outcomes where job = ?", [job])
            if row := known.fetchone():
                return json.loads(row[0])
        with tempfile.TemporaryDirectory() as folder:
            outcome = self.compile(case, flags, Path(folder))
        if not has_crashed(outcome):  # It may have been interrupted.
            with self.lock:
                row = job, json.dumps(outcome)
                self.outcomes.execute("replace into outcomes values (?, ?)", row)
        return outcome


def has_crashed(outcome: Outcome) -> bool:
    return outcome["status"] not in ("0", "1")


def judge(old: Outcome, new: Outcome) -> tuple[str, str]:
    """Returns a verdict, and for a bad one the reason."""
    if has_crashed(old) or has_crashed(new):
        return "crash", f"exit status {old['status']}, then {new['status']}"
    if old == new:
        return "same" if old["status"] == "0" else "refused alike", ""
    if old["status"] != new["status"]:
        change, refusal = ("now refused", new) if old["status"] == "0" else ("was refused", old)
        return "differ", f"{change}: {' '.join(refusal['messages'].split())[:200]}"
    return "differ", ", ".join(part for part in old if old[part] != new[part])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/replay", description=__doc__)
    parser.add_argument("old", help="a commit, a checkout, an installation or a kiln program")
    parser.add_argument("new", help="likewise")
    parser.add_argument(
        "patterns",
        nargs="*",
        help=f"a group ({', '.join(GROUPS)}), or a pattern such as 'conformance/models/kws*'",
    )
    parser.add_argument(
        "--targets",
        default=DEFAULT_TARGETS,
        help=f"all, or some of {', '.join(TARGETS)} (default: %(default)s)",
    )
    parser.add_argument("--sample", type=int, help="at most so many cases of each group")
    parser.add_argument("--flag", action="append", default=[], help="one more for kiln compile")
    parser.add_argument("--keep", type=Path, help="a folder for the outputs and dumps that differ")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--no_cache", action="store_true", help="compiles everything again")
    parser.add_argument("--conformance", type=Path, default=conformance_beside_checkout())
    arguments = parser.parse_intermixed_args()
    arguments.targets = TARGETS if arguments.targets == "all" else arguments.targets.split(",")
    if unknown := set(arguments.targets) - set(TARGETS):
        parser.error(f"unknown targets: {', '.join(sorted(unknown))}")
    return arguments


def replay(old: Compiler, new: Compiler, cases: list[Case], arguments: argparse.Namespace) -> bool:
    def compare(job: tuple[Case, str]) -> tuple[str, str]:
        case, target = job
        flags = TARGETS[target] + arguments.flag
        verdict, reason = judge(old.outcome(case, flags), new.outcome(case, flags))
        if reason and arguments.keep:
            for compiler in (old, new):
                folder = arguments.keep / case.name / target / compiler.program.name
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir(parents=True)
                compiler.compile(case, [*flags, "--xla_dump_to=dump"], folder)
        return verdict, reason

    jobs = [(case, target) for case in cases for target in arguments.targets]
    counts: collections.Counter[str] = collections.Counter()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for (case, target), (verdict, reason) in zip(jobs, pool.map(compare, jobs), strict=True):
            counts[verdict] += 1
            if reason:
                print(f"{verdict}\t{case.name}\t{target}\t{reason}", flush=True)
    totals = (f"{counts[name]} {name}" for name in ("same", "refused alike", "differ", "crash"))
    print(f"{len(cases)} cases for {', '.join(arguments.targets)}: {', '.join(totals)}")
    return counts["differ"] + counts["crash"] == 0


def main() -> None:
    arguments = parse_arguments()
    CACHE.mkdir(parents=True, exist_ok=True)
    if not arguments.conformance.is_dir():
        print(f"replay: {arguments.conformance} is absent: its cases are left out", file=sys.stderr)
    cases = choose_cases(arguments.patterns, arguments.sample, arguments.conformance.resolve())
    if not cases:
        sys.exit("replay: no case matches")
    with tempfile.TemporaryDirectory() as folder:
        old = Compiler(arguments.old, Path(folder, "old"), not arguments.no_cache)
        new = Compiler(arguments.new, Path(folder, "new"), not arguments.no_cache)
        sys.exit(0 if replay(old, new, cases, arguments) else 1)


if __name__ == "__main__":
    main()
