#include "compiler/block_loop/analysis.h"
#include "compiler/device/costs.h"
#include "compiler/hlo/cost.h"
#include "compiler/hlo/updates.h"
#include "compiler/hlo/view.h"
#include "compiler/support/integer.h"

enum {
  MOST_INSTRUCTIONS = 1000,
  MOST_ARRAYS = 200,    // Of the state and the constants. A launch takes its operands and results.
  MOST_UNSTORED = 64,   // Instructions in an expression that is never a stage.
  MOST_PIECES = 16,     // Of a concatenation. Each element computes them all.
  MOST_ROW_COUNTS = 8,  // That are tried.
  LIKELY_TRIPS = 8,     // Of a loop that is not counted.
};

static bool is_supported(const Hlo *x) {
  if (hlo_type(x) == HLO_TUPLE || hlo_element_count(x) == 0) return false;
  switch (x->opcode) {
    case HLO_GET_TUPLE_ELEMENT:
      return x->operands[0]->opcode == HLO_PARAMETER;
    case HLO_BITCAST_CONVERT:
      return hlo_rank(x) == hlo_rank(x->operands[0]);
    case HLO_CONCATENATE:
      return x->operand_count <= MOST_PIECES;
    case HLO_DOT:
      return hlo_type_widened(hlo_type(x)) == hlo_type(x);
    case HLO_BROADCAST:
    case HLO_CONSTANT:
    case HLO_DYNAMIC_SLICE:
    case HLO_DYNAMIC_UPDATE_SLICE:
    case HLO_GATHER:
    case HLO_IOTA:
    case HLO_PAD:
    case HLO_REDUCE:
    case HLO_REDUCE_WINDOW:
    case HLO_REVERSE:
    case HLO_SLICE:
    case HLO_TRANSPOSE:
      return true;
    default:
      return hlo_keeps_positions(x);
  }
}

static bool has_supported_body(const Hlo *loop) {
  const HloComputation *body = loop->callees[1];
  if (body->root->opcode != HLO_TUPLE_OP || body->instructions.count > MOST_INSTRUCTIONS)
    return false;
  int arrays = loop->shape.element_count;
  for (int i = 0; i < body->instructions.count; ++i) {
    const Hlo *x = body->instructions.at[i];
    if (x != body->root && x->opcode != HLO_PARAMETER && !is_supported(x)) return false;
    arrays += x->opcode == HLO_CONSTANT && hlo_element_count(x) > 1;
  }
  return arrays <= MOST_ARRAYS;
}

// A state that nothing reads but its own update.
static const bool *find_sequences(const HloComputation *body, Arena *arena) {
  const Hlo *root = body->root;
  int *reads = ARENA_ARRAY(arena, int, root->operand_count);
  int *uses = ARENA_ARRAY(arena, int, body->instructions.count);
  for (int i = 0; i < body->instructions.count; ++i) {
    const Hlo *x = body->instructions.at[i];
    for (int k = 0; k < x->operand_count; ++k) {
      uses[x->operands[k]->position]++;
      if (state_read_by(x->operands[k]) >= 0) reads[state_read_by(x->operands[k])]++;
    }
  }
  bool *is_sequence = ARENA_ARRAY(arena, bool, root->operand_count);
  for (int i = 0; i < root->operand_count; ++i) {
    const Hlo *next = root->operands[i];
    is_sequence[i] = next->opcode == HLO_DYNAMIC_UPDATE_SLICE && uses[next->position] == 1 &&
                     state_read_by(next->operands[0]) == i && reads[i] == 1;
  }
  return is_sequence;
}

