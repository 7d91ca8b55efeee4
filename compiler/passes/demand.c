#include "compiler/passes/demand.h"

#include "compiler/hlo/limits.h"
#include "compiler/hlo/view.h"
#include "compiler/passes/masks.h"

// The outputs of a tile of Winograd's algorithm all depend on all of its inputs.
enum { MOST_WINOGRAD_TILE = 4 };

typedef struct Walk {
  Arena *arena;
  const Hlo *fusion;  // Whose body it is, or null.
  Demand *demands;
  bool stops_at_masks;
} Walk;

// As at the root of what fuse_top_k makes.
static bool is_tuple_of_sorted_heads(const Hlo *x) {
  for (int k = 0; x->opcode == HLO_TUPLE_OP && k < x->operand_count; ++k) {
    const Hlo *head = x->operands[k];
    if (head->opcode != HLO_SLICE || head->operands[0]->opcode != HLO_GET_TUPLE_ELEMENT ||
        head->operands[0]->operands[0]->opcode != HLO_SORT ||
        !dims_equal(hlo_dims(head), hlo_dims(x->operands[0]))) {
      return false;
    }
  }
  return x->opcode == HLO_TUPLE_OP;
}

static Dims dims_of(const Hlo *x) {
  const HloShape *shape = &x->shape;
  const bool is_mixed = x->opcode == HLO_TUPLE_OP && !is_tuple_of_sorted_heads(x);
  return shape->type == HLO_TUPLE && !is_mixed && shape->element_count > 0 &&
                 shape->elements->type != HLO_TUPLE
             ? shape->elements->dims
             : shape->dims;
}

static Demand whole(Arena *arena, const Hlo *x) {
  return (Demand){true, ARENA_ARRAY(arena, Extent, dims_of(x).count)};
}

static void add_demand(const Walk *w, const Hlo *x, const Extent *along) {
  Demand *demand = &w->demands[x->position];
  const bool is_first = !demand->is_read;
  if (is_first) *demand = whole(w->arena, x);
  for (int d = 0; d < dims_of(x).count; ++d)
    demand->along[d] = is_first ? along[d] : extent_union(demand->along[d], along[d]);
}

// `extent` is along something with that stride. It takes the place of what `along` had.
static void place_extent(Extent extent, int64_t stride, Dims dims, Extent *along) {
  const int64_t span = stride * extent.period;
  const int d = span > 0 ? hlo_dimension_of_span(dims, span) : -1;
  if (d < 0) return;
  const int64_t own_stride = dims_strides(dims).at[d];
  along[d] = extent_map(extent, span / own_stride, stride, 0, own_stride);
}

static Extent extent_of_mask(Mask mask) {
  return mask.size != NULL ? extent_of(mask.length, mask.size, 0) : WHOLE_EXTENT;
}

static void stop_at_mask(Site select, Extent *along) {
  if (hlo_rank(select.x->operands[0]) == 0) return;
  const Mask mask = find_mask(site_operand(select, 0));
  Extent masked[HLO_MAX_RANK] = {0};
  place_extent(extent_of_mask(mask), mask.stride, hlo_dims(select.x), masked);
  for (int d = 0; d < hlo_rank(select.x); ++d) {
    const bool is_few = along[d].period > 0 && !extent_varies(&along[d]);
    if (masked[d].period > 0 && !is_few) along[d] = masked[d];
  }
}

// Where index i reads up to i * stride + reach - 1.
static Extent through_window(Extent read, int64_t outputs, int64_t inputs, int64_t stride,
                             int64_t reach) {
  if (read.period != outputs) return extent_of(inputs, NULL, (outputs - 1) * stride + reach);
  return extent_map(read, inputs, stride, reach - stride, 1);
}

// A period survives only where nothing moves.
static Extent shifted(Extent read, int64_t outputs, int64_t inputs, int64_t stride, int64_t reach) {
  return outputs == inputs && stride == 1 && reach == 1
             ? read
             : through_window(read, outputs, inputs, stride, reach);
}

