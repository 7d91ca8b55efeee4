"""Writes small decoders with caches to decoders/, and records ONNX Runtime's runs of them.

usage: tools/optimum-python make_decoders.py

NAME.npz has the arrays of each step, as "STEP:TENSOR". It has no pasts: those are the presents of
the step before, and at first empty.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
import transformers
from onnx import numpy_helper
from optimum.exporters.onnx import main_export

FOLDER = Path(__file__).resolve().parent / "decoders"
HEAD = '<ir_version: 10, opset_import: ["" : 23, "com.microsoft" : 1]>'
CAPACITY = 40
CHUNKS = [5, 1, 1, 7, 2, 1, 8, 8, 6, 1]  # They fill the capacity.
PAST = "past_key_values.0"

Arrays = dict[str, np.ndarray]
generator = np.random.default_rng(0)


def signature(inputs: str, heads: int, kind: str = "float", output: str = "float") -> str:
    pasts = [f'{kind}[batch, {heads}, past, 16] "{PAST}.{part}"' for part in ("key", "value")]
    presents = [f'{kind}[?, ?, ?, ?] "present.0.{part}"' for part in ("key", "value")]
    return f"g ({inputs}, {', '.join(pasts)}) => ({output}[?, ?, ?] y, {', '.join(presents)})"


PASTS = f'"{PAST}.key", "{PAST}.value"'
PRESENTS = '"present.0.key", "present.0.value"'

# A layer as onnxruntime-genai's builder writes it.
GROUPED = f"""
{signature("int64[batch, length] input_ids, int64[batch, total] attention_mask", 2)}
    <int64[1] axis = {{1}}, int64 one = {{1}}> {{
  count = ReduceSum <keepdims = 0> (attention_mask, axis)
  last64 = Sub(count, one)
  last = Cast <to = 6> (last64)
  shape = Shape(attention_mask)
  total64 = Gather(shape, one)
  total = Cast <to = 6> (total64)
  x = com.microsoft.GatherBlockQuantized <block_size = 32> (table, input_ids, table_scales)
  normal = SimplifiedLayerNormalization(x, gain)
  qkv = com.microsoft.MatMulNBits <K = 64, N = 128, block_size = 32> (normal, levels, scales)
  mixed, {PRESENTS} = com.microsoft.GroupQueryAttention
      <num_heads = 4, kv_num_heads = 2, do_rotary = 1, local_window_size = 12, softcap = 5.0>
      (qkv, , , {PASTS}, last, total, cosines, sines)
  y = com.microsoft.SkipSimplifiedLayerNormalization(mixed, x, gain)
}}"""

# The caller gives the lengths, and the past has a fixed capacity.
SHARED = f"""
{
    signature(
        "float[batch, length, 64] q, float[batch, length, 32] k, float[batch, length, 32] v, "
        "int32[batch] last, int32 total",
        2,
    )
} {{
  y, {PRESENTS} = com.microsoft.GroupQueryAttention
      <num_heads = 4, kv_num_heads = 2, do_rotary = 1, rotary_interleaved = 1>
      (q, k, v, {PASTS}, last, total, cosines, sines)
}}"""

THREE = "float[batch, length, 32] q, float[batch, length, 32] k, float[batch, length, 32] v"

MULTI_HEAD = f"""
{signature(THREE + ", int64[batch, length] position_ids, int32[batch, total] attention_mask", 2)} {{
  turned = com.microsoft.RotaryEmbedding(k, position_ids, cosines, sines)
  y, {PRESENTS} = com.microsoft.MultiHeadAttention <num_heads = 2, unidirectional = 1>
      (q, turned, v, , attention_mask, , {PASTS})
}}"""

STANDARD = f"""
{
    signature(
        THREE.replace("32] q", "64] q") + ", int64[batch, length] position_ids, "
        "bool[length, total] allowed",
        2,
    )
} {{
  turned = RotaryEmbedding <num_heads = 2> (k, cosines, sines, position_ids)
  y, {PRESENTS} = Attention <q_num_heads = 4, kv_num_heads = 2, is_causal = 1>
      (q, turned, v, allowed, {PASTS})
}}"""

# It computes in float, and its cache is float16.
HALVES = f"""
{signature("float[batch, 2, length, 16] q, float[batch, 2, length, 16] k", 2, "float16")} {{
  old_keys = Cast <to = 1> ("{PAST}.key")
  old_values = Cast <to = 1> ("{PAST}.value")
  keys = Concat <axis = 2> (old_keys, k)
  values = Concat <axis = 2> (old_values, q)
  "present.0.key" = Cast <to = 10> (keys)
  "present.0.value" = Cast <to = 10> (values)
  scores = com.microsoft.FusedMatMul <transB = 1, alpha = 0.25> (q, keys)
  weights = Softmax(scores)
  y = MatMul(weights, values)
}}""".replace("[?, ?, ?] y", "[?, ?, ?, ?] y")


def floats(*shape: int) -> np.ndarray:
    """They are exact in float16."""
    return (generator.integers(-64, 64, shape) / 32).astype(np.float32)


def parse(graph: str) -> onnx.ModelProto:
    model = onnx.parser.parse_model(HEAD + graph)
    angles = np.arange(CAPACITY)[:, None] * 0.5 ** np.arange(8)
    constants = {
        "cosines": np.cos(angles).astype(np.float32),
        "sines": np.sin(angles).astype(np.float32),
        "gain": floats(64),
        "table": generator.integers(0, 256, (16, 32), np.uint8),
        "table_scales": floats(16, 2),
        "levels": generator.integers(0, 256, (128, 2, 16), np.uint8),
        "scales": floats(128, 2) / 32,
    }
    used = {name for node in model.graph.node for name in node.input}
    model.graph.initializer.extend(
        numpy_helper.from_array(value, name) for name, value in constants.items() if name in used
    )
    for feed in model.graph.input:
        for dimension in feed.type.tensor_type.shape.dim:
            if dimension.dim_param == "total":
                dimension.dim_param = "past + length"
    return model


def exported(network: Any, task: str, file: str, dtype: str = "fp32") -> onnx.ModelProto:
    with tempfile.TemporaryDirectory() as folder:
        network.save_pretrained(folder)
        main_export(
            folder, f"{folder}/onnx", task=task, dtype=dtype, do_validation=False, feature_size=2
        )
        return onnx.load(f"{folder}/onnx/{file}")


def llama() -> Any:
    torch.manual_seed(0)
    config = transformers.LlamaConfig(
        vocab_size=16,
        hidden_size=32,
        intermediate_size=16,
        num_hidden_layers=1,
        num_attention_heads=4,
        num_key_value_heads=2,
        head_dim=16,
        initializer_range=0.2,
    )
    return transformers.LlamaForCausalLM(config)


def whisper() -> Any:
    torch.manual_seed(0)
    ids = dict.fromkeys(
        ["pad_token_id", "bos_token_id", "eos_token_id", "decoder_start_token_id"], 1
    )
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
    config = transformers.WhisperConfig(
        vocab_size=16,
        d_model=32,
        num_mel_bins=2,
        max_target_positions=CAPACITY,
        init_std=0.2,
        begin_suppress_tokens=None,
        **ids,
        **{f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in sizes.items()},
    )
    return transformers.WhisperForConditionalGeneration(config)


def step_input(feed: Any, batch: int, past: int, length: int) -> np.ndarray:
    """Each sequence of a batch is one token behind the one before it, if it has a length."""
    total = past + length
    makers: dict[str, Callable[[], np.ndarray]] = {
        "input_ids": lambda: generator.integers(0, 16, (batch, length)),
        "position_ids": lambda: np.tile(np.arange(past, total), (batch, 1)),
        "attention_mask": lambda: np.ones((batch, total), feed.type[7:-1]),
        "allowed": lambda: (np.arange(total) % 3 != 1) & np.ones((length, 1), bool),
        "last": lambda: (total - 1 - np.arange(batch)).astype(np.int32),
        "total": lambda: np.array(total, np.int32),
        "use_cache_branch": lambda: np.array([past > 0]),
        "encoder_hidden_states": lambda: floats(batch, 6, 32),
    }
    if feed.name in makers:
        return makers[feed.name]()
    return floats(*({"batch": batch, "length": length}.get(size, size) for size in feed.shape))


def record(
    name: str, model: onnx.ModelProto, chunks: list[int], batch: int = 1, is_shared: bool = False
) -> None:
    session = onnxruntime.InferenceSession(model.SerializeToString())
    pasts: Arrays = {
        feed.name: np.zeros(
            (batch, 2, CAPACITY * is_shared, 16), np.float16 if "16" in feed.type else np.float32
        )
        for feed in session.get_inputs()
        if feed.name.startswith(PAST)
    }
    arrays: Arrays = {}
    for step, length in enumerate(chunks):
        feeds = {
            feed.name: step_input(feed, batch, sum(chunks[:step]), length)
            for feed in session.get_inputs()
            if feed.name not in pasts
        }
        names = [output.name for output in session.get_outputs()]
        results = dict(zip(names, session.run(None, feeds | pasts), strict=True))
        for past in pasts:
            present = results.pop(past.replace("past_key_values", "present"))
            pasts[past] = present if present.size else pasts[past]
            if step == len(chunks) - 1 and not is_shared:
                results[past.replace("past_key_values", "present")] = pasts[past]
        arrays |= {f"{step}:{key}": value for key, value in (feeds | results).items()}
    np.savez_compressed(FOLDER / f"{name}.npz", allow_pickle=False, **arrays)


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    generation, speech = "text-generation-with-past", "automatic-speech-recognition-with-past"
    models = {
        "llama": exported(llama(), generation, "model.onnx"),
        "llama_f16": exported(llama(), generation, "model.onnx", "fp16"),
        "merged": exported(whisper(), speech, "decoder_model_merged.onnx"),
        "grouped": parse(GROUPED),
        "shared": parse(SHARED),
        "multi_head": parse(MULTI_HEAD),
        "standard": parse(STANDARD),
        "halves": parse(HALVES),
    }
    for name, model in models.items():
        onnx.save(model, FOLDER / f"{name}.onnx")
        record(name, model, CHUNKS, is_shared=name == "shared")
    record("llama_steps", models["llama"], [1] * 6, batch=2)
    record("grouped_steps", models["grouped"], [1] * 16)
    record("shared_ragged", models["shared"], [4, 1, 1, 1], batch=2, is_shared=True)


if __name__ == "__main__":
    main()
