// An inverse transform is a forward one between two exchanges of the real and imaginary parts.
#include "compiler/codegen/cpu/fft_block.h"

#include "compiler/codegen/cpu/butterflies.h"
#include "compiler/support/integer.h"

enum { MOST_BLOCK_BYTES = 64 << 10, LINE_BYTES = 64 };

typedef struct Butterfly {
  const FftBlock *block;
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

// The first pass over a real signal gives spans in conjugate pairs, so later passes need only the
// first half of them.
static int64_t needed_spans(const FftBlock *b) {
  return b->step.is_odd_signal ? b->radices.at[0] / 2 + 1 : b->radices.at[0];
}

static Value table_of_places(const FftBlock *b) {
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

FftBlock fft_block_create(const Ir *ir, HloFftStep step) {
  FftBlock b = {.step = step, .turns_result = step.inner == 1};
  b.turns_operand = b.turns_result && step.rest == 1;
  b.columns = b.turns_operand ? step.outer : b.turns_result ? step.rest : step.inner;
  b.v = complex_lanes(ir, step.part_type, b.columns);
  while (step.length * b.v.count * 2 * hlo_type_bytes(step.part_type) > MOST_BLOCK_BYTES)
    b.v.count /= 2;
  b.radices = choose_radices(step.length, largest_radix(ir->device));
  const int last = b.radices.count - 1;
  if (step.is_odd_signal)  // The largest first spares the most.
    b.radices = dims_concat(DIMS(b.radices.at[last]), dims_slice(b.radices, 0, last));
  b.points = complex_vector_slot(&b.v, step.length + 1);
  b.places = table_of_places(&b);
  if (step.rest == 1) return b;
  const int64_t order = step.length * step.rest;
  b.twiddles = root_powers(&b.v, order, order);
  if (b.turns_result && b.v.count > 1)
    b.lane_twiddles = table_of_lane_powers(&b.v, order, 0, step.length);
  return b;
}

Value fft_result_place(const FftBlock *b, Value k) {
  const Ir *ir = b->v.ir;
  Value place = ir_load(ir, HLO_U16, 1, ir_offset(ir, b->places, HLO_U16, k));
  return ir_cast(ir, LLVMZExt, place, ir->index_type);
}

ComplexVector load_fft_result(const FftBlock *b, Value k) {
  const Ir *ir = b->v.ir;
  if (!b->step.is_odd_signal) return load_complex_vector(&b->v, b->points, fft_result_place(b, k));
  Value span = ir_with_int(ir, LLVMURem, k, b->radices.at[0]);
  Value is_computed = ir_compare_int(ir, LLVMIntULT, span, ir_index(ir, needed_spans(b)));
  k = ir_select(ir, is_computed, k, ir_binary(ir, LLVMSub, ir_index(ir, b->step.length), k));
  ComplexVector x = load_complex_vector(&b->v, b->points, fft_result_place(b, k));
  x.imag = ir_select(ir, is_computed, x.imag, complex_conjugate(ir, x).imag);
  return x;
}

static ComplexVector exchange_if_inverse(const FftBlock *b, ComplexVector x) {
  return b->step.is_inverse ? (ComplexVector){x.imag, x.real} : x;
}

static ComplexVector load_point(const void *context, Value point) {
  const Butterfly *f = context;
  const FftBlock *b = f->block;
  const Ir *ir = b->v.ir;
  Value place = ir_times_plus(ir, point, f->pitch, f->first_place);
  if (!f->is_first || b->turns_operand) {
    ComplexVector x = load_complex_vector(&b->v, b->points, place);
    if (f->is_first && b->step.is_odd_signal) x.imag = ir_float_like(ir, x.real, 0);
    return f->is_first ? exchange_if_inverse(b, x) : x;
  }
  Value position = ir_with_int(ir, LLVMMul, place, b->step.rest * b->step.inner);
  return exchange_if_inverse(
      b, load_columns(&b->v, complex_offset(&b->v, b->from, position), b->width));
}

static ComplexVector finish_result(const FftBlock *b, Value k, ComplexVector x) {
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
  const FftBlock *b = f->block;
  const Ir *ir = b->v.ir;
  const bool is_spared = f->is_first && LLVMIsAConstantInt(point) != NULL &&
                         LLVMConstIntGetSExtValue(point) >= needed_spans(b);
  if (is_spared) return;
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

int64_t fft_row_parts(const FftBlock *b, bool is_result) {
  if (b->step.is_odd_signal) return b->step.length + is_result;
  return 2 * (b->step.length + (b->step.half > 0 && is_result != b->step.is_inverse));
}

static void fetch_point(const FftBlock *b, bool is_result, Value point) {
  const Ir *ir = b->v.ir;
  const int64_t lanes = b->v.count, number_bytes = 2 * hlo_type_bytes(b->v.type);
  const bool is_turned = is_result ? b->turns_result : b->turns_operand;
  const int64_t pitch = is_turned ? lanes : b->step.inner * (is_result ? 1 : b->step.rest);
  const int64_t next = is_turned ? lanes * fft_row_parts(b, is_result) / 2
                                 : max_int(lanes, LINE_BYTES / number_bytes);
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
static void fetch_share(const FftBlock *b) {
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

void emit_fft_pass(const FftBlock *b, int pass) {
  const Ir *ir = b->v.ir;
  const int64_t span = dims_product(dims_slice(b->radices, pass, b->radices.count));
  Butterfly f = {.block = b,
                 .radix = (int)b->radices.at[pass],
                 .pitch = span / b->radices.at[pass],
                 .is_first = pass == 0,
                 .is_last = pass == b->radices.count - 1};
  const int64_t all_spans = b->step.length / span;
  const Loop spans =
      ir_begin_count(ir, f.is_first ? 1 : all_spans / b->radices.at[0] * needed_spans(b));
  const Loop within = ir_begin_count(ir, f.pitch);
  f.number = f.is_last ? spans.counter : within.counter;
  // The last pass goes in the order of its results, if their numbers matter.
  f.first_place = f.is_last && !f.is_first && !b->turns_operand
                      ? fft_result_place(b, f.number)
                      : ir_times_plus(ir, spans.counter, span, within.counter);
  if (!f.is_last) f.twiddles = table_of_products(&b->v, span, f.pitch, f.radix);
  if (b->fetched != NULL) fetch_share(b);
  emit_butterfly(&b->v, f.radix, &(ButterflyPoints){load_point, store_point, &f});
  ir_end_loop(ir, within);
  ir_end_loop(ir, spans);
}
