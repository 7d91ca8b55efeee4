#include "compiler/passes/caches.h"

#include "compiler/hlo/limits.h"
#include "compiler/hlo/view.h"

enum { MOST_VISITS = 32 };

bool is_rearranged(const Hlo *x) {
  return x->opcode == HLO_RESHAPE || x->opcode == HLO_TRANSPOSE || x->opcode == HLO_BROADCAST;
}

static bool is_sliced(const Hlo *x) {
  return x->opcode == HLO_SLICE || x->opcode == HLO_DYNAMIC_SLICE;
}

static bool finds_update(const Hlo *x, int *visits) {
  if (hlo_updates_in_place(x)) return true;
  if (++*visits > MOST_VISITS) return false;
  if (is_rearranged(x) || is_sliced(x)) return finds_update(x->operands[0], visits);
  for (int k = 0; hlo_opcode_is(x->opcode, HLO_ELEMENTWISE) && k < x->operand_count; ++k) {
    if (finds_update(x->operands[k], visits)) return true;
  }
  return false;
}

bool reads_cache(const Hlo *x) { return finds_update(x, &(int){0}); }

ElementRun run_along(const Hlo *x, int64_t dimension) {
  return (ElementRun){dims_strides(hlo_dims(x)).at[dimension], hlo_dim(x, dimension)};
}

ElementRun run_in_operand(const Hlo *x, ElementRun run) {
  const ElementRun broken = {BROKEN_RUN, run.length};
  if (hlo_keeps_positions(x)) return run;
  const int d = is_rearranged(x) ? hlo_dimension_of_span(hlo_dims(x), run.stride * run.length) : -1;
  if (d < 0 || run.stride % run_along(x, d).stride != 0) return broken;
  const int64_t own =
      x->opcode == HLO_TRANSPOSE ? x->dimensions.at[d] : dims_find(x->dimensions, d);
  if (own < 0) return (ElementRun){REPEATED_RUN, run.length};
  const int64_t step = run.stride / run_along(x, d).stride;
  return (ElementRun){step * run_along(x->operands[0], own).stride, run.length};
}

bool is_stored_side_by_side(const Hlo *x, int64_t dimension) {
  ElementRun run = run_along(x, dimension);
  for (int i = 0; i < MOST_VISITS && run.stride > 0; ++i, x = x->operands[0]) {
    const bool keeps_rows = is_sliced(x) && run.stride == 1;
    if (!keeps_rows && !is_rearranged(x) && x->opcode != HLO_CONVERT) break;
    if (!keeps_rows) run = run_in_operand(x, run);
  }
  return run.stride == 1;
}

static bool repeats_in_runs_of(const Hlo *x, ElementRun run) {
  for (int i = 0; i < MOST_VISITS && run.stride > 0; ++i, x = x->operands[0]) {
    if (!is_rearranged(x) && x->opcode != HLO_CONVERT) return false;
    run = run_in_operand(x, run);
  }
  return run.stride == REPEATED_RUN;
}

int64_t repeats_along(const Hlo *x, int64_t dimension) {
  enum { MOST_REPEATS = 256 };
  const ElementRun whole = run_along(x, dimension);
  for (int64_t count = whole.length < MOST_REPEATS ? whole.length : MOST_REPEATS; count > 1;
       --count) {
    if (whole.length % count == 0 && repeats_in_runs_of(x, (ElementRun){whole.stride, count}))
      return count;
  }
  return 1;
}
