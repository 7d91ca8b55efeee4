// Runs an object for any x86-64 as if on an older CPU, by filling in the CPU check that it caches.
// Its code is not touched, so it is what a user gets.
#ifndef KILN_TESTS_CODEGEN_LEVELS_H_
#define KILN_TESTS_CODEGEN_LEVELS_H_

#include <vector>

extern "C" {
#include "compiler/support/file.h"
}

// Those that this CPU runs, in rising order. On another architecture there is only 0.
std::vector<int> HostLevels();

// A copy in the arena. An object with only tiny kernels has no levels, and stays as it is.
Bytes WithLevel(Arena *arena, Bytes object, int level);

#endif
