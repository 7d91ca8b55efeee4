// A step of a Fourier transform, as hlo/fft_step.h defines it. A task takes one vector of columns
// through the whole length: it turns them into a block if need be, runs fft_block.h's passes, and
// turns them back.
#include "compiler/codegen/cpu/butterflies.h"
#include "compiler/codegen/cpu/fft_block.h"
#include "compiler/codegen/cpu/kernels.h"
#include "compiler/support/integer.h"

// `count` numbers of each row, from that part on.
static void turn_points(const FftBlock *b, bool is_result, Value first_part, int count) {
  const ComplexLanes *v = &b->v;
  const Ir *ir = v->ir;
  const ComplexRows rows = {ir_offset(ir, is_result ? b->to : b->from, v->type, first_part),
                            fft_row_parts(b, is_result), b->width};
  Value first = ir_with_int(ir, LLVMLShr, first_part, 1);
  ComplexVector points[MOST_COMPLEX_LANES];
  if (!is_result) load_rows(v, rows, points, count);
  for (int i = 0; i < count; ++i) {
    if (is_result) {
      points[i] = load_fft_result(b, ir_with_int(ir, LLVMAdd, first, i));
    } else if (!b->step.is_odd_signal) {
      store_complex_vector(v, b->points, ir_with_int(ir, LLVMAdd, first, i), points[i]);
    } else {  // The two parts are two samples, and the first pass ignores their imaginary parts.
      const Value samples[] = {points[i].real, points[i].imag};
      for (int j = 0; j < 2; ++j) {
        store_complex_vector(v, b->points, ir_with_int(ir, LLVMAdd, first_part, 2 * i + j),
                             (ComplexVector){samples[j], LLVMGetPoison(LLVMTypeOf(samples[j]))});
      }
    }
  }
  if (is_result) store_rows(v, rows, points, count);
}

static void emit_turn(const FftBlock *b, int is_result) {
  const Ir *ir = b->v.ir;
  const int64_t parts = fft_row_parts(b, is_result);
  const int each = 2 * turned_points(&b->v), left = (int)(parts % each);
  const Loop loop =
      ir_begin_loop(ir, ir_index(ir, 0), ir_index(ir, parts - left), ir_index(ir, each));
  turn_points(b, is_result, loop.counter, each / 2);
  ir_end_loop(ir, loop);
  if (left >= 2) turn_points(b, is_result, ir_index(ir, parts - left), left / 2);
  if (left % 2 != 0) turn_points(b, is_result, ir_index(ir, parts - 2), 1);
}

// What touches the arrays has code of its own for a last vector that is not full.
static void emit_at_each_width(FftBlock b, Value is_last, void (*emit)(const FftBlock *, int),
                               int argument) {
  const Ir *ir = b.v.ir;
  const int widths[] = {b.columns >= b.v.count ? b.v.count : 0, (int)(b.columns % b.v.count)};
  if (widths[0] == 0 || widths[1] == 0) {
    b.width = widths[0] + widths[1];
    emit(&b, argument);
    return;
  }
  for (int is_ragged = 0; is_ragged < 2; ++is_ragged) {
    LLVMBasicBlockRef after =
        ir_begin_if(ir, is_ragged ? is_last : LLVMBuildNot(ir->builder, is_last, ""));
    b.width = widths[is_ragged];
    emit(&b, argument);
    ir_end_if(ir, after);
  }
}

// Tangles the points before an inverse transform, or untangles the results of a forward one.
static void emit_real_pass(const FftBlock *b) {
  const Ir *ir = b->v.ir;
  const int64_t half = b->step.half;
  const bool is_inverse = b->step.is_inverse;
  Value places[] = {ir_index(ir, 0), ir_index(ir, half)};
  ComplexVector x[2] = {0};
  for (int i = 0; i <= is_inverse; ++i) x[i] = load_complex_vector(&b->v, b->points, places[i]);
  emit_real_ends(ir, is_inverse, &x[0], &x[1]);
  for (int i = 0; i < 2; ++i) store_complex_vector(&b->v, b->points, places[i], x[i]);

  const RootPowers roots = root_powers(&b->v, 2 * half, half / 2 + 1);
  const Loop k = ir_begin_loop(ir, ir_index(ir, 1), ir_index(ir, half / 2 + 1), ir_index(ir, 1));
  for (int i = 0; i < 2; ++i) {
    Value point = i == 0 ? k.counter : ir_binary(ir, LLVMSub, ir_index(ir, half), k.counter);
    places[i] = is_inverse ? point : fft_result_place(b, point);
    x[i] = load_complex_vector(&b->v, b->points, places[i]);
  }
  emit_real_butterfly(ir, is_inverse, load_root_power(&b->v, &roots, k.counter), &x[0], &x[1]);
  for (int i = 0; i < 2; ++i) store_complex_vector(&b->v, b->points, places[i], x[i]);
  ir_end_loop(ir, k);
}

