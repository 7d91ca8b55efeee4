#include "compiler/import/sizes/sizes.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/sizes/tracker.h"
#include "compiler/support/integer.h"

Hlo *sized_dimension(const Hlo *x, int64_t dimension) {
  if (dimension < 0) dimension += hlo_rank(x);
  return x->sizes && dimension >= 0 && dimension < hlo_rank(x) ? x->sizes->at[dimension] : NULL;
}

Hlo *sized_size(HloBuilder *b, const Hlo *x, int64_t dimension) {
  Hlo *size = sized_dimension(x, dimension);
  return size ? size : size_constant(b, hlo_dim(x, dimension));
}

bool sized_along_any(const Hlo *x, Dims axes) {
  for (int i = 0; i < axes.count; i++) {
    if (sized_dimension(x, axes.at[i])) return true;
  }
  return false;
}

Hlo *sized_count(HloBuilder *b, const Hlo *x, Dims axes) {
  Hlo *count = size_constant(b, 1);
  for (int i = 0; i < axes.count; i++) count = hlo_mul(b, count, sized_size(b, x, axes.at[i]));
  return count;
}

Hlo *sized_count_like(HloBuilder *b, const Hlo *like, const Hlo *x, Dims axes) {
  if (!sized_along_any(x, axes))
    return hlo_like(b, like, (double)dims_product(dims_select(hlo_dims(x), axes)));
  return hlo_broadcast_to(b, hlo_convert(b, sized_count(b, x, axes), hlo_type(like)),
                          hlo_dims(like));
}

const char *sized_shape_string(Arena *arena, const Hlo *x) {
  if (!x->sizes || hlo_type(x) == HLO_TUPLE) return hlo_shape_string(arena, &x->shape);
  Dims varies = NO_DIMS;
  for (int d = 0; d < hlo_rank(x); d++) dims_push(&varies, x->sizes->at[d] != NULL);
  return hlo_bounded_shape_string(arena, &x->shape, varies);
}

void move_size(HloSizes *to, int64_t dimension, const HloSizes *from, int64_t source) {
  to->at[dimension] = from->at[source];
  to->has_zeros_past[dimension] = from->has_zeros_past[source];
}

Hlo *with_sizes(HloBuilder *b, Hlo *x, const HloSizes *sizes) {
  return build_with_sizes(b, &(Hlo){.opcode = HLO_COPY, .operand_count = 1}, &x, sizes);
}

Hlo *sized_bare(HloBuilder *b, Hlo *x) { return x->sizes ? with_sizes(b, x, &(HloSizes){0}) : x; }

static Hlo *with_one_size(HloBuilder *b, Hlo *x, int64_t dimension, Hlo *size,
                          bool has_zeros_past) {
  if (hlo_failed(b) || (sized_dimension(x, dimension) == size && !has_zeros_past)) return x;
  HloSizes sizes = sizes_of(x);
  sizes.at[dimension] = size;
  sizes.has_zeros_past[dimension] = has_zeros_past;
  return with_sizes(b, x, &sizes);
}

Hlo *sized_forget(HloBuilder *b, Hlo *x, int64_t dimension) {
  return with_one_size(b, x, dimension, NULL, false);
}

Hlo *sized_attach(HloBuilder *b, Hlo *x, int64_t dimension, Hlo *size) {
  return size ? with_one_size(b, x, dimension, size, false) : x;
}

Hlo *sized_attach_to_weights(HloBuilder *b, Hlo *x, int64_t dimension, Hlo *size) {
  return with_one_size(b, x, dimension, size, true);
}

Hlo *sized_like(HloBuilder *b, Hlo *x, const Hlo *like) {
  for (int d = 0; d < hlo_rank(like); d++) x = sized_attach(b, x, d, sized_dimension(like, d));
  return x;
}

Hlo *sized_fill_past(HloBuilder *b, Hlo *x, int64_t dimension, Hlo *value) {
  Hlo *size = sized_dimension(x, dimension);
  if (!size) return x;
  const HloSource *source = b->source;
  b->source = &HLO_REAL_ELEMENTS;
  Hlo *is_real = hlo_compare(b, HLO_LT, hlo_iota(b, HLO_S32, DIMS(hlo_dim(x, dimension)), 0),
                             hlo_convert(b, size, HLO_S32));
  b->source = source;
  return hlo_select(b, hlo_broadcast(b, is_real, hlo_dims(x), DIMS(dimension)), x, value);
}

Hlo *sized_fill_all(HloBuilder *b, Hlo *x, Hlo *value) {
  for (int d = 0; d < hlo_rank(x); d++) x = sized_fill_past(b, x, d, value);
  return x;
}

