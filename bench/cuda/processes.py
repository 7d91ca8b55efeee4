"""Processes with time limits, for the bundle."""

import contextlib
import os
import queue
import signal
import subprocess
import threading
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent


class Process:
    """Its lines that begin with @ are messages, and the others are its output."""

    def __init__(self, command: list[str], environment: dict[str, str] | None = None) -> None:
        self.output: list[str] = []
        self.lines: queue.Queue[str | None] = queue.Queue()
        self.has_ended = False
        self.child = subprocess.Popen(
            ["env", *command],  # So that a missing program fails as any other does.
            cwd=HERE,
            env=os.environ | (environment or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            process_group=0,  # So that what it starts is stopped with it.
        )
        threading.Thread(target=self.read, daemon=True).start()

    def read(self) -> None:
        for line in self.child.stdout or ():
            self.lines.put(line)
        self.child.wait()
        self.lines.put(None)

    def message(self, deadline: float) -> str | None:
        """The next one, or None if it has ended. At the deadline it is stopped."""
        while not self.has_ended:
            try:
                line = self.lines.get(timeout=max(deadline - time.monotonic(), 0))
            except queue.Empty:
                self.output.append("It was stopped at its time limit.\n")
                self.stop()
                break
            if line is None:
                self.has_ended = True
                if self.child.returncode < 0:
                    self.output.append(f"{signal.strsignal(-self.child.returncode)}\n")
            elif line.startswith("@"):
                return line[1:].strip()
            else:
                self.output.append(line)
        return None

    def take_output(self) -> str:
        text, self.output = "".join(self.output), []
        return text

    def proceed(self) -> None:
        with contextlib.suppress(BrokenPipeError):
            os.write(self.child.stdin.fileno(), b"\n")  # type: ignore[union-attr]

    def close_input(self) -> None:
        self.child.stdin.close()  # type: ignore[union-attr]

    def stop(self) -> None:
        self.has_ended = True
        self.close_input()
        with contextlib.suppress(ProcessLookupError):
            if self.child.returncode is None:
                os.killpg(self.child.pid, signal.SIGKILL)

    def succeeds(self, seconds: float) -> bool:
        self.close_input()
        deadline = time.monotonic() + seconds
        while self.message(deadline) is not None:
            pass
        return self.child.returncode == 0
