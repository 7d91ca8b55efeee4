// A team of threads reduces each output: every member its share, then the warp by shuffles, then
// the block through shared memory. Shares are combined in their order, so the result never varies.
#include "compiler/codegen/cuda/kernels.h"
#include "compiler/codegen/elementwise.h"
#include "compiler/codegen/reduction.h"
#include "compiler/codegen/results.h"
#include "compiler/support/integer.h"

// One launch. With several parts it writes partial results, which a second one reads.
typedef struct Stage {
  Team team;
  int64_t length, parts;
  bool reads_partial_results;
} Stage;

typedef struct Member {
  const Ir *ir;
  const TeamReduction *teams;
  const Hlo *reduce;
  Stage stage;
  Thread thread;
  int count;  // Of arrays.
  int64_t outputs;
  bool is_commutative;
  HloOpcode opcode;
  Affine output, part, number;  // The last is its own, in the team.
  Value *accumulators;
} Member;

static HloType type_of(const Member *m, int array) { return hlo_type(m->reduce->operands[array]); }

static Value *new_values(const Member *m) { return ARENA_ARRAY(m->ir->arena, Value, m->count); }

static void accumulate(const Member *m, const Value *values) {
  Value *arguments = ARENA_ARRAY(m->ir->arena, Value, 2 * m->count), *results = new_values(m);
  for (int i = 0; i < m->count; ++i) {
    arguments[i] = ir_get(m->ir, m->accumulators[i]);
    arguments[m->count + i] = values[i];
  }
  emit_scalar_computation(m->ir, m->reduce->callees[0], arguments, results);
  for (int i = 0; i < m->count; ++i) ir_set(m->ir, m->accumulators[i], results[i]);
}

static Value partial_result(const Member *m, int array, Affine part) {
  const Ir *ir = m->ir;
  Value base = ir_offset(ir, m->thread.outputs[m->count], HLO_U8,
                         ir_index(ir, array * partial_result_bytes(m->teams)));
  const Affine offset = affine_add(ir, part, m->teams->parts, m->output);
  return ir_offset(ir, base, type_of(m, array), affine_value(ir, &offset));
}

static Index *result_index(const Member *m) {
  return index_at_offset(&m->thread.emitter, result_shape(m->reduce, 0)->dims, m->output);
}

// If the order is free, neighbours read neighbouring elements. Otherwise each has a run of its own.
static void reduce_share(Member *m) {
  const Ir *ir = m->ir;
  Emitter *e = &m->thread.emitter;
  const int64_t size = m->stage.team.size, length = m->stage.length;
  const int64_t share = ceil_div(length, m->stage.parts * size),
                increment = m->is_commutative ? size : 1;
  const Affine first = affine_add(ir, affine_scale(ir, m->part, size * share, 0),
                                  m->is_commutative ? 1 : share, m->number);
  const Index *result = result_index(m);
  Value begin = affine_value(ir, &first);
  Value end = ir_at_most(ir, ir_with_int(ir, LLVMAdd, begin, share * increment), length);
  const LongSum runs = begin_runs_if_sum(ir, m->reduce, m->accumulators, share);
  const Loop loop = ir_begin_loop(ir, begin, end, ir_index(ir, increment));
  const Affine position = affine_variable(loop.counter, length);
  Value *values = new_values(m);
  Index *index =
      m->stage.reads_partial_results
          ? NULL
          : reduced_element_index(e, m->reduce, result,
                                  index_at_offset(e, reduced_sizes(m->reduce), position));
  for (int i = 0; i < m->count; ++i) {
    values[i] = index != NULL ? emit_element(e, m->reduce->operands[i], index)
                              : ir_load(ir, type_of(m, i), 1, partial_result(m, i, position));
  }
  accumulate(m, values);
  long_sum_count(ir, &runs, 1);
  ir_end_loop(ir, loop);
  long_sum_end(ir, &runs);
}

static void reduce_within_warp(const Member *m) {
  const Team team = m->stage.team;
  Value *values = new_values(m);
  for (int distance = team.spacing; distance < min_int(WARP_THREADS, team.size * team.spacing);
       distance *= 2) {
    for (int i = 0; i < m->count; ++i) {
      values[i] = emit_shuffle_down(m->ir, ir_get(m->ir, m->accumulators[i]), distance);
    }
    accumulate(m, values);
  }
}

