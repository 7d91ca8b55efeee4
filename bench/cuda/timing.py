"""Measures with the GPU free of other work.

All the processes prepare at once, each until it says @ready. Then one at a time is sent a line,
and measures until it says @done. They end together, when their input is closed.
"""

import time
from dataclasses import dataclass

import profiles
from ledger import Ledger
from processes import Process

TURN_SECONDS = 60


@dataclass
class Entrant:
    step: str  # profile, time or a peer's name
    case: str
    process: Process


def take_turn(entrant: Entrant, ledger: Ledger) -> None:
    process, name = entrant.process, entrant.case.split("/")[1]
    name += " bf16" if entrant.case.startswith("bf16/") else ""
    ledger.write("log.txt", process.take_output())
    process.proceed()
    deadline = time.monotonic() + min(TURN_SECONDS, ledger.seconds_left())
    faults = []
    while (message := process.message(deadline)) not in ("done", None):
        kind, _, rest = str(message).partition(" ")
        if kind == "time":
            microseconds, _, contestant = rest.partition(" ")
            ledger.times[name][contestant] = float(microseconds)
            ledger.write("log.txt", f"{name}: {contestant} takes {microseconds} us")
        else:
            faults.append(rest)
    output = process.take_output()
    if message and entrant.step == "profile":
        ledger.write("profiles.txt", f"== {entrant.case}, {profiles.RUNS} runs\n{output}")
        faults, output = profiles.faults(name, output), ""
    verdict = "passed" if message and not faults else "failed"
    ledger.record(entrant.step, entrant.case, verdict, output + "\n".join(faults))


def measure(entrants: list[Entrant], ledger: Ledger, seconds_to_prepare: float) -> None:
    deadline, ready = time.monotonic() + seconds_to_prepare, []
    try:
        for entrant in entrants:
            if entrant.process.message(deadline) == "ready":
                ready.append(entrant)
            else:
                ledger.record(entrant.step, entrant.case, "failed", entrant.process.take_output())
        ledger.say(f"{len(ready)} of {len(entrants)} processes are ready to measure")
        for entrant in ready:
            if ledger.seconds_left() > 1:
                take_turn(entrant, ledger)
                ledger.summary()
            else:
                ledger.record(entrant.step, entrant.case, "skipped", "No time was left.")
    finally:
        for entrant in entrants:
            entrant.process.stop()
