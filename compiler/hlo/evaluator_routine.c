// Linear algebra, which is computed in f64 and then rounded.
#include "compiler/hlo/evaluator_internal.h"
#include "compiler/hlo/routine.h"

enum { MOST_ARRAYS = 3 };

static void point_at_matrix(void **to, HloLiteral *const *arrays, int count, int64_t matrix,
                            int64_t batch) {
  for (int i = 0; i < count; ++i) {
    const int64_t bytes = literal_size(arrays[i]) / batch * hlo_type_bytes(arrays[i]->shape.type);
    to[i] = (char *)arrays[i]->data + matrix * bytes;
  }
}

HloLiteral *evaluate_routine(const Hlo *x, HloLiteral *const *operands) {
  const HloRoutine routine = hlo_routine_of(x);
  HloLiteral *inputs[MOST_ARRAYS] = {0}, *outputs[MOST_ARRAYS] = {0};
  for (int i = 0; i < x->operand_count; ++i) inputs[i] = literal_convert(operands[i], HLO_F64);
  for (int i = 0; i < routine.result_count; ++i) {
    const HloShape *shape = &routine.results[i];
    outputs[i] = hlo_literal_new(shape->type == HLO_S32 ? HLO_S32 : HLO_F64, shape->dims);
  }
  double *work = HEAP_ARRAY(double, routine.work);
  for (int64_t matrix = 0; matrix < routine.batch; ++matrix) {
    void *read[MOST_ARRAYS], *written[MOST_ARRAYS];
    point_at_matrix(read, inputs, x->operand_count, matrix, routine.batch);
    point_at_matrix(written, outputs, routine.result_count, matrix, routine.batch);
    hlo_run_routine(x, read, written, work);
  }
  free(work);
  for (int i = 0; i < x->operand_count; ++i) hlo_literal_release(inputs[i]);
  for (int i = 0; i < routine.result_count; ++i) {
    HloLiteral *wide = outputs[i];
    outputs[i] = literal_convert(wide, routine.results[i].type);
    hlo_literal_release(wide);
  }
  return hlo_type(x) == HLO_TUPLE ? hlo_literal_tuple(outputs, routine.result_count) : outputs[0];
}
