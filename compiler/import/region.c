#include "compiler/import/region.h"

#include <inttypes.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"
#include "compiler/import/sizes/shapes.h"
#include "compiler/support/integer.h"

static void add_dimension(Region *region, int64_t start, int64_t count, int64_t stride) {
  dims_push(&region->starts, start);
  dims_push(&region->counts, count);
  dims_push(&region->strides, stride);
}

static void add_dynamic_dimension(Region *region, Hlo *start, int64_t count) {
  region->dynamic_starts[region->starts.count] = start;
  add_dimension(region, 0, count, 1);
}

static bool is_dynamic(const Region *region) {
  for (int d = 0; d < region->starts.count; d++) {
    if (region->dynamic_starts[d]) return true;
  }
  return false;
}

// The sizes of the smallest box around the region.
static Dims region_extents(const Region *region) {
  Dims extents = region->counts;
  for (int d = 0; d < extents.count; d++) {
    if (extents.at[d] > 0) extents.at[d] = (extents.at[d] - 1) * region->strides.at[d] + 1;
  }
  return extents;
}

static Hlo **region_corner(HloBuilder *b, const Region *region) {
  Hlo **corner = ARENA_ARRAY(b->arena, Hlo *, HLO_MAX_RANK);
  for (int d = 0; d < region->starts.count; d++) {
    Hlo *start = region->dynamic_starts[d];
    corner[d] = start ? start : hlo_scalar_int(b, HLO_S64, region->starts.at[d]);
  }
  return corner;
}

Hlo *region_read(HloBuilder *b, Hlo *x, const Region *region) {
  if (hlo_failed(b)) return x;
  Dims starts = region->starts;
  Dims limits = region_extents(region);
  if (is_dynamic(region)) {
    x = hlo_dynamic_slice(b, x, region_corner(b, region), limits);
    starts = dims_filled(starts.count, 0);
  }
  for (int d = 0; d < limits.count; d++) limits.at[d] += starts.at[d];
  x = hlo_reverse(b, hlo_slice(b, x, starts, limits, region->strides), region->reversed);
  return hlo_reshape(b, x, region->result);
}

// Lays `values` out in the box around the region, with zeros between them.
static Hlo *spread_in_box(HloBuilder *b, Hlo *values, const Region *region) {
  Dims none = dims_filled(region->counts.count, 0);
  Dims gaps = region->strides;
  for (int d = 0; d < gaps.count; d++) gaps.at[d]--;
  values = hlo_reshape(b, hlo_broadcast_to(b, values, region->result), region->counts);
  values = hlo_reverse(b, values, region->reversed);
  return hlo_pad(b, values, hlo_scalar_like(b, values, 0), none, none, gaps);
}

Hlo *region_write(HloBuilder *b, Hlo *x, const Region *region, Hlo *values) {
  if (hlo_failed(b) || dims_product(region->counts) == 0) return x;
  Hlo **corner = region_corner(b, region);
  Hlo *box = spread_in_box(b, values, region);
  if (!dims_equal(hlo_dims(box), region->counts)) {
    Hlo *is_written = spread_in_box(b, hlo_scalar_int(b, HLO_PRED, 1), region);
    box = hlo_select(b, is_written, box, hlo_dynamic_slice(b, x, corner, hlo_dims(box)));
  }
  return hlo_dynamic_update_slice(b, x, box, corner);
}

Hlo *region_among_zeros(HloBuilder *b, Dims shape, const Region *region, Hlo *values) {
  if (is_dynamic(region)) {
    return region_write(b, hlo_full(b, hlo_type(values), shape, 0), region, values);
  }
  Dims after = region_extents(region);
  for (int d = 0; d < shape.count; d++)
    after.at[d] = shape.at[d] - region->starts.at[d] - after.at[d];
  Hlo *box = spread_in_box(b, values, region);
  return hlo_pad(b, box, hlo_scalar_like(b, values, 0), region->starts, after,
                 dims_filled(shape.count, 0));
}

