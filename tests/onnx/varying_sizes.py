"""Checks real models whose sizes vary: a detector, a BERT, and the speech example's voice.

usage: tools/torch-python varying_sizes.py PREFIX [MODEL...]

PREFIX is an installation of kiln. The downloads are kept with the benchmark's.
"""

import ctypes
import os
import shutil
import subprocess
import sys
import tempfile
import wave
from pathlib import Path

import numpy as np
import onnxruntime
import torch

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench"))
import sized_models
from libraries import link_model
from runtimes import Array, check, pointer_from

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "kiln/bench"
TOLERANCE = 1e-4  # Of a value's magnitude plus its tensor's largest.
KILN_BOUND_EXCEEDED = 9
failures: list[str] = []


def expect(passes: bool, claim: str) -> None:
    print(f"{'pass' if passes else 'WRONG'} {claim}", flush=True)
    if not passes:
        failures.append(claim)


def error_of(got: Array, want: Array) -> float:
    if got.shape != want.shape:
        return np.inf
    scale = np.abs(want) + np.abs(want).max(initial=0)
    return float(np.max(np.abs(got - want) / scale, initial=0))


def downloaded(name: str) -> Path:
    sized_models.export(CACHE / name)
    return CACHE / name / "model.onnx"


def reference(session: onnxruntime.InferenceSession, inputs: list[Array]) -> Array:
    feeds = {feed.name: x for feed, x in zip(session.get_inputs(), inputs, strict=True)}
    return session.run(None, feeds)[0]


def in_order(scores: Array, boxes: Array, labels: Array) -> list[Array]:
    """By class and place, since rounding may swap two detections whose scores nearly tie."""
    order = np.lexsort([*boxes.T, labels])
    return [scores[order], boxes[order], labels[order]]


