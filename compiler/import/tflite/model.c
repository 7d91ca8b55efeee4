#include "compiler/import/tflite/model.h"

#include <inttypes.h>
#include <string.h>

#include "compiler/support/file_kind.h"
#include "compiler/support/integer.h"

enum { SCHEMA_VERSION = 3, LONGEST_NAME = 256 };

typedef struct Reader {
  Arena *arena;
  TfliteModel *model;
  FlatVector codes, buffers, subgraphs;
  // Tables may share a list, so a short file could otherwise describe a vast model.
  int64_t elements_left;
} Reader;

static void check(Reader *r, bool condition, const char *error) {
  if (!condition && !r->model->buffer.error) r->model->buffer.error = error;
}

static FlatVector read_list(Reader *r, FlatTable table, int field) {
  FlatVector list = flat_vector(table, field, FLAT_OFFSET_WIDTH);
  r->elements_left -= list.count;
  check(r, r->elements_left >= 0, "its lists are longer than the file");
  if (r->model->buffer.error) list.count = 0;
  return list;
}

// The converter joins the names of all the nodes that it fused. The first is enough.
static const char *read_name(Reader *r, FlatTable table, int field) {
  const Bytes text = flat_bytes(table, field);
  size_t length = 0;
  while (length < text.size && length < LONGEST_NAME && text.data[length] != ';') length++;
  return arena_strndup(r->arena, text.data, length);
}

static TfliteIndices read_indices(Reader *r, FlatTable table, int field, int least, int limit) {
  TfliteIndices indices = {0};
  const FlatVector list = read_list(r, table, field);
  for (int i = 0; i < list.count; i++) {
    const int64_t index = flat_int_at(list, i);
    check(r, index >= least && index < limit, "it refers to a tensor that it does not have");
    VECTOR_PUSH(r->arena, &indices, (int)index);
  }
  return indices;
}

// A model of more than 2 GiB has its data after the FlatBuffer.
static Bytes read_data(Reader *r, int64_t index) {
  enum { DATA, OFFSET, SIZE };
  if (index == 0 && r->buffers.count == 0) return (Bytes){0};
  const FlatTable buffer = flat_table_at(r->buffers, index);
  const uint64_t offset = (uint64_t)flat_int(buffer, OFFSET, 8, 0);
  if (offset <= 1) return flat_bytes(buffer, DATA);
  return flat_range(buffer.buffer, offset, (uint64_t)flat_int(buffer, SIZE, 8, 0));
}

static void read_quantisation(FlatTable table, TfliteTensor *tensor) {
  enum { SCALE = 2, ZERO_POINT, DETAILS_TYPE, QUANTIZED_DIMENSION = 6 };
  tensor->scales = flat_vector(table, SCALE, sizeof(float));
  tensor->zero_points = flat_vector(table, ZERO_POINT, sizeof(int64_t));
  tensor->channel_dimension = (int)flat_int(table, QUANTIZED_DIMENSION, 4, 0);
  if (flat_int(table, DETAILS_TYPE, 1, 0) != 0)
    tensor->obstacle = "is quantised in blocks or in a custom way, which is not supported";
  // Converters leave ranges on floats, and a scale of zero on plain integers.
  if (!hlo_type_is(tensor->type.held_as, HLO_KIND_INTEGER) ||
      (tensor->scales.count == 1 && flat_float_at(tensor->scales, 0) == 0)) {
    tensor->scales.count = 0;
  }
}

static void read_dims(Reader *r, FlatVector sizes, FlatVector signature, TfliteTensor *tensor) {
  for (int d = 0; d < sizes.count && !tensor->dims.overflowed; d++) {
    const int64_t size = flat_int_at(sizes, d);
    check(r, size >= -1, "a tensor has a negative size");
    dims_push(&tensor->dims, size < 0 ? 1 : size);
    if (size < 0 || (d < signature.count && flat_int_at(signature, d) < 0))
      dims_push(&tensor->open_dims, d);
  }
  if (tensor->dims.overflowed) tensor->obstacle = "has too many dimensions";
  if (dims_product(tensor->dims) > HLO_MAX_ELEMENTS) tensor->obstacle = "has too many elements";
}

