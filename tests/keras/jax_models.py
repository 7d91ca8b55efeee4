"""Saves models from Keras on JAX and from jax2tf, with TensorFlow's results, as export.py does.

usage: tools/jax2tf-python tests/keras/jax_models.py DIRECTORY [MODEL...]
"""

import os

os.environ["KERAS_BACKEND"] = "jax"

import export
import jax
import jax.numpy as jnp
import keras
import models
import numpy as np
import tensorflow as tf
from jax.experimental import jax2tf


def platforms(rng: np.random.Generator) -> models.Example:
    """Has a GPU's own calls in one branch, and shapes that depend on a symbolic size."""

    def layer(a: jax.Array, x: jax.Array) -> jax.Array:
        y = x @ jax.lax.platform_dependent(a, cpu=jnp.tanh, cuda=jnp.linalg.inv)
        return jnp.concatenate([y, y[::-1]]).reshape(-1) / x.shape[0]

    converted = jax2tf.convert(
        layer, polymorphic_shapes=[None, "b, 4"], native_serialization_platforms=["cuda", "cpu"]
    )
    module = tf.Module()
    module.a = tf.Variable(models.normal(rng, 4, 4))
    module.serve = tf.function(
        lambda x: converted(module.a, x), [tf.TensorSpec((None, 4))], autograph=False
    )
    return models.Example(
        lambda path: tf.saved_model.save(module, path), [{"x": models.normal(rng, 3, 4)}]
    )


if __name__ == "__main__":
    assert keras.backend.backend() == "jax"
    chosen = ["unet", "lstm", "bidirectional_gru", "transformer"]
    export.main({"platforms": platforms} | {name: models.MODELS[name] for name in chosen})