def ssdlite(prefix: Path, scratch: Path) -> None:
    detector, image = sized_models.Detector(), sized_models.image()
    np.save(scratch / "image.npy", image.numpy())
    bound = detector.ssd.detections_per_img
    for threshold, counts in {0.001: [bound], 0.1: range(2, bound), 1.0: [0]}.items():
        detector.ssd.score_thresh = threshold
        with torch.no_grad():
            want = in_order(*(result.numpy() for result in detector(image)))
        assert len(want[0]) in counts, f"{len(want[0])} detections do not make this case"
        detector.export(scratch / "ssdlite.onnx")
        command = [prefix / "bin/kiln", "run", "--graph=ssdlite.onnx", "--target_cpu=native"]
        command += ["--out_dir=.", "image.npy"]
        subprocess.run(command, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
        results = [np.load(scratch / f"result{number}.npy") for number in range(3)]
        scores, boxes, labels = in_order(*results)
        error = np.max([error_of(scores, want[0]), error_of(boxes, want[1])])
        descends = np.all(np.diff(results[0]) <= 0)
        expect(
            error <= TOLERANCE and np.array_equal(labels, want[2]) and descends,
            f"ssdlite above {threshold}: {len(labels)} of {len(want[2])} detections, {error:.1e}",
        )


def minilm(prefix: Path, scratch: Path) -> None:
    model, bound, width = downloaded("minilm"), 512, 384
    command = [prefix / "bin/kiln", "compile", f"--graph={model}", "--cpp_class=Model"]
    command += [f"--dim=sequence_length:..{bound}", "--out_function_object=kiln.o"]
    subprocess.run(command, cwd=scratch, check=True)
    kiln = ctypes.CDLL(str(link_model(prefix, scratch, "minilm")))
    kiln.kiln_result_dim.restype = ctypes.c_size_t
    instance = (ctypes.c_void_p * 64)()
    check(kiln.kiln_init(instance, ctypes.byref(ctypes.c_void_p.in_dll(kiln, "entry_model")), None))

    def view(address: ctypes.c_void_p, kind: type, *shape: int) -> Array:
        return np.ctypeslib.as_array(ctypes.cast(address, ctypes.POINTER(kind)), shape)

    def set_length(length: int) -> int:
        return kiln.kiln_set_size(instance, b"sequence_length", ctypes.c_size_t(length))

    addresses = [pointer_from(kiln.kiln_arg_data, instance, number) for number in range(3)]
    arguments = [view(address, ctypes.c_int64, 1, bound) for address in addresses]
    result = view(pointer_from(kiln.kiln_result_data, instance, 0), ctypes.c_float, 1, bound, width)
    statuses = set_length(bound + 1), kiln.kiln_run(instance)
    expect(statuses == (KILN_BOUND_EXCEEDED,) * 2, f"minilm refuses {bound + 1} tokens")

    session = onnxruntime.InferenceSession(model)
    edges = (24, 32, 48, 64, 96, 128, 192, 256, 384)  # Of the kernels' tiles.
    lengths = [*range(1, 21), *(edge + step for edge in edges for step in (-1, 0, 1)), 511, 512]
    # Shuffled, so that a run follows both longer and shorter ones.
    for length in np.random.default_rng(1).permutation(lengths).tolist():
        ids, mask, segments = sized_models.tokens(length)
        mask[:, length - length // 8 :], segments[:, length // 2 :] = 0, 1
        for argument, value in zip(arguments, (ids, mask, segments), strict=True):
            argument[:, :length], argument[:, length:] = value, (-1) ** length * 2**40
        check(set_length(length))
        check(kiln.kiln_run(instance))
        size = kiln.kiln_result_dim(instance, 0, 1)
        error = error_of(result[:, :size], reference(session, [ids, mask, segments]))
        expect(
            error <= TOLERANCE and not result[:, length:].any(),
            f"minilm at {length} tokens, then zeros: {error:.1e}",
        )
    kiln.kiln_destroy(instance)


def piper(prefix: Path, scratch: Path) -> None:
    model, folder, sound = downloaded("piper"), scratch / "speech", scratch / "speech/speech.wav"
    shutil.copytree(prefix / "share/doc/kiln/examples/speech", folder)
    (folder / "voice.onnx").symlink_to(model)
    environment = os.environ | {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    sentence = [int(word) for word in (folder / "sentence.txt").read_text().split()]
    word = [*sentence[:6], sentence[-1]]
    session = onnxruntime.InferenceSession(model)

    def make(*arguments: str) -> None:
        subprocess.run(["make", "--silent", *arguments], cwd=folder, env=environment, check=True)

    def speak(ids: list[int]) -> subprocess.CompletedProcess[str]:
        sound.unlink(missing_ok=True)
        command = [folder / "speak", "--no_noise", sound]
        return subprocess.run(
            command, input=" ".join(map(str, ids)), capture_output=True, text=True
        )

    def samples() -> Array:
        with wave.open(str(sound)) as file:
            assert file.getparams()[:3] == (1, 2, 22050)
            assert sound.stat().st_size == 44 + 2 * file.getnframes()
            return np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32767

    def expect_speech(ids: list[int]) -> None:
        speak(ids).check_returncode()
        got, want = samples(), reference(session, sized_models.phonemes(ids)).ravel()
        error = np.abs(got - want).max() if got.shape == want.shape else np.inf
        claim = f"piper from {len(ids)} ids: {got.size} of {want.size} samples, {error:.1e}"
        expect(error <= 2 / 32767 + 1e-4, claim)

    def expect_refusal(ids: list[int], message: str) -> None:
        process = speak(ids)
        refuses = process.returncode == 1 and message in process.stderr and not sound.exists()
        expect(refuses, f"piper refuses {len(ids)} ids: {process.stderr.strip()}")

    make()
    noisy = samples()
    expect_speech(sentence)
    plain = samples()
    is_alike = all(0.5 < r < 2 for r in (noisy.size / plain.size, noisy.std() / plain.std()))
    expect(is_alike and not np.array_equal(noisy, plain), "piper with noise: as long and as loud")
    expect_speech(word)
    expect_speech((3 * sentence)[:256])
    expect_refusal((3 * sentence)[:257], "PHONEMES")
    expect_refusal([1, 256, 2], "is not a phoneme id")
    make("clean")
    make("speak", "FRAMES=100")
    expect_refusal(sentence, "FRAMES")
    expect_speech(word)


def main() -> None:
    checks = {function.__name__: function for function in (ssdlite, minilm, piper)}
    for name in sys.argv[2:] or checks:
        with tempfile.TemporaryDirectory() as scratch:
            checks[name](Path(sys.argv[1]).resolve(), Path(scratch))
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
