// A step of a Fourier transform, as hlo/fft_step.h defines it.
//
// A task takes one vector of columns through the whole length. Lanes never meet, so a butterfly has
// no shuffles and its twiddles are splats. The columns lie along `inner`, or if that is 1 along
// `rest`, or else along `outer`. Where they are neighbours in memory, the first pass loads them or
// the last stores them. Otherwise a loop of its own turns them.
//
// In between, the points are in a block on the stack. Each pass works in place and splits every
// span into shorter ones, so result k ends up where k's digits are reversed. An inverse transform
// is a forward one between two exchanges of the real and imaginary parts.
#include "compiler/codegen/cpu/butterflies.h"
#include "compiler/codegen/cpu/fft_tables.h"
#include "compiler/codegen/cpu/kernels.h"
#include "compiler/support/integer.h"

enum { MOST_BLOCK_BYTES = 64 << 10, LINE_BYTES = 64 };

typedef struct Block {
  HloFftStep step;
  ComplexLanes v;
  Dims radices;
  int64_t columns;  // Of the dimension that the lanes share.
  bool turns_operand, turns_result, is_in_place;
  Value points;
  Value places;  // Of each result among the points.
  RootPowers twiddles;
  Value lane_twiddles;  // Null unless the columns lie along `rest`.
  // Of the task:
  Value from, to;
  Value first_rest;
  Value is_ragged;
  Value fetched;  // A variable: the next point to fetch for the next task. Null if all is cached.
  int width;      // How many of the lanes are real, in the code that is being emitted.
} Block;

typedef struct Butterfly {
  const Block *block;
  int radix;
  int64_t pitch;  // Between its points.
  bool is_first, is_last;
  Value first_place;
  Value number;  // Within its span. In the last pass, it is that of its first result.
  Value twiddles;
} Butterfly;

// Its points take three quarters of the registers. Without vectors, the code's size matters more.
static int64_t largest_radix(const Device *device) {
  return device->cpu.vector_registers < 32 || device_is_microcontroller(device) ? 6 : 12;
}

// The fewest passes, and of those the most alike. The largest is last, where it has no twiddles.
static Dims choose_radices(int64_t length, int64_t most) {
  const int64_t prime = largest_prime_factor(length);
  if (length <= most || length == prime) return DIMS(length);
  if (prime > most) return dims_concat(choose_radices(length / prime, most), DIMS(prime));
  Dims best = NO_DIMS;
  for (int64_t radix = prime; radix <= most; ++radix) {
    if (length % radix != 0) continue;
    const Dims others = choose_radices(length / radix, radix);
    if (best.count == 0 || others.count + 1 < best.count) best = dims_concat(others, DIMS(radix));
  }
  return best;
}

// It has one entry more than the length, for the last point of a real signal's transform.
static Value table_of_places(const Block *b) {
  const int length = (int)b->step.length;
  uint16_t *places = ARENA_ARRAY(b->v.ir->arena, uint16_t, length + 1);
  for (int k = 0; k < length; ++k) {
    int64_t digits = k, place = 0;
    for (int pass = 0; pass < b->radices.count; digits /= b->radices.at[pass++])
      place = place * b->radices.at[pass] + digits % b->radices.at[pass];
    places[k] = (uint16_t)place;
  }
  places[length] = (uint16_t)length;
  return table_of_positions(b->v.ir, places, length + 1);
}

static Value place_of_result(const Block *b, Value k) {
  const Ir *ir = b->v.ir;
  Value place = ir_load(ir, HLO_U16, 1, ir_offset(ir, b->places, HLO_U16, k));
  return ir_cast(ir, LLVMZExt, place, ir->index_type);
}

static ComplexVector exchange_if_inverse(const Block *b, ComplexVector x) {
  return b->step.is_inverse ? (ComplexVector){x.imag, x.real} : x;
}

