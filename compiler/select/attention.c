#include "compiler/select/attention.h"

#include <math.h>

#include "compiler/support/integer.h"

enum { LEAST_KEYS_TO_SKIP = 256 };  // With fewer, the tests cost more than they are likely to save.

// How a value depends on the scores.
typedef enum Trend { UNRELATED, RISING, ERRATIC } Trend;

static bool is_splat(const Hlo *x) {
  return x->opcode == HLO_BROADCAST && x->operands[0]->opcode == HLO_CONSTANT;
}

static bool is_positive_splat(const Hlo *x) {
  if (!is_splat(x)) return false;
  const double value = hlo_literal_get_double(x->operands[0]->attributes.literal, 0);
  return value > 0 && isfinite(value);
}

// Whether x never falls as that operand rises, and is not NaN below an operand at which it is not.
static bool rises_with(const Hlo *x, int operand) {
  if (!hlo_type_is(hlo_type(x), HLO_KIND_FLOAT)) return false;
  switch (x->opcode) {
    case HLO_ADD:
    case HLO_CONVERT:
    case HLO_RESHAPE:
    case HLO_TANH:
    case HLO_TRANSPOSE:
    case HLO_MAXIMUM:
      return true;
    case HLO_SELECT:
      return operand > 0;
    case HLO_SUBTRACT:
      return operand == 0;
    case HLO_MULTIPLY:
      return is_positive_splat(x->operands[1 - operand]);
    case HLO_DIVIDE:
      return is_positive_splat(x->operands[1]);
    default:
      return false;
  }
}

static bool has_provable_mask(const Attention *a, const HloComputation *body, Arena *arena) {
  Trend *trends = ARENA_ARRAY(arena, Trend, body->instructions.count);
  trends[a->scores->position] = RISING;
  bool has_mask = false;
  for (int i = a->scores->position + 1; i <= a->logits->position; ++i) {
    const Hlo *x = body->instructions.at[i];
    bool has_array = false;
    for (int k = 0; k < x->operand_count; ++k) {
      const Trend trend = trends[x->operands[k]->position];
      if (trend == UNRELATED) {
        has_array |= !is_splat(x->operands[k]);
      } else {
        trends[i] =
            trends[i] == UNRELATED && trend == RISING && rises_with(x, k) ? RISING : ERRATIC;
      }
    }
    has_mask |= has_array && trends[i] == RISING;
  }
  return has_mask && trends[a->logits->position] == RISING;
}

const Attention *select_attention(const HloComputation *body, const Device *device, Arena *arena) {
  Attention a = {0};
  const Hlo *sums = NULL;
  for (int i = 0; i < body->instructions.count && a.average == NULL; ++i) {
    const Hlo *x = body->instructions.at[i];
    if (x->opcode == HLO_DOT) *(a.scores == NULL ? &a.scores : &sums) = x;
    if (x->opcode == HLO_REDUCE && a.logits == NULL) a.logits = x->operands[0];
    if (x->opcode == HLO_MULTIPLY && x->operands[0] == sums) a.average = x;
  }
  if (a.average == NULL) return NULL;
  a.queries = a.scores->operands[0];
  a.keys = a.scores->operands[1];
  a.values = sums->operands[1];
  const Hlo *terms = sums->operands[0];
  a.zeroes_blind_rows =
      (terms->opcode == HLO_CONVERT ? terms->operands[0] : terms)->opcode == HLO_SELECT;
  a.sizes = (AttentionSizes){hlo_dim(a.keys, 0), hlo_dim(a.queries, 1), hlo_dim(a.keys, 1),
                             hlo_dim(a.keys, 2), hlo_dim(a.values, 2)};
  a.skips_steps = a.sizes.keys >= LEAST_KEYS_TO_SKIP && has_provable_mask(&a, body, arena);
  if (device->kind == DEVICE_GPU) {
    a.gpu = choose_gpu_attention_tile(&a.sizes, &device->gpu);
  } else if (has_many_queries(device, &a.sizes)) {
    a.cpu = choose_cpu_attention_tile(&a.sizes, hlo_type(a.keys), device);
  } else {
    a.few = choose_few_query_tile(&a.sizes, device);
    a.skips_steps = false;
  }
  return arena_copy(arena, &a, sizeof a);
}
