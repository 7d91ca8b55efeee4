// Which of compiler/routines computes an instruction, on one matrix of its batch.
#ifndef KILN_COMPILER_HLO_ROUTINE_H_
#define KILN_COMPILER_HLO_ROUTINE_H_

#include "compiler/hlo/module.h"

typedef struct HloRoutine {
  const char *function;
  int64_t batch;
  int64_t work;  // Elements of scratch.
  const HloShape *results;
  int result_count;
  // As in a Job:
  int64_t rows, columns, width;
  bool is_lower, is_transposed, has_unit_diagonal;
} HloRoutine;

static inline bool hlo_is_linear_algebra(const Hlo *x) {
  return x->opcode == HLO_CHOLESKY || x->opcode == HLO_DECOMPOSE ||
         x->opcode == HLO_TRIANGULAR_SOLVE;
}

// It must be of f32 or f64 and not empty, a Cholesky's factor lower, and a solve from the left.
bool hlo_has_routine(const Hlo *x);
HloRoutine hlo_routine_of(const Hlo *x);

// Runs it in f64, with that much work. The other arrays are one matrix's.
void hlo_run_routine(const Hlo *x, void *const *operands, void *const *results, double *work);

#endif
