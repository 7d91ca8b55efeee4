#include "compiler/hlo/builder/operation.h"
#include "compiler/hlo/view.h"

static Hlo *contract(HloBuilder *b, Hlo prototype) {
  if (b->replaced != NULL && hlo_is_contraction(b->replaced)) {
    prototype.precision = b->replaced->precision;
    if (hlo_type(b->replaced) == HLO_F32) prototype.shape.type = HLO_F32;
  }
  return hlo_build(b, &prototype);
}

Hlo *hlo_dot(HloBuilder *b, Hlo *lhs, Hlo *rhs, const HloDotDims *dims) {
  return contract(b, (Hlo){.opcode = HLO_DOT, OPERANDS(lhs, rhs), .attributes.dot = KEPT(b, dims)});
}

Hlo *hlo_matmul(HloBuilder *b, Hlo *lhs, Hlo *rhs) {
  const int rank = hlo_rank(lhs);
  if (rank < 2 || hlo_rank(rhs) != rank) {
    return hlo_fail(b, "%s and %s must be matrices, or batches of equal rank",
                    hlo_shape_string(b->arena, &lhs->shape),
                    hlo_shape_string(b->arena, &rhs->shape));
  }
  const Dims batch = dims_range(0, rank - 2);
  return hlo_dot(b, lhs, rhs, &(HloDotDims){batch, DIMS(rank - 1), batch, DIMS(rank - 2)});
}

Hlo *hlo_convolution(HloBuilder *b, Hlo *input, Hlo *kernel, const HloConvolution *convolution) {
  return contract(b, (Hlo){.opcode = HLO_CONVOLUTION,
                           OPERANDS(input, kernel),
                           .attributes.convolution = KEPT(b, convolution)});
}

Hlo *hlo_at_default_precision(Hlo *contraction) {
  if (hlo_is_contraction(contraction) && hlo_type_is(hlo_type(contraction), HLO_KIND_INEXACT))
    contraction->precision = HLO_DEFAULT_PRECISION;
  return contraction;
}

Hlo *hlo_batch_norm(HloBuilder *b, HloOpcode opcode, Hlo *const *operands, HloBatchNorm options) {
  return BUILD(b, opcode, OPERAND_LIST(operands, hlo_opcode_arity(opcode)),
               .attributes.batch_norm = options);
}

Hlo *hlo_fft(HloBuilder *b, Hlo *x, HloFftType type, Dims lengths) {
  return BUILD(b, HLO_FFT, OPERANDS(x), .dimensions = lengths, .attributes.fft_type = type);
}

Hlo *hlo_cholesky(HloBuilder *b, Hlo *a, bool lower) {
  return BUILD(b, HLO_CHOLESKY, OPERANDS(a), .attributes.triangular.lower = lower);
}

Hlo *hlo_triangular_solve(HloBuilder *b, Hlo *a, Hlo *rhs, HloTriangular options) {
  return BUILD(b, HLO_TRIANGULAR_SOLVE, OPERANDS(a, rhs), .attributes.triangular = options);
}

Hlo *hlo_decompose(HloBuilder *b, HloDecomposition kind, Hlo *const *operands, int count) {
  return BUILD(b, HLO_DECOMPOSE, OPERAND_LIST(operands, count), .attributes.decomposition = kind);
}
