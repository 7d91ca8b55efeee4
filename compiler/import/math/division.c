#include "compiler/import/math/division.h"

#include "compiler/hlo/formula.h"

// Where division toward zero, which left this remainder, differs from division that rounds down.
static Hlo *rounded_up(HloBuilder *b, Hlo *remainder, Hlo *y) {
  Hlo *signs_differ = hlo_compare(b, HLO_NE, hlo_compare_to(b, HLO_LT, remainder, 0),
                                  hlo_compare_to(b, HLO_LT, y, 0));
  return hlo_and(b, hlo_compare_to(b, HLO_NE, remainder, 0), signs_differ);
}

Hlo *math_floor_div(HloBuilder *b, Hlo *x, Hlo *y) {
  Hlo *quotient = hlo_div(b, x, y);
  HloType type = hlo_type(quotient);
  if (hlo_type_is(type, HLO_KIND_UNSIGNED)) return quotient;
  if (!hlo_type_is(type, HLO_KIND_SIGNED)) return hlo_unary(b, HLO_FLOOR, quotient);
  Hlo *excess = rounded_up(b, hlo_binary(b, HLO_REMAINDER, x, y), y);
  return hlo_sub(b, quotient, hlo_convert(b, excess, type));
}

Hlo *math_floor_mod(HloBuilder *b, Hlo *x, Hlo *y) {
  Hlo *remainder = hlo_binary(b, HLO_REMAINDER, x, y);
  Hlo *wrapped = hlo_add(b, remainder, y);
  return hlo_select(b, rounded_up(b, remainder, y), wrapped, remainder);
}
