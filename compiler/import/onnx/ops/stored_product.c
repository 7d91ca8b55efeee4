// Exporters spell out attention, and on the way to a product they repeat the heads of the keys and
// values, transpose them and scale them. For a cache each of those would be a copy of all of it.
// So this finds the array as it is stored, and multiplies by that.
#include "compiler/hlo/formula.h"
#include "compiler/import/nn/attention.h"
#include "compiler/import/onnx/caches.h"
#include "compiler/import/onnx/ops/heads.h"

enum { MOST_STEPS = 32 };

// A batch of matrices in terms of another, each of whose matrices may be repeated in a row.
typedef struct Matrices {
  Hlo *array;
  Hlo *factor;  // Null, or has one element.
  bool is_transposed;
} Matrices;

static Dims last_two(Dims dims) { return dims_slice(dims, dims.count - 2, dims.count); }

static bool repeats_each_matrix(const Hlo *broadcast) {
  const int batch = hlo_rank(broadcast) - 2;
  bool has_repeated = false;
  for (int d = 0; d < batch; d++) {
    if (hlo_dim(broadcast, d) == 1) continue;
    const bool is_new = dims_find(broadcast->dimensions, d) < 0;
    if (has_repeated && !is_new) return false;
    has_repeated |= is_new;
  }
  return dims_equal(last_two(broadcast->dimensions), DIMS(batch, batch + 1));
}

static Hlo *only_element(Hlo *x) {
  while (x->opcode == HLO_BROADCAST || x->opcode == HLO_COPY) x = x->operands[0];
  return hlo_element_count(x) == 1 ? x : NULL;
}

static bool step_back(Matrices *m) {
  const Hlo *x = m->array;
  const int side = x->opcode == HLO_MULTIPLY && only_element(x->operands[0]);
  if (x->operand_count == 0 || hlo_rank(x->operands[side]) < 2) return false;
  m->array = x->operands[side];
  const int rank = hlo_rank(x);
  switch (x->opcode) {
    case HLO_COPY:
      return true;
    case HLO_CONVERT:
      return hlo_type(x) == hlo_type_widened(hlo_type(m->array));
    case HLO_RESHAPE:
      return dims_equal(last_two(hlo_dims(x)), last_two(hlo_dims(m->array)));
    case HLO_BROADCAST:
      return repeats_each_matrix(x);
    case HLO_TRANSPOSE:
      m->is_transposed = !m->is_transposed;
      return dims_equal(x->dimensions,
                        dims_concat(dims_range(0, rank - 2), DIMS(rank - 1, rank - 2)));
    case HLO_MULTIPLY:
      if (m->factor) return false;
      m->factor = only_element(x->operands[1 - side]);
      return m->factor != NULL;
    default:
      return false;
  }
}

static bool are_same_dimension(const Hlo *x, int d, const Hlo *y, int e) {
  return hlo_dim(x, d) == hlo_dim(y, e) && sized_dimension(x, d) == sized_dimension(y, e);
}

Hlo *onnx_product_with_stored(OnnxOp *op, Hlo *x, Hlo *y) {
  if (hlo_rank(x) != 4 || hlo_rank(y) != 4 || hlo_type(x) != hlo_type(y) ||
      !hlo_type_is(hlo_type(x), HLO_KIND_FLOAT))
    return NULL;
  Matrices m = {.array = y};
  for (int i = 0; !onnx_is_stored(onnx_importer(op), m.array); i++) {
    if (i == MOST_STEPS || !step_back(&m)) return NULL;
  }
  const int summed = m.is_transposed ? 3 : 2;
  if (hlo_rank(m.array) != 4 || hlo_element_count(y) == 0 || !are_same_dimension(x, 0, y, 0) ||
      !are_same_dimension(y, 0, m.array, 0) || !are_same_dimension(y, 2, m.array, summed) ||
      !are_same_dimension(y, 3, m.array, 5 - summed) || sized_dimension(x, 1) ||
      sized_dimension(y, 1) || sized_dimension(m.array, 1) ||
      (hlo_dim(x, 1) != hlo_dim(y, 1) && hlo_dim(y, 1) != 1))
    return NULL;
  HloBuilder *b = op->builder;
  Hlo *wide = hlo_widen(b, x);
  if (m.factor)
    wide = hlo_mul(b, wide, hlo_reshape(b, hlo_convert(b, m.factor, hlo_type(wide)), NO_DIMS));
  return hlo_convert(b, nn_multiply_heads(b, wide, m.array, summed), hlo_type(x));
}
