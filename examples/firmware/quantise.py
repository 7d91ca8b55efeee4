"""Converts the digits model to int8, and writes digits.tflite beside this file.

Needs TensorFlow. Building and running the example does not.
"""

from pathlib import Path

import numpy as np
import tensorflow as tf

HERE = Path(__file__).parent
DIGITS = HERE.parent / "digits"


def main() -> None:
    converter = tf.compat.v1.lite.TFLiteConverter.from_frozen_graph(
        str(DIGITS / "digits.pb"), ["image"], ["probabilities"]
    )
    # The ranges come from the first few of the held-out images.
    images = np.loadtxt(DIGITS / "held_out.txt", np.float32)[:32, 1:].reshape(-1, 1, 8, 8, 1)
    converter.representative_dataset = lambda: ([image] for image in images)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    (HERE / "digits.tflite").write_bytes(converter.convert())


if __name__ == "__main__":
    main()
