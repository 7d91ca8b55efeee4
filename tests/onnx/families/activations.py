import numpy as np
from cases import array, floats, ints, op

EXTREMES = array([-np.inf, -100, -20, -3, -0.5, 0, 0.5, 3, 20, 100, np.inf])
FINITE = EXTREMES[1:-1]
RUNTIME = "com.microsoft"

CASES = [
    op("Relu", EXTREMES),
    op("Relu", ints(5, dtype=np.int8)),
    op("Sigmoid", EXTREMES),
    op("LeakyRelu", EXTREMES),
    op("LeakyRelu", floats(5, dtype=np.float16), alpha=1.5),
    op("Elu", EXTREMES, alpha=2.0),
    op("Selu", FINITE),
    op("Selu", FINITE, alpha=2.0, gamma=3.0),
    op("Celu", FINITE, alpha=2.0),
    op("HardSigmoid", EXTREMES),
    op("HardSigmoid", FINITE, beta=0.25),
    op("HardSwish", FINITE),
    op("Mish", FINITE),
    op("Swish", FINITE, alpha=0.5),
    op("Softplus", FINITE).by_runtime(),
    op("Softsign", FINITE),
    op("ThresholdedRelu", EXTREMES, alpha=0.5),
    op("Gelu", FINITE),
    op("Gelu", FINITE, approximate="tanh"),
    op("PRelu", floats(2, 3, 4), floats(3, 1)),
    op("Shrink", FINITE, bias=1.0, lambd=0.75),
    op("Shrink", ints(8, dtype=np.int32), bias=1.5, lambd=2.5).by_runtime(),
    op("GeGLU", floats(2, 3), floats(2, 3), approximate="tanh", opset=29),
    op("SwiGLU", floats(2, 3), floats(2, 3), alpha=0.5, opset=28),
    op("Softmax", floats(2, 3, 4), axis=1),
    op("Softmax", floats(2, 300, low=0, high=9, dtype=np.float16)),
    op("Softmax", floats(2, 0)).like(lambda x: x),
    op("LogSoftmax", floats(2, 3, 4), axis=0),
    op("Hardmax", array([[1.0, 3, 3], [2, 0, 1]])),
    # Before opset 13 the axis starts a run of dimensions, which the reference forgets.
    op("Softmax", floats(2, 3, 4), opset=11).by_runtime(),
    op("LogSoftmax", floats(2, 3, 4), axis=0, opset=9).by_runtime(),
    op("Hardmax", floats(2, 3, 4), axis=-2, opset=11).by_runtime(),
    op("Gelu", FINITE, domain=RUNTIME),
    op("QuickGelu", FINITE, domain=RUNTIME),
    op("FastGelu", floats(2, 3), domain=RUNTIME),
    op("FastGelu", floats(2, 3), floats(3), domain=RUNTIME),
    op("BiasGelu", floats(2, 3), floats(3), domain=RUNTIME),
    op("Softmax", floats(2, 3), axis=2).refused("out of range"),
    op("Sigmoid", ints(3)).refused("must hold floating-point numbers"),
    op("Gelu", floats(3), approximate="cubic").refused("approximate"),
    op("Celu", floats(3), alpha=0.0).refused("alpha cannot be zero"),
    op("SwiGLU", floats(2, 3), floats(3), opset=28).refused("input 1 must have shape [2,3]"),
]
