#include "compiler/passes/spread.h"

#include <math.h>

#include "compiler/hlo/evaluator.h"
#include "compiler/passes/patterns.h"

enum { MOST_EXPRESSION_SIZE = 64, MOST_WORK = 8 * HLO_MOST_GROWN_ELEMENTS };

// What a rule folds lives until its pass ends, and scales for blocks are as large as their weights.
enum { MOST_FOLDED_VALUES = 1 << 16 };

static bool is_known(const Hlo *x, int *budget) {
  if (x->opcode == HLO_CONSTANT) return true;
  if (--*budget < 0 || x->opcode == HLO_PARAMETER || hlo_type(x) == HLO_TUPLE) return false;
  int64_t most_elements = HLO_MOST_GROWN_ELEMENTS;
  for (int k = 0; k < x->operand_count; k++) {
    if (!is_known(x->operands[k], budget)) return false;
    if (hlo_element_count(x->operands[k]) > most_elements)
      most_elements = hlo_element_count(x->operands[k]);
  }
  return hlo_element_count(x) <= most_elements && hlo_can_evaluate(x) &&
         hlo_evaluation_work(x) <= MOST_WORK;
}

bool is_constant_expression(const Hlo *x) {
  int budget = MOST_EXPRESSION_SIZE;
  return is_known(x, &budget);
}

HloLiteral *value_of_constants(Arena *arena, const Hlo *x) {
  HloLiteral **operands = ARENA_ARRAY(arena, HloLiteral *, x->operand_count);
  for (int k = 0; k < x->operand_count; k++)
    operands[k] = value_of_constants(arena, x->operands[k]);
  HloLiteral *result = hlo_evaluate_instruction(x, operands);
  for (int k = 0; k < x->operand_count; k++) hlo_literal_release(operands[k]);
  return result;
}

Hlo *evaluated(HloBuilder *b, Hlo *x) {
  if (x->opcode == HLO_CONSTANT || hlo_failed(b)) return x;
  return hlo_constant(b, value_of_constants(b->arena, x));
}

Hlo *folded(HloBuilder *b, Hlo *x) { return is_constant_expression(x) ? evaluated(b, x) : x; }

static Spread folded_spread(HloBuilder *b, Hlo *values, Dims axes) {
  if (hlo_element_count(values) <= MOST_FOLDED_VALUES) values = folded(b, values);
  if (values->opcode != HLO_CONSTANT) return (Spread){values, axes};
  HloLiteral *literal = values->attributes.literal;
  if (axes.count == 0 || !hlo_literal_is_uniform(literal)) return (Spread){values, axes};
  return (Spread){hlo_constant(b, hlo_literal_from(hlo_type(values), NO_DIMS, literal->data)),
                  NO_DIMS};
}

Spread spread_of(HloBuilder *b, Hlo *x) {
  if (x->opcode == HLO_BROADCAST || x->opcode == HLO_RESHAPE || x->opcode == HLO_TRANSPOSE) {
    const Spread moved = spread_moved(spread_of(b, x->operands[0]), x);
    if (moved.values) return moved;
  }
  // A broadcast may have been moved before the dequantise of a bias.
  if (x->opcode == HLO_DEQUANTISE && x->operands[0]->opcode == HLO_BROADCAST) {
    const Spread levels = spread_convert(b, spread_of(b, x->operands[0]), HLO_F32);
    const Spread steps = spread_binary(b, HLO_SUBTRACT, levels, spread_of(b, x->operands[2]));
    return spread_binary(b, HLO_MULTIPLY, steps, spread_of(b, x->operands[1]));
  }
  const Dims axes = non_unit_dimensions(hlo_dims(x));
  return folded_spread(b, hlo_reshape(b, x, dims_select(hlo_dims(x), axes)), axes);
}

Spread scalar_spread(HloBuilder *b, HloType type, double value) {
  return (Spread){hlo_scalar(b, type, value), NO_DIMS};
}

Hlo *spread_over(HloBuilder *b, Spread spread, Dims dims) {
  return hlo_broadcast(b, spread.values, dims, spread.axes);
}

static Hlo *spread_along(HloBuilder *b, Spread spread, Dims axes, Dims sizes) {
  for (int i = 0; i < spread.axes.count; i++)
    spread.axes.at[i] = dims_find(axes, spread.axes.at[i]);
  return spread_over(b, spread, sizes);
}

