// Runs an object for any x86-64 as if on an older CPU, by filling in the CPU check that it caches.
// Its code is not touched, so it is what a user gets.
#ifndef KILN_TESTS_CODEGEN_LEVELS_H_
#define KILN_TESTS_CODEGEN_LEVELS_H_

extern "C" {
#include "compiler/support/file.h"
}

// How many of the baseline, AVX2 and AVX-512 this CPU runs. On another architecture it is 1.
int HostLevelCount();

// A copy in the arena. An object with only tiny kernels has no levels, and stays as it is.
Bytes WithLevel(Arena *arena, Bytes object, int level);

#endif
