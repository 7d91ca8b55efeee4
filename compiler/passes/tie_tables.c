// A language model often multiplies by the table that it looks its tokens up in. Exporters, and the
// passes before this one, leave a transposed copy for that. This gives the dot the table itself.
#include <string.h>

#include "compiler/passes/narrow_arrays.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"
#include "compiler/passes/spread.h"
#include "compiler/passes/tables.h"
#include "compiler/support/integer.h"

enum { LEAST_ROW_LENGTH = 8, STRIP = 32 };

bool reads_table(const Hlo *x) {
  return hlo_looks_up_rows(x) && hlo_is_weights(x->operands[0]) && is_large_array(x->operands[0]) &&
         hlo_dim(x->operands[0], 1) >= LEAST_ROW_LENGTH;
}

Tables find_tables(const HloModule *module, Arena *arena) {
  Tables tables = {0};
  Map seen = {.arena = arena};
  const HloComputationVector order = hlo_module_post_order(module, arena);
  for (int c = 0; c < order.count; c++) {
    for (int i = 0; i < order.at[c]->instructions.count; i++) {
      const Hlo *x = order.at[c]->instructions.at[i];
      if (!reads_table(x)) continue;
      HloLiteral *table = hlo_stored_array(x->operands[0])->attributes.literal;
      if (map_get_pointer(&seen, table) != NULL) continue;
      map_put_pointer(&seen, table, table);
      VECTOR_PUSH(arena, &tables, hlo_literal_release_with(arena, hlo_literal_retain(table)));
    }
  }
  return tables;
}

static bool is_transpose_of(const HloLiteral *x, const HloLiteral *table) {
  const int64_t rows = table->shape.dims.at[0], length = table->shape.dims.at[1];
  const int64_t bytes = hlo_type_bytes(x->shape.type);
  if (x->shape.type != table->shape.type || !dims_equal(x->shape.dims, DIMS(length, rows)) ||
      x->data == table->data) {
    return false;
  }
  for (int64_t first = 0; first < rows; first += STRIP) {
    for (int64_t i = 0; i < length; i++) {
      for (int64_t row = first; row < min_int(first + STRIP, rows); row++) {
        if (memcmp((const char *)x->data + (i * rows + row) * bytes,
                   (const char *)table->data + (row * length + i) * bytes, (size_t)bytes) != 0)
          return false;
      }
    }
  }
  return true;
}

static Hlo *tie(HloRewriter *rewriter, Hlo *x) {
  HloBuilder *b = rewriter->builder;
  const Tables *tables = rewriter->context;
  if (x->opcode != HLO_DOT || !hlo_is_weights(x->operands[1])) return NULL;
  const Hlo *weights = x->operands[1];
  for (int i = 0; i < tables->count; i++) {
    if (!is_transpose_of(hlo_stored_array(weights)->attributes.literal, tables->at[i])) continue;
    Hlo *table = hlo_constant(b, hlo_literal_retain(tables->at[i]));
    if (weights->opcode == HLO_CONSTANT) return dot_with_turned_weights(b, x, table);
    Hlo **operands = copy_operands(b, weights);
    operands[HLO_LEVELS] = table;
    for (int k = HLO_SCALES; k < weights->operand_count; k++)
      operands[k] = evaluated(b, hlo_transpose(b, operands[k], DIMS(1, 0)));
    return dot_with_turned_weights(b, x, hlo_widen_levels(b, operands, weights->operand_count));
  }
  return NULL;
}

bool tie_tables(HloModule *module, Diagnostics *diagnostics) {
  Arena *arena = arena_create();
  Tables tables = find_tables(module, arena);
  const bool changed = tables.count > 0 && hlo_rewrite_module(module, tie, &tables, diagnostics);
  arena_destroy(arena);
  return changed;
}
