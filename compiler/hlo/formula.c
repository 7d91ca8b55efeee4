#include "compiler/hlo/formula.h"

#include <math.h>

Hlo *hlo_widen(HloBuilder *b, Hlo *x) { return hlo_convert(b, x, hlo_type_widened(hlo_type(x))); }

Hlo *hlo_scale(HloBuilder *b, Hlo *x, double factor) {
  return hlo_mul(b, x, hlo_like(b, x, factor));
}

Hlo *hlo_offset(HloBuilder *b, Hlo *x, double term) { return hlo_add(b, x, hlo_like(b, x, term)); }

Hlo *hlo_square(HloBuilder *b, Hlo *x) { return hlo_mul(b, x, x); }

Hlo *hlo_reciprocal(HloBuilder *b, Hlo *x) { return hlo_div(b, hlo_like(b, x, 1), x); }

Hlo *hlo_compare_to(HloBuilder *b, HloDirection direction, Hlo *x, double bound) {
  return hlo_compare(b, direction, x, hlo_like(b, x, bound));
}

Hlo *hlo_keep_where(HloBuilder *b, Hlo *predicate, Hlo *x) {
  return hlo_select(b, predicate, x, hlo_scalar(b, hlo_type(x), 0));
}

static bool is_complex(const Hlo *x) { return hlo_type_is(hlo_type(x), HLO_KIND_COMPLEX); }

Hlo *hlo_scalar_like(HloBuilder *b, const Hlo *x, double value) {
  return hlo_scalar(b, hlo_type(x), value);
}

Hlo *hlo_one_minus(HloBuilder *b, Hlo *x) { return hlo_sub(b, hlo_scalar_like(b, x, 1), x); }

Hlo *hlo_is_nan(HloBuilder *b, Hlo *x) { return hlo_compare(b, HLO_NE, x, x); }

Hlo *hlo_is_infinite(HloBuilder *b, Hlo *x) {
  return hlo_compare_to(b, HLO_EQ, hlo_abs(b, x), INFINITY);
}

Hlo *hlo_is_whole(HloBuilder *b, Hlo *x) {
  return hlo_compare(b, HLO_EQ, x, hlo_unary(b, HLO_FLOOR, x));
}

Hlo *hlo_except(HloBuilder *b, Hlo *x, Hlo *predicate, double value) {
  return hlo_select(b, predicate, hlo_scalar_like(b, x, value), x);
}

Hlo *hlo_negate_where(HloBuilder *b, Hlo *x, Hlo *predicate) {
  return hlo_select(b, predicate, hlo_neg(b, x), x);
}

Hlo *hlo_flip_sign(HloBuilder *b, Hlo *x, Hlo *sign) {
  return hlo_negate_where(b, x, hlo_compare_to(b, HLO_LT, hlo_bits(b, sign, HLO_KIND_SIGNED), 0));
}

Hlo *hlo_copy_sign(HloBuilder *b, Hlo *x, Hlo *sign) {
  return hlo_flip_sign(b, hlo_abs(b, x), sign);
}

Hlo *hlo_binary_int(HloBuilder *b, HloOpcode opcode, Hlo *x, int64_t y) {
  return hlo_binary(b, opcode, x, hlo_scalar_int(b, hlo_type(x), y));
}

Hlo *hlo_bits(HloBuilder *b, Hlo *x, HloKind kind) {
  HloType type = hlo_type_of(kind, hlo_type_bytes(hlo_type(x)));
  if (type != HLO_TYPE_COUNT) return hlo_bitcast_convert(b, x, type);
  return hlo_fail(b, "no integer is as wide as %s", hlo_type_name(hlo_type(x)));
}

int hlo_fraction_bits(HloType type) {
  switch (type) {
    case HLO_BF16:
      return 7;
    case HLO_F16:
      return 10;
    case HLO_F32:
      return 23;
    default:
      return 52;
  }
}

