// Operations that are one HLO instruction.
#include "compiler/hlo/text/normalise.h"
#include "compiler/import/stablehlo/lowering.h"

static void build(ShloOp *op, AttributeValues values) {
  const Hlo prototype = {.opcode = (HloOpcode)op->variant,
                         .shape = shlo_declared(op, 0),
                         .operands = op->operands.at,
                         .operand_count = op->operands.count};
  values.branches = op->callees;
  if (!hlo_failed(op->builder))
    shlo_add_results(op, build_normalised(op->builder, prototype, &values));
}

static void lower_plain(ShloOp *op) { build(op, (AttributeValues){0}); }

static void lower_over_dimensions(ShloOp *op) {
  static const char *const NAMES[HLO_OPCODE_COUNT] = {[HLO_CONCATENATE] = "dimension",
                                                      [HLO_DYNAMIC_SLICE] = "slice_sizes",
                                                      [HLO_IOTA] = "iota_dimension",
                                                      [HLO_REVERSE] = "dimensions",
                                                      [HLO_TRANSPOSE] = "permutation"};
  build(op, (AttributeValues){.dimensions = shlo_dims(op, NAMES[op->variant], NO_DIMS)});
}

static void lower_compare(ShloOp *op) {
  static const char *const DIRECTIONS[] = {"EQ", "NE", "LT", "LE", "GT", "GE", NULL};
  static const char *const ORDERS[] = {"FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED", "NOTYPE", NULL};
  AttributeValues values = {.choice = shlo_choice(op, "comparison_direction", DIRECTIONS)};
  if (shlo_has(op, "compare_type")) values.total_order = shlo_choice(op, "compare_type", ORDERS);
  build(op, values);
}

static void lower_slice(ShloOp *op) {
  const HloSlice slice = {shlo_dims(op, "start_indices", NO_DIMS),
                          shlo_dims(op, "limit_indices", NO_DIMS),
                          shlo_dims(op, "strides", NO_DIMS)};
  build(op, (AttributeValues){.slice = slice});
}

static void lower_pad(ShloOp *op) {
  const HloPadding padding = {shlo_dims(op, "edge_padding_low", NO_DIMS),
                              shlo_dims(op, "edge_padding_high", NO_DIMS),
                              shlo_dims(op, "interior_padding", NO_DIMS)};
  build(op, (AttributeValues){.padding = padding});
}

static void lower_gather(ShloOp *op) {
  const ShloOp numbers = shlo_structure(op, "dimension_numbers");
  const HloIndexing indexing = {
      .window_dims = shlo_dims(&numbers, "offset_dims", NO_DIMS),
      .collapsed_dims = shlo_dims(&numbers, "collapsed_slice_dims", NO_DIMS),
      .index_map = shlo_dims(&numbers, "start_index_map", NO_DIMS),
      .index_vector_dim = shlo_integer_or(&numbers, "index_vector_dim", 0),
      .slice_sizes = shlo_dims(op, "slice_sizes", NO_DIMS)};
  build(op, (AttributeValues){
                .indexing = indexing,
                .operand_batching = shlo_dims(&numbers, "operand_batching_dims", NO_DIMS),
                .indices_batching = shlo_dims(&numbers, "start_indices_batching_dims", NO_DIMS)});
}

static void lower_scatter(ShloOp *op) {
  const ShloOp numbers = shlo_structure(op, "scatter_dimension_numbers");
  const HloIndexing indexing = {
      .window_dims = shlo_dims(&numbers, "update_window_dims", NO_DIMS),
      .collapsed_dims = shlo_dims(&numbers, "inserted_window_dims", NO_DIMS),
      .index_map = shlo_dims(&numbers, "scatter_dims_to_operand_dims", NO_DIMS),
      .index_vector_dim = shlo_integer_or(&numbers, "index_vector_dim", 0)};
  build(op, (AttributeValues){
                .indexing = indexing,
                .operand_batching = shlo_dims(&numbers, "input_batching_dims", NO_DIMS),
                .indices_batching = shlo_dims(&numbers, "scatter_indices_batching_dims", NO_DIMS)});
}

static void lower_fft(ShloOp *op) {
  static const char *const TYPES[] = {"FFT", "IFFT", "RFFT", "IRFFT", NULL};
  build(op, (AttributeValues){.choice = shlo_choice(op, "fft_type", TYPES),
                              .dimensions = shlo_dims(op, "fft_length", NO_DIMS)});
}

static void lower_triangular(ShloOp *op) {
  static const char *const TRANSPOSITIONS[] = {"NO_TRANSPOSE", "TRANSPOSE", "ADJOINT", NULL};
  AttributeValues values = {.lower = shlo_integer_or(op, "lower", 0)};
  if (op->variant == HLO_TRIANGULAR_SOLVE) {
    values.left_side = shlo_integer(op, "left_side");
    values.unit_diagonal = shlo_integer(op, "unit_diagonal");
    values.choice = shlo_choice(op, "transpose_a", TRANSPOSITIONS);
  }
  build(op, values);
}

static void lower_batch_norm(ShloOp *op) {
  if (!shlo_has(op, "epsilon")) hlo_fail(op->builder, "epsilon: it is missing");
  const float epsilon = (float)shlo_real_or(op, "epsilon", 0);
  build(op, (AttributeValues){.epsilon = epsilon, .number = shlo_integer(op, "feature_index")});
}

