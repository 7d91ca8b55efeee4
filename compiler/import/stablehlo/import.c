#include "compiler/import/stablehlo/import.h"

#include <string.h>

#include "compiler/import/mlir/location.h"
#include "compiler/import/stablehlo/functions.h"
#include "compiler/import/stablehlo/lowering.h"

// `absent` if the attribute is, or is not a number.
static int64_t read_number(const MlirAttribute *attributes, const char *name, int64_t absent) {
  const MlirAttribute *value = mlir_find(attributes, name);
  return value != NULL && value->kind == MLIR_INTEGER ? value->integer : absent;
}

// A copy, or null.
static const char *read_text(Arena *arena, const MlirAttribute *attributes, const char *name) {
  const char *text = mlir_find_string(attributes, name);
  return text == NULL ? NULL : arena_strdup(arena, text);
}

// @main, or else the only function that is not private.
static const MlirOp *find_entry(ShloImporter *m) {
  const MlirOp *entry = NULL;
  int candidates = 0;
  for (int i = 0; i < m->source->functions.count; ++i) {
    MlirOp *function = m->source->functions.at[i];
    const char *name = mlir_find_string(&function->attributes, "sym_name");
    const char *visibility = mlir_find_string(&function->attributes, "sym_visibility");
    if (name == NULL || map_get_string(&m->functions, name) != NULL) {
      scan_fail(m->scanner, function->place, "each function needs a name of its own");
      return NULL;
    }
    map_put_string(&m->functions, name, function);
    if (visibility != NULL && strcmp(visibility, "private") == 0) continue;
    entry = function;
    candidates++;
  }
  if (map_get_string(&m->functions, "main") != NULL) return map_get_string(&m->functions, "main");
  if (candidates != 1) scan_fail(m->scanner, m->scanner->next, "there is no function @main");
  return candidates == 1 ? entry : NULL;
}

// The interface has room for one scale.
static HloQuantisation quantisation_of(const MlirValue *value) {
  const MlirQuantisation *q = value->quantisation;
  return q != NULL && q->axis < 0 ? q->slices.at[0] : (HloQuantisation){0};
}

static void add_results(ShloImporter *m, const MlirOp *entry, HloFunction *imported) {
  Arena *arena = m->module->arena;
  const HloShape *tuple = &m->module->entry->root->shape;
  const MlirRegion *body = entry->regions.at[0];
  const MlirValues returned = body->ops.at[body->ops.count - 1]->operands;
  for (int i = 0; i < tuple->element_count; ++i) {
    const char *path = i < entry->result_attributes.count
                           ? read_text(arena, &entry->result_attributes.at[i], "jax.result_info")
                           : NULL;
    if (path == NULL || *path == '\0') path = "result";
    const bool has_prefix = strncmp(path, "result", strlen("result")) == 0;
    VECTOR_PUSH(arena, &imported->results,
                (HloResult){.name = path + (has_prefix ? strlen("result") : 0),
                            .node = path,
                            .shape = tuple->elements[i],
                            .quantisation = quantisation_of(returned.at[i])});
  }
}

static void add_arguments(ShloImporter *m, const MlirOp *entry, HloFunction *imported) {
  Arena *arena = m->module->arena;
  const MlirValues arguments = entry->regions.at[0]->arguments;
  for (int i = 0; i < arguments.count; ++i) {
    const MlirValue *value = arguments.at[i];
    const char *name = mlir_find_string(&value->attributes, "jax.arg_info");
    if (name == NULL) name = mlir_location_name(value->location);
    if (name != NULL) name = arena_strdup(arena, name);
    const HloArgument argument = {.kind = HLO_FEED,
                                  .name = name != NULL ? name : "",
                                  .node = name != NULL ? name : arena_printf(arena, "%%arg%d", i),
                                  .shape = m->module->entry->parameters.at[i]->shape,
                                  .quantisation = quantisation_of(value)};
    VECTOR_PUSH(arena, &imported->arguments, argument);
    const int64_t result = read_number(&value->attributes, "tf.aliasing_output", -1);
    const char *fault = result < 0 ? NULL : hlo_function_donate(imported, i, result);
    if (fault != NULL)
      scan_fail(m->scanner, entry->place, "tf.aliasing_output of argument %d: %s", i, fault);
  }
}

