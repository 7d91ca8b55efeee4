"""Writes a Llama of Hugging Face's as StableHLO functions, and its tokeniser as C, in this folder.

The weights are arguments that are named as in model.safetensors, so the text stays small and
`kiln compile --weights` reads them from that file. `model` becomes a link to its folder.
"""

import argparse
import functools
import json
import pathlib
import sys
from typing import Any

import huggingface_hub
import jax
import jax.numpy as jnp
import vocabulary

Arrays = dict[str, jax.Array]
Config = dict[str, Any]

# The tokens that each function takes. A long prompt goes in large blocks, which use each weight
# many times, and its end in small ones, so that little is spent on padding.
BLOCKS = {"prefill": 128, "prefill_short": 16, "decode": 1}
FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
CACHE_TYPES = {"f16": jnp.float16, "f32": jnp.float32}


def weight_shapes(config: Config) -> dict[str, tuple[int, ...]]:
    width, inner = config["hidden_size"], config["intermediate_size"]
    queries = config["num_attention_heads"] * head_size(config)
    keys = config["num_key_value_heads"] * head_size(config)
    layer = {
        "input_layernorm": (width,),
        "self_attn.q_proj": (queries, width),
        "self_attn.k_proj": (keys, width),
        "self_attn.v_proj": (keys, width),
        "self_attn.o_proj": (width, queries),
        "post_attention_layernorm": (width,),
        "mlp.gate_proj": (inner, width),
        "mlp.up_proj": (inner, width),
        "mlp.down_proj": (width, inner),
    }
    shapes = {"model.embed_tokens": (config["vocab_size"], width), "model.norm": (width,)}
    if not config["tie_word_embeddings"]:
        shapes["lm_head"] = (config["vocab_size"], width)
    for i in range(config["num_hidden_layers"]):
        shapes |= {f"model.layers.{i}.{name}": shape for name, shape in layer.items()}
    return {f"{name}.weight": shape for name, shape in shapes.items()}


