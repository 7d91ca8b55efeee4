#include "compiler/import/onnx/caches.h"

#include <string.h>

#include "compiler/hlo/formula.h"
#include "compiler/import/sizes/caches.h"

static const char EXPORTERS_PAST[] = "past_key_values.*", EXPORTERS_PRESENT[] = "present.*";

typedef struct Pairing {
  OnnxImporter *importer;
  const OnnxGraph *graph;
  Map outputs;  // The set of their names.
  const char *path;
  Diagnostics *diagnostics;
} Pairing;

// The text that the pattern's star stands for in the name, or null if they do not match.
static const char *match(Arena *arena, const char *pattern, const char *name) {
  const char *star = strchr(pattern, '*');
  if (!star) return strcmp(pattern, name) == 0 ? "" : NULL;
  const size_t before = (size_t)(star - pattern), after = strlen(star + 1), length = strlen(name);
  if (length < before + after || strncmp(name, pattern, before) != 0 ||
      strcmp(name + length - after, star + 1) != 0)
    return NULL;
  return arena_strndup(arena, name + before, length - before - after);
}

static const char *filled(Arena *arena, const char *pattern, const char *text) {
  const char *star = strchr(pattern, '*');
  return star ? arena_printf(arena, "%.*s%s%s", (int)(star - pattern), pattern, text, star + 1)
              : pattern;
}

typedef struct Updater {
  const OnnxNode *node;
  int64_t output;
} Updater;

// Notes the nodes' outputs that become the tensor, through conversions and out of branches.
static void note_updaters(OnnxImporter *importer, const OnnxGraph *graph, const char *name,
                          OnnxCache *cache) {
  for (;;) {
    const OnnxDefinition *definition = map_get_string(&graph->definitions, name);
    if (!definition || !definition->node) return;
    const Updater updater = {definition->node, definition->output};
    if (map_get(&importer->cache_updaters, &updater, sizeof updater)) return;
    map_put(&importer->cache_updaters, &updater, sizeof updater, cache);
    const Onnx__NodeProto *def = updater.node->def;
    const char *type = onnx_text(def->op_type);
    for (size_t i = 0; strcmp(type, "If") == 0 && i < def->n_attribute; i++) {
      if (!def->attribute[i]->g) continue;
      const OnnxGraph *branch = onnx_subgraph(importer->library, def->attribute[i]->g);
      if (branch && !branch->error && updater.output < branch->outputs.count)
        note_updaters(importer, branch, branch->outputs.at[updater.output], cache);
    }
    if ((strcmp(type, "Identity") != 0 && strcmp(type, "Cast") != 0) || def->n_input != 1) return;
    name = def->input[0];
  }
}

// Returns how many pairs it found, or -1 after an error.
static int add_pairs(const Pairing *p, const char *inputs, const char *outputs) {
  OnnxImporter *importer = p->importer;
  int count = 0;
  for (int i = 0; i < p->graph->inputs.count; i++) {
    const char *input = p->graph->inputs.at[i], *text = match(importer->arena, inputs, input);
    const char *output = text ? filled(importer->arena, outputs, text) : NULL;
    if (!output || !map_get_string(&p->outputs, output)) continue;
    const bool has_input = onnx_cache_of_input(importer, input) != NULL;
    if (has_input || map_get_string(&importer->caches_by_output, output)) {
      report_error(p->diagnostics, "%s: --cache pairs the %s '%s' twice", p->path,
                   has_input ? "input" : "output", has_input ? input : output);
      return -1;
    }
    OnnxCache *cache =
        arena_copy(importer->arena, &(OnnxCache){input, output, NULL}, sizeof *cache);
    map_put_string(&importer->caches_by_input, input, cache);
    map_put_string(&importer->caches_by_output, output, cache);
    note_updaters(importer, p->graph, output, cache);
    count++;
  }
  return count;
}

static bool matches_an_input(const Pairing *p, const char *pattern, StringVector names) {
  for (int i = 0; i < names.count; i++) {
    if (match(p->importer->arena, pattern, names.at[i])) return true;
  }
  return false;
}

// Names may hold colons, so it takes the first one that has an input before it.
static bool read_flag(const Pairing *p, const char *flag) {
  for (const char *colon = strchr(flag, ':'); colon; colon = strchr(colon + 1, ':')) {
    const char *inputs = arena_strndup(p->importer->arena, flag, (size_t)(colon - flag));
    if (!matches_an_input(p, inputs, p->graph->inputs)) continue;
    const int count = add_pairs(p, inputs, colon + 1);
    if (count != 0) return count > 0;
    return report_error(p->diagnostics, "%s: --cache=%s: no output matches '%s'", p->path, flag,
                        colon + 1);
  }
  if (strchr(flag, ':'))
    return report_error(p->diagnostics, "%s: --cache=%s: no input matches it", p->path, flag);
  return report_error(p->diagnostics,
                      "--cache=%s: expected an input and an output, as in %s:%s, or none", flag,
                      EXPORTERS_PAST, EXPORTERS_PRESENT);
}

