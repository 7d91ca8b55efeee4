// Random ops. They differ in where the generator comes from: seed attributes and a count of runs,
// a seed input, a key and a counter, or a variable.
#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/math/philox.h"
#include "compiler/import/math/special.h"
#include "compiler/import/math/threefry.h"
#include "compiler/import/nn/categorical.h"
#include "compiler/import/nn/indexing.h"
#include "compiler/import/tensorflow/ops/inputs.h"
#include "compiler/support/integer.h"

enum { UNIFORM, NORMAL, TRUNCATED_NORMAL, BOUNDED_INTEGER, ANY_INTEGER };
enum { STATEFUL, STATELESS };
enum { ALGORITHM_PHILOX = 1, ALGORITHM_THREEFRY = 2, ALGORITHM_AUTOMATIC = 3 };

static Hlo *u64_element(TfOp *op, Hlo *vector, int position) {
  HloBuilder *b = op->builder;
  tf_check(op, hlo_rank(vector) == 1 && position < hlo_dim(vector, 0),
           "a seed, key, counter or state is not a vector of at least %d", position + 1);
  Hlo *element = hlo_slice_in_dim(b, vector, 0, position, position + 1);
  return hlo_convert(b, hlo_reshape(b, element, NO_DIMS), HLO_U64);
}

static Hlo *u64_vector(HloBuilder *b, Hlo **scalars, int count) {
  for (int i = 0; i < count; i++) scalars[i] = hlo_reshape(b, scalars[i], DIMS(1));
  return hlo_concatenate(b, scalars, count, 0);
}

static void expect_philox(TfOp *op, int index) {
  int64_t algorithm = tf_int_input(op, index);
  tf_check(op, algorithm == ALGORITHM_PHILOX || algorithm == ALGORITHM_AUTOMATIC,
           "random algorithm %" PRId64 " is not supported; use \"philox\"", algorithm);
}

static bool asks_for_threefry(TfOp *op, int index) {
  return tf_int_input(op, index) == ALGORITHM_THREEFRY;
}

// Each run takes the next `blocks` of the stream. Without seeds, the node's name stands in for
// them.
static Philox generator_from_attributes(TfOp *op, int64_t blocks) {
  HloBuilder *b = op->builder;
  int64_t seed = tf_attr_int(op, "seed", 0), seed2 = tf_attr_int(op, "seed2", 0);
  if (seed == 0 && seed2 == 0) seed = (int64_t)tf_node_hash(op);
  return (Philox){hlo_scalar_int(b, HLO_U64, seed),
                  hlo_binary_int(b, HLO_MULTIPLY, tf_next_random_counter(op), blocks),
                  hlo_scalar_int(b, HLO_U64, seed2)};
}

static Philox generator_from_seed(TfOp *op, int index) {
  Hlo *seed = tf_input_of_kind(op, index, HLO_KIND_INTEGER);
  tf_check_dims(op, "the seed", seed, DIMS(2));
  Hlo *first = u64_element(op, seed, 0);
  return philox_from_seed(op->builder, first, u64_element(op, seed, 1));
}

// The key, the counter and the algorithm are inputs 1 to 3.
static Philox generator_from_key(TfOp *op) {
  expect_philox(op, 3);
  Hlo *counter = tf_input(op, 2);
  return (Philox){u64_element(op, tf_input(op, 1), 0), u64_element(op, counter, 0),
                  u64_element(op, counter, 1)};
}

static Hlo *blocks_to_skip(HloBuilder *b, Hlo *elements) {
  return hlo_binary_int(b, HLO_MULTIPLY, hlo_convert(b, elements, HLO_U64),
                        PHILOX_BLOCKS_PER_ELEMENT);
}

// Replaces the first elements of a generator's state.
static Hlo *update_state(HloBuilder *b, Hlo *state, Hlo **scalars, int count) {
  Hlo *start = hlo_convert(b, u64_vector(b, scalars, count), hlo_type(state));
  return hlo_concatenate(
      b, HLO_LIST(start, hlo_slice_in_dim(b, state, 0, count, hlo_dim(state, 0))), 0);
}

