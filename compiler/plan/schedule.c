// Tries three orders for each computation, and keeps the one with the fewest bytes live at once.
#include "compiler/plan/schedule.h"

#include <stdlib.h>

#include "compiler/hlo/view.h"
#include "compiler/plan/liveness.h"
#include "compiler/plan/reads_first.h"
#include "compiler/support/integer.h"

typedef struct Graph {
  Arena *arena;
  const HloComputation *computation;
  int count;
  HloVector *users;
  int64_t *bytes;  // By position: what the instruction allocates.
} Graph;

typedef struct Ranked {
  int64_t priority;
  int tie_breaker;
  Hlo *instruction;
} Ranked;

static int compare_ranked(const void *left, const void *right) {
  const Ranked *a = left, *b = right;
  if (a->priority != b->priority) return a->priority < b->priority ? -1 : 1;
  return a->tie_breaker - b->tie_breaker;
}

// By position: the most bytes that are live at once on any one path to the instruction.
static int64_t *path_peaks(const Graph *graph) {
  int64_t *peaks = ARENA_ARRAY(graph->arena, int64_t, graph->count);
  for (int i = 0; i < graph->count; i++) {
    const Hlo *x = graph->computation->instructions.at[i];
    int64_t own = graph->bytes[i];
    for (int k = 0; k < x->operand_count; k++) {
      own += graph->bytes[x->operands[k]->position];
      peaks[i] = max_int(peaks[i], peaks[x->operands[k]->position]);
    }
    peaks[i] = max_int(peaks[i], own);
  }
  return peaks;
}

// Finishes each operand before starting the next, beginning with the one that needs the most
// memory beyond what it leaves behind.
static HloVector depth_first_order(const Graph *graph) {
  enum { UNSEEN, OPENED, PLACED };
  const HloComputation *computation = graph->computation;
  const int64_t *peaks = path_peaks(graph);
  char *states = ARENA_ARRAY(graph->arena, char, graph->count);
  HloVector order = {0};
  VECTOR(Ranked) stack = {0};
  VECTOR_PUSH(graph->arena, &stack, (Ranked){.instruction = computation->root});
  for (int i = computation->parameters.count - 1; i >= 0; i--) {
    VECTOR_PUSH(graph->arena, &stack, (Ranked){.instruction = computation->parameters.at[i]});
  }
  while (stack.count > 0) {
    Hlo *x = stack.at[stack.count - 1].instruction;
    if (states[x->position] != UNSEEN) {
      if (states[x->position] == OPENED) VECTOR_PUSH(graph->arena, &order, x);
      states[x->position] = PLACED;
      stack.count--;
      continue;
    }
    states[x->position] = OPENED;
    for (int k = 0; k < x->operand_count; k++) {
      int at = x->operands[k]->position;
      VECTOR_PUSH(graph->arena, &stack, (Ranked){peaks[at] - graph->bytes[at], -k, x->operands[k]});
    }
    qsort(stack.at + stack.count - x->operand_count, (size_t)x->operand_count, sizeof(Ranked),
          compare_ranked);
  }
  return order;
}

// Runs next the ready instruction that frees the most bytes beyond those it allocates.
typedef struct Greedy {
  const Graph *graph;
  VECTOR(Ranked) heap;    // Holds stale entries too, which rank below the current ones.
  int *waiting_operands;  // Distinct operands that are not placed.
  int *waiting_users;
  int64_t *gains;
  bool *is_placed;
  int clock;
} Greedy;

static void offer(Greedy *g, Hlo *x) {
  if (g->waiting_operands[x->position] > 0) return;
  Ranked entry = {g->gains[x->position], g->clock++, x};
  VECTOR_PUSH(g->graph->arena, &g->heap, entry);
  int i = g->heap.count - 1;
  for (; i > 0 && compare_ranked(&g->heap.at[(i - 1) / 2], &entry) < 0; i = (i - 1) / 2) {
    g->heap.at[i] = g->heap.at[(i - 1) / 2];
  }
  g->heap.at[i] = entry;
}