// Newer releases of JAX pass large constants to their executables, and the text loses their values.
static void warn_of_lost_weights(const MlirOp *entry, const char *path, Diagnostics *diagnostics) {
  const MlirValues arguments = entry->regions.at[0]->arguments;
  int count = 0;
  for (int i = 0; i < arguments.count; ++i)
    count += read_number(&arguments.at[i]->attributes, "jax.const", 0) != 0;
  if (count == 0) return;
  report_warning(diagnostics,
                 "%s: JAX made arguments of %d of the arrays that the function closes over, and "
                 "left their values out of the text. To keep them as weights, call "
                 "jax.config.update(\"jax_embedded_constants_max_bytes\", sys.maxsize) before "
                 "lower()",
                 path, count);
}

// Returns the entry function, or null.
static const MlirOp *lower_module(ShloImporter *m, HloFunction *imported) {
  Scanner *s = m->scanner;
  static const char *const DEVICE_COUNTS[] = {"mhlo.num_partitions", "mhlo.num_replicas"};
  for (int i = 0; i < COUNT_OF(DEVICE_COUNTS); ++i) {
    if (read_number(&m->source->attributes, DEVICE_COUNTS[i], 1) == 1) continue;
    scan_fail(s, m->source->place,
              "the program is for several devices: export the function for one");
  }
  const MlirOp *entry = s->error == NULL ? find_entry(m) : NULL;
  if (entry == NULL) return NULL;
  m->module->entry = shlo_lower_function(m, entry);
  m->module->entry->name = "main";
  if (s->error != NULL) return NULL;
  add_results(m, entry, imported);
  add_arguments(m, entry, imported);
  const char *fault = hlo_function_finish_interface(imported);
  if (fault != NULL) scan_fail(s, entry->place, "%s", fault);
  return entry;
}

static void report_failures(const ShloImporter *m, const char *path, Diagnostics *diagnostics) {
  const Scanner *s = m->scanner;
  const char *text = m->source->text;
  for (int i = 0; i < m->unsupported.count; ++i) {
    const MlirOp *op = m->unsupported.at[i];
    const char *name = m->unsupported_names.at[i];
    const char *place = text ? arena_printf(s->arena, ":%d", op->line)
                             : arena_printf(s->arena, ": %s", shlo_source_of(m, op)->node);
    report_error(diagnostics, "%s%s: %s is not supported; %s", path, place, name,
                 shlo_advice(name));
  }
  if (s->error == NULL) return;
  if (text != NULL) {
    scan_report(s, path, text, diagnostics);
  } else {
    report_error(diagnostics, "%s: %s", path, s->error);
  }
}

bool stablehlo_import_module(Arena *arena, const char *path, Scanner *s, const MlirModule *source,
                             HloFunction *imported, StringVector *unsupported_ops,
                             Diagnostics *diagnostics) {
  *imported = (HloFunction){.module = hlo_module_create(arena, "module")};
  ShloImporter m = {.scanner = s,
                    .source = source,
                    .module = imported->module,
                    .functions.arena = s->arena,
                    .computations.arena = s->arena,
                    .values.arena = s->arena};
  const MlirOp *entry = s->error == NULL ? lower_module(&m, imported) : NULL;
  if (entry != NULL) warn_of_lost_weights(entry, path, diagnostics);
  for (int i = 0; i < m.unsupported.count && unsupported_ops != NULL; ++i)
    VECTOR_PUSH(arena, unsupported_ops, arena_strdup(arena, m.unsupported_names.at[i]));
  report_failures(&m, path, diagnostics);
  return s->error == NULL && m.unsupported.count == 0;
}

bool stablehlo_import(Arena *arena, const char *path, const char *text, HloFunction *imported,
                      StringVector *unsupported_ops, Diagnostics *diagnostics) {
  Scanner s = {.arena = arena_create(), .next = text};
  const MlirModule source = mlir_parse(&s);
  const bool ok =
      stablehlo_import_module(arena, path, &s, &source, imported, unsupported_ops, diagnostics);
  arena_destroy(s.arena);
  return ok;
}
