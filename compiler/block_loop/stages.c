// Decides which values a block keeps, and in which phase it computes them.
#include <stdlib.h>

#include "compiler/block_loop/analysis.h"
#include "compiler/hlo/view.h"
#include "compiler/support/integer.h"

enum {
  MOST_COPIES = 8,                  // Of an expression's code.
  MOST_FETCHED = 4 * MOST_THREADS,  // Each waits in a register.
  LEAST_PRODUCT_WEIGHTS = 64,
  MOST_PRODUCT_COLUMNS = 16 * MOST_THREADS,
};

// How the stages read a value. Elementwise users that are read at one index share its code.
typedef struct Demand {
  const void *index;  // Stands for that index, if there is only one.
  int64_t copies;
  bool is_vector;  // Of a product.
} Demand;

static Stage *add_stage(const Analysis *a, StageKind kind, const Hlo *value, int64_t pitch) {
  Stage *stage = ARENA_NEW(a->arena, Stage);
  *stage = (Stage){.kind = kind,
                   .value = value,
                   .pitch = pitch,
                   .count = hlo_element_count(value) / (pitch == WHOLE ? 1 : a->result->rows)};
  VECTOR_PUSH(a->arena, &a->result->stages, stage);
  return stage;
}

static void add_demand(const Analysis *a, Demand *demands, const Hlo *x, const void *index,
                       int64_t copies, double reads) {
  Demand *demand = &demands[x->position];
  if (demand->copies > 0 && index != NULL && demand->index == index) return;
  demand->index = demand->copies == 0 ? index : NULL;
  demand->copies = min_int(demand->copies + copies, MOST_COPIES + 1);
  a->reads[x->position] += reads;
}

static void add_states(const Analysis *a, Demand *demands) {
  BlockLoop *result = a->result;
  for (int i = 0; i < a->body->root->operand_count; ++i) {
    if (result->variations[i] == VARIES_NEVER) continue;
    const Hlo *next = a->body->root->operands[i];
    const int64_t pitch = a->state_pitches[i];
    Stage *stage = NULL;
    if (a->is_sequence[i]) {
      const Hlo *update = next->operands[1];
      stage = add_stage(a, STAGE_SEQUENCE, update,
                        carry_pitch(a, next, pitch, update, dims_range(0, hlo_rank(next))));
      stage->sequence_pitch = pitch;
      for (int k = 2; k < next->operand_count; ++k)
        add_demand(a, demands, next->operands[k], NULL, 1, 1);
    } else {
      stage = add_stage(a, STAGE_STATE, next, pitch);
      if (a->variations[next->position] == VARIES_FREELY && state_read_by(next) < 0 &&
          a->pitches[next->position] == pitch && result->homes[next->position] == NULL) {
        result->homes[next->position] = stage;
      }
    }
    add_demand(a, demands, stage->value, NULL, 1, 1);
    stage->state = i;
    result->states[i] = stage;
  }
}

// The row by which a dot multiplies weights that any thread can read, if it is such a dot.
static const Hlo *vector_of_product(const Analysis *a, const Hlo *dot) {
  const Hlo *vector = dot->operands[0], *weights = dot->operands[1];
  const int64_t depth = terms_of(dot);
  if (hlo_type(dot) != HLO_F32 || hlo_type_widened(hlo_type(vector)) != HLO_F32 ||
      hlo_rank(dot) != 2 || a->variations[weights->position] == VARIES_FREELY ||
      a->pitches[weights->position] != WHOLE ||
      hlo_element_count(weights) < LEAST_PRODUCT_WEIGHTS ||
      hlo_dim(dot, 1) > MOST_PRODUCT_COLUMNS || elements_in_block(a, vector) != depth ||
      elements_in_block(a, dot) != hlo_dim(dot, 1)) {
    return NULL;
  }
  while (vector->opcode == HLO_RESHAPE &&
         a->pitches[vector->operands[0]->position] == a->pitches[vector->position]) {
    vector = vector->operands[0];
  }
  const int state = state_read_by(vector);
  const bool has_other_cut = state >= 0 && a->result->states[state] != NULL &&
                             a->state_pitches[state] != a->pitches[vector->position];
  return has_other_cut ? NULL : vector;
}

static bool only_moves(const Hlo *x) {
  return x->opcode == HLO_BROADCAST || x->opcode == HLO_RESHAPE || x->opcode == HLO_SLICE ||
         x->opcode == HLO_TRANSPOSE || x->opcode == HLO_REVERSE || x->opcode == HLO_DYNAMIC_SLICE;
}

