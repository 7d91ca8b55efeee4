"""Runs a group of conformance cases, and fails unless exactly the expected ones fail.

Flags that it does not know go to the group's runner, such as --flag=--target_cpu=native.
"""

import argparse
import random
import re
import subprocess
import sys
import tarfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
EXPECTED = HERE / "expected-refusals"


def cases_of(conformance: Path, group: str) -> list[str]:
    if group == "stablehlo":
        with tarfile.open(conformance / "stablehlo.tar.xz") as archive:
            names = [Path(name).stem for name in archive.getnames() if name.endswith(".mlir")]
    else:
        names = [path.parent.name for path in conformance.glob(f"cases/{group}/*/values.npz")]
    return sorted(f"{group}/{name}" for name in names)


def runner_of(conformance: Path, group: str, prefix: Path) -> list[str | Path]:
    if group == "stablehlo":
        script = HERE.parent / "stablehlo/archive.py"
        return [sys.executable, script, prefix / "bin/kiln", conformance / "stablehlo.tar.xz"]
    return [sys.executable, conformance / "run", prefix]


def expected_refusals(group: str) -> set[str]:
    return {line for line in EXPECTED.read_text().splitlines() if line.startswith(f"{group}/")}


def surprises_in(output: str, cases: list[str], expected: set[str]) -> list[str]:
    """The runner prints a line for each case that does not pass, and then its totals."""
    lines = re.findall(r"^(refused|wrong|crash)\t([^\t]+)\t", output, re.MULTILINE)
    if not re.search(rf"^{len(cases)} cases: {len(cases) - len(lines)} pass", output, re.MULTILINE):
        return [f"the runner did not account for all {len(cases)} cases"]
    verdicts = dict.fromkeys(cases, "pass") | {case: verdict for verdict, case in lines}
    surprises = []
    for case, verdict in verdicts.items():
        if verdict == "pass" and case in expected:
            surprises.append(f"{case} now passes: take it out of {EXPECTED}")
        elif verdict != "pass" and not (verdict == "refused" and case in expected):
            surprises.append(f"{case}: {verdict}, which is not expected")
    return surprises


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("conformance", type=Path, help="the folder of the cases")
    parser.add_argument("prefix", type=Path, help="where kiln is installed")
    parser.add_argument("group", help="a folder of cases/, or stablehlo")
    parser.add_argument("--sample", type=int, help="runs only so many cases")
    parser.add_argument("--seed", help="chooses the sample; the default is the commit's hash")
    arguments, flags = parser.parse_known_args()
    cases = cases_of(arguments.conformance, arguments.group)
    if not cases:
        sys.exit(f"{arguments.conformance} has no cases of {arguments.group}")
    expected = expected_refusals(arguments.group)
    surprises = [f"{case} is in {EXPECTED}, but is no case" for case in sorted(expected - {*cases})]
    if arguments.sample:
        commit = ["git", "rev-parse", "HEAD"]
        seed = arguments.seed or subprocess.check_output(commit, cwd=HERE, text=True).strip()
        print(f"A sample of the {len(cases)} cases, chosen by --seed={seed}", flush=True)
        cases = sorted(random.Random(seed).sample(cases, min(arguments.sample, len(cases))))
    runner = runner_of(arguments.conformance, arguments.group, arguments.prefix)
    done = subprocess.run([*runner, *cases, *flags], stdout=subprocess.PIPE, text=True, check=False)
    print(done.stdout, end="", flush=True)
    surprises += surprises_in(done.stdout, cases, expected)
    sys.exit("\n".join(surprises) or 0)


if __name__ == "__main__":
    main()