// Returns the generator in the variable, and moves the variable past `elements` draws.
static Philox generator_from_variable(TfOp *op, Hlo *elements) {
  HloBuilder *b = op->builder;
  expect_philox(op, 1);
  Hlo *state = tf_read_variable(op, 0);
  Philox now = {u64_element(op, state, 2), u64_element(op, state, 0), u64_element(op, state, 1)};
  Philox next = philox_skip(b, now, blocks_to_skip(b, elements));
  tf_assign_variable(op, 0, update_state(b, state, HLO_LIST(next.counter_low, next.counter_high)));
  return now;
}

static HloType sample_type(TfOp *op) {
  if (op->variant == BOUNDED_INTEGER) return hlo_type(tf_input(op, op->input_count - 1));
  bool is_integer = op->variant == ANY_INTEGER;
  HloType type = tf_attr_type(op, "dtype", is_integer ? HLO_U64 : HLO_F32);
  tf_check(op, hlo_type_is(type, is_integer ? HLO_KIND_INTEGER : HLO_KIND_FLOAT),
           "dtype cannot be %s", hlo_type_name(type));
  return hlo_failed(op->builder) ? HLO_F32 : type;
}

// The bounds, if the op has any, are its last two inputs.
static Hlo *within_bounds(TfOp *op, Hlo *integers) {
  HloBuilder *b = op->builder;
  if (op->variant == ANY_INTEGER) return integers;
  Hlo *low = tf_one_element_input(op, op->input_count - 2);
  Hlo *range = hlo_bits(b, hlo_sub(b, tf_one_element_input(op, op->input_count - 1), low),
                        HLO_KIND_UNSIGNED);
  Hlo *offset = hlo_binary(b, HLO_REMAINDER, hlo_convert(b, integers, hlo_type(range)), range);
  return hlo_add(b, low, hlo_convert(b, offset, hlo_type(low)));
}

static Hlo *sample(TfOp *op, Philox generator, int64_t count) {
  HloBuilder *b = op->builder;
  HloType type = sample_type(op);
  if (op->variant == UNIFORM) return philox_uniform(b, generator, type, count);
  if (op->variant == NORMAL) return philox_normal(b, generator, type, count);
  if (op->variant == TRUNCATED_NORMAL) return philox_truncated_normal(b, generator, type, count);
  return within_bounds(op, philox_integers(b, generator, type, count));
}

static Hlo *sample_threefry(TfOp *op, Threefry generator, Dims shape) {
  HloBuilder *b = op->builder;
  HloType type = sample_type(op);
  if (op->variant == UNIFORM) return threefry_uniform(b, generator, type, shape);
  if (op->variant == NORMAL) return threefry_normal(b, generator, type, shape);
  if (op->variant == TRUNCATED_NORMAL) return threefry_truncated_normal(b, generator, type, shape);
  return within_bounds(op, threefry_integers(b, generator, type, shape));
}

static void set_samples(TfOp *op, Philox generator, Dims shape) {
  tf_set_output(op, 0, hlo_reshape(op->builder, sample(op, generator, dims_product(shape)), shape));
}

static void lower_stateful(TfOp *op) {
  Dims shape = tf_shape_input(op, 0);
  set_samples(op, generator_from_attributes(op, dims_product(shape) * PHILOX_BLOCKS_PER_ELEMENT),
              shape);
}

static void lower_seeded(TfOp *op) {
  Dims shape = tf_shape_input(op, 0);
  set_samples(op, generator_from_seed(op, 1), shape);
}

static void lower_keyed(TfOp *op) {
  Dims shape = tf_shape_input(op, 0);
  if (asks_for_threefry(op, 3)) {
    Threefry generator = {u64_element(op, tf_input(op, 1), 0), u64_element(op, tf_input(op, 2), 0)};
    tf_set_output(op, 0, sample_threefry(op, generator, shape));
  } else {
    set_samples(op, generator_from_key(op), shape);
  }
}

