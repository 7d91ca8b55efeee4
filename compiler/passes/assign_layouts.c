// Lets each array keep the order in which its producer left it, so that a channels-first graph
// runs channels-last from its first convolution to its results.
//
// One walk builds a second copy of the computation. A reshape, transpose or broadcast builds
// nothing there: it only changes the layout in which a stored array is seen. An operation that
// works in any order is applied to the stored array, with its attributes permuted. The others get
// their operands in row-major order, by one transpose that stands for all that were put off.
//
// The choices are greedy, so the copy replaces the original only if its transposes cost less.
#include "compiler/passes/arrangement.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"

enum { MOST_CANDIDATE_LAYOUTS = 4 };

typedef struct Assignment {
  Arranger arranger;
  HloBuilder *b;
  Arrangement *values;  // By position in the original.
} Assignment;

static Arrangement value_of(const Assignment *a, const Hlo *x) { return a->values[x->position]; }

static Arrangement cut_value_of(Assignment *a, const Hlo *x) {
  return cut_arrangement(&a->arranger, value_of(a, x), hlo_dims(x));
}

static bool has_layout(const Hlo *x) {
  return hlo_type(x) != HLO_TUPLE && hlo_element_count(x) > 0;
}

static Arrangement as_it_is(Hlo *x) {
  return (Arrangement){x, layout_row_major(has_layout(x) ? hlo_dims(x) : NO_DIMS)};
}

// x with its dimensions in that order.
static Hlo *permuted(Assignment *a, const Hlo *x, Dims order) {
  return arrange(&a->arranger, value_of(a, x), layout_in_order(hlo_dims(x), order),
                 dims_select(hlo_dims(x), order));
}

static Hlo *row_major(Assignment *a, const Hlo *x) {
  return has_layout(x) ? permuted(a, x, dims_range(0, hlo_rank(x))) : value_of(a, x).stored;
}

static Arrangement assign_row_major(Assignment *a, Hlo *x) {
  if (x->operand_count == 0) return as_it_is(x);
  Hlo **operands = copy_operands(a->b, x);
  for (int k = 0; k < x->operand_count; k++) operands[k] = row_major(a, x->operands[k]);
  return as_it_is(hlo_clone(a->b, x, operands));
}

static Arrangement assign_transpose(Assignment *a, const Hlo *x) {
  Arrangement value = cut_value_of(a, x->operands[0]);
  value.layout = layout_select(
      &value.layout, layout_digits_of(&value.layout, hlo_dims(x->operands[0]), x->dimensions));
  return value;
}

static Arrangement assign_broadcast(Assignment *a, Hlo *x) {
  Arrangement value = cut_value_of(a, x->operands[0]);
  value.layout =
      layout_broadcast(&value.layout, hlo_dims(x->operands[0]), hlo_dims(x), x->dimensions);
  return value.layout.sizes.overflowed ? assign_row_major(a, x) : value;
}

// An iota is the same in any order, like the broadcast of a vector.
static Arrangement assign_iota(Assignment *a, const Hlo *x) {
  const Dims length = dims_select(hlo_dims(x), x->dimensions);
  const Layout vector = layout_row_major(length);
  return (Arrangement){hlo_iota(a->b, hlo_type(x), length, 0),
                       layout_broadcast(&vector, length, hlo_dims(x), x->dimensions)};
}

// Of two operands that are as cheap to follow, the better says more about the order.
static bool is_better_guide(Arrangement x, Arrangement y) {
  const bool is_constant = x.stored->opcode == HLO_CONSTANT;
  if (is_constant != (y.stored->opcode == HLO_CONSTANT)) return !is_constant;
  const int64_t more = hlo_element_count(x.stored) - hlo_element_count(y.stored);
  // A later one is more likely to take the operation as its epilogue.
  return more != 0 ? more > 0 : x.stored->position > y.stored->position;
}

