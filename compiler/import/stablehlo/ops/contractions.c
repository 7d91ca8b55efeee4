// Dots and convolutions.
#include <string.h>

#include "compiler/hlo/text/normalise.h"
#include "compiler/import/stablehlo/lowering.h"

static bool is_precise(const ShloOp *op) {
  const MlirAttribute *list = mlir_find(op->attributes, "precision_config");
  if (list == NULL) return false;
  if (list->kind != MLIR_LIST) return true;
  for (int i = 0; i < list->items.count; ++i) {
    const MlirAttribute *item = &list->items.at[i];
    if (item->kind != MLIR_STRING || strcmp(item->string, "DEFAULT") != 0) return true;
  }
  return false;
}

static void build(ShloOp *op, HloOpcode opcode, AttributeValues *values) {
  values->is_precise = is_precise(op);
  values->names_algorithm = shlo_has(op, "algorithm");
  const Hlo prototype = {.opcode = opcode,
                         .shape = shlo_declared(op, 0),
                         .operands = op->operands.at,
                         .operand_count = op->operands.count};
  if (!hlo_failed(op->builder))
    shlo_add_result(op, build_normalised(op->builder, prototype, values));
}

static void lower_dot_general(ShloOp *op) {
  if (shlo_has(op, "block_scaling_config") || shlo_has(op, "sparsity_config"))
    hlo_fail(op->builder, "its operands are sparse or scaled by blocks: expand them first");
  const ShloOp numbers = shlo_structure(op, "dot_dimension_numbers");
  const HloDotDims dims = {shlo_dims(&numbers, "lhs_batching_dimensions", NO_DIMS),
                           shlo_dims(&numbers, "lhs_contracting_dimensions", NO_DIMS),
                           shlo_dims(&numbers, "rhs_batching_dimensions", NO_DIMS),
                           shlo_dims(&numbers, "rhs_contracting_dimensions", NO_DIMS)};
  build(op, HLO_DOT, &(AttributeValues){.dot = dims});
}

static void lower_dot(ShloOp *op) {
  const HloDotDims dims = {.lhs_contracting = DIMS(hlo_rank(shlo_operand(op, 0)) - 1),
                           .rhs_contracting = DIMS(0)};
  build(op, HLO_DOT, &(AttributeValues){.dot = dims});
}

static Dims image_layout(const ShloOp *numbers, const char *batch, const char *spatial,
                         const char *feature) {
  Dims layout =
      dims_concat(DIMS(shlo_integer(numbers, batch)), shlo_dims(numbers, spatial, NO_DIMS));
  dims_push(&layout, shlo_integer(numbers, feature));
  return layout;
}

static void lower_convolution(ShloOp *op) {
  const ShloOp numbers = shlo_structure(op, "dimension_numbers");
  AttributeValues values = {.window_reversal = shlo_dims(op, "window_reversal", NO_DIMS)};
  HloConvolution *convolution = &values.convolution;
  convolution->input_layout = image_layout(&numbers, "input_batch_dimension",
                                           "input_spatial_dimensions", "input_feature_dimension");
  convolution->output_layout = image_layout(
      &numbers, "output_batch_dimension", "output_spatial_dimensions", "output_feature_dimension");
  convolution->kernel_layout = shlo_dims(&numbers, "kernel_spatial_dimensions", NO_DIMS);
  dims_push(&convolution->kernel_layout, shlo_integer(&numbers, "kernel_input_feature_dimension"));
  dims_push(&convolution->kernel_layout, shlo_integer(&numbers, "kernel_output_feature_dimension"));
  Dims sizes = NO_DIMS;
  for (int d = 0; d < convolution->kernel_layout.count - 2; ++d) {
    dims_push(&sizes, hlo_dim(shlo_operand(op, 1), convolution->kernel_layout.at[d]));
  }
  values.window = shlo_convolution_window(op, sizes);
  convolution->feature_groups = shlo_integer(op, "feature_group_count");
  convolution->batch_groups = shlo_integer(op, "batch_group_count");
  build(op, HLO_CONVOLUTION, &values);
}

const ShloLowering SHLO_CONTRACTIONS[] = {
    {"stablehlo.convolution", lower_convolution, 0},
    {"stablehlo.dot", lower_dot, 0},
    {"stablehlo.dot_general", lower_dot_general, 0},
    {0},
};
