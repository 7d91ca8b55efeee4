// Sequences and optionals. They exist only when compiling, as lists of values.
#include <inttypes.h>
#include <string.h>

#include "compiler/import/onnx/executor.h"
#include "compiler/support/integer.h"

static const OnnxValue **new_list(OnnxOp *op, int64_t count) {
  return ARENA_ARRAY(onnx_arena(op), const OnnxValue *, count);
}

static void set_sequence(OnnxOp *op, int index, const OnnxValue *const *elements, int count) {
  onnx_set_output_value(op, index,
                        onnx_container_value(onnx_arena(op), ONNX_SEQUENCE, elements, count));
}

// It may be padded. `first` is null, or another element of its sequence.
static const OnnxValue *as_element(OnnxOp *op, const OnnxValue *value, const OnnxValue *first) {
  if (!value || value->kind != ONNX_TENSOR) return onnx_plain_tensor(op, value, "an element");
  if (first && first->type != value->type) {
    hlo_fail(op->builder, "a sequence of %s cannot hold %s", onnx_type_name(first->type),
             onnx_type_name(value->type));
  }
  return value;
}

static void lower_construct(OnnxOp *op) {
  const OnnxValue **elements = new_list(op, op->input_count + 1);
  for (int i = 0; i < op->input_count; i++) {
    elements[i] = as_element(op, onnx_input_value(op, i), elements[0]);
  }
  set_sequence(op, 0, elements, op->input_count);
}

static void lower_length(OnnxOp *op) {
  onnx_set_output(op, 0, hlo_scalar_int(op->builder, HLO_S64, onnx_sequence_input(op, 0)->count));
}

// A position up to `last`, which is also the default. A negative one counts from the end.
static int position_input(OnnxOp *op, int index, int count, int last) {
  int64_t position = last;
  if (onnx_has_input(op, index)) position = onnx_int_input(op, index);
  if (position >= -count && position <= last)
    return (int)(position < 0 ? position + count : position);
  hlo_fail(op->builder, "position %" PRId64 " is out of range for a sequence of %d", position,
           count);
  return 0;
}

static void copy_elements(const OnnxValue **to, const OnnxValue *sequence, int begin, int end) {
  for (int i = begin; i < end; i++) *to++ = sequence->elements[i];
}

// The first to append to a list takes its next place, so a loop of appends takes linear time.
static void lower_insert(OnnxOp *op) {
  const OnnxValue *old = onnx_sequence_input(op, 0);
  const OnnxValue *element =
      as_element(op, onnx_input_value(op, 1), old->count ? old->elements[0] : NULL);
  const int position = position_input(op, 2, old->count, old->count);
  if (hlo_failed(op->builder)) return;
  OnnxValue *grown = arena_copy(onnx_arena(op), old, sizeof *old);
  const OnnxValue **elements = (const OnnxValue **)old->elements;
  if (position < old->count || old->count >= old->capacity || elements[position]) {
    if (!onnx_spend(op, old->count / 8)) return;
    grown->capacity = 2 * old->count + 1;
    grown->elements = elements = new_list(op, grown->capacity);
    copy_elements(elements, old, 0, position);
    copy_elements(elements + position + 1, old, position, old->count);
  }
  elements[position] = element;
  grown->count++;
  onnx_set_output_value(op, 0, grown);
}

static void lower_erase(OnnxOp *op) {
  const OnnxValue *old = onnx_sequence_input(op, 0);
  const int position = position_input(op, 1, old->count, old->count - 1);
  if (!onnx_spend(op, old->count / 8)) return;
  const OnnxValue **elements = new_list(op, old->count);
  copy_elements(elements, old, 0, position);
  copy_elements(elements + position, old, position + 1, old->count);
  set_sequence(op, 0, elements, old->count - 1);
}

static Hlo *concatenate(OnnxOp *op, const OnnxValue *sequence, int64_t axis, bool is_new_axis) {
  HloBuilder *b = op->builder;
  if (sequence->count == 0) return hlo_fail(b, "its sequence is empty");
  const int dimension = onnx_axis(op, axis, hlo_rank(sequence->elements[0]->tensor) + is_new_axis);
  Hlo **parts = ARENA_ARRAY(onnx_arena(op), Hlo *, sequence->count);
  for (int i = 0; i < sequence->count; i++) {
    Hlo *x = onnx_plain_tensor(op, sequence->elements[i], "an element")->tensor;
    if (dimension > hlo_rank(x)) return hlo_fail(b, "its elements differ in rank");
    parts[i] = is_new_axis ? hlo_reshape(b, x, dims_insert(hlo_dims(x), dimension, 1)) : x;
  }
  return hlo_concatenate(b, parts, sequence->count, dimension);
}

