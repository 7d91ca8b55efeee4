// Kernels that compute an expression at each index and store it: where it is, or moved.
#include "compiler/codegen/cpu/kernels.h"
#include "compiler/codegen/reduction.h"
#include "compiler/codegen/results.h"
#include "compiler/codegen/vector_math.h"
#include "compiler/hlo/view.h"
#include "compiler/support/integer.h"

static const Hlo *root_of(const KernelCall *call) { return call->kernel->body->root; }

static void store_results(Emitter *e, Index *index, const void *context) {
  const KernelCall *call = context;
  emit_results(e, index, call->outputs);
}

static int interleave_for(const KernelCall *call) {
  int interleave = 1;
  for (int i = 0; i < call->kernel->body->instructions.count; ++i) {
    const Hlo *x = call->kernel->body->instructions.at[i];
    if (hlo_is_reduction(x) || has_inline_math(call->emitter->ir, x))
      interleave = REDUCTION_INTERLEAVE;
  }
  return interleave;
}

int64_t emit_loop_kernel(const KernelCall *call) {
  const Dims dims = result_shape(root_of(call), 0)->dims;
  const LoopEnds ends = needed_ends(call->emitter->ir, &call->limits, dims);
  const LoopNest nest =
      choose_loop_nest_to(call->emitter, dims, &ends, interleave_for(call), store_results, call);
  emit_loop_nest(call->emitter, &nest, &call->tasks, store_results, call);
  return loop_nest_tasks(&nest);
}

typedef struct Line {
  const KernelCall *call;
  Affine start;
  Dims dims;
} Line;

static void store_in_line(Emitter *e, Index *in_line, const void *context) {
  const Line *line = context;
  const Hlo *root = root_of(line->call);
  Index *index = index_create(e, hlo_rank(root));
  index_set_from_offset(e, index, &root->shape.dims, 0,
                        affine_add(e->ir, line->start, 1, index_offset(e, in_line, &line->dims)));
  emit_results(e, index, line->call->outputs);
}

void emit_elements_line(const KernelCall *call, Value line, Dims dims) {
  Emitter *e = call->emitter;
  const int64_t size = dims_product(dims);
  const Affine number = affine_variable(line, hlo_element_count(root_of(call)) / size);
  const LoopNest nest = {dims, 1,
                         (int)min_int(dims.at[1], (int64_t)interleave_for(call) * e->lanes), NULL};
  emit_loop_nest(e, &nest, NULL, store_in_line,
                 &(Line){call, affine_scale(e->ir, number, size, 0), dims});
}

static void store_prefixes(Emitter *e, Index *row, const void *context) {
  const KernelCall *call = context;
  emit_prefix_results(e, call->kernel->as.instruction, row, call->outputs);
}

// Rows share a vector only if they lie side by side: gathering others costs more than it saves.
int64_t emit_prefix_kernel(const KernelCall *call) {
  const Hlo *prefix = call->kernel->as.instruction;
  LoopNest nest = {.dims = prefix_rows(prefix), .outer_rank = (int)prefix->dimensions.at[0] + 1};
  nest.lanes = (int)min_int(dims_product(dims_slice(nest.dims, nest.outer_rank, nest.dims.count)),
                            (int64_t)REDUCTION_INTERLEAVE * call->emitter->lanes);
  emit_loop_nest(call->emitter, &nest, &call->tasks, store_prefixes, call);
  return loop_nest_tasks(&nest);
}

// Element i of the source goes to start + i * spacing. A scalar source goes to each place.
typedef struct Region {
  const KernelCall *call;
  const Hlo *source;
  Index *start;
  Dims spacing;
  int shared_rank;  // If not 0, tasks share the last of that many dimensions. The others are 1.
} Region;

static Region region_of(const KernelCall *call, const Hlo *source) {
  const int rank = hlo_rank(root_of(call));
  return (Region){call, source, index_create(call->emitter, rank), dims_filled(rank, 1), 0};
}

static void store_in_region(Emitter *e, Index *index, const void *context) {
  const Region *region = context;
  const Hlo *root = root_of(region->call);
  Index *target = index_create(e, index->rank);
  for (int d = 0; d < index->rank; ++d) {
    target->at[d] = affine_add(e->ir, region->start->at[d], region->spacing.at[d], index->at[d]);
  }
  const Affine offset = index_offset(e, target, &root->shape.dims);
  Value value = hlo_rank(region->source) == 0 ? emit_scalar(e, region->source)
                                              : emit_element(e, region->source, index);
  store_elements(e, hlo_type(root), region->call->outputs[0], &offset, value);
}

static void fill_region(const Region *region, Dims sizes) {
  Emitter *e = region->call->emitter;
  LoopEnds ends = needed_ends(e->ir, &region->call->limits, hlo_dims(root_of(region->call)));
  for (int d = 0; d < sizes.count; ++d) {
    if (ends.at[d] == NULL) continue;
    Value rest = ir_binary(e->ir, LLVMSub, ends.at[d], affine_value(e->ir, &region->start->at[d]));
    ends.at[d] = ir_divide_up(e->ir, ir_at_least(e->ir, rest, 0), region->spacing.at[d]);
  }
  LoopNest nest = choose_loop_nest_to(e, sizes, &ends, 1, store_in_region, region);
  nest.outer_rank = (int)max_int(nest.outer_rank, region->shared_rank);
  emit_loop_nest(e, &nest, region->shared_rank > 0 ? &region->call->tasks : NULL, store_in_region,
                 region);
}