static TfliteTensor read_tensor(Reader *r, FlatTable table) {
  enum { SHAPE, TYPE, BUFFER, NAME, QUANTIZATION, IS_VARIABLE, SPARSITY, SHAPE_SIGNATURE };
  enum { EXTERNAL_BUFFER = 10 };
  TfliteTensor tensor = {.name = read_name(r, table, NAME)};
  tensor.type = tflite_type(flat_int(table, TYPE, 1, 0));
  tensor.data = read_data(r, flat_int(table, BUFFER, 4, 0));
  tensor.sparsity = flat_table(table, SPARSITY);
  tensor.is_variable = flat_int(table, IS_VARIABLE, 1, 0) != 0;
  read_dims(r, flat_vector(table, SHAPE, 4), flat_vector(table, SHAPE_SIGNATURE, 4), &tensor);
  read_quantisation(flat_table(table, QUANTIZATION), &tensor);
  if (flat_int(table, EXTERNAL_BUFFER, 4, 0) != 0)
    tensor.obstacle = "has its data in another file, which is not supported";
  return tensor;
}

static void read_operator_name(Reader *r, FlatTable code, TfliteOperator *node) {
  enum { DEPRECATED_BUILTIN_CODE, CUSTOM_CODE, BUILTIN_CODE = 3 };
  const int64_t number =
      max_int(flat_int(code, DEPRECATED_BUILTIN_CODE, 1, 0), flat_int(code, BUILTIN_CODE, 4, 0));
  node->name = tflite_builtin_name(number);
  if (!node->name) node->name = arena_printf(r->arena, "builtin op %" PRId64, number);
  node->is_custom = strcmp(node->name, "CUSTOM") == 0;
  if (node->is_custom) node->name = read_name(r, code, CUSTOM_CODE);
}

static void read_callees(Reader *r, TfliteOperator *node) {
  static const struct {
    TfliteOptionsKind kind;
    int first_field, count;
  } CALLERS[] = {{TFLITE_IF_OPTIONS, 0, 2},
                 {TFLITE_WHILE_OPTIONS, 0, 2},
                 {TFLITE_CALL_ONCE_OPTIONS, 0, 1},
                 {TFLITE_COMPOSITE_OPTIONS, 1, 1},
                 {TFLITE_STABLEHLO_SCATTER_OPTIONS, 6, 1},
                 {TFLITE_STABLEHLO_REDUCE_WINDOW_OPTIONS, 5, 1}};
  for (int i = 0; i < COUNT_OF(CALLERS); i++) {
    for (int k = 0; CALLERS[i].kind == node->options_kind && k < CALLERS[i].count; k++) {
      const int64_t index = flat_int(node->options, CALLERS[i].first_field + k, 4, 0);
      check(r, index >= 0 && index < r->subgraphs.count,
            "it refers to a subgraph that it does not have");
      VECTOR_PUSH(r->arena, &node->callees, (int)index);
    }
  }
}

// In a model of more than 2 GiB they follow the FlatBuffer, as the weights do.
static Bytes read_custom_options(FlatTable table) {
  enum { CUSTOM_OPTIONS = 5, LARGE_OFFSET = 9, LARGE_SIZE };
  const uint64_t offset = (uint64_t)flat_int(table, LARGE_OFFSET, 8, 0);
  if (offset <= 1) return flat_bytes(table, CUSTOM_OPTIONS);
  return flat_range(table.buffer, offset, (uint64_t)flat_int(table, LARGE_SIZE, 8, 0));
}

static TfliteOperator read_operator(Reader *r, FlatTable table, int tensor_count) {
  enum { OPCODE_INDEX, INPUTS, OUTPUTS, OPTIONS_TYPE, OPTIONS, INTERMEDIATES = 8 };
  enum { SECOND_OPTIONS_TYPE = 11, SECOND_OPTIONS };
  TfliteOperator node = {0};
  read_operator_name(r, flat_table_at(r->codes, flat_int(table, OPCODE_INDEX, 4, 0)), &node);
  node.inputs = read_indices(r, table, INPUTS, TFLITE_LEFT_OUT, tensor_count);
  node.outputs = read_indices(r, table, OUTPUTS, 0, tensor_count);
  node.intermediates = read_indices(r, table, INTERMEDIATES, 0, tensor_count);
  const int first = (uint8_t)flat_int(table, OPTIONS_TYPE, 1, 0);
  const int second = (uint8_t)flat_int(table, SECOND_OPTIONS_TYPE, 1, 0);
  node.options_kind = (TfliteOptionsKind)(second ? TFLITE_SECOND_OPTIONS + second : first);
  node.options = flat_table(table, second ? SECOND_OPTIONS : OPTIONS);
  if (node.is_custom) node.custom_options = read_custom_options(table);
  read_callees(r, &node);
  return node;
}

