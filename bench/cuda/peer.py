"""usage: peer.py jax|torch

Checks and times the model whose folder is the current one, as driver.c does.
"""

import importlib
import statistics
import sys
import timeit
from pathlib import Path

import numpy as np
from models import MODELS, Weights

WARM_RUNS, TIMED_RUNS = 20, 201


def main() -> None:
    ops = importlib.import_module(f"{sys.argv[1]}_ops")
    build, shape = MODELS[Path.cwd().name]
    x, want = (np.fromfile(name, np.float32) for name in ("arg0.bin", "result0.bin"))
    for name, run in ops.contestants(build(ops, Weights()), x.reshape(shape)):
        error = np.abs(ops.to_host(run()).ravel() - want).max() / np.abs(want).max()
        if not error <= 1e-4:
            raise SystemExit(f"{name}: its error is {error:.1e} of the largest value")
        seconds = timeit.repeat(run, number=1, repeat=WARM_RUNS + TIMED_RUNS)[WARM_RUNS:]
        print(f"{name}\t{1e6 * statistics.median(seconds):.1f}", flush=True)


if __name__ == "__main__":
    main()