static void spread_variations(const HloComputation *body, const Variation *states,
                              Variation *values, int *sizes) {
  for (int i = 0; i < body->instructions.count; ++i) {
    const Hlo *x = body->instructions.at[i];
    const int state = state_read_by(x);
    values[i] = state >= 0 ? states[state] : VARIES_NEVER;
    sizes[i] = 1;
    for (int k = 0; state < 0 && k < x->operand_count; ++k) {
      const int operand = x->operands[k]->position;
      if (values[operand] > values[i]) values[i] = values[operand];
      sizes[i] = (int)min_int(sizes[i] + sizes[operand], MOST_UNSTORED + 1);
    }
    if (x->opcode == HLO_DOT || hlo_is_reduction(x) || sizes[i] > MOST_UNSTORED)
      values[i] = VARIES_FREELY;
  }
}

// A counter is a scalar whose next value needs only counters. All scalars are, until one is shown
// not to be.
static const Variation *find_variations(const HloComputation *body, const bool *is_sequence,
                                        Variation *states, Arena *arena) {
  const Hlo *root = body->root;
  Variation *values = ARENA_ARRAY(arena, Variation, body->instructions.count);
  int *sizes = ARENA_ARRAY(arena, int, body->instructions.count);
  for (int i = 0; i < root->operand_count; ++i) {
    if (hlo_is_loop_invariant(body, i)) continue;
    const bool is_scalar = hlo_element_count(root->operands[i]) == 1 && !is_sequence[i];
    states[i] = is_scalar ? VARIES_WITH_COUNTERS : VARIES_FREELY;
  }
  for (bool changed = true; changed;) {
    spread_variations(body, states, values, sizes);
    changed = false;
    for (int i = 0; i < root->operand_count; ++i) {
      if (values[root->operands[i]->position] <= states[i]) continue;
      states[i] = VARIES_FREELY;
      changed = true;
    }
  }
  return values;
}

static double product_cycles(const Stage *stage, int threads, const BlockCosts *costs) {
  const BlockProduct *p = &stage->product;
  const double weights = (double)p->columns * threads;
  const int streamed = p->terms - p->kept_terms;
  return weights *
         (p->terms / costs->lanes + streamed * (double)sizeof(float) / costs->bytes_per_cycle);
}

static double operations_for_element(const Hlo *x, const Stage *home, const CostModel *model) {
  enum { OPERATIONS_FOR_A_TERM = 4 };  // With its loads.
  if (x->opcode == HLO_DOT || hlo_is_reduction(x)) {
    if (home->kind == STAGE_PRODUCT) return 0;
    return OPERATIONS_FOR_A_TERM *
           (double)ceil_div(terms_of(x), home->is_reduced_by_warps ? WARP : 1);
  }
  if (hlo_opcode_is(x->opcode, HLO_TRANSCENDENTAL)) return (double)model->fusion.transcendental;
  return x->operand_count;
}

// Of one block, for one trip.
static double trip_cycles(const Analysis *a, const CostModel *model) {
  const BlockLoop *loop = a->result;
  const BlockCosts *costs = &model->block;
  double cycles = costs->phase * (loop->stages.at[loop->stages.count - 1]->phase + 1);
  for (int i = 0; i < loop->stages.count; ++i) {
    const Stage *stage = loop->stages.at[i];
    cycles += stage->kind == STAGE_PRODUCT
                  ? product_cycles(stage, loop->threads, costs)
                  : costs->operation * (double)ceil_div(stage->count, loop->threads);
  }
  for (int i = 0; i < a->body->instructions.count; ++i) {
    const Hlo *x = a->body->instructions.at[i];
    const double rounds = a->reads[i] * (double)elements_in_block(a, x) / MOST_THREADS;
    if (rounds > 0)
      cycles += costs->operation * operations_for_element(x, loop->homes[i], model) *
                (rounds > 1 ? rounds : 1);
  }
  return cycles;
}

// Fusion would leave about one kernel for each stage that is not a fetch.
static double trip_cycles_as_launches(const Analysis *a, const CostModel *model) {
  const BlockCosts *costs = &model->block;
  double cycles = 0;
  for (int i = 0; i < a->result->stages.count; ++i) {
    const Stage *stage = a->result->stages.at[i];
    if (stage->kind != STAGE_FETCH) cycles += costs->launch;
    const double flops = (double)hlo_cost(stage->value, sizeof(void *)).flops;
    cycles += flops / costs->lanes / (double)costs->blocks_at_once;
  }
  return cycles;
}

