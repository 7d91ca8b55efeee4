// A nest is scalar loops over the outer dimensions, around one vector loop over all the rest, taken
// as one row-major run:
//
//   for i in dims[0] ... for j in dims[outer_rank - 1]
//     for v in whole vectors of (dims[outer_rank] * ... * dims[rank - 1]):  body, with `lanes`
//     lanes body once more, with the lanes that are left over
//
// Fewer outer loops give longer runs and fewer ragged ends. But a vector may then span a dimension
// along which an operand is broadcast, sliced or transposed, and must be loaded lane by lane. No
// rule predicts that for a whole fused expression, so each choice is emitted into a function that
// is thrown away, and the emitter's estimate of its cycles decides. A body must therefore have no
// effect but the code that it emits.
//
// The outermost loop of more than one trip is the one that tasks share.
#include "compiler/codegen/loop_nest.h"

#include <math.h>

#include "compiler/support/integer.h"

static int64_t inner_size(const LoopNest *nest) {
  return dims_product(dims_slice(nest->dims, nest->outer_rank, nest->dims.count));
}

LoopNest scalar_loop_nest(Dims dims) { return (LoopNest){dims, dims.count, 1, NULL}; }

int64_t loop_nest_tasks(const LoopNest *nest) {
  for (int d = 0; d < nest->outer_rank; ++d) {
    if (nest->dims.at[d] > 1) return nest->dims.at[d];
  }
  return max_int(1, inner_size(nest) / nest->lanes);
}

// Both are cut into slices, so that no product overflows.
static Value place_among_needed(const Ir *ir, Value task, int64_t count, Value needed) {
  enum { SLICES = 64 };
  const int64_t slice = ceil_div(count, SLICES), slices = ceil_div(count, slice);
  Value slices_before = ir_divide_up(ir, task, slice);
  Value whole = ir_binary(ir, LLVMMul, slices_before, ir_with_int(ir, LLVMUDiv, needed, slices));
  Value rest = ir_binary(ir, LLVMMul, slices_before, ir_with_int(ir, LLVMURem, needed, slices));
  return ir_binary(ir, LLVMAdd, whole, ir_divide_up(ir, rest, slices));
}

TaskRange share_needed_tasks(const Ir *ir, TaskRange tasks, int64_t count, Value needed) {
  if (needed == NULL) return tasks;
  needed = ir_at_most(ir, needed, count);
  return (TaskRange){place_among_needed(ir, tasks.begin, count, needed),
                     place_among_needed(ir, tasks.end, count, needed)};
}

static Loop begin_loop(Emitter *e, int64_t count, Value needed, const TaskRange **tasks) {
  const Ir *ir = e->ir;
  e->frequency *= (double)count;
  if (count > 1) e->cost += e->frequency;
  if (count == 1 || (*tasks == NULL && needed == NULL)) return ir_begin_count(ir, count);
  const TaskRange range = *tasks != NULL
                              ? share_needed_tasks(ir, **tasks, count, needed)
                              : (TaskRange){ir_index(ir, 0), ir_at_most(ir, needed, count)};
  *tasks = NULL;
  return ir_begin_loop(ir, range.begin, range.end, ir_index(ir, 1));
}

static Value end_along(const LoopNest *nest, int dimension) {
  return nest->ends != NULL && dimension < nest->dims.count ? nest->ends->at[dimension] : NULL;
}

static Value needed_vectors(const Ir *ir, const LoopNest *nest) {
  int d = nest->outer_rank;
  while (d < nest->dims.count && nest->dims.at[d] == 1) ++d;
  Value end = end_along(nest, d);
  if (end == NULL) return NULL;
  return ir_divide_up(ir, ir_with_int(ir, LLVMMul, end, inner_size(nest) / nest->dims.at[d]),
                      nest->lanes);
}

static void end_loop(Emitter *e, Loop loop, int64_t count) {
  ir_end_loop(e->ir, loop);
  e->frequency /= (double)count;
}

static Index *inner_index(const Emitter *e, const LoopNest *nest, const Loop *outer, Affine start,
                          int lanes) {
  Index *index = index_create(e, nest->dims.count);
  for (int d = 0; d < nest->outer_rank; ++d) {
    index->at[d] = affine_variable(outer[d].counter, nest->dims.at[d]);
  }
  index_set_from_offset(e, index, &nest->dims, nest->outer_rank,
                        affine_add(e->ir, start, 1, affine_lanes(lanes)));
  return index;
}

void emit_unrolled(Emitter *e, Dims dims, LoopBody *body, const void *context) {
  Dims position = dims_filled(dims.count, 0);
  do {
    Index *index = index_create(e, dims.count);
    for (int d = 0; d < dims.count; ++d) index->at[d] = affine_constant(position.at[d]);
    body(e, index, context);
  } while (dims_next_index(&position, &dims));
}

