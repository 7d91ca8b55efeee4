"""Random ops. ONNX leaves the numbers open, so these check their distributions."""

import numpy as np
from cases import Case, array, floats, graph, op

MOMENTS = "y = ReduceMean<keepdims=0>(r) d = Sub(r, y) s = Mul(d, d) z = ReduceMean<keepdims=0>(s)"


def moments(name: str, nodes: str, mean: float, variance: float, *inputs: object) -> Case:
    """Of the 4,000 numbers in r. The tolerance is over three standard errors."""
    case = graph(name, f"{nodes} {MOMENTS}", *inputs, outputs="y z")
    return case.like(lambda *_: (array(mean), array(variance))).within(0.04)


CASES = [
    moments("RandomUniform", "r = RandomUniform<shape=[40,100], low=2.0, high=5.0>()", 3.5, 0.75),
    moments(
        "RandomNormal", "r = RandomNormal<shape=[4000], mean=3.0, scale=2.0, seed=1.0>()", 3.0, 4.0
    ),
    moments(
        "RandomUniformLike",
        "e = Expand(x0, x1) h = RandomUniformLike<dtype=10>(e) r = Cast<to=1>(h)",
        *(0.5, 1 / 12, array(1), [4000]),
    ),
    moments(
        "independent",
        "e = Expand(x0, x1) a = RandomNormalLike<mean=4.0>(e) "
        "b = RandomNormalLike(e) r = Sub(a, b)",
        *(4.0, 2.0, array(1.0), [4000]),
    ),
    moments("Bernoulli", "e = Expand(x0, x1) r = Bernoulli(e)", 0.7, 0.21, array(0.7), [4000]),
    moments(
        "Multinomial",
        "l = Log(x0) c = Multinomial<sample_size=4000>(l) r = Cast<to=1>(c)",
        *(2.25, 1.6875, array([[1.0, 0, 0, 3]])),
    ),
    moments(
        "Dropout",
        "e = Expand(x0, x1) r = Dropout<seed=3>(e, x2, x3)",
        *(1.0, 1 / 3, array(1.0), [4000], 0.25, array(True)),
    ),
    op("Bernoulli", array([0.0, 1.0] * 8)).like(lambda x: x),
    op("Dropout", floats(4), ratio=0.9, opset=7),
    op("Dropout", floats(4), outputs=2, opset=9).like(lambda x: (x, np.ones_like(x))),
    op("Dropout", floats(4), 0.9, False, outputs=2),
    op("Dropout", floats(4), array(0.9), array(False), outputs=2),
    op("Dropout", floats(4), array(0.0), True, outputs=2),
    op("RandomUniform", shape=[2, 0]),
    op("RandomUniform", shape=[-1]).refused("RandomUniform"),
    op("RandomNormal", shape=[2], dtype=6).refused("cannot draw s32"),
    op("Multinomial", floats(1, 2), sample_size=0).refused("'sample_size'"),
]
