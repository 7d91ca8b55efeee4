// Which dots and convolutions may multiply fewer bits than their operands' type has.
#ifndef KILN_COMPILER_HLO_PRECISION_H_
#define KILN_COMPILER_HLO_PRECISION_H_

#include "compiler/hlo/module.h"

// Gives that precision to each f32 contraction that has the default one.
void hlo_module_allow_rounding(HloModule *module, HloPrecision precision);

// TF32 has every value of both 16-bit types.
static inline bool hlo_allows_tf32(const Hlo *contraction) {
  return contraction->precision > HLO_DEFAULT_PRECISION;
}

// The 16-bit type in which it may take its operands, or else its own.
HloType hlo_narrowest_factor_type(const Hlo *contraction);

#endif
