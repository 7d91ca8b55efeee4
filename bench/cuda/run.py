"""Checks and times kiln's compiled models on this machine's GPU. It reads CC, LDFLAGS, CUDA_HOME,
and PYTHON, the interpreter that has the peers."""

import argparse
import os
import shlex
import shutil
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from ledger import Ledger
from patches import patched
from processes import HERE, Process
from profiles import EXECUTIONS
from timing import Entrant, measure

USUAL_STEPS = ["check", "threads", "captures", "profile", "time", "peers", "sanitise"]
STEPS = [*USUAL_STEPS, "compile"]
CUDA_HOME = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
CC = [*shlex.split(os.environ.get("CC", "cc")), "-O2", "-std=gnu11", "-I."]
CASES_IN_A_PROCESS = 40  # Starting CUDA takes a second.
PROBES = {
    "torch": "torch.cuda.is_available()",
    "jax": "jax.default_backend() == 'gpu'",
    "onnxruntime": "'CUDAExecutionProvider' in onnxruntime.get_available_providers()",
}
PEER_ENVIRONMENT = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "OMP_NUM_THREADS": "1"}


def library_path() -> dict[str, str]:
    """NVIDIA's wheels come before the toolkit, so that kiln has the same libraries as its peers."""
    wheels = [folder for site in sys.path for folder in sorted(Path(site).glob("nvidia/*/lib"))]
    folders = [os.environ.get("LD_LIBRARY_PATH"), *wheels, CUDA_HOME / "lib64", CUDA_HOME / "lib"]
    return {"LD_LIBRARY_PATH": ":".join(str(folder) for folder in folders if folder)}


