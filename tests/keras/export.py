"""Saves the models of models.py with TensorFlow's results, for check.py.

usage: export.py DIRECTORY [MODEL...]

DIRECTORY/MODEL gets saved_model/, inputs.npz and outputs.npz. The arrays are named by signature
key, and their first dimension is the step.
"""

import os
import sys
from collections.abc import Callable
from pathlib import Path

os.environ.update(TF_ENABLE_ONEDNN_OPTS="0", TF_CPP_MIN_LOG_LEVEL="3")
os.environ.setdefault("KERAS_BACKEND", "tensorflow")
sys.dont_write_bytecode = True

import keras
import numpy as np
import tensorflow as tf
from models import MODELS, Example, Step

Builder = Callable[[np.random.Generator], Example]


def save_steps(path: Path, steps: list[Step]) -> None:
    np.savez(path, **{key: np.stack([step[key] for step in steps]) for key in steps[0]})


def export(build: Builder, directory: Path) -> None:
    keras.backend.clear_session()
    keras.utils.set_random_seed(1)
    example = build(np.random.default_rng(1))
    saved_model = str(directory / "saved_model")
    example.save(saved_model)
    loaded = tf.saved_model.load(saved_model)
    serve = loaded.signatures["serving_default"]
    outputs = [serve(**{key: tf.constant(x) for key, x in step.items()}) for step in example.steps]
    save_steps(directory / "inputs.npz", example.steps)
    save_steps(directory / "outputs.npz", outputs)


def main(models: dict[str, Builder]) -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for name in sys.argv[2:] or models:
        export(models[name], Path(sys.argv[1]) / name)
        print("exported", name, flush=True)


if __name__ == "__main__":
    main(MODELS)
