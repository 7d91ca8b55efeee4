// At a vector index each lane reduces by itself. At a scalar one, the lanes share the work.
#include "compiler/codegen/reduction.h"

#include "compiler/codegen/convert.h"
#include "compiler/codegen/elementwise.h"
#include "compiler/codegen/extremes.h"
#include "compiler/codegen/long_sum.h"
#include "compiler/codegen/loop_nest.h"

enum { MOST_UNROLLED_TAPS = 9 };

typedef struct Reduction {
  const Hlo *instruction;
  const Index *result_index;
  int count;
  Value *accumulators;
  LongSum runs;
  // Where the lanes share the work:
  HloOpcode opcode;
  Value identity;
  RunningMaximum maximum;
} Reduction;

static RunningMaximum begin_if_maximum(const Ir *ir, const Reduction *r) {
  HloOpcode opcode;
  if (!hlo_is_simple_reducer(r->instruction->callees[0], &opcode) || opcode != HLO_MAXIMUM)
    return (RunningMaximum){0};
  return running_maximum_begin(ir, hlo_type(r->instruction), r->accumulators[0]);
}

static void accumulate(Emitter *e, const Reduction *r, Index *index, Value is_inside) {
  const Ir *ir = e->ir;
  const int lanes = index_lanes(r->result_index);
  Value *values = ARENA_ARRAY(ir->arena, Value, 3 * r->count);
  Value *elements = values + r->count;
  Value *results = elements + r->count;
  for (int i = 0; i < r->count; ++i) {
    elements[i] = ir_splat(ir, emit_element(e, r->instruction->operands[i], index), lanes);
    if (is_inside != NULL) {
      Value padding = ir_splat(ir, emit_scalar(e, r->instruction->operands[r->count + i]), lanes);
      elements[i] = ir_select(ir, is_inside, elements[i], padding);
    }
    values[i] = ir_get(ir, r->accumulators[i]);
  }
  e->cost += e->frequency * REDUCTION_INTERLEAVE;  // Each waits for the one before.
  if (r->maximum.greatest != NULL) {
    running_maximum_add(ir, &r->maximum, elements[0]);
    return;
  }
  emit_scalar_computation(ir, r->instruction->callees[0], values, results);
  for (int i = 0; i < r->count; ++i) ir_set(ir, r->accumulators[i], results[i]);
  long_sum_count(ir, &r->runs, 1);
}

static void start_accumulators(Emitter *e, Reduction *r) {
  for (int i = 0; i < r->count; ++i) {
    Value initial = emit_scalar(e, r->instruction->operands[r->count + i]);
    r->accumulators[i] = ir_variable(e->ir, ir_splat(e->ir, initial, index_lanes(r->result_index)));
  }
}

LongSum begin_runs_if_sum(const Ir *ir, const Hlo *reduction, const Value *accumulator,
                          int64_t terms) {
  HloOpcode opcode;
  const bool is_sum = hlo_is_simple_reducer(reduction->callees[0], &opcode) && opcode == HLO_ADD;
  return is_sum ? long_sum_of_terms(ir, hlo_type(reduction), accumulator, terms) : (LongSum){0};
}

static void accumulate_tap(Emitter *e, Index *tap, const void *context) {
  const Reduction *r = context;
  const Ir *ir = e->ir;
  const Hlo *operand = r->instruction->operands[0];
  const HloWindow *window = r->instruction->attributes.window;
  Index *index = index_create(e, tap->rank);
  Value is_inside = NULL;
  for (int d = 0; d < tap->rank; ++d) {
    const Affine corner =
        affine_scale(ir, r->result_index->at[d], window->strides.at[d], -window->pad_low.at[d]);
    index->at[d] = affine_add(ir, corner, window->window_dilation.at[d], tap->at[d]);
    if (window->pad_low.at[d] == 0 && window->pad_high.at[d] == 0) continue;
    Value position = affine_value(ir, &index->at[d]);
    Value last = ir_int_like(ir, position, hlo_dim(operand, d) - 1);
    Value fits = ir_compare_int(ir, LLVMIntULE, position, last);
    index->at[d] = affine_variable(ir_select(ir, fits, position, last), hlo_dim(operand, d));
    fits = ir_splat(ir, fits, index_lanes(r->result_index));
    is_inside = is_inside == NULL ? fits : ir_binary(ir, LLVMAnd, is_inside, fits);
  }
  accumulate(e, r, index, is_inside);
}

static void emit_window(Emitter *e, const Reduction *r) {
  const Dims sizes = r->instruction->attributes.window->sizes;
  if (dims_product(sizes) > MOST_UNROLLED_TAPS) {
    const LoopNest nest = scalar_loop_nest(sizes);
    emit_loop_nest(e, &nest, NULL, accumulate_tap, r);
    return;
  }
  emit_unrolled(e, sizes, accumulate_tap, r);
}

Dims reduced_sizes(const Hlo *reduce) {
  const int rank = hlo_rank(reduce->operands[0]);
  return dims_select(hlo_dims(reduce->operands[0]),
                     dims_complement(rank, dims_complement(rank, reduce->dimensions)));
}

Index *reduced_element_index(const Emitter *e, const Hlo *reduce, const Index *result,
                             const Index *reduced) {
  Index *index = index_create(e, hlo_rank(reduce->operands[0]));
  for (int d = 0, taken = 0; d < index->rank; ++d) {
    const bool is_reduced = dims_find(reduce->dimensions, d) >= 0;
    index->at[d] = is_reduced ? reduced->at[taken++] : result->at[d - taken];
  }
  return index;
}

static Index *operand_index(const Emitter *e, const Reduction *r, const Index *reduced) {
  return reduced_element_index(e, r->instruction, r->result_index, reduced);
}

