#include "compiler/hlo/precision.h"

void hlo_module_allow_rounding(HloModule *module, HloPrecision precision) {
  for (int i = 0; i < module->computations.count; ++i) {
    const HloVector instructions = module->computations.at[i]->instructions;
    for (int k = 0; k < instructions.count; ++k) {
      Hlo *x = instructions.at[k];
      if (x->precision == HLO_DEFAULT_PRECISION && hlo_type(x) == HLO_F32) x->precision = precision;
    }
  }
}

HloType hlo_narrowest_factor_type(const Hlo *contraction) {
  switch (contraction->precision) {
    case HLO_MAY_ROUND_TO_BF16:
    case HLO_HOLDS_BF16:
      return HLO_BF16;
    case HLO_HOLDS_F16:
      return HLO_F16;
    default:
      return hlo_type(contraction);
  }
}
