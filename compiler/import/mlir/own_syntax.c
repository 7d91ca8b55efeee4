#include "compiler/import/mlir/own_syntax.h"

#include <string.h>

#include "compiler/import/mlir/attribute_text.h"

static bool is(const MlirOp *op, const char *name) { return strcmp(op->name, name) == 0; }

static const char *full_name(const MlirOp *op, const char *keyword) {
  static const char *const NAMES[][3] = {
      {"stablehlo.broadcast", "sizes", "broadcast_sizes"},
      {"stablehlo.broadcast_in_dim", "dims", "broadcast_dimensions"},
      {"stablehlo.concatenate", "dim", "dimension"},
      {"stablehlo.convolution", "lhs_dilate", "lhs_dilation"},
      {"stablehlo.convolution", "pad", "padding"},
      {"stablehlo.convolution", "reverse", "window_reversal"},
      {"stablehlo.convolution", "rhs_dilate", "rhs_dilation"},
      {"stablehlo.convolution", "stride", "window_strides"},
      {"stablehlo.dot", "precision", "precision_config"},
      {"stablehlo.dot_general", "precision", "precision_config"},
      {"stablehlo.dynamic_broadcast_in_dim", "dims", "broadcast_dimensions"},
      {"stablehlo.dynamic_iota", "dim", "iota_dimension"},
      {"stablehlo.dynamic_slice", "sizes", "slice_sizes"},
      {"stablehlo.fft", "length", "fft_length"},
      {"stablehlo.fft", "type", "fft_type"},
      {"stablehlo.get_dimension_size", "dim", "dimension"},
      {"stablehlo.iota", "dim", "iota_dimension"},
      {"stablehlo.pad", "high", "edge_padding_high"},
      {"stablehlo.pad", "interior", "interior_padding"},
      {"stablehlo.pad", "low", "edge_padding_low"},
      {"stablehlo.reverse", "dims", "dimensions"},
      {"stablehlo.rng", "distribution", "rng_distribution"},
      {"stablehlo.rng_bit_generator", "algorithm", "rng_algorithm"},
      {"stablehlo.transpose", "dims", "permutation"}};
  for (int i = 0; i < COUNT_OF(NAMES); ++i) {
    if (strcmp(NAMES[i][1], keyword) == 0 && is(op, NAMES[i][0])) return NAMES[i][2];
  }
  return keyword;
}

static void add(Scanner *s, MlirOp *op, const char *name, MlirAttribute value) {
  mlir_add_entry(s->arena, &op->attributes, name, value);
}

// batching_dims = [0] x [0], contracting_dims = [2] x [1]
static void parse_dot_dimensions(Scanner *s, const Map *aliases, MlirOp *op, const char *role) {
  static const char NAME[] = "dot_dimension_numbers";
  const char *place = scan_peek(s);
  const MlirAttribute pair = mlir_parse_bare_attribute(s, aliases);
  if (mlir_find(&op->attributes, NAME) == NULL) add(s, op, NAME, (MlirAttribute){0});
  MlirAttribute *structure = &op->attributes.items.at[op->attributes.items.count - 1];
  if (pair.kind != MLIR_LIST || pair.items.count != 2 || pair.items.at[0].kind != MLIR_LIST ||
      strcmp(structure->name, NAME) != 0 || structure->kind != MLIR_DICTIONARY) {
    scan_fail(s, place, "expected the %s dimensions, as in [0] x [1], after the operands", role);
    return;
  }
  for (int side = 0; side < 2; ++side) {
    const char *name = arena_printf(s->arena, "%s_%s_dimensions", side == 0 ? "lhs" : "rhs", role);
    mlir_add_entry(s->arena, structure, name, pair.items.at[side]);
  }
  mlir_require_distinct_names(s, place, structure);
}

// {stride = [1, 1], pad = [[0, 0], [0, 0]]}
static void parse_window(Scanner *s, const Map *aliases, MlirOp *op) {
  MlirAttribute window = {0};
  mlir_parse_entries(s, aliases, &window);
  for (int i = 0; i < window.items.count; ++i)
    add(s, op, full_name(op, window.items.at[i].name), window.items.at[i]);
}

// e5m2
static void parse_float_format(Scanner *s, MlirOp *op) {
  scan_expect(s, "e");
  add(s, op, "exponent_bits", mlir_integer(scan_integer(s)));
  scan_expect(s, "m");
  add(s, op, "mantissa_bits", mlir_integer(scan_integer(s)));
}

void mlir_parse_keyword_value(Scanner *s, const Map *aliases, MlirOp *op, const char *keyword) {
  const bool is_convolution = is(op, "stablehlo.convolution");
  const bool is_dot = is(op, "stablehlo.dot_general");
  if (is_convolution && strcmp(keyword, "dim_numbers") == 0) {
    add(s, op, "dimension_numbers", mlir_parse_convolution_dimensions(s));
  } else if (is_convolution && strcmp(keyword, "window") == 0) {
    parse_window(s, aliases, op);
  } else if (is_dot && strcmp(keyword, "batching_dims") == 0) {
    parse_dot_dimensions(s, aliases, op, "batching");
  } else if (is_dot && strcmp(keyword, "contracting_dims") == 0) {
    parse_dot_dimensions(s, aliases, op, "contracting");
  } else if (is(op, "stablehlo.reduce_precision") && strcmp(keyword, "format") == 0) {
    parse_float_format(s, op);
  } else {
    add(s, op, full_name(op, keyword), mlir_parse_bare_attribute(s, aliases));
  }
}

// [0:4, 1:9:2]
static void parse_slice_bounds(Scanner *s, MlirOp *op) {
  MlirAttribute starts = {.kind = MLIR_LIST}, limits = starts, strides = starts;
  scan_expect(s, "[");
  while (scan_item(s, starts.items.count, "]")) {
    mlir_append(s->arena, &starts, mlir_integer(scan_integer(s)));
    scan_expect(s, ":");
    mlir_append(s->arena, &limits, mlir_integer(scan_integer(s)));
    mlir_append(s->arena, &strides, mlir_integer(scan_accept(s, ":") ? scan_integer(s) : 1));
  }
  add(s, op, "start_indices", starts);
  add(s, op, "limit_indices", limits);
  add(s, op, "strides", strides);
}

// Null for a value that no lowering reads.
static const char *positional_name(const MlirOp *op, int position) {
  static const char *const NAMES[][3] = {
      {"chlo.constant", "value"},
      {"func.call", "callee"},
      {"sdy.constant", "value"},
      {"stablehlo.compare", "comparison_direction", "compare_type"},
      {"stablehlo.composite", "name"},
      {"stablehlo.constant", "value"},
      {"stablehlo.custom_call", "call_target_name"},
      {"stablehlo.get_tuple_element", "index"}};
  for (int i = 0; i < COUNT_OF(NAMES) && position < 2; ++i) {
    if (is(op, NAMES[i][0])) return NAMES[i][1 + position];
  }
  return NULL;
}

void mlir_parse_positional_value(Scanner *s, const Map *aliases, MlirOp *op, int position) {
  if (is(op, "stablehlo.slice")) {
    parse_slice_bounds(s, op);
    return;
  }
  const MlirAttribute value = mlir_parse_bare_attribute(s, aliases);
  const char *name = positional_name(op, position);
  if (name != NULL) add(s, op, name, value);
}