static void lower_from_variable(TfOp *op) {
  Dims shape = tf_shape_input(op, 2);
  Hlo *count = hlo_scalar_int(op->builder, HLO_U64, dims_product(shape));
  set_samples(op, generator_from_variable(op, count), shape);
}

// Both return the old state, as three elements.
static Hlo *skip_philox(TfOp *op, Hlo *elements) {
  Philox old = generator_from_variable(op, elements);
  return u64_vector(op->builder, HLO_LIST(old.counter_low, old.counter_high, old.key));
}

static Hlo *skip_threefry(TfOp *op, Hlo *elements) {
  HloBuilder *b = op->builder;
  Hlo *state = tf_read_variable(op, 0);
  Threefry old = {u64_element(op, state, 1), u64_element(op, state, 0)};
  Hlo *counter = hlo_add(b, old.counter, blocks_to_skip(b, elements));
  tf_assign_variable(op, 0, update_state(b, state, &counter, 1));
  return u64_vector(b, HLO_LIST(old.counter, old.key, hlo_scalar_int(b, HLO_U64, 0)));
}

static void lower_skip(TfOp *op) {
  Hlo *elements = tf_one_element_input(op, 2);
  Hlo *state = asks_for_threefry(op, 1) ? skip_threefry(op, elements) : skip_philox(op, elements);
  tf_set_output(op, 0, hlo_convert(op->builder, state, HLO_S64));
}

// The state is the key and then the counter. If that has only a low half, Philox takes the key for
// the high one.
static void lower_bit_generator(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *state = tf_input(op, 1), *key = u64_element(op, state, 0), *low = u64_element(op, state, 1);
  Dims shape = tf_shape_input(op, 2);
  HloType type = sample_type(op);
  bool is_threefry = asks_for_threefry(op, 0),
       is_long = hlo_element_count(state) == 3 && !is_threefry;
  tf_check_dims(op, "the state", state, DIMS(is_long ? 3 : 2));
  if (is_threefry) {
    Hlo *next = hlo_binary_int(b, HLO_ADD, low, threefry_blocks_used(type, shape));
    tf_set_output(op, 0, u64_vector(b, HLO_LIST(key, next)));
    tf_set_output(op, 1, threefry_integers(b, (Threefry){key, low}, type, shape));
    return;
  }
  expect_philox(op, 0);
  Philox now = {key, low, is_long ? u64_element(op, state, 2) : key};
  int64_t count = dims_product(shape);
  Philox next = philox_skip(b, now, hlo_scalar_int(b, HLO_U64, philox_blocks_used(type, count)));
  tf_set_output(
      op, 0, u64_vector(b, (Hlo *[]){key, next.counter_low, next.counter_high}, is_long ? 3 : 2));
  tf_set_output(op, 1, hlo_reshape(b, philox_integers(b, now, type, count), shape));
}

static void lower_get_algorithm(TfOp *op) {
  tf_set_output(op, 0, hlo_scalar_int(op->builder, HLO_S32, ALGORITHM_PHILOX));
}

static void lower_get_key_counter(TfOp *op) {
  HloBuilder *b = op->builder;
  Philox generator = generator_from_seed(op, 0);
  tf_set_output(op, 0, hlo_reshape(b, generator.key, DIMS(1)));
  tf_set_output(op, 1, u64_vector(b, HLO_LIST(generator.counter_low, generator.counter_high)));
  tf_set_output(op, 2, hlo_scalar_int(b, HLO_S32, ALGORITHM_PHILOX));
}