static Arrangement assign_elementwise(Assignment *a, Hlo *x) {
  Arrangement guide = {0};
  double least_cost = 0;
  for (int k = 0; k < x->operand_count; k++) {
    const Arrangement candidate = value_of(a, x->operands[k]);
    const Layout dense = layout_dense(&candidate.layout);
    double cost = 0;
    for (int i = 0; i < x->operand_count; i++)
      cost += arranging_cost(&a->arranger, value_of(a, x->operands[i]), dense);
    if (k == 0 || cost < least_cost || (cost == least_cost && is_better_guide(candidate, guide))) {
      guide = candidate;
      least_cost = cost;
    }
  }
  const Layout dense = layout_dense(&guide.layout);
  if (layout_is_row_major(&dense)) return assign_row_major(a, x);
  const Dims dims = layout_repeats(&guide.layout)
                        ? dims_select(guide.layout.sizes, layout_digit_order(&guide.layout))
                        : hlo_dims(guide.stored);
  Hlo **operands = copy_operands(a->b, x);
  for (int k = 0; k < x->operand_count; k++)
    operands[k] = arrange(&a->arranger, value_of(a, x->operands[k]), dense, dims);
  return (Arrangement){hlo_clone(a->b, x, operands), dense};
}

static bool reduces_in_any_order(const Hlo *x, HloOpcode *opcode) {
  return x->operand_count == 2 && hlo_is_simple_reducer(x->callees[0], opcode) &&
         !hlo_multiplies_floats(x->callees[0]);
}

// Where kept digits lie between reduced ones, the outer go first, so that vectors stay whole.
static Hlo *reduce_in_steps(HloBuilder *b, const Hlo *x, HloOpcode opcode, Hlo *array, Dims reduced,
                            Hlo *initial) {
  const int rank = hlo_rank(array);
  int inner = 0;
  while (inner < reduced.count && reduced.at[reduced.count - 1 - inner] == rank - 1 - inner)
    inner++;
  if (inner > 0 && inner < reduced.count) {
    array = hlo_reduce_with(b, opcode, array, dims_slice(reduced, 0, reduced.count - inner));
    reduced = dims_range(hlo_rank(array) - inner, hlo_rank(array));
  }
  return hlo_reduce(b, &array, &initial, 1, reduced, x->callees[0]);
}

static Arrangement assign_reduce(Assignment *a, Hlo *x) {
  HloOpcode opcode;
  if (!reduces_in_any_order(x, &opcode)) return assign_row_major(a, x);
  const Hlo *operand = x->operands[0];
  const Layout cut = cut_value_of(a, operand).layout;
  const Dims order = layout_digit_order(&cut);
  if (dims_are_identity(order)) return assign_row_major(a, x);
  Hlo *array = arrange(&a->arranger, value_of(a, operand), layout_dense(&cut),
                       dims_select(cut.sizes, order));
  const Dims kept =
      layout_digits_of(&cut, hlo_dims(operand), dims_complement(hlo_rank(operand), x->dimensions));
  const Dims places = dims_select(dims_inverse(order), kept);
  Hlo *result = reduce_in_steps(a->b, x, opcode, array, dims_complement(order.count, places),
                                row_major(a, x->operands[1]));
  Dims kept_order = NO_DIMS;
  for (int i = 0; i < order.count; i++) {
    if (dims_find(places, i) >= 0) dims_push(&kept_order, dims_find(places, i));
  }
  return (Arrangement){result, layout_in_order(dims_select(cut.sizes, kept), kept_order)};
}

// Rows are independent, so they may come in any order if each one is whole.
static Arrangement assign_dot(Assignment *a, Hlo *x) {
  const Hlo *lhs = x->operands[0];
  if (hlo_rank(x) != 2 || x->attributes.dot->lhs_contracting.at[0] != 1) {
    return assign_row_major(a, x);
  }
  const Arrangement rows = cut_value_of(a, lhs);
  const int last = rows.layout.sizes.count - 1;
  if (last < 0 || layout_repeats(&rows.layout) || rows.layout.pitches.at[last] != 1 ||
      rows.layout.sizes.at[last] != hlo_dim(lhs, 1)) {
    return assign_row_major(a, x);
  }
  Dims sizes = rows.layout.sizes;
  sizes.at[last] = hlo_dim(x, 1);
  Hlo *operands[] = {hlo_reshape(a->b, rows.stored, hlo_dims(lhs)), row_major(a, x->operands[1])};
  return (Arrangement){hlo_clone(a->b, x, operands),
                       layout_in_order(sizes, layout_digit_order(&rows.layout))};
}