static TfliteSubgraph read_subgraph(Reader *r, FlatTable table) {
  enum { TENSORS, INPUTS, OUTPUTS, OPERATORS };
  TfliteSubgraph graph = {0};
  const FlatVector tensors = read_list(r, table, TENSORS);
  for (int i = 0; i < tensors.count; i++)
    VECTOR_PUSH(r->arena, &graph.tensors, read_tensor(r, flat_table_at(tensors, i)));
  graph.inputs = read_indices(r, table, INPUTS, 0, tensors.count);
  graph.outputs = read_indices(r, table, OUTPUTS, 0, tensors.count);
  const FlatVector operators = read_list(r, table, OPERATORS);
  for (int i = 0; i < operators.count; i++) {
    VECTOR_PUSH(r->arena, &graph.operators,
                read_operator(r, flat_table_at(operators, i), tensors.count));
  }
  return graph;
}

static TfliteAliases read_aliases(Reader *r, FlatTable signature, int field) {
  enum { NAME, TENSOR_INDEX };
  TfliteAliases aliases = {0};
  const FlatVector list = read_list(r, signature, field);
  for (int i = 0; i < list.count; i++) {
    const FlatTable entry = flat_table_at(list, i);
    const TfliteAlias alias = {read_name(r, entry, NAME), (int)flat_int(entry, TENSOR_INDEX, 4, 0)};
    VECTOR_PUSH(r->arena, &aliases, alias);
  }
  return aliases;
}

static TfliteSignature read_signature(Reader *r, FlatTable table) {
  enum { INPUTS, OUTPUTS, SIGNATURE_KEY, SUBGRAPH_INDEX = 4 };
  TfliteSignature signature = {.key = read_name(r, table, SIGNATURE_KEY)};
  signature.subgraph = (int)flat_int(table, SUBGRAPH_INDEX, 4, 0);
  check(r, signature.subgraph >= 0 && signature.subgraph < r->subgraphs.count,
        "a signature refers to a subgraph that it does not have");
  signature.inputs = read_aliases(r, table, INPUTS);
  signature.outputs = read_aliases(r, table, OUTPUTS);
  return signature;
}

static bool check_identifier(const char *path, Bytes contents, Diagnostics *diagnostics) {
  static const char IDENTIFIER[] = "TFL3";
  const size_t length = strlen(IDENTIFIER);
  if (contents.size >= FLAT_OFFSET_WIDTH + length &&
      memcmp(contents.data + FLAT_OFFSET_WIDTH, IDENTIFIER, length) == 0) {
    return true;
  }
  const FileKind *kind = file_kind_guess(contents);
  const char *cause = contents.size == 0 ? "it is empty" : "it lacks the identifier TFL3";
  return report_error(diagnostics, "%s: not a TFLite model: %s", path, kind ? kind->advice : cause);
}

bool tflite_report_damage(const TfliteModel *model, const char *path, Diagnostics *diagnostics) {
  return report_error(diagnostics, "%s: the file is truncated or damaged: %s", path,
                      model->buffer.error);
}

TfliteModel *tflite_read_model(Arena *arena, const char *path, Bytes contents,
                               Diagnostics *diagnostics) {
  enum { VERSION, OPERATOR_CODES, SUBGRAPHS, BUFFERS = 4, SIGNATURE_DEFS = 7 };
  if (!check_identifier(path, contents, diagnostics)) return NULL;
  TfliteModel *model = ARENA_NEW(arena, TfliteModel);
  model->buffer.bytes = contents;
  Reader r = {arena, model, .elements_left = (int64_t)contents.size / FLAT_OFFSET_WIDTH};
  const FlatTable root = flat_root(&model->buffer);
  const int64_t version = flat_int(root, VERSION, 4, 0);
  if (version != SCHEMA_VERSION && !model->buffer.error) {
    report_error(diagnostics, "%s: its schema has version %" PRId64 ", and kiln reads version %d",
                 path, version, SCHEMA_VERSION);
    return NULL;
  }
  r.codes = read_list(&r, root, OPERATOR_CODES);
  r.buffers = read_list(&r, root, BUFFERS);
  r.subgraphs = read_list(&r, root, SUBGRAPHS);
  check(&r, r.subgraphs.count > 0, "it has no subgraph");
  for (int i = 0; i < r.subgraphs.count; i++)
    VECTOR_PUSH(arena, &model->subgraphs, read_subgraph(&r, flat_table_at(r.subgraphs, i)));
  const FlatVector signatures = read_list(&r, root, SIGNATURE_DEFS);
  for (int i = 0; i < signatures.count; i++)
    VECTOR_PUSH(arena, &model->signatures, read_signature(&r, flat_table_at(signatures, i)));
  if (!model->buffer.error) return model;
  tflite_report_damage(model, path, diagnostics);
  return NULL;
}
