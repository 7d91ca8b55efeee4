#include "compiler/import/nn/selection.h"

#include "compiler/hlo/formula.h"
#include "compiler/import/math/scan.h"
#include "compiler/import/nn/check.h"
#include "compiler/import/nn/indexing.h"
#include "compiler/import/nn/ranking.h"
#include "compiler/import/sizes/sizes.h"

static Hlo *take_rows(HloBuilder *b, Hlo *x, Hlo *positions) {
  return nn_gather(b, x, positions, 0, 0);
}

static Hlo *put_rows(HloBuilder *b, Hlo *positions, Hlo *rows) {
  return nn_scatter_rows(b, NN_REPLACE, hlo_like(b, rows, 0), positions, rows);
}

Hlo *nn_real_flags(HloBuilder *b, Hlo *flags) {
  return flags->sizes ? sized_bare(b, sized_fill_all(b, flags, hlo_scalar(b, HLO_PRED, 0))) : flags;
}

NnSelection nn_select_flagged(HloBuilder *b, Hlo *flags) {
  nn_check(b, hlo_dim(flags, 0) <= INT32_MAX, "there are too many elements");
  flags = nn_real_flags(b, flags);
  Hlo *ones = hlo_convert(b, flags, HLO_S32);
  NnSelection selection = {.ranks = hlo_offset(b, math_cumulative_sum(b, ones, 0), -1)};
  selection.length = hlo_reduce_with(b, HLO_ADD, ones, DIMS(0));
  Hlo *places = hlo_except(b, selection.ranks, hlo_not(b, flags), -1);
  selection.positions = put_rows(b, places, hlo_iota(b, HLO_S32, hlo_dims(flags), 0));
  return selection;
}

NnGroups nn_group_equal_slices(HloBuilder *b, Hlo *x, int axis) {
  enum { MAX_COLUMNS = 256 };
  Dims others = dims_complement(hlo_rank(x), DIMS(axis));
  int64_t rows = hlo_dim(x, axis), columns = dims_product(dims_select(hlo_dims(x), others));
  Hlo *matrix =
      hlo_reshape(b, hlo_transpose(b, x, dims_insert(others, 0, axis)), DIMS(rows, columns));
  Hlo *size = sized_dimension(x, axis);
  Hlo *order = sized_attach(b, hlo_iota(b, HLO_S32, DIMS(rows), 0), 0, size);
  nn_check(b, !sized_along_any(x, others), "only the number of its slices may vary");
  nn_check(b, rows <= INT32_MAX, "there are too many elements");
  nn_check(b, columns <= MAX_COLUMNS, "slices of over %d elements are not supported", MAX_COLUMNS);
  if (rows == 0 || hlo_failed(b)) return (NnGroups){order, order};
  for (int64_t c = columns - 1; c >= 0; c--) {
    Hlo *column = hlo_reshape(b, hlo_slice_in_dim(b, matrix, 1, c, c + 1), DIMS(rows));
    order = take_rows(b, order, nn_ascending_order(b, take_rows(b, column, order)));
  }
  Hlo *sorted = sized_bare(b, take_rows(b, matrix, order));
  Hlo *differs = hlo_compare(b, HLO_NE, hlo_slice_in_dim(b, sorted, 0, 1, rows),
                             hlo_slice_in_dim(b, sorted, 0, 0, rows - 1));
  Hlo *changes = hlo_convert(b, hlo_reduce_with(b, HLO_OR, differs, DIMS(1)), HLO_S32);
  Hlo *group = math_cumulative_sum(
      b, hlo_pad_in_dim(b, changes, hlo_scalar_like(b, changes, 0), 0, 1, 0), 0);
  Hlo *firsts = nn_scatter_rows(b, HLO_MINIMUM, hlo_like(b, order, (double)rows), group, order);
  return (NnGroups){sized_attach(b, put_rows(b, order, group), 0, size), firsts};
}

Hlo *nn_first_occurrences(HloBuilder *b, Hlo *x, int axis) {
  NnGroups groups = nn_group_equal_slices(b, x, axis);
  return take_rows(b, groups.firsts, groups.numbers);
}

NnGroups nn_in_order_of_appearance(HloBuilder *b, NnGroups groups, Hlo **count) {
  Hlo *firsts = take_rows(b, groups.firsts, groups.numbers);
  const NnSelection fresh = nn_select_flagged(
      b, hlo_compare(b, HLO_EQ, firsts, hlo_iota(b, HLO_S32, hlo_dims(firsts), 0)));
  *count = fresh.length;
  return (NnGroups){take_rows(b, fresh.ranks, firsts), fresh.positions};
}

Hlo *nn_coordinates(HloBuilder *b, Hlo *positions, Dims dims) {
  positions = hlo_reshape(b, positions, DIMS(hlo_dim(positions, 0), 1));
  Hlo *steps = hlo_div(b, positions, hlo_int_vector(b, HLO_S32, dims_strides(dims)));
  if (dims.count > 1) steps = hlo_binary(b, HLO_REMAINDER, steps, hlo_int_vector(b, HLO_S32, dims));
  return hlo_convert(b, steps, HLO_S64);
}