static Extent under_window(Extent read, int64_t outputs, int64_t inputs, const HloWindow *window,
                           int d, int64_t more) {
  if (window->base_dilation.at[d] != 1) return WHOLE_EXTENT;
  const int64_t span = (window->sizes.at[d] - 1) * window->window_dilation.at[d] + 1;
  const int64_t reach = span + more - window->pad_low.at[d];
  return span > 1 ? through_window(read, outputs, inputs, window->strides.at[d], reach)
                  : shifted(read, outputs, inputs, window->strides.at[d], reach);
}

static void read_by_convolution(const Hlo *x, const Extent *read, Extent *along) {
  const HloConvolution *c = x->attributes.convolution;
  if (c->batch_groups == 1) along[c->input_layout.at[0]] = read[c->output_layout.at[0]];
  for (int d = 0; d < c->window.sizes.count; ++d) {
    const int64_t in = c->input_layout.at[d + 1], out = c->output_layout.at[d + 1];
    along[in] = under_window(read[out], hlo_dim(x, out), hlo_dim(x->operands[0], in), &c->window, d,
                             c->window.sizes.at[d] == 3 ? MOST_WINOGRAD_TILE - 1 : 0);
  }
}

// The second dot of attention, or null.
static Hlo *weighted_sum_of(const Hlo *fusion, Hlo **logits) {
  const HloVector body = fusion->callees[0]->instructions;
  int dots = 0;
  *logits = NULL;
  for (int i = 0; i < body.count; ++i) {
    if (body.at[i]->opcode == HLO_REDUCE && *logits == NULL) *logits = body.at[i]->operands[0];
    if (body.at[i]->opcode == HLO_DOT && ++dots == 2) return *logits != NULL ? body.at[i] : NULL;
  }
  return NULL;
}

Extent kernel_length(Hlo *x) {
  HloOpcode first;
  if (x->opcode == HLO_SORT && hlo_sorts_by_first_integers(x, &first)) {
    return extent_of_mask(find_mask_with_extreme((Site){x->operands[0], NULL},
                                                 hlo_dims(x->operands[0]), (int)x->dimensions.at[0],
                                                 first == HLO_MAXIMUM ? HLO_MINIMUM : HLO_MAXIMUM));
  }
  Hlo *logits;
  if (x->opcode != HLO_FUSION || weighted_sum_of(x, &logits) == NULL) return WHOLE_EXTENT;
  // Behind a model's own mask, a value that is NaN still reaches the result.
  const Mask mask = find_mask_with_extreme((Site){logits, x}, hlo_dims(logits), 2, HLO_MINIMUM);
  return mask.is_importers ? extent_of_mask(mask) : WHOLE_EXTENT;
}

static void read_by_dot(const Walk *w, const Hlo *x, int k, const Extent *read, Extent *along) {
  const HloDotDims *dot = x->attributes.dot;
  const Dims batch = k == 0 ? dot->lhs_batch : dot->rhs_batch;
  const Dims summed = k == 0 ? dot->lhs_contracting : dot->rhs_contracting;
  const Dims free = dims_complement(hlo_rank(x->operands[k]), dims_concat(batch, summed));
  const int first_free = k == 0 ? batch.count : hlo_rank(x) - free.count;
  for (int i = 0; i < batch.count; ++i) along[batch.at[i]] = read[i];
  for (int i = 0; i < free.count; ++i) along[free.at[i]] = read[first_free + i];
  Hlo *logits;
  if (w->fusion != NULL && weighted_sum_of(w->fusion, &logits) == x)
    along[summed.at[0]] = kernel_length((Hlo *)w->fusion);
}

static void read_by_gather(Site site, int k, const Extent *read, Extent *along) {
  const Hlo *x = site.x, *operand = x->operands[k];
  const HloIndexing *indexing = x->attributes.indexing;
  if (k == 1) {
    const Dims batch = dims_complement(hlo_rank(x), indexing->window_dims);
    for (int i = 0; i < batch.count; ++i)
      along[i + (i >= indexing->index_vector_dim)] = read[batch.at[i]];
    return;
  }
  const Dims kept = dims_complement(hlo_rank(operand), indexing->collapsed_dims);
  for (int i = 0; i < kept.count; ++i) {
    const int64_t d = kept.at[i];
    along[d] = shifted(read[indexing->window_dims.at[i]], indexing->slice_sizes.at[d],
                       hlo_dim(operand, d), 1, 1);
  }
  for (int i = 0; i < indexing->index_map.count; ++i) {
    const int64_t d = indexing->index_map.at[i];
    along[d] =
        extent_of_windows(site_operand(site, 1), indexing->slice_sizes.at[d], hlo_dim(operand, d));
  }
}