Spread spread_binary(HloBuilder *b, HloOpcode opcode, Spread x, Spread y) {
  Dims axes = NO_DIMS, sizes = NO_DIMS;
  for (int d = 0; d < HLO_MAX_RANK; d++) {
    const int in_x = dims_find(x.axes, d), in_y = dims_find(y.axes, d);
    if (in_x < 0 && in_y < 0) continue;
    dims_push(&axes, d);
    dims_push(&sizes, in_x >= 0 ? hlo_dim(x.values, in_x) : hlo_dim(y.values, in_y));
  }
  Hlo *left = spread_along(b, x, axes, sizes), *right = spread_along(b, y, axes, sizes);
  return folded_spread(b, hlo_binary(b, opcode, left, right), axes);
}

Spread spread_convert(HloBuilder *b, Spread x, HloType type) {
  return folded_spread(b, hlo_convert(b, x.values, type), x.axes);
}

Spread spread_renumbered(Spread spread, Dims to) {
  spread.axes = dims_select(to, spread.axes);
  for (int i = 0; i < spread.axes.count; i++) {
    if (spread.axes.at[i] <= (i > 0 ? spread.axes.at[i - 1] : -1)) return NO_SPREAD;
  }
  return spread;
}

bool only_moves_elements(const Hlo *x) {
  switch (x->opcode) {
    case HLO_BROADCAST:
    case HLO_DYNAMIC_SLICE:
    case HLO_GATHER:
    case HLO_RESHAPE:
    case HLO_REVERSE:
    case HLO_SLICE:
    case HLO_TRANSPOSE:
      return true;
    default:
      return false;
  }
}

// The dimension of the result whose index is always that of the operand's dimension d, or -1.
static int64_t destination(const Hlo *movement, int d) {
  const Dims from = hlo_dims(movement->operands[0]), to = hlo_dims(movement);
  switch (movement->opcode) {
    case HLO_BROADCAST:
      return movement->dimensions.at[d];
    case HLO_TRANSPOSE:
      return dims_find(movement->dimensions, d);
    case HLO_REVERSE:
      return dims_find(movement->dimensions, d) < 0 ? d : -1;
    case HLO_DYNAMIC_SLICE:
    case HLO_SLICE:
      return from.at[d] == to.at[d] ? d : -1;
    case HLO_RESHAPE:
      for (int e = 0; e < to.count; e++) {
        if (to.at[e] == from.at[d] &&
            dims_product(dims_slice(to, 0, e)) == dims_product(dims_slice(from, 0, d)))
          return e;
      }
      return -1;
    default:
      return -1;
  }
}

Spread spread_moved(Spread spread, const Hlo *movement) {
  Dims to = NO_DIMS;
  for (int d = 0; d < hlo_rank(movement->operands[0]); d++)
    dims_push(&to, destination(movement, d));
  return spread_renumbered(spread, to);
}

Hlo *with_first_operand(HloBuilder *b, const Hlo *x, Hlo *operand) {
  Hlo prototype = *x;
  prototype.shape.type = hlo_type(operand);
  prototype.operands = copy_operands(b, x);
  prototype.operands[0] = operand;
  return hlo_build(b, &prototype);
}

bool spread_is_within(Spread spread, double low, double high) {
  if (!spread.values || spread.values->opcode != HLO_CONSTANT) return false;
  for (int64_t i = 0, count = hlo_element_count(spread.values); i < count; i++) {
    const double value = hlo_literal_get_double(spread.values->attributes.literal, i);
    if (!(value >= low && value <= high)) return false;
  }
  return true;
}

bool spread_is_scalar(Spread spread, double *value) {
  return spread.values && spread.axes.count == 0 && splat_value(spread.values, value);
}

Spread spread_as_levels(HloBuilder *b, Spread spread, HloType type) {
  if (spread.values->opcode == HLO_CONSTANT) {
    const Spread levels = spread_convert(b, spread, type);
    const Spread back = spread_convert(b, levels, hlo_type(spread.values));
    return spread_is_within(spread_binary(b, HLO_SUBTRACT, back, spread), 0, 0) ? levels
                                                                                : NO_SPREAD;
  }
  Hlo *source = spread.values;
  while (source->opcode == HLO_RESHAPE) source = source->operands[0];
  if (source->opcode != HLO_CONVERT || hlo_type(source->operands[0]) != type) return NO_SPREAD;
  return (Spread){hlo_reshape(b, source->operands[0], hlo_dims(spread.values)), spread.axes};
}
