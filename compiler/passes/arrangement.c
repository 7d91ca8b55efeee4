#include "compiler/passes/arrangement.h"

#include "compiler/hlo/widen.h"
#include "compiler/passes/patterns.h"

enum {
  COST_OF_NEW_INNERMOST = 4,
  // Repeats of fewer elements than this are written out, so that whole vectors can be loaded.
  LONGEST_SHORT_REPEAT = 64,
  LEAST_USES_OF_REPEATS = 16,
};

typedef struct Transposed {
  Layout seen;
  Hlo *array;
  struct Transposed *next;
} Transposed;

static double copying_cost(const Hlo *source, bool keeps_innermost) {
  while (source->opcode == HLO_RESHAPE) source = source->operands[0];
  if (hlo_is_weights(source)) return 0;
  return (double)hlo_element_count(source) * (keeps_innermost ? 1 : COST_OF_NEW_INNERMOST);
}

double transpose_cost(const Hlo *transpose) {
  const Dims moved = dims_select(transpose->dimensions, non_unit_dimensions(hlo_dims(transpose)));
  const Dims before = non_unit_dimensions(hlo_dims(transpose->operands[0]));
  if (dims_equal(moved, before)) return 0;
  const int last = moved.count - 1;
  return copying_cost(transpose->operands[0], moved.at[last] == before.at[last]);
}

static Dims copied_digits(const Layout *layout) {
  Dims digits = NO_DIMS;
  for (int i = 0; i < layout->sizes.count; i++) {
    if (layout->pitches.at[i] != 0) dims_push(&digits, i);
  }
  return digits;
}

static Hlo *find_transposed(const Arranger *arranger, Hlo *stored, const Layout *seen) {
  if (layout_is_row_major(seen)) return stored;
  const Transposed *known = map_get_pointer(&arranger->transposes, stored);
  while (known != NULL && !layout_equal(&known->seen, seen)) known = known->next;
  return known != NULL ? known->array : NULL;
}

static Hlo *transposed(Arranger *arranger, Hlo *stored, Layout seen) {
  Hlo *array = find_transposed(arranger, stored, &seen);
  if (array != NULL) return array;
  HloBuilder *b = arranger->builder;
  const Dims order = layout_digit_order(&seen);
  array =
      hlo_transpose(b, hlo_reshape(b, stored, dims_select(seen.sizes, order)), dims_inverse(order));
  Transposed *known = ARENA_NEW(arranger->transposes.arena, Transposed);
  *known = (Transposed){seen, array, map_get_pointer(&arranger->transposes, stored)};
  map_put_pointer(&arranger->transposes, stored, known);
  return array;
}

// As a group's mean is over its few channels, at each of many positions.
static bool has_short_inner_repeats(const Layout *seen) {
  const int count = seen->sizes.count;
  return count == 3 && seen->pitches.at[0] == 0 && seen->pitches.at[2] == 0 &&
         seen->sizes.at[0] >= LEAST_USES_OF_REPEATS && seen->sizes.at[2] < LONGEST_SHORT_REPEAT;
}

// The elements of `stored` in the order in which `seen` lists them.
static Hlo *write_out(Arranger *arranger, Hlo *stored, Layout seen) {
  HloBuilder *b = arranger->builder;
  const Dims copied = copied_digits(&seen);
  Hlo *array = transposed(arranger, stored, layout_select(&seen, copied));
  if (!layout_repeats(&seen)) return array;
  array = hlo_reshape(b, array, dims_select(seen.sizes, copied));
  if (!has_short_inner_repeats(&seen)) return hlo_broadcast(b, array, seen.sizes, copied);
  const Dims inner = dims_erase(seen.sizes, 0);
  Hlo *row = hlo_reshape(b, hlo_broadcast(b, array, inner, DIMS(0)), DIMS(dims_product(inner)));
  return hlo_broadcast(b, row, DIMS(seen.sizes.at[0], hlo_dim(row, 0)), DIMS(1));
}

// Every layout fits the one that this has.
static Arrangement in_row_major_order(Arranger *arranger, Arrangement x) {
  return (Arrangement){write_out(arranger, x.stored, x.layout), layout_row_major(x.layout.sizes)};
}

Hlo *arrange(Arranger *arranger, Arrangement x, Layout dense, Dims dims) {
  Layout seen;
  while (!layout_seen_from(x.layout, dense, &seen)) x = in_row_major_order(arranger, x);
  return hlo_reshape(arranger->builder, write_out(arranger, x.stored, seen), dims);
}

double arranging_cost(const Arranger *arranger, Arrangement x, Layout dense) {
  Layout seen;
  if (!layout_seen_from(x.layout, dense, &seen)) return 2 * copying_cost(x.stored, false);
  seen = layout_select(&seen, copied_digits(&seen));
  if (find_transposed(arranger, x.stored, &seen) != NULL) return 0;
  return copying_cost(x.stored, seen.pitches.at[seen.pitches.count - 1] == 1);
}

Arrangement cut_arrangement(Arranger *arranger, Arrangement x, Dims dims) {
  while (!layout_cut(&x.layout, dims)) x = in_row_major_order(arranger, x);
  return x;
}
