// One object for every x86-64: heavy kernels are emitted for each level, and a run picks among
// them.
#ifndef KILN_COMPILER_CODEGEN_CPU_LEVELS_H_
#define KILN_COMPILER_CODEGEN_CPU_LEVELS_H_

#include "compiler/codegen/ir.h"

// Level 0 is the target's own CPU.
enum { BF16_LEVEL = 5, LEVEL_COUNT };

// For the levels above 0.
const Device *level_device(int level);
// Such a level is the one before it with VNNI or BF16, so only their products need code for it.
bool level_only_adds_a_multiply(int level);
void level_apply(int level, Value function);
// Gives a function that a kernel calls the kernel's level.
void level_inherit(Value kernel, Value function);

// The local symbol of the i32 in which an object keeps its level. Tests fill it in to force one.
#define CACHED_LEVEL_NAME "cpu.cached_level"

// The highest level that the running CPU and its operating system support, as an i32. It is one
// of the first `count`, which is the same throughout a module.
Value emit_current_level(const Ir *ir, int count);

#endif
