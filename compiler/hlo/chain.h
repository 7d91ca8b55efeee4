// Dots and convolutions that run as one kernel, line by line: what fusion and selection must agree
// on. A chain is a fusion whose body holds its stages, each a contraction or the fusion of one with
// its epilogue, and any reshapes between them. The first stage may be a fusion of elementwise work.
//
// A line is a row of an image's pixels, or some rows of a matrix where no stage has a window. Of
// each result but the last, a task keeps only a ring of the lines that the next window spans:
//
//   input -> expand -> [ring of 3 lines] -> depthwise 3x3 -> [1 line] -> project -> result
#ifndef KILN_COMPILER_HLO_CHAIN_H_
#define KILN_COMPILER_HLO_CHAIN_H_

#include "compiler/hlo/module.h"

enum { MOST_CHAIN_STAGES = 4 };

typedef struct HloStage {
  const Hlo *kernel;
  const Hlo *contraction;  // Null for elementwise work.
  int input, weights;      // Of the contraction, among the kernel's operands.
  int64_t columns;
  bool has_window;
  int64_t span, stride;  // Of the window, in lines of the input.
  // These describe the result, once the chain is cut. The last stage has no ring.
  int64_t lines, rows_in_a_line, line_bytes;
  int64_t ring_offset;  // In a task's scratch.
} HloStage;

typedef struct HloChain {
  HloStage stages[MOST_CHAIN_STAGES];
  int count;
  // A task is a band of the last stage's lines. Their number does not depend on the threads.
  int64_t tasks, task_bytes;
  int64_t unstored_bytes;  // Of the results between stages.
} HloChain;

// Returns false if the instruction cannot be a stage.
bool hlo_describe_stage(const Hlo *kernel, HloStage *stage);

// What the stage's contraction reads, before any reshapes.
const Hlo *hlo_stage_source(const HloStage *stage);

// Whether the stage can take its input from a ring: nothing but its contraction reads that.
bool hlo_stage_can_follow(const HloStage *stage);

// Chooses lines and tasks for the stages. Returns false if they cannot be cut into lines that are
// long enough for tiles, and so short that the rings are much smaller than the results.
bool hlo_cut_chain(HloChain *chain);

// Returns false if the body is not a chain's.
bool hlo_describe_chain(const HloComputation *body, HloChain *chain);

#endif
