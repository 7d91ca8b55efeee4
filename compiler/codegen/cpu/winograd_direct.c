#include "compiler/codegen/cpu/winograd_direct.h"

// The filter's tap is factors[0] * (its value at points[0]) + factors[1] * (that at points[1]).
typedef struct Recovery {
  Value points[2], factors[2];
} Recovery;

static Value by_tap(const Ir *ir, Value tap, Value first, Value middle, Value last) {
  Value later = ir_select(ir, ir_compare_int(ir, LLVMIntEQ, tap, ir_index(ir, 1)), middle, last);
  return ir_select(ir, ir_compare_int(ir, LLVMIntEQ, tap, ir_index(ir, 0)), first, later);
}

// The outer taps are the values at 0 and at infinity, and the middle is the first pair's odd part.
static Recovery recovery_of(const Ir *ir, const FilterTransform *axis, Value tap) {
  LLVMTypeRef f32 = ir_register_type(ir, HLO_F32);
  Value zero = LLVMConstReal(f32, 0);
  Value one = LLVMConstReal(f32, 1);
  if (axis->taps == 1) return (Recovery){{ir_index(ir, 0), ir_index(ir, 0)}, {one, zero}};
  const double middle = 0.5 / axis->factors[1][1];
  return (Recovery){
      {by_tap(ir, tap, ir_index(ir, 0), ir_index(ir, 1), ir_index(ir, axis->points - 1)),
       ir_index(ir, 2)},
      {by_tap(ir, tap, LLVMConstReal(f32, 1 / axis->factors[0][0]), LLVMConstReal(f32, middle),
              one),
       by_tap(ir, tap, zero, LLVMConstReal(f32, -middle), zero)}};
}

static Value add_product(const Ir *ir, Value scalar, Value vector, Value sum) {
  Value product = ir_binary(ir, LLVMFMul, ir_splat(ir, scalar, ir_lanes(vector)), vector);
  return sum == NULL ? product : ir_binary(ir, LLVMFAdd, sum, product);
}

// `weights` is at the first point.
static Value recover_tap(const Ir *ir, const Winograd *w, Value weights, const Recovery *y,
                         const Recovery *x) {
  Value sum = NULL;
  for (int i = 0; i < 4; ++i) {
    Value point = ir_times_plus(ir, y->points[i / 2], w->x.points, x->points[i % 2]);
    Value offset = ir_with_int(ir, LLVMMul, point, weight_point_pitch(&w->weights));
    Value value =
        ir_load(ir, HLO_F32, (int)w->weights.panel_width, ir_offset(ir, weights, HLO_F32, offset));
    sum =
        add_product(ir, ir_binary(ir, LLVMFMul, y->factors[i / 2], x->factors[i % 2]), value, sum);
  }
  return sum;
}

Loop begin_inside_image(const Ir *ir, const WinogradAxis *axis, Value first, int count) {
  Value end = ir_binary(ir, LLVMSub, ir_index(ir, axis->inputs), first);
  return ir_begin_loop(ir, ir_at_least(ir, LLVMBuildNeg(ir->builder, first, ""), 0),
                       ir_at_most(ir, end, count), ir_index(ir, 1));
}

void emit_direct_tile(const Ir *ir, const Winograd *w, const DirectTile *tile) {
  const int width = (int)w->weights.panel_width;
  ir_clear(ir, tile->sums, w->block_columns * w->y.tile * w->x.tile * (int64_t)sizeof(float));
  const Loop y_taps = ir_begin_count(ir, w->y.taps);
  const Loop x_taps = ir_begin_count(ir, w->x.taps);
  const Recovery y = recovery_of(ir, &w->weights.y, y_taps.counter);
  const Recovery x = recovery_of(ir, &w->weights.x, x_taps.counter);
  Value top = ir_binary(ir, LLVMAdd, tile->top, y_taps.counter);
  Value left = ir_binary(ir, LLVMAdd, tile->left, x_taps.counter);
  const Loop panels = ir_begin_count(ir, w->block_columns / width);
  const Loop depths = ir_begin_count(ir, w->depth);
  Value term = ir_times_plus(ir, panels.counter, w->depth, depths.counter);
  Value weights = recover_tap(
      ir, w, ir_offset(ir, tile->weights, HLO_F32, ir_with_int(ir, LLVMMul, term, width)), &y, &x);

  const Loop rows = begin_inside_image(ir, &w->y, top, w->y.tile);
  const Loop columns = begin_inside_image(ir, &w->x, left, w->x.tile);
  Value pixel = ir_times_plus(ir, ir_binary(ir, LLVMAdd, top, rows.counter), w->x.inputs,
                              ir_binary(ir, LLVMAdd, left, columns.counter));
  Value input =
      ir_offset(ir, tile->image, HLO_F32, ir_times_plus(ir, pixel, w->depth, depths.counter));
  Value output = ir_times_plus(ir, rows.counter, w->x.tile, columns.counter);
  Value sum = ir_offset(
      ir, tile->sums, HLO_F32,
      ir_times_plus(ir, output, w->block_columns, ir_with_int(ir, LLVMMul, panels.counter, width)));
  ir_store(
      ir, HLO_F32,
      add_product(ir, ir_load(ir, HLO_F32, 1, input), weights, ir_load(ir, HLO_F32, width, sum)),
      sum);
  const Loop loops[] = {columns, rows, depths, panels, x_taps, y_taps};
  for (int i = 0; i < COUNT_OF(loops); ++i) ir_end_loop(ir, loops[i]);
}
