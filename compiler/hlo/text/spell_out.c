// Operations of XLA's that kiln's HLO has only in a narrower form.
#include "compiler/hlo/formula.h"
#include "compiler/hlo/text/normalise.h"

// For each update, its position in the flattened arrays, or -1 if its window does not fit.
static Hlo *scatter_targets(HloBuilder *b, const HloIndexing *indexing, Dims room, Hlo *indices,
                            Dims updates) {
  const Dims batch = dims_complement(updates.count, indexing->window_dims);
  const Dims spanned = dims_complement(room.count, indexing->collapsed_dims);
  const Dims pitches = dims_strides(room);
  Dims window = dims_filled(room.count, 1);
  Hlo *targets = hlo_full(b, HLO_S64, updates, 0), *fits = hlo_full(b, HLO_PRED, updates, true);
  for (int i = 0; i < spanned.count; ++i) {
    window.at[spanned.at[i]] = updates.at[indexing->window_dims.at[i]];
    Hlo *steps = hlo_iota(b, HLO_S64, updates, indexing->window_dims.at[i]);
    targets =
        hlo_add(b, targets, hlo_binary_int(b, HLO_MULTIPLY, steps, pitches.at[spanned.at[i]]));
  }
  indices = hlo_convert(b, indices, HLO_S64);
  for (int k = 0; k < indexing->index_map.count; ++k) {
    const int64_t d = indexing->index_map.at[k], vector = indexing->index_vector_dim;
    Hlo *start =
        vector < hlo_rank(indices) ? hlo_slice_in_dim(b, indices, vector, k, k + 1) : indices;
    start = hlo_broadcast(b, hlo_reshape(b, start, dims_select(updates, batch)), updates, batch);
    fits = hlo_and(b, fits, hlo_compare_to(b, HLO_GE, start, 0));
    fits = hlo_and(b, fits, hlo_compare_to(b, HLO_LE, start, (double)(room.at[d] - window.at[d])));
    targets = hlo_add(b, targets, hlo_binary_int(b, HLO_MULTIPLY, start, pitches.at[d]));
  }
  return hlo_except(b, targets, hlo_not(b, fits), -1);
}

static Hlo *element_at(HloBuilder *b, Hlo *vector, Hlo *position) {
  return hlo_reshape(b, hlo_dynamic_slice_in_dim(b, vector, 0, position, 1), NO_DIMS);
}

// The state is the scatter's operands, flattened, with the targets in place of the indices.
static void scatter_one(HloBuilder *b, Hlo *i, Hlo **state, const void *context) {
  const HloComputation *combiner = context;
  const int count = combiner->parameters.count / 2;
  Hlo *target = element_at(b, state[count], i), *fits = hlo_compare_to(b, HLO_GE, target, 0);
  Hlo **arguments = ARENA_ARRAY(b->arena, Hlo *, 2 * count);
  for (int k = 0; k < count; ++k) {
    arguments[k] = element_at(b, state[k], target);
    arguments[count + k] = element_at(b, state[count + 1 + k], i);
  }
  Hlo *results = hlo_call(b, (HloComputation *)combiner, arguments, 2 * count);
  for (int k = 0; k < count; ++k) {
    Hlo *value = hlo_select(b, fits, hlo_get_tuple_element(b, results, k), arguments[k]);
    state[k] = hlo_dynamic_update_in_dim(b, state[k], hlo_reshape(b, value, DIMS(1)), 0, target);
  }
}

// A scatter of each array alone has the same rules. Nothing reads its result.
static void check_each(HloBuilder *b, const Hlo *x, int count) {
  Hlo *const *arrays = x->operands, *const *updates = arrays + count + 1;
  if (x->callee_count != 1 || x->callees[0]->parameters.count != 2 * count ||
      x->callees[0]->root->shape.element_count != count) {
    hlo_fail(b, "its combiner must take two scalars and give one for each array");
  }
  for (int k = 0; k < count && !hlo_failed(b); ++k) {
    if (!dims_equal(hlo_dims(arrays[k]), hlo_dims(arrays[0])) ||
        !dims_equal(hlo_dims(updates[k]), hlo_dims(updates[0]))) {
      hlo_fail(b, "its arrays must have the same dimensions, and so must their updates");
    }
    HloBuilder keep = hlo_nested_builder(b, "keep");
    Hlo *old = hlo_parameter(&keep, hlo_array_shape(hlo_type(arrays[k]), NO_DIMS));
    hlo_parameter(&keep, old->shape);
    hlo_scatter(b, arrays[k], arrays[count], updates[k], hlo_finish(&keep, old),
                x->attributes.indexing);
  }
}

