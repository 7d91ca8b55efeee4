import numpy as np
from cases import array, floats, ints, op

LIKELIHOOD, CROSS_ENTROPY = "NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"

CASES = [
    op(LIKELIHOOD, floats(3, 4), array([0, 3, 1])),
    op(LIKELIHOOD, floats(2, 4, 3), ints(2, 3, low=0, high=4), floats(4, low=0), ignore_index=1),
    op(
        LIKELIHOOD, floats(3, 4), array([0, -100, 1], np.int32), ignore_index=-100, reduction="none"
    ),
    op(CROSS_ENTROPY, floats(2, 4, 3), ints(2, 3, low=0, high=4), reduction="sum", outputs=2),
    op(CROSS_ENTROPY, floats(3, 4), array([0, 9, 1]), floats(4, low=0), ignore_index=9),
    op(LIKELIHOOD, array([[1.0, 2], [3, 4]]), array([1, 2]), reduction="none").like(
        lambda *_: array([-2, np.nan])
    ),
    op(CROSS_ENTROPY, array([[30.0, 0, 1]]), array([0])).by_reference(),
    op(CROSS_ENTROPY, array([[2.0, 2, 1]]), array([0])),
    op(CROSS_ENTROPY, floats(3, 4), array([0, 1])).refused("the labels must have shape [3]"),
]
