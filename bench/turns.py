"""Times contestants in turn, each in a process that is stopped while another runs.

Their thread pools spin when idle, and taking turns gives all of them the same neighbours.
"""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

TURN_SECONDS = 0.02
SAMPLE_SECONDS = 0.002  # Far above the clock's step.

# Loads and checks a model, and returns a function from a count of runs to their seconds.
Preparation = Callable[..., Callable[[int], float]]


def lower_decile(samples: list[float]) -> float:
    """Other tenants of the machine only ever add time, and the least sample may be a fluke."""
    return sorted(samples)[len(samples) // 10]


def serve(connection: Connection, prepare: Preparation, arguments: tuple[Any, ...]) -> None:
    try:
        seconds_for = prepare(*arguments)
    except Exception as error:  # Each runtime has errors of its own.
        connection.send(str(error))
        return
    count = 1
    while seconds_for(count) < SAMPLE_SECONDS:
        count *= 2
    connection.send(None)
    while connection.recv():
        seconds_for(count)  # Fills the caches and wakes the threads.
        samples = [seconds_for(count)]
        while sum(samples) < TURN_SECONDS:
            samples.append(seconds_for(count))
        connection.send([seconds / count for seconds in samples])


class Contestant:
    def __init__(self, prepare: Preparation, *arguments: Any) -> None:
        context = multiprocessing.get_context("spawn")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(theirs, prepare, arguments))
        self.process.start()
        theirs.close()
        self.name = str(arguments[:3])
        self.samples: list[float] = []
        try:
            self.failure: str | None = self.connection.recv()
        except EOFError:
            self.failure = "it crashed"
        if self.failure is not None:
            print(f"{self.name}: {self.failure}", file=sys.stderr)
        self.signal(signal.SIGSTOP)

    def signal(self, number: int) -> None:
        if self.process.is_alive() and self.process.pid is not None:
            os.kill(self.process.pid, number)

    def take_turn(self) -> None:
        if self.failure is not None:
            return
        self.signal(signal.SIGCONT)
        try:
            self.connection.send(True)
            self.samples += self.connection.recv()
        except (EOFError, ConnectionError):
            self.failure, self.samples = "it crashed", []
            print(f"{self.name}: {self.failure}", file=sys.stderr)
        self.signal(signal.SIGSTOP)

    def dismiss(self) -> None:
        self.process.kill()
        self.process.join()
