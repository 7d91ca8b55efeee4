"""Checks that decoders from Hugging Face's exporter give transformers' greedy tokens, from C.

usage: tools/optimum-python decoders.py PREFIX [MODEL...]

PREFIX is an installation of kiln. The models are llama, whisper and int4, and smollm2 only if it
is named. int4 comes from onnxruntime-genai's builder, and must give ONNX Runtime's tokens.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import onnxruntime
import torch
import transformers
from optimum.exporters.onnx import main_export
from scipy.signal import resample_poly
from varying_sizes import downloaded, expect, failures, reference, sized_models

HERE = Path(__file__).resolve().parent
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
Decoder = Callable[[torch.Tensor], torch.Tensor]


def build(prefix: Path, folder: Path, flags: list[str]) -> None:
    command = [str(prefix / "bin/kiln"), "compile", "--cpp_class=Model", *flags]
    subprocess.run([*command, "--out_function_object=kiln.o"], cwd=folder, check=True)
    link = ["cc", "-O2", f"-I{prefix}/include", str(HERE / "greedy.c"), "kiln.o"]
    subprocess.run([*link, f"{prefix}/lib/libkiln.a", "-lm", "-ogreedy"], cwd=folder, check=True)


def two_functions(bound: int) -> list[str]:
    first = ["--function=first:model.onnx", f"--dim=sequence_length:..{bound}"]
    return [*first, "--function=next:model.onnx", "--dim=sequence_length:1"]


def expect_size(folder: Path, weight_bytes: int) -> None:
    """The functions share their weights, and tied embeddings are stored once."""
    size = (folder / "kiln.o").stat().st_size
    expect(size <= 1.05 * weight_bytes, f"an object of {size} bytes, for {weight_bytes} of weights")


def run(
    folder: Path, length: str, prompt: list[int], count: int, features: bytes = b""
) -> subprocess.CompletedProcess[bytes]:
    command = ["./greedy", length, f"past_{length}", *map(str, [count, *prompt])]
    return subprocess.run(command, cwd=folder, input=features, capture_output=True)


def tokens_of(process: subprocess.CompletedProcess[bytes]) -> list[int]:
    return [int(word) for word in process.stdout.split()]


@torch.no_grad()
def greedy(logits_of: Decoder, prompt: list[int], count: int, end: int = -1) -> list[int]:
    """It reads all the tokens again in each step, so it depends on no cache."""
    tokens = list(prompt)
    while len(tokens) < len(prompt) + count and tokens[-1] != end:
        tokens.append(int(logits_of(torch.tensor([tokens]))[0, -1].argmax()))
    return tokens[len(prompt) :]


def language_model(prefix: Path, folder: Path, source: str, prompt: list[int], count: int) -> int:
    """The tokens fill the cache, so one more is refused. Returns the number of weights."""
    main_export(source, folder, task="text-generation-with-past", do_validation=False)
    flags = [f"--dim=past_sequence_length:..{len(prompt) + count - 1}"]
    build(prefix, folder, flags + two_functions(len(prompt) + 3))
    network = transformers.AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32)
    want = greedy(lambda tokens: network(tokens).logits, prompt, count)
    process = run(folder, "sequence_length", prompt, count + 1)
    expect(tokens_of(process) == want, f"{count} tokens, of which {len(set(want))} differ")
    expect(b"bound" in process.stderr, f"a full cache: {process.stderr.decode().strip()}")
    return network.num_parameters()


def llama(prefix: Path, folder: Path) -> None:
    torch.manual_seed(0)
    config = transformers.LlamaConfig(
        vocab_size=500,
        hidden_size=192,
        intermediate_size=256,
        num_hidden_layers=3,
        num_attention_heads=6,
        num_key_value_heads=2,
        initializer_range=0.1,
    )
    transformers.LlamaForCausalLM(config).save_pretrained(folder / "seeded")
    language_model(prefix, folder, str(folder / "seeded"), list(range(3, 400, 11)), 150)


def question() -> list[int]:
    chat = [{"role": "user", "content": "What is a kiln used for?"}]
    tokeniser = transformers.AutoTokenizer.from_pretrained(SMOLLM2)
    return tokeniser.apply_chat_template(chat, add_generation_prompt=True)


def smollm2(prefix: Path, folder: Path) -> None:
    expect_size(folder, 4 * language_model(prefix, folder, SMOLLM2, question(), 40))


def int4(prefix: Path, folder: Path) -> None:
    source = Path(transformers.utils.cached_file(SMOLLM2, "model.safetensors")).parent
    prompt = question()  # Its tokeniser is then in that folder too.
    transformers.AutoConfig.from_pretrained(SMOLLM2)
    # The builder needs the newest transformers, which -E finds by ignoring PYTHONPATH.
    builder = distribution("onnxruntime-genai").locate_file("onnxruntime_genai/models/builder.py")
    command = [sys.executable, "-E", str(builder), f"--input={source}"]
    command += ["--output=.", "--precision=int4", "--execution_provider=cpu", "--extra_options"]
    command += ["hf_token=false", "accuracy_level=1"]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    pasts = {feed.name: np.zeros((1, 3, 0, 64), np.float32) for feed in session.get_inputs()[2:]}

    def logits_of(tokens: torch.Tensor) -> torch.Tensor:
        feeds = {"input_ids": tokens.numpy(), "attention_mask": np.ones_like(tokens)}
        return torch.from_numpy(session.run(["logits"], feeds | pasts)[0])

    flags = [f"--dim={part}_sequence_length:..512" for part in ("past", "total")]
    build(prefix, folder, [*flags, "--dim=kv_cache_dim:64", *two_functions(64)])
    want = greedy(logits_of, prompt, 20)
    expect(tokens_of(run(folder, "sequence_length", prompt, 20)) == want, "20 tokens in 4 bits")
    expect_size(folder, (folder / "model.onnx.data").stat().st_size)


def speech() -> np.ndarray:
    """The speech example's sentence, at 16 kHz."""
    ids = [int(word) for word in (HERE / "../../examples/speech/sentence.txt").read_text().split()]
    voice = onnxruntime.InferenceSession(downloaded("piper"))
    return resample_poly(reference(voice, sized_models.phonemes(ids)).ravel(), 16000, 22050)


