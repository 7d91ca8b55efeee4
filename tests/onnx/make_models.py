"""Writes the models in models/, which the tests of the commands and the rules use."""

from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

FOLDER = Path(__file__).resolve().parent / "models"
HEAD = '<ir_version: 10, opset_import: ["" : 21]>'

# Sizes and a value for the flags to fix, and an input that has a default.
DYNAMIC = """
g (float[batch, length] tokens, float[batch, length] mask, int64 copies, float gain)
    => (float[batch, ?] scores) <float gain = {2}, int64[1] one = {1}> {
  [masking] hidden = Mul(tokens, mask)
  scaled = Mul(hidden, gain)
  columns = Mul(copies, one)
  repeats = Concat <axis = 0> (one, columns)
  scores = Tile(scaled, repeats)
}"""

# Names as exporters and people write them.
NAMES = r"""
g (float[?, ?] "input.1", float[1] "input_1", float[1] "onnx::Add_3", float[1] "123", float "data")
    => (float[?, ?] "*/ \"x\" \\", float[1] "out:0", float[1] "123") {
  "*/ \"x\" \\" = Sum("input.1", "input_1", "data")
  "out:0" = Sub("onnx::Add_3", "123")
}"""

CONTAINERS = """
g (seq(float[?]) parts, optional(float[1]) extra, int4[2] nibbles)
    => (seq(float[?]) more, optional(float[1]) nothing, float[2] widened) {
  last = OptionalGetElement(extra)
  more = SequenceInsert(parts, last)
  nothing = Optional <type = float[1]> ()
  widened = Cast <to = 1> (nibbles)
}"""

# Levels go in and come out. Only the first product has quantised weights.
QUANTISED = """
g (uint8[2, 1] pixels) => (int8[1, 2] scores)
    <float half = {0.5}, float quarter = {0.25}, uint8 three = {3}, int8 low = {-100},
     int8[2, 2] levels = {1, 2, 3, 4}, float[2, 2] reals = {1, 0, 0, 1}> {
  row = Transpose(pixels)
  x = DequantizeLinear(row, half, three)
  w = DequantizeLinear(levels, quarter)
  [first] h = MatMul(x, w)
  hq = QuantizeLinear(h, half, three)
  hd = DequantizeLinear(hq, half, three)
  [squash] t = Tanh(hd)
  tq = QuantizeLinear(t, quarter)
  td = DequantizeLinear(tq, quarter)
  [second] y = MatMul(td, reals)
  scores = QuantizeLinear(y, quarter, low)
}"""

EXTERNAL = """
g (float[1, 2] x) => (float[1, 2] y) {
  [node_linear] product = MatMul(x, weight)
  y = Add(product, bias)
}"""


def parse(graph: str) -> onnx.ModelProto:
    return onnx.parser.parse_model(HEAD + graph)


def save_external() -> None:
    """As PyTorch's dynamo exporter does."""
    model = parse(EXTERNAL)
    scopes = "['', 'head', 'head.fc', 'linear']"
    model.graph.node[0].metadata_props.add(key="pkg.torch.onnx.name_scopes", value=scopes)
    for name, values in {"weight": [[1, 2], [3, 4]], "bias": [10, 20]}.items():
        model.graph.initializer.append(numpy_helper.from_array(np.array(values, np.float32), name))
    data = FOLDER / "external.onnx.data"
    data.unlink(missing_ok=True)
    path = FOLDER / "external.onnx"
    onnx.save(model, path, save_as_external_data=True, location=data.name, size_threshold=0)
    # The same, for a test that puts the data far into a sparse file, and unaligned.
    for tensor in model.graph.initializer:
        entries = {entry.key: entry for entry in tensor.external_data}
        entries["location"].value = "far.onnx.data"
        entries["offset"].value = str(int(entries["offset"].value) + 5_000_000_001)
    (FOLDER / "far.onnx").write_bytes(model.SerializeToString())


def main() -> None:
    for name, graph in {
        "dynamic": DYNAMIC,
        "names": NAMES,
        "quantised": QUANTISED,
        "containers": CONTAINERS,
    }.items():
        onnx.save(parse(graph), FOLDER / f"{name}.onnx")
    save_external()


if __name__ == "__main__":
    main()
