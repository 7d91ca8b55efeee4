// Each call is lowered anew, so a short file could take for ever. This looks at each function once.
#include "compiler/import/stablehlo/importer.h"

enum { MOST_OPS = 5000000 };

typedef struct Survey {
  ShloImporter *m;
  Map sizes;  // By function, a double: its operations with calls inlined. Negative until known.
  Map callback_results;
  int depth;
} Survey;

static double survey_region(Survey *s, const MlirRegion *region);

const char *shlo_callee_name(const MlirOp *op) {
  if (shlo_is(op, "func.call")) return mlir_find_string(&op->attributes, "callee");
  if (shlo_is(op, "stablehlo.composite")) return mlir_find_string(&op->attributes, "decomposition");
  if (!shlo_is(op, "stablehlo.custom_call")) return NULL;
  const MlirAttribute *list = mlir_find(&op->attributes, "called_computations");
  const bool names_one = list != NULL && list->kind == MLIR_LIST && list->items.count > 0 &&
                         list->items.at[0].kind == MLIR_STRING;
  return names_one ? list->items.at[0].string : NULL;
}

static double survey_function(Survey *s, const MlirOp *function, const MlirOp *caller) {
  double *size = map_get_pointer(&s->sizes, function);
  if (size == NULL) {
    size = arena_copy(s->sizes.arena, &(double){-1}, sizeof(double));
    map_put_pointer(&s->sizes, function, size);
    *size = survey_region(s, function->regions.at[0]);
  } else if (*size < 0) {
    scan_fail(s->m->scanner, caller->place, "%s: @%s is recursive", caller->name,
              mlir_find_string(&function->attributes, "sym_name"));
  }
  return *size < 0 ? 0 : *size;
}

// A token holds nothing.
static void note_callbacks(Survey *s, const MlirOp *op) {
  for (int i = 0; i < op->operands.count; ++i) {
    MlirValue *value = op->operands.at[i];
    if (map_get_pointer(&s->callback_results, value) != NULL)
      map_put_pointer(&s->m->read_results, value, value);
  }
  if (!shlo_is_callback(op)) return;
  s->m->has_callbacks = true;
  for (int i = 0; i < op->results.count; ++i) {
    MlirValue *value = op->results.at[i];
    if (dims_find(value->shape.dims, 0) < 0) map_put_pointer(&s->callback_results, value, value);
  }
}

static double survey_op(Survey *s, const MlirOp *op) {
  ShloImporter *m = s->m;
  if (m->callbacks != STABLEHLO_REFUSE_CALLBACKS) note_callbacks(s, op);
  const char *name = shlo_callee_name(op);
  const MlirOp *callee = name != NULL ? map_get_string(&m->functions, name) : NULL;
  if (s->depth >= MAX_NESTING) scan_fail(m->scanner, op->place, "calls are nested too deeply");
  if (m->scanner->error != NULL) return 0;
  double size = 1 + (callee != NULL ? survey_function(s, callee, op) : 0);
  for (int k = 0; k < op->regions.count; ++k) {
    // A loop's condition is lowered again after the loop if it can fail.
    const bool is_repeated = k == 0 && shlo_is(op, "stablehlo.while");
    size += survey_region(s, op->regions.at[k]) * (is_repeated ? 2 : 1);
  }
  return size;
}

static double survey_region(Survey *s, const MlirRegion *region) {
  double size = 0;
  s->depth++;
  for (int i = 0; i < region->ops.count; ++i) size += survey_op(s, region->ops.at[i]);
  s->depth--;
  return size;
}

void shlo_survey(ShloImporter *m, const MlirOp *entry) {
  Arena *scratch = m->scanner->arena;
  Survey s = {.m = m, .sizes.arena = scratch, .callback_results.arena = scratch};
  if (survey_function(&s, entry, entry) <= MOST_OPS) return;
  scan_fail(m->scanner, entry->place, "it has more than %d operations once its calls are inlined",
            MOST_OPS);
}
