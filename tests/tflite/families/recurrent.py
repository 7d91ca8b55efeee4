"""The fused recurrent layers, which keep their state in variable tensors."""

from typing import Any

import numpy as np
from cases import (
    RELU,
    TANH,
    Case,
    Tensor,
    bias,
    const,
    floats,
    levels,
    like,
    op,
    out,
    spanning,
    variable,
    weights,
)

F32, S8, S16 = np.float32, np.int8, np.int16
BATCH, FEATURES, UNITS = 2, 5, 6


def lstm_weights(
    x: Tensor, dtype: Any, coupled: bool = False, peepholes: bool = False, projected: int = 0
) -> list[Tensor | None]:
    """The 17 inputs of one direction."""
    gates = [not coupled, True, True, True]
    kernels = [weights(dtype, UNITS, FEATURES) if has else None for has in gates]
    recurrent = [weights(dtype, UNITS, projected or UNITS) if has else None for has in gates]
    peephole_type = dtype if x.scale is None else S16
    holes = [weights(peephole_type, UNITS) if peepholes and has else None for has in gates[:3]]
    biases = [kernel and bias(x, kernel, UNITS) for kernel in kernels]
    projection = weights(dtype, projected, UNITS) if projected else None
    return [
        *kernels,
        *recurrent,
        *holes,
        *biases,
        projection,
        projection and bias(x, projection, projected),
    ]


def lstm(
    types: tuple[Any, Any], steps: int, normalised: bool = False, layout: Any = None, **fields: Any
) -> Case:
    """With 0 steps it is the op LSTM, which takes one."""
    layout = layout or {}
    leading = (steps, BATCH) if fields.get("timeMajor") else (BATCH, steps) if steps else (BATCH,)
    x, hidden = levels(types[0], *leading, FEATURES), spanning(types[0], -0.6, 0.7)
    cell = out() if types[0] == F32 else out(S16, 2**-11)
    states = [variable(hidden, BATCH, layout.get("projected", UNITS)), variable(cell, BATCH, UNITS)]
    gains = [weights(cell.dtype, UNITS) if normalised else None for _ in range(4)]
    if types[0] != F32:
        fields["intermediates"] = [out(S16, (3 + i) * 1e-4) for i in range(4)] + [like(hidden)]
    name, options = (
        ("UNIDIRECTIONAL_SEQUENCE_LSTM", "UnidirectionalSequenceLSTM")
        if steps
        else ("LSTM", "LSTM")
    )
    fields = {"fusedActivationFunction": TANH, **fields}
    return op(
        name,
        x,
        *lstm_weights(x, types[1], **layout),
        *states,
        *gains,
        to=hidden,
        options=options,
        **fields,
    )


def both_ways_lstm(dtype: Any, merges: bool, time_major: bool) -> Case:
    x = floats(*((3, BATCH) if time_major else (BATCH, 3)), FEATURES)
    states = [variable(out(), BATCH, UNITS) for _ in range(4)]
    return op(
        "BIDIRECTIONAL_SEQUENCE_LSTM",
        x,
        *lstm_weights(x, dtype),
        *lstm_weights(x, dtype),
        *states,
        *[None] * 9,
        to=[out()] if merges else [out(), out()],
        options="BidirectionalSequenceLSTM",
        fusedActivationFunction=TANH,
        mergeOutputs=merges,
        timeMajor=time_major,
    )


def rnn_inputs(dtype: Any) -> list[Tensor]:
    return [
        weights(dtype, UNITS, FEATURES),
        weights(dtype, UNITS, UNITS),
        const(floats(UNITS)),
        variable(out(), BATCH, UNITS),
    ]


def svdf(types: tuple[Any, Any, Any], **fields: Any) -> Case:
    x, time = levels(types[0], BATCH, FEATURES), weights(types[2], 2 * UNITS, 4)
    memory = out() if types[0] == F32 else spanning(S16, -6, 6)
    inputs = [
        x,
        weights(types[1], 2 * UNITS, FEATURES),
        time,
        bias(memory, time, UNITS, np.int32),
        variable(memory, BATCH, 8 * UNITS),
    ]
    return op(
        "SVDF",
        *inputs,
        to=spanning(types[0], -6, 7),
        options="SVDF",
        rank=2,
        fusedActivationFunction=RELU,
        **fields,
    )


FLOAT, HYBRID, INTEGER = (F32, F32), (F32, S8), (S8, S8)
KINDS = (FLOAT, HYBRID, INTEGER)

CASES = [
    *(lstm(kind, 4) for kind in KINDS),
    *(lstm(kind, 3, timeMajor=True, cellClip=0.8, layout={"peepholes": True}) for kind in KINDS),
    *(lstm(kind, 3, projClip=0.6, layout={"coupled": True, "projected": 4}) for kind in KINDS),
    *(lstm(kind, 0) for kind in KINDS),
    *(lstm(kind, 3, normalised=True) for kind in KINDS),
    lstm(HYBRID, 3, asymmetricQuantizeInputs=True),
    lstm(FLOAT, 1, fusedActivationFunction=RELU),
    # The reference applies integer peepholes to only as many units as the projection has.
    lstm(INTEGER, 0, normalised=True, layout={"peepholes": True, "projected": UNITS}),
    lstm(FLOAT, 2, diagonalRecurrentTensors=True).refused("diagonal"),
    both_ways_lstm(F32, merges=True, time_major=True),
    both_ways_lstm(S8, merges=False, time_major=False),
    *(
        op(
            "RNN",
            floats(BATCH, FEATURES),
            *rnn_inputs(t),
            options="RNN",
            fusedActivationFunction=RELU,
        )
        for t in (F32, S8)
    ),
    *(
        op(
            "UNIDIRECTIONAL_SEQUENCE_RNN",
            floats(BATCH, 3, FEATURES),
            *rnn_inputs(t),
            options="SequenceRNN",
            fusedActivationFunction=TANH,
            asymmetricQuantizeInputs=True,
        )
        for t in (F32, S8)
    ),
    op(
        "BIDIRECTIONAL_SEQUENCE_RNN",
        floats(3, BATCH, FEATURES),
        *rnn_inputs(F32),
        *rnn_inputs(F32),
        None,
        None,
        None,
        options="BidirectionalSequenceRNN",
        fusedActivationFunction=TANH,
        timeMajor=True,
        mergeOutputs=True,
    ),
    svdf((F32, F32, F32)),
    svdf((F32, S8, S8)),
    svdf((S8, S8, S16)),
]
