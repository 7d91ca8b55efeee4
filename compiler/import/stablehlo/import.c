#include "compiler/import/stablehlo/import.h"

#include <string.h>

#include "compiler/import/draws.h"
#include "compiler/import/mlir/parser.h"
#include "compiler/import/stablehlo/arguments.h"
#include "compiler/import/stablehlo/importer.h"
#include "compiler/import/stablehlo/narrow_types.h"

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

// Returns their values. `numbers` gets each one's place among the results, or -1 for a token.
static HloVector add_results(ShloImporter *m, HloBuilder *b, const MlirOp *entry, HloVector values,
                             HloFunction *imported, int *numbers) {
  Arena *arena = m->module->arena;
  const MlirRegion *body = entry->regions.at[0];
  const MlirValues returned = body->ops.at[body->ops.count - 1]->operands;
  HloVector roots = {0};
  for (int i = 0; i < values.count; ++i) {
    const MlirAttribute *attributes =
        i < entry->result_attributes.count ? &entry->result_attributes.at[i] : NULL;
    numbers[i] = shlo_is_token(returned.at[i], attributes) ? -1 : roots.count;
    if (numbers[i] < 0) continue;
    values.at[i] = shlo_to_stored(b, returned.at[i], values.at[i]);
    const char *path = read_text(arena, attributes, "jax.result_info");
    if (path == NULL || *path == '\0') path = "result";
    const bool has_prefix = strncmp(path, "result", strlen("result")) == 0;
    VECTOR_PUSH(arena, &imported->results,
                (HloResult){.name = path + (has_prefix ? strlen("result") : 0),
                            .node = path,
                            .shape = values.at[i]->shape,
                            .quantisation = shlo_interface_quantisation(returned.at[i])});
    VECTOR_PUSH(m->scanner->arena, &roots, values.at[i]);
  }
  // The arguments have their names already.
  HloFunction results_alone = {.module = imported->module, .results = imported->results};
  const char *fault = hlo_function_finish_interface(&results_alone);
  if (fault != NULL) scan_fail(m->scanner, entry->place, "%s", fault);
  return roots;
}

static void add_donations(ShloImporter *m, const MlirOp *entry, const int *result_numbers,
                          int count, HloFunction *imported) {
  const MlirValues arguments = entry->regions.at[0]->arguments;
  for (int i = 0, feed = 0; i < arguments.count; ++i) {
    const MlirValue *value = arguments.at[i];
    if (shlo_is_token(value, &value->attributes)) continue;
    const int64_t result = read_number(&value->attributes, "tf.aliasing_output", -1);
    const char *fault =
        result < 0
            ? NULL
            : hlo_function_donate(imported, feed, result < count ? result_numbers[result] : -1);
    if (fault != NULL)
      scan_fail(m->scanner, entry->place, "tf.aliasing_output of argument %d: %s", i, fault);
    feed++;
  }
}