// By position: whether computing the value takes a transcendental that nothing must store.
static const bool *find_costly(const Analysis *a) {
  bool *is_costly = ARENA_ARRAY(a->arena, bool, a->body->instructions.count);
  for (int i = 0; i < a->body->instructions.count; ++i) {
    const Hlo *x = a->body->instructions.at[i];
    if (x->opcode == HLO_DOT || hlo_is_reduction(x) || a->result->homes[i] != NULL) continue;
    is_costly[i] = hlo_opcode_is(x->opcode, HLO_TRANSCENDENTAL);
    for (int k = 0; k < x->operand_count; ++k) is_costly[i] |= is_costly[x->operands[k]->position];
  }
  return is_costly;
}

static Stage *stage_for(const Analysis *a, const Hlo *x, const Demand *demand, bool is_costly) {
  const int64_t pitch = a->pitches[x->position];
  const Variation variation = a->variations[x->position];
  if (variation == VARIES_WITH_COUNTERS && elements_in_block(a, x) <= MOST_FETCHED &&
      (x->opcode == HLO_DYNAMIC_SLICE || x->opcode == HLO_GATHER)) {
    return add_stage(a, STAGE_FETCH, x, pitch);
  }
  const bool is_repeated =
      demand->copies > MOST_COPIES || (is_costly && a->reads[x->position] > 1.5);
  if (demand->is_vector || x->opcode == HLO_DOT || hlo_is_reduction(x) ||
      (variation == VARIES_FREELY && is_repeated && !only_moves(x) && state_read_by(x) < 0)) {
    return add_stage(a, STAGE_TEMPORARY, x, pitch);
  }
  return NULL;
}

// How often one computation of x's elements reads each of its operand's. What other threads repeat
// at the same time, as for a broadcast, costs nothing.
static double reads_of_operand(const Analysis *a, const Hlo *x, const Hlo *operand) {
  if ((x->opcode == HLO_DOT || hlo_is_reduction(x)) && hlo_rank(operand) > 0) {
    const Stage *home = a->result->homes[x->position];
    return (double)ceil_div(terms_of(x), home->is_reduced_by_warps ? WARP : 1) *
           (double)max_int(home->count, MOST_THREADS) / (double)elements_in_block(a, operand);
  }
  const double share = (double)hlo_element_count(x) / (double)hlo_element_count(operand);
  return share > 1 ? 1 : share;
}

// A product keeps its order, as everywhere, and a long sum its runs.
static bool suits_warps(const Hlo *x) {
  enum { LEAST_TERMS = 16, MOST_TERMS = 1 << 14 };
  HloOpcode opcode = HLO_OPCODE_COUNT;
  return x->opcode == HLO_REDUCE && hlo_is_simple_reducer(x->callees[0], &opcode) &&
         !hlo_multiplies_floats(x->callees[0]) && terms_of(x) >= LEAST_TERMS &&
         terms_of(x) <= MOST_TERMS;
}

static void pass_demand_on(const Analysis *a, Demand *demands, const Hlo *x) {
  Stage *home = a->result->homes[x->position];
  Demand demand = demands[x->position];
  if (home != NULL) {
    demand = (Demand){.copies = 1};
    a->reads[x->position] = 1;
    home->is_reduced_by_warps |= home->count == 1 && suits_warps(x);
  }
  if (state_read_by(x) >= 0 || (home != NULL && home->kind == STAGE_FETCH)) return;
  const Hlo *vector = x->opcode == HLO_DOT && home != NULL ? vector_of_product(a, x) : NULL;
  if (vector != NULL) {
    if (home->kind == STAGE_STATE) home = add_stage(a, STAGE_PRODUCT, x, home->pitch);
    home->kind = STAGE_PRODUCT;
    home->product.vector = vector;
    a->result->homes[x->position] = home;
    add_demand(a, demands, vector, NULL, 1, 1);
    demands[vector->position].is_vector = true;
    if (vector->opcode == HLO_DOT)
      home->product.copy = add_stage(a, STAGE_TEMPORARY, vector, a->pitches[vector->position]);
    return;
  }
  const void *index = demand.index != NULL ? demand.index : x;
  for (int k = 0; k < x->operand_count; ++k) {
    add_demand(a, demands, x->operands[k], hlo_opcode_is(x->opcode, HLO_ELEMENTWISE) ? index : NULL,
               demand.copies, a->reads[x->position] * reads_of_operand(a, x, x->operands[k]));
  }
}

