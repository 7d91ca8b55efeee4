// What a program's result_accuracy asks of an approximated function. It is met while importing,
// by computing in a wider type if need be, so no instruction carries it.
#ifndef KILN_COMPILER_HLO_ACCURACY_H_
#define KILN_COMPILER_HLO_ACCURACY_H_

#include "compiler/hlo/builder.h"

typedef enum HloAccuracyMode {
  HLO_DEFAULT_ACCURACY,
  HLO_HIGHEST_ACCURACY,
  HLO_WITHIN_TOLERANCE,
} HloAccuracyMode;

typedef struct HloAccuracy {
  HloAccuracyMode mode;
  double absolute, relative, ulps;  // A result may be off by any one of these.
} HloAccuracy;

// Converts the operands of a function to the type in which it is that accurate, or fails. The
// caller rounds the result back. For a formula of several opcodes, give HLO_OPCODE_COUNT.
void hlo_widen_for_accuracy(HloBuilder *b, HloAccuracy accuracy, HloOpcode opcode,
                            HloVector operands);

#endif
