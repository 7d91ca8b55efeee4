// Calls one of compiler/routines for each matrix of a batch. A range of tasks works in the scratch
// of its first one.
#include "compiler/codegen/cpu/kernels.h"
#include "compiler/codegen/cpu/routine/translator.h"
#include "compiler/hlo/routine.h"
#include "compiler/support/integer.h"

typedef struct JobWriter {
  const Ir *ir;
  Translator *translator;
  Value job;
} JobWriter;

static void set(const JobWriter *w, const char *member, int element, Value value) {
  translator_set_member(w->translator, w->job, "Job", member, element, value);
}

static Value flag(const Ir *ir, bool value) {
  return LLVMConstInt(ir_int_type(ir, 1), value, false);
}

static Value part_for_matrix(const Ir *ir, Value array, const HloShape *shape, int64_t batch,
                             Value matrix) {
  return ir_offset(ir, array, shape->type,
                   ir_with_int(ir, LLVMMul, matrix, dims_product(shape->dims) / batch));
}

int64_t emit_routine_kernel(const KernelCall *call) {
  const Ir *ir = call->emitter->ir;
  const Hlo *x = call->kernel->body->root;
  const HloRoutine routine = hlo_routine_of(x);
  const HloType real = hlo_type(x->operands[0]);
  JobWriter w = {ir, translator_create(ir, real), NULL};
  w.job = translator_new_struct(w.translator, "Job");
  set(&w, "rows", 0, ir_index(ir, routine.rows));
  set(&w, "columns", 0, ir_index(ir, routine.columns));
  set(&w, "width", 0, ir_index(ir, routine.width));
  set(&w, "is_lower", 0, flag(ir, routine.is_lower));
  set(&w, "is_transposed", 0, flag(ir, routine.is_transposed));
  set(&w, "has_unit_diagonal", 0, flag(ir, routine.has_unit_diagonal));
  if (routine.work > 0) {
    Value first = ir_with_int(ir, LLVMMul, call->tasks.begin, routine.work);
    set(&w, "work", 0, ir_offset(ir, call->outputs[routine.result_count], real, first));
  }

  const int64_t share = call->kernel->as.matrices_in_a_task;
  Value end = ir_at_most(ir, ir_with_int(ir, LLVMMul, call->tasks.end, share), routine.batch);
  const Loop loop =
      ir_begin_loop(ir, ir_with_int(ir, LLVMMul, call->tasks.begin, share), end, ir_index(ir, 1));
  for (int i = 0; i < x->operand_count; ++i) {
    Value array = call->emitter->inputs[x->operands[i]->attributes.number];
    set(&w, "operands", i,
        part_for_matrix(ir, array, &x->operands[i]->shape, routine.batch, loop.counter));
  }
  for (int i = 0; i < routine.result_count; ++i) {
    set(&w, "results", i,
        part_for_matrix(ir, call->outputs[i], &routine.results[i], routine.batch, loop.counter));
  }
  translator_call(w.translator, routine.function, w.job);
  ir_end_loop(ir, loop);
  return ceil_div(routine.batch, share);
}