// Tasks share the first dimension that is not 1, if each operand has much in each slice of it.
static int shared_rank_of(const KernelCall *call, const Hlo *concatenation) {
  enum { LEAST_ELEMENTS_OF_A_SLICE = 1024 };
  int d = 0;
  while (d < concatenation->dimensions.at[0] && hlo_dim(concatenation, d) == 1) ++d;
  if (d == concatenation->dimensions.at[0] || call->emitter->is_unrolled) return 0;
  for (int i = 0; i < concatenation->operand_count; ++i) {
    if (hlo_element_count(concatenation->operands[i]) <=
        LEAST_ELEMENTS_OF_A_SLICE * hlo_dim(concatenation, d))
      return 0;
  }
  return d + 1;
}

int64_t emit_concatenate_kernel(const KernelCall *call) {
  const Hlo *root = root_of(call);
  const int64_t dimension = root->dimensions.at[0];
  Region region = region_of(call, NULL);
  region.shared_rank = shared_rank_of(call, root);
  for (int i = 0; i < root->operand_count; ++i) {
    region.source = root->operands[i];
    fill_region(&region, hlo_dims(region.source));
    region.start->at[dimension].constant += hlo_dim(region.source, dimension);
  }
  return region.shared_rank > 0 ? hlo_dim(root, region.shared_rank - 1) : 1;
}

int64_t emit_pad_kernel(const KernelCall *call) {
  const Hlo *root = root_of(call);
  const HloPadding *padding = root->attributes.padding;
  Region region = region_of(call, root->operands[1]);
  // Peel the border off one dimension at a time, so that nothing is written twice.
  Dims sizes = hlo_dims(root);
  bool has_interior = false;
  for (int d = 0; d < sizes.count; ++d) {
    const int64_t low = padding->low.at[d];
    const int64_t middle = sizes.at[d] - low - padding->high.at[d];
    sizes.at[d] = low;
    fill_region(&region, sizes);
    region.start->at[d].constant = low + middle;
    sizes.at[d] = padding->high.at[d];
    fill_region(&region, sizes);
    region.start->at[d].constant = low;
    sizes.at[d] = middle;
    has_interior |= padding->interior.at[d] > 0;
  }
  if (has_interior) fill_region(&region, sizes);
  for (int d = 0; d < sizes.count; ++d) region.spacing.at[d] += padding->interior.at[d];
  region.source = root->operands[0];
  fill_region(&region, hlo_dims(region.source));
  return 1;
}

int64_t emit_update_slice_kernel(const KernelCall *call) {
  const Hlo *root = root_of(call);
  const Region region = region_of(call, root->operands[1]);
  for (int d = 0; d < hlo_rank(root); ++d) {
    region.start->at[d] = emit_slice_start(call->emitter, root->operands[d + 2],
                                           hlo_dim(root, d) - hlo_dim(region.source, d));
  }
  fill_region(&region, hlo_dims(region.source));
  return 1;
}

// One window of a scatter's updates.
typedef struct Window {
  const KernelCall *call;
  const Index *update;  // Its first element.
  const Index *start;   // In the result.
} Window;

static void scatter_element(Emitter *e, Index *in_window, const void *context) {
  const Window *window = context;
  const Hlo *scatter = root_of(window->call);
  const HloIndexing *indexing = scatter->attributes.indexing;
  Index *update = index_create(e, window->update->rank);
  for (int d = 0; d < update->rank; ++d) {
    const int position = dims_find(indexing->window_dims, d);
    update->at[d] = position >= 0 ? in_window->at[position] : window->update->at[d];
  }
  const Affine offset = scatter_offset(e, scatter, update, window->start);
  emit_scatter_update(e, scatter, update, window->call->outputs[0], &offset);
}

static void scatter_window(Emitter *e, Index *batch, const void *context) {
  const Ir *ir = e->ir;
  const Hlo *scatter = root_of(context);
  const Hlo *updates = scatter->operands[2];
  const HloIndexing *indexing = scatter->attributes.indexing;
  const Dims batch_dims = dims_complement(hlo_rank(updates), indexing->window_dims);
  const Dims sizes = dims_select(hlo_dims(updates), indexing->window_dims);
  Index *update = index_create(e, hlo_rank(updates));
  for (int i = 0; i < batch_dims.count; ++i) update->at[batch_dims.at[i]] = batch->at[i];

  Index *start = index_create(e, hlo_rank(scatter));
  LLVMBasicBlockRef after = ir_begin_if(ir, emit_scatter_start(e, scatter, update, start));
  emit_for_each(e, sizes, scatter_element, &(Window){context, update, start});
  ir_end_if(ir, after);
}

int64_t emit_scatter_kernel(const KernelCall *call) {
  const Hlo *updates = root_of(call)->operands[2];
  const Dims window_dims = root_of(call)->attributes.indexing->window_dims;
  const LoopNest windows = scalar_loop_nest(
      dims_select(hlo_dims(updates), dims_complement(hlo_rank(updates), window_dims)));
  emit_loop_nest(call->emitter, &windows, NULL, scatter_window, call);
  return 1;
}