static void emit_block(const FftBlock *b, Value is_last) {
  if (b->turns_operand) emit_at_each_width(*b, is_last, emit_turn, false);
  if (b->step.half > 0 && b->step.is_inverse) emit_real_pass(b);
  for (int pass = 0; pass < b->radices.count; ++pass) {
    if ((pass == 0 && !b->turns_operand) || (pass == b->radices.count - 1 && !b->turns_result)) {
      emit_at_each_width(*b, is_last, emit_fft_pass, pass);
    } else {
      emit_fft_pass(b, pass);
    }
  }
  if (b->step.half > 0 && !b->step.is_inverse) emit_real_pass(b);
  if (b->turns_result) emit_at_each_width(*b, is_last, emit_turn, true);
}

// Returns whether it has the last vector of its columns.
static Value enter_task(FftBlock *b, Value task, Value operand, Value result) {
  const Ir *ir = b->v.ir;
  const HloFftStep *s = &b->step;
  const int64_t vectors = ceil_div(b->columns, b->v.count), matrix = s->length * s->rest * s->inner;
  Value vector = ir_with_int(ir, LLVMURem, task, vectors);
  Value column = ir_with_int(ir, LLVMMul, vector, b->v.count);
  Value is_last = ir_compare_int(ir, LLVMIntEQ, vector, ir_index(ir, vectors - 1));
  if (b->turns_operand) {
    Value from = ir_with_int(ir, LLVMMul, column, fft_row_parts(b, false));
    b->from = ir_offset(ir, operand, s->part_type, from);
    Value to = ir_with_int(ir, LLVMMul, column, fft_row_parts(b, true));
    b->to = ir_offset(ir, result, s->part_type, to);
    return is_last;
  }
  Value outer = ir_with_int(ir, LLVMUDiv, task, vectors);
  b->first_rest = b->turns_result ? column : ir_with_int(ir, LLVMURem, outer, s->rest);
  if (!b->turns_result) outer = ir_with_int(ir, LLVMUDiv, outer, s->rest);
  Value start = ir_times_plus(ir, outer, matrix, b->turns_result ? ir_index(ir, 0) : column);
  b->from = complex_offset(&b->v, operand, ir_times_plus(ir, b->first_rest, s->inner, start));
  b->to =
      complex_offset(&b->v, result, ir_times_plus(ir, b->first_rest, s->length * s->inner, start));
  return is_last;
}

int64_t emit_fft_kernel(const KernelCall *call) {
  const Ir *ir = call->emitter->ir;
  const Hlo *root = call->kernel->body->root;
  const HloFftStep step = hlo_fft_step_of(root);
  if (step.length == 1) return emit_fft_untangling_kernel(call);
  FftBlock b = fft_block_create(ir, step);
  b.is_in_place = call->emitter->inputs[0] == call->outputs[0];
  const int64_t count =
      step.outer * step.rest * step.inner / b.columns * ceil_div(b.columns, b.v.count);
  const int64_t row = hlo_element_count(root) / step.outer;
  Value needed = needed_units(ir, &call->limits, b.turns_operand ? b.v.count * row : row);
  if (needed != NULL && !b.turns_operand)
    needed = ir_with_int(ir, LLVMMul, needed, count / step.outer);
  const TaskRange range = share_needed_tasks(ir, call->tasks, count, needed);
  const Loop task = ir_begin_loop(ir, range.begin, range.end, ir_index(ir, 1));
  Value is_last = enter_task(&b, task.counter, call->emitter->inputs[0], call->outputs[0]);
  if (hlo_array_bytes(&root->shape) > ir->device->cpu.l2_bytes &&
      !device_is_microcontroller(ir->device))
    b.fetched = ir_variable(ir, ir_index(ir, 0));
  emit_block(&b, is_last);
  ir_end_loop(ir, task);
  return count;
}
