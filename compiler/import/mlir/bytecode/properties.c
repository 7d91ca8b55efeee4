#include "compiler/import/mlir/bytecode/properties.h"

#include <fnmatch.h>
#include <string.h>

#include "compiler/import/mlir/bytecode/entries.h"

// Names with a space between them. One that may be absent ends in "?". An empty list stands for
// attributes that no lowering needs.
typedef struct Layout {
  const char *op;  // A shell's pattern.
  const char *names;
} Layout;

#define CONVOLUTION_NUMBERS                                                                  \
  "batch_group_count feature_group_count input_batch_dimension input_feature_dimension "     \
  "input_spatial_dimensions kernel_input_feature_dimension kernel_output_feature_dimension " \
  "kernel_spatial_dimensions lhs_dilation output_batch_dimension output_feature_dimension "  \
  "output_spatial_dimensions "
#define CONVOLUTION_WINDOW "precision_config rhs_dilation window_reversal window_strides"
#define DOT_OPERANDS                                                                           \
  "lhs_batching_dimensions lhs_component_count lhs_contracting_dimensions lhs_precision_type " \
  "num_primitive_operations precision_config rhs_batching_dimensions rhs_component_count "     \
  "rhs_contracting_dimensions rhs_precision_type"
#define CUSTOM_CALL_V1                                                               \
  "api_version backend_config call_target_name called_computations has_side_effect " \
  "operand_layouts output_operand_aliases result_layouts"
#define CUSTOM_CALL                                                                      \
  "api_version? backend_config? call_target_name called_computations? has_side_effect? " \
  "operand_layouts? output_operand_aliases? result_layouts?"

// Without "stablehlo.", or without "vhlo." and "_v1": these are the same in both.
static const Layout COMMON[] = {
    {"batch_norm_*", "epsilon feature_index"},
    {"broadcast", "broadcast_sizes"},
    {"broadcast_in_dim", "broadcast_dimensions"},
    {"cholesky", "lower?"},
    {"compare", "compare_type? comparison_direction"},
    {"composite", "composite_attributes? decomposition name version?"},
    {"concatenate", "dimension"},
    {"constant", "value"},
    {"dot", "precision_config?"},
    {"dynamic_broadcast_in_dim",
     "broadcast_dimensions known_expanding_dimensions? known_nonexpanding_dimensions?"},
    {"dynamic_iota", "iota_dimension"},
    {"dynamic_slice", "slice_sizes"},
    {"exp2", "result_accuracy?"},
    {"fft", "fft_length fft_type"},
    {"[gs]et_dimension_size", "dimension"},
    {"get_tuple_element", "index"},
    {"iota", "iota_dimension"},
    {"log2", "result_accuracy?"},
    {"map", "dimensions"},
    {"pad", "edge_padding_high edge_padding_low interior_padding"},
    {"reduce", "dimensions"},
    {"reduce_precision", "exponent_bits mantissa_bits"},
    {"reduce_window",
     "base_dilations? padding? window_dilations? window_dimensions window_strides?"},
    {"reverse", "dimensions"},
    {"rng", "rng_distribution"},
    {"rng_bit_generator", "rng_algorithm"},
    {"select_and_scatter", "padding? window_dimensions? window_strides?"},
    {"slice", "limit_indices start_indices strides"},
    {"sort", "dimension? is_stable?"},
    {"transpose", "permutation"},
    {"triangular_solve", "left_side lower transpose_a unit_diagonal"},
};

// The same, for what VHLO has in "_v2".
static const Layout SECOND_VERSIONS[] = {
    {"cbrt", "result_accuracy?"},
    {"composite", "composite_attributes? decomposition name version?"},
    {"cosine", "result_accuracy?"},
    {"exponential", "result_accuracy?"},
    {"exponential_minus_one", "result_accuracy?"},
    {"log", "result_accuracy?"},
    {"log_plus_one", "result_accuracy?"},
    {"logistic", "result_accuracy?"},
    {"rsqrt", "result_accuracy?"},
    {"sine", "result_accuracy?"},
    {"sqrt", "result_accuracy?"},
    {"tan", "result_accuracy?"},
    {"tanh", "result_accuracy?"},
};

