#include "compiler/codegen/cpu/winograd_outliers.h"

#include <math.h>

#include "compiler/support/integer.h"

enum {
  // Of the mean magnitude to the least. For normally distributed outputs it is about 10.
  SUSPICIOUS_SPREAD = 64,
  // A patch may be 2^6 times as large as a window, which costs its output as many of its 24 bits.
  MOST_LOST_BITS = 6,
  FRACTION_BITS = 23,
};

OutputSpread output_spread_begin(const Ir *ir, int lanes) {
  Value zeros = LLVMConstNull(ir_vector_type(ir_register_type(ir, HLO_F32), lanes));
  return (OutputSpread){ir_variable(ir, zeros),
                        ir_variable(ir, ir_float_like(ir, zeros, INFINITY))};
}

static Value lesser(const Ir *ir, Value a, Value b) {
  return ir_select(ir, ir_compare_float(ir, LLVMRealOLT, a, b), a, b);
}

void output_spread_add_row(const Ir *ir, const Winograd *w, OutputSpread spread, const Value *row,
                           Value inside) {
  Value first = ir_intrinsic(ir, "llvm.fabs", IR_LIST(row[0]));
  Value sum = first, least = first;
  for (int i = 1; i < w->x.tile; ++i) {
    Value magnitude = ir_intrinsic(ir, "llvm.fabs", IR_LIST(row[i]));
    sum = ir_binary(ir, LLVMFAdd, sum, magnitude);
    if (w->x.outputs % w->x.tile != 0 && i >= w->x.outputs % w->x.tile) {
      Value exists = ir_compare_int(ir, LLVMIntSGT, inside, ir_index(ir, i));
      magnitude = ir_select(ir, ir_splat(ir, exists, ir_lanes(first)), magnitude, first);
    }
    least = lesser(ir, least, magnitude);
  }
  ir_set(ir, spread.sum, ir_binary(ir, LLVMFAdd, ir_get(ir, spread.sum), sum));
  ir_set(ir, spread.least, lesser(ir, ir_get(ir, spread.least), least));
}

static Value sum_of_lanes(const Ir *ir, Value x) {
  for (int lanes = ir_lanes(x) / 2; lanes > 0; lanes /= 2) {
    x = ir_binary(ir, LLVMFAdd, ir_pick_lanes(ir, x, 0, 1, lanes),
                  ir_pick_lanes(ir, x, lanes, 1, lanes));
  }
  return x;
}

// Magnitudes of inputs are compared as their bits, among which a NaN is the largest.
static Value zero_bits(const Ir *ir, int lanes) {
  return LLVMConstNull(ir_vector_type(ir_int_type(ir, 32), lanes));
}

static void raise_to(const Ir *ir, Value variable, Value bits) {
  ir_set(ir, variable, ir_intrinsic(ir, "llvm.smax", IR_LIST(ir_get(ir, variable), bits)));
}

static Value largest_in_pixel(const Ir *ir, const Winograd *w, Value pixel) {
  const int lanes = (int)min_int(device_lanes(ir->device, sizeof(float)), w->depth);
  Value largest = ir_variable(ir, zero_bits(ir, lanes));
  const Loop vectors = ir_begin_count(ir, ceil_div(w->depth, lanes));
  Value depth = ir_at_most(ir, ir_with_int(ir, LLVMMul, vectors.counter, lanes), w->depth - lanes);
  Value bits = ir_load(ir, HLO_S32, lanes, ir_offset(ir, pixel, HLO_F32, depth));
  raise_to(ir, largest, ir_with_int(ir, LLVMAnd, bits, INT32_MAX));
  ir_end_loop(ir, vectors);
  Value all = ir_get(ir, largest);
  return lanes == 1 ? all : ir_intrinsic(ir, "llvm.vector.reduce.smax", IR_LIST(all));
}

static Value element_at(const Ir *ir, Value first, Value y, int64_t width, Value x, int64_t pitch) {
  return ir_offset(ir, first, HLO_F32,
                   ir_with_int(ir, LLVMMul, ir_times_plus(ir, y, width, x), pitch));
}

