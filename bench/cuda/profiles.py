"""Checks that a profile from the GPU's events is whole and nests."""

import re
from dataclasses import dataclass, field

RUNS = 10  # As driver.c makes.
SLACK = 0.02  # Each count is rounded to ticks.

# For each run. A table that is not named may have any count.
EXECUTIONS = {
    "batch_norms": {"main": 1, "body": 3},
    "nested_loops": {
        "main": 1,
        "outer_condition": 31,
        "outer_body": 30,
        "inner_body": 120,
        "double": 2,
        "keep": 28,
    },
}
TIMED_OPCODES = {
    "batch_norms": ["batch-norm-training", "batch-norm-inference", "batch-norm-grad", "while"],
    "nested_loops": ["while"],
}


@dataclass
class Table:
    cycles: int = 0
    executions: int = 0
    rows: list[tuple[int, str]] = field(default_factory=list)


def read_tables(text: str) -> dict[str, Table]:
    tables: dict[str, Table] = {}
    for line in text.splitlines():
        if title := re.match(r"Execution profile for (.*): \(", line):
            table = tables[title[1]] = Table()
        elif row := re.match(r" *(\d+) cycles \(", line):
            if total := re.search(r":: \[total\].* (\d+) executions?$", line):
                table.cycles, table.executions = int(row[1]), int(total[1])
            else:
                table.rows.append((int(row[1]), line))
    return tables


def faults(case: str, text: str) -> list[str]:
    tables = read_tables(text)
    if not tables:
        return ["The profile has no table."]
    found = []
    for name, table in tables.items():
        if sum(cycles for cycles, _ in table.rows) > table.cycles * (1 + SLACK):
            found.append(f"The rows of {name} exceed its total.")
        for cycles, row in table.rows:
            called = re.findall(r"\b(?:condition|body|(?:true|false)_computation)=%([^\s,]+)", row)
            if sum(tables.get(callee, Table()).cycles for callee in called) > cycles * (1 + SLACK):
                found.append(f"In {name}, a row is shorter than its {' and '.join(called)}.")
    for name, count in EXECUTIONS.get(case, {}).items():
        if (actual := tables.get(name, Table()).executions) != count * RUNS:
            found.append(f"{name} ran {actual} times, and not {count * RUNS}.")
    entry = next(iter(tables.values()))
    for opcode in TIMED_OPCODES.get(case, []):
        if not any(cycles and f" {opcode}(" in row for cycles, row in entry.rows):
            found.append(f"No time was counted for {opcode}.")
    return found if entry.cycles else ["No time was counted."]