static bool has_one_shape(const OnnxValue *sequence) {
  for (int i = 1; i < sequence->count; i++) {
    if (!onnx_values_are_alike(sequence->elements[0], sequence->elements[i])) return false;
  }
  return sequence->count > 0;
}

// A position that depends on data is clamped, as Gather's indices are.
static void lower_at(OnnxOp *op) {
  HloBuilder *b = op->builder;
  const OnnxValue *sequence = onnx_sequence_input(op, 0);
  if (onnx_try_constant_input(op, 1) || !has_one_shape(sequence)) {
    const int position = position_input(op, 1, sequence->count, sequence->count - 1);
    if (!hlo_failed(b)) onnx_set_output_value(op, 0, sequence->elements[position]);
    return;
  }
  Hlo *position = onnx_scalar_of(op, onnx_input_value(op, 1), HLO_KIND_SIGNED, "its position");
  position = hlo_select(b, hlo_compare(b, HLO_LT, position, hlo_like(b, position, 0)),
                        hlo_add(b, position, hlo_like(b, position, sequence->count)), position);
  Hlo *row = hlo_dynamic_slice_in_dim(b, concatenate(op, sequence, 0, true), 0, position, 1);
  const OnnxValue *first = sequence->elements[0];
  onnx_set_typed_output(op, 0, hlo_reshape(b, row, hlo_dims(first->tensor)), first->type);
}

static void lower_concat(OnnxOp *op) {
  onnx_require_attr(op, "axis");
  const OnnxValue *sequence = onnx_sequence_input(op, 0);
  Hlo *whole = concatenate(op, sequence, onnx_attr_int(op, "axis", 0),
                           onnx_attr_bool(op, "new_axis", false));
  if (!hlo_failed(op->builder)) onnx_set_typed_output(op, 0, whole, sequence->elements[0]->type);
}

// Returns how many parts there are.
static int split_sizes(OnnxOp *op, int64_t length, const int64_t **sizes) {
  Hlo *split = onnx_optional_input(op, 1);
  if (split && hlo_rank(split) > 0) return onnx_int_list_input(op, 1, sizes);
  const int64_t size = split ? onnx_int_input(op, 1) : 1;
  if (size < 1) hlo_fail(op->builder, "its split must be positive");
  if (size < 1 || !onnx_spend(op, ceil_div(length, size))) return 0;
  const int count = (int)ceil_div(length, size);
  int64_t *equal = ARENA_ARRAY(onnx_arena(op), int64_t, count);
  for (int i = 0; i < count; i++) equal[i] = min_int(size, length - i * size);
  *sizes = equal;
  return count;
}

static void lower_split(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input(op, 0);
  const int axis = onnx_axis(op, onnx_attr_int(op, "axis", 0), hlo_rank(x));
  const bool drops_axis = !onnx_has_input(op, 1) && !onnx_attr_bool(op, "keepdims", true);
  const int64_t *sizes = NULL;
  const int count = split_sizes(op, hlo_dim(x, axis), &sizes);
  const OnnxValue **elements = new_list(op, count);
  int64_t start = 0;
  int i = 0;
  for (; i < count && !hlo_failed(b) && sizes[i] >= 0 && sizes[i] <= hlo_dim(x, axis) - start;
       i++) {
    Hlo *part = hlo_slice_in_dim(b, x, axis, start, start + sizes[i]);
    if (drops_axis) part = hlo_reshape(b, part, dims_erase(hlo_dims(x), axis));
    elements[i] = onnx_tensor_value(onnx_arena(op), part, onnx_input_type(op, 0));
    start += sizes[i];
  }
  if (i < count || start != hlo_dim(x, axis)) {
    hlo_fail(b, "its split does not add up to %" PRId64, hlo_dim(x, axis));
  }
  set_sequence(op, 0, elements, count);
}

