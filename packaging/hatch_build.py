"""Puts the compiler into the wheel. tools/wheel and pip both come here, through Hatchling."""

import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompilerHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # tools/wheel sets it. Without it, the wheel is for the machine that builds it.
        manylinux = os.environ.get("KILN_MANYLINUX", "")
        self.scratch = tempfile.TemporaryDirectory()
        installation, tree = Path(self.scratch.name, "prefix"), Path(self.scratch.name, "tree")

        self.install(installation, manylinux)
        tools = {"PYTHON": sys.executable}
        if manylinux:
            tools |= {"CC": f"{manylinux}/bin/x86_64-conda-linux-gnu-gcc", "CFLAGS": ""}
        elif sys.base_prefix == "/usr":
            self.run("tools/require-packages", "python3-dev")
        self.run("python/assemble", installation, tree, **tools)

        system = "manylinux_2_28" if manylinux else "linux"
        build_data["tag"] = f"cp310-abi3-{system}_{platform.machine()}"
        build_data["pure_python"] = False
        build_data["force_include"] = {str(path): path.name for path in sorted(tree.iterdir())}
        # CMake looks here, beside a folder on the path, and so finds kiln with no flag.
        version_file = installation / "lib/cmake/kiln/kiln-config-version.cmake"
        build_data["shared_data"] = {
            "packaging/wheel-config.cmake": "share/cmake/kiln/kiln-config.cmake",
            str(version_file): f"share/cmake/kiln/{version_file.name}",
        }

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()

    def install(self, prefix: Path, manylinux: str) -> None:
        # pip deletes its copy of the source, which would strand Bazel's server and its outputs.
        is_temporary = not manylinux and not Path(self.root, "bazel-bin").exists()
        try:
            self.run("packaging/install-standalone", prefix, manylinux)
        finally:
            if is_temporary and Path(self.root, "bazel-bin").exists():
                self.run("tools/bazel", "clean", "--expunge")

    def run(self, *command: str | Path, **environment: str) -> None:
        status = subprocess.run(command, cwd=self.root, env=os.environ | environment).returncode
        if status != 0:
            sys.exit(f"kiln: {command[0]} failed, for the reason above")
