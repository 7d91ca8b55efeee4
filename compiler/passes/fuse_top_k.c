// Makes one kernel of a sort of which only the first few elements are read. Its results are cut
// down to those, so the slices that read them stay as they are. On a CPU any sort of several arrays
// gains by it: positions need not be stored first, and an array that nothing reads is not permuted.
#include "compiler/passes/outline.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/top_k.h"
#include "compiler/support/integer.h"

// How far along the sorted dimension any user of this array reads.
static int64_t read_length(const Outliner *o, const Hlo *array, int64_t dimension) {
  const HloVector users = o->users[array->position];
  int64_t length = array == o->computation->root ? hlo_dim(array, dimension) : 0;
  for (int i = 0; i < users.count; ++i) {
    if (users.at[i]->opcode != HLO_SLICE) return hlo_dim(array, dimension);
    length = max_int(length, users.at[i]->attributes.slice->limits.at[dimension]);
  }
  return length;
}

static Hlo *append_head(HloComputation *body, Hlo *array, int64_t dimension, int64_t count) {
  const int rank = hlo_rank(array);
  HloSlice slice = {dims_filled(rank, 0), hlo_dims(array), dims_filled(rank, 1)};
  slice.limits.at[dimension] = count;
  const Hlo head = {.opcode = HLO_SLICE,
                    .shape = hlo_array_shape(hlo_type(array), slice.limits),
                    .operands = &array,
                    .operand_count = 1,
                    .attributes.slice = arena_copy(body->module->arena, &slice, sizeof slice)};
  return hlo_computation_append(body, &head);
}

// The fusion's tuple has an element for each of the sort's readers.
static void keep_heads(const Outliner *o, Hlo *fusion, HloVector readers, int64_t count) {
  HloComputation *body = fusion->callees[0];
  Hlo *sort = body->root, **heads = ARENA_ARRAY(o->arena, Hlo *, readers.count);
  HloShape *shapes = ARENA_ARRAY(body->module->arena, HloShape, readers.count);
  for (int i = 0; i < readers.count; ++i) {
    Hlo element = *readers.at[i];
    element.name = NULL;
    element.operands = &sort;
    heads[i] =
        append_head(body, hlo_computation_append(body, &element), sort->dimensions.at[0], count);
    readers.at[i]->shape = shapes[i] = heads[i]->shape;
    readers.at[i]->attributes.number = i;
  }
  const Hlo tuple = {
      .opcode = HLO_TUPLE_OP,
      .shape = {.type = HLO_TUPLE, .elements = shapes, .element_count = readers.count},
      .operands = heads,
      .operand_count = readers.count};
  body->root = hlo_computation_append(body, &tuple);
}

// Only a sort that is by itself stops at the real size of its rows.
static bool suits_cpu(const Hlo *sort, int64_t count, int64_t length, bool has_real_sizes) {
  enum { LEAST_RATIO_TO_READ_WHOLE_ROWS = 8 };
  if (count == 0) return false;
  if (has_real_sizes) return count <= length / LEAST_RATIO_TO_READ_WHOLE_ROWS;
  return count < length || sort->operand_count > 1;
}

static bool suits_gpu(const Hlo *sort, int64_t count, int64_t length) {
  return count < length && suits_top_k_kernel(count, length) &&
         sort->operand_count <= MOST_TOP_K_ARRAYS;
}

static bool fuse(const Outliner *o, Hlo *sort) {
  const int64_t dimension = sort->dimensions.at[0];
  const int64_t length = hlo_dim(sort->operands[0], dimension);
  const HloVector users = o->users[sort->position];
  const bool is_tuple = hlo_type(sort) == HLO_TUPLE;
  int64_t count = is_tuple ? 0 : read_length(o, sort, dimension);
  for (int i = 0; is_tuple && i < users.count; ++i) {
    if (users.at[i]->opcode != HLO_GET_TUPLE_ELEMENT) return false;
    count = max_int(count, read_length(o, users.at[i], dimension));
  }
  const bool is_cpu = o->device->kind == DEVICE_CPU;
  const bool suits = is_cpu ? suits_cpu(sort, count, length, o->computation->module->has_real_sizes)
                            : suits_gpu(sort, count, length);
  if (!suits || hlo_element_count(sort->operands[0]) == 0) return false;
  Outliner own = *o;
  own.takes_only_what_is_free = is_cpu;
  *sort = outline_fusion(&own, (HloVector){.at = &sort, .count = 1});
  HloComputation *body = sort->callees[0];
  if (is_tuple) {
    keep_heads(o, sort, users, count);
  } else {
    body->root = append_head(body, body->root, dimension, count);
  }
  sort->shape = body->root->shape;
  return true;
}

static bool fuse_computation(const Outliner *o) {
  const HloVector instructions = o->computation->instructions;
  bool changed = false;
  for (int i = 0; i < instructions.count; ++i) {
    if (instructions.at[i]->opcode == HLO_SORT) changed |= fuse(o, instructions.at[i]);
  }
  return changed;
}

bool fuse_top_k(HloModule *module, const Device *device, Diagnostics *diagnostics) {
  (void)diagnostics;
  return outline_in_module(module, device, fuse_computation);
}
