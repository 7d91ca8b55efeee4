#include "compiler/hlo/text/syntax.h"

#include "compiler/support/integer.h"

static const char *const BOOLEANS[] = {"false", "true", NULL};
static const char *const DECOMPOSITIONS[] = {"lu",          "qr",       "qr_product",
                                             "eigenvalues", "eigh",     "singular_values",
                                             "thin_svd",    "full_svd", NULL};
static const char *const DIRECTIONS[] = {"EQ", "NE", "LT", "LE", "GT", "GE", NULL};
static const char *const NEWER_ORDERS[] = {"PARTIAL", "TOTAL", NULL};
static const char *const ORDERS[] = {"FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED", NULL};
static const char *const TRANSFORMS[] = {"FFT", "IFFT", "RFFT", "IRFFT", NULL};
static const char *const FUSION_KINDS[] = {"kLoop", "kInput", "kOutput", NULL};
static const char *const TRANSPOSITIONS[] = {"NO_TRANSPOSE", "TRANSPOSE", "ADJOINT", NULL};

#define ROW(opcode, name, syntax, field, required, words) \
  {HLO_##opcode, name, SYNTAX_##syntax, offsetof(AttributeValues, field), required, words}
#define REQUIRED(opcode, name, syntax, field) ROW(opcode, name, syntax, field, true, NULL)
#define OPTIONAL(opcode, name, syntax, field) ROW(opcode, name, syntax, field, false, NULL)

// The rows of an opcode are together, in the order that XLA prints them.
static const AttributeSyntax ROWS[] = {
    REQUIRED(BATCH_NORM_GRAD, "epsilon", FLOAT, epsilon),
    REQUIRED(BATCH_NORM_GRAD, "feature_index", INTEGER, number),
    REQUIRED(BATCH_NORM_INFERENCE, "epsilon", FLOAT, epsilon),
    REQUIRED(BATCH_NORM_INFERENCE, "feature_index", INTEGER, number),
    REQUIRED(BATCH_NORM_TRAINING, "epsilon", FLOAT, epsilon),
    REQUIRED(BATCH_NORM_TRAINING, "feature_index", INTEGER, number),
    REQUIRED(BROADCAST, "dimensions", LIST, dimensions),
    REQUIRED(CALL, "to_apply", CALLEE, callees[0]),
    ROW(CHOLESKY, "lower", WORD, lower, false, BOOLEANS),
    ROW(COMPARE, "direction", WORD, choice, true, DIRECTIONS),
    ROW(COMPARE, "type", WORD, total_order, false, ORDERS),
    ROW(COMPARE, "order", WORD, newer_total_order, false, NEWER_ORDERS),
    REQUIRED(CONCATENATE, "dimensions", LIST, dimensions),
    OPTIONAL(CONDITIONAL, "true_computation", CALLEE, callees[0]),
    OPTIONAL(CONDITIONAL, "false_computation", CALLEE, callees[1]),
    OPTIONAL(CONDITIONAL, "branch_computations", CALLEES, branches),
    OPTIONAL(CONVOLUTION, "window", WINDOW, window),
    REQUIRED(CONVOLUTION, "dim_labels", DIM_LABELS, convolution),
    OPTIONAL(CONVOLUTION, "feature_group_count", INTEGER, convolution.feature_groups),
    OPTIONAL(CONVOLUTION, "batch_group_count", INTEGER, convolution.batch_groups),
    OPTIONAL(CONVOLUTION, "operand_precision", PRECISION, is_precise),
    OPTIONAL(CONVOLUTION, "algorithm", PRECISION, names_algorithm),
    ROW(DECOMPOSE, "kind", WORD, choice, true, DECOMPOSITIONS),
    OPTIONAL(DOT, "lhs_batch_dims", LIST, dot.lhs_batch),
    OPTIONAL(DOT, "lhs_contracting_dims", LIST, dot.lhs_contracting),
    OPTIONAL(DOT, "rhs_batch_dims", LIST, dot.rhs_batch),
    OPTIONAL(DOT, "rhs_contracting_dims", LIST, dot.rhs_contracting),
    OPTIONAL(DOT, "operand_precision", PRECISION, is_precise),
    OPTIONAL(DOT, "algorithm", PRECISION, names_algorithm),
    REQUIRED(DYNAMIC_SLICE, "dynamic_slice_sizes", LIST, dimensions),
    ROW(FFT, "fft_type", WORD, choice, true, TRANSFORMS),
    REQUIRED(FFT, "fft_length", LIST, dimensions),
    ROW(FFT_STEP, "fft_type", WORD, choice, true, TRANSFORMS),
    ROW(FUSION, "kind", WORD, choice, true, FUSION_KINDS),
    REQUIRED(FUSION, "calls", CALLEE, callees[0]),
    REQUIRED(GATHER, "offset_dims", LIST, indexing.window_dims),
    REQUIRED(GATHER, "collapsed_slice_dims", LIST, indexing.collapsed_dims),
    REQUIRED(GATHER, "start_index_map", LIST, indexing.index_map),
    OPTIONAL(GATHER, "operand_batching_dims", LIST, operand_batching),
    OPTIONAL(GATHER, "start_indices_batching_dims", LIST, indices_batching),
    REQUIRED(GATHER, "index_vector_dim", INTEGER, indexing.index_vector_dim),
    REQUIRED(GATHER, "slice_sizes", LIST, indexing.slice_sizes),
    REQUIRED(GET_TUPLE_ELEMENT, "index", INTEGER, number),
    REQUIRED(IOTA, "iota_dimension", DIMENSION, dimensions),
    OPTIONAL(MAP, "dimensions", LIST, dimensions),
    REQUIRED(MAP, "to_apply", CALLEE, callees[0]),
    OPTIONAL(PAD, "padding", PADDING, padding),
    REQUIRED(REDUCE, "dimensions", LIST, dimensions),
    REQUIRED(REDUCE, "to_apply", CALLEE, callees[0]),
    REQUIRED(REDUCE_PREFIX, "dimensions", LIST, dimensions),
    REQUIRED(REDUCE_PREFIX, "to_apply", CALLEE, callees[0]),
    OPTIONAL(REDUCE_WINDOW, "window", WINDOW, window),
    REQUIRED(REDUCE_WINDOW, "to_apply", CALLEE, callees[0]),
    REQUIRED(REVERSE, "dimensions", LIST, dimensions),
    REQUIRED(SCATTER, "update_window_dims", LIST, indexing.window_dims),
    REQUIRED(SCATTER, "inserted_window_dims", LIST, indexing.collapsed_dims),
    REQUIRED(SCATTER, "scatter_dims_to_operand_dims", LIST, indexing.index_map),
    OPTIONAL(SCATTER, "input_batching_dims", LIST, operand_batching),
    OPTIONAL(SCATTER, "scatter_indices_batching_dims", LIST, indices_batching),
    REQUIRED(SCATTER, "index_vector_dim", INTEGER, indexing.index_vector_dim),
    REQUIRED(SCATTER, "to_apply", CALLEE, callees[0]),
    OPTIONAL(SELECT_AND_SCATTER, "window", WINDOW, window),
    REQUIRED(SELECT_AND_SCATTER, "select", CALLEE, callees[0]),
    REQUIRED(SELECT_AND_SCATTER, "scatter", CALLEE, callees[1]),
    REQUIRED(SLICE, "slice", SLICE, slice),
    REQUIRED(SORT, "dimensions", LIST, dimensions),
    REQUIRED(SORT, "to_apply", CALLEE, callees[0]),
    REQUIRED(TRANSPOSE, "dimensions", LIST, dimensions),
    ROW(TRIANGULAR_SOLVE, "left_side", WORD, left_side, false, BOOLEANS),
    ROW(TRIANGULAR_SOLVE, "lower", WORD, lower, false, BOOLEANS),
    ROW(TRIANGULAR_SOLVE, "unit_diagonal", WORD, unit_diagonal, false, BOOLEANS),
    ROW(TRIANGULAR_SOLVE, "transpose_a", WORD, choice, false, TRANSPOSITIONS),
    REQUIRED(WHILE, "condition", CALLEE, callees[0]),
    REQUIRED(WHILE, "body", CALLEE, callees[1]),
    OPTIONAL(WHILE, "backend_config", TRIP_COUNT, number),
};

AttributeRows attribute_rows(HloOpcode opcode) {
  AttributeRows rows = {0};
  for (int i = 0; i < COUNT_OF(ROWS); ++i) {
    if (ROWS[i].opcode == opcode && rows.count++ == 0) rows.at = &ROWS[i];
  }
  return rows;
}

AttributeValues attribute_defaults(HloOpcode opcode) {
  return (AttributeValues){.number = opcode == HLO_WHILE ? -1 : 0,
                           .convolution = {.feature_groups = 1, .batch_groups = 1}};
}

static void load_callees(const Hlo *x, AttributeValues *values) {
  if (x->opcode == HLO_CONDITIONAL && hlo_type(x->operands[0]) != HLO_PRED) {
    values->branches = (HloComputationVector){.at = x->callees, .count = x->callee_count};
    return;
  }
  for (int i = 0; i < x->callee_count && i < COUNT_OF(values->callees); ++i)
    values->callees[i] = x->callees[i];
}

AttributeValues attribute_values_of(const Hlo *instruction) {
  const HloAttributes a = instruction->attributes;
  AttributeValues values = attribute_defaults(instruction->opcode);
  values.dimensions = instruction->dimensions;
  values.is_precise = instruction->precision == HLO_FULL_PRECISION &&
                      hlo_type_is(hlo_type(instruction), HLO_KIND_INEXACT);
  load_callees(instruction, &values);
  switch (instruction->opcode) {
    case HLO_GET_TUPLE_ELEMENT:
    case HLO_WHILE:
      values.number = a.number;
      break;
    case HLO_COMPARE:
      values.choice = a.comparison.direction;
      values.total_order = a.comparison.total_order;
      break;
    case HLO_MAP:
      values.dimensions = dims_range(0, hlo_rank(instruction));
      break;
    case HLO_SLICE:
      values.slice = *a.slice;
      break;
    case HLO_PAD:
      values.padding = *a.padding;
      break;
    case HLO_REDUCE_WINDOW:
    case HLO_SELECT_AND_SCATTER:
      values.window = *a.window;
      break;
    case HLO_DOT:
      values.dot = *a.dot;
      break;
    case HLO_CONVOLUTION:
      values.convolution = *a.convolution;
      values.window = a.convolution->window;
      break;
    case HLO_GATHER:
    case HLO_SCATTER:
      values.indexing = *a.indexing;
      break;
    case HLO_BATCH_NORM_GRAD:
    case HLO_BATCH_NORM_INFERENCE:
    case HLO_BATCH_NORM_TRAINING:
      values.epsilon = a.batch_norm.epsilon;
      values.number = a.batch_norm.feature_index;
      break;
    case HLO_DECOMPOSE:
      values.choice = a.decomposition;
      break;
    case HLO_FFT:
    case HLO_FFT_STEP:
      values.choice = a.fft_type;
      break;
    case HLO_FUSION:
      values.choice = a.fusion_kind;
      break;
    case HLO_CHOLESKY:
    case HLO_TRIANGULAR_SOLVE:
      values.lower = a.triangular.lower;
      values.left_side = a.triangular.left_side;
      values.unit_diagonal = a.triangular.unit_diagonal;
      values.choice = a.triangular.transpose_a;
      break;
    default:
      break;
  }
  return values;
}

#define KEPT(field) arena_copy(arena, &values->field, sizeof values->field)

static HloAttributes stored_attributes(Arena *arena, const AttributeValues *values,
                                       HloOpcode opcode) {
  switch (opcode) {
    case HLO_COMPARE:
      return (HloAttributes){
          .comparison = {(HloDirection)values->choice,
                         values->total_order == 1 || values->newer_total_order == 1}};
    case HLO_SLICE:
      return (HloAttributes){.slice = KEPT(slice)};
    case HLO_PAD:
      return (HloAttributes){.padding = KEPT(padding)};
    case HLO_REDUCE_WINDOW:
    case HLO_SELECT_AND_SCATTER:
      return (HloAttributes){.window = KEPT(window)};
    case HLO_DOT:
      return (HloAttributes){.dot = KEPT(dot)};
    case HLO_CONVOLUTION: {
      HloConvolution *convolution = KEPT(convolution);
      convolution->window = values->window;
      return (HloAttributes){.convolution = convolution};
    }
    case HLO_GATHER:
    case HLO_SCATTER:
      return (HloAttributes){.indexing = KEPT(indexing)};
    case HLO_BATCH_NORM_GRAD:
    case HLO_BATCH_NORM_INFERENCE:
    case HLO_BATCH_NORM_TRAINING:
      return (HloAttributes){
          .batch_norm = {values->epsilon, (int)clamp_int(values->number, -1, INT32_MAX)}};
    case HLO_DECOMPOSE:
      return (HloAttributes){.decomposition = (HloDecomposition)values->choice};
    case HLO_FFT:
    case HLO_FFT_STEP:
      return (HloAttributes){.fft_type = (HloFftType)values->choice};
    case HLO_FUSION:
      return (HloAttributes){.fusion_kind = (HloFusionKind)values->choice};
    case HLO_CHOLESKY:
    case HLO_TRIANGULAR_SOLVE:
      return (HloAttributes){.triangular = {values->lower, values->left_side, values->unit_diagonal,
                                            (HloTransposeA)values->choice}};
    default:
      return (HloAttributes){.number = values->number};
  }
}

void attribute_values_store(Arena *arena, const AttributeValues *values, Hlo *prototype) {
  prototype->attributes = stored_attributes(arena, values, prototype->opcode);
  prototype->dimensions = prototype->opcode == HLO_MAP ? NO_DIMS : values->dimensions;
  prototype->callees = values->branches.at;
  prototype->callee_count = values->branches.count;
  if (values->callees[0] != NULL) {
    prototype->callees = KEPT(callees);
    prototype->callee_count = values->callees[1] != NULL ? 2 : 1;
  }
}

LabelsByRole labels_by_role(int rank, bool is_kernel) {
  LabelsByRole labels = {{0}};
  const int first_spatial = is_kernel ? 0 : 1;
  for (int i = 0; i < rank - 2; ++i) labels.at[first_spatial + i] = (char)('0' + i);
  labels.at[is_kernel ? rank - 2 : 0] = is_kernel ? 'i' : 'b';
  labels.at[rank - 1] = is_kernel ? 'o' : 'f';
  return labels;
}