static ComplexVector load_point(const void *context, Value point) {
  const Butterfly *f = context;
  const Block *b = f->block;
  const Ir *ir = b->v.ir;
  Value place = ir_times_plus(ir, point, f->pitch, f->first_place);
  if (!f->is_first) return load_complex_vector(&b->v, b->points, place);
  if (b->turns_operand) return exchange_if_inverse(b, load_complex_vector(&b->v, b->points, place));
  Value position = ir_with_int(ir, LLVMMul, place, b->step.rest * b->step.inner);
  return exchange_if_inverse(
      b, load_columns(&b->v, complex_offset(&b->v, b->from, position), b->width));
}

static ComplexVector finish_result(const Block *b, Value k, ComplexVector x) {
  const Ir *ir = b->v.ir;
  if (b->step.rest > 1) {
    ComplexVector twiddle =
        load_root_power(&b->v, &b->twiddles, ir_binary(ir, LLVMMul, b->first_rest, k));
    if (b->lane_twiddles != NULL)
      twiddle = complex_multiply(ir, twiddle, load_complex_vector(&b->v, b->lane_twiddles, k));
    x = complex_multiply(ir, x, twiddle);
  }
  if (b->step.is_inverse) x = complex_scale(ir, x, 1 / (double)b->step.length);
  return exchange_if_inverse(b, x);
}

static void store_point(const void *context, Value point, ComplexVector x) {
  const Butterfly *f = context;
  const Block *b = f->block;
  const Ir *ir = b->v.ir;
  if (f->is_last) {
    Value k = ir_times_plus(ir, point, b->step.length / f->radix, f->number);
    x = finish_result(b, k, x);
    if (!b->turns_result) {
      Value position = ir_with_int(ir, LLVMMul, k, b->step.inner);
      store_columns(&b->v, complex_offset(&b->v, b->to, position), b->width, x);
      return;
    }
  } else if (!LLVMIsNull(point)) {
    Value position = ir_times_plus(ir, f->number, f->radix, point);
    x = complex_multiply(ir, x, load_complex_splat(&b->v, f->twiddles, position));
  }
  store_complex_vector(&b->v, b->points, ir_times_plus(ir, point, f->pitch, f->first_place), x);
}

// Of a row of the operand or of the result, where that is turned.
static int64_t row_length(const Block *b, bool is_result) {
  return b->step.length + (b->step.half > 0 && is_result != b->step.is_inverse);
}

static void fetch_point(const Block *b, bool is_result, Value point) {
  const Ir *ir = b->v.ir;
  const int64_t lanes = b->v.count, number_bytes = 2 * hlo_type_bytes(b->v.type);
  const bool is_turned = is_result ? b->turns_result : b->turns_operand;
  const int64_t pitch = is_turned ? lanes : b->step.inner * (is_result ? 1 : b->step.rest);
  const int64_t next =
      is_turned ? lanes * row_length(b, is_result) : max_int(lanes, LINE_BYTES / number_bytes);
  LLVMTypeRef i32 = ir_int_type(ir, 32);
  Value for_reading = LLVMConstInt(i32, 0, false), into_l2 = LLVMConstInt(i32, 2, false);
  Value as_data = LLVMConstInt(i32, 1, false);
  for (int64_t lane = 0; lane < lanes; lane += LINE_BYTES / number_bytes) {
    Value position = ir_times_plus(ir, point, pitch, ir_index(ir, next + lane));
    Value line = complex_offset(&b->v, is_result ? b->to : b->from, position);
    ir_intrinsic(ir, "llvm.prefetch", IR_LIST(line, for_reading, into_l2, as_data));
  }
}

// A CPU does not foresee so many streams. Each butterfly of each pass asks for its share of the
// next task's memory, so that the wait for it overlaps all of the arithmetic.
static void fetch_share(const Block *b) {
  const Ir *ir = b->v.ir;
  int64_t butterflies = 0;
  for (int i = 0; i < b->radices.count; ++i) butterflies += b->step.length / b->radices.at[i];
  for (int i = 0; i < ceil_div(b->step.length, butterflies); ++i) {
    Value point = ir_get(ir, b->fetched);
    fetch_point(b, false, point);
    if (!b->is_in_place) fetch_point(b, true, point);
    ir_set(ir, b->fetched, ir_at_most(ir, ir_with_int(ir, LLVMAdd, point, 1), b->step.length - 1));
  }
}

