"""Writes data/keras: a SavedModel from Keras on JAX, for two platforms and any batch size.

usage: tools/jax2tf-python tests/stablehlo/make_keras_fixture.py
"""

import os
import shutil
from pathlib import Path

os.environ["KERAS_BACKEND"] = "jax"

import jax
import keras
import numpy as np

jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
jax.config.update("jax_traceback_in_locations_limit", 1)

FOLDER = Path(__file__).resolve().parent / "data" / "keras"

x = keras.Input((2,), name="x")
y = keras.layers.BatchNormalization(epsilon=0, center=False, scale=False)(x)
model = keras.Model(x, keras.layers.Dense(2, use_bias=False)(y))
mean, variance, kernel = [1, 2], [4, 16], [[1, 2], [3, 4]]
model.set_weights([np.float32(values) for values in (mean, variance, kernel)])
shutil.rmtree(FOLDER, ignore_errors=True)
options = {"native_serialization_platforms": ["cuda", "cpu"]}
model.export(str(FOLDER), verbose=False, jax2tf_kwargs=options)
(FOLDER / "fingerprint.pb").unlink()
