// The step that relates a long real signal's transform to the one of half its length. Vectors run
// inwards from both ends of a row, and a task has one stretch of them.
#include "compiler/codegen/cpu/butterflies.h"
#include "compiler/codegen/cpu/fft_tables.h"
#include "compiler/codegen/cpu/kernels.h"
#include "compiler/support/integer.h"

enum { TASK_VECTORS = 256 };

typedef struct Row {
  HloFftStep step;
  ComplexLanes v;
  RootPowers roots;
  Value lane_roots;
  Value from, to;
} Row;

static void emit_pairs(const Row *r, Value k, int count) {
  const ComplexLanes *v = &r->v;
  const Ir *ir = v->ir;
  Value mirror = ir_binary(ir, LLVMSub, ir_index(ir, r->step.half), k);
  ComplexVector low = load_columns(v, complex_offset(v, r->from, k), count);
  ComplexVector high = load_columns(v, complex_offset(v, r->from, mirror), -count);
  ComplexVector root = load_root_power(v, &r->roots, k);
  if (v->count > 1)
    root = complex_multiply(ir, root, load_complex_vector(v, r->lane_roots, ir_index(ir, 0)));
  emit_real_butterfly(ir, r->step.is_inverse, root, &low, &high);
  store_columns(v, complex_offset(v, r->to, k), count, low);
  store_columns(v, complex_offset(v, r->to, mirror), -count, high);
}

static void emit_ends(const Row *r) {
  const ComplexLanes *one = &(ComplexLanes){r->v.ir, r->v.type, 1};
  Value half = ir_index(one->ir, r->step.half);
  ComplexVector low = load_columns(one, r->from, 1), high = {0};
  if (r->step.is_inverse) high = load_columns(one, complex_offset(one, r->from, half), 1);
  emit_real_ends(one->ir, r->step.is_inverse, &low, &high);
  store_columns(one, r->to, 1, low);
  if (!r->step.is_inverse) store_columns(one, complex_offset(one, r->to, half), 1, high);
}

int64_t emit_fft_untangling_kernel(const KernelCall *call) {
  const Ir *ir = call->emitter->ir;
  const HloFftStep step = hlo_fft_step_of(call->kernel->body->root);
  const int64_t pairs = step.half / 2;
  Row r = {.step = step, .v = complex_lanes(ir, step.part_type, pairs)};
  r.roots = root_powers(&r.v, 2 * step.half, pairs + 1);
  r.lane_roots = table_of_lane_powers(&r.v, 2 * step.half, 1, 1);
  const int64_t stretch = (int64_t)TASK_VECTORS * r.v.count, stretches = ceil_div(pairs, stretch);
  const int64_t from_pitch = step.half + step.is_inverse, to_pitch = step.half + !step.is_inverse;
  const int left = (int)(pairs % r.v.count);

  Value needed = needed_units(ir, &call->limits, to_pitch);
  if (needed != NULL) needed = ir_with_int(ir, LLVMMul, needed, stretches);
  const TaskRange range = share_needed_tasks(ir, call->tasks, step.outer * stretches, needed);
  const Loop task = ir_begin_loop(ir, range.begin, range.end, ir_index(ir, 1));
  Value row = ir_with_int(ir, LLVMUDiv, task.counter, stretches);
  r.from =
      complex_offset(&r.v, call->emitter->inputs[0], ir_with_int(ir, LLVMMul, row, from_pitch));
  r.to = complex_offset(&r.v, call->outputs[0], ir_with_int(ir, LLVMMul, row, to_pitch));
  Value one = ir_index(ir, 1);
  Value first = ir_times_plus(ir, ir_with_int(ir, LLVMURem, task.counter, stretches), stretch, one);
  Value end = ir_at_most(ir, ir_with_int(ir, LLVMAdd, first, stretch), pairs - left + 1);
  const Loop k = ir_begin_loop(ir, first, end, ir_index(ir, r.v.count));
  emit_pairs(&r, k.counter, r.v.count);
  ir_end_loop(ir, k);
  LLVMBasicBlockRef after = ir_begin_if(ir, ir_compare_int(ir, LLVMIntEQ, first, one));
  if (left > 0) emit_pairs(&r, ir_index(ir, pairs - left + 1), left);
  emit_ends(&r);
  ir_end_if(ir, after);
  ir_end_loop(ir, task);
  return step.outer * stretches;
}