static HloWindow permuted_window(HloWindow window, Dims order) {
  Dims *lists[] = {&window.sizes,    &window.strides,       &window.pad_low,
                   &window.pad_high, &window.base_dilation, &window.window_dilation};
  for (int i = 0; i < COUNT_OF(lists); i++) *lists[i] = dims_select(*lists[i], order);
  return window;
}

// Whether it is NumPy's take with a vector of indices, as a resize is.
static bool takes_along_one_dimension(const Hlo *gather) {
  const HloIndexing *indexing = gather->attributes.indexing;
  if (hlo_rank(gather->operands[1]) != 1 || indexing->index_vector_dim != 1 ||
      !dims_equal(indexing->collapsed_dims, indexing->index_map)) {
    return false;
  }
  Dims whole = hlo_dims(gather->operands[0]);
  whole.at[indexing->index_map.at[0]] = 1;
  return dims_equal(indexing->slice_sizes, whole) &&
         dims_equal(indexing->window_dims, dims_complement(whole.count, indexing->index_map));
}

// For an operation that treats each dimension by itself.
static Hlo *apply_in_order(Assignment *a, const Hlo *x, Dims order) {
  HloBuilder *b = a->b;
  const Dims places = dims_inverse(order);
  const int arrays = x->opcode == HLO_CONCATENATE ? x->operand_count : 1;
  Hlo **operands = copy_operands(b, x);
  for (int k = 0; k < x->operand_count; k++)
    operands[k] = k < arrays ? permuted(a, operands[k], order) : row_major(a, operands[k]);
  switch (x->opcode) {
    case HLO_CONCATENATE:
      return hlo_concatenate(b, operands, arrays, places.at[x->dimensions.at[0]]);
    case HLO_GATHER:
      return hlo_take(b, operands[0], operands[1],
                      places.at[x->attributes.indexing->index_map.at[0]]);
    case HLO_PAD: {
      const HloPadding *padding = x->attributes.padding;
      return hlo_pad(b, operands[0], operands[1], dims_select(padding->low, order),
                     dims_select(padding->high, order), dims_select(padding->interior, order));
    }
    case HLO_REDUCE_WINDOW: {
      const HloWindow window = permuted_window(*x->attributes.window, order);
      return hlo_reduce_window(b, operands, operands + 1, 1, &window, x->callees[0]);
    }
    case HLO_REVERSE:
      return hlo_reverse(b, operands[0], dims_select(places, x->dimensions));
    default: {
      const HloSlice *slice = x->attributes.slice;
      return hlo_slice(b, operands[0], dims_select(slice->starts, order),
                       dims_select(slice->limits, order), dims_select(slice->strides, order));
    }
  }
}

static Dims dimension_order_of(Assignment *a, const Hlo *x) {
  const Layout cut = cut_value_of(a, x).layout;
  return layout_dimension_order(&cut, hlo_dims(x));
}

static Arrangement assign_in_order(Assignment *a, Hlo *x, Dims order) {
  if (dims_are_identity(order)) return assign_row_major(a, x);
  return (Arrangement){apply_in_order(a, x, order), layout_in_order(hlo_dims(x), order)};
}

static Arrangement assign_concatenate(Assignment *a, Hlo *x) {
  const Hlo *guide = NULL;
  Dims best = NO_DIMS;
  double least_cost = 0;
  for (int k = 0; k < x->operand_count && k < MOST_CANDIDATE_LAYOUTS; k++) {
    const Hlo *candidate = x->operands[k];
    const Dims order = dimension_order_of(a, candidate);
    double cost = 0;
    for (int i = 0; i < x->operand_count; i++) {
      cost += arranging_cost(&a->arranger, value_of(a, x->operands[i]),
                             layout_in_order(hlo_dims(x->operands[i]), order));
    }
    if (k == 0 || cost < least_cost ||
        (cost == least_cost && is_better_guide(value_of(a, candidate), value_of(a, guide)))) {
      guide = candidate;
      best = order;
      least_cost = cost;
    }
  }
  return assign_in_order(a, x, best);
}

