"""The reference ignores lengths, clipping and activations, and ONNX Runtime has no layout 1."""

import numpy as np
from cases import array, const, floats, op

STEPS, BATCH, FEATURES, UNITS = 4, 3, 2, 3
GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
LENGTHS = array([4, 1, 2], np.int32)


def layer(kind, lengths=None, peepholes=False, **attributes):
    directions = 2 if attributes.get("direction") == "bidirectional" else 1
    width = GATES[kind] * UNITS
    is_batch_first = attributes.get("layout")
    x = floats(BATCH, STEPS, FEATURES) if is_batch_first else floats(STEPS, BATCH, FEATURES)
    shapes = [(width, FEATURES), (width, UNITS), (2 * width,)]
    weights = [const(floats(directions, *shape) / 2) for shape in shapes]
    state = (BATCH, directions, UNITS) if is_batch_first else (directions, BATCH, UNITS)
    states = [floats(*state) for _ in range(2 if kind == "LSTM" else 1)]
    rest = [floats(directions, 3 * UNITS)] if peepholes else []
    return op(
        kind,
        x,
        *weights,
        lengths,
        *states,
        *rest,
        outputs=1 + len(states),
        hidden_size=UNITS,
        **attributes,
    )


CASES = [
    *(layer(kind, direction="bidirectional") for kind in GATES),
    *(layer(kind, LENGTHS, direction="bidirectional").by_runtime() for kind in GATES),
    *(layer(kind, direction="reverse", clip=0.4).by_runtime() for kind in GATES),
    *(layer(kind, direction="bidirectional", layout=1).by_reference() for kind in GATES),
    layer("LSTM", peepholes=True),
    layer("LSTM", input_forget=1).by_runtime(),
    layer("LSTM", array([0, 4, 3], np.int32)).by_runtime(),
    layer(
        "LSTM",
        activations=["HardSigmoid", "Softsign", "ScaledTanh"],
        activation_alpha=[0.3, 1.5],
        activation_beta=[0.4, 0.7],
    ).by_runtime(),
    layer("GRU", linear_before_reset=1),
    layer("GRU", activations=["Sigmoid", "Elu"], activation_alpha=[0.5]).by_runtime(),
    layer("RNN", activations=["Relu"]).by_runtime(),
    op("LSTM", floats(2, 1, 2), floats(1, 8, 2), floats(1, 8, 2), hidden_size=2, outputs="_ h"),
    layer("GRU", activations=["Sigmoid"]).refused("2 activations for each direction"),
    layer("RNN", activations=["Sine"]).refused("the activation 'Sine' is not supported"),
    op("LSTM", floats(2, 1, 2), floats(1, 6, 2), floats(1, 8, 2), hidden_size=2).refused(
        "input 1 must have shape [1,8,2]"
    ),
]
