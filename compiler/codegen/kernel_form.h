// Steps that are alike share their code.
#ifndef KILN_COMPILER_CODEGEN_KERNEL_FORM_H_
#define KILN_COMPILER_CODEGEN_KERNEL_FORM_H_

#include "compiler/plan/plan.h"

typedef struct KernelForm {
  const Step *step;  // The first that has it.
  // For each input and output, its parameter: an input that is overwritten shares the result's.
  // The outputs come first.
  const int *parameters;
  const int *alignments;  // Of each input and output, in bytes.
  int buffer_count;
  void *code;  // The back end's, and null at first.
  struct KernelForm *next_with_hash;
} KernelForm;

// Adds it to `known`, in that map's arena, if it is new. Forms differ by their buffers' alignments,
// up to `most_alignment`, which the start of every space and constant must have.
KernelForm *kernel_form_of(Map *known, const Step *step, int most_alignment);

// The inputs, and then the outputs.
static inline int step_place_count(const Step *step) {
  return step->inputs.count + step->outputs.count;
}

static inline const Place *step_place(const Step *step, int i) {
  return i < step->inputs.count ? step->inputs.at[i] : step->outputs.at[i - step->inputs.count];
}

#endif