static Arrangement assign(Assignment *a, Hlo *x) {
  bool all_have_layouts = has_layout(x);
  for (int k = 0; k < x->operand_count; k++) all_have_layouts &= has_layout(x->operands[k]);
  if (!all_have_layouts) return assign_row_major(a, x);
  if (hlo_opcode_is(x->opcode, HLO_ELEMENTWISE)) return assign_elementwise(a, x);
  HloOpcode reducer;
  switch (x->opcode) {
    case HLO_RESHAPE:
      return value_of(a, x->operands[0]);
    case HLO_TRANSPOSE:
      return assign_transpose(a, x);
    case HLO_BROADCAST:
      return assign_broadcast(a, x);
    case HLO_IOTA:
      return assign_iota(a, x);
    case HLO_REDUCE:
      return assign_reduce(a, x);
    case HLO_DOT:
      return assign_dot(a, x);
    case HLO_CONCATENATE:
      return assign_concatenate(a, x);
    case HLO_GATHER:
      if (!takes_along_one_dimension(x)) break;
      return assign_in_order(a, x, dimension_order_of(a, x->operands[0]));
    case HLO_REDUCE_WINDOW:
      if (!reduces_in_any_order(x, &reducer)) break;
      return assign_in_order(a, x, dimension_order_of(a, x->operands[0]));
    case HLO_PAD:
    case HLO_REVERSE:
    case HLO_SLICE:
      return assign_in_order(a, x, dimension_order_of(a, x->operands[0]));
    default:
      break;
  }
  return assign_row_major(a, x);
}

static double cost_of_transposes(const HloComputation *computation, const Hlo *root, Arena *arena) {
  bool *is_needed = ARENA_ARRAY(arena, bool, root->position + 1);
  is_needed[root->position] = true;
  double cost = 0;
  for (int i = root->position; i >= 0; i--) {
    const Hlo *x = computation->instructions.at[i];
    if (!is_needed[i]) continue;
    for (int k = 0; k < x->operand_count; k++) is_needed[x->operands[k]->position] = true;
    if (x->opcode == HLO_TRANSPOSE) cost += transpose_cost(x);
  }
  return cost;
}

static bool assign_computation(HloComputation *computation, Arena *arena,
                               Diagnostics *diagnostics) {
  const double old_cost = cost_of_transposes(computation, computation->root, arena);
  if (old_cost == 0) return false;
  const int count = computation->instructions.count;
  HloBuilder b = hlo_builder(computation);
  Assignment a = {{&b, {.arena = arena}}, &b, ARENA_ARRAY(arena, Arrangement, count)};
  for (int i = 0; i < count && !hlo_failed(&b); i++) {
    Hlo *x = computation->instructions.at[i];
    b.source = x->source;
    a.values[i] = assign(&a, x);
  }
  Hlo *root = hlo_failed(&b) ? computation->root : row_major(&a, computation->root);
  if (hlo_failed(&b)) report_error(diagnostics, "internal error: assigning layouts: %s", b.error);
  const bool is_better = !hlo_failed(&b) && cost_of_transposes(computation, root, arena) < old_cost;
  if (is_better) computation->root = root;
  hlo_computation_sweep(computation);
  return is_better;
}

bool assign_layouts(HloModule *module, Diagnostics *diagnostics) {
  Arena *arena = arena_create();
  const HloComputationVector order = hlo_module_post_order(module, arena);
  bool changed = false;
  for (int i = 0; i < order.count; i++)
    changed |= assign_computation(order.at[i], arena, diagnostics);
  arena_destroy(arena);
  return changed;
}
