"""Writes SmolLM2 as a BF16 GGUF file, because conda-forge's llama.cpp comes with no converter."""

import json
import pathlib

import gguf
import ml_dtypes
import numpy as np
import safetensors.numpy


def pair_halves(weight: np.ndarray, heads: int) -> np.ndarray:
    """llama.cpp rotates neighbouring elements of a head, and transformers its two halves."""
    return weight.reshape(heads, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)


def add_tokeniser(writer: gguf.GGUFWriter, model: pathlib.Path) -> None:
    tokeniser = json.loads((model / "tokenizer.json").read_text())
    ids = tokeniser["model"]["vocab"]
    special = {token["id"] for token in tokeniser["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(ids, key=ids.get))
    kinds = gguf.TokenType
    writer.add_token_types(
        [kinds.CONTROL if i in special else kinds.NORMAL for i in range(len(ids))]
    )
    gguf.SpecialVocab(model, load_merges=True).add_to_gguf(writer, quiet=True)
    writer.add_add_bos_token(False)


def write(model: pathlib.Path, path: pathlib.Path) -> None:
    config = json.loads((model / "config.json").read_text())
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_BF16)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_dimension_count(config["hidden_size"] // heads["q_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])
    add_tokeniser(writer, model)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for key, weight in safetensors.numpy.load_file(model / "model.safetensors").items():
        name = names.get_name(key, try_suffixes=[".weight"])
        if (layer := key.split(".")[-2]) in heads:
            weight = pair_halves(weight, heads[layer])
        if weight.ndim == 1:
            writer.add_tensor(name, weight.astype(np.float32))
        else:
            stored = weight.astype(ml_dtypes.bfloat16).view(np.uint8)
            writer.add_tensor(name, stored, raw_dtype=gguf.GGMLQuantizationType.BF16)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