Hlo *with_capacity(HloBuilder *b, Hlo *x, int64_t dimension, int64_t capacity) {
  const int64_t growth = capacity - hlo_dim(x, dimension);
  x = sized_forget(b, x, dimension);
  return growth <= 0 ? hlo_slice_in_dim(b, x, dimension, 0, capacity)
                     : hlo_pad_in_dim(b, x, hlo_scalar_like(b, x, 0), dimension, 0, growth);
}

Hlo *at_least(HloBuilder *b, Hlo *size, int64_t least) {
  return hlo_binary_int(b, HLO_MAXIMUM, size, least);
}

int64_t flagged_bound(const HloBuilder *b) {
  Tracker *t = tracker_of(b);
  int64_t bound = -1;
  for (int i = 0; t->tensor && i < t->bounds.count; i++) {
    BoundFlag *flag = &t->bounds.at[i];
    if (strcmp(flag->name, t->tensor) != 0 && strcmp(flag->name, t->node) != 0) continue;
    flag->is_used = true;
    bound = flag->bound;
  }
  return bound;
}

const char *bound_advice(const HloBuilder *b, const Hlo *size) {
  const Tracker *t = tracker_of(b);
  const char *tensor = t->tensor ? t->tensor : "", *cause = "data", *otherwise = "";
  const Hlo *obstacle = size && !import_constant_value(t->constants, size)
                            ? import_constant_obstacle(t->constants, size)
                            : NULL;
  const char *node = obstacle && obstacle->source ? obstacle->source->node : NULL;
  if (node && obstacle->opcode == HLO_PARAMETER) {
    cause = arena_printf(t->arena, "the data in '%s'", node);
    const HloComputation *entry = t->function->module->entry;
    if (t->takes_input_values && hlo_element_count(obstacle) == 1 &&
        hlo_computation_holds(entry, obstacle))
      otherwise = arena_printf(t->arena, ", or fix that input with --input_value=%s:VALUE", node);
  } else if (node && obstacle->opcode != HLO_WHILE && import_is_too_costly_to_fold(obstacle)) {
    cause = arena_printf(t->arena, "'%s', which is too large to compute when compiling", node);
  }
  return arena_printf(b->arena,
                      "the size of '%s' depends on %s, and nothing in the model bounds it. Give "
                      "its greatest size with --bound=%s:N%s",
                      tensor, cause, tensor, otherwise);
}

static Hlo *worse_fault(HloBuilder *b, Hlo *x, Hlo *y) {
  return x && y ? hlo_max(b, x, y) : x ? x : y;
}

static SizedLength length_within(HloBuilder *b, Hlo *size, int64_t bound) {
  Hlo *fault = worse_fault(
      b, fault_unless(b, hlo_compare_to(b, HLO_GE, size, 0), KILN_SIZES_DO_NOT_FIT),
      fault_unless(b, hlo_compare_to(b, HLO_LE, size, (double)bound), KILN_SIZE_IS_PAST_BOUND));
  if (fault) size = checked(b, hlo_binary_int(b, HLO_MINIMUM, at_least(b, size, 0), bound), fault);
  const Interval range = size_range(b, size);
  if (hlo_failed(b)) return (SizedLength){0};
  if (range.low == range.high) return (SizedLength){(int64_t)range.low, NULL, fault};
  return (SizedLength){max_int((int64_t)range.high, 2),
                       analysis_canonical(tracker_of(b)->analysis, b, size), fault};
}

// `most` is a bound that the op itself has.
static SizedLength find_length(HloBuilder *b, Hlo *value, bool takes_flag, int64_t most) {
  if (hlo_element_count(value) != 1 || !hlo_type_is(hlo_type(value), HLO_KIND_INTEGER))
    hlo_fail(b, "a size must be one integer, not %s", sized_shape_string(b->arena, value));
  Hlo *size = hlo_convert(b, hlo_reshape(b, value, NO_DIMS), HLO_S64);
  const Interval range = size_range(b, size);
  if (range.high < 0) hlo_fail(b, "a size cannot be %.0f", range.high);
  if (range.low == range.high && range.high > (double)HLO_MAX_ELEMENTS)
    hlo_fail(b, "a size of %.0f is too large", range.high);
  if (hlo_failed(b)) return (SizedLength){0};
  if (range.low == range.high) return (SizedLength){.capacity = (int64_t)range.low};
  int64_t bound = takes_flag ? flagged_bound(b) : -1;
  if (most >= 0 && (bound < 0 || most < bound)) bound = most;
  if (bound < 0 && range.high > MOST_INFERRED_SIZE) hlo_fail(b, "%s", bound_advice(b, size));
  if (hlo_failed(b)) return (SizedLength){0};
  return length_within(b, size, bound < 0 ? (int64_t)range.high : bound);
}

