#include "compiler/import/tflite/constant.h"

#include <inttypes.h>
#include <string.h>

#include "compiler/hlo/evaluator.h"
#include "compiler/import/nn/check.h"
#include "compiler/support/integer.h"

static int element_bits(TfliteType type) {
  return type.packed_bits ? type.packed_bits : 8 * hlo_type_bytes(type.held_as);
}

static HloLiteral *unpack(TfliteType type, Dims dims, Bytes data) {
  HloLiteral *literal = hlo_literal_new(type.held_as, dims);
  const int bits = type.packed_bits;
  const int sign = type.held_as == HLO_S8 ? 1 << (bits - 1) : 0;
  for (int64_t i = 0, count = dims_product(dims); i < count; i++) {
    const int field = (uint8_t)data.data[i * bits / 8] >> (i * bits % 8) & ((1 << bits) - 1);
    ((int8_t *)literal->data)[i] = (int8_t)((field ^ sign) - sign);
  }
  return literal;
}

static HloLiteral *read_elements(const TfliteTensor *tensor, Dims dims) {
  if (tensor->type.packed_bits) return unpack(tensor->type, dims, tensor->data);
  if (tensor->type.held_as != HLO_PRED)
    return hlo_literal_from_input(tensor->type.held_as, dims, tensor->data.data);
  HloLiteral *literal = hlo_literal_new(HLO_PRED, dims);
  for (int64_t i = 0, count = dims_product(dims); i < count; i++)
    hlo_literal_set_int(literal, i, tensor->data.data[i] != 0);
  return literal;
}

// A sparse tensor is a tree with one level for each dimension, and one more for each dimension that
// is cut into blocks. A node has either all its children, or those that a compressed row lists.
typedef struct Level {
  bool is_compressed;
  int64_t size, pitch;  // In the dense tensor.
  FlatVector segments, indices;
} Level;

typedef struct Tree {
  Level levels[2 * HLO_MAX_RANK];
  int depth;
  const HloLiteral *leaves;
  HloLiteral *dense;
  int64_t next_leaf, steps_left;
} Tree;

// A union of tables that each hold one vector: of int32, uint16 or uint8.
static FlatVector read_index_vector(FlatTable level, int type_field) {
  const int64_t type = flat_int(level, type_field, 1, 0);
  return flat_vector(flat_table(level, type_field + 1), 0, type == 3 ? 1 : type == 2 ? 2 : 4);
}

static int64_t unsigned_at(FlatVector vector, int64_t index) {
  return flat_int_at(vector, index) & (((int64_t)1 << 8 * vector.width) - 1);
}

static bool read_levels(const TfliteTensor *tensor, Tree *tree) {
  enum { TRAVERSAL_ORDER, BLOCK_MAP, DIM_METADATA };
  enum { FORMAT, DENSE_SIZE, SEGMENTS_TYPE, INDICES_TYPE = 4 };
  const FlatVector order = flat_vector(tensor->sparsity, TRAVERSAL_ORDER, 4);
  const FlatVector blocked = flat_vector(tensor->sparsity, BLOCK_MAP, 4);
  const FlatVector levels = flat_vector(tensor->sparsity, DIM_METADATA, FLAT_OFFSET_WIDTH);
  const int rank = tensor->dims.count;
  tree->depth = order.count;
  if (blocked.count > rank || order.count != rank + blocked.count) return false;
  Dims sizes = tensor->dims, pitches = dims_strides(tensor->dims);
  for (int i = tree->depth - 1; i >= 0; i--) {
    const FlatTable table = flat_table_at(levels, i);
    int64_t d = flat_int_at(order, i);
    if (i >= rank) d = flat_int_at(blocked, d - rank);
    if (d < 0 || d >= rank) return false;
    const int64_t size = i < rank ? sizes.at[d] : flat_int(table, DENSE_SIZE, 4, 0);
    if (size <= 0 || sizes.at[d] % size != 0) return false;
    tree->levels[i] =
        (Level){flat_int(table, FORMAT, 1, 0) != 0, size, pitches.at[d],
                read_index_vector(table, SEGMENTS_TYPE), read_index_vector(table, INDICES_TYPE)};
    sizes.at[d] /= size;
    pitches.at[d] *= size;
  }
  return true;
}

static bool place_leaves(Tree *tree, int depth, int64_t node, int64_t position) {
  if (--tree->steps_left < 0) return false;
  if (depth == tree->depth) {
    if (tree->next_leaf == tree->leaves->shape.dims.at[0]) return false;
    const int64_t bytes = hlo_type_bytes(tree->dense->shape.type);
    memcpy((char *)tree->dense->data + position * bytes,
           (const char *)tree->leaves->data + tree->next_leaf++ * bytes, (size_t)bytes);
    return true;
  }
  const Level *level = &tree->levels[depth];
  int64_t first = node * level->size, end = first + level->size;
  if (level->is_compressed) {
    first = unsigned_at(level->segments, node);
    end = unsigned_at(level->segments, node + 1);
  }
  for (int64_t child = first; child < end; child++) {
    const int64_t index = level->is_compressed ? unsigned_at(level->indices, child) : child - first;
    if (index >= level->size || level->indices.buffer->error ||
        !place_leaves(tree, depth + 1, child, position + index * level->pitch)) {
      return false;
    }
  }
  return true;
}

static HloLiteral *read_sparse(HloBuilder *b, const TfliteTensor *tensor) {
  enum { MOST_ELEMENTS_FOR_EACH_STORED = 1024 };
  const int64_t stored = 8 * (int64_t)tensor->data.size / element_bits(tensor->type);
  const int64_t count = dims_product(tensor->dims);
  if (!nn_check(b, count <= HLO_MOST_GROWN_ELEMENTS + MOST_ELEMENTS_FOR_EACH_STORED * stored,
                "the sparse tensor '%s' is too large to be made dense", tensor->name)) {
    return NULL;
  }
  HloLiteral *leaves = read_elements(tensor, DIMS(stored));
  Tree tree = {.leaves = leaves, .dense = hlo_literal_new(tensor->type.held_as, tensor->dims)};
  tree.steps_left = count * (COUNT_OF(tree.levels) + 1);
  const bool fits = read_levels(tensor, &tree) && place_leaves(&tree, 0, 0, 0);
  hlo_literal_release(leaves);
  if (nn_check(b, fits, "the indices of the sparse tensor '%s' do not fit it", tensor->name))
    return tree.dense;
  hlo_literal_release(tree.dense);
  return NULL;
}

HloLiteral *tflite_read_constant(HloBuilder *b, const TfliteTensor *tensor) {
  if (tensor->sparsity.start) return read_sparse(b, tensor);
  const int64_t bytes = ceil_div(dims_product(tensor->dims) * element_bits(tensor->type), 8);
  if (!nn_check(b, (int64_t)tensor->data.size == bytes,
                "the tensor '%s' has %zu bytes of data, but %s%s takes %" PRId64, tensor->name,
                tensor->data.size, tensor->type.name, dims_string(b->arena, tensor->dims), bytes)) {
    return NULL;
  }
  return read_elements(tensor, tensor->dims);
}
