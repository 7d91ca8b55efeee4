// What a target triple implies beyond LLVM's own reading of it. Triples here are normalised.
#ifndef KILN_COMPILER_CODEGEN_TRIPLE_H_
#define KILN_COMPILER_CODEGEN_TRIPLE_H_

#include <stdbool.h>

#include "compiler/support/arena.h"

// The pattern is a shell's, such as "arm*-linux*".
bool triple_matches(const char *triple, const char *pattern);

// Gives an Apple system a version if it has none, because its linker wants one.
const char *triple_normalise(Arena *arena, const char *text);

// False for a misspelt system, which LLVM would take for bare metal.
bool triple_has_known_system(Arena *arena, const char *triple);

typedef struct Baseline {
  const char *cpu_name;
  const char *features;
} Baseline;

// What the platform's users take for granted, given the CPU that they named or "".
Baseline triple_baseline(const char *triple, const char *cpu_name);

// It has no operating system. x86 never counts, since its frames leave out part of their stack.
bool triple_is_bare_metal(const char *triple);

// What profiled code reads. runtime/profile/counter.c must read the same.
typedef enum CounterKind {
  COUNTER_NONE,
  COUNTER_CYCLES,
  COUNTER_MONOTONIC_CLOCK,
  COUNTER_OF_PROGRAM,  // kiln_profile_read_counter.
} CounterKind;

CounterKind triple_counter(const char *triple);

#endif
