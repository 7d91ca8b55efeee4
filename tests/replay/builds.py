"""Finds or builds the compiler that a word of the command line names."""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "kiln/replay")
KILN = "//compiler/cli:kiln"


def build(checkout: Path, label: str) -> Path:
    command = ["tools/bazel", "build", "--show_result=0", label]
    if subprocess.run(command, cwd=checkout, check=False).returncode != 0:
        sys.exit(f"replay: {label} does not build in {checkout}")
    return checkout / "bazel-bin" / label.removeprefix("//").replace(":", "/")


def build_tree(tree: str) -> Path:
    """Every commit is built in the same folder, so that Bazel rebuilds only what differs."""
    kiln, checkout = CACHE / f"kiln-{tree}", CACHE / "checkout"
    with open(CACHE / "checkout.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not kiln.exists():
            shutil.rmtree(checkout, ignore_errors=True)
            checkout.mkdir()
            files = subprocess.check_output(["git", "archive", tree], cwd=ROOT)
            subprocess.run(["tar", "--extract"], input=files, cwd=checkout, check=True)
            try:
                Path(shutil.copy(build(checkout, KILN), kiln.with_suffix(".part"))).rename(kiln)
            finally:
                subprocess.run(["tools/bazel", "shutdown"], cwd=checkout, check=False)
    return kiln


def find_compiler(word: str) -> Path:
    path = Path(word).resolve()
    for program in (path, path / "bin/kiln"):
        if program.is_file():
            return program
    if (path / "tools/bazel").is_file():
        return build(path, KILN)
    command = ["git", "rev-parse", "--verify", "--quiet", "--end-of-options", word + "^{tree}"]
    tree = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False).stdout
    if not tree:
        sys.exit(f"replay: {word} is not a kiln program, an installation, a checkout or a commit")
    return build_tree(tree.strip())
