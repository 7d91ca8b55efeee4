"""usage: export.py KILN BUNDLE [KILN_FLAG...]

Writes each model's folder: its objects for a GPU, its arguments, and its results on this CPU.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax_ops
import numpy as np
from checks import CHECKS
from models import MODELS, Weights

jax.config.update("jax_embedded_constants_max_bytes", sys.maxsize)  # Weights stay weights.

# It has the three batch norms, which JAX does not write.
BATCH_NORMS = Path(__file__).resolve().parents[2] / "tests/cuda/network.hlo"
BATCH_NORM_SHAPES = [(2, 3, 3, 2), (3, 1, 2, 2), (6, 6)]

Shapes = list[tuple[int, ...]]


def kiln(folder: Path, *arguments: str | Path) -> None:
    subprocess.run([sys.argv[1], *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL)


def export_graph(folder: Path, graph: Path, shapes: Shapes, scratch: Path) -> None:
    folder.mkdir(parents=True)
    random, inputs = np.random.default_rng(0), []
    for i, shape in enumerate(shapes):
        value = random.normal(size=shape).astype(np.float32)
        value.tofile(folder / f"arg{i}.bin")
        inputs.append(scratch / f"arg{i}.npy")
        np.save(inputs[-1], value)
    kiln(scratch, "run", f"--graph={graph}", f"--out_dir={folder.name}", *inputs)
    for result in (scratch / folder.name).iterdir():
        np.load(result).tofile(folder / f"{result.stem}.bin")
    flags = [f"--graph={graph}", "--device=cuda", "--cpp_class=Model", "--out_header=gpu_model.h"]
    for variant, extra in {"plain": [], "profiled": ["--xla_hlo_profile"]}.items():
        (folder / variant).mkdir()
        kiln(folder / variant, "compile", *flags, *extra, *sys.argv[3:])


def export(folder: Path, function: Callable[..., Any], shapes: Shapes, scratch: Path) -> None:
    arguments = [jax.ShapeDtypeStruct(shape, np.float32) for shape in shapes]
    graph = scratch / "graph.mlir"
    graph.write_text(jax.jit(function).lower(*arguments).as_text())
    export_graph(folder, graph, shapes, scratch)


def main() -> None:
    checked, timed = Path(sys.argv[2], "checked"), Path(sys.argv[2], "timed")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        export_graph(checked / "batch_norms", BATCH_NORMS, BATCH_NORM_SHAPES, scratch)
        with jax.enable_x64():
            for check in CHECKS:
                export(checked / check.__name__, check, list(check.__defaults__ or ()), scratch)
        for model, (build, shape) in MODELS.items():
            export(timed / model, build(jax_ops, Weights()), [shape], scratch)


if __name__ == "__main__":
    main()
