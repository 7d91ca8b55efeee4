// Elementwise functions that are formulas over HLO.
#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/math/bessel.h"
#include "compiler/import/math/elementary.h"
#include "compiler/import/math/float_format.h"
#include "compiler/import/math/high_product.h"
#include "compiler/import/math/special.h"
#include "compiler/import/stablehlo/lowering.h"

static Hlo *float_operand(const ShloOp *op, int index) {
  Hlo *x = shlo_operand(op, index);
  if (hlo_type_is(hlo_type(x), HLO_KIND_FLOAT) &&
      hlo_shape_equal(&x->shape, &shlo_operand(op, 0)->shape))
    return x;
  return hlo_fail(op->builder, "its operands must be floats of one shape");
}

static Hlo *f64_operand(const ShloOp *op, int index) {
  return hlo_convert(op->builder, float_operand(op, index), HLO_F64);
}

static void add_rounded(ShloOp *op, Hlo *result) {
  shlo_add_result(op, hlo_convert(op->builder, result, hlo_type(shlo_operand(op, 0))));
}

static void lower_elementary(ShloOp *op) {
  shlo_add_result(op, math_elementary(op->builder, (MathFunction)op->variant, shlo_operand(op, 0)));
}

static void lower_square(ShloOp *op) {
  shlo_add_result(op, hlo_square(op->builder, shlo_operand(op, 0)));
}
static void lower_conj(ShloOp *op) {
  shlo_add_result(op, hlo_conjugate(op->builder, shlo_operand(op, 0)));
}

// The variant is the infinity's sign, or 0 for both.
static void lower_is_inf(ShloOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = float_operand(op, 0);
  shlo_add_result(op, hlo_compare_to(b, HLO_EQ, op->variant == 0 ? hlo_abs(b, x) : x,
                                     op->variant < 0 ? -INFINITY : INFINITY));
}

static void lower_lgamma(ShloOp *op) {
  add_rounded(op, math_log_gamma(op->builder, f64_operand(op, 0)));
}
static void lower_digamma(ShloOp *op) {
  add_rounded(op, math_digamma(op->builder, f64_operand(op, 0)));
}

// Unlike XLA's, which is NaN there, JAX's own has the limit -1 / x at either zero.
static void lower_jax_digamma(ShloOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = f64_operand(op, 0);
  Hlo *is_zero = hlo_compare_to(b, HLO_EQ, x, 0), *limit = hlo_neg(b, hlo_reciprocal(b, x));
  add_rounded(op, hlo_select(b, is_zero, limit, math_digamma(b, x)));
}

static void lower_polygamma(ShloOp *op) {
  Hlo *n = f64_operand(op, 0);
  add_rounded(op, math_polygamma(op->builder, n, f64_operand(op, 1)));
}

static void lower_zeta(ShloOp *op) {
  Hlo *s = f64_operand(op, 0);
  add_rounded(op, math_zeta(op->builder, s, f64_operand(op, 1)));
}

static void lower_erf_inv(ShloOp *op) {
  add_rounded(op, math_inverse_erf(op->builder, hlo_widen(op->builder, float_operand(op, 0))));
}

static void lower_bessel_i1e(ShloOp *op) {
  add_rounded(op, math_bessel_i(op->builder, f64_operand(op, 0), BESSEL_ORDER_1 | BESSEL_SCALED));
}

static void lower_next_after(ShloOp *op) {
  Hlo *from = float_operand(op, 0);
  shlo_add_result(op, math_next_after(op->builder, from, float_operand(op, 1)));
}

static void lower_high_product(ShloOp *op) {
  Hlo *x = shlo_operand(op, 0), *y = shlo_operand(op, 1);
  if (!hlo_type_is(hlo_type(x), HLO_KIND_INTEGER) || !hlo_shape_equal(&x->shape, &y->shape)) {
    hlo_fail(op->builder, "its operands must be integers of one shape");
    return;
  }
  shlo_add_result(op, math_high_product(op->builder, x, y));
}

static void lower_reduce_precision(ShloOp *op) {
  const int64_t exponent_bits = shlo_integer(op, "exponent_bits");
  const int64_t mantissa_bits = shlo_integer(op, "mantissa_bits");
  shlo_add_result(
      op, math_reduce_precision(op->builder, float_operand(op, 0), exponent_bits, mantissa_bits));
}

const ShloLowering SHLO_MATH[] = {
    {"@cpu_digamma_ffi", lower_jax_digamma, 0},
    {"@cpu_lgamma_ffi", lower_lgamma, 0},
    {"chlo.acos", lower_elementary, MATH_ACOS},
    {"chlo.acosh", lower_elementary, MATH_ACOSH},
    {"chlo.asin", lower_elementary, MATH_ASIN},
    {"chlo.asinh", lower_elementary, MATH_ASINH},
    {"chlo.atan", lower_elementary, MATH_ATAN},
    {"chlo.atanh", lower_elementary, MATH_ATANH},
    {"chlo.bessel_i1e", lower_bessel_i1e, 0},
    {"chlo.conj", lower_conj, 0},
    {"chlo.cosh", lower_elementary, MATH_COSH},
    {"chlo.digamma", lower_digamma, 0},
    {"chlo.erf_inv", lower_erf_inv, 0},
    {"chlo.is_inf", lower_is_inf, 0},
    {"chlo.is_neg_inf", lower_is_inf, -1},
    {"chlo.is_pos_inf", lower_is_inf, 1},
    {"chlo.lgamma", lower_lgamma, 0},
    {"chlo.mulhi", lower_high_product, 0},
    {"chlo.next_after", lower_next_after, 0},
    {"chlo.polygamma", lower_polygamma, 0},
    {"chlo.sinh", lower_elementary, MATH_SINH},
    {"chlo.square", lower_square, 0},
    {"chlo.zeta", lower_zeta, 0},
    {"stablehlo.reduce_precision", lower_reduce_precision, 0},
    {0},
};
