import numpy as np
from cases import array, const, floats, ints, op

RUNTIME = "com.microsoft"


def einsum(equation, *shapes):
    return op("Einsum", *(floats(*shape) for shape in shapes), equation=equation)


CASES = [
    op("MatMul", floats(2, 3, 4), const(floats(4, 5))),
    op("MatMul", floats(2, 1, 3, 4), floats(3, 4, 2)),
    op("MatMul", floats(4), floats(2, 4, 3)),
    op("MatMul", floats(2, 3, 4), floats(4)),
    op("MatMul", floats(4), floats(4)),
    op("MatMul", ints(2, 3), ints(3, 2)),
    op("Gemm", floats(3, 2), floats(4, 3), floats(2, 1), transA=1, transB=1, alpha=0.5, beta=2.0),
    op("Gemm", floats(2, 3), floats(3, 2), array([np.nan, 1]), beta=0.0),
    op("Gemm", floats(2, 2, 3), floats(4, 3), floats(4), transB=1, opset=29),
    op("Gemm", floats(3), floats(3, 2), opset=29),
    einsum("bij, bjk -> bik", (2, 3, 4), (2, 4, 2)),
    einsum("ba", (2, 3)),
    einsum("aB,Bc", (2, 3), (3, 4)),
    einsum("...ii->...i", (2, 3, 3)),
    einsum("...ij,jk", (2, 3, 4), (4, 2)),
    einsum("ij,jk,kl,i->lj", (2, 3), (3, 4), (4, 2), (2,)),
    einsum("ij,ij->i", (2, 1), (2, 3)),
    op("GroupedMatMul", floats(1, 3), floats(4, 3, 2), array([[3, 1]]), floats(4, 2), opset=29),
    op(
        "GroupedMatMul",
        floats(4, 3),
        floats(2, 5, 3),
        ints(4, 2, low=0, high=2),
        transB=1,
        opset=29,
    ),
    op(
        "FusedMatMul",
        floats(2, 4, 3),
        floats(2, 5, 4),
        transA=1,
        transB=1,
        alpha=0.5,
        domain=RUNTIME,
    ),
    op(
        "FusedMatMul",
        floats(3, 2, 4),
        floats(5, 2, 4),
        transBatchA=1,
        transBatchB=1,
        transB=1,
        domain=RUNTIME,
    ),
    op(
        "FusedGemm",
        floats(2, 3),
        floats(3, 4),
        floats(4),
        activation="LeakyRelu",
        activation_alpha=0.3,
        domain=RUNTIME,
    ),
    op("MatMul", floats(2, 3), floats(4, 2)).refused("must agree in size"),
    op("Gemm", floats(2, 3), floats(3, 2), floats(3)).refused("cannot be broadcast"),
    op("Gemm", ints(2, 3), ints(3, 2), alpha=0.5).refused("whole number"),
    einsum("ij,jk", (2, 3)).refused("not an equation of 1 inputs"),
    einsum("ij->k", (2, 3)).refused("is in no input"),
]
