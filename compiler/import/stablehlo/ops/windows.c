// Reductions, over whole dimensions and over windows.
#include "compiler/import/stablehlo/lowering.h"

// The reducer may work in a wider type than the operands, which this converts to.
static HloComputation *prepare_reducer(ShloOp *op) {
  HloComputation *reducer = op->callees.count == 1 ? op->callees.at[0] : NULL;
  const int count = op->operands.count;
  if (reducer == NULL || count == 0 || count % 2 != 0 || reducer->parameters.count != count) {
    hlo_fail(op->builder, "each array needs an initial value, and two arguments of the reducer");
    return NULL;
  }
  for (int i = 0; i < count; ++i) {
    op->operands.at[i] =
        hlo_convert(op->builder, op->operands.at[i], hlo_type(reducer->parameters.at[i]));
  }
  return hlo_failed(op->builder) ? NULL : reducer;
}

static void lower_reduce(ShloOp *op) {
  HloComputation *reducer = prepare_reducer(op);
  if (reducer == NULL) return;
  const int count = op->operands.count / 2;
  shlo_add_results(op, hlo_reduce(op->builder, op->operands.at, op->operands.at + count, count,
                                  shlo_dims(op, "dimensions", NO_DIMS), reducer));
}

static void lower_reduce_window(ShloOp *op) {
  HloComputation *reducer = prepare_reducer(op);
  if (reducer == NULL) return;
  const int count = op->operands.count / 2;
  const HloWindow window = shlo_window(op, shlo_dims(op, "window_dimensions", NO_DIMS));
  shlo_add_results(op, hlo_reduce_window(op->builder, op->operands.at, op->operands.at + count,
                                         count, &window, reducer));
}

static void lower_select_and_scatter(ShloOp *op) {
  if (op->callees.count != 2) {
    hlo_fail(op->builder, "it needs two regions");
    return;
  }
  Hlo *x = shlo_operand(op, 0), *source = shlo_operand(op, 1), *initial = shlo_operand(op, 2);
  const HloWindow window =
      shlo_window(op, shlo_dims(op, "window_dimensions", dims_filled(hlo_rank(x), 1)));
  shlo_add_result(op, hlo_select_and_scatter(op->builder, x, source, initial, &window,
                                             op->callees.at[0], op->callees.at[1]));
}

const ShloLowering SHLO_WINDOWS[] = {
    {"stablehlo.reduce", lower_reduce, 0},
    {"stablehlo.reduce_window", lower_reduce_window, 0},
    {"stablehlo.select_and_scatter", lower_select_and_scatter, 0},
    {0},
};