SizedLength sized_length(HloBuilder *b, Hlo *value) { return find_length(b, value, true, -1); }
SizedLength derived_length(HloBuilder *b, Hlo *size) { return find_length(b, size, false, -1); }

int64_t sized_greatest(HloBuilder *b, Hlo *value) {
  return hlo_failed(b) ? 0 : (int64_t)fmin(size_range(b, value).high, (double)HLO_MAX_ELEMENTS);
}

int64_t sized_bound(HloBuilder *b, Hlo *value) {
  const double inferred = value ? fmax(size_range(b, value).high, 0) : INFINITY;
  const int64_t flagged = flagged_bound(b);
  if (flagged >= 0 || inferred <= MOST_INFERRED_SIZE)
    return (int64_t)fmin(inferred, flagged < 0 ? INFINITY : (double)flagged);
  hlo_fail(b, "%s", bound_advice(b, value));
  return 0;
}

SizedLength sized_length_within(HloBuilder *b, Hlo *value, const Hlo *x, int64_t dimension) {
  return find_length(b, value, true, hlo_dim(x, dimension));
}

Hlo *sized_require_at_least(HloBuilder *b, Hlo *x, int64_t dimension, SizedLength length) {
  Hlo *needed = length.size ? length.size : size_constant(b, length.capacity);
  Hlo *is_enough = hlo_compare(b, HLO_LE, needed, sized_size(b, x, dimension));
  return checked(b, x, fault_unless(b, is_enough, KILN_SIZES_DO_NOT_FIT));
}

Hlo *sized_cut(HloBuilder *b, Hlo *x, int64_t dimension, SizedLength length) {
  if (hlo_failed(b)) return x;
  if (length.size && length.size == sized_dimension(x, dimension))
    return checked(b, x, length.fault);
  x = with_capacity(b, x, dimension, length.capacity);
  return checked(b, sized_attach(b, x, dimension, length.size), length.fault);
}

static Hlo *within_capacity(HloBuilder *b, const Hlo *x, int64_t dimension, Hlo *count) {
  count = at_least(b, hlo_convert(b, count, HLO_S64), 0);
  return hlo_binary_int(b, HLO_MINIMUM, count, hlo_dim(x, dimension));
}

Hlo *sized_prefix(HloBuilder *b, Hlo *x, int64_t dimension, Hlo *count) {
  return sized_cut(b, x, dimension, sized_length(b, within_capacity(b, x, dimension, count)));
}

Hlo *sized_first(HloBuilder *b, Hlo *x, int64_t dimension, Hlo *count) {
  return sized_cut(b, x, dimension, derived_length(b, within_capacity(b, x, dimension, count)));
}

bool is_models_own(const Tracker *t, const Hlo *x, int dimension) {
  if (t->inputs.count == 0) return false;
  for (int k = 0; k < t->inputs.count; k++) {
    if (t->inputs.at[k] == x) return true;
  }
  if (x->opcode == HLO_TRANSPOSE) {
    dimension = (int)x->dimensions.at[dimension];
  } else if (x->opcode == HLO_BROADCAST) {
    dimension = dims_find(x->dimensions, dimension);
  } else if (x->opcode == HLO_RESHAPE) {
    const Dims from = hlo_dims(x->operands[0]);
    const int64_t stride = dims_strides(hlo_dims(x)).at[dimension], size = hlo_dim(x, dimension);
    for (dimension = from.count - 1; dimension >= 0; dimension--) {
      if (from.at[dimension] == size && dims_strides(from).at[dimension] == stride) break;
    }
  } else if (!hlo_opcode_is(x->opcode, HLO_ELEMENTWISE) || hlo_rank(x->operands[0]) == 0) {
    return false;
  }
  return dimension >= 0 && is_models_own(t, x->operands[0], dimension);
}