// The draws are those of TensorFlow's kernel on one thread; on several, its own depend on how the
// rows are shared out.
static void lower_multinomial(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *logits = tf_input_of_rank(op, 0, 2);
  int64_t rows = hlo_dim(logits, 0), classes = hlo_dim(logits, 1), samples = tf_size_input(op, 1);
  tf_check(op, (double)rows * (double)samples <= INT32_MAX, "there are too many samples");
  if (!tf_check(op, classes > 0, "there are no classes")) return;
  int64_t reserved = 2 * rows * round_up(samples, 4);
  Philox generator = op->variant == STATELESS
                         ? generator_from_seed(op, 2)
                         : generator_from_attributes(op, reserved * PHILOX_BLOCKS_PER_ELEMENT);
  Hlo *chosen = nn_draw_classes(b, generator, logits, samples);
  tf_set_output(op, 0, hlo_convert(b, chosen, tf_attr_type(op, "output_dtype", HLO_S64)));
}

enum { ORDER, PARTNERS, SHUFFLE_STATE };

static void swap_with_partner(HloBuilder *b, Hlo *i, Hlo **state, const void *context) {
  (void)context;
  Hlo *j = hlo_reshape(b, hlo_dynamic_slice_in_dim(b, state[PARTNERS], 0, i, 1), NO_DIMS);
  Hlo *at_i = hlo_dynamic_slice_in_dim(b, state[ORDER], 0, i, 1);
  Hlo *at_j = hlo_dynamic_slice_in_dim(b, state[ORDER], 0, j, 1);
  state[ORDER] = hlo_dynamic_update_in_dim(b, state[ORDER], at_j, 0, i);
  state[ORDER] = hlo_dynamic_update_in_dim(b, state[ORDER], at_i, 0, j);
}

// The shuffle of Fisher and Yates, of the rows' numbers.
static void lower_shuffle(TfOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tf_input(op, 0);
  int64_t rows = hlo_dim(x, 0);
  if (rows > 1 && tf_check(op, rows <= INT32_MAX, "there are too many rows")) {
    Philox generator = op->variant == STATELESS
                           ? generator_from_key(op)
                           : generator_from_attributes(op, ceil_div(rows - 1, PHILOX_BLOCK_WORDS));
    Hlo *i = hlo_iota(b, HLO_U32, DIMS(rows), 0);
    Hlo *left = hlo_sub(b, hlo_scalar_int(b, HLO_U32, rows), i);
    Hlo *ahead = hlo_binary(b, HLO_REMAINDER, philox_integers(b, generator, HLO_U32, rows), left);
    Hlo *state[SHUFFLE_STATE] = {hlo_convert(b, i, HLO_S32),
                                 hlo_convert(b, hlo_add(b, i, ahead), HLO_S32)};
    hlo_for(b, rows - 1, state, SHUFFLE_STATE, swap_with_partner, NULL);
    x = nn_gather(b, x, state[ORDER], 0, 0);
  }
  tf_set_output(op, 0, x);
}

static Hlo *normal_distribution(HloBuilder *b, Hlo *x) {
  return hlo_scale(b, hlo_unary(b, HLO_ERFC, hlo_scale(b, x, -M_SQRT1_2)), 0.5);
}

// Inverts the distribution function, where TensorFlow rejects samples: the draws differ from its.
static void lower_parameterized_truncated_normal(TfOp *op) {
  enum { MEAN, DEVIATION, LOW, HIGH, PARAMETER_COUNT };
  HloBuilder *b = op->builder;
  Dims shape = tf_shape_input(op, 0);
  Hlo *p[PARAMETER_COUNT];
  for (int i = 0; i < PARAMETER_COUNT; i++) {
    Hlo *x = hlo_convert(b, tf_input(op, i + 1), HLO_F64);
    p[i] = hlo_element_count(x) == 1 ? hlo_reshape(b, x, NO_DIMS)
                                     : hlo_broadcast(b, x, shape, DIMS(0));
  }
  Hlo *low = hlo_div(b, hlo_sub(b, p[LOW], p[MEAN]), p[DEVIATION]);
  Hlo *high = hlo_div(b, hlo_sub(b, p[HIGH], p[MEAN]), p[DEVIATION]);
  Hlo *mirrors = hlo_compare_to(b, HLO_GT, low, 0);  // Only the lower tail is resolved finely.
  Hlo *from = normal_distribution(b, hlo_negate_where(b, low, mirrors));
  Hlo *to = normal_distribution(b, hlo_negate_where(b, high, mirrors));
  int64_t count = dims_product(shape);
  Philox generator = generator_from_attributes(op, count);
  Hlo *uniform = hlo_offset(b, hlo_reshape(b, philox_uniform(b, generator, HLO_F64, count), shape),
                            DBL_EPSILON / 2);
  Hlo *z = math_normal_quantile(b, hlo_add(b, from, hlo_mul(b, uniform, hlo_sub(b, to, from))));
  // So far out that even that tail underflows, all the mass is at the near bound.
  z = hlo_select(b, hlo_compare_to(b, HLO_EQ, z, -INFINITY), hlo_select(b, mirrors, low, high),
                 hlo_negate_where(b, z, mirrors));
  Hlo *x = hlo_clamp(b, p[LOW], hlo_add(b, p[MEAN], hlo_mul(b, z, p[DEVIATION])), p[HIGH]);
  tf_set_output(op, 0, hlo_convert(b, x, hlo_type(tf_input(op, 1))));
}