bool onnx_pair_caches(OnnxFrame *frame, StringVector flags, StringVector growing, const char *path,
                      Diagnostics *diagnostics) {
  OnnxImporter *importer = frame->importer;
  importer->caches_by_input.arena = importer->caches_by_output.arena = importer->arena;
  importer->cache_updaters.arena = importer->appended.arena = importer->arena;
  Pairing p = {importer, frame->graph, {.arena = importer->arena}, path, diagnostics};
  for (int i = 0; i < p.graph->outputs.count; i++)
    map_put_string(&p.outputs, p.graph->outputs.at[i], frame);
  if (flags.count == 0 && matches_an_input(&p, EXPORTERS_PAST, growing))
    return add_pairs(&p, EXPORTERS_PAST, EXPORTERS_PRESENT) >= 0;
  for (int i = 0; i < flags.count; i++) {
    if (strcmp(flags.at[i], "none") != 0 && !read_flag(&p, flags.at[i])) return false;
  }
  return true;
}

OnnxCache *onnx_cache_of_input(const OnnxImporter *importer, const char *name) {
  return map_get_string(&importer->caches_by_input, name);
}

const OnnxCache *onnx_cache_of_output(const OnnxOp *op, int index) {
  const Updater updater = {op->node->node, index};
  return map_get(&onnx_importer(op)->cache_updaters, &updater, sizeof updater);
}

// Looks through what only changes sizes, and out of branches.
static const Hlo *origin_of(const OnnxImporter *importer, const Hlo *x) {
  for (;;) {
    const Hlo *earlier = x->opcode == HLO_COPY ? x->operands[0]
                         : x->opcode == HLO_PARAMETER
                             ? import_constants_linked(importer->entry->constants, x)
                             : NULL;
    if (!earlier) return x;
    x = earlier;
  }
}

static Hlo *before_widening(Hlo *x) {
  const bool widens = x->opcode == HLO_CONVERT && hlo_type(x) == HLO_F32 &&
                      hlo_type_widened(hlo_type(x->operands[0])) == HLO_F32;
  return widens ? x->operands[0] : x;
}

Hlo *onnx_buffer_to_update(OnnxOp *op, int output, Hlo *past) {
  const OnnxCache *cache = onnx_cache_of_output(op, output);
  const OnnxImporter *importer = onnx_importer(op);
  if (!cache || !past) return NULL;
  past = before_widening(past);
  return origin_of(importer, past) == origin_of(importer, cache->past) ? past : NULL;
}

Hlo *onnx_append(OnnxOp *op, int output, Hlo *past, Hlo *rows, int axis) {
  HloBuilder *b = op->builder;
  Hlo *buffer = onnx_buffer_to_update(op, output, past);
  if (!buffer || !sized_dimension(buffer, axis) || hlo_type(rows) != hlo_type(past))
    return hlo_concatenate(b, HLO_LIST(past, rows), axis);
  buffer = sized_append(b, buffer, hlo_convert(b, rows, hlo_type(buffer)), axis);
  map_put_pointer(&onnx_importer(op)->appended, buffer, buffer);
  return hlo_convert(b, buffer, hlo_type(past));
}

bool onnx_is_stored(const OnnxImporter *importer, const Hlo *x) {
  return importer->caches_by_input.count > 0 && (map_get_pointer(&importer->appended, x) ||
                                                 origin_of(importer, x)->opcode == HLO_PARAMETER);
}

Hlo *onnx_store_in_cache(HloBuilder *b, const OnnxCache *cache, Hlo *past, Hlo *present) {
  if (present->opcode == HLO_CONVERT) {
    Hlo *narrow = before_widening(present->operands[0]);
    if (hlo_type(narrow) == hlo_type(present)) present = narrow;
  }
  // That is how an exporter's branch says that it has not changed the cache.
  if (hlo_element_count(present) == 0 && hlo_type(present) == hlo_type(past)) return past;
  bool fits = hlo_type(present) == hlo_type(past) && hlo_rank(present) == hlo_rank(past);
  const char *advice = "";
  for (int d = 0; fits && d < hlo_rank(past); d++) {
    const int64_t has = hlo_dim(present, d), room = hlo_dim(past, d);
    fits = sized_dimension(present, d) ? sized_dimension(past, d) || has >= room
                                       : has == room || (has < room && sized_dimension(past, d));
    if (!fits && has > room) advice = ". A cache that grows needs a bound, as in --dim=NAME:..2048";
  }
  if (fits) return sized_store(b, past, present);
  return hlo_fail(b, "output '%s' is %s, so it cannot overwrite input '%s', which is %s%s",
                  cache->output, sized_shape_string(b->arena, present), cache->input,
                  sized_shape_string(b->arena, past), advice);
}

void onnx_donate_caches(OnnxImporter *importer, Hlo **roots) {
  HloBuilder *b = &importer->entry->builder;
  HloFunction *function = importer->imported;
  for (int i = 0; i < function->results.count && !hlo_failed(b); i++) {
    HloResult *result = &function->results.at[i];
    const OnnxCache *cache = map_get_string(&importer->caches_by_output, result->node);
    if (!cache) continue;
    b->source = roots[i]->source;
    roots[i] = onnx_store_in_cache(b, cache, cache->past, roots[i]);
    result->shape = roots[i]->shape;
    const char *fault =
        hlo_function_donate(function, origin_of(importer, cache->past)->attributes.number, i);
    if (fault)
      hlo_fail(b, "output '%s' cannot overwrite '%s': %s", cache->output, cache->input, fault);
  }
}
