"""The StableHLO ops that LiteRT runs."""

from typing import Any

import numpy as np
from cases import Case, Graph, Tensor, array, floats, graph, ints, model, node, op


def reducing(name: str, reducer: str, *inputs: Any, **keywords: Any) -> Case:
    x, y = Tensor(), Tensor()
    step = node(reducer, x, y)
    return model(name, graph(node(name, *inputs, **keywords)), Graph([x, y], [step], step.outputs))


CASES = [
    *(
        op(f"STABLEHLO_{name}", floats(2, 3), floats(2, 3))
        for name in ("ADD", "MULTIPLY", "MAXIMUM", "MINIMUM")
    ),
    *(op(f"STABLEHLO_{name}", ints(6), ints(6, low=0)) for name in ("AND", "SHIFT_LEFT")),
    op(
        "STABLEHLO_PAD",
        floats(3, 4),
        9.0,
        options="StablehloPad",
        edgePaddingLow=[1, -1],
        edgePaddingHigh=[0, 2],
        interiorPadding=[1, 0],
    ),
    op(
        "STABLEHLO_GATHER",
        floats(4, 5),
        array([[2, 1], [0, 3]], np.int32),
        to=Tensor(shape=[2, 2]),
        options="StablehloGather",
        offsetDims=[1],
        collapsedSliceDims=[0],
        startIndexMap=[0, 1],
        indexVectorDim=1,
        sliceSizes=[1, 2],
    ),
    reducing(
        "STABLEHLO_SCATTER",
        "STABLEHLO_ADD",
        floats(4, 3),
        array([[2], [0], [2]], np.int32),
        floats(3, 3),
        options="StablehloScatter",
        updateWindowDims=[1],
        insertedWindowDims=[0],
        scatterDimsToOperandDims=[0],
        indexVectorDim=1,
        updateComputationSubgraphIndex=1,
    ),
    reducing(
        "STABLEHLO_REDUCE_WINDOW",
        "STABLEHLO_MAXIMUM",
        floats(5, 6),
        -9.0,
        options="StablehloReduceWindow",
        windowDimensions=[2, 3],
        windowStrides=[2, 1],
        baseDilations=[1, 1],
        windowDilations=[1, 2],
        padding=[1, 0, 2, 1],
        bodySubgraphIndex=1,
    ),
]
