"""What a run of the bundle found. Its files are written as it goes, in case it is stopped."""

import threading
import time
from collections import Counter, defaultdict
from pathlib import Path

FAILURES_SHOWN = 25


class Ledger:
    def __init__(self, folder: Path, seconds: float) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.lock = folder, threading.Lock()
        self.start, self.seconds = time.monotonic(), seconds
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self.failures: list[str] = []
        self.times: dict[str, dict[str, float]] = defaultdict(dict)
        for name in ("log.txt", "profiles.txt"):
            (folder / name).write_text("")

    def seconds_left(self) -> float:
        return self.start + self.seconds - time.monotonic()

    def write(self, file: str, text: str) -> None:
        with self.lock, open(self.folder / file, "a", encoding="utf-8") as stream:
            stream.write(text.rstrip("\n") + "\n")

    def say(self, text: str) -> None:
        line = f"[{time.monotonic() - self.start:3.0f} s] {text}"
        print(line, flush=True)
        self.write("log.txt", line)

    def record(self, step: str, case: str, verdict: str, output: str = "") -> None:
        """A verdict is passed, failed or skipped. A case is GROUP/NAME, and may go on."""
        self.write("log.txt", f"{verdict} {step} {case}\n{output[-20_000:]}")
        with self.lock:
            self.counts[f"{step} {case.split('/')[0]}"][verdict] += 1
            if verdict == "failed":
                self.failures.append(f"FAILED {step} {case}: {' '.join(output.split())[-200:]}")

    def table_of_times(self) -> list[str]:
        lines = []
        for case, times in sorted(self.times.items()):
            peers = {name: value for name, value in times.items() if not name.startswith("kiln")}
            line = f"{case:24}" + (f"{times['kiln']:10.1f}" if "kiln" in times else " " * 10)
            if peers:
                best = min(peers, key=peers.__getitem__)
                lead = f"{peers[best] / times['kiln']:6.2f}" if "kiln" in times else " " * 6
                line += f"{lead} {peers[best]:10.1f} {best}"
            lines.append(line)
        return lines and [f"{'model-batch':24}   kiln us  lead    peer us fastest peer", *lines]

    def summary(self) -> str:
        lines = sorted(self.failures)[:FAILURES_SHOWN]
        for case, times in sorted(self.times.items()):
            lines.append(f"{case}: " + ", ".join(f"{name} {us}" for name, us in times.items()))
        lines.append(f"{'step':24} passed failed skipped")
        for step, count in sorted(self.counts.items()):
            lines.append(f"{step:24} {count['passed']:6} {count['failed']:6} {count['skipped']:7}")
        text = "\n".join([*lines, *self.table_of_times(), f"{len(self.failures)} failed"])
        (self.folder / "summary.txt").write_text(text + "\n", encoding="utf-8")
        return text
