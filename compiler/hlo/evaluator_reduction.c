// Operations that apply a computation across elements: reductions and sorting.
#include <string.h>

#include "compiler/hlo/evaluator_internal.h"
#include "compiler/support/integer.h"

enum { PADDING = -1 };

void combine_into(HloLiteral *to, int64_t to_position, const HloComputation *combiner,
                  const HloLiteral *from, int64_t from_position) {
  HloLiteral *arguments[] = {literal_element(to, to_position),
                             literal_element(from, from_position)};
  HloLiteral *combined = apply_computation(combiner, arguments);
  copy_element(to, to_position, combined, 0);
  hlo_literal_release(combined);
}

// An array, or a tuple of arrays, of zeros.
static HloLiteral *new_results(const HloShape *shape) {
  if (shape->type != HLO_TUPLE) return literal_of_shape(shape);
  HloLiteral **arrays = HEAP_ARRAY(HloLiteral *, shape->element_count);
  for (int i = 0; i < shape->element_count; i++) arrays[i] = literal_of_shape(&shape->elements[i]);
  HloLiteral *results = hlo_literal_tuple(arrays, shape->element_count);
  free(arrays);
  return results;
}

static HloLiteral *result_at(HloLiteral *results, int i) {
  return results->shape.type == HLO_TUPLE ? results->elements[i] : results;
}

// A reduction of any kind under way.
typedef struct Reduction {
  const HloComputation *reducer;
  int count;
  HloLiteral *const *inputs;
  HloLiteral *const *initial;
  HloLiteral *results;
  int64_t *positions;  // Of the inputs' elements that make the next result, or PADDING.
  int64_t position_count;
  bool keeps_prefixes;  // Each total so far is the result at its last element's position.
} Reduction;

static Reduction start_reduction(const Hlo *instruction, HloLiteral *const *operands,
                                 int64_t position_count) {
  int count = instruction->operand_count / 2;
  return (Reduction){.reducer = instruction->callees[0],
                     .count = count,
                     .inputs = operands,
                     .initial = operands + count,
                     .results = new_results(&instruction->shape),
                     .positions = HEAP_ARRAY(int64_t, position_count),
                     .position_count = position_count,
                     .keeps_prefixes = instruction->opcode == HLO_REDUCE_PREFIX};
}

static void reduce_by_opcode(const Reduction *r, HloOpcode opcode, int64_t output) {
  Scalar initial = scalar_load(r->initial[0], 0), total = initial;
  for (int64_t i = 0; i < r->position_count; i++) {
    Scalar x = r->positions[i] == PADDING ? initial : scalar_load(r->inputs[0], r->positions[i]);
    total = scalar_binary(opcode, r->inputs[0]->shape.type, total, x);
    if (r->keeps_prefixes) scalar_store(r->results, r->positions[i], total);
  }
  scalar_store(r->results, output, total);
}

static void reduce_by_computation(const Reduction *r, int64_t output) {
  HloLiteral **arguments = HEAP_ARRAY(HloLiteral *, 2 * r->count);
  for (int k = 0; k < r->count; k++) arguments[k] = hlo_literal_retain(r->initial[k]);
  for (int64_t i = 0; i < r->position_count; i++) {
    for (int k = 0; k < r->count; k++) {
      arguments[r->count + k] = r->positions[i] == PADDING
                                    ? hlo_literal_retain(r->initial[k])
                                    : literal_element(r->inputs[k], r->positions[i]);
    }
    HloLiteral *totals = apply_computation(r->reducer, arguments);
    for (int k = 0; k < r->count; k++) {
      arguments[k] = hlo_literal_retain(result_at(totals, k));
      if (r->keeps_prefixes)
        copy_element(result_at(r->results, k), r->positions[i], arguments[k], 0);
    }
    hlo_literal_release(totals);
  }
  for (int k = 0; k < r->count; k++) {
    copy_element(result_at(r->results, k), output, arguments[k], 0);
    hlo_literal_release(arguments[k]);
  }
  free(arguments);
}

static void reduce_positions(const Reduction *r, int64_t output) {
  HloOpcode opcode;
  if (r->count == 1 && hlo_is_simple_reducer(r->reducer, &opcode)) {
    reduce_by_opcode(r, opcode, output);
  } else {
    reduce_by_computation(r, output);
  }
}

