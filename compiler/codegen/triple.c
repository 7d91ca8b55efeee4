#include "compiler/codegen/triple.h"

#include <fnmatch.h>
#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <string.h>

#include "compiler/support/text.h"

// The first row that matches counts. A row with a CPU is skipped if the user named one.
static const struct {
  const char *triple;
  Baseline baseline;
} BASELINES[] = {
    {"i686-*", {"pentium4", ""}},
    // These run on every Raspberry Pi.
    {"arm-*hf", {"arm1176jzf-s", ""}},
    {"armv6*hf", {"arm1176jzf-s", ""}},
    {"*v7em-*hf", {"cortex-m4", ""}},
    {"*v8m.main-*hf", {"cortex-m33", ""}},
    {"*v7r-*hf", {"cortex-r4f", ""}},
    {"*v7[emr]*", {NULL, ""}},
    // LLVM counts NEON as optional even for a CPU that it knows by name.
    {"*v7*-linux*", {NULL, "+neon"}},
    {"*v7*-android*", {NULL, "+neon"}},
    {"*v7*-ios*", {NULL, "+neon"}},
    {"*v7*-windows*", {NULL, "+neon"}},
    {"a*64-apple-macos*", {NULL, "+dotprod"}},
    {"riscv*-linux*", {NULL, "+m,+a,+f,+d,+c"}},
    {"wasm*", {"generic", "+simd128"}},
};

// The oldest that Apple's tools still build for. LLVM raises them to the architecture's first.
static const struct {
  const char *system;
  const char *version;
} APPLE_VERSIONS[] = {{"darwin", "17"}, {"ios", "12.0"}, {"macos", "10.13"}, {"macosx", "10.13"}};

// Elsewhere the cycle counter is denied to programs, or reads zero.
static const char *const HAVE_CYCLE_COUNTER[] = {"x86_64*", "amd64*", "i?86-*", "aarch64*",
                                                 "arm64*"};

enum { VENDOR = 1, SYSTEM = 2 };

bool triple_matches(const char *triple, const char *pattern) {
  return fnmatch(pattern, triple, 0) == 0;
}

// The rest of the triple from that part on.
static const char *from_part(const char *triple, int part) {
  for (; part > 0 && *triple; triple++) part -= *triple == '-';
  return triple;
}

static bool part_is(const char *triple, int part, const char *name) {
  const char *text = from_part(triple, part);
  return strcspn(text, "-") == strlen(name) && strncmp(text, name, strlen(name)) == 0;
}

const char *triple_normalise(Arena *arena, const char *text) {
  char *message = LLVMNormalizeTargetTriple(text);
  const char *triple = arena_strdup(arena, message);
  LLVMDisposeMessage(message);
  for (int i = 0; i < COUNT_OF(APPLE_VERSIONS); i++) {
    if (!part_is(triple, SYSTEM, APPLE_VERSIONS[i].system)) continue;
    const char *rest = from_part(triple, SYSTEM) + strlen(APPLE_VERSIONS[i].system);
    return arena_printf(arena, "%.*s%s%s", (int)(rest - triple), triple, APPLE_VERSIONS[i].version,
                        rest);
  }
  return triple;
}

static bool is_blank(const char *triple, int part) {
  return part_is(triple, part, "") || part_is(triple, part, "none") ||
         part_is(triple, part, "unknown");
}

bool triple_has_known_system(Arena *arena, const char *triple) {
  // Normalising leaves an unknown word in the vendor's place, and moves a system on from there.
  if (is_blank(triple, SYSTEM)) return is_blank(triple, VENDOR) || part_is(triple, SYSTEM, "none");
  const char *system = from_part(triple, SYSTEM);
  const char *alone = arena_printf(arena, "x86_64-%.*s", (int)strcspn(system, "-"), system);
  return is_blank(triple_normalise(arena, alone), VENDOR);
}

Baseline triple_baseline(const char *triple, const char *cpu_name) {
  for (int i = 0; i < COUNT_OF(BASELINES); i++) {
    const Baseline *row = &BASELINES[i].baseline;
    if (!triple_matches(triple, BASELINES[i].triple) || (row->cpu_name && *cpu_name)) continue;
    return (Baseline){row->cpu_name ? row->cpu_name : cpu_name, row->features};
  }
  return (Baseline){cpu_name, ""};
}

bool triple_is_bare_metal(const char *triple) {
  static const char *const OTHERS[] = {"wasm*", "*-android*", "x86_64*", "amd64*", "i?86-*"};
  for (int i = 0; i < COUNT_OF(OTHERS); i++) {
    if (triple_matches(triple, OTHERS[i])) return false;
  }
  return is_blank(triple, SYSTEM);
}

CounterKind triple_counter(const char *triple) {
  for (int i = 0; i < COUNT_OF(HAVE_CYCLE_COUNTER); i++) {
    if (triple_matches(triple, HAVE_CYCLE_COUNTER[i])) return COUNTER_CYCLES;
  }
  if (triple_is_bare_metal(triple)) return COUNTER_OF_PROGRAM;
  // Generated code takes a timespec for two longs, which on 32-bit RISC-V it is not.
  const bool is_linux = triple_matches(triple, "*-linux*") || triple_matches(triple, "*-android*");
  return is_linux && !triple_matches(triple, "riscv32*") ? COUNTER_MONOTONIC_CLOCK : COUNTER_NONE;
}