Region region_of_slice(HloBuilder *b, ImportConstants *constants, Dims shape, Hlo *begin,
                       Dims sizes) {
  Region region = {0};
  for (int d = 0; d < sizes.count && !hlo_failed(b); d++) {
    IndexTerm first = index_term(constants, begin, d);
    if (first.array && sizes.at[d] == -1) return (Region){.unknown_bounds = begin};
    int64_t start = first.array ? 0 : first.offset;
    int64_t room = start >= 0 ? shape.at[d] - start : -1;
    int64_t size = sizes.at[d] == -1 ? room : sizes.at[d];
    nn_check(b, size >= 0 && size <= room, "the slice does not fit in dimension %d", d);
    if (first.array) {
      add_dynamic_dimension(&region, index_term_value(b, first), size);
    } else {
      add_dimension(&region, start, size, 1);
    }
  }
  region.result = region.counts;
  return region;
}

// A strided slice, as its entries are read.
typedef struct Slicer {
  HloBuilder *builder;
  ImportConstants *constants;
  const StridedSlice *slice;
} Slicer;

static bool is_masked(int64_t mask, int entry) { return mask >> entry & 1; }

static Hlo *counted_from_start(HloBuilder *b, IndexTerm index, int64_t size) {
  Hlo *value = index_term_value(b, index);
  return hlo_select(b, hlo_compare_to(b, HLO_LT, value, 0), hlo_binary_int(b, HLO_ADD, value, size),
                    value);
}

static void add_single_index(const Slicer *s, Region *region, int entry, int64_t size) {
  IndexTerm index = index_term(s->constants, s->slice->begin, entry);
  if (index.array) {
    add_dynamic_dimension(region, counted_from_start(s->builder, index, size), 1);
    return;
  }
  nn_check(s->builder, index.offset >= -size && index.offset < size,
           "index %" PRId64 " is out of range for dimension %d", index.offset,
           region->starts.count);
  add_dimension(region, index.offset < 0 ? index.offset + size : index.offset, 1, 1);
}

// Python's rule for one bound of a slice.
static int64_t clamped_bound(int64_t bound, int64_t size, int64_t stride) {
  if (bound < 0) bound += size;
  return stride > 0 ? clamp_int(bound, 0, size) : clamp_int(bound, -1, size - 1);
}

static void add_static_range(Region *region, int64_t begin, int64_t end, int64_t stride,
                             int64_t size) {
  begin = clamped_bound(begin, size, stride);
  end = clamped_bound(end, size, stride);
  int64_t step = stride > 0 ? min_int(stride, size + 1) : -max_int(stride, -size - 1);
  int64_t count = max_int(ceil_div(stride > 0 ? end - begin : begin - end, step), 0);
  if (stride < 0) {
    dims_push(&region->reversed, region->starts.count);
    begin -= (count - 1) * step;
  }
  add_dimension(region, count ? begin : 0, count, count > 1 ? step : 1);
}

static void add_range(const Slicer *s, Region *region, int entry, int64_t stride, int64_t size) {
  IndexTerm first = {.offset = stride > 0 ? 0 : INT64_MAX};
  IndexTerm last = {.offset = stride > 0 ? INT64_MAX : INT64_MIN};
  IndexTerm begin = is_masked(s->slice->begin_mask, entry)
                        ? first
                        : index_term(s->constants, s->slice->begin, entry);
  IndexTerm end =
      is_masked(s->slice->end_mask, entry) ? last : index_term(s->constants, s->slice->end, entry);
  int64_t count;
  if (!begin.array && !end.array) {
    add_static_range(region, begin.offset, end.offset, stride, size);
  } else if (stride == 1 && index_term_distance(begin, end, &count) && count == 1) {
    // x[i:i + 1] is an index. A longer range is cut short at the end of x, so its size is unknown.
    add_dynamic_dimension(region, counted_from_start(s->builder, begin, size), 1);
  } else {
    region->unknown_bounds = begin.array ? s->slice->begin : s->slice->end;
    return;
  }
  dims_push(&region->result, region->counts.at[region->counts.count - 1]);
}

