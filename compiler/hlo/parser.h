#ifndef KILN_COMPILER_HLO_PARSER_H_
#define KILN_COMPILER_HLO_PARSER_H_

#include "compiler/hlo/accuracy.h"
#include "compiler/hlo/builder.h"
#include "compiler/hlo/text/scanner.h"

// An instruction with one of XLA's opcodes that this IR lacks.
typedef struct HloForeign {
  const char *opcode;
  const HloShape *shape;
  HloVector operands;
  const Map *computations;  // Those defined so far, by name.
} HloForeign;

// Reads the attributes, and builds the instruction from others. Returns null for an unknown opcode.
typedef Hlo *HloForeignParser(Scanner *s, HloBuilder *b, const HloForeign *instruction);

// The value of result_accuracy: {mode=highest} or {tolerance={atol=0,rtol=0,ulps=2}}.
HloAccuracy hlo_parse_accuracy(Scanner *s);

// Reads and verifies HLO text. On failure reports "path:line:column: cause" and returns null.
// `foreign` may be null.
HloModule *hlo_parse(Arena *arena, const char *path, const char *text, HloForeignParser *foreign,
                     Diagnostics *diagnostics);

#endif