static const Layout OTHERS[] = {
    {"builtin.module", ""},
    {"chlo.constant", "value"},
    {"chlo.top_k", "k"},
    {"chlo.top_k", "is_stable? k"},
    {"func.call", "callee"},
    {"func.call", "arg_attrs? callee res_attrs?"},
    {"func.call", "arg_attrs? callee no_inline? res_attrs?"},
    {"func.func", "arg_attrs? function_type res_attrs? sym_name sym_visibility?"},
    {"func.func", "arg_attrs? function_type no_inline? res_attrs? sym_name sym_visibility?"},
    {"func.func", "arg_attrs? function_type no_inline? res_attrs? sym_name sym_visibility? dlti?"},
    {"sdy.constant", "value"},
    {"sdy.*", ""},
    {"stablehlo.convolution",
     "batch_group_count dimension_numbers feature_group_count lhs_dilation? padding? "
     "precision_config? rhs_dilation? window_reversal? window_strides?"},
    {"stablehlo.custom_call", CUSTOM_CALL},
    {"stablehlo.custom_call", CUSTOM_CALL " result_tilings?"},
    {"stablehlo.dot_general", "dot_dimension_numbers precision_config?"},
    {"stablehlo.dot_general", "algorithm? dot_dimension_numbers precision_config?"},
    {"stablehlo.dot_general",
     "algorithm? block_scaling_config? dot_dimension_numbers precision_config? sparsity_config?"},
    {"stablehlo.dynamic_conv",
     "batch_group_count dimension_numbers feature_group_count lhs_dilation? precision_config? "
     "rhs_dilation? window_reversal? window_strides?"},
    {"stablehlo.dynamic_gather", "dimension_numbers indices_are_sorted?"},
    {"stablehlo.gather", "dimension_numbers indices_are_sorted? slice_sizes"},
    {"stablehlo.scatter", "indices_are_sorted? scatter_dimension_numbers unique_indices?"},
    {"vhlo.all_*_v[12]", ""},
    {"vhlo.call_v1", "callee"},
    {"vhlo.collective_*_v[12]", ""},
    {"vhlo.convolution_v1", CONVOLUTION_NUMBERS "padding " CONVOLUTION_WINDOW},
    {"vhlo.custom_call_v1", CUSTOM_CALL_V1},
    {"vhlo.custom_call_v2", CUSTOM_CALL_V1 " result_tilings"},
    {"vhlo.dot_general_v1",
     "lhs_batching_dimensions lhs_contracting_dimensions precision_config rhs_batching_dimensions "
     "rhs_contracting_dimensions"},
    {"vhlo.dot_general_v2", "accumulation_type allow_imprecise_accumulation " DOT_OPERANDS},
    {"vhlo.dot_general_v3",
     "accumulation_type allow_imprecise_accumulation block_scaling_config " DOT_OPERANDS
     " sparsity_config"},
    {"vhlo.dynamic_conv_v1", CONVOLUTION_NUMBERS "padding " CONVOLUTION_WINDOW},
    {"vhlo.dynamic_conv_v2", CONVOLUTION_NUMBERS CONVOLUTION_WINDOW},
    {"vhlo.dynamic_gather_v1",
     "collapsed_slice_dims index_vector_dim indices_are_sorted offset_dims start_index_map"},
    {"vhlo.dynamic_gather_v2",
     "collapsed_slice_dims index_vector_dim indices_are_sorted offset_dims operand_batching_dims "
     "start_index_map start_indices_batching_dims"},
    {"vhlo.func_v1", "arg_attrs function_type res_attrs sym_name sym_visibility"},
    {"vhlo.gather_v1",
     "collapsed_slice_dims index_vector_dim indices_are_sorted offset_dims slice_sizes "
     "start_index_map"},
    {"vhlo.gather_v2",
     "collapsed_slice_dims index_vector_dim indices_are_sorted offset_dims operand_batching_dims "
     "slice_sizes start_index_map start_indices_batching_dims"},
    {"vhlo.recv_v[12]", ""},
    {"vhlo.scatter_v1",
     "index_vector_dim indices_are_sorted inserted_window_dims scatter_dims_to_operand_dims "
     "unique_indices update_window_dims"},
    {"vhlo.scatter_v2",
     "index_vector_dim indices_are_sorted input_batching_dims inserted_window_dims "
     "scatter_dims_to_operand_dims scatter_indices_batching_dims unique_indices "
     "update_window_dims"},
    {"vhlo.send_v[12]", ""},
};

// A name such as "vhlo.add_v1" or "stablehlo.add", in parts.
typedef struct OpName {
  const char *whole;
  char stem[64];  // Empty in any other dialect.
  int version;    // 0 outside VHLO.
} OpName;

static OpName split_name(const char *whole) {
  OpName name = {.whole = whole};
  const char *stem = strchr(whole, '.') + 1;
  size_t length = strlen(stem);
  if (fnmatch("vhlo.*_v[1-9]", whole, 0) == 0) {
    name.version = stem[length - 1] - '0';
    length -= strlen("_v1");
  } else if (fnmatch("stablehlo.*", whole, 0) != 0) {
    length = 0;
  }
  if (length < sizeof name.stem) memcpy(name.stem, stem, length);
  return name;
}

enum { ANY_COUNT = -1 };

static const char *find_in(const Layout *layouts, int size, const char *op, int count) {
  for (int i = 0; i < size; ++i) {
    if (fnmatch(layouts[i].op, op, 0) != 0) continue;
    int names = 1;
    for (const char *c = layouts[i].names; *c != '\0'; ++c) names += *c == ' ';
    if (count == ANY_COUNT || count == names || *layouts[i].names == '\0') return layouts[i].names;
  }
  return NULL;
}

