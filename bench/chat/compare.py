"""Compares examples/chat with llama.cpp, on SmolLM2-135M-Instruct, and prints Markdown tables."""

import argparse
import itertools
import os
import pathlib
import subprocess
import sys
from collections.abc import Callable, Iterable

import common
import kiln_chat
import llama_cpp
from common import best_of, run

PARTS = ["speed", "start", "perplexity", "greedy"]
Builds = dict[str, kiln_chat.Build]
Peers = list[llama_cpp.Build]


def print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    print_row(columns)
    print("|---" * len(columns) + "|")


def peer_columns(peers: Peers, comparison: str) -> list[str]:
    return [column for peer in peers for column in (peer.name, comparison)]


def beside(ours: float, theirs: Iterable[float], digits: int) -> list[str]:
    cells = [cell for x in theirs for cell in (f"{x:.{digits}f}", f"{ours / x:.{max(digits, 2)}f}")]
    return [f"{ours:.{digits}f}", *cells]


def build_all(options: argparse.Namespace) -> Builds:
    print_heading("Compiling", "Weights", "Seconds", "Bytes", "Stored bytes", "Ratio", "Stored as")
    builds = {}
    for width in options.widths:
        build = builds[width] = kiln_chat.Build(options.kiln, width, options.flag)
        if width == "bf16":
            stored, name = (common.MODEL / "model.safetensors").stat().st_size, "safetensors"
        else:
            stored, name = llama_cpp.weight_bytes(width), llama_cpp.FILE_TYPES[width]
        sizes = [f"{build.weight_bytes:,}", f"{stored:,}", f"{build.weight_bytes / stored:.3f}"]
        print_row([width, f"{build.compile_seconds:.1f}", *sizes, name])
    return builds


def compare_speed(builds: Builds, peers: Peers, options: argparse.Namespace) -> None:
    bandwidth = common.WORK / "bandwidth"
    source = common.ROOT / "bench/chat/bandwidth.c"
    run("cc", "-O3", "-march=native", "-pthread", f"-I{common.ROOT}", source, "-o", bandwidth)
    columns = ["Weights", "Threads", "kiln", *peer_columns(peers, "Ratio")]
    title = f"Decoding {common.DECODED_TOKENS} tokens, in tokens a second"
    print_heading(title, *columns, "Memory, GB/s", "kiln's share")
    prompt_rows = []
    for (width, build), threads in itertools.product(builds.items(), options.threads):
        turns, rate = [], 0.0
        for _ in range(options.turns):
            rate = max(rate, float(run(bandwidth, threads, threads=threads)))
            turns.append([build.speed(threads), *(peer.speed(width, threads) for peer in peers)])
        ours, *theirs = (best_of(speeds) for speeds in zip(*turns, strict=True))
        memory = [f"{rate / 1e9:.1f}", f"{ours.decoding * build.weight_bytes / rate:.0%}"]
        print_row(
            [width, threads, *beside(ours.decoding, (s.decoding for s in theirs), 1), *memory]
        )
        prompt_rows.append([width, threads, *beside(ours.prompt, (s.prompt for s in theirs), 0)])
    print_heading(
        f"Reading a prompt of {common.PROMPT_TOKENS} tokens, in tokens a second", *columns
    )
    for row in prompt_rows:
        print_row(row)


def compare_start(builds: Builds, peers: Peers, options: argparse.Namespace) -> None:
    title = "From starting the process to the first token of a short chat, in milliseconds"
    print_heading(title, "Weights", "Threads", "kiln", *peer_columns(peers, "Ratio"))
    for (width, build), threads in itertools.product(builds.items(), options.threads):
        turns = [
            [
                build.seconds_to_first_token(threads),
                *(peer.seconds_to_first_token(width, threads) for peer in peers),
            ]
            for _ in range(options.turns)
        ]
        ours, *theirs = (1000 * min(seconds) for seconds in zip(*turns, strict=True))
        print_row([width, threads, *beside(ours, theirs, 0)])


def compare_perplexity(builds: Builds, peers: Peers, options: argparse.Namespace) -> None:
    title = f"Perplexity on {common.TEXT.name}, in chunks of {common.CHUNK_TOKENS} tokens"
    print_heading(title, "Weights", "kiln", *peer_columns(peers, "Ratio"))
    tokens, threads = llama_cpp.tokens_of_text(), max(options.threads)
    for width, build in builds.items():
        theirs = [peer.perplexity(width, threads) for peer in peers]
        print_row([width, *beside(build.perplexity(tokens, threads), theirs, 3)])


def greedy_tokens_match(build: kiln_chat.Build) -> bool:
    print("\nWith bf16 weights, beside transformers in f32\n", flush=True)
    check = [common.ROOT / "tools/torch-python", common.ROOT / "tests/chat/check.py", build.folder]
    return subprocess.run(check, check=False).returncode == 0


def some_of(choices: list[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        if not set(text.split(",")) <= set(choices):
            raise argparse.ArgumentTypeError(f"the choices are {','.join(choices)}")
        return text.split(",")

    return parse


def parse_options() -> argparse.Namespace:
    def folder(text: str) -> pathlib.Path:
        return pathlib.Path(text).resolve()

    parser = argparse.ArgumentParser(prog="bench/run chat", description=__doc__)
    widths = list(llama_cpp.FILE_TYPES)
    cores = [str(i + 1) for i in range(len(os.sched_getaffinity(0)))]
    add = parser.add_argument
    add("--widths", type=some_of(widths), default=widths, help=f"some of {','.join(widths)}")
    add("--parts", type=some_of(PARTS), default=PARTS, help=f"some of {','.join(PARTS)}")
    add("--threads", type=some_of(cores), default=cores[:2], help="counts of threads, as in 1,2")
    add("--turns", type=int, default=3, help="how often each is timed; the best counts")
    add("--flag", action="append", default=[], help="one more flag for kiln compile")
    add("--kiln", type=folder, metavar="PREFIX", help="an installation, instead of this checkout")
    add("--llama_cpp", type=folder, metavar="DIR", help="the programs of a second build of it")
    add("--no_conda", action="store_true", help="leave out conda-forge's build of llama.cpp")
    options = parser.parse_args()
    options.threads = [int(count) for count in options.threads]
    return options


def main() -> None:
    options = parse_options()
    if options.kiln is None:
        options.kiln = common.CACHE / "bench" / ".kiln"
        subprocess.run([common.ROOT / "tools/install", options.kiln], check=True)
    kiln_chat.export(options.kiln)
    peers = [] if options.no_conda else [llama_cpp.Build("llama.cpp", llama_cpp.install())]
    if options.llama_cpp:
        peers.append(llama_cpp.Build("Other llama.cpp", options.llama_cpp))
    for peer in peers:
        print(f"{peer.name} is in {peer.programs}, and uses {peer.features(options.widths[0])}.")
    builds = build_all(options)
    if "speed" in options.parts:
        compare_speed(builds, peers, options)
    if "start" in options.parts:
        compare_start(builds, peers, options)
    if "perplexity" in options.parts:
        compare_perplexity(builds, peers, options)
    if "greedy" in options.parts and "bf16" in builds and not greedy_tokens_match(builds["bf16"]):
        sys.exit(1)


if __name__ == "__main__":
    main()