const ShloLowering SHLO_DIRECT[] = {
    {"@mhlo.erf", lower_plain, HLO_ERF},
    {"@mhlo.tan", lower_plain, HLO_TAN},
    {"chlo.erf", lower_plain, HLO_ERF},
    {"chlo.erfc", lower_plain, HLO_ERFC},
    {"chlo.tan", lower_plain, HLO_TAN},
    {"stablehlo.abs", lower_plain, HLO_ABS},
    {"stablehlo.add", lower_plain, HLO_ADD},
    {"stablehlo.and", lower_plain, HLO_AND},
    {"stablehlo.atan2", lower_plain, HLO_ATAN2},
    {"stablehlo.batch_norm_grad", lower_batch_norm, HLO_BATCH_NORM_GRAD},
    {"stablehlo.batch_norm_inference", lower_batch_norm, HLO_BATCH_NORM_INFERENCE},
    {"stablehlo.batch_norm_training", lower_batch_norm, HLO_BATCH_NORM_TRAINING},
    {"stablehlo.bitcast_convert", lower_plain, HLO_BITCAST_CONVERT},
    {"stablehlo.cbrt", lower_plain, HLO_CBRT},
    {"stablehlo.ceil", lower_plain, HLO_CEIL},
    {"stablehlo.cholesky", lower_triangular, HLO_CHOLESKY},
    {"stablehlo.clamp", lower_plain, HLO_CLAMP},
    {"stablehlo.compare", lower_compare, HLO_COMPARE},
    {"stablehlo.complex", lower_plain, HLO_COMPLEX},
    {"stablehlo.concatenate", lower_over_dimensions, HLO_CONCATENATE},
    {"stablehlo.convert", lower_plain, HLO_CONVERT},
    {"stablehlo.cosine", lower_plain, HLO_COSINE},
    {"stablehlo.count_leading_zeros", lower_plain, HLO_COUNT_LEADING_ZEROS},
    {"stablehlo.divide", lower_plain, HLO_DIVIDE},
    {"stablehlo.dynamic_slice", lower_over_dimensions, HLO_DYNAMIC_SLICE},
    {"stablehlo.dynamic_update_slice", lower_plain, HLO_DYNAMIC_UPDATE_SLICE},
    {"stablehlo.exp2", lower_plain, HLO_EXP2},
    {"stablehlo.exponential", lower_plain, HLO_EXP},
    {"stablehlo.exponential_minus_one", lower_plain, HLO_EXPM1},
    {"stablehlo.fft", lower_fft, HLO_FFT},
    {"stablehlo.floor", lower_plain, HLO_FLOOR},
    {"stablehlo.fma", lower_plain, HLO_FMA},
    {"stablehlo.gather", lower_gather, HLO_GATHER},
    {"stablehlo.imag", lower_plain, HLO_IMAG},
    {"stablehlo.iota", lower_over_dimensions, HLO_IOTA},
    {"stablehlo.is_finite", lower_plain, HLO_IS_FINITE},
    {"stablehlo.log", lower_plain, HLO_LOG},
    {"stablehlo.log2", lower_plain, HLO_LOG2},
    {"stablehlo.log_plus_one", lower_plain, HLO_LOG1P},
    {"stablehlo.logistic", lower_plain, HLO_LOGISTIC},
    {"stablehlo.map", lower_plain, HLO_MAP},
    {"stablehlo.maximum", lower_plain, HLO_MAXIMUM},
    {"stablehlo.minimum", lower_plain, HLO_MINIMUM},
    {"stablehlo.multiply", lower_plain, HLO_MULTIPLY},
    {"stablehlo.negate", lower_plain, HLO_NEGATE},
    {"stablehlo.not", lower_plain, HLO_NOT},
    {"stablehlo.or", lower_plain, HLO_OR},
    {"stablehlo.pad", lower_pad, HLO_PAD},
    {"stablehlo.popcnt", lower_plain, HLO_POPCNT},
    {"stablehlo.power", lower_plain, HLO_POWER},
    {"stablehlo.real", lower_plain, HLO_REAL},
    {"stablehlo.remainder", lower_plain, HLO_REMAINDER},
    {"stablehlo.reshape", lower_plain, HLO_RESHAPE},
    {"stablehlo.reverse", lower_over_dimensions, HLO_REVERSE},
    {"stablehlo.round_nearest_afz", lower_plain, HLO_ROUND_NEAREST_AFZ},
    {"stablehlo.round_nearest_even", lower_plain, HLO_ROUND_NEAREST_EVEN},
    {"stablehlo.rsqrt", lower_plain, HLO_RSQRT},
    {"stablehlo.scatter", lower_scatter, HLO_SCATTER},
    {"stablehlo.select", lower_plain, HLO_SELECT},
    {"stablehlo.shift_left", lower_plain, HLO_SHIFT_LEFT},
    {"stablehlo.shift_right_arithmetic", lower_plain, HLO_SHIFT_RIGHT_ARITHMETIC},
    {"stablehlo.shift_right_logical", lower_plain, HLO_SHIFT_RIGHT_LOGICAL},
    {"stablehlo.sign", lower_plain, HLO_SIGN},
    {"stablehlo.sine", lower_plain, HLO_SINE},
    {"stablehlo.slice", lower_slice, HLO_SLICE},
    {"stablehlo.sqrt", lower_plain, HLO_SQRT},
    {"stablehlo.subtract", lower_plain, HLO_SUBTRACT},
    {"stablehlo.tan", lower_plain, HLO_TAN},
    {"stablehlo.tanh", lower_plain, HLO_TANH},
    {"stablehlo.transpose", lower_over_dimensions, HLO_TRANSPOSE},
    {"stablehlo.triangular_solve", lower_triangular, HLO_TRIANGULAR_SOLVE},
    {"stablehlo.xor", lower_plain, HLO_XOR},
    {0},
};
