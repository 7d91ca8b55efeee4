// Makes one fusion of instructions that a pass has chosen, ahead of fuse_instructions. That pass
// stores all of such a fusion's operands, so the fusion takes in its own cheap producers here.
#ifndef KILN_COMPILER_PASSES_OUTLINE_H_
#define KILN_COMPILER_PASSES_OUTLINE_H_

#include "compiler/device/device.h"
#include "compiler/hlo/module.h"

// What is known of one computation. It stays true until an instruction is replaced.
typedef struct Outliner {
  Arena *arena;
  const Device *device;
  HloComputation *computation;
  const HloVector *users;
  const Hlo **updaters;
  bool *is_in_epilogue;
  bool takes_only_what_is_free;  // For a kernel that reads its operands many times.
} Outliner;

// Visits the entry and the callees of its control flow. Returns whether any visit changed one.
bool outline_in_module(HloModule *module, const Device *device, bool (*visit)(const Outliner *));

// A fusion whose root is a copy of the latest of the core. The originals stay for their other
// users. No producer that it takes in depends on the core.
Hlo outline_fusion(const Outliner *o, HloVector core);

#endif