// The first phases in which a value can be read: by the thread whose element it is, and by any.
typedef struct Readiness {
  int own, any;
} Readiness;

static int first_phase(const Analysis *a, const Readiness *ready, const Hlo *x, int64_t pitch) {
  return a->pitches[x->position] == pitch ? ready[x->position].own : ready[x->position].any;
}

static Readiness readiness_of(const Analysis *a, const Readiness *ready, const Hlo *x) {
  Stage *home = a->result->homes[x->position];
  if (home != NULL && home->kind == STAGE_STATE && state_read_by(x) >= 0) return (Readiness){0};
  if (home != NULL && home->kind == STAGE_PRODUCT) {
    const Readiness vector = ready[home->product.vector->position];
    home->phase = home->product.copy != NULL ? vector.own + 1 : vector.any;
    return (Readiness){home->phase + 1, home->phase + 1};
  }
  Readiness result = {0};
  for (int k = 0; k < x->operand_count && (home == NULL || home->kind != STAGE_FETCH); ++k) {
    const Hlo *operand = x->operands[k];
    result.any = (int)max_int(result.any, ready[operand->position].any);
    result.own = (int)max_int(result.own, first_phase(a, ready, operand, a->pitches[x->position]));
  }
  if (!hlo_keeps_positions(x)) result.own = result.any;
  if (home == NULL) return result;
  home->phase = result.own;
  return (Readiness){home->phase, home->phase + (home->count > 1)};
}

// In a phase, registers come first. Arrays that are equally large then share their loop.
typedef struct Ranked {
  int64_t keys[4];
  Stage *stage;
} Ranked;

static int by_keys(const void *x, const void *y) {
  const int64_t *a = ((const Ranked *)x)->keys, *b = ((const Ranked *)y)->keys;
  int k = 0;
  while (k < 3 && a[k] == b[k]) ++k;
  return (a[k] > b[k]) - (a[k] < b[k]);
}

static void order_stages(const Analysis *a) {
  BlockLoop *result = a->result;
  const int count = a->body->instructions.count;
  Readiness *ready = ARENA_ARRAY(a->arena, Readiness, count);
  for (int i = 0; i < count; ++i) ready[i] = readiness_of(a, ready, a->body->instructions.at[i]);
  Ranked *ranked = ARENA_ARRAY(a->arena, Ranked, result->stages.count);
  for (int i = 0; i < result->stages.count; ++i) {
    Stage *stage = result->stages.at[i];
    int64_t position = stage->value->position;
    if (result->homes[position] != stage) {
      stage->phase = first_phase(a, ready, stage->value, stage->pitch);
      position = count + stage->state;
    }
    const Hlo *next = a->body->root->operands[stage->state];
    for (int k = 2; stage->kind == STAGE_SEQUENCE && k < next->operand_count; ++k)
      stage->phase = (int)max_int(stage->phase, ready[next->operands[k]->position].any);
    ranked[i] = (Ranked){{stage->phase, stage->kind != STAGE_FETCH,
                          stage->kind == STAGE_PRODUCT ? INT64_MAX : stage->count, position},
                         stage};
  }
  qsort(ranked, (size_t)result->stages.count, sizeof *ranked, by_keys);
  for (int i = 0; i < result->stages.count; ++i) result->stages.at[i] = ranked[i].stage;
}

void choose_stages(Analysis *a) {
  BlockLoop *result = a->result;
  const int count = a->body->instructions.count;
  a->reads = ARENA_ARRAY(a->arena, double, count);
  result->homes = ARENA_ARRAY(a->arena, Stage *, count);
  result->states = ARENA_ARRAY(a->arena, Stage *, a->body->root->operand_count);
  Demand *demands = ARENA_ARRAY(a->arena, Demand, count);
  add_states(a, demands);
  const bool *is_costly = find_costly(a);
  for (int i = count - 1; i >= 0; --i) {
    const Hlo *x = a->body->instructions.at[i];
    if (demands[i].copies == 0) continue;
    if (state_read_by(x) >= 0) result->homes[i] = result->states[state_read_by(x)];
    if (result->homes[i] == NULL) result->homes[i] = stage_for(a, x, &demands[i], is_costly[i]);
    pass_demand_on(a, demands, x);
  }
  order_stages(a);
}