Hlo *hlo_real(HloBuilder *b, Hlo *x) {
  if (x->opcode == HLO_COMPLEX) return x->operands[0];
  return is_complex(x) ? hlo_unary(b, HLO_REAL, x) : x;
}

Hlo *hlo_imag(HloBuilder *b, Hlo *x) {
  if (x->opcode == HLO_COMPLEX) return x->operands[1];
  return is_complex(x) ? hlo_unary(b, HLO_IMAG, x) : hlo_like(b, x, 0);
}

Hlo *hlo_conjugate(HloBuilder *b, Hlo *x) {
  if (!is_complex(x)) return x;
  Hlo *real = hlo_real(b, x);
  return hlo_binary(b, HLO_COMPLEX, real, hlo_neg(b, hlo_imag(b, x)));
}

Dims hlo_matrix_dims(const Hlo *batch_of, int64_t rows, int64_t columns) {
  Dims batch = dims_slice(hlo_dims(batch_of), 0, hlo_rank(batch_of) - 2);
  return dims_concat(batch, DIMS(rows, columns));
}

Hlo *hlo_matrix_transpose(HloBuilder *b, Hlo *a) {
  int rank = hlo_rank(a);
  return hlo_transpose(b, a, dims_concat(dims_range(0, rank - 2), DIMS(rank - 1, rank - 2)));
}

Hlo *hlo_adjoint(HloBuilder *b, Hlo *a) { return hlo_conjugate(b, hlo_matrix_transpose(b, a)); }

Hlo *hlo_row_numbers(HloBuilder *b, const Hlo *a) {
  return hlo_iota(b, HLO_S32, hlo_dims(a), hlo_rank(a) - 2);
}

Hlo *hlo_column_numbers(HloBuilder *b, const Hlo *a) {
  return hlo_iota(b, HLO_S32, hlo_dims(a), hlo_rank(a) - 1);
}

Hlo *hlo_matrix_part(HloBuilder *b, HloDirection direction, Hlo *a) {
  Hlo *rows = hlo_row_numbers(b, a);
  return hlo_keep_where(b, hlo_compare(b, direction, rows, hlo_column_numbers(b, a)), a);
}

Hlo *hlo_identity_matrix(HloBuilder *b, HloType type, Dims dims) {
  return hlo_matrix_part(b, HLO_EQ, hlo_full(b, type, dims, 1));
}

Hlo *hlo_matrix_row(HloBuilder *b, Hlo *a, Hlo *index) {
  return hlo_dynamic_slice_in_dim(b, a, hlo_rank(a) - 2, index, 1);
}

Hlo *hlo_matrix_column(HloBuilder *b, Hlo *a, Hlo *index) {
  return hlo_dynamic_slice_in_dim(b, a, hlo_rank(a) - 1, index, 1);
}

Hlo *hlo_matrix_columns(HloBuilder *b, Hlo *a, int64_t begin, int64_t end) {
  return hlo_slice_in_dim(b, a, hlo_rank(a) - 1, begin, end);
}

Hlo *hlo_reduce_to_row(HloBuilder *b, HloOpcode opcode, Hlo *a) {
  return hlo_reshape(b, hlo_reduce_with(b, opcode, a, DIMS(hlo_rank(a) - 2)),
                     hlo_matrix_dims(a, 1, hlo_dim(a, -1)));
}

Hlo *hlo_reduce_to_column(HloBuilder *b, HloOpcode opcode, Hlo *a) {
  return hlo_reshape(b, hlo_reduce_with(b, opcode, a, DIMS(hlo_rank(a) - 1)),
                     hlo_matrix_dims(a, hlo_dim(a, -2), 1));
}

Hlo *hlo_diagonal_row(HloBuilder *b, Hlo *a) {
  return hlo_reduce_to_row(b, HLO_ADD, hlo_matrix_part(b, HLO_EQ, a));
}