static void emit_pass(const Block *b, int pass) {
  const Ir *ir = b->v.ir;
  const int64_t span = dims_product(dims_slice(b->radices, pass, b->radices.count));
  Butterfly f = {.block = b,
                 .radix = (int)b->radices.at[pass],
                 .pitch = span / b->radices.at[pass],
                 .is_first = pass == 0,
                 .is_last = pass == b->radices.count - 1};
  const Loop spans = ir_begin_count(ir, b->step.length / span);
  const Loop within = ir_begin_count(ir, f.pitch);
  if (f.is_last) {
    f.number = spans.counter;
    f.first_place = f.is_first ? f.number : place_of_result(b, f.number);
  } else {
    f.number = within.counter;
    f.first_place = ir_times_plus(ir, spans.counter, span, within.counter);
    f.twiddles = table_of_products(&b->v, span, f.pitch, f.radix);
  }
  if (b->fetched != NULL) fetch_share(b);
  emit_butterfly(&b->v, f.radix, &(ButterflyPoints){load_point, store_point, &f});
  ir_end_loop(ir, within);
  ir_end_loop(ir, spans);
}

static void turn_points(const Block *b, bool is_result, Value first, int count) {
  const ComplexLanes *v = &b->v;
  const ComplexRows rows = {complex_offset(v, is_result ? b->to : b->from, first),
                            row_length(b, is_result), b->width};
  ComplexVector points[MOST_COMPLEX_LANES];
  if (!is_result) load_rows(v, rows, points, count);
  for (int i = 0; i < count; ++i) {
    Value point = ir_with_int(v->ir, LLVMAdd, first, i);
    if (is_result) {
      points[i] = load_complex_vector(v, b->points, place_of_result(b, point));
    } else {
      store_complex_vector(v, b->points, point, points[i]);
    }
  }
  if (is_result) store_rows(v, rows, points, count);
}

static void emit_turn(const Block *b, int is_result) {
  const Ir *ir = b->v.ir;
  const int64_t length = row_length(b, is_result);
  const int each = turned_points(&b->v), left = (int)(length % each);
  const Loop loop =
      ir_begin_loop(ir, ir_index(ir, 0), ir_index(ir, length - left), ir_index(ir, each));
  turn_points(b, is_result, loop.counter, each);
  ir_end_loop(ir, loop);
  if (left > 0) turn_points(b, is_result, ir_index(ir, length - left), left);
}

// What touches the arrays has code of its own for a last vector that is not full.
static void emit_at_each_width(Block b, void (*emit)(const Block *, int), int argument) {
  const Ir *ir = b.v.ir;
  const int widths[] = {b.columns >= b.v.count ? b.v.count : 0, (int)(b.columns % b.v.count)};
  if (widths[0] == 0 || widths[1] == 0) {
    b.width = widths[0] + widths[1];
    emit(&b, argument);
    return;
  }
  for (int is_ragged = 0; is_ragged < 2; ++is_ragged) {
    LLVMBasicBlockRef after =
        ir_begin_if(ir, is_ragged ? b.is_ragged : LLVMBuildNot(ir->builder, b.is_ragged, ""));
    b.width = widths[is_ragged];
    emit(&b, argument);
    ir_end_if(ir, after);
  }
}

// Tangles the points before an inverse transform, or untangles the results of a forward one.
static void emit_real_pass(const Block *b) {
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
    places[i] = is_inverse ? point : place_of_result(b, point);
    x[i] = load_complex_vector(&b->v, b->points, places[i]);
  }
  emit_real_butterfly(ir, is_inverse, load_root_power(&b->v, &roots, k.counter), &x[0], &x[1]);
  for (int i = 0; i < 2; ++i) store_complex_vector(&b->v, b->points, places[i], x[i]);
  ir_end_loop(ir, k);
}

static void emit_block(const Block *b) {
  if (b->turns_operand) emit_at_each_width(*b, emit_turn, false);
  if (b->step.half > 0 && b->step.is_inverse) emit_real_pass(b);
  for (int pass = 0; pass < b->radices.count; ++pass) {
    if ((pass == 0 && !b->turns_operand) || (pass == b->radices.count - 1 && !b->turns_result)) {
      emit_at_each_width(*b, emit_pass, pass);
    } else {
      emit_pass(b, pass);
    }
  }
  if (b->step.half > 0 && !b->step.is_inverse) emit_real_pass(b);
  if (b->turns_result) emit_at_each_width(*b, emit_turn, true);
}