def head_size(config: Config) -> int:
    return int(config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"])


def linear(x: jax.Array, weight: jax.Array) -> jax.Array:
    return x @ weight.astype(jnp.float32).T


def normalise(config: Config, x: jax.Array, weight: jax.Array) -> jax.Array:
    scale = jax.lax.rsqrt(jnp.mean(x * x, axis=-1, keepdims=True) + config["rms_norm_eps"])
    return x * scale * weight.astype(jnp.float32)


def rotate(x: jax.Array, cos: jax.Array, sin: jax.Array) -> jax.Array:
    low, high = jnp.split(x, 2, axis=-1)
    return jnp.concatenate([low * cos - high * sin, high * cos + low * sin], axis=-1)


def attend(queries: jax.Array, keys: jax.Array, values: jax.Array, at: jax.Array) -> jax.Array:
    """Takes [heads, tokens, size] and two caches. Groups of heads share a head of the caches."""
    heads, tokens, size = queries.shape
    grouped = queries.reshape(keys.shape[0], -1, tokens, size)
    scores = jnp.einsum("hgtd,hkd->hgtk", grouped, keys.astype(jnp.float32)) * size**-0.5
    scores = jnp.where(jnp.arange(keys.shape[1]) <= at[:, None], scores, -jnp.inf)
    mixed = jnp.einsum("hgtk,hkd->hgtd", jax.nn.softmax(scores), values.astype(jnp.float32))
    return mixed.reshape(heads, tokens, size)


def transform(
    config: Config, params: Arrays, cache: Arrays, tokens: jax.Array, position: jax.Array
) -> tuple[jax.Array, Arrays]:
    """Takes tokens that start at a position through the layers, and adds them to the cache."""
    size, count = head_size(config), len(tokens)
    at = position + jnp.arange(count)
    theta = config.get("rope_parameters", config)["rope_theta"]
    angles = at[:, None] * (1 / theta ** (jnp.arange(0, size, 2) / size))
    cos, sin = jnp.cos(angles), jnp.sin(angles)
    cache = dict(cache)
    x = params["model.embed_tokens.weight"][tokens].astype(jnp.float32)
    for i in range(config["num_hidden_layers"]):
        prefix = f"model.layers.{i}."
        w = {
            name.removeprefix(prefix).removesuffix(".weight"): weight
            for name, weight in params.items()
            if name.startswith(prefix)
        }
        h = normalise(config, x, w["input_layernorm"])
        q, k, v = (
            linear(h, w[f"self_attn.{name}_proj"]).reshape(count, -1, size).swapaxes(0, 1)
            for name in "qkv"
        )
        for name, new in (f"keys{i}", rotate(k, cos, sin)), (f"values{i}", v):
            new = new.astype(cache[name].dtype)
            cache[name] = jax.lax.dynamic_update_slice(cache[name], new, (0, position, 0))
        mixed = attend(rotate(q, cos, sin), cache[f"keys{i}"], cache[f"values{i}"], at)
        x += linear(mixed.swapaxes(0, 1).reshape(count, -1), w["self_attn.o_proj"])
        h = normalise(config, x, w["post_attention_layernorm"])
        gated = jax.nn.silu(linear(h, w["mlp.gate_proj"])) * linear(h, w["mlp.up_proj"])
        x += linear(gated, w["mlp.down_proj"])
    return x, cache


def logits_of(config: Config, params: Arrays, x: jax.Array) -> jax.Array:
    head = params.get("lm_head.weight", params["model.embed_tokens.weight"])
    return linear(normalise(config, x, params["model.norm.weight"]), head)


def step(
    config: Config,
    params: Arrays,
    tokens: jax.Array,
    position: jax.Array,
    count: jax.Array,
    cache: Arrays,
) -> dict[str, Any]:
    """Gives the logits after the first `count` tokens.

    The rest are padding. What they leave in the cache lies after every real token, so the mask
    hides it until later tokens overwrite it.
    """
    x, cache = transform(config, params, cache, tokens, position)
    last = jax.lax.dynamic_slice_in_dim(x, count - 1, 1) if len(tokens) > 1 else x
    return {"logits": logits_of(config, params, last)[0], "next": cache}


def lower(config: Config, block: int, capacity: int, cache_type: str) -> str:
    stored = jnp.dtype(config.get("dtype") or config["torch_dtype"])
    params = {k: jax.ShapeDtypeStruct(shape, stored) for k, shape in weight_shapes(config).items()}
    one_cache = jax.ShapeDtypeStruct(
        (config["num_key_value_heads"], capacity, head_size(config)), CACHE_TYPES[cache_type]
    )
    layers = range(config["num_hidden_layers"])
    cache = {f"{kind}{i}": one_cache for i in layers for kind in ("keys", "values")}
    scalar = jax.ShapeDtypeStruct((), jnp.int32)
    tokens = jax.ShapeDtypeStruct((block,), jnp.int32)
    jitted = jax.jit(functools.partial(step, config), donate_argnames="cache", keep_unused=True)
    return str(jitted.lower(params, tokens, scalar, scalar, cache).as_text(debug_info=True))


def check_supported(config: Config) -> None:
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {"rope_type": "default"}
    if (
        (config["model_type"], config["hidden_act"]) != ("llama", "silu")
        or rope.get("rope_type") != "default"
        or config.get("attention_bias")
        or config.get("mlp_bias")
    ):
        sys.exit("config.json: this is not a Llama with no biases and plain rotary positions")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="its name, or a folder"
    )
    parser.add_argument("--capacity", type=int, default=2048, help="the tokens that a cache holds")
    parser.add_argument("--cache_type", choices=CACHE_TYPES, default="f16")
    options = parser.parse_args()
    if options.capacity < max(BLOCKS.values()):
        parser.error(f"--capacity must be at least {max(BLOCKS.values())}")
    folder = pathlib.Path(options.model).resolve()
    if not folder.is_dir():
        for name in FILES:
            folder = pathlib.Path(huggingface_hub.hf_hub_download(options.model, name)).parent
    config = json.loads((folder / "config.json").read_text())
    check_supported(config)
    tokeniser = json.loads((folder / "tokenizer.json").read_bytes())
    pathlib.Path("vocabulary.c").write_text(vocabulary.as_c(tokeniser, config["vocab_size"]))
    link = pathlib.Path("model")
    if link.resolve() != folder.resolve():
        link.unlink(missing_ok=True)
        link.symlink_to(folder)
    for name, block in BLOCKS.items():
        text = lower(config, block, options.capacity, options.cache_type)
        pathlib.Path(f"{name}.mlir").write_text(text)


if __name__ == "__main__":
    main()
