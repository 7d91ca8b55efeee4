// XLA's generators, bit for bit. jax.random's default needs neither: it is written in plain
// operations.
#include "compiler/hlo/formula.h"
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

const ShloLowering SHLO_RANDOM[] = {
    {"stablehlo.rng_bit_generator", lower_rng_bit_generator, 0},
    {0},
};
