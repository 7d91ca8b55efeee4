// Sorting, and the greatest elements. An approximate search gets the exact answer.
#include "compiler/import/stablehlo/lowering.h"

static Hlo *sort_with_callee(const ShloOp *op, int count, int64_t dimension) {
  if (op->callees.count != 1) return hlo_fail(op->builder, "it needs a comparator");
  if (dimension < 0) dimension += hlo_rank(shlo_operand(op, 0));
  return hlo_sort(op->builder, op->operands.at, count, dimension, op->callees.at[0]);
}

static void lower_sort(ShloOp *op) {
  shlo_add_results(op,
                   sort_with_callee(op, op->operands.count, shlo_integer_or(op, "dimension", -1)));
}

static void keep_first(ShloOp *op, int64_t dimension) {
  const Dims dims = shlo_shape(op, 0).dims;
  if (dimension < 0 || dimension >= dims.count)
    hlo_fail(op->builder, "its dimension is out of range");
  for (int i = 0; i < op->results.count && !hlo_failed(op->builder); ++i) {
    op->results.at[i] =
        hlo_slice_in_dim(op->builder, op->results.at[i], dimension, 0, dims.at[dimension]);
  }
}

// By the first array. Floats are in their total order.
static Hlo *sort_by_first(HloBuilder *b, Hlo *const *arrays, int count, int64_t dimension,
                          HloDirection direction) {
  HloBuilder nested = hlo_nested_builder(b, "comes_before");
  Hlo *keys[2] = {0};
  for (int i = 0; i < 2 * count; ++i) {
    Hlo *x = hlo_parameter(&nested, hlo_array_shape(hlo_type(arrays[i / 2]), NO_DIMS));
    if (i < 2) keys[i] = x;
  }
  const bool is_float = hlo_type_is(hlo_type(arrays[0]), HLO_KIND_FLOAT);
  Hlo *before = (is_float ? hlo_compare_total : hlo_compare)(&nested, direction, keys[0], keys[1]);
  return hlo_sort(b, arrays, count, dimension, hlo_finish(&nested, before));
}

static const Hlo *plain_comparison(const ShloOp *op) {
  if (op->callees.count != 1 || op->callees.at[0]->parameters.count < 2) return NULL;
  const HloComputation *comparator = op->callees.at[0];
  const Hlo *root = comparator->root;
  return root->opcode == HLO_COMPARE && root->operands[0] == comparator->parameters.at[0] &&
                 root->operands[1] == comparator->parameters.at[1]
             ? root
             : NULL;
}

// The arrays are followed by their initial values. A plain comparison leaves the place of NaN open,
// so it may become the total order, which has a faster kernel.
static void lower_approx_top_k(ShloOp *op) {
  const int64_t dimension = shlo_integer(op, "reduction_dim");
  const int count = op->operands.count / 2;
  const Hlo *comparison = count > 0 ? plain_comparison(op) : NULL;
  shlo_add_results(op, comparison != NULL
                           ? sort_by_first(op->builder, op->operands.at, count, dimension,
                                           comparison->attributes.comparison.direction)
                           : sort_with_callee(op, count, dimension));
  keep_first(op, dimension);
}

static void lower_top_k(ShloOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = shlo_operand(op, 0);
  const int last = hlo_rank(x) - 1;
  const HloDirection direction = shlo_integer_or(op, "largest", true) ? HLO_GT : HLO_LT;
  Hlo *positions = hlo_iota(b, HLO_S32, hlo_dims(x), last);
  shlo_add_results(op, sort_by_first(b, HLO_LIST(x, positions), last, direction));
  keep_first(op, last);
}

const ShloLowering SHLO_RANKING[] = {
    {"@ApproxTopK", lower_approx_top_k, 0}, {"@TopK", lower_top_k, 0},
    {"@mhlo.topk", lower_top_k, 0},         {"chlo.top_k", lower_top_k, 0},
    {"stablehlo.sort", lower_sort, 0},      {0},
};
