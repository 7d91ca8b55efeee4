"""Usage: frameworks.py Torch|Jax|Keras|Litert

Takes a framework's models through the installed package. The first of each is the manual's own.
"""

import os
import re
import shutil
import sys
import unittest
from pathlib import Path

import kiln
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

ROOT = Path(__file__).resolve().parents[2]
RANDOM = np.random.default_rng(0)


def normal(*shape):
    return RANDOM.standard_normal(shape, np.float32)


class FrameworkTest(unittest.TestCase):
    def run_manual(self, page, module):
        """Runs the page's first block that imports the module, and returns its variables."""
        blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
        variables = {}
        exec(next(b for b in blocks if re.search(rf"import .*\b{module}\b", b)), variables)
        return variables

    def check_path(self, model, framework):
        self.assertLess(model.verify(), 1e-4)
        timing = model.benchmark(seconds=0.05)
        self.assertEqual(timing.framework, framework)
        self.assertEqual(timing.speedup, timing.framework_seconds / timing.seconds)
        print(timing)


class Torch(FrameworkTest):
    def test_readme(self):
        model = self.run_manual("README.md", "torch")["model"]
        self.check_path(model, "PyTorch")
        self.assertTrue("layer4.1.conv2" in Path("profile.html").read_text())
        self.assertIn("Model_init", Path("out/model.h").read_text())

    def test_structures_modes_and_sizes(self):
        import torch

        class Net(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.layers = torch.nn.Sequential(torch.nn.Linear(4, 3), torch.nn.Dropout())

            def forward(self, batch, unused):
                y = self.layers(batch["x"]) * batch["scale"]
                return {"y": y, "nothing": None, "best": y.argmax(-1)}

        net, scale = Net(), torch.tensor(2.0)
        batch = {"x": torch.randn(5, 4), "scale": scale}
        model = kiln.compile(net, batch, scale, input_shape={0: ("rows..8", 4)})
        self.assertTrue(net.layers[1].training)
        x = torch.randn(7, 4, requires_grad=True)
        results = model({"scale": 3, "x": x}, scale)
        assert_allclose(results["y"], 3 * net.layers[0](x).detach(), atol=1e-5)
        self.assertEqual((results["nothing"], results["best"].shape), (None, (7,)))
        model.verify({"x": x[:1], "scale": scale}, scale)
        with torch.no_grad():
            net.layers[0].bias += 1
        with self.assertRaisesRegex(kiln.Error, "differs from that of PyTorch"):
            model.verify()

    def test_a_function_in_bfloat16_with_one_example_twice(self):
        import torch

        x = torch.ones(3, dtype=torch.bfloat16)
        model = kiln.compile(lambda a, b: a - b, x, x)
        assert_array_equal(model(3 * x, x).astype(np.float32), 2)
        self.assertEqual(model.verify(), 0)

    def test_refusals(self):
        import torch

        class Counter(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.register_buffer("count", torch.zeros(1))

            def forward(self, x):
                return x + self.count.add_(1)

        x = torch.ones(2)
        with self.assertRaisesRegex(kiln.Error, "writes to count"):
            kiln.compile(Counter(), x)
        with self.assertRaisesRegex(kiln.Error, "example 2 is not an array"):
            kiln.compile(lambda x, n: x * n, x, 2)

    def test_an_onnx_file(self):
        path = ROOT / "tests/onnx/models/external.onnx"
        model = kiln.compile(path)
        x = normal(*model.arguments[0].shape)
        self.check_path(kiln.compile(path, x), "ONNX Runtime")


class Jax(FrameworkTest):
    def test_manual(self):
        self.check_path(self.run_manual("docs/python.md", "jax")["model"], "JAX")

    def test_pytrees_weights_and_weak_types(self):
        import jax
        import jax.numpy as jnp

        weights = jnp.asarray(normal(64, 64))

        @jax.jit
        def step(state, rate, unused):
            return {"x": state["x"] @ weights * rate, "half": [state["half"] * rate]}, None

        state = {"x": RANDOM.standard_normal((2, 64)), "half": jnp.ones(3, jnp.bfloat16)}
        model = kiln.compile(step, state, 0.5, 1)
        self.assertEqual(len(model.arguments), 4)
        results, nothing = model(state, 2.0, 0)
        self.assertEqual((nothing, results["half"][0].dtype), (None, jnp.bfloat16))
        assert_allclose(results["x"], state["x"] @ np.asarray(weights) * 2, atol=1e-4)
        model.verify()
        self.assertRegex(model.profile().html, "(?s)<h1>Profile of step</h1>.*dot")
        with self.assertRaises(ValueError):
            model({"x": state["x"]}, 2.0, 0)

    def test_a_failed_trace(self):
        import jax.numpy as jnp

        with self.assertRaisesRegex(kiln.Error, "jax could not export"):
            kiln.compile(lambda x: x if x.sum() > 0 else -x, jnp.ones(2))


class Keras(FrameworkTest):
    def test_manual(self):
        self.check_path(self.run_manual("docs/python.md", "keras")["model"], "TensorFlow")

    def test_several_inputs_and_a_size_that_varies(self):
        import keras

        a, b = keras.Input((4,)), keras.Input((4,))
        hidden = keras.layers.Dropout(0.5)(keras.layers.Dense(3)(a - b))
        net = keras.Model([a, b], {"y": hidden, "a": a * 2})
        shape = ("rows..8", 4)
        model = kiln.compile(net, [normal(2, 4), normal(2, 4)], input_shape={0: shape, 1: shape})
        inputs = [normal(5, 4), normal(5, 4)]
        assert_allclose(model(inputs)["y"], net(inputs)["y"], atol=1e-5)
        model.verify(inputs)

    def test_a_module_with_state_and_many_arguments(self):
        import tensorflow as tf

        class Counter(tf.Module):
            def __init__(self):
                self.total = tf.Variable(10.0)

            def __call__(self, *steps):
                self.total.assign_add(steps[2] - steps[11])
                return self.total + 0, *steps

        counter, steps = Counter(), np.arange(12, dtype=np.float32)
        model = kiln.compile(counter, *steps)
        assert_array_equal(model(*steps), [1, *steps])
        self.assertEqual((model.verify(), counter.total.numpy()), (0, 10))
        self.assertEqual(model(*steps)[0], -8)

    def test_a_saved_model(self):
        model = kiln.compile(ROOT / "tests/saved_model/data/keras", normal(3, 2))
        self.check_path(model, "TensorFlow")


class Litert(FrameworkTest):
    def test_a_file_and_its_signatures(self):
        path = ROOT / "tests/tflite/models/model.tflite"
        self.check_path(kiln.compile(path, np.int8([[1, 2], [3, 4]])), "LiteRT")
        model = kiln.compile(path, normal(1, 5), normal(1), signature_def_key="subtract")
        self.check_path(model, "LiteRT")


if __name__ == "__main__":
    assert not any(map(shutil.which, ["cc", "gcc", "clang", "ld"])), os.environ["PATH"]
    assert not Path(kiln.__file__).is_relative_to(ROOT), kiln.__file__
    unittest.main(argv=sys.argv)