static void estimate(const Analysis *a, const CostModel *model) {
  BlockLoop *loop = a->result;
  const BlockCosts *costs = &model->block;
  const bool is_counted = loop->loop->attributes.number >= 0;
  const double trips = is_counted ? (double)loop->loop->attributes.number : LIKELY_TRIPS;
  double first_bytes = 0;  // The weights and the state that a block starts from.
  for (int i = 0; i < loop->stages.count; ++i) {
    const Stage *stage = loop->stages.at[i];
    if (stage->kind == STAGE_PRODUCT) {
      first_bytes += (double)hlo_array_bytes(&stage->value->operands[1]->shape);
    } else if (stage->kind == STAGE_SEQUENCE) {
      first_bytes += 2 * (double)hlo_array_bytes(&loop->loop->shape.elements[stage->state]) /
                     (double)(stage->pitch == WHOLE ? 1 : loop->rows);
    }
  }
  // Smaller blocks share a multiprocessor.
  const int64_t at_once = costs->blocks_at_once * (MOST_THREADS / loop->threads);
  loop->cycles =
      costs->launch + (double)ceil_div(loop->rows, at_once) *
                          (first_bytes / costs->bytes_per_cycle + trips * trip_cycles(a, model));
  loop->cycles_as_launches =
      trips * (trip_cycles_as_launches(a, model) + (is_counted ? 0 : costs->read_back));
}

// One row, a dimension of the state, or so many that each block has an element for each thread.
static Dims find_row_counts(const Hlo *loop, const Variation *states, const bool *is_sequence) {
  Dims counts = DIMS(1);
  for (int i = 0; i < loop->shape.element_count; ++i) {
    if (states[i] != VARIES_FREELY) continue;
    const Hlo *next = loop->callees[1]->root->operands[i];
    Dims sizes = hlo_dims(is_sequence[i] ? next->operands[1] : next);
    const int64_t elements = dims_product(sizes);
    int64_t run = MOST_THREADS;
    while (elements % run != 0) --run;
    dims_push(&sizes, elements / run);
    for (int d = 0; d < sizes.count && counts.count < MOST_ROW_COUNTS; ++d) {
      if (dims_find(counts, sizes.at[d]) < 0) dims_push(&counts, sizes.at[d]);
    }
  }
  return counts;
}

const BlockLoop *block_loop_choose(const Hlo *loop, Arena *arena) {
  const int64_t trips = loop->attributes.number;
  const int goes_on = state_read_by(loop->callees[0]->root);
  if (trips == 0 || trips > INT32_MAX || (trips < 0 && goes_on < 0) || !has_supported_body(loop))
    return NULL;
  Analysis a = {.arena = arena, .body = loop->callees[1]};
  Variation *states = ARENA_ARRAY(arena, Variation, loop->shape.element_count);
  a.is_sequence = find_sequences(a.body, arena);
  a.variations = find_variations(a.body, a.is_sequence, states, arena);
  if (trips < 0 && (states[goes_on] == VARIES_NEVER || a.is_sequence[goes_on])) return NULL;
  const Dims row_counts = find_row_counts(loop, states, a.is_sequence);
  const BlockLoop *best = NULL;
  for (int i = 0; i < row_counts.count; ++i) {
    a.result = ARENA_NEW(arena, BlockLoop);
    *a.result = (BlockLoop){
        .loop = loop, .goes_on = goes_on, .rows = row_counts.at[i], .variations = states};
    trace_rows(&a);
    choose_stages(&a);
    if (a.result->stages.count == 0 || a.result->rows > INT32_MAX || !divide_block(&a)) continue;
    estimate(&a, device_costs(&CUDA_GPU));
    if (best == NULL || a.result->cycles < best->cycles) best = a.result;
  }
  return best;
}
