"""The shared libraries that the benchmarks load."""

import ctypes
import subprocess
from pathlib import Path


def build_timing_library(folder: Path) -> None:
    flags = ["-O2", "-march=native", "-ffp-contract=fast", "-shared", "-fPIC"]
    source = Path(__file__).with_name("timing.c")
    subprocess.run(["cc", *flags, source, "-o", folder / "timing.so"], check=True)


def timing_library(folder: Path) -> ctypes.CDLL:
    library = ctypes.CDLL(str(folder / "timing.so"))
    library.seconds_for_calls.restype = library.peak_flops.restype = ctypes.c_double
    return library


def seconds_to_read(folder: Path, size: int) -> float:
    function = timing_library(folder).seconds_to_read
    function.restype = ctypes.c_double
    return float(function(ctypes.c_size_t(size)))


def link_model(prefix: Path, folder: Path, build: str) -> Path:
    """From the folder's kiln.o and the installation's whole runtime."""
    library = folder / f"kiln_{build}.so"
    runtime = ["-Wl,--whole-archive", f"{prefix}/lib/libkiln.a", "-Wl,--no-whole-archive"]
    subprocess.run(["cc", "-shared", folder / "kiln.o", *runtime, "-lm", "-o", library], check=True)
    return library
