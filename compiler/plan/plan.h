// A scheduled program as steps over memory: all that a back end needs to emit it.
#ifndef KILN_COMPILER_PLAN_PLAN_H_
#define KILN_COMPILER_PLAN_PLAN_H_

#include "compiler/hlo/program.h"
#include "compiler/select/kernel.h"

// A local belongs to one small loop, and is in registers if it can be.
typedef enum Space { SPACE_ARENA, SPACE_ARGUMENT, SPACE_RESULT, SPACE_CONSTANT, SPACE_LOCAL } Space;

// Where an array is.
typedef struct Place {
  Space space;
  int number;  // Of the argument, result, constant or local.
  int64_t offset;
  int64_t bytes;
} Place;

bool same_place(const Place *a, const Place *b);

typedef enum StepKind {
  STEP_KERNEL,       // inputs: the operands. outputs: the results, then any scratch.
  STEP_COPY,         // One input and one output, which do not overlap.
  STEP_WHILE,        // inputs: the condition's result. sequences: condition, body.
  STEP_CONDITIONAL,  // inputs: the selector. sequences: the branches.
  STEP_SMALL_LOOP,   // sequences: one, of copies into locals, the while, and copies out of them.
} StepKind;

typedef struct Step {
  StepKind kind;
  const Hlo *instruction;  // Whose time it is.
  const Kernel *kernel;
  VECTOR(Place *) inputs;
  VECTOR(Place *) outputs;
  struct Sequence *sequences;
} Step;

static inline int step_sequence_count(const Step *step) {
  if (step->sequences == NULL) return 0;
  return step->kind == STEP_SMALL_LOOP ? 1 : step->instruction->callee_count;
}

typedef struct Sequence {
  const HloComputation *computation;
  VECTOR(Step *) steps;
} Sequence;

// An array that the object file holds.
typedef struct PlannedConstant {
  Hlo *instruction;
  const WeightLayout *layout;  // Null if it is stored as it is.
} PlannedConstant;

int64_t planned_constant_bytes(const PlannedConstant *constant);

// The functions share the constants, and also the arena, since only one of them runs at a time.
typedef struct Plan {
  const HloProgram *program;
  Sequence *functions;  // One for each of the program's.
  VECTOR(PlannedConstant) constants;
  VECTOR(int64_t) local_bytes;
  int64_t arena_bytes;
  int64_t peak_live_bytes;  // No assignment of the same buffers has a smaller arena.
} Plan;

enum { PLAN_ARENA_ALIGNMENT = 64 };

// Each module has been through its device's passes and schedule_module, and is not changed.
Plan *plan_program(const HloProgram *program, const KernelOptions *options, Arena *arena);

#endif
