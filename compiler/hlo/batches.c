#include "compiler/hlo/batches.h"

#include "compiler/hlo/program.h"

typedef const HloShape *ShapeGetter(const HloFunction *function, int index);

static const HloShape *argument_shape(const HloFunction *function, int index) {
  return &function->arguments.at[index].shape;
}

static const HloShape *result_shape(const HloFunction *function, int index) {
  return &function->results.at[index].shape;
}

static bool is_alike_in_all(HloFunction *const *functions, int count, ShapeGetter *get, int index) {
  for (int i = 1; i < count; i++) {
    if (!hlo_shape_equal(get(functions[0], index), get(functions[i], index))) return false;
  }
  return true;
}

static bool has_a_row_an_item(HloFunction *const *functions, int count, ShapeGetter *get,
                              int index) {
  HloShape expected = *get(functions[0], index);
  for (int i = 0; i < count; i++) {
    if (expected.dims.count == 0) return false;
    expected.dims.at[0] = functions[i]->batch_size;
    if (!hlo_shape_equal(&expected, get(functions[i], index))) return false;
  }
  return true;
}

static bool first_size_varies(Dims slots) { return slots.count > 0 && slots.at[0] > 0; }

static bool have_one_interface(HloFunction *const *functions, int count) {
  for (int i = 1; i < count; i++) {
    if (functions[i]->arguments.count != functions[0]->arguments.count ||
        hlo_feed_count(functions[i]) != hlo_feed_count(functions[0]) ||
        functions[i]->results.count != functions[0]->results.count)
      return false;
  }
  return true;
}

bool hlo_mark_batched_feeds(HloFunction *const *functions, int count) {
  if (!have_one_interface(functions, count)) return true;
  bool has_any = false;
  for (int i = 0, feeds = hlo_feed_count(functions[0]); i < feeds; i++) {
    functions[0]->arguments.at[i].has_batch = !is_alike_in_all(functions, count, argument_shape, i);
    has_any |= functions[0]->arguments.at[i].has_batch;
  }
  return has_any;
}

static const char *judge_argument(HloFunction *const *functions, int count, int index) {
  const HloFunction *first = functions[0];
  const HloArgument *argument = &first->arguments.at[index];
  if (first->has_sizes && index == first->arguments.count - 1) return NULL;
  const bool is_variable = argument->kind == HLO_VARIABLE || argument->identity;
  if (argument->is_donated || (is_variable && argument->is_written))
    return "is written by each run";
  if (is_alike_in_all(functions, count, argument_shape, index)) return NULL;
  if (argument->kind != HLO_FEED) return "keeps a value for each item between runs";
  return has_a_row_an_item(functions, count, argument_shape, index) &&
                 !first_size_varies(argument->size_slots)
             ? NULL
             : "has the batch elsewhere than in its first dimension";
}

const char *hlo_why_batches_cannot_be_cut(HloFunction *const *functions, int count) {
  const HloFunction *first = functions[0];
  Arena *arena = first->module->arena;
  if (!have_one_interface(functions, count))
    return "the sizes differ in their arguments or results";
  if (first->results.count == 0) return "it has no result";
  for (int i = 0; i < first->arguments.count; i++) {
    const HloArgument *argument = &first->arguments.at[i];
    const char *fault = judge_argument(functions, count, i);
    if (fault)
      return arena_printf(arena, "'%s' %s", *argument->name ? argument->name : argument->node,
                          fault);
  }
  for (int i = 0; i < first->results.count; i++) {
    const HloResult *result = &first->results.at[i];
    if (has_a_row_an_item(functions, count, result_shape, i) &&
        !first_size_varies(result->size_slots))
      continue;
    return arena_printf(arena, "the result '%s' does not have one row for each item",
                        *result->name ? result->name : result->node);
  }
  return NULL;
}
