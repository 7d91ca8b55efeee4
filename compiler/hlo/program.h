// What one object holds: variables, and the functions that work on them.
#ifndef KILN_COMPILER_HLO_PROGRAM_H_
#define KILN_COMPILER_HLO_PROGRAM_H_

#include "compiler/hlo/function.h"

// The first of the feeds that have one buffer.
typedef struct HloSharedFeed {
  int function, feed;
} HloSharedFeed;

// A function's code is given its own feeds and then all of the program's variables, whether it uses
// them or not, as runtime/abi.h says.
typedef struct HloProgram {
  VECTOR(HloArgument)
  variables;  // Followed by the state. One is written if any function writes it.
  VECTOR(HloFunction *) functions;  // The first is the default.
  VECTOR(HloSharedFeed) shared_feeds;
} HloProgram;

// Variables of one name become one, which starts as the first function has it. So does state of
// one identity and origin. Feeds of one name and shape have one buffer if any of them is donated.
// Returns null, or what is wrong.
const char *hlo_program_link(Arena *arena, HloFunction *const *functions, int count,
                             HloProgram *program);

int hlo_feed_count(const HloFunction *function);
// What decides whether it is another function's argument too. "" if nothing does.
const char *hlo_argument_key(const HloArgument *argument);
// The program's variable that a function's argument is, which must not be a feed.
int hlo_variable_position(const HloFunction *function, int argument);

#endif
