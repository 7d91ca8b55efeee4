#include "compiler/import/mlir/module.h"

#include <string.h>

MlirValue *mlir_new_value(Arena *arena, MlirType type, MlirRegion *region) {
  const MlirValue value = {.shape = type.shape,
                           .quantisation = type.quantisation,
                           .narrow_bits = type.narrow_bits,
                           .small_float = type.small_float,
                           .is_token = type.is_token,
                           .region = region};
  return arena_copy(arena, &value, sizeof value);
}

void mlir_capture(Map *seen, MlirRegion *region, MlirValue *value) {
  for (; region != value->region; region = region->parent) {
    const void *key[] = {region, value};
    if (map_get(seen, (const void *)key, sizeof key) != NULL) return;
    map_put(seen, (const void *)key, sizeof key, value);
    VECTOR_PUSH(seen->arena, &region->captures, value);
  }
}

// The generic form has these as lists of dictionaries.
static void distribute_attributes(Scanner *s, MlirOp *function) {
  const MlirValues arguments = function->regions.at[0]->arguments;
  for (int is_result = 0; is_result < 2; ++is_result) {
    const char *name = is_result ? "res_attrs" : "arg_attrs";
    const MlirAttribute *list = mlir_find(&function->attributes, name);
    if (list == NULL) continue;
    if (list->kind != MLIR_LIST) scan_fail(s, function->place, "%s must be a list", name);
    for (int i = 0; s->error == NULL && i < list->items.count; ++i) {
      const MlirAttribute item = list->items.at[i];
      if (item.kind != MLIR_DICTIONARY)
        scan_fail(s, function->place, "%s must hold dictionaries", name);
      if (is_result) VECTOR_PUSH(s->arena, &function->result_attributes, item);
      if (!is_result && i < arguments.count) arguments.at[i]->attributes = item;
    }
  }
}

void mlir_add_to_module(Scanner *s, MlirModule *module, MlirOp *op) {
  if (strcmp(op->name, "builtin.module") == 0 && op->regions.count == 1) {
    module->place = op->place;
    module->attributes = op->attributes;
    for (int i = 0; i < op->regions.at[0]->ops.count; ++i)
      mlir_add_to_module(s, module, op->regions.at[0]->ops.at[i]);
  } else if (strcmp(op->name, "func.func") == 0 && op->regions.count == 1) {
    distribute_attributes(s, op);
    VECTOR_PUSH(s->arena, &module->functions, op);
  } else if (strcmp(op->name, "sdy.mesh") != 0) {
    scan_fail(s, op->place, "expected a module or a function, not %s", op->name);
  }
}
