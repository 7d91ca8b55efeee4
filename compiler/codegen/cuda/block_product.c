// A vector by a matrix, in a loop that is one kernel. Each thread keeps its weights for all trips.
//
// A thread beyond the last slice or column repeats that one's work and stores nothing. Beyond the
// depth, both the weights and the vector are zeros.
#include "compiler/codegen/convert.h"
#include "compiler/codegen/cuda/block_kernel.h"
#include "compiler/codegen/elementwise.h"

typedef struct Share {
  BlockKernel *kernel;
  const Stage *stage;
  Value lane, slice;
  Value is_needed;
} Share;

static Share share_of_thread(BlockKernel *k, const Stage *stage) {
  const Ir *ir = k->body.ir;
  const BlockProduct *p = &stage->product;
  Value thread = k->thread.in_block, slice = ir_with_int(ir, LLVMUDiv, thread, p->lanes);
  if (p->lanes * p->slices == k->loop->threads) {
    return (Share){k, stage, ir_with_int(ir, LLVMURem, thread, p->lanes), slice,
                   LLVMConstAllOnes(ir_int_type(ir, 1))};
  }
  return (Share){k, stage, ir_with_int(ir, LLVMURem, thread, p->lanes),
                 ir_at_most(ir, slice, p->slices - 1), is_below(ir, slice, p->slices)};
}

static Affine column_of(const Share *s, int j) {
  Affine column = affine_variable(s->lane, s->stage->product.lanes);
  column.constant += (int64_t)j * s->stage->product.lanes;
  return column;
}

static bool may_pass_last_column(const Share *s, int j) {
  return (int64_t)(j + 1) * s->stage->product.lanes > s->stage->count;
}

static Affine depth_of(const Share *s, Affine term) {
  const BlockProduct *p = &s->stage->product;
  return affine_add(s->kernel->body.ir, term, p->terms, affine_variable(s->slice, p->slices));
}

static Affine kept_below(const Ir *ir, Affine x, int64_t limit) {
  return affine_variable(ir_at_most(ir, affine_value(ir, &x), limit - 1), limit);
}

// `term` is at most `last_term`.
static Value load_weight(const Share *s, Affine term, int last_term, int j) {
  Emitter *e = &s->kernel->body;
  const Ir *ir = e->ir;
  const Hlo *dot = s->stage->value;
  const BlockProduct *p = &s->stage->product;
  const int64_t depths = hlo_element_count(dot->operands[1]) / s->stage->count;
  Index *result = index_create(e, 2);
  result->at[1] = column_of(s, j);
  if (may_pass_last_column(s, j)) result->at[1] = kept_below(ir, result->at[1], s->stage->count);
  const Affine depth = depth_of(s, term);
  if ((int64_t)(p->slices - 1) * p->terms + last_term < depths)
    return emit_dot_factor(e, dot, 1, result, depth);
  Value weight = emit_dot_factor(e, dot, 1, result, kept_below(ir, depth, depths));
  return ir_select(ir, is_below(ir, affine_value(ir, &depth), depths), weight,
                   ir_float_like(ir, weight, 0));
}

// As f32.
static Value load_group(const Ir *ir, HloType type, Value shared, Affine offset) {
  Value group =
      ir_load(ir, type, PRODUCT_GROUP, ir_offset(ir, shared, type, affine_value(ir, &offset)));
  LLVMSetAlignment(group, PRODUCT_GROUP * (unsigned)hlo_type_bytes(type));
  return emit_convert(ir, group, type, HLO_F32);
}

// Whether a thread's group of weights for that column is in shared memory, and if so where. Threads
// lie side by side there, for the banks' sake.
static bool find_shared_group(const Share *s, int term, int j, Affine *offset) {
  const BlockProduct *p = &s->stage->product;
  const int64_t threads = s->kernel->loop->threads;
  const int groups = p->kept_terms / PRODUCT_GROUP * p->columns;
  const int group = term / PRODUCT_GROUP * p->columns + j;
  const int slot = group * p->shared_groups / groups;
  *offset = affine_scale(s->kernel->body.ir, affine_variable(s->kernel->thread.in_block, threads),
                         PRODUCT_GROUP, slot * threads * PRODUCT_GROUP);
  return (group + 1) * p->shared_groups / groups > slot;
}