static const char *find_layout(const OpName *name, int count) {
  const char *names = NULL;
  if (name->version <= 1) names = find_in(COMMON, COUNT_OF(COMMON), name->stem, count);
  if (names == NULL && (name->version == 0 || name->version == 2))
    names = find_in(SECOND_VERSIONS, COUNT_OF(SECOND_VERSIONS), name->stem, count);
  return names != NULL ? names : find_in(OTHERS, COUNT_OF(OTHERS), name->whole, count);
}

void bytecode_add_properties(BytecodeFile *file, Bytes properties, MlirOp *op) {
  static const char UNKNOWN[] =
      "kiln does not know this layout of its attributes: write a portable artifact, or text";
  const OpName name = split_name(op->name);
  int count = 0;
  for (Cursor c = {.rest = properties}; cursor_has_more(&c); ++count) bytecode_number(&c);
  const char *names = find_layout(&name, count);
  if (names == NULL) {
    if (find_layout(&name, ANY_COUNT) != NULL)
      scan_fail(file->scanner, op->place, "%s: %s", op->name, UNKNOWN);
    op->attributes = mlir_unread(UNKNOWN);
    return;
  }
  Cursor c = {.rest = properties};
  for (size_t length = 0; *names != '\0'; names += length + strspn(names + length, "? ")) {
    length = strcspn(names, "? ");
    // In VHLO none is optional. Elsewhere the low bit of one says that it is there.
    const bool is_optional = names[length] == '?' && name.version == 0;
    const uint64_t number = bytecode_number(&c);
    if (is_optional && !(number & 1)) continue;
    mlir_add_entry(file->arena, &op->attributes, arena_strndup(file->arena, names, length),
                   bytecode_attribute(file, &c, number >> is_optional));
  }
  bytecode_check(file, &c, "an operation's properties");
}

// VHLO has a structure's fields as attributes of the operation. Null for any other attribute.
static const char *structure_of(const char *stem, const char *attribute) {
  static const char *const STRUCTURES[][3] = {
      {"*conv*", "*put_*_dimension*", "dimension_numbers"},
      {"*conv*", "kernel_spatial_dimensions", "dimension_numbers"},
      {"dot_general", "?hs_*_dimensions", "dot_dimension_numbers"},
      {"dot_general", "?hs_*", "algorithm"},
      {"dot_general", "*accumulation*", "algorithm"},
      {"dot_general", "num_primitive_operations", "algorithm"},
      {"*gather", "*_dim*", "dimension_numbers"},
      {"*gather", "start_index_map", "dimension_numbers"},
      {"scatter", "*_dim*", "scatter_dimension_numbers"}};
  for (int i = 0; i < COUNT_OF(STRUCTURES); ++i) {
    if (fnmatch(STRUCTURES[i][0], stem, 0) == 0 && fnmatch(STRUCTURES[i][1], attribute, 0) == 0)
      return STRUCTURES[i][2];
  }
  return NULL;
}

static MlirAttribute *structure_in(Arena *arena, MlirAttribute *dictionary, const char *name) {
  for (int i = 0; i < dictionary->items.count; ++i) {
    if (strcmp(dictionary->items.at[i].name, name) == 0) return &dictionary->items.at[i];
  }
  mlir_add_entry(arena, dictionary, name, (MlirAttribute){0});
  return &dictionary->items.at[dictionary->items.count - 1];
}

static MlirAttribute with_structures(Arena *arena, const char *stem, MlirAttribute flat) {
  MlirAttribute plain = {0}, structures = {0};
  for (int i = 0; i < flat.items.count; ++i) {
    const MlirAttribute item = flat.items.at[i];
    // What a dot leaves out is the type "none".
    if (strcmp(stem, "dot_general") == 0 && item.kind == MLIR_STRING &&
        strcmp(item.string, "none") == 0)
      continue;
    const char *structure = structure_of(stem, item.name);
    mlir_append(arena, structure ? structure_in(arena, &structures, structure) : &plain, item);
  }
  for (int i = 0; i < structures.items.count; ++i)
    mlir_append(arena, &plain, structures.items.at[i]);
  return plain;
}

void bytecode_convert_vhlo(Arena *arena, MlirOp *op, bool is_in_function) {
  const OpName name = split_name(op->name);
  if (name.version == 0 || (name.version > 1 && find_layout(&name, ANY_COUNT) == NULL)) return;
  const bool is_func = strcmp(name.stem, "func") == 0 || strcmp(name.stem, "call") == 0 ||
                       (strcmp(name.stem, "return") == 0 && is_in_function);
  op->name = arena_printf(arena, "%s.%s", is_func ? "func" : "stablehlo", name.stem);
  if (op->attributes.kind == MLIR_DICTIONARY)
    op->attributes = with_structures(arena, name.stem, op->attributes);
}
