// XLA's generators, bit for bit, and rng, whose numbers XLA leaves open. jax.random's default needs
// none of them: it is written in plain operations.
#include "compiler/hlo/formula.h"
#include "compiler/import/draws.h"
#include "compiler/import/math/philox.h"
#include "compiler/import/math/threefry.h"
#include "compiler/import/stablehlo/lowering.h"

static Hlo *state_word(HloBuilder *b, Hlo *state, int index) {
  return hlo_reshape(b, hlo_slice_in_dim(b, state, 0, index, index + 1), NO_DIMS);
}

// The state is the key and the counter. A Philox counter of one word has the key for its high half.
static void lower_rng_bit_generator(ShloOp *op) {
  static const char *const ALGORITHMS[] = {"THREE_FRY",   "rng_three_fry", "DEFAULT", "PHILOX",
                                           "rng_default", "rng_philox",    NULL};
  HloBuilder *b = op->builder;
  Hlo *state = shlo_operand(op, 0);
  const HloShape shape = shlo_shape(op, 1);
  const bool is_threefry = shlo_choice(op, "rng_algorithm", ALGORITHMS) < 2;
  const int size = (int)hlo_dim(state, 0);
  if (hlo_type(state) != HLO_U64 || hlo_rank(state) != 1 ||
      (hlo_dim(state, 0) != 2 && (is_threefry || hlo_dim(state, 0) != 3)) ||
      !hlo_type_is(shape.type, HLO_KIND_INTEGER)) {
    hlo_fail(b, "it needs a state of two u64, or three for Philox, and gives integers");
    return;
  }
  Hlo *words[] = {state_word(b, state, 0), state_word(b, state, 1),
                  state_word(b, state, size == 3 ? 2 : 0)};
  Hlo *bits = NULL;
  if (is_threefry) {
    bits = threefry_integers(b, (Threefry){words[0], words[1]}, shape.type, shape.dims);
    words[1] = hlo_binary_int(b, HLO_ADD, words[1], threefry_blocks_used(shape.type, shape.dims));
  } else {
    const int64_t count = dims_product(shape.dims);
    Philox generator = {words[0], words[1], words[2]};
    bits = hlo_reshape(b, philox_integers(b, generator, shape.type, count), shape.dims);
    generator = philox_skip(b, generator,
                            hlo_scalar_int(b, HLO_U64, philox_blocks_used(shape.type, count)));
    words[1] = generator.counter_low;
    words[2] = generator.counter_high;
  }
  for (int i = 0; i < size; ++i) words[i] = hlo_reshape(b, words[i], DIMS(1));
  shlo_add_result(op, hlo_concatenate(b, words, size, 0));
  shlo_add_result(op, bits);
}

// With 64 random bits, the remainder of any narrower range is as good as even.
static Hlo *uniform_integers(HloBuilder *b, Philox generator, Hlo *low, Hlo *high, int64_t count) {
  Hlo *start = hlo_convert(b, low, HLO_U64);
  Hlo *range = hlo_sub(b, hlo_convert(b, high, HLO_U64), start);
  Hlo *steps = hlo_binary(b, HLO_REMAINDER, philox_integers(b, generator, HLO_U64, count), range);
  steps = hlo_keep_where(b, hlo_compare(b, HLO_LT, low, high), steps);
  return hlo_convert(b, hlo_add(b, start, steps), hlo_type(low));
}

// Rounding may reach the upper bound, which is left out.
static Hlo *uniform_floats(HloBuilder *b, Philox generator, Hlo *low, Hlo *high, int64_t count) {
  Hlo *start = hlo_widen(b, low), *end = hlo_widen(b, high);
  Hlo *share = philox_uniform(b, generator, hlo_type(start), count);
  Hlo *x = hlo_mul(b, start, hlo_one_minus(b, share));
  x = hlo_convert(b, hlo_add(b, x, hlo_mul(b, end, share)), hlo_type(low));
  return hlo_select(b, hlo_compare(b, HLO_GE, x, high), low, hlo_max(b, x, low));
}

static Hlo *normal_floats(HloBuilder *b, Philox generator, Hlo *mean, Hlo *deviation,
                          int64_t count) {
  deviation = hlo_widen(b, deviation);
  Hlo *x = hlo_mul(b, philox_normal(b, generator, hlo_type(deviation), count), deviation);
  return hlo_convert(b, hlo_add(b, x, hlo_widen(b, mean)), hlo_type(mean));
}

static void lower_rng(ShloOp *op) {
  static const char *const DISTRIBUTIONS[] = {"UNIFORM", "rng_uniform", "NORMAL", "rng_normal",
                                              NULL};
  HloBuilder *b = op->builder;
  Hlo *first = shlo_operand(op, 0), *second = shlo_operand(op, 1);
  const HloShape shape = shlo_shape(op, 0);
  const bool is_normal = shlo_choice(op, "rng_distribution", DISTRIBUTIONS) >= 2;
  if (hlo_rank(first) != 0 || !hlo_shape_equal(&first->shape, &second->shape) ||
      !hlo_type_is(hlo_type(first), is_normal ? HLO_KIND_FLOAT : HLO_KIND_ORDERED)) {
    hlo_fail(b,
             "it needs two real scalars of one type, which for a normal distribution is a float");
  }
  if (hlo_failed(b)) return;
  Hlo *zero = hlo_scalar_int(b, HLO_U64, 0);
  const Philox generator = {import_draw(b), zero, zero};
  const bool is_float = hlo_type_is(hlo_type(first), HLO_KIND_FLOAT);
  Hlo *x = (is_normal  ? normal_floats
            : is_float ? uniform_floats
                       : uniform_integers)(b, generator, first, second, dims_product(shape.dims));
  shlo_add_result(op, hlo_reshape(b, x, shape.dims));
}

const ShloLowering SHLO_RANDOM[] = {
    {"stablehlo.rng", lower_rng, 0},
    {"stablehlo.rng_bit_generator", lower_rng_bit_generator, 0},
    {0},
};