static void read_by_concatenation(const Hlo *x, int k, const Extent *read, Extent *along) {
  const int64_t d = x->dimensions.at[0];
  int64_t start = 0;
  for (int i = 0; i < k; ++i) start += hlo_dim(x->operands[i], d);
  along[d] = shifted(read[d], hlo_dim(x, d), hlo_dim(x->operands[k], d), 1, 1 - start);
}

// Along one dimension of an instruction whose operand has the same rank.
static Extent read_along(Site site, int k, int d, Extent read) {
  Hlo *x = site.x;
  const int64_t outputs = dims_of(x).at[d], inputs = hlo_dim(x->operands[k], d);
  switch (x->opcode) {
    case HLO_SLICE:
      return shifted(read, outputs, inputs, x->attributes.slice->strides.at[d],
                     x->attributes.slice->starts.at[d] + 1);
    case HLO_DYNAMIC_SLICE:
      return outputs == inputs ? read
                               : extent_of_windows(site_operand(site, 1 + d), outputs, inputs);
    case HLO_PAD:
      return x->attributes.padding->interior.at[d] > 0
                 ? WHOLE_EXTENT
                 : shifted(read, outputs, inputs, 1, 1 - x->attributes.padding->low.at[d]);
    case HLO_REDUCE_WINDOW:
      return under_window(read, outputs, inputs, x->attributes.window, d, 0);
    case HLO_REVERSE:
    case HLO_REDUCE_PREFIX:
      return dims_find(x->dimensions, d) >= 0 ? WHOLE_EXTENT : read;
    case HLO_FFT_STEP:
      return d == 0 ? read : WHOLE_EXTENT;
    case HLO_SORT:
      if (d != x->dimensions.at[0]) return read;
      return site.fusion == NULL ? extent_union(read, kernel_length(x)) : WHOLE_EXTENT;
    case HLO_DYNAMIC_UPDATE_SLICE:
    case HLO_SCATTER:
      return k == 0 ? read : WHOLE_EXTENT;
    case HLO_WIDEN:
      return outputs == inputs ? read : WHOLE_EXTENT;
    case HLO_CONCATENATE:
    case HLO_TUPLE_OP:
      return read;
    default:
      return hlo_opcode_is(x->opcode, HLO_ELEMENTWISE) ? read : WHOLE_EXTENT;
  }
}

static bool has_arrays_alike(const Hlo *tuple) {
  const Hlo *root = tuple->opcode == HLO_FUSION ? tuple->callees[0]->root : tuple;
  return root->opcode == HLO_SORT || hlo_is_reduction(root) || is_tuple_of_sorted_heads(root);
}

// `along` starts whole.
static void read_by(const Walk *w, Hlo *x, int k, const Extent *read, Extent *along) {
  const Site site = {x, w->fusion};
  const Hlo *operand = x->operands[k];
  const int rank = dims_of(operand).count;
  if (x->opcode == HLO_GET_TUPLE_ELEMENT) {
    for (int d = 0; d < rank && has_arrays_alike(operand); ++d) along[d] = read[d];
  } else if (x->opcode == HLO_BROADCAST) {
    for (int d = 0; d < rank; ++d) along[d] = read[x->dimensions.at[d]];
  } else if (x->opcode == HLO_TRANSPOSE) {
    for (int d = 0; d < rank; ++d) along[x->dimensions.at[d]] = read[d];
  } else if (x->opcode == HLO_REDUCE) {
    const Dims kept = dims_complement(rank, x->dimensions);
    for (int i = 0; i < kept.count; ++i) along[kept.at[i]] = read[i];
  } else if (x->opcode == HLO_DOT) {
    read_by_dot(w, x, k, read, along);
  } else if (x->opcode == HLO_CONVOLUTION) {
    if (k == 0) read_by_convolution(x, read, along);
  } else if (x->opcode == HLO_GATHER) {
    read_by_gather(site, k, read, along);
  } else if (hlo_type(operand) != HLO_TUPLE && rank == dims_of(x).count) {
    for (int d = 0; d < rank; ++d) along[d] = read_along(site, k, d, read[d]);
    if (x->opcode == HLO_CONCATENATE) read_by_concatenation(x, k, read, along);
    if (x->opcode == HLO_SELECT && k == 1 && w->stops_at_masks) stop_at_mask(site, along);
  }
}

