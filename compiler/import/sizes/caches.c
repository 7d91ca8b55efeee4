#include "compiler/import/sizes/caches.h"

#include "compiler/hlo/formula.h"
#include "compiler/import/sizes/tracker.h"

static Hlo *fault_past(HloBuilder *b, Hlo *size, int64_t most) {
  return fault_unless(b, hlo_compare_to(b, HLO_LE, size, (double)most), KILN_SIZE_IS_PAST_BOUND);
}

// The check stays out of the size, where it would make an unknown that equals no other.
SizedLength sized_length_up_to(HloBuilder *b, Hlo *size, int64_t capacity) {
  Hlo *within = hlo_binary_int(b, HLO_MINIMUM, at_least(b, size, 0), capacity);
  within = analysis_canonical(tracker_of(b)->analysis, b, within);
  return (SizedLength){capacity, within, fault_past(b, size, capacity)};
}

Hlo *sized_require_room(HloBuilder *b, Hlo *x, Hlo *size, int64_t most) {
  return checked(b, x, fault_past(b, size, most));
}

// An update that would overhang moves back, so then it writes what is there already.
static Hlo *write_block(HloBuilder *b, Hlo *buffer, Hlo *rows, int axis, Hlo *first) {
  const int64_t count = hlo_dim(rows, axis);
  Hlo *fits = hlo_compare_to(b, HLO_LE, first, (double)(hlo_dim(buffer, axis) - count));
  rows = hlo_select(b, fits, rows, hlo_dynamic_slice_in_dim(b, buffer, axis, first, count));
  return hlo_dynamic_update_in_dim(b, buffer, rows, axis, first);
}

// A scatter skips the rows that are spare or do not fit.
static Hlo *write_each_row(HloBuilder *b, Hlo *buffer, Hlo *rows, int axis, Hlo *first) {
  const bool is_ragged = hlo_rank(first) > 0;
  const Dims indexed = is_ragged ? DIMS(0, axis) : DIMS(axis);
  const Dims grid = dims_concat(dims_select(hlo_dims(rows), indexed), DIMS(1));
  const int last = indexed.count - 1;
  first = hlo_broadcast(b, first, grid, dims_range(0, last));
  Hlo *places = hlo_add(b, hlo_iota(b, HLO_S64, grid, last), first);
  if (is_ragged)
    places = hlo_concatenate(b, HLO_LIST(hlo_iota(b, HLO_S64, grid, 0), places), indexed.count);
  for (int i = 0; i < indexed.count; i++)
    places = sized_attach(b, places, i, sized_dimension(rows, indexed.at[i]));
  // The mask tells whatever computes the rows where to stop.
  rows = sized_fill_all(b, rows, hlo_scalar_like(b, rows, 0));
  HloBuilder replace = hlo_nested_builder(b, "replace");
  const HloShape scalar = hlo_array_shape(hlo_type(rows), NO_DIMS);
  hlo_parameter(&replace, scalar);
  hlo_finish(&replace, hlo_parameter(&replace, scalar));
  const HloIndexing indexing = {.window_dims = dims_complement(hlo_rank(rows), indexed),
                                .collapsed_dims = indexed,
                                .index_map = indexed,
                                .index_vector_dim = indexed.count};
  return hlo_scatter(b, buffer, places, rows, replace.computation, &indexing);
}

Hlo *sized_write_rows(HloBuilder *b, Hlo *buffer, Hlo *rows, int axis, Hlo *first) {
  bool fits = hlo_type(rows) == hlo_type(buffer) && hlo_rank(rows) == hlo_rank(buffer);
  for (int d = 0; fits && d < hlo_rank(buffer); d++) {
    if (d == axis) continue;
    sized_match(b, &buffer, d, &rows, d);
    fits = hlo_dim(buffer, d) == hlo_dim(rows, d);
  }
  if (!fits) {
    return hlo_fail(b, "%s cannot be added to the past, which is %s",
                    sized_shape_string(b->arena, rows), sized_shape_string(b->arena, buffer));
  }
  if (hlo_failed(b) || hlo_element_count(rows) == 0) return buffer;
  if (hlo_element_count(first) == 1) first = hlo_reshape(b, first, NO_DIMS);
  const bool is_block = hlo_rank(first) == 0 && !sized_dimension(rows, axis) &&
                        hlo_dim(rows, axis) <= hlo_dim(buffer, axis);
  return (is_block ? write_block : write_each_row)(b, buffer, rows, axis, first);
}

Hlo *sized_append(HloBuilder *b, Hlo *cache, Hlo *rows, int axis) {
  Hlo *first = sized_size(b, cache, axis);
  const SizedLength length =
      sized_length_up_to(b, hlo_add(b, first, sized_size(b, rows, axis)), hlo_dim(cache, axis));
  return sized_cut(b, sized_write_rows(b, sized_forget(b, cache, axis), rows, axis, first), axis,
                   length);
}

Hlo *sized_store(HloBuilder *b, Hlo *cache, Hlo *x) {
  const int rank = hlo_rank(cache);
  SizedLength lengths[HLO_MAX_RANK] = {0};
  Hlo *corner[HLO_MAX_RANK];
  for (int d = 0; d < rank; d++) {
    const int64_t capacity = hlo_dim(cache, d);
    Hlo *size = sized_size(b, x, d);
    lengths[d] =
        sized_dimension(cache, d)
            ? sized_length_up_to(b, size, capacity)
            : (SizedLength){capacity, NULL,
                            fault_unless(b, hlo_compare_to(b, HLO_EQ, size, (double)capacity),
                                         KILN_SIZES_DO_NOT_FIT)};
    if (hlo_dim(x, d) > capacity) x = with_capacity(b, x, d, capacity);
    corner[d] = size_constant(b, 0);
  }
  if (!dims_equal(hlo_dims(x), hlo_dims(cache))) {
    x = sized_bare(b, sized_fill_all(b, x, hlo_scalar_like(b, x, 0)));
    x = hlo_dynamic_update_slice(b, sized_bare(b, cache), x, corner);
  }
  for (int d = 0; d < rank; d++) x = sized_cut(b, x, d, lengths[d]);
  return x;
}
