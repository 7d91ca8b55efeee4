"""Usage: tools/torch-python tests/chat/check.py FOLDER

Checks examples/chat, built in that folder with bf16 weights: its tokeniser against the tokenizers
library, and its greedy answers against those of transformers in f32.
"""

import ctypes
import pathlib
import random
import subprocess
import sys
import tempfile
import unicodedata

import tokenizers
import torch
import transformers

ROOT = pathlib.Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "examples" / "chat"
MOST_TOKENS = 64
# Their lengths take each of the compiled functions, with and without padding.
CONVERSATIONS = [
    ["What is a kiln?"],
    ["Write a C function that adds 12 and 345."],
    ["Translate to English: Où est la bibliothèque ? 図書館はどこですか 🙂"],
    ["Summarise this: " + " ".join((ROOT / "LICENSE").read_text().split()[:300])],
    ["My name is Ada.", "What is my name?", "Tell me a story about me."],
]


def texts() -> list[str]:
    draw = random.Random(1)
    # The export's Python may have other Unicode tables than the library, but both know 3.2.
    category = unicodedata.ucd_3_2_0.category
    known = [c for c in map(chr, range(0x20000)) if category(c) not in ("Cn", "Cs", "Co")]
    known += map(chr, range(0x1F300, 0x1F650))  # Emoji.
    pieces = [*"  \n\t\r\x00\x1c\x85\xa0\u2003\u3000\u200b'''stdm1²Ⅷ٣é\u0301中🙂.,-"]
    pieces += ["re", "ll", "ve", "'S", "the", "   ", "aaaa", "<|im_end|>"]
    return [
        "",
        *(
            path.read_text()
            for path in [ROOT / "LICENSE", *EXAMPLE.glob("*.c"), *ROOT.glob("docs/*.md")]
        ),
        *(f"a{c}'s {c}{c}.  {c}1" for c in known),
        *("".join(draw.choices(pieces, k=draw.randrange(12))) for _ in range(30000)),
    ]


def tokens_match(folder: pathlib.Path) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        sources = [EXAMPLE / "tokeniser.c", folder / "vocabulary.c"]
        path = f"{scratch}/tokeniser.so"
        subprocess.run(["cc", "-shared", "-fPIC", f"-I{EXAMPLE}", *sources, "-o", path], check=True)
        library = ctypes.CDLL(path)
    reference = tokenizers.Tokenizer.from_file(str(folder / "model/tokenizer.json"))
    reference.encode_special_tokens = True  # As plain text.
    cases, wrong = texts(), []
    for text, expected in zip(cases, reference.encode_batch(cases), strict=True):
        data = text.encode()
        ids = (ctypes.c_int32 * len(data))()
        if ids[: library.tokenise(data, ctypes.c_size_t(len(data)), ids)] != expected.ids:
            wrong.append(text[:80])
    print(
        f"{len(cases) - len(wrong)} of {len(cases)} texts have the same tokens.",
        *map(ascii, wrong[:9]),
    )
    return not wrong


def answers_match(folder: pathlib.Path) -> bool:
    transformers.logging.disable_progress_bar()
    tokeniser = transformers.AutoTokenizer.from_pretrained(folder / "model")
    model = transformers.AutoModelForCausalLM.from_pretrained(folder / "model", dtype=torch.float32)
    same = total = 0
    for messages in CONVERSATIONS:
        turns, count = [], 0
        for message in messages:
            turns.append({"role": "user", "content": message})
            prompt = tokeniser.apply_chat_template(
                turns, add_generation_prompt=True, return_tensors="pt", return_dict=True
            )
            ids = model.generate(**prompt, do_sample=False, max_new_tokens=MOST_TOKENS)
            ids = ids[0, prompt["input_ids"].shape[1] :]
            text = tokeniser.decode(
                ids, skip_special_tokens=True, clean_up_tokenization_spaces=False
            )
            turns.append({"role": "assistant", "content": text})
            count += len(ids)
        expected = "".join(turn["content"] + "\n" for turn in turns[1::2])
        command = ["./chat", "--temperature=0", f"--tokens={MOST_TOKENS}"]
        given = "\n".join(messages).encode()
        actual = subprocess.check_output(command, input=given, cwd=folder).decode(errors="replace")
        if actual != expected:
            print(f"transformers: {expected!r}\nkiln:         {actual!r}")
        same += count * (actual == expected)
        total += count
    print(f"{same} of {total} greedy tokens are in conversations that match.")
    return same == total


if __name__ == "__main__":
    built = pathlib.Path(sys.argv[1])
    sys.exit(not all([tokens_match(built), answers_match(built)]))