static OnnxValues map_element(OnnxOp *op, int index, int count) {
  OnnxImporter *importer = onnx_importer(op);
  const OnnxValue **arguments = new_list(op, op->input_count);
  for (int i = 0; i < op->input_count; i++) {
    const OnnxValue *input = onnx_input_value(op, i);
    const bool is_sequence = input && input->kind == ONNX_SEQUENCE;
    if (is_sequence && input->count != count) {
      hlo_fail(op->builder, "its sequences differ in length");
      break;
    }
    arguments[i] = as_element(op, is_sequence ? input->elements[index] : input, NULL);
  }
  VECTOR_PUSH(importer->arena, &importer->trips, hlo_scalar_int(op->builder, HLO_S32, index));
  const OnnxValues results = onnx_run_attribute(op, "body", arguments);
  importer->trips.count--;
  return results;
}

static void lower_map(OnnxOp *op) {
  const int count = onnx_sequence_input(op, 0)->count;
  onnx_graph_attribute(op, "body", op->input_count, op->output_count);
  OnnxValues *outputs = ARENA_ARRAY(onnx_arena(op), OnnxValues, op->output_count);
  for (int i = 0; i < count && !hlo_failed(op->builder); i++) {
    const OnnxValues results = map_element(op, i, count);
    for (int k = 0; k < results.count; k++) {
      if (!onnx_output_is_used(op, k)) continue;
      onnx_expect_success(op, (OnnxValues){.at = results.at + k, .count = 1});
      const OnnxValue *element = as_element(op, results.at[k], i > 0 ? outputs[k].at[0] : NULL);
      VECTOR_PUSH(onnx_arena(op), &outputs[k], element);
    }
  }
  for (int k = 0; k < op->output_count; k++) set_sequence(op, k, outputs[k].at, outputs[k].count);
}

static void lower_optional(OnnxOp *op) {
  const OnnxValue **element = new_list(op, 1);
  *element = onnx_input_value(op, 0);
  if (*element && (*element)->kind == ONNX_OPTIONAL) {
    hlo_fail(op->builder, "its input must be a tensor or a sequence");
  }
  onnx_set_output_value(
      op, 0, onnx_container_value(onnx_arena(op), ONNX_OPTIONAL, element, op->input_count));
}

// A tensor or a sequence is its own element. Null if there is none.
static const OnnxValue *element_of(OnnxOp *op) {
  const OnnxValue *value = onnx_input_value(op, 0);
  if (!value || value->kind != ONNX_OPTIONAL) return value;
  return value->count > 0 ? value->elements[0] : NULL;
}

static void lower_has_element(OnnxOp *op) {
  onnx_set_output(op, 0, hlo_scalar_int(op->builder, HLO_PRED, element_of(op) != NULL));
}

static void lower_get_element(OnnxOp *op) {
  if (!element_of(op)) hlo_fail(op->builder, "its optional is empty");
  onnx_set_output_value(op, 0, element_of(op));
}

#define ANY_TYPE .narrow = ONNX_READS_NARROW

static const OnnxLowering LOWERINGS[] = {
    {"SequenceEmpty", lower_construct, .since = 11, .attributes = "dtype"},
    {"SequenceConstruct", lower_construct, .since = 11, .inputs = {1, ONNX_MANY}, ANY_TYPE},
    {"SequenceLength", lower_length, .since = 11, .inputs = {1, 1}},
    {"SequenceInsert", lower_insert, .since = 11, .inputs = {2, 3}, ANY_TYPE},
    {"SequenceErase", lower_erase, .since = 11, .inputs = {1, 2}},
    {"SequenceAt", lower_at, .since = 11, .inputs = {2, 2}},
    {"ConcatFromSequence", lower_concat, .since = 11, .inputs = {1, 1},
     .attributes = "axis new_axis"},
    {"SplitToSequence", lower_split, .since = 11, .inputs = {1, 2}, .attributes = "axis keepdims",
     ANY_TYPE},
    {"SequenceMap", lower_map, .since = 17, .inputs = {1, ONNX_MANY}, .attributes = "body",
     ANY_TYPE},
    {"Optional", lower_optional, .since = 15, .inputs = {0, 1}, .attributes = "type", ANY_TYPE},
    {"OptionalHasElement", lower_has_element, .since = 15, .inputs = {0, 1}, ANY_TYPE},
    {"OptionalGetElement", lower_get_element, .since = 15, .inputs = {1, 1}, ANY_TYPE},
};

const OnnxFamily onnx_sequence_family = {"Sequences and optionals", LOWERINGS, COUNT_OF(LOWERINGS),
                                         NULL};