class Run:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.environment = options, library_path()
        self.ledger = Ledger(options.out, options.seconds)
        self.models: list[str] = []  # GROUP/NAME/plain or GROUP/NAME/profiled, once linked.
        self.probes: dict[str, Process] = {}

    def in_parallel(self, work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        with ThreadPoolExecutor(self.options.jobs) as pool:
            return list(pool.map(work, items))

    def make(self, name: str, command: list[str]) -> bool:
        process = Process(command)
        if not (succeeded := process.succeeds(120)):
            self.ledger.record("build", name, "failed", process.take_output())
        return succeeded

    def build_programs(self) -> bool:
        sources = ["runtime/runtime.c", "runtime/wire.c"]
        sources += [
            str(p.relative_to(HERE)) for p in [*HERE.glob("*.c"), *HERE.glob("runtime/*/*.c")]
        ]
        objects = [source.replace("/", "-") + ".o" for source in sources]
        commands = [[*CC, "-c", s, "-o", o] for s, o in zip(sources, objects, strict=True)]
        compiled = self.in_parallel(lambda command: self.make("programs", command), commands)
        # With an archive, a library in LDFLAGS can stand in for the runtime's loader of CUDA.
        members = [o for o, ok in zip(objects, compiled, strict=True) if ok and "runtime" in o]
        self.make("programs", ["ar", "rcs", "libkiln.a", *members])
        link = [*CC, "-rdynamic", "-pthread", "harness.c.o"]
        libraries = [*shlex.split(os.environ.get("LDFLAGS", "")), "libkiln.a", "-ldl", "-lm"]
        self.make("programs", [*link, "library_calls.c.o", *libraries, "-o", "library_calls"])
        return self.make(
            "programs", [*link, "driver.c.o", "compare.c.o", *libraries, "-o", "driver"]
        )

    def link(self, case: Path) -> None:
        name = f"{case.parent.name}/{case.name}"
        if (case / "failure").exists():
            self.ledger.record("pack", name, "failed", (case / "failure").read_text())
        if (case / "profiled.patch").exists():
            files = (case / "plain.o").read_bytes(), (case / "profiled.patch").read_bytes()
            (case / "profiled.o").write_bytes(patched(*files))
        for variant in ("plain", "profiled"):
            objects = [str(path) for path in case.glob(f"{variant}*.o")]
            command = [*CC, "-shared", "-nostdlib", *objects, "-o", str(case / f"{variant}.so")]
            if objects and self.make(name, command):
                self.models.append(f"{name}/{variant}")

    def matching(self, *patterns: str) -> list[str]:
        return sorted(m for m in self.models if any(fnmatch(m, pattern) for pattern in patterns))

    def driver(self, mode: str, models: list[str], tool: Iterable[str] = ()) -> Process:
        libraries = [f"cases/{model}.so" for model in models]
        command = [*tool, "./driver", mode, str(self.options.case_seconds), *libraries]
        return Process(command, self.environment)

    def check_batch(self, mode: str, models: list[str], deadline: float) -> None:
        """After a failure, a new process takes the models that remain."""
        while models and time.monotonic() < deadline:
            process = self.driver(mode, models)
            limit = self.options.case_seconds + 10
            while models and process.message(min(deadline, time.monotonic() + limit)):
                self.ledger.record(mode, models.pop(0), "passed", process.take_output())
            if models:
                self.ledger.record(mode, models.pop(0), "failed", process.take_output())
            process.succeeds(10)
        for model in models:
            self.ledger.record(mode, model, "skipped", "No time was left.")

    def check(self, mode: str, models: list[str], share_of_time: float) -> None:
        deadline = time.monotonic() + self.ledger.seconds_left() * share_of_time
        count = min(len(models), max(self.options.jobs, len(models) // CASES_IN_A_PROCESS))
        batches = [models[first::count] for first in range(count)]
        self.in_parallel(lambda batch: self.check_batch(mode, batch, deadline), batches)

    def measure(self, steps: list[str]) -> None:
        profiled = [f"checks/{name}/profiled" for name in EXECUTIONS] + [
            "timed/*/profiled",
            "bf16/*/profiled",
        ]
        entrants = [
            Entrant(step, model, self.driver(step, [model]))
            for step, patterns in [
                ("time", ["timed/*/plain", "bf16/*/plain"]),
                ("profile", profiled),
            ]
            if step in steps
            for model in self.matching(*patterns)
        ]
        for peer in self.peers(steps):
            groups = ["timed"] if peer in ("onnxruntime", "libraries") else ["timed", "bf16"]
            for model in self.matching(*(f"{group}/*/plain" for group in groups)):
                entrants.append(
                    Entrant(peer, model, self.start_peer(peer, model.rpartition("/")[0]))
                )
        measure(entrants, self.ledger, self.ledger.seconds_left() * 0.6)

    def start_peer(self, peer: str, case: str) -> Process:
        if peer == "libraries":
            return Process(["./library_calls", f"cases/{case}/products.txt"], self.environment)
        return Process([sys.executable, "-B", "peer.py", peer, case], PEER_ENVIRONMENT)

    def peers(self, steps: list[str]) -> list[str]:
        found = self.options.peers.split(",") if self.options.peers and "peers" in steps else []
        for peer, probe in self.probes.items():
            if probe.succeeds(min(120, self.ledger.seconds_left() / 2)):
                found.append(peer)
            else:
                self.ledger.say(f"{peer} is no peer: it is absent, or does not see the GPU")
                self.ledger.write("log.txt", probe.take_output())
        if "peers" in steps and not found:
            found.append("libraries")
        return found + ["compile"] * ("compile" in steps)

    def sanitise(self) -> None:
        program = shutil.which("compute-sanitizer", path=f"{os.environ['PATH']}:{CUDA_HOME}/bin")
        seconds = min(self.options.sanitise_seconds, self.ledger.seconds_left())
        deadline = time.monotonic() + seconds

        def attempt(work: tuple[str, str]) -> None:
            tool, model = work
            if not program or time.monotonic() > deadline:
                self.ledger.record(
                    tool, model, "skipped", "" if program else "It is not installed."
                )
                return
            flags = [f"--tool={tool}", "--error-exitcode=1", "--print-limit=5"]
            flags += ["--report-api-errors=no"]  # The libraries make some on purpose.
            flags += ["--leak-check=full"] if tool == "memcheck" else ["--kernel-name=kns=kiln_"]
            process = self.driver("check", [model], [program, *flags])
            succeeded = process.succeeds(deadline - time.monotonic())
            output = process.take_output()
            is_cut_short = time.monotonic() >= deadline and "=========     at " not in output
            verdict = "passed" if succeeded else "skipped" if is_cut_short else "failed"
            self.ledger.record(tool, model, verdict, output)

        small = self.matching("checks/*/plain")
        work = [(tool, model) for tool in ("memcheck", "racecheck") for model in small]
        work += [
            ("memcheck", model) for model in self.matching("timed/*-1/plain", "bf16/*-1/plain")
        ]
        work += [("synccheck", model) for model in small]
        work += [("memcheck", model) for model in self.matching("*models/*", "tflite/*")]
        self.in_parallel(attempt, work)

    def take(self, steps: list[str]) -> None:
        say = self.ledger.say
        # On a fresh machine, reading the peers' files is slow, and can go on beside the build.
        for peer, test in PROBES.items() if "peers" in steps and not self.options.peers else ():
            command = [sys.executable, "-c", f"import {peer}; assert {test}"]
            self.probes[peer] = Process(command, PEER_ENVIRONMENT)
        if shutil.which("nvidia-smi"):
            query = Process(["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv"])
            query.succeeds(20)
            say(query.take_output().strip().rpartition("\n")[2])
        if not self.build_programs():
            return
        patterns = [p if "/" in p else p + "/*" for p in self.options.only or ["*"]]
        cases = sorted(HERE.glob("cases/*/*"))
        self.in_parallel(self.link, [c for c in cases if any(c.match(p) for p in patterns)])
        say(f"linked {len(self.models)} models")
        if "check" in steps:
            self.check("check", self.matching("*"), 0.4)
            say(f"checked, and {len(self.ledger.failures)} failed so far")
        for step in [step for step in ("threads", "captures") if step in steps]:
            names = ("batch_norms", "nested_loops", "products*", "convolutions*")
            patterns = [f"checks/{name}/*" for name in names]
            self.check(step, self.matching(*patterns, "timed/lstm-1/plain"), 0.2)
            say(f"checked {step}")
        self.ledger.summary()
        if {"profile", "time", "peers", "compile"} & {*steps}:
            self.measure(steps)
            say("measured")
        if "sanitise" in steps:
            self.sanitise()
            say("sanitised")


def main() -> None:
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    add = parser.add_argument
    add("steps", nargs="*", help=f"of {', '.join(STEPS)}. The default is all but the last")
    add("--only", action="append", help="cases, as in timed/lstm-*, or a whole group")
    add("--peers", help=f"of {','.join(PROBES)},libraries. The default is what sees the GPU")
    add("--out", type=Path, default=HERE / "results", help="the folder for logs and profiles")
    add("--seconds", type=float, default=540, help="the limit for the whole run")
    add("--case_seconds", type=int, default=60, help="the limit for one case")
    add("--sanitise_seconds", type=float, default=45, help="the limit for that step")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="processes at once")
    options = parser.parse_intermixed_args()
    if unknown := set(options.steps) - set(STEPS):
        parser.error(f"no step is called {' or '.join(unknown)}")
    run = Run(options)
    try:
        run.take(options.steps or USUAL_STEPS)
    finally:
        print(run.ledger.summary())
    sys.exit(1 if run.ledger.failures or not run.models else 0)


if __name__ == "__main__":
    main()