static void accumulate_element(Emitter *e, Index *reduced, const void *context) {
  accumulate(e, context, operand_index(e, context, reduced), NULL);
}

static void read_element(Emitter *e, Index *reduced, const void *context) {
  const Reduction *r = context;
  emit_element(e, r->instruction->operands[0], operand_index(e, r, reduced));
}

static void accumulate_lanes(Emitter *e, Index *reduced, const void *context) {
  const Reduction *r = context;
  const Ir *ir = e->ir;
  const Hlo *operand = r->instruction->operands[0];
  Value elements =
      ir_overlay(ir, r->identity, emit_element(e, operand, operand_index(e, r, reduced)));
  if (r->maximum.greatest != NULL) {
    running_maximum_add(ir, &r->maximum, elements);
  } else {
    ir_set(ir, r->accumulators[0],
           emit_arithmetic(ir, r->opcode, hlo_type(operand), ir_get(ir, r->accumulators[0]),
                           elements));
  }
  long_sum_count(ir, &r->runs, 1);
  e->cost += e->frequency * REDUCTION_INTERLEAVE;
}

Value neutral_value(const Ir *ir, HloOpcode opcode, HloType type, Value initial) {
  if (opcode == HLO_MULTIPLY)
    return emit_convert(ir, LLVMConstAllOnes(ir_int_type(ir, 1)), HLO_PRED, type);
  return opcode == HLO_ADD || opcode == HLO_XOR ? LLVMConstNull(LLVMTypeOf(initial)) : initial;
}

static Value reduce_across_lanes(Emitter *e, Reduction r, LoopNest nest) {
  const Ir *ir = e->ir;
  const HloType type = hlo_type(r.instruction);
  int lanes = 1;
  while (lanes < nest.lanes) lanes *= 2;
  Value initial = emit_scalar(e, r.instruction->operands[1]);
  r.identity = ir_splat(ir, neutral_value(ir, r.opcode, type, initial), lanes);
  r.accumulators[0] = ir_variable(ir, r.identity);
  r.runs =
      begin_runs_if_sum(ir, r.instruction, r.accumulators, dims_product(nest.dims) / nest.lanes);
  r.maximum = begin_if_maximum(ir, &r);
  emit_loop_nest(e, &nest, NULL, accumulate_lanes, &r);
  running_maximum_end(ir, &r.maximum);
  long_sum_end(ir, &r.runs);
  Value partial = ir_get(ir, r.accumulators[0]);
  for (lanes /= 2; lanes > 0; lanes /= 2) {
    partial = emit_arithmetic(ir, r.opcode, type, ir_pick_lanes(ir, partial, 0, 1, lanes),
                              ir_pick_lanes(ir, partial, lanes, 1, lanes));
    e->cost += 2 * e->frequency;
  }
  return emit_arithmetic(ir, r.opcode, type, initial, partial);
}

void emit_reduction(Emitter *e, const Hlo *reduction, const Index *index, Value *results) {
  const Ir *ir = e->ir;
  Reduction r = {
      .instruction = reduction, .result_index = index, .count = reduction->operand_count / 2};
  r.accumulators = ARENA_ARRAY(ir->arena, Value, r.count);
  const bool is_windowed = reduction->opcode == HLO_REDUCE_WINDOW;
  const Dims sizes = is_windowed ? reduction->attributes.window->sizes : reduced_sizes(reduction);
  if (!is_windowed && !e->is_unrolled && index_lanes(index) == 1 &&
      hlo_is_simple_reducer(reduction->callees[0], &r.opcode) &&
      !hlo_multiplies_floats(reduction->callees[0])) {
    results[0] = reduce_across_lanes(
        e, r, choose_loop_nest(e, sizes, REDUCTION_INTERLEAVE, read_element, &r));
    return;
  }
  start_accumulators(e, &r);
  r.runs = begin_runs_if_sum(ir, reduction, r.accumulators, dims_product(sizes));
  r.maximum = begin_if_maximum(ir, &r);
  if (is_windowed) {
    emit_window(e, &r);
  } else {
    const LoopNest nest = scalar_loop_nest(sizes);
    emit_loop_nest(e, &nest, NULL, accumulate_element, &r);
  }
  running_maximum_end(ir, &r.maximum);
  long_sum_end(ir, &r.runs);
  for (int i = 0; i < r.count; ++i) results[i] = ir_get(ir, r.accumulators[i]);
}

typedef struct Chain {
  Reduction reduction;
  PrefixVisitor *visit;
  const void *context;
} Chain;

static void extend_prefix(Emitter *e, Index *position, const void *context) {
  const Chain *chain = context;
  const Reduction *r = &chain->reduction;
  Index *index = index_create(e, r->result_index->rank);
  for (int d = 0; d < index->rank; ++d) {
    index->at[d] = d == r->instruction->dimensions.at[0] ? position->at[0] : r->result_index->at[d];
  }
  accumulate(e, r, index, NULL);
  Value *totals = ARENA_ARRAY(e->ir->arena, Value, r->count);
  for (int i = 0; i < r->count; ++i) totals[i] = ir_get(e->ir, r->accumulators[i]);
  chain->visit(e, index, totals, chain->context);
}

void emit_prefixes(Emitter *e, const Hlo *prefix, const Index *row, PrefixVisitor *visit,
                   const void *context) {
  const int count = prefix->operand_count / 2;
  Chain chain = {{.instruction = prefix,
                  .result_index = row,
                  .count = count,
                  .accumulators = ARENA_ARRAY(e->ir->arena, Value, count)},
                 visit,
                 context};
  start_accumulators(e, &chain.reduction);
  const LoopNest positions = scalar_loop_nest(reduced_sizes(prefix));
  emit_loop_nest(e, &positions, NULL, extend_prefix, &chain);
}