def whisper(prefix: Path, folder: Path) -> None:
    source, length = "openai/whisper-tiny", "decoder_sequence_length"
    main_export(source, folder, task="automatic-speech-recognition-with-past", do_validation=False)
    processor = transformers.WhisperProcessor.from_pretrained(source)
    network = transformers.WhisperForConditionalGeneration.from_pretrained(source)
    features = processor(speech(), sampling_rate=16000, return_tensors="pt").input_features
    prompt = processor.tokenizer.convert_tokens_to_ids(
        ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]
    )
    with torch.no_grad():
        encoded = network.model.encoder(features)
    want = greedy(
        lambda tokens: network(encoder_outputs=encoded, decoder_input_ids=tokens).logits,
        prompt,
        60,
        network.config.eos_token_id,
    )
    assert 5 < len(want) < 60, "the voice did not give a sentence"
    sizes = [f"--dim=past_{length}:..448", "--dim=encoder_sequence_length:1500"]

    def decoder(name: str, size: str, *more: str) -> list[str]:
        function = f"--function={name}:decoder_model_merged.onnx"
        return [function, f"--dim={length}:{size}", *sizes, *more]

    branches = decoder("first", "..8", "--input_value=use_cache_branch:false")
    branches += decoder("next", "1", "--input_value=use_cache_branch:true")
    for decoders in (decoder("first", "..8"), branches):
        build(prefix, folder, ["--function=encode:encoder_model.onnx", *decoders])
        got = tokens_of(run(folder, length, prompt, len(want), features.numpy().tobytes()))
        expect(got == want, f"whisper hears:{processor.decode(got, skip_special_tokens=True)}")
        expect_size(folder, 4 * network.num_parameters())


def main() -> None:
    checks = {function.__name__: function for function in (llama, smollm2, whisper, int4)}
    for name in sys.argv[2:] or ["llama", "whisper", "int4"]:
        with tempfile.TemporaryDirectory() as scratch:
            checks[name](Path(sys.argv[1]).resolve(), Path(scratch))
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
