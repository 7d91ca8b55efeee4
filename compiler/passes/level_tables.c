#include "compiler/passes/level_tables.h"

#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/passes/dequantised.h"
#include "compiler/passes/patterns.h"

enum { ENTRIES = 256, MOST_STEPS = 128, WEIGHT_BITS = 30 };

typedef struct Tabulation {
  Hlo *argument;
  int count;
  struct {
    const Hlo *of;
    Hlo *entries;
  } steps[MOST_STEPS];
} Tabulation;

static Hlo *tabulate(HloBuilder *b, Tabulation *t, Hlo *x);

// An entry's place is its level's bits.
static Hlo *new_entries(HloBuilder *b, Tabulation *t, Hlo *x) {
  double value;
  if (!hlo_opcode_is(x->opcode, HLO_ELEMENTWISE)) {
    const Spread constant = spread_of(b, x);
    if (spread_is_scalar(constant, &value)) return spread_over(b, constant, DIMS(ENTRIES));
  }
  if (is_byte_array(x)) {
    if (t->argument) return NULL;
    t->argument = x;
    return hlo_convert(b, hlo_iota(b, HLO_S32, DIMS(ENTRIES), 0), hlo_type(x));
  }
  if (!hlo_opcode_is(x->opcode, HLO_ELEMENTWISE)) return NULL;
  Hlo prototype = *x;
  prototype.shape.dims = DIMS(ENTRIES);
  prototype.operands = copy_operands(b, x);
  for (int k = 0; k < x->operand_count; k++) {
    prototype.operands[k] = tabulate(b, t, x->operands[k]);
    if (!prototype.operands[k]) return NULL;
  }
  return folded(b, hlo_build(b, &prototype));
}

// The value of x for each level of the argument, or null.
static Hlo *tabulate(HloBuilder *b, Tabulation *t, Hlo *x) {
  for (int i = 0; i < t->count; i++) {
    if (t->steps[i].of == x) return t->steps[i].entries;
  }
  if (t->count == MOST_STEPS) return NULL;
  const int step = t->count++;
  t->steps[step].of = x;
  return t->steps[step].entries = new_entries(b, t, x);
}

static Hlo *look_up(HloBuilder *b, Hlo *table, Hlo *bytes) {
  return hlo_take(b, table, hlo_convert(b, hlo_convert(b, bytes, HLO_U8), HLO_S32), 0);
}

Hlo *levels_by_table(HloBuilder *b, Hlo *x, NnAffine affine, NnLevelRange range) {
  Tabulation t = {.argument = NULL};
  Hlo *values = tabulate(b, &t, x);
  if (!values || !t.argument) return NULL;
  Hlo *scale = hlo_like(b, values, affine.scale), *zero = hlo_like(b, values, affine.zero_point);
  Hlo *table =
      hlo_binary_int(b, HLO_MAXIMUM, hlo_quantise(b, values, scale, zero, affine.type), range.low);
  return look_up(b, folded(b, hlo_binary_int(b, HLO_MINIMUM, table, range.high)), t.argument);
}

// The reduce of `of` that x spreads back over it, or null. If `is_inverted`, x spreads 1 over that.
static const Hlo *spread_reduction(HloBuilder *b, Hlo *x, const Hlo *of, HloOpcode opcode,
                                   bool is_inverted) {
  const Spread spread = spread_of(b, x);
  Hlo *reduce = without_reshapes(spread.values);
  if (is_inverted) {
    if (reduce->opcode != HLO_DIVIDE || !spread_is_within(spread_of(b, reduce->operands[0]), 1, 1))
      return NULL;
    reduce = without_reshapes(reduce->operands[1]);
  }
  HloOpcode actual;
  if (reduce->opcode != HLO_REDUCE || reduce->operands[0] != of ||
      !hlo_is_simple_reducer(reduce->callees[0], &actual) || actual != opcode)
    return NULL;
  Dims rows = hlo_dims(of);
  for (int i = 0; i < reduce->dimensions.count; i++) rows.at[reduce->dimensions.at[i]] = 1;
  return dims_equal(spread.axes, non_unit_dimensions(rows)) ? reduce : NULL;
}

// Each exponential is looked up by its level's distance from the greatest. A row's sum is divided
// into the mantissa that scales it.
Hlo *levels_of_softmax(HloBuilder *b, Hlo *x, NnAffine affine, NnLevelRange range) {
  if ((x->opcode != HLO_MULTIPLY && x->opcode != HLO_DIVIDE) || x->operands[0]->opcode != HLO_EXP)
    return NULL;
  const Hlo *difference = x->operands[0]->operands[0];
  const Hlo *sum =
      spread_reduction(b, x->operands[1], x->operands[0], HLO_ADD, x->opcode == HLO_MULTIPLY);
  Dequantised logits, greatest;
  NnAffine input, same;
  if (!sum || !reduces_by(b, sum, HLO_ADD) || difference->opcode != HLO_SUBTRACT ||
      !match_bytes(b, difference->operands[0], &logits, &input) ||
      !match_bytes(b, difference->operands[1], &greatest, &same) || !is_same_affine(input, same)) {
    return NULL;
  }
  const Hlo *maximum = spread_reduction(b, greatest.levels, logits.levels, HLO_MAXIMUM, false);
  const NnMultiplier gain = nn_multiplier(1.0 / affine.scale);
  // The weights' rounding, over a whole row, must stay below a quarter of a step.
  const double length = (double)dims_product(dims_select(hlo_dims(x), sum->dimensions));
  if (!maximum || !dims_equal(maximum->dimensions, sum->dimensions) || affine.scale > 1 ||
      length / affine.scale > ldexp(1, WEIGHT_BITS - 1))
    return NULL;

  int32_t table[ENTRIES];
  for (int i = 0; i < ENTRIES; i++)
    table[i] = (int32_t)lround(ldexp(exp(-i * (double)input.scale), WEIGHT_BITS));
  Hlo *weights = look_up(b, hlo_constant(b, hlo_literal_from(HLO_S32, DIMS(ENTRIES), table)),
                         hlo_sub(b, greatest.levels, logits.levels));
  Hlo *totals = hlo_reduce_with(b, HLO_ADD, hlo_convert(b, weights, HLO_S64), sum->dimensions);
  Hlo *mantissas =
      hlo_div(b, hlo_scalar_int(b, HLO_S64, (int64_t)gain.mantissa << WEIGHT_BITS), totals);
  mantissas = hlo_broadcast(b, hlo_convert(b, mantissas, HLO_S32), hlo_dims(x),
                            dims_complement(hlo_rank(x), sum->dimensions));
  Hlo *steps = hlo_ternary(b, HLO_RESCALE_ONCE, weights, mantissas,
                           hlo_scalar_int(b, HLO_S32, gain.exponent - WEIGHT_BITS));
  return nn_store_levels_in(b, steps, affine, range);
}