// Leaves each pixel's largest magnitude in `sizes`, [y][x], and returns the largest of all.
static Value measure_patch(const Ir *ir, const Winograd *w, const DirectTile *tile, Value sizes) {
  ir_clear(ir, sizes, winograd_points(w) * (int64_t)sizeof(int32_t));
  Value largest = ir_variable(ir, zero_bits(ir, 1));
  const Loop rows = begin_inside_image(ir, &w->y, tile->top, w->y.points);
  const Loop columns = begin_inside_image(ir, &w->x, tile->left, w->x.points);
  Value pixel =
      element_at(ir, tile->image, ir_binary(ir, LLVMAdd, tile->top, rows.counter), w->x.inputs,
                 ir_binary(ir, LLVMAdd, tile->left, columns.counter), w->depth);
  Value size = largest_in_pixel(ir, w, pixel);
  ir_store(ir, HLO_S32, size, element_at(ir, sizes, rows.counter, w->x.points, columns.counter, 1));
  raise_to(ir, largest, size);
  ir_end_loop(ir, columns);
  ir_end_loop(ir, rows);
  return ir_get(ir, largest);
}

static Value largest_in_window(const Ir *ir, const Winograd *w, Value corner) {
  Value largest = ir_variable(ir, zero_bits(ir, 1));
  for (int tap = 0; tap < w->y.taps * w->x.taps; ++tap) {
    Value offset = ir_index(ir, tap / w->x.taps * w->x.points + tap % w->x.taps);
    raise_to(ir, largest, ir_load(ir, HLO_S32, 1, ir_offset(ir, corner, HLO_S32, offset)));
  }
  return ir_get(ir, largest);
}

// A window of zeros, which is common, does not count: its sums are simply set to zero.
static Value has_dwarfed_window(const Ir *ir, const Winograd *w, const DirectTile *tile) {
  Value sizes =
      ir_stack_slot(ir, LLVMArrayType2(ir_int_type(ir, 32), (uint64_t)winograd_points(w)));
  Value least_allowed =
      ir_with_int(ir, LLVMSub, measure_patch(ir, w, tile, sizes), MOST_LOST_BITS << FRACTION_BITS);
  Value found = ir_variable(ir, LLVMConstNull(ir_int_type(ir, 1)));
  const Loop rows = ir_begin_count(ir, w->y.tile);
  const Loop columns = ir_begin_count(ir, w->x.tile);
  Value size = largest_in_window(
      ir, w, element_at(ir, sizes, rows.counter, w->x.points, columns.counter, 1));
  Value is_empty = LLVMBuildIsNull(ir->builder, size, "");
  Value is_small = ir_compare_int(ir, LLVMIntSLT, size, least_allowed);
  ir_set(ir, found,
         ir_select(ir, is_empty, ir_get(ir, found),
                   ir_binary(ir, LLVMOr, ir_get(ir, found), is_small)));
  LLVMBasicBlockRef after = ir_begin_if(ir, is_empty);
  ir_clear(ir,
           element_at(ir, tile->sums, rows.counter, w->x.tile, columns.counter, w->block_columns),
           w->block_columns * (int64_t)sizeof(float));
  ir_end_if(ir, after);
  ir_end_loop(ir, columns);
  ir_end_loop(ir, rows);
  return ir_get(ir, found);
}

Value output_spread_excess(const Ir *ir, const Winograd *w, OutputSpread spread) {
  Value sum = ir_get(ir, spread.sum);
  Value share = ir_float_like(ir, sum, 1.0 / (SUSPICIOUS_SPREAD * w->y.tile * w->x.tile));
  return ir_binary(ir, LLVMFSub, ir_binary(ir, LLVMFMul, sum, share), ir_get(ir, spread.least));
}

void emit_outlier_check(const Ir *ir, const Winograd *w, Value excesses, const DirectTile *tile) {
  Value excess = sum_of_lanes(ir, excesses);
  LLVMBasicBlockRef checked = ir_begin_unlikely_if(
      ir, ir_compare_float(ir, LLVMRealUGT, excess, ir_float_like(ir, excess, 0)));
  Value is_not_finite =
      ir_compare_float(ir, LLVMRealUEQ, excess, ir_float_like(ir, excess, INFINITY));
  LLVMBasicBlockRef mended =
      ir_begin_if(ir, ir_binary(ir, LLVMOr, has_dwarfed_window(ir, w, tile), is_not_finite));
  emit_direct_tile(ir, w, tile);
  ir_end_if(ir, mended);
  ir_end_if(ir, checked);
}