static Hlo *take_best(Greedy *g) {
  Ranked *heap = g->heap.at, last = heap[--g->heap.count];
  Hlo *best = heap[0].instruction;
  int i = 0;
  for (int child = 1; child < g->heap.count; i = child, child = 2 * i + 1) {
    if (child + 1 < g->heap.count && compare_ranked(&heap[child], &heap[child + 1]) < 0) child++;
    if (compare_ranked(&heap[child], &last) <= 0) break;
    heap[i] = heap[child];
  }
  heap[i] = last;
  return best;
}

// The one user that is left gains what the value occupies.
static void credit_last_user(Greedy *g, const Hlo *value) {
  const HloVector *users = &g->graph->users[value->position];
  const Hlo *owner = viewed_value(value);
  for (int i = 0; i < users->count; i++) {
    Hlo *user = users->at[i];
    if (g->is_placed[user->position] || is_alias(user)) continue;
    g->gains[user->position] += g->graph->bytes[owner->position];
    offer(g, user);
  }
}

static void place(Greedy *g, const Hlo *x, const HloVector *distinct_operands) {
  g->is_placed[x->position] = true;
  for (int k = 0; k < distinct_operands->count; k++) {
    const Hlo *operand = distinct_operands->at[k];
    if (--g->waiting_users[operand->position] == 1) credit_last_user(g, operand);
  }
  const HloVector *users = &g->graph->users[x->position];
  if (users->count == 1) credit_last_user(g, x);
  for (int i = users->count - 1; i >= 0; i--) {
    g->waiting_operands[users->at[i]->position]--;
    offer(g, users->at[i]);
  }
}

static HloVector greedy_order(const Graph *graph) {
  Arena *arena = graph->arena;
  Greedy g = {.graph = graph,
              .waiting_operands = ARENA_ARRAY(arena, int, graph->count),
              .waiting_users = ARENA_ARRAY(arena, int, graph->count),
              .gains = ARENA_ARRAY(arena, int64_t, graph->count),
              .is_placed = ARENA_ARRAY(arena, bool, graph->count)};
  HloVector *operands = ARENA_ARRAY(arena, HloVector, graph->count);
  for (int i = graph->count - 1; i >= 0; i--) {
    g.gains[i] = -graph->bytes[i];
    g.waiting_users[i] = graph->users[i].count;
    for (int u = 0; u < graph->users[i].count; u++) {
      int user = graph->users[i].at[u]->position;
      VECTOR_PUSH(arena, &operands[user], graph->computation->instructions.at[i]);
      g.waiting_operands[user]++;
    }
  }
  for (int i = graph->count - 1; i >= 0; i--) offer(&g, graph->computation->instructions.at[i]);
  HloVector order = {0};
  while (g.heap.count > 0) {
    Hlo *x = take_best(&g);
    if (g.is_placed[x->position]) continue;
    place(&g, x, &operands[x->position]);
    VECTOR_PUSH(arena, &order, x);
  }
  return order;
}

static void schedule_computation(HloComputation *computation, int pointer_bytes) {
  Arena *scratch = arena_create();
  hlo_computation_sweep(computation);
  Graph graph = {scratch, computation, computation->instructions.count,
                 hlo_computation_users(computation, scratch),
                 allocated_bytes(scratch, computation, pointer_bytes)};
  HloVector orders[] = {depth_first_order(&graph), computation->instructions, greedy_order(&graph)};
  int best = 0;
  int64_t least = INT64_MAX;
  for (int i = 0; i < COUNT_OF(orders); i++) {
    int64_t peak = liveness_of(scratch, orders[i], graph.bytes).peak_bytes;
    if (peak >= least) continue;
    least = peak;
    best = i;
  }
  hlo_computation_reorder(computation, orders[best]);
  arena_destroy(scratch);
  put_reads_before_updates(computation);
}

static void schedule_with_callees(HloComputation *computation, int pointer_bytes) {
  schedule_computation(computation, pointer_bytes);
  for (int i = 0; i < computation->instructions.count; i++) {
    const Hlo *x = computation->instructions.at[i];
    if (!hlo_is_control_flow(x)) continue;
    for (int k = 0; k < x->callee_count; k++) schedule_with_callees(x->callees[k], pointer_bytes);
  }
}

void schedule_module(HloModule *module, int pointer_bytes) {
  schedule_with_callees(module->entry, pointer_bytes);
}
