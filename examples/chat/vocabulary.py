"""Turns a tokenizer.json into the tables that vocabulary.h declares."""

import itertools
import sys
import unicodedata
from collections.abc import Iterable
from typing import Any


def byte_characters() -> list[str]:
    """Byte-level BPE spells a printable byte as itself, and the others as U+0100 and on."""
    spare = itertools.count(256)
    printable = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
    return [chr(byte if byte in printable else next(spare)) for byte in range(256)]


def character_class(code_point: int) -> str:
    if chr(code_point) in "\t\n\v\f\r\x85":
        return "SPACE"
    category = unicodedata.category(chr(code_point))
    return {"L": "LETTER", "N": "NUMBER", "Z": "SPACE"}.get(category[0], "OTHER")


def check_supported(tokeniser: dict[str, Any]) -> None:
    steps = (tokeniser["pre_tokenizer"] or {}).get("pretokenizers", [])
    if (
        [step["type"] for step in steps] != ["Digits", "ByteLevel"]
        or not (steps[0]["individual_digits"] and steps[1]["use_regex"])
        or steps[1]["add_prefix_space"]
        or tokeniser["normalizer"]
        or tokeniser["model"]["type"] != "BPE"
        or tokeniser["model"].get("ignore_merges")
        or not {"<|im_start|>", "<|im_end|>"} <= tokeniser["model"]["vocab"].keys()
    ):
        sys.exit("tokenizer.json: tokeniser.c implements only SmolLM2's kind of tokeniser")


def array(declaration: str, items: Iterable[object]) -> str:
    return f"const {declaration}[] = {{\n" + "".join(f"{item},\n" for item in items) + "};\n"


def as_c(tokeniser: dict[str, Any], size: int) -> str:
    """`size` is the model's count of logits, which may include padding."""
    check_supported(tokeniser)
    ids = tokeniser["model"]["vocab"]
    characters = byte_characters()
    byte_of = {character: byte for byte, character in enumerate(characters)}
    texts = [b""] * size
    for token, number in ids.items():
        texts[number] = bytes(byte_of[character] for character in token)
    pairs = [m.split(" ") if isinstance(m, str) else m for m in tokeniser["model"]["merges"]]
    merges = sorted((ids[a], ids[b], rank, ids[a + b]) for rank, (a, b) in enumerate(pairs))
    runs = itertools.groupby(range(sys.maxunicode + 1), character_class)
    ranges = [f"{{{next(code_points)}, {name}}}" for name, code_points in runs]
    literals = ('"' + "".join(f"\\{byte:o}" for byte in text) + '"\n' for text in texts)
    return "".join(
        [
            '// Written by export.py.\n#include "vocabulary.h"\n',
            f"const char TOKEN_BYTES[] =\n{''.join(literals)};\n",
            array("uint32_t TOKEN_STARTS", itertools.accumulate(map(len, texts), initial=0)),
            array("int32_t BYTE_TOKENS", (ids.get(character, -1) for character in characters)),
            f"const int32_t TURN_START_TOKEN = {ids['<|im_start|>']};\n",
            f"const int32_t TURN_END_TOKEN = {ids['<|im_end|>']};\n",
            array("Merge MERGES", (f"{{{', '.join(map(str, merge))}}}" for merge in merges)),
            f"const size_t MERGE_COUNT = {len(merges)};\n",
            array("CharacterRange CHARACTER_RANGES", ranges),
            f"const size_t CHARACTER_RANGE_COUNT = {len(ranges)};\n",
        ]
    )