// The totals of quantised weights, at memory speed. The order of the terms does not matter.
static HloLiteral *sum_words(const Hlo *reduce, const HloLiteral *x, uint32_t initial) {
  HloLiteral *result = literal_of_shape(&reduce->shape);
  uint32_t *totals = result->data;
  for (int64_t i = 0, size = literal_size(result); i < size; i++) totals[i] = initial;
  Dims rows = x->shape.dims, index = dims_filled(rows.count, 0);
  const Dims kept = dims_complement(rows.count, reduce->dimensions),
             strides = dims_strides(hlo_dims(reduce));
  StridedView to = {result, 0, index};
  for (int i = 0; i < kept.count; i++) to.strides.at[kept.at[i]] = strides.at[i];
  int last = rows.count - 1;
  while (last > 0 && rows.at[last] == 1) last--;
  const int64_t length = rows.at[last], step = to.strides.at[last];
  rows.at[last] = 1;
  const uint32_t *terms = x->data;
  do {
    uint32_t *row = totals + view_position(&to, &index);
    for (int64_t i = 0; i < length; i++) row[i * step] += *terms++;
  } while (dims_next_index(&index, &rows));
  return result;
}

HloLiteral *evaluate_reduce(const Hlo *reduce, HloLiteral *const *operands) {
  HloOpcode opcode;
  if (hlo_type(reduce) == HLO_S32 && literal_size(operands[0]) > 1 &&
      hlo_is_simple_reducer(reduce->callees[0], &opcode) && opcode == HLO_ADD) {
    return sum_words(reduce, operands[0], (uint32_t)hlo_literal_get_int(operands[1], 0));
  }
  Dims sizes = operands[0]->shape.dims, strides = dims_strides(sizes);
  Dims kept = dims_complement(sizes.count, reduce->dimensions);
  Dims reduced = dims_complement(sizes.count, kept);
  Dims kept_sizes = dims_select(sizes, kept), reduced_sizes = dims_select(sizes, reduced);
  StridedView outer = {operands[0], 0, dims_select(strides, kept)};
  StridedView inner = {operands[0], 0, dims_select(strides, reduced)};
  Reduction r = start_reduction(reduce, operands, dims_product(reduced_sizes));
  Dims output = dims_filled(kept.count, 0), index = dims_filled(reduced.count, 0);
  for (int64_t o = 0, size = dims_product(kept_sizes); o < size; o++) {
    inner.start = view_position(&outer, &output);
    for (int64_t i = 0; i < r.position_count; i++) {
      r.positions[i] = view_position(&inner, &index);
      dims_next_index(&index, &reduced_sizes);
    }
    reduce_positions(&r, o);
    dims_next_index(&output, &kept_sizes);
  }
  free(r.positions);
  return r.results;
}

// Lists the elements of one row along a dimension, counting the rows in row-major order.
static void row_positions(Dims sizes, int64_t dimension, int64_t row, int64_t *positions) {
  int64_t length = sizes.at[dimension], stride = dims_strides(sizes).at[dimension];
  int64_t start = row / stride * stride * length + row % stride;
  for (int64_t i = 0; i < length; i++) positions[i] = start + i * stride;
}

HloLiteral *evaluate_reduce_prefix(const Hlo *instruction, HloLiteral *const *operands) {
  Dims sizes = operands[0]->shape.dims;
  int64_t dimension = instruction->dimensions.at[0], length = sizes.at[dimension];
  Reduction r = start_reduction(instruction, operands, length);
  for (int64_t row = 0, size = dims_product(sizes); row * length < size; row++) {
    row_positions(sizes, dimension, row, r.positions);
    reduce_positions(&r, r.positions[length - 1]);
  }
  free(r.positions);
  return r.results;
}

// Lists what each tap of the window reads for one output index.
static void window_positions(const HloWindow *window, const Dims *input, const Dims *output,
                             int64_t *positions) {
  Dims tap = dims_filled(input->count, 0);
  for (int64_t i = 0, taps = dims_product(window->sizes); i < taps; i++) {
    int64_t position = 0;
    for (int d = 0; d < input->count && position != PADDING; d++) {
      int64_t index = window_input_index(window, d, output->at[d], tap.at[d], input->at[d]);
      position = index < 0 ? PADDING : position * input->at[d] + index;
    }
    positions[i] = position;
    dims_next_index(&tap, &window->sizes);
  }
}

