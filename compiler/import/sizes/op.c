#include "compiler/import/sizes/op.h"

#include <string.h>

#include "compiler/import/sizes/tracker.h"

SizedNames sized_name_op(const HloBuilder *b, SizedNames names) {
  Tracker *t = tracker_of(b);
  const SizedNames earlier = {t->tensor, t->node};
  t->tensor = names.tensor;
  t->node = names.node;
  t->padding = NOT_SAME;
  t->inputs.count = 0;
  return earlier;
}

bool sized_is_listed(const char *list, const char *type) {
  const size_t length = strlen(type);
  for (const char *word = list; word && *word; word = strchr(word, ' ') + 1) {
    if (strncmp(word, type, length) == 0 && word[length] == ' ') return true;
  }
  return false;
}

static void enter_rows(HloBuilder *b, SizedOp *op, int begin, int end) {
  Hlo **inputs = op->inputs;
  if (end > op->count) end = op->count;
  for (int k = begin + 1; k < end; k++) {
    if (inputs[begin] && inputs[k] && hlo_rank(inputs[k]) > 0 && sized_dimension(inputs[k], 0))
      sized_match(b, &inputs[begin], 0, &inputs[k], 0);
  }
  for (int k = 0; k < op->count; k++) {
    for (int d = 0; inputs[k] && d < hlo_rank(inputs[k]); d++) {
      Hlo *size = sized_dimension(inputs[k], d);
      if (size && (d > 0 || k < begin || k >= end)) refuse_sized(b, inputs[k], d);
      if (size) op->rows = (SizedLength){hlo_dim(inputs[k], 0), size, NULL};
    }
    if (inputs[k]) inputs[k] = sized_bare(b, inputs[k]);
  }
}

SizedOp sized_enter_op(HloBuilder *b, const SizedOps *ops, const char *type, Hlo **inputs,
                       int count) {
  SizedOp op = {.kind = SIZED_BY_ROWS, .inputs = inputs, .count = count};
  for (int k = 0; k < count; k++)
    VECTOR_PUSH(tracker_of(b)->arena, &tracker_of(b)->inputs, inputs[k]);
  if (sized_is_listed(ops->elementwise, type)) {
    op.kind = SIZED_ELEMENTWISE;
  } else if (sized_is_listed(ops->followed, type)) {
    op.kind = SIZED_FOLLOWED;
  } else if (sized_is_listed(ops->by_rows, type)) {
    enter_rows(b, &op, 0, 1);
  } else if (sized_is_listed(ops->by_pairs_of_rows, type)) {
    enter_rows(b, &op, 0, 2);
  } else if (sized_is_listed(ops->by_regions, type)) {
    enter_rows(b, &op, 1, 3);
  } else {
    hlo_fail(b, "it does not take an input whose size varies");
  }
  return op;
}

Hlo *sized_leave_op(HloBuilder *b, const SizedOp *op, Hlo *output) {
  if (op->kind == SIZED_BY_ROWS) {
    if (hlo_rank(output) > 0 && hlo_dim(output, 0) == op->rows.capacity)
      return sized_attach(b, output, 0, op->rows.size);
    return hlo_fail(b, "it cannot change a number of rows that varies");
  }
  for (int k = 0; op->kind == SIZED_ELEMENTWISE && k < op->count; k++) {
    const Hlo *input = op->inputs[k];
    for (int back = 1; input && back <= hlo_rank(output); back++) {
      if (!sized_dimension(output, -back) && hlo_dim(output, -back) == hlo_dim(input, -back))
        output = sized_attach(b, output, hlo_rank(output) - back, sized_dimension(input, -back));
    }
  }
  return output;
}
