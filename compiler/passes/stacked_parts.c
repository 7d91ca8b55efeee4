#include "compiler/passes/stacked_parts.h"

#include "compiler/hlo/view.h"
#include "compiler/passes/patterns.h"
#include "compiler/support/integer.h"

#define NO_PART ((StackedPart){0})

static StackedPart fixed_part(Hlo *array, Dims starts, Dims sizes) {
  const Dims dims = hlo_dims(array), strides = dims_strides(dims);
  int64_t offset = 0, count = 1;
  for (int d = 0; d < dims.count; ++d) {
    if (count > 1 && sizes.at[d] != dims.at[d]) return NO_PART;
    count *= sizes.at[d];
    offset += starts.at[d] * strides.at[d];
  }
  if (count == 0 || offset % count != 0 || dims_product(dims) % count != 0) return NO_PART;
  return (StackedPart){without_reshapes(array), NULL, offset / count};
}

// Of a dynamic slice or its update.
static StackedPart part_at(Hlo *array, Hlo *const *starts, Dims sizes) {
  Dims fixed = NO_DIMS;
  double start = 0;
  for (int d = 0; d < sizes.count; ++d) {
    const int64_t last = hlo_dim(array, d) - sizes.at[d];
    if (last > 0 && !splat_value(starts[d], &start)) {
      const bool is_part = d == 0 && sizes.at[0] == 1 && dims_product(sizes) > 0 &&
                           dims_equal(dims_erase(sizes, 0), dims_erase(hlo_dims(array), 0));
      return is_part ? (StackedPart){without_reshapes(array), starts[0], 0} : NO_PART;
    }
    dims_push(&fixed, start >= (double)last ? last : max_int((int64_t)start, 0));
  }
  return fixed_part(array, fixed, sizes);
}

// One window at constant indices, which is how JAX writes x.at[3].set(y).
static StackedPart part_scattered_to(const Hlo *x) {
  const HloIndexing *indexing = x->attributes.indexing;
  const Hlo *indices = x->operands[1], *updates = x->operands[2], *combined = x->callees[0]->root;
  const HloLiteral *splat = splat_literal(indices);
  if ((splat == NULL && indices->opcode != HLO_CONSTANT) ||
      hlo_element_count(indices) != indexing->index_map.count ||
      combined != x->callees[0]->parameters.at[1]) {
    return NO_PART;
  }
  Dims starts = dims_filled(hlo_rank(x), 0), sizes = dims_filled(hlo_rank(x), 1);
  const Dims kept = dims_complement(hlo_rank(x), indexing->collapsed_dims);
  for (int i = 0; i < kept.count; ++i)
    sizes.at[kept.at[i]] = hlo_dim(updates, indexing->window_dims.at[i]);
  for (int i = 0; i < indexing->index_map.count; ++i) {
    const int64_t d = indexing->index_map.at[i];
    starts.at[d] = splat != NULL ? hlo_literal_get_int(splat, 0)
                                 : hlo_literal_get_int(indices->attributes.literal, i);
    if (starts.at[d] < 0 || starts.at[d] > hlo_dim(x, d) - sizes.at[d]) return NO_PART;
  }
  return dims_product(sizes) == hlo_element_count(updates)
             ? fixed_part(x->operands[0], starts, sizes)
             : NO_PART;
}

StackedPart part_updated_by(const Hlo *update) {
  if (!hlo_updates_in_place(update) || hlo_type(update) == HLO_TUPLE) return NO_PART;
  const Hlo *x = without_reshapes(update->operands[0]);
  if (x->opcode == HLO_DYNAMIC_SLICE) return part_at(x->operands[0], x->operands + 1, hlo_dims(x));
  if (x->opcode != HLO_SLICE || !hlo_is_view(x, &(int64_t){0})) return NO_PART;
  return fixed_part(x->operands[0], x->attributes.slice->starts, hlo_dims(x));
}

StackedPart part_replaced_by(const Hlo *x, Hlo **value) {
  if (!hlo_updates_in_place(x) || hlo_type(x) == HLO_TUPLE) return NO_PART;
  *value = without_reshapes(x->operands[x->opcode == HLO_SCATTER ? 2 : 1]);
  return x->opcode == HLO_SCATTER
             ? part_scattered_to(x)
             : part_at(x->operands[0], x->operands + 2, hlo_dims(x->operands[1]));
}
