"""Installs llama.cpp, makes its model files and measures it with its own programs."""

import hashlib
import json
import pathlib
import re
import sys

import common
import gguf
import make_gguf
from common import Speed, run

VERSION = "9222"
FILE_TYPES = {"bf16": "BF16", "int8": "Q8_0", "int4": "Q4_0"}


def install() -> pathlib.Path:
    prefix = common.CACHE / "llama.cpp"
    if not list(prefix.glob(f"conda-meta/llama.cpp-{VERSION}-*")):
        print(f"kiln: installing llama.cpp {VERSION} into {prefix}", file=sys.stderr)
        channel = ["--override-channels", "--channel=conda-forge"]
        run(
            "micromamba",
            "create",
            "--yes",
            f"--prefix={prefix}",
            *channel,
            f"llama.cpp={VERSION}=cpu*",
        )
    return prefix / "bin"


def model_file(width: str) -> pathlib.Path:
    path = common.WORK / f"{FILE_TYPES[width]}.gguf"
    if not path.exists():
        partial = path.with_suffix(".partial")
        if width == "bf16":
            make_gguf.write(common.MODEL, partial)
        else:
            run(install() / "llama-quantize", model_file("bf16"), partial, FILE_TYPES[width])
        partial.rename(path)
    return path


def weight_bytes(width: str) -> int:
    return sum(int(tensor.n_bytes) for tensor in gguf.GGUFReader(model_file(width)).tensors)


def tokens_of_text() -> list[int]:
    flags = ["--file", common.TEXT, "--ids", "--log-disable"]
    return list(json.loads(run(install() / "llama-tokenize", "-m", model_file("bf16"), *flags)))


class Build:
    """A folder of llama.cpp's programs."""

    def __init__(self, name: str, programs: pathlib.Path) -> None:
        self.name, self.programs = name, programs

    def command(self, program: str, width: str, threads: int) -> list[object]:
        return [self.programs / f"llama-{program}", "-m", model_file(width), "-t", threads]

    def first_token_command(self, width: str, threads: int) -> list[object]:
        turns = [("system", common.SYSTEM), ("user", common.MESSAGE)]
        prompt = "".join(f"<|im_start|>{role}\n{text}<|im_end|>\n" for role, text in turns)
        return [
            *self.command("completion", width, threads),
            *("-p", prompt + "<|im_start|>assistant\n", "-n", 1, "-c", 2048, "--temp", 0),
            *("-no-cnv", "--no-warmup", "--no-display-prompt", "--fit", "off"),
        ]

    def features(self, width: str) -> str:
        """The instruction sets that it was compiled for."""
        log = run(*self.first_token_command(width, 1), with_log=True)
        return " ".join(re.findall(r"(\w+) = 1 \|", log.partition("CPU :")[2].partition("\n")[0]))

    def seconds_to_first_token(self, width: str, threads: int) -> float:
        command = self.first_token_command(width, threads)
        return common.seconds_to_first_byte(*command, threads=threads)

    def speed(self, width: str, threads: int) -> Speed:
        """The better of flash attention and plain attention, for each of the two figures."""
        sizes = ["-p", common.PROMPT_TOKENS, "-n", common.DECODED_TOKENS, "-r", common.REPEATS]
        command = [*self.command("bench", width, threads), *sizes, "-fa", "0,1", "-o", "json"]
        tests = json.loads(run(*command, threads=threads))
        return Speed(
            *(max(max(t["samples_ts"]) for t in tests if t[k]) for k in ("n_prompt", "n_gen"))
        )

    def perplexity(self, width: str, threads: int) -> float:
        """It depends only on the program, the model and the text, so it is kept."""
        program = self.programs / "llama-perplexity"
        stamps = [(p, p.stat().st_mtime_ns) for p in (program, model_file(width))]
        key = hashlib.sha256(f"{stamps}{common.CHUNK_TOKENS}".encode() + common.TEXT.read_bytes())
        kept = common.WORK / f"perplexity-{key.hexdigest()[:16]}"
        if not kept.exists():
            flags = ["-f", common.TEXT, "-c", common.CHUNK_TOKENS]
            log = run(
                *self.command("perplexity", width, threads), *flags, threads=threads, with_log=True
            )
            kept.write_text(re.findall(r"Final estimate: PPL = ([\d.]+)", log)[0])
        return float(kept.read_text())
