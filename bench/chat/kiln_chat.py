"""Builds examples/chat with its own Makefile, at one width, and measures it."""

import array
import pathlib
import shutil
import sys
import time

import common
from common import Speed, run

EXAMPLE = common.ROOT / "examples" / "chat"
EXPORT = common.MODEL.parent


def make(folder: pathlib.Path, prefix: pathlib.Path, *words: str) -> None:
    environment = ["env", f"PKG_CONFIG_PATH={prefix}/lib/pkgconfig"]
    run(
        *environment,
        "make",
        "-f",
        EXAMPLE / "Makefile",
        f"PYTHON={sys.executable}",
        *words,
        cwd=folder,
    )


def export(prefix: pathlib.Path) -> None:
    EXPORT.mkdir(parents=True, exist_ok=True)
    make(EXPORT, prefix, "vocabulary.o")


class Build:
    def __init__(self, prefix: pathlib.Path, width: str, flags: list[str]) -> None:
        self.folder = common.WORK / width
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(EXPORT, self.folder, symlinks=True)
        began = time.perf_counter()
        make(self.folder, prefix, "llama.o", f"WIDTH={width}", f"KILN_FLAGS={' '.join(flags)}")
        self.compile_seconds = time.perf_counter() - began
        self.weight_bytes = (self.folder / "llama.weights").stat().st_size
        make(self.folder, prefix, "chat")
        sources = [common.ROOT / "bench/chat/measure.c", EXAMPLE / "decoder.c", "llama.o"]
        paths = ["-I.", f"-I{common.ROOT}", f"-I{prefix}/include", f"-L{prefix}/lib"]
        run(
            "cc", "-O2", *sources, *paths, "-lkiln", "-lm", "-pthread", "-omeasure", cwd=self.folder
        )

    def measure(self, threads: int, *words: object, given: bytes = b"") -> list[float]:
        output = run("./measure", threads, *words, threads=threads, cwd=self.folder, given=given)
        return [float(word) for word in output.split()]

    def speed(self, threads: int) -> Speed:
        sizes = common.PROMPT_TOKENS, common.DECODED_TOKENS, common.REPEATS
        return Speed(*self.measure(threads, "speed", *sizes))

    def perplexity(self, tokens: list[int], threads: int) -> float:
        given = array.array("i", tokens).tobytes()
        return self.measure(threads, "perplexity", common.CHUNK_TOKENS, given=given)[0]

    def seconds_to_first_token(self, threads: int) -> float:
        flags = [
            f"--threads={threads}",
            "--tokens=1",
            "--temperature=0",
            f"--system={common.SYSTEM}",
        ]
        return common.seconds_to_first_byte(
            "./chat", *flags, common.MESSAGE, threads=threads, cwd=self.folder
        )