// Those for shared memory come first, while the registers are still free.
void load_product_weights(BlockKernel *k, const Stage *stage) {
  const Ir *ir = k->body.ir;
  const BlockProduct *p = &stage->product;
  const Share s = share_of_thread(k, stage);
  StageCode *code = stage_code(k, stage);
  const int count = p->kept_terms * p->columns;
  code->held = ARENA_ARRAY(ir->arena, Value, count);
  if (p->shared_groups > 0) {
    code->shared_weights = declare_shared_elements(
        ir, HLO_F32, (int64_t)p->shared_groups * PRODUCT_GROUP * k->loop->threads);
  }
  k->counters = ARENA_ARRAY(ir->arena, Value, k->loop->loop->shape.element_count);  // None is read.
  for (int i = 0; i < 2 * count; ++i) {
    const int term = i % count / p->columns, j = i % p->columns;
    Affine offset;
    const bool is_shared = find_shared_group(&s, term, j, &offset);
    if (is_shared != (i < count)) continue;
    Value weight = code->held[i % count] = load_weight(&s, affine_constant(term), term, j);
    offset.constant += term % PRODUCT_GROUP;
    if (is_shared) store_elements(&k->body, HLO_F32, code->shared_weights, &offset, weight);
  }
  k->counters = NULL;
}

static void add_term(const Ir *ir, Value sum, Value vector, int i, Value weight) {
  ir_set(ir, sum, emit_multiply_add(ir, HLO_F32, ir_lane(ir, vector, i), weight, ir_get(ir, sum)));
}

static void add_kept_group(const Share *s, Value vector, const Value *sums, int term) {
  const Ir *ir = s->kernel->body.ir;
  const BlockProduct *p = &s->stage->product;
  const StageCode *code = stage_code(s->kernel, s->stage);
  Value factors = load_group(ir, hlo_type(p->vector), vector, depth_of(s, affine_constant(term)));
  for (int j = 0; j < p->columns; ++j) {
    Affine offset;
    Value group = find_shared_group(s, term, j, &offset)
                      ? load_group(ir, HLO_F32, code->shared_weights, offset)
                      : NULL;
    for (int i = 0; i < PRODUCT_GROUP; ++i) {
      add_term(ir, sums[j], factors, i,
               group != NULL ? ir_lane(ir, group, i) : code->held[(term + i) * p->columns + j]);
    }
  }
}

// The count adds the launch's argument, which is 0. If LLVM knew the count, it would unroll this
// loop and then move its loads before the trips, into registers that are not there.
static void add_streamed_terms(const Share *s, Value vector, const Value *sums, int first) {
  const Ir *ir = s->kernel->body.ir;
  const BlockProduct *p = &s->stage->product;
  const int groups = (p->terms - first) / PRODUCT_GROUP;
  const Loop loop =
      ir_begin_loop(ir, ir_index(ir, 0),
                    ir_with_int(ir, LLVMAdd, s->kernel->thread.argument, groups), ir_index(ir, 1));
  Affine term = affine_scale(ir, affine_variable(loop.counter, groups), PRODUCT_GROUP, first);
  Value factors = load_group(ir, hlo_type(p->vector), vector, depth_of(s, term));
  for (int i = 0; i < PRODUCT_GROUP; ++i, ++term.constant) {
    for (int j = 0; j < p->columns; ++j)
      add_term(ir, sums[j], factors, i, load_weight(s, term, p->terms - PRODUCT_GROUP + i, j));
  }
  ir_end_loop(ir, loop);
}

void emit_block_product(BlockKernel *k, const Stage *stage, const Value *counters) {
  const Ir *ir = k->body.ir;
  const BlockProduct *p = &stage->product;
  const Share s = share_of_thread(k, stage);
  Value vector = p->copy != NULL ? stage_code(k, p->copy)->now : value_in_home(k, p->vector);
  Value *sums = ARENA_ARRAY(ir->arena, Value, p->columns);
  for (int j = 0; j < p->columns; ++j)
    sums[j] = ir_variable(ir, LLVMConstNull(ir_register_type(ir, HLO_F32)));
  const int kept = p->kept_terms;
  for (int term = 0; term < kept; term += PRODUCT_GROUP) add_kept_group(&s, vector, sums, term);
  k->counters = counters;
  if (kept < p->terms) add_streamed_terms(&s, vector, sums, kept);
  k->counters = NULL;
  for (int j = 0; j < p->columns; ++j) {
    const Affine column = column_of(&s, j);
    Value is_stored = s.is_needed;
    if (may_pass_last_column(&s, j))
      is_stored =
          ir_binary(ir, LLVMAnd, is_stored, is_below(ir, affine_value(ir, &column), stage->count));
    LLVMBasicBlockRef after = ir_begin_if(ir, is_stored);
    const Affine offset = affine_add(ir, column, stage->count, affine_variable(s.slice, p->slices));
    store_elements(&k->body, HLO_F32, stage_code(k, stage)->now, &offset, ir_get(ir, sums[j]));
    ir_end_if(ir, after);
  }
}
