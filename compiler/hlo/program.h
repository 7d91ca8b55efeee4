// What one object holds: variables, and the functions that work on them.
#ifndef KILN_COMPILER_HLO_PROGRAM_H_
#define KILN_COMPILER_HLO_PROGRAM_H_

#include "compiler/hlo/function.h"

// A function's code is given its own feeds and then all of the program's variables, whether it uses
// them or not, as runtime/abi.h says.
typedef struct HloProgram {
  VECTOR(HloArgument)
  variables;  // Followed by the state. One is written if any function writes it.
  VECTOR(HloFunction *) functions;  // The first is the default.
} HloProgram;

// Variables of one name become one, which starts as the first function has it. State is never
// shared. Returns null, or what is wrong.
const char *hlo_program_link(Arena *arena, HloFunction *const *functions, int count,
                             HloProgram *program);

int hlo_feed_count(const HloFunction *function);

#endif