static const TfLowering LOWERINGS[] = {
    {"Multinomial", lower_multinomial, STATEFUL, NULL},
    {"ParameterizedTruncatedNormal", lower_parameterized_truncated_normal, 0, NULL},
    {"RandomShuffle", lower_shuffle, STATEFUL, NULL},
    {"RandomStandardNormal", lower_stateful, NORMAL, NULL},
    {"RandomUniform", lower_stateful, UNIFORM, NULL},
    {"RandomUniformInt", lower_stateful, BOUNDED_INTEGER, NULL},
    {"RngReadAndSkip", lower_skip, 0, NULL},
    {"RngSkip", lower_skip, 0, NULL},
    {"StatefulStandardNormalV2", lower_from_variable, NORMAL, NULL},
    {"StatefulTruncatedNormal", lower_from_variable, TRUNCATED_NORMAL, NULL},
    {"StatefulUniform", lower_from_variable, UNIFORM, NULL},
    {"StatefulUniformFullInt", lower_from_variable, ANY_INTEGER, NULL},
    {"StatefulUniformInt", lower_from_variable, BOUNDED_INTEGER, NULL},
    {"StatelessMultinomial", lower_multinomial, STATELESS, NULL},
    {"StatelessRandomGetAlg", lower_get_algorithm, 0, NULL},
    {"StatelessRandomGetKeyCounter", lower_get_key_counter, 0, "key counter"},
    {"StatelessRandomGetKeyCounterAlg", lower_get_key_counter, 0, "key counter alg"},
    {"StatelessRandomNormal", lower_seeded, NORMAL, NULL},
    {"StatelessRandomNormalV2", lower_keyed, NORMAL, NULL},
    {"StatelessRandomUniform", lower_seeded, UNIFORM, NULL},
    {"StatelessRandomUniformFullInt", lower_seeded, ANY_INTEGER, NULL},
    {"StatelessRandomUniformFullIntV2", lower_keyed, ANY_INTEGER, NULL},
    {"StatelessRandomUniformInt", lower_seeded, BOUNDED_INTEGER, NULL},
    {"StatelessRandomUniformIntV2", lower_keyed, BOUNDED_INTEGER, NULL},
    {"StatelessRandomUniformV2", lower_keyed, UNIFORM, NULL},
    {"StatelessShuffle", lower_shuffle, STATELESS, NULL},
    {"StatelessTruncatedNormal", lower_seeded, TRUNCATED_NORMAL, NULL},
    {"StatelessTruncatedNormalV2", lower_keyed, TRUNCATED_NORMAL, NULL},
    {"TruncatedNormal", lower_stateful, TRUNCATED_NORMAL, NULL},
    {"XlaRngBitGenerator", lower_bit_generator, ANY_INTEGER, "output_key output"},
};

const TfFamily tf_random_family = {"Random numbers", LOWERINGS, COUNT_OF(LOWERINGS)};