// The function has its feeds already.
static void lower_entry(ShloImporter *m, const MlirOp *entry, HloFunction *imported) {
  Scanner *s = m->scanner;
  HloBuilder b = hlo_builder(hlo_computation_create(m->module, "main"));
  const MlirValues declared = entry->regions.at[0]->arguments;
  HloVector arguments = {0};
  for (int i = 0, feed = 0; i < declared.count; ++i) {
    const MlirValue *value = declared.at[i];
    VECTOR_PUSH(
        s->arena, &arguments,
        shlo_is_token(value, &value->attributes)
            ? hlo_full(&b, value->shape.type, value->shape.dims, 0)
            : shlo_from_stored(&b, value, hlo_parameter(&b, imported->arguments.at[feed++].shape)));
  }
  const HloVector values = shlo_lower_function(m, &b, entry, arguments);
  if (!hlo_failed(&b)) {
    int *numbers = ARENA_ARRAY(s->arena, int, values.count);
    HloVector roots = add_results(m, &b, entry, values, imported, numbers);
    add_donations(m, entry, numbers, values.count, imported);
    shlo_report_fault(m, &b, imported, &roots);
    m->module->entry = hlo_finish(&b, hlo_tuple(&b, roots.at, roots.count));
    const char *fault = hlo_failed(&b) ? NULL : import_count_draws(imported);
    if (fault != NULL) hlo_fail(&b, "%s", fault);
  }
  if (hlo_failed(&b)) scan_fail(s, entry->place, "%s", b.error);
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

static void warn_of_platforms(const MlirOp *entry, const char *path, Diagnostics *diagnostics) {
  const MlirValues arguments = entry->regions.at[0]->arguments;
  if (arguments.count == 0) return;
  const char *role = mlir_find_string(&arguments.at[0]->attributes, "jax.global_constant");
  if (role == NULL || strcmp(role, "_platform_index") != 0) return;
  report_warning(diagnostics,
                 "%s: it is for several platforms, so its first argument is the index of one. To "
                 "lose that, export with platforms=[\"cpu\"], or write serialize() to a .jax file",
                 path);
}

const MlirOp *shlo_check_module(ShloImporter *m) {
  Scanner *s = m->scanner;
  static const char *const DEVICE_COUNTS[] = {"mhlo.num_partitions", "mhlo.num_replicas"};
  for (int i = 0; i < COUNT_OF(DEVICE_COUNTS); ++i) {
    if (read_number(&m->source->attributes, DEVICE_COUNTS[i], 1) == 1) continue;
    scan_fail(s, m->source->place,
              "the program is for several devices: export the function for one");
  }
  const MlirOp *entry = s->error == NULL ? find_entry(m) : NULL;
  if (entry != NULL) shlo_survey(m, entry);
  return s->error == NULL ? entry : NULL;
}

static void report_failures(const ShloImporter *m, const char *path, Diagnostics *diagnostics) {
  const Scanner *s = m->scanner;
  const char *text = m->source->text;
  for (int i = 0; i < m->unsupported.count; ++i) {
    const ShloUnsupported *it = &m->unsupported.at[i];
    const char *place = text ? arena_printf(s->arena, ":%d", it->op->line)
                             : arena_printf(s->arena, ": %s", it->source);
    const char *origin =
        text && it->op->location ? arena_printf(s->arena, " (%s)", it->source) : "";
    report_error(diagnostics, "%s%s: %s%s is not supported; %s", path, place, it->name, origin,
                 shlo_advice(it->name));
  }
  if (s->error == NULL) return;
  if (text != NULL) {
    scan_report(s, path, text, diagnostics);
  } else {
    report_error(diagnostics, "%s: %s", path, s->error);
  }
}

bool stablehlo_import_module(Arena *arena, const char *path, Scanner *s, const MlirModule *source,
                             const StablehloOptions *options, HloFunction *imported,
                             StringVector *unsupported_ops, Diagnostics *diagnostics) {
  static const StablehloOptions DEFAULTS = {0};
  if (options == NULL) options = &DEFAULTS;
  *imported = (HloFunction){.module = hlo_module_create(arena, "module")};
  ShloImporter m = {.scanner = s,
                    .source = source,
                    .module = imported->module,
                    .callbacks = options->callbacks,
                    .constants = import_constants_create(s->arena),
                    .functions.arena = s->arena,
                    .read_results.arena = s->arena,
                    .values.arena = s->arena};
  const MlirOp *entry = s->error == NULL ? shlo_check_module(&m) : NULL;
  if (entry != NULL) warn_of_platforms(entry, path, diagnostics);
  const bool has_feeds =
      entry != NULL && shlo_add_feeds(&m, entry, path, options, imported, diagnostics);
  if (has_feeds) {
    lower_entry(&m, entry, imported);
    warn_of_lost_weights(entry, path, diagnostics);
  }
  if (m.kept_callback != NULL && s->error == NULL) {
    report_warning(diagnostics,
                   "%s: a host callback whose results are used cannot be dropped, so a run that "
                   "reaches one fails with KILN_CALLBACK_REACHED. The first is in %s",
                   path, m.kept_callback);
  }
  for (int i = 0; i < m.unsupported.count && unsupported_ops != NULL; ++i)
    VECTOR_PUSH(arena, unsupported_ops, arena_strdup(arena, m.unsupported.at[i].name));
  report_failures(&m, path, diagnostics);
  return has_feeds && s->error == NULL && m.unsupported.count == 0;
}

bool stablehlo_import(Arena *arena, const char *path, const char *text,
                      const StablehloOptions *options, HloFunction *imported,
                      StringVector *unsupported_ops, Diagnostics *diagnostics) {
  Scanner s = {.arena = arena_create(), .next = text};
  const MlirModule source = mlir_parse(&s);
  const bool ok = stablehlo_import_module(arena, path, &s, &source, options, imported,
                                          unsupported_ops, diagnostics);
  arena_destroy(s.arena);
  return ok;
}
