#include "compiler/passes/layout.h"

#include "compiler/passes/patterns.h"

static void push_digit(Layout *layout, int64_t size, int64_t pitch) {
  dims_push(&layout->sizes, size);
  dims_push(&layout->pitches, pitch);
}

static void push_merging(Layout *layout, int64_t size, int64_t pitch) {
  const int last = layout->sizes.count - 1;
  if (size == 1) return;
  if (last >= 0 && layout->pitches.at[last] == size * pitch) {
    layout->sizes.at[last] *= size;
    layout->pitches.at[last] = pitch;
  } else {
    push_digit(layout, size, pitch);
  }
}

Layout layout_select(const Layout *layout, Dims digits) {
  Layout result = {0};
  for (int i = 0; i < digits.count; i++) {
    push_merging(&result, layout->sizes.at[digits.at[i]], layout->pitches.at[digits.at[i]]);
  }
  return result;
}

Layout layout_in_order(Dims dims, Dims order) {
  const Layout by_dimension = {
      dims, dims_select(dims_strides(dims_select(dims, order)), dims_inverse(order))};
  return layout_select(&by_dimension, dims_range(0, dims.count));
}

Layout layout_row_major(Dims dims) { return layout_in_order(dims, dims_range(0, dims.count)); }

bool layout_equal(const Layout *a, const Layout *b) {
  return dims_equal(a->sizes, b->sizes) && dims_equal(a->pitches, b->pitches);
}

bool layout_is_row_major(const Layout *layout) {
  return dims_equal(layout->pitches, dims_strides(layout->sizes));
}

bool layout_repeats(const Layout *layout) { return dims_find(layout->pitches, 0) >= 0; }

bool layout_cut(Layout *layout, Dims dims) {
  Layout cut = {0};
  int next_dimension = 0;
  int64_t left_in_dimension = 1;
  for (int i = 0; i < layout->sizes.count; i++) {
    for (int64_t left = layout->sizes.at[i]; left > 1;) {
      while (left_in_dimension == 1) left_in_dimension = dims.at[next_dimension++];
      const int64_t size = left < left_in_dimension ? left : left_in_dimension;
      if (left % size != 0 || left_in_dimension % size != 0) return false;
      left /= size;
      left_in_dimension /= size;
      push_digit(&cut, size, left * layout->pitches.at[i]);
    }
  }
  if (!cut.sizes.overflowed) *layout = cut;
  return !cut.sizes.overflowed;
}

// The first digit of each dimension, and then the number of digits.
static void find_first_digits(const Layout *layout, Dims dims, int first[HLO_MAX_RANK + 1]) {
  int digit = 0;
  for (int d = 0; d < dims.count; d++) {
    first[d] = digit;
    for (int64_t size = 1; size < dims.at[d];) size *= layout->sizes.at[digit++];
  }
  first[dims.count] = digit;
}

Dims layout_digits_of(const Layout *layout, Dims dims, Dims dimensions) {
  int first[HLO_MAX_RANK + 1];
  find_first_digits(layout, dims, first);
  Dims digits = NO_DIMS;
  for (int i = 0; i < dimensions.count; i++) {
    digits = dims_concat(digits, dims_range(first[dimensions.at[i]], first[dimensions.at[i] + 1]));
  }
  return digits;
}

Layout layout_broadcast(const Layout *layout, Dims dims, Dims result, Dims dimensions) {
  int first[HLO_MAX_RANK + 1];
  find_first_digits(layout, dims, first);
  Layout spread = {0};
  for (int d = 0; d < result.count; d++) {
    const int source = dims_find(dimensions, d);
    if (source < 0) push_merging(&spread, result.at[d], 0);
    for (int i = source < 0 ? 0 : first[source]; source >= 0 && i < first[source + 1]; i++) {
      push_merging(&spread, layout->sizes.at[i], layout->pitches.at[i]);
    }
  }
  return spread;
}

// Sorts the positions by falling pitch, around those whose pitch is 0.
static Dims order_by_pitch(Dims pitches) {
  Dims order = dims_range(0, pitches.count);
  int innermost = -1;
  for (int i = 0; i < order.count; i++) {
    if (pitches.at[i] == 0) continue;
    innermost = i;
    for (int k = i + 1; k < order.count; k++) {
      if (pitches.at[order.at[k]] <= pitches.at[order.at[i]]) continue;
      const int64_t outer = order.at[k];
      order.at[k] = order.at[i];
      order.at[i] = outer;
    }
  }
  if (dims_are_identity(order)) return order;
  return dims_concat(dims_erase(order, innermost), DIMS(order.at[innermost]));
}

Dims layout_digit_order(const Layout *layout) { return order_by_pitch(layout->pitches); }

Dims layout_dimension_order(const Layout *layout, Dims dims) {
  int first[HLO_MAX_RANK + 1];
  find_first_digits(layout, dims, first);
  Dims least = dims_filled(dims.count, 0);
  for (int d = 0; d < dims.count; d++) {
    for (int i = first[d]; i < first[d + 1]; i++) {
      const int64_t pitch = layout->pitches.at[i];
      if (pitch != 0 && (least.at[d] == 0 || pitch < least.at[d])) least.at[d] = pitch;
    }
  }
  return order_by_pitch(least);
}

Layout layout_dense(const Layout *layout) {
  return layout_in_order(layout->sizes, layout_digit_order(layout));
}

bool layout_seen_from(Layout layout, Layout dense, Layout *seen) {
  if (!layout_cut(&layout, dense.sizes) || !layout_cut(&dense, layout.sizes)) return false;
  *seen = layout_select(&layout, layout_digit_order(&dense));
  return true;
}