HloLiteral *evaluate_reduce_window(const Hlo *instruction, HloLiteral *const *operands) {
  const HloWindow *window = instruction->attributes.window;
  Reduction r = start_reduction(instruction, operands, dims_product(window->sizes));
  Dims sizes = result_at(r.results, 0)->shape.dims, output = dims_filled(sizes.count, 0);
  for (int64_t o = 0, size = dims_product(sizes); o < size; o++) {
    window_positions(window, &operands[0]->shape.dims, &output, r.positions);
    reduce_positions(&r, o);
    dims_next_index(&output, &sizes);
  }
  free(r.positions);
  return r.results;
}

// select(a, b) says whether a, the choice so far, stays.
static int64_t select_position(const HloComputation *select, const HloLiteral *x,
                               const int64_t *positions, int64_t count) {
  int64_t chosen = PADDING;
  for (int64_t i = 0; i < count; i++) {
    if (positions[i] == PADDING) continue;
    if (chosen == PADDING ||
        !apply_predicate(select, (HloLiteral *[]){literal_element(x, chosen),
                                                  literal_element(x, positions[i])})) {
      chosen = positions[i];
    }
  }
  return chosen;
}

HloLiteral *evaluate_select_and_scatter(const Hlo *instruction, HloLiteral *const *operands) {
  const HloWindow *window = instruction->attributes.window;
  const HloLiteral *source = operands[1];
  HloLiteral *result = literal_of_shape(&instruction->shape);
  for (int64_t i = 0, size = literal_size(result); i < size; i++) {
    copy_element(result, i, operands[2], 0);
  }
  int64_t taps = dims_product(window->sizes), *positions = HEAP_ARRAY(int64_t, taps);
  Dims index = dims_filled(hlo_rank(instruction), 0);
  for (int64_t i = 0, size = literal_size(source); i < size; i++) {
    window_positions(window, &result->shape.dims, &index, positions);
    int64_t chosen = select_position(instruction->callees[0], operands[0], positions, taps);
    if (chosen != PADDING) combine_into(result, chosen, instruction->callees[1], source, i);
    dims_next_index(&index, &source->shape.dims);
  }
  free(positions);
  return result;
}

static bool comes_before(const Hlo *sort, HloLiteral *const *operands, int64_t a, int64_t b) {
  HloLiteral **arguments = HEAP_ARRAY(HloLiteral *, 2 * sort->operand_count);
  for (int k = 0; k < sort->operand_count; k++) {
    arguments[2 * k] = literal_element(operands[k], a);
    arguments[2 * k + 1] = literal_element(operands[k], b);
  }
  bool before = apply_predicate(sort->callees[0], arguments);
  free(arguments);
  return before;
}

// A merge sort: it is stable, and safe with a comparator that is not an order.
static void sort_positions(const Hlo *sort, HloLiteral *const *operands, int64_t *positions,
                           int64_t count) {
  int64_t *merged = HEAP_ARRAY(int64_t, count);
  for (int64_t run = 1; run < count; run *= 2) {
    for (int64_t begin = 0; begin < count; begin += 2 * run) {
      int64_t middle = min_int(begin + run, count), end = min_int(middle + run, count);
      for (int64_t i = begin, left = begin, right = middle; i < end; i++) {
        bool takes_right =
            left == middle ||
            (right < end && comes_before(sort, operands, positions[right], positions[left]));
        merged[i] = positions[takes_right ? right++ : left++];
      }
    }
    memcpy(positions, merged, (size_t)count * sizeof(*merged));
  }
  free(merged);
}

HloLiteral *evaluate_sort(const Hlo *sort, HloLiteral *const *operands) {
  HloLiteral *results = new_results(&sort->shape);
  Dims sizes = operands[0]->shape.dims;
  int64_t length = sizes.at[sort->dimensions.at[0]];
  int64_t stride = dims_strides(sizes).at[sort->dimensions.at[0]];
  int64_t *positions = HEAP_ARRAY(int64_t, length);
  for (int64_t row = 0, size = dims_product(sizes); row * length < size; row++) {
    row_positions(sizes, sort->dimensions.at[0], row, positions);
    int64_t start = positions[0];
    sort_positions(sort, operands, positions, length);
    for (int k = 0; k < sort->operand_count; k++) {
      for (int64_t i = 0; i < length; i++) {
        copy_element(result_at(results, k), start + i * stride, operands[k], positions[i]);
      }
    }
  }
  free(positions);
  return results;
}