// Returns each thread's own element of the arrays.
static Value *share_with_block(const Member *m) {
  Value *own = new_values(m);
  for (int i = 0; i < m->count; ++i) {
    const HloType type = type_of(m, i);
    own[i] = ir_offset(m->ir, declare_shared_array(m->ir, type), type, m->thread.in_block);
    ir_store(m->ir, type, ir_get(m->ir, m->accumulators[i]), own[i]);
  }
  emit_barrier(m->ir);
  return own;
}

static void add_other_warps(const Member *m, const Value *own, int warps) {
  Value *values = new_values(m);
  for (int warp = 1; warp < warps; ++warp) {
    for (int i = 0; i < m->count; ++i) {
      Value theirs = ir_offset(m->ir, own[i], type_of(m, i), ir_index(m->ir, warp * WARP_THREADS));
      values[i] = ir_load(m->ir, type_of(m, i), 1, theirs);
    }
    accumulate(m, values);
  }
}

static void store_results(Member *m, const Value *initial) {
  Emitter *e = &m->thread.emitter;
  if (m->stage.parts == 1 && m->is_commutative) accumulate(m, initial);
  for (int i = 0; i < m->count; ++i) {
    Value total = ir_get(m->ir, m->accumulators[i]);
    if (m->stage.parts > 1) {
      ir_store(m->ir, type_of(m, i), total, partial_result(m, i, m->part));
    } else if (m->reduce == e->body->root) {
      store_elements(e, type_of(m, i), m->thread.outputs[i], &m->output, total);
    } else {
      e->known = m->reduce;
      e->known_value = total;
      emit_results(e, result_index(m), m->thread.outputs);
    }
  }
}

// Returns whether its output exists. If not, the thread still takes part in shuffles and barriers.
static Value find_place(Member *m) {
  const Ir *ir = m->ir;
  const Team team = m->stage.team;
  Value rest = m->thread.number;
  const Affine neighbour = affine_take_digit(ir, &rest, team.spacing);
  m->number = affine_take_digit(ir, &rest, team.size);
  m->part = affine_take_digit(ir, &rest, m->stage.parts);
  Value output = ir_binary(ir, LLVMAdd, ir_with_int(ir, LLVMMul, rest, team.spacing),
                           affine_value(ir, &neighbour));
  m->output = affine_variable(output, m->outputs);
  return is_below(ir, output, m->outputs);
}

static void emit_stage(GpuCode *code, Stage stage) {
  const Ir *ir = code->ir;
  const Hlo *reduce = code->kernel->as.teams.reduce;
  Member m = {.ir = ir,
              .teams = &code->kernel->as.teams,
              .reduce = reduce,
              .stage = stage,
              .count = reduce->operand_count / 2,
              .outputs = dims_product(result_shape(reduce, 0)->dims)};
  m.is_commutative = hlo_is_simple_reducer(reduce->callees[0], &m.opcode);
  m.thread =
      begin_kernel(code, round_up(m.outputs, stage.team.spacing) * stage.parts * stage.team.size);
  Value exists = find_place(&m);
  Value *initial = new_values(&m);
  m.accumulators = new_values(&m);
  for (int i = 0; i < m.count; ++i) {
    initial[i] = emit_scalar(&m.thread.emitter, reduce->operands[m.count + i]);
    m.accumulators[i] =
        ir_variable(ir, m.is_commutative ? neutral_value(ir, m.opcode, type_of(&m, i), initial[i])
                                         : initial[i]);
  }
  LLVMBasicBlockRef after = ir_begin_if(ir, exists);
  reduce_share(&m);
  ir_end_if(ir, after);
  reduce_within_warp(&m);
  const int warps = stage.team.size * stage.team.spacing / WARP_THREADS;
  const Value *own = warps > 1 ? share_with_block(&m) : NULL;
  return_unless(ir, ir_binary(ir, LLVMAnd, exists, is_below(ir, affine_value(ir, &m.number), 1)));
  add_other_warps(&m, own, warps);
  store_results(&m, initial);
  end_kernel(code, &m.thread);
}

void emit_team_reduction(GpuCode *code) {
  const TeamReduction *teams = &code->kernel->as.teams;
  const int64_t length = dims_product(reduced_sizes(teams->reduce));
  emit_stage(code, (Stage){teams->team, length, teams->parts, false});
  if (teams->parts > 1) emit_stage(code, (Stage){teams->final_team, teams->parts, 1, true});
}