// A reshape's dimensions may have no room for an extent, so it goes straight to the first array.
static void pass_through_reshapes(const Walk *w, const Hlo *x, const Extent *read) {
  const Dims strides = dims_strides(hlo_dims(x));
  const Hlo *base = x;
  while (base->opcode == HLO_RESHAPE) base = base->operands[0];
  Extent along[HLO_MAX_RANK] = {0};
  for (int d = strides.count - 1; d >= 0; --d)
    place_extent(read[d], strides.at[d], hlo_dims(base), along);
  add_demand(w, base, along);
}

static void walk(const Walk *w, const HloComputation *computation);

static const Demand *walk_body(const Hlo *fusion, const Extent *read, bool stops_at_masks,
                               Arena *arena) {
  const HloComputation *body = fusion->callees[0];
  const Walk w = {arena, fusion, ARENA_ARRAY(arena, Demand, body->instructions.count),
                  stops_at_masks};
  add_demand(&w, body->root, read);
  walk(&w, body);
  return w.demands;
}

static void pass_through_fusion(const Walk *w, const Hlo *fusion, const Extent *read) {
  Arena *scratch = arena_create();
  const Demand *inside = walk_body(fusion, read, true, scratch);
  for (int k = 0; k < fusion->operand_count; ++k) {
    const Demand demand = inside[fusion->callees[0]->parameters.at[k]->position];
    if (demand.is_read) add_demand(w, fusion->operands[k], demand.along);
    if (k >= fusion->operand_count - hlo_limit_count(fusion))
      add_demand(w, fusion->operands[k], NULL);  // A scalar, which the kernel itself reads.
  }
  arena_destroy(scratch);
}

static void walk(const Walk *w, const HloComputation *computation) {
  for (int i = computation->instructions.count - 1; i >= 0; --i) {
    Hlo *x = computation->instructions.at[i];
    const Demand demand = w->demands[i];
    if (!demand.is_read) continue;
    if (x->opcode == HLO_RESHAPE) {
      pass_through_reshapes(w, x, demand.along);
    } else if (x->opcode == HLO_FUSION && w->fusion == NULL) {
      pass_through_fusion(w, x, demand.along);
    } else {
      for (int k = 0; k < x->operand_count; ++k) {
        Extent along[HLO_MAX_RANK] = {0};
        if (dims_of(x->operands[k]).count > 0) read_by(w, x, k, demand.along, along);
        add_demand(w, x->operands[k], along);
      }
    }
  }
}

const Demand *find_demands(const HloComputation *computation, Arena *arena) {
  const Walk w = {arena, NULL, ARENA_ARRAY(arena, Demand, computation->instructions.count), true};
  w.demands[computation->root->position] = whole(arena, computation->root);
  walk(&w, computation);
  return w.demands;
}

Demand kernel_coverage(Hlo *x, Demand demand, Dims *dims, Arena *arena) {
  Hlo *logits;
  const Hlo *sums = x->opcode == HLO_FUSION ? weighted_sum_of(x, &logits) : NULL;
  *dims = dims_of(sums != NULL ? sums : x);
  return sums != NULL ? walk_body(x, demand.along, false, arena)[sums->position] : demand;
}

bool is_mask_read_whole(Hlo *x, const Demand *demands) {
  const Demand demand = demands[x->position];
  if (x->opcode != HLO_SELECT || !demand.is_read) return false;
  Extent masked[HLO_MAX_RANK] = {0};
  stop_at_mask((Site){x, NULL}, masked);
  for (int d = 0; d < hlo_rank(x); ++d) {
    if (masked[d].period > 0 && demand.along[d].period == 0) return true;
  }
  return false;
}
