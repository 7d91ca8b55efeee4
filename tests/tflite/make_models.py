"""Writes the models in models/, which the tests of the commands, the header and the rules use."""

import dataclasses
import sys
from pathlib import Path
from typing import Any

sys.dont_write_bytecode = True

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from cases import Tensor, array, filled, floats, graph, node, out, packed, stored_model
from families.control_flow import accumulation, call_once, initialiser, read, variable


def signature(key: str, subgraph: int, inputs: dict[str, int], outputs: dict[str, int]) -> Any:
    def maps(tensors: dict[str, int]) -> list[Any]:
        return [
            filled(schema.TensorMapT(), name=name, tensorIndex=i) for name, i in tensors.items()
        ]

    return filled(
        schema.SignatureDefT(),
        signatureKey=key,
        subgraphIndex=subgraph,
        inputs=maps(inputs),
        outputs=maps(outputs),
    )


def two_signatures_of_one_variable() -> Any:
    """`add` does total += gain * x, and `get` only reads the total."""
    written, seen = variable("total"), variable("total")
    sum_up = accumulation(floats(3), *written.outputs)
    add = graph(call_once(2), written, *sum_up, read(*written.outputs))
    model = stored_model(add, graph(call_once(2), seen, read(*seen.outputs)), initialiser())
    totals = [{"total": subgraph.outputs[0]} for subgraph in model.subgraphs[:2]]
    model.signatureDefs = [
        signature("add", 0, {"x": 0}, totals[0]),
        signature("get", 1, {}, totals[1]),
    ]
    return model


def main() -> None:
    image = Tensor(np.int8, np.zeros((1, 2)), 0.5, -3, stored={"shapeSignature": [-1, 2]})
    weights = dataclasses.replace(array([[1, 2], [-3, 4]], np.int8), scale=1, is_constant=True)
    dense = node("FULLY_CONNECTED", image, weights, None, to=out(np.int8, 0.25, 10))
    x = dataclasses.replace(floats(1, 1), stored={"shapeSignature": [1, -1]})
    model = stored_model(graph(dense), graph(node("SUB", x, floats(1))))
    model.signatureDefs = [
        signature("serving_default", 0, {"image": 0}, {"scores": 2}),
        signature("subtract", 1, {"offset": 1, "x": 0}, {"difference": 2}),
    ]
    folder = Path(__file__).parent / "models"
    (folder / "model.tflite").write_bytes(packed(model))
    (folder / "total.tflite").write_bytes(packed(two_signatures_of_one_variable()))


if __name__ == "__main__":
    main()
