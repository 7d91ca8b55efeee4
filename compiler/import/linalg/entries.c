#include "compiler/import/linalg/entries.h"

#include <float.h>

#include "compiler/import/linalg/flow.h"

static Hlo *with_flat_batch(HloBuilder *b, Hlo *x, int64_t count) {
  return hlo_reshape(b, x, DIMS(count, hlo_dim(x, -2), hlo_dim(x, -1)));
}

static Hlo *matrix_number(HloBuilder *b, Hlo *batch, Hlo *i) {
  Hlo *one = hlo_dynamic_slice_in_dim(b, batch, 0, i, 1);
  return hlo_reshape(b, one, dims_erase(hlo_dims(one), 0));
}

static void do_matrix(HloBuilder *b, Hlo *batch, Hlo *i, Hlo **stacks, MatrixRoutine *routine) {
  Hlo *results[MOST_MATRIX_RESULTS];
  for (int k = 0; k < MOST_MATRIX_RESULTS; ++k) results[k] = stacks[k];
  routine(b, matrix_number(b, batch, i), results);
  for (int k = 0; k < MOST_MATRIX_RESULTS; ++k) {
    if (stacks[k] == NULL) continue;
    stacks[k] = hlo_dynamic_update_in_dim(b, stacks[k], with_flat_batch(b, results[k], 1), 0, i);
  }
}

void for_each_matrix(HloBuilder *b, Hlo *batch, Hlo *results[MOST_MATRIX_RESULTS],
                     MatrixRoutine *routine) {
  if (hlo_element_count(batch) > INT32_MAX) hlo_fail(b, "the matrices are too large");
  if (hlo_element_count(batch) == 0 || hlo_failed(b)) return;
  const int64_t count = dims_product(hlo_matrix_dims(batch, 1, 1));
  batch = with_flat_batch(b, batch, count);
  Hlo *stacks[MOST_MATRIX_RESULTS] = {0};
  for (int k = 0; k < MOST_MATRIX_RESULTS; ++k) {
    if (results[k] != NULL) stacks[k] = with_flat_batch(b, results[k], count);
  }
  if (count == 1) {
    do_matrix(b, batch, index_of(b, 0), stacks, routine);
  } else {
    FOR(b, i, index_of(b, 0), index_of(b, count), &stacks[0], &stacks[1], &stacks[2]) {
      do_matrix(b, batch, i, stacks, routine);
    }
  }
  for (int k = 0; k < MOST_MATRIX_RESULTS; ++k) {
    if (results[k] != NULL) results[k] = hlo_reshape(b, stacks[k], hlo_dims(results[k]));
  }
}

Hlo *index_of(HloBuilder *b, int64_t value) { return hlo_scalar_int(b, HLO_S32, value); }

Hlo *block_at(HloBuilder *b, Hlo *a, Hlo *row, Hlo *column, Dims sizes) {
  if (hlo_failed(b)) return a;
  return hlo_dynamic_slice(b, a, (Hlo *[]){row, column}, sizes);
}

Hlo *entry_at(HloBuilder *b, Hlo *a, Hlo *row, Hlo *column) {
  return hlo_reshape(b, block_at(b, a, row, column, DIMS(1, 1)), NO_DIMS);
}

Hlo *entry_of_row(HloBuilder *b, Hlo *row, Hlo *column) {
  return entry_at(b, row, index_of(b, 0), column);
}

Hlo *with_block(HloBuilder *b, Hlo *a, Hlo *block, Hlo *row, Hlo *column) {
  if (hlo_rank(block) == 0) block = hlo_reshape(b, block, DIMS(1, 1));
  if (hlo_failed(b)) return a;
  return hlo_dynamic_update_slice(b, a, block, (Hlo *[]){row, column});
}

Hlo *row_of(HloBuilder *b, Hlo *const *scalars, int count) {
  Hlo **entries = ARENA_ARRAY(b->arena, Hlo *, count);
  for (int i = 0; i < count; ++i) entries[i] = hlo_reshape(b, scalars[i], DIMS(1, 1));
  return hlo_concatenate(b, entries, count, 1);
}

Hlo *column_of(HloBuilder *b, Hlo *const *scalars, int count) {
  return hlo_reshape(b, row_of(b, scalars, count), DIMS(count, 1));
}

Hlo *over_all(HloBuilder *b, HloOpcode opcode, Hlo *a) {
  return hlo_reduce_with(b, opcode, a, dims_range(0, hlo_rank(a)));
}

double epsilon_of(const Hlo *x) { return is_double(x) ? DBL_EPSILON : FLT_EPSILON; }
double least_normal_of(const Hlo *x) { return is_double(x) ? DBL_MIN : FLT_MIN; }

Hlo *magnitude(HloBuilder *b, Hlo *z) {
  Hlo *real = hlo_abs(b, hlo_real(b, z));
  return is_complex(z) ? hlo_add(b, real, hlo_abs(b, hlo_imag(b, z))) : real;
}

Hlo *squared_size(HloBuilder *b, Hlo *z) {
  Hlo *real = hlo_square(b, hlo_real(b, z));
  return is_complex(z) ? hlo_add(b, real, hlo_square(b, hlo_imag(b, z))) : real;
}

Hlo *by_real(HloBuilder *b, HloOpcode opcode, Hlo *z, Hlo *x) {
  Hlo *real = hlo_binary(b, opcode, hlo_real(b, z), x);
  if (!is_complex(z)) return real;
  return hlo_binary(b, HLO_COMPLEX, real, hlo_binary(b, opcode, hlo_imag(b, z), x));
}

Hlo *moderate_quotient(HloBuilder *b, Hlo *z, Hlo *w) {
  if (!is_complex(w)) return by_real(b, HLO_DIVIDE, z, w);
  Hlo *product = hlo_mul(b, z, hlo_conjugate(b, w));
  return by_real(b, HLO_DIVIDE, product, squared_size(b, w));
}

// The exponent is mirrored about its bias.
Hlo *normaliser(HloBuilder *b, Hlo *x) {
  const int fraction_bits = hlo_fraction_bits(hlo_type(x));
  const int64_t highest = is_double(x) ? 2047 : 255;
  Hlo *bits = hlo_binary_int(b, HLO_AND, hlo_bits(b, x, HLO_KIND_SIGNED), highest << fraction_bits);
  Hlo *greatest = hlo_scalar_int(b, hlo_type(bits), (highest - 1) << fraction_bits);
  return hlo_bitcast_convert(b, hlo_sub(b, greatest, bits), hlo_type(x));
}

Hlo *column_lengths(HloBuilder *b, Hlo *a) {
  Hlo *largest = hlo_reduce_to_row(b, HLO_MAXIMUM, magnitude(b, a));
  Hlo *factor = normaliser(b, hlo_min(b, largest, hlo_like(b, largest, 1 / least_normal_of(a))));
  Hlo *squares = squared_size(b, by_real(b, HLO_MULTIPLY, a, factor));
  return hlo_div(b, hlo_sqrt(b, hlo_reduce_to_row(b, HLO_ADD, squares)), factor);
}