void emit_loop_nest(Emitter *e, const LoopNest *nest, const TaskRange *tasks, LoopBody *body,
                    const void *context) {
  if (dims_product(nest->dims) == 0) return;
  if (e->is_unrolled) {
    emit_unrolled(e, nest->dims, body, context);
    return;
  }
  const Ir *ir = e->ir;
  Loop outer[HLO_MAX_RANK];
  for (int d = 0; d < nest->outer_rank; ++d)
    outer[d] = begin_loop(e, nest->dims.at[d], end_along(nest, d), &tasks);

  const int64_t vectors = inner_size(nest) / nest->lanes;
  const int left_over = (int)(inner_size(nest) % nest->lanes);
  Value has_last_task = tasks == NULL
                            ? LLVMConstAllOnes(ir_int_type(ir, 1))
                            : ir_compare_int(ir, LLVMIntEQ, tasks->end, ir_index(ir, vectors));
  const Loop loop = begin_loop(e, vectors, needed_vectors(ir, nest), &tasks);
  const Affine start = affine_scale(ir, affine_variable(loop.counter, vectors), nest->lanes, 0);
  body(e, inner_index(e, nest, outer, start, nest->lanes), context);
  end_loop(e, loop, vectors);
  if (left_over > 0) {
    LLVMBasicBlockRef after = ir_begin_if(ir, has_last_task);
    body(e, inner_index(e, nest, outer, affine_constant(vectors * nest->lanes), left_over),
         context);
    ir_end_if(ir, after);
  }
  for (int d = nest->outer_rank - 1; d >= 0; --d) end_loop(e, outer[d], nest->dims.at[d]);
}

// Emits the nest into a function that is then deleted, and returns the emitter with its costs.
static Emitter try_out(const Emitter *e, const LoopNest *nest, LoopBody *body,
                       const void *context) {
  Ir ir = *e->ir;
  ir.arena = arena_create();
  Emitter trial = *e;
  trial.ir = &ir;
  trial.cost = 0;
  trial.has_irregular_access = false;
  LLVMBasicBlockRef here = LLVMGetInsertBlock(ir.builder);
  Value function = ir_begin_function(&ir, "", NULL, NULL, 0);
  emit_loop_nest(&trial, nest, NULL, body, context);
  LLVMPositionBuilderAtEnd(ir.builder, here);
  LLVMDeleteFunction(function);
  arena_destroy(ir.arena);
  trial.ir = e->ir;
  return trial;
}

static LoopNest choose_from(Emitter *e, Dims dims, int least_outer_rank, int interleave,
                            LoopBody *body, const void *context) {
  LoopNest best = scalar_loop_nest(dims);
  if (e->lanes == 1 || dims_product(dims) <= 1) return best;
  double least_cost = INFINITY;
  for (int outer_rank = least_outer_rank; outer_rank <= dims.count; ++outer_rank) {
    if (outer_rank < dims.count && dims.at[outer_rank] == 1) continue;
    LoopNest nest = {dims, outer_rank, e->lanes, NULL};
    const int64_t size = inner_size(&nest);
    nest.lanes = (int)min_int(
        size, size >= (int64_t)interleave * e->lanes ? interleave * e->lanes : e->lanes);
    const Emitter trial = try_out(e, &nest, body, context);
    // No later nest has longer vectors or fewer loops.
    if (!trial.has_irregular_access && trial.cost < least_cost) return nest;
    if (trial.cost < least_cost) {
      least_cost = trial.cost;
      best = nest;
    }
  }
  return best;
}

LoopNest choose_loop_nest(Emitter *e, Dims dims, int interleave, LoopBody *body,
                          const void *context) {
  return choose_from(e, dims, 0, interleave, body, context);
}

// The vector loop can stop early only along its first dimension. A short run is not worth cutting.
LoopNest choose_loop_nest_to(Emitter *e, Dims dims, const LoopEnds *ends, int interleave,
                             LoopBody *body, const void *context) {
  enum { LEAST_VECTORS_TO_CUT = 8 };
  int last_cut = 0;
  for (int d = 0; d < dims.count; ++d) {
    const int64_t run = dims_product(dims_slice(dims, d, dims.count));
    if (ends->at[d] != NULL && run >= (int64_t)LEAST_VECTORS_TO_CUT * e->lanes) last_cut = d;
  }
  LoopNest nest = choose_from(e, dims, last_cut, interleave, body, context);
  nest.ends = ends;
  return nest;
}

void emit_for_each(Emitter *e, Dims dims, LoopBody *body, const void *context) {
  const LoopNest nest = choose_loop_nest(e, dims, 1, body, context);
  emit_loop_nest(e, &nest, NULL, body, context);
}
