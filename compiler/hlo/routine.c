#include "compiler/hlo/routine.h"

#include "compiler/routines/routines.h"

typedef struct Entry {
  const char *function;
  void (*run)(const Job *);
  Index (*work)(const Job *);
} Entry;

#define ENTRY(name) ((Entry){"run_" #name, run_##name, name##_work})

static Entry entry_of(const Hlo *x) {
  if (x->opcode == HLO_CHOLESKY) return ENTRY(cholesky);
  if (x->opcode == HLO_TRIANGULAR_SOLVE) return ENTRY(triangular_solve);
  switch (x->attributes.decomposition) {
    case HLO_LU:
      return ENTRY(lu);
    case HLO_QR:
      return ENTRY(qr);
    case HLO_QR_PRODUCT:
      return ENTRY(qr_product);
    case HLO_EIGENVALUES:
    case HLO_EIGH:
      return ENTRY(eigh);
    default:
      return ENTRY(svd);
  }
}

bool hlo_has_routine(const Hlo *x) {
  if (!hlo_is_linear_algebra(x)) return false;
  for (int i = 0; i < x->operand_count; ++i) {
    const Hlo *operand = x->operands[i];
    if ((hlo_type(operand) != HLO_F32 && hlo_type(operand) != HLO_F64) ||
        hlo_element_count(operand) == 0)
      return false;
  }
  if (x->opcode == HLO_CHOLESKY) return x->attributes.triangular.lower;
  return x->opcode == HLO_DECOMPOSE || x->attributes.triangular.left_side;
}

static Job job_of(const Hlo *x) {
  Job job = {.rows = hlo_dim(x->operands[0], -2), .columns = hlo_dim(x->operands[0], -1)};
  if (x->operand_count > 1) {
    job.width = hlo_dim(x->operands[1], -1);
  } else if (hlo_type(x) == HLO_TUPLE) {
    const Dims second = x->shape.elements[1].dims;
    job.width = second.at[second.count - 1];
  }
  if (x->opcode == HLO_TRIANGULAR_SOLVE) {
    job.is_lower = x->attributes.triangular.lower;
    job.is_transposed = x->attributes.triangular.transpose_a != HLO_NO_TRANSPOSE;
    job.has_unit_diagonal = x->attributes.triangular.unit_diagonal;
  }
  return job;
}

HloRoutine hlo_routine_of(const Hlo *x) {
  const Job job = job_of(x);
  const Entry entry = entry_of(x);
  const bool is_tuple = hlo_type(x) == HLO_TUPLE;
  return (HloRoutine){.function = entry.function,
                      .batch = hlo_element_count(x->operands[0]) / (job.rows * job.columns),
                      .work = entry.work(&job),
                      .results = is_tuple ? x->shape.elements : &x->shape,
                      .result_count = is_tuple ? x->shape.element_count : 1,
                      .rows = job.rows,
                      .columns = job.columns,
                      .width = job.width,
                      .is_lower = job.is_lower,
                      .is_transposed = job.is_transposed,
                      .has_unit_diagonal = job.has_unit_diagonal};
}

void hlo_run_routine(const Hlo *x, void *const *operands, void *const *results, double *work) {
  Job job = job_of(x);
  job.work = work;
  for (int i = 0; i < x->operand_count; ++i) job.operands[i] = operands[i];
  for (int i = 0; i < hlo_routine_of(x).result_count; ++i) job.results[i] = results[i];
  entry_of(x).run(&job);
}