static void add_whole_dimensions(Region *region, Dims shape, int until) {
  for (int d = region->starts.count; d < until; d++) {
    add_dimension(region, 0, shape.at[d], 1);
    dims_push(&region->result, shape.at[d]);
  }
}

// How many of the entries from `first` on stand for one dimension of the array each.
static int count_indexing_entries(const Slicer *s, int first, int entry_count) {
  int count = 0;
  for (int entry = first; entry < entry_count; entry++) {
    count +=
        !is_masked(s->slice->ellipsis_mask, entry) && !is_masked(s->slice->new_axis_mask, entry);
  }
  return count;
}

static void check_entries(const Slicer *s, Dims shape) {
  HloBuilder *b = s->builder;
  const StridedSlice *slice = s->slice;
  Dims strides = slice->strides;
  nn_check_dims(b, "begin", slice->begin, DIMS(strides.count));
  nn_check_dims(b, "end", slice->end, DIMS(strides.count));
  nn_check(b, __builtin_popcountll((uint64_t)slice->ellipsis_mask) <= 1,
           "there is more than one ellipsis");
  nn_check(b, count_indexing_entries(s, 0, strides.count) <= shape.count,
           "there are more indices than dimensions");
}

Region region_of_strided_slice(HloBuilder *b, ImportConstants *constants, Dims shape,
                               const StridedSlice *slice) {
  const Slicer *s = &(Slicer){b, constants, slice};
  Region region = {0};
  Dims strides = slice->strides;
  check_entries(s, shape);
  for (int entry = 0; entry < strides.count && !hlo_failed(s->builder); entry++) {
    int d = region.starts.count;
    if (is_masked(s->slice->ellipsis_mask, entry)) {
      add_whole_dimensions(&region, shape,
                           shape.count - count_indexing_entries(s, entry, strides.count));
    } else if (is_masked(s->slice->new_axis_mask, entry)) {
      dims_push(&region.result, 1);
    } else if (is_masked(s->slice->shrink_axis_mask, entry)) {
      add_single_index(s, &region, entry, shape.at[d]);
    } else if (nn_check(s->builder, strides.at[entry] != 0, "stride %d is 0", entry)) {
      add_range(s, &region, entry, strides.at[entry], shape.at[d]);
    }
    if (region.unknown_bounds) return region;
  }
  add_whole_dimensions(&region, shape, shape.count);
  return region;
}

static Hlo *bound_of(HloBuilder *b, Hlo *bounds, int64_t mask, int entry, bool lies_at_end) {
  if (!is_masked(mask, entry)) return sized_entry(b, bounds, entry);
  return hlo_scalar_int(b, HLO_S64, lies_at_end ? INT64_MAX : INT64_MIN);
}

Hlo *sized_strided_slice(HloBuilder *b, Hlo *x, const StridedSlice *slice) {
  const Slicer *s = &(Slicer){.builder = b, .slice = slice};
  const int entries = slice->strides.count;
  check_entries(s, hlo_dims(x));
  for (int entry = 0, d = 0; entry < entries && !hlo_failed(b); entry++) {
    const int64_t stride = slice->strides.at[entry];
    if (is_masked(slice->ellipsis_mask, entry)) {
      d = hlo_rank(x) - count_indexing_entries(s, entry, entries);
    } else if (is_masked(slice->new_axis_mask, entry)) {
      x = hlo_reshape(b, x, dims_insert(hlo_dims(x), d++, 1));
    } else if (is_masked(slice->shrink_axis_mask, entry)) {
      x = sized_index(b, x, d, sized_entry(b, slice->begin, entry));
      x = hlo_reshape(b, x, dims_erase(hlo_dims(x), d));
    } else if (nn_check(b, stride != 0, "stride %d is 0", entry)) {
      Hlo *begin = bound_of(b, slice->begin, slice->begin_mask, entry, stride < 0);
      x = sized_slice(b, x, d++, begin, bound_of(b, slice->end, slice->end_mask, entry, stride > 0),
                      stride);
    }
  }
  return x;
}