Hlo *scatter_several(HloBuilder *b, const Hlo *prototype) {
  const int count = prototype->operand_count / 2;
  Hlo *const *operands = prototype->operands;
  check_each(b, prototype, count);
  if (hlo_failed(b)) return operands[0];
  const Dims room = hlo_dims(operands[0]), updates = hlo_dims(operands[count + 1]);
  if (dims_product(room) == 0 || dims_product(updates) == 0) return hlo_tuple(b, operands, count);
  Hlo **state = ARENA_ARRAY(b->arena, Hlo *, prototype->operand_count);
  for (int k = 0; k < prototype->operand_count; ++k) {
    Hlo *x = operands[k];
    if (k == count) x = scatter_targets(b, prototype->attributes.indexing, room, x, updates);
    state[k] = hlo_reshape(b, x, DIMS(hlo_element_count(x)));
  }
  hlo_for(b, dims_product(updates), state, prototype->operand_count, scatter_one,
          prototype->callees[0]);
  for (int k = 0; k < count; ++k) state[k] = hlo_reshape(b, state[k], room);
  return hlo_tuple(b, state, count);
}

int bits_of_type(HloType type) { return type == HLO_PRED ? 1 : 8 * hlo_type_bytes(type); }

// Along the last dimension, where the fields of one byte lie.
static Hlo *field_shifts(HloBuilder *b, Dims dims, int bits) {
  return hlo_binary_int(b, HLO_MULTIPLY, hlo_iota(b, HLO_U8, dims, dims.count - 1), bits);
}

static Hlo *low_bits(HloBuilder *b, Hlo *bytes, int bits) {
  return hlo_binary_int(b, HLO_AND, bytes, (1 << bits) - 1);
}

// As a vector of u8 fields of `bits` each.
static Hlo *split_into_fields(HloBuilder *b, Hlo *x, int from_bits, int bits) {
  x = from_bits < 8 ? hlo_convert(b, x, HLO_U8) : hlo_bitcast_convert(b, x, HLO_U8);
  const int64_t count = hlo_element_count(x), each = (from_bits < 8 ? from_bits : 8) / bits;
  x = hlo_broadcast(b, hlo_reshape(b, x, DIMS(count)), DIMS(count, each), DIMS(0));
  x = hlo_binary(b, HLO_SHIFT_RIGHT_LOGICAL, x, field_shifts(b, hlo_dims(x), bits));
  return hlo_reshape(b, low_bits(b, x, bits), DIMS(count * each));
}

Hlo *repack_bits(HloBuilder *b, Hlo *x, int from_bits, HloType type, int to_bits) {
  if (from_bits == 0 || to_bits == 0) return hlo_fail(b, "a bitcast is between arrays");
  Dims dims = hlo_dims(x);
  if (from_bits > to_bits) dims_push(&dims, from_bits / to_bits);
  if (from_bits < to_bits) {
    if (hlo_dim(x, -1) != to_bits / from_bits)
      return hlo_fail(b, "the last dimension must have size %d", to_bits / from_bits);
    dims = dims_erase(dims, dims.count - 1);
  }
  const int bits = from_bits < to_bits ? from_bits : to_bits;
  const int64_t each = (to_bits < 8 ? to_bits : 8) / bits;
  Hlo *fields = split_into_fields(b, x, from_bits, bits);
  fields = hlo_reshape(b, fields, DIMS(hlo_element_count(fields) / each, each));
  fields = hlo_binary(b, HLO_SHIFT_LEFT, fields, field_shifts(b, hlo_dims(fields), bits));
  Hlo *bytes = hlo_reduce_with(b, HLO_OR, fields, DIMS(1));
  bytes = hlo_reshape(b, bytes, to_bits > 8 ? dims_concat(dims, DIMS(to_bits / 8)) : dims);
  return to_bits < 8 ? hlo_convert(b, bytes, type) : hlo_bitcast_convert(b, bytes, type);
}

// An eighth of a large number has a finite size. A real root stays real, even if it is infinite.
Hlo *complex_cube_root(HloBuilder *b, Hlo *z) {
  Hlo *x = hlo_real(b, z), *y = hlo_imag(b, z), *size = hlo_abs(b, z);
  Hlo *eighth = hlo_scale(b, x, 0.125);
  eighth = hlo_abs(b, hlo_binary(b, HLO_COMPLEX, eighth, hlo_scale(b, y, 0.125)));
  Hlo *is_large = hlo_is_infinite(b, size);
  Hlo *root = hlo_unary(b, HLO_CBRT, hlo_select(b, is_large, eighth, size));
  root = hlo_select(b, is_large, hlo_scale(b, root, 2), root);
  Hlo *angle = hlo_div(b, hlo_binary(b, HLO_ATAN2, y, x), hlo_scalar_like(b, x, 3));
  Hlo *imag = hlo_mul(b, root, hlo_unary(b, HLO_SINE, angle));
  imag = hlo_select(b, hlo_compare_to(b, HLO_EQ, angle, 0), angle, imag);
  return hlo_binary(b, HLO_COMPLEX, hlo_mul(b, root, hlo_unary(b, HLO_COSINE, angle)), imag);
}
