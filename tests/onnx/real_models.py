"""Exports real networks with both of PyTorch's exporters, and compares kiln with ONNX Runtime.

usage: tools/torch-python real_models.py KILN [MODEL...]

The exports are kept with the benchmark's. A model whose weights cannot be downloaded is skipped.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench"))
import torch_models

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "kiln/bench"
TOLERANCE = 1e-4  # Of a value's magnitude plus its tensor's largest.
MODELS = [*torch_models.MODELS, "shufflenet_v2_x1_0", "swin_t"]


def largest_error(kiln, model):
    inputs = sorted(model.parent.glob("input_*.npy"))
    with tempfile.TemporaryDirectory() as out:
        flags = [f"--graph={model}", "--target_cpu=native", f"--out_dir={out}"]
        subprocess.run([kiln, "run", *flags, *inputs], check=True, stdout=subprocess.DEVNULL)
        errors = []
        for number, path in enumerate(sorted(model.parent.glob("expected_*.npy"))):
            want, got = np.load(path), np.load(f"{out}/result{number}.npy")
            errors.append(np.max(np.abs(got - want) / (np.abs(want) + np.abs(want).max())))
    return np.max(errors)


def main():
    failed = False
    for name in sys.argv[2:] or MODELS:
        try:
            torch_models.export(CACHE / name)
        except OSError as error:
            print(f"SKIPPED {name}, which cannot be downloaded: {error}")
            continue
        for file in torch_models.EXPORTS:
            error = largest_error(sys.argv[1], CACHE / name / file)
            passes = error <= TOLERANCE
            failed |= not passes
            print(f"{'pass' if passes else 'WRONG'} {name}/{file}: {error:.1e}", flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main()
