"""The package on models that are files, which needs only NumPy. Run it from the checkout's root."""

import gc
import html
import os
import pickle
import shutil
import sys
import tempfile
import threading
import tracemalloc
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import kiln
import numpy as np
from numpy.testing import assert_array_equal

TEXT = "tests/onnx/models/dynamic.onnx"
STEPS = {name: f"tests/functions/{name}.mlir" for name in ("prefill", "decode")}
SCALE = """func.func @main(%x: tensor<2x3xf32> loc("x"), %n: tensor<i8> loc("n"))
    -> (tensor<2x3xf32>, tensor<i8>) {
  %0 = stablehlo.OP %x, %x : tensor<2x3xf32>
  return %0, %n : tensor<2x3xf32>, tensor<i8>
}"""
X = np.arange(6, dtype=np.float32).reshape(2, 3)


class PackageTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp(prefix="a folder's "))
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        cls.twice = kiln.compile(cls.write("twice.mlir", SCALE.replace("OP", "add")), X, 1)
        cls.text = kiln.compile(TEXT, input_value={"copies": 2}, dim={"batch": 2, "length": "..4"})

    @classmethod
    def write(cls, name, text):
        (cls.folder / name).write_text(text)
        return cls.folder / name

    def test_describes_itself(self):
        self.assertEqual(self.twice.arguments[1], kiln.Tensor("n", np.dtype("int8"), (), ()))
        self.assertIn("mask: float32[2,..4]) -> float32[2,..8]", repr(self.text))

    def test_results_outlive_later_calls_and_the_model(self):
        model = kiln.compile(self.folder / "twice.mlir")
        first, _ = model(X, 1)
        second, n = model(n=7, x=X + 1)
        del model
        gc.collect()
        assert_array_equal(first, 2 * X)
        assert_array_equal(second, 2 * X + 2)
        self.assertEqual((n.dtype, n.shape, n), (np.int8, (), 7))

    def test_takes_any_layout(self):
        unaligned = np.frombuffer(b"\0" + X.tobytes(), np.float32, offset=1).reshape(2, 3)
        strided = np.repeat(X, 2, axis=1)[:, ::2]
        for x in (np.asfortranarray(X), strided, unaligned, X.astype(">f4"), X.tolist()):
            assert_array_equal(self.twice(x, np.int8(1))[0], 2 * X)

    def test_refuses_what_does_not_fit(self):
        for arguments, kind, message in [
            ((X.astype(float), 1), TypeError, r"0 \(x\) is float64\[2,3\], but .* float32\[2,3\]"),
            ((X.view(np.int32), 1), TypeError, "is int32"),
            ((X.T, 1), ValueError, r"is float32\[3,2\]"),
            ((X.ravel(), 1), ValueError, r"is float32\[6\]"),
            ((X, 1.5), TypeError, "is float64"),
            ((X, 300), TypeError, "is int64"),
            ((X, "1"), TypeError, r"argument 1 \(n\)"),
            ((X, None), TypeError, "is missing"),
            ((X,), TypeError, "takes 2 arrays"),
        ]:
            with self.assertRaisesRegex(kind, message):
                self.twice(*arguments)
        with self.assertRaisesRegex(TypeError, "unexpected argument 'x'"):
            self.twice(X, x=X, n=1)
        with self.assertRaisesRegex(TypeError, "cannot be pickled"):
            pickle.dumps(self.twice)

    def test_sizes_come_from_the_arrays(self):
        for length in (3, 0, 4, 1):
            tokens = np.arange(2 * length, dtype=np.float32).reshape(2, length)
            assert_array_equal(self.text(tokens, np.ones_like(tokens)), np.tile(2 * tokens, 2))
        with self.assertRaisesRegex(ValueError, "'length' is 2 in argument 1 .*, but 3 in"):
            self.text(X, X[:, :2].copy())
        with self.assertRaisesRegex(ValueError, r"float32\[2,5\], but .* float32\[2,..4\]"):
            self.text(*np.ones((2, 2, 5), np.float32))

    def test_examples_give_a_files_open_sizes(self):
        model = kiln.compile(TEXT, X, X, input_value={"copies": 1})
        assert_array_equal(model(X, X), 2 * X * X)

    def test_functions_keep_their_cache(self):
        model = kiln.compile(STEPS)
        total, cache = model(rows=X[:, :2], position=0)
        self.assertIsNone(cache)
        total, _ = model.functions["decode"](None, [[10, 20]], 2)
        assert_array_equal(total, [13, 25])
        given = np.ones((4, 2), np.float32)
        assert_array_equal(model.functions["decode"](given, [[5, 6]], 3)[1][2:], [[1, 1], [5, 6]])
        assert_array_equal(given, 1)
        model.reset()
        assert_array_equal(model.functions["decode"](None, [[1, 2]], 0)[0], [1, 2])

    def test_a_decoders_length_is_set_and_a_failed_run_raises(self):
        sizes = {"past_sequence_length": "..3", "sequence_length": 1}
        model = kiln.compile("tests/onnx/decoders/llama.onnx", dim=sizes)
        mask = np.ones(model.arguments[1].shape, np.int64)

        def logits(token, past):
            model.set_size("past_sequence_length", past)
            return model(input_ids=[[token]], attention_mask=mask, position_ids=[[past]])[0]

        _, second = logits(3, 0), logits(1, 1)
        with self.assertRaisesRegex(kiln.Error, "past the bound"):
            logits(1, 3)
        assert_array_equal(logits(1, 1), second)
        logits(4, 0)
        self.assertFalse(np.array_equal(logits(1, 1), second))

    def test_threads_take_turns_with_state(self):
        model = kiln.compile(
            "tests/saved_model/data/module", signature_def_key="accumulate", variables_to_feed="all"
        )
        total = model.variables["param_total"]
        total[()] = 0
        with ThreadPoolExecutor(4) as pool:
            totals = sorted(map(int, pool.map(model, [1] * 500)))
        self.assertEqual(totals, list(range(2, 1002, 2)))
        del model
        gc.collect()
        self.assertEqual(total, 1000)

    def test_threads_get_their_own_results(self):
        def check(number):
            x = np.full((2, number % 4 + 1), number, np.float32)
            return all((self.text(x, x) == 2 * number**2).all() for _ in range(100))

        with ThreadPoolExecutor(4) as pool:
            self.assertTrue(all(pool.map(check, range(16))))

    def test_copies_nothing_and_lets_other_threads_run(self):
        source = """func.func @main(%x: tensor<1000000xf32>) -> tensor<1000000xf32> {
          %0 = stablehlo.negate %x : tensor<1000000xf32>
          return %0 : tensor<1000000xf32>
        }"""
        model, x = kiln.compile(self.write("negate.mlir", source)), np.ones(10**6, np.float32)
        tracemalloc.start()
        model(x)
        self.assertLess(tracemalloc.get_traced_memory()[1], 1.1 * x.nbytes)
        tracemalloc.stop()

        # With so long an interval, the other thread runs only where this one gives up the GIL.
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)
        go, seen = threading.Event(), []
        other = threading.Thread(target=lambda: (go.wait(), seen.append(True)))
        other.start()
        go.set()
        self.assertTrue(any(model(x) is not None and seen for _ in range(2000)))
        other.join()

    def test_verify_finds_a_difference(self):
        self.assertEqual(self.twice.verify(reference=lambda x, n: (2 * x, n)), 0)
        self.assertAlmostEqual(self.twice.verify(reference=lambda x, n: (2 * x + 1e-4, n)), 1e-5, 6)
        nan = X + [np.nan, np.inf, 0]
        self.assertEqual(
            self.twice.verify(np.float32(nan), 1, reference=lambda x, n: (2 * x, n)), 0
        )
        for wrong, message in [
            (lambda x, n: (2.01 * x, n), "result 0 differs .* by 0.00498"),
            (lambda x, n: (2 * nan, n), "by inf"),
            (lambda x, n: (2 * x, n + 1), "result 1 differs .* tolerance is 0$"),
            (lambda x, n: (2 * x[:1], n), r"but \(1, 3\)"),
            (lambda x, n: x, "gives 2 results"),
            (None, "give a function as reference"),
        ]:
            with self.assertRaisesRegex(kiln.Error, message):
                self.twice.verify(reference=wrong)

    def test_a_profile_is_a_page_that_a_notebook_frames(self):
        profile = self.text.profile(X, X)
        self.assertRegex(profile.html, "(?i)^<!doctype html")
        self.assertIn(f'srcdoc="{html.escape(profile.html)}"', profile._repr_html_())

    def test_saves_and_loads(self):
        out = self.folder / "out"
        self.twice.save(out, cpp_class="Twice", out_shared_library="m.so")
        self.assertEqual(
            sorted(os.listdir(out)), ["m.so", "model.h", "model.o", "model_metadata.o"]
        )
        self.assertIn("Twice_init", (out / "model.h").read_text())
        old = kiln.load(out / "m.so")
        square = kiln.compile(self.write("square.mlir", SCALE.replace("OP", "multiply")))
        square.save(out, out_shared_library="m.so")
        assert_array_equal(kiln.load(out / "m.so", threads=2)(X, 0)[0], X * X)
        assert_array_equal(old(X, 0)[0], 2 * X)
        with self.assertRaisesRegex(kiln.Error, "entry point other"):
            kiln.load(out / "m.so", entry_point="other")
        with self.assertRaisesRegex(kiln.Error, "model.h: invalid ELF header"):
            kiln.load(out / "model.h")

    def test_failures_have_the_compilers_message(self):
        for model, flags, kind, message in [
            (self.write("bad.mlir", SCALE), {}, kiln.Error, "bad.mlir:3.*stablehlo.OP"),
            ("absent.onnx", {}, kiln.Error, "absent.onnx"),
            (TEXT, {"compute_typ": "bf16"}, kiln.Error, "did you mean --compute_type"),
            (TEXT, {"out_header": "m.h"}, TypeError, r"save\(\)"),
            (STEPS, {"threads": 0}, ValueError, "from 1 to 1024"),
            (3, {}, TypeError, "expected a path"),
            (abs, {}, TypeError, "not from PyTorch"),
        ]:
            with self.assertRaisesRegex(kind, message):
                kiln.compile(model, **flags)
        with self.assertWarnsRegex(UserWarning, "--input_shape=x:N"):
            kiln.compile("tests/tflite/models/model.tflite", signature_def_key="subtract")


if __name__ == "__main__":
    unittest.main()