static Block create_block(const Ir *ir, HloFftStep step) {
  Block b = {.step = step, .turns_result = step.inner == 1};
  b.turns_operand = b.turns_result && step.rest == 1;
  b.columns = b.turns_operand ? step.outer : b.turns_result ? step.rest : step.inner;
  b.v = complex_lanes(ir, step.part_type, b.columns);
  while (step.length * b.v.count * 2 * hlo_type_bytes(step.part_type) > MOST_BLOCK_BYTES)
    b.v.count /= 2;
  b.radices = choose_radices(step.length, largest_radix(ir->device));
  b.points = complex_vector_slot(&b.v, step.length + 1);
  b.places = table_of_places(&b);
  if (step.rest == 1) return b;
  const int64_t order = step.length * step.rest;
  b.twiddles = root_powers(&b.v, order, order);
  if (b.turns_result && b.v.count > 1)
    b.lane_twiddles = table_of_lane_powers(&b.v, order, 0, step.length);
  return b;
}

static void enter_task(Block *b, Value task, Value operand, Value result) {
  const Ir *ir = b->v.ir;
  const HloFftStep *s = &b->step;
  const int64_t vectors = ceil_div(b->columns, b->v.count), matrix = s->length * s->rest * s->inner;
  Value vector = ir_with_int(ir, LLVMURem, task, vectors);
  Value column = ir_with_int(ir, LLVMMul, vector, b->v.count);
  Value outer = ir_with_int(ir, LLVMUDiv, task, vectors), from, to;
  b->is_ragged = ir_compare_int(ir, LLVMIntEQ, vector, ir_index(ir, vectors - 1));
  if (b->turns_operand) {
    from = ir_with_int(ir, LLVMMul, column, row_length(b, false));
    to = ir_with_int(ir, LLVMMul, column, row_length(b, true));
  } else {
    Value inner = b->turns_result ? ir_index(ir, 0) : column;
    b->first_rest = b->turns_result ? column : ir_with_int(ir, LLVMURem, outer, s->rest);
    if (!b->turns_result) outer = ir_with_int(ir, LLVMUDiv, outer, s->rest);
    Value start = ir_times_plus(ir, outer, matrix, inner);
    from = ir_times_plus(ir, b->first_rest, s->inner, start);
    to = ir_times_plus(ir, b->first_rest, s->length * s->inner, start);
  }
  b->from = complex_offset(&b->v, operand, from);
  b->to = complex_offset(&b->v, result, to);
}

int64_t emit_fft_kernel(const KernelCall *call) {
  const Ir *ir = call->emitter->ir;
  const Hlo *root = call->kernel->body->root;
  const HloFftStep step = hlo_fft_step_of(root);
  if (step.length == 1) return emit_fft_untangling_kernel(call);
  Block b = create_block(ir, step);
  b.is_in_place = call->emitter->inputs[0] == call->outputs[0];
  const int64_t count =
      step.outer * step.rest * step.inner / b.columns * ceil_div(b.columns, b.v.count);
  const int64_t row = hlo_element_count(root) / step.outer;
  Value needed = needed_units(ir, &call->limits, b.turns_operand ? b.v.count * row : row);
  if (needed != NULL && !b.turns_operand)
    needed = ir_with_int(ir, LLVMMul, needed, count / step.outer);
  const TaskRange range = share_needed_tasks(ir, call->tasks, count, needed);
  const Loop task = ir_begin_loop(ir, range.begin, range.end, ir_index(ir, 1));
  enter_task(&b, task.counter, call->emitter->inputs[0], call->outputs[0]);
  if (hlo_array_bytes(&root->shape) > ir->device->cpu.l2_bytes &&
      !device_is_microcontroller(ir->device))
    b.fetched = ir_variable(ir, ir_index(ir, 0));
  emit_block(&b);
  ir_end_loop(ir, task);
  return count;
}