void sized_match(HloBuilder *b, Hlo **x, int x_dimension, Hlo **y, int y_dimension) {
  Hlo *sizes[] = {sized_dimension(*x, x_dimension), sized_dimension(*y, y_dimension)};
  const int64_t capacities[] = {hlo_dim(*x, x_dimension), hlo_dim(*y, y_dimension)};
  if (!sizes[0] && !sizes[1]) return;
  // Formulas make plain arrays of a sized one's dimensions, but a model's has its own size.
  const bool takes_size =
      sizes[0] && sizes[1]
          ? sizes[0] == sizes[1]
          : !is_models_own(tracker_of(b), sizes[0] ? *y : *x, sizes[0] ? y_dimension : x_dimension);
  if (capacities[0] == capacities[1] && takes_size) {
    if (!sizes[0]) *x = sized_attach(b, *x, x_dimension, sizes[1]);
    if (!sizes[1]) *y = sized_attach(b, *y, y_dimension, sizes[0]);
    return;
  }
  Hlo *fault = fault_unless(
      b, hlo_compare(b, HLO_EQ, sized_size(b, *x, x_dimension), sized_size(b, *y, y_dimension)),
      KILN_SIZES_DO_NOT_FIT);
  const int kept = sizes[0] && (!sizes[1] || capacities[1] < capacities[0]);
  *x = sized_attach(b, with_capacity(b, *x, x_dimension, capacities[kept]), x_dimension,
                    sizes[kept]);
  *y = sized_attach(b, with_capacity(b, *y, y_dimension, capacities[kept]), y_dimension,
                    sizes[kept]);
  Hlo **other = kept ? x : y;
  *other = checked(b, *other, fault);
}

Hlo *take_evenly(HloBuilder *b, Hlo *x, int64_t dimension, Hlo *first, int64_t step,
                 SizedLength length) {
  const Interval start = size_range(b, first);
  const int64_t room = hlo_dim(x, dimension);
  if (hlo_failed(b)) return x;
  if (step > 0 && start.low == start.high && start.low >= 0) {
    if (step == 1 && start.low == 0) return sized_cut(b, x, dimension, length);
    HloSlice slice = {dims_filled(hlo_rank(x), 0), hlo_dims(x), dims_filled(hlo_rank(x), 1)};
    slice.starts.at[dimension] = (int64_t)fmin(start.low, (double)room);
    slice.strides.at[dimension] = step;
    x = hlo_slice(b, sized_forget(b, x, dimension), slice.starts, slice.limits, slice.strides);
    return sized_cut(b, x, dimension, length);
  }
  if (room == 0 || length.capacity == 0) return sized_cut(b, x, dimension, length);
  Hlo *steps =
      hlo_binary_int(b, HLO_MULTIPLY, hlo_iota(b, HLO_S32, DIMS(length.capacity), 0), step);
  Hlo *positions = hlo_add(b, steps, hlo_convert(b, first, HLO_S32));
  return sized_cut(b, hlo_take(b, x, positions, dimension), dimension, length);
}

bool sized_may_be_computed(const HloBuilder *b) { return tracker_of(b)->may_compute; }

void sized_note_same_padding(HloBuilder *b, bool odd_goes_before) {
  tracker_of(b)->padding = odd_goes_before ? SAME_ODD_BEFORE : SAME_ODD_AFTER;
}

// The loop's tuple is the state, the counter and the number of trips.
void sized_for(HloBuilder *b, int64_t trips, Hlo *size, Hlo **state, int count, HloLoopBody *body,
               const void *context) {
  for (int i = 0; i < count; i++) state[i] = sized_bare(b, state[i]);
  if (!size) {
    hlo_for(b, trips, state, count, body, context);
    return;
  }
  Hlo **all = ARENA_ARRAY(b->arena, Hlo *, count + 2);
  for (int i = 0; i < count; i++) all[i] = state[i];
  all[count] = hlo_scalar_int(b, HLO_S32, 0);
  all[count + 1] = hlo_convert(b, size, HLO_S32);
  Hlo *initial = hlo_tuple(b, all, count + 2);

  HloBuilder test = hlo_nested_builder(b, "condition");
  Hlo *tuple = hlo_parameter(&test, initial->shape);
  Hlo *counter = hlo_get_tuple_element(&test, tuple, count);
  hlo_finish(&test,
             hlo_compare(&test, HLO_LT, counter, hlo_get_tuple_element(&test, tuple, count + 1)));

  HloBuilder step = hlo_nested_builder(b, "body");
  tuple = hlo_parameter(&step, initial->shape);
  for (int i = 0; i < count + 2; i++) all[i] = hlo_get_tuple_element(&step, tuple, i);
  body(&step, all[count], all, context);
  all[count] = hlo_offset(&step, all[count], 1);
  hlo_finish(&step, hlo_tuple(&step, all, count + 2));

  Hlo *loop = hlo_while(b, initial, test.computation, step.computation);
  for (int i = 0; i < count; i++) state[i] = hlo_get_tuple_element(b, loop, i);
}
