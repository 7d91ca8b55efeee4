// Binds a graph to its interface, runs it, and reports what went wrong.
//
// The import starts afresh when it learns that a variable taken for a constant is assigned, or that
// a loop might compile if it were unrolled. Last of all it lets shapes be computed at run time.
#include "compiler/import/tensorflow/import.h"

#include <string.h>

#include "compiler/import/draws.h"
#include "compiler/import/tensorflow/executor.h"
#include "compiler/import/tensorflow/interface.h"
#include "compiler/import/tensorflow/resource.h"
#include "compiler/import/tensorflow/schedule.h"
#include "compiler/import/tensorflow/scope.h"
#include "compiler/support/proto.h"
#include "compiler/support/sort.h"

enum { MAX_REPORTED_FAILURES = 5 };

// What lasts from one attempt to the next.
typedef struct Import {
  Arena *scratch;
  const char *path;
  const Kiln__GraphDef *def;
  TfBoundInterface bound;
  TfGraph *initializers;
  Map literals;
  Map unrolled_loops;
  bool computes_sizes;
  Diagnostics *diagnostics;
} Import;

static bool fills_table(const TfNode *node) {
  return strncmp(node->def->op, "InitializeTable", strlen("InitializeTable")) == 0 ||
         strncmp(node->def->op, "LookupTableImport", strlen("LookupTableImport")) == 0;
}

// A config cannot name initializers, so without any, every node that fills a table is one.
static TfGraph *initializer_graph(const Import *import) {
  const StringVector *names = &import->bound.interface->initializers;
  TfGraph *graph = tf_graph_create(import->bound.graph->library, import->def);
  for (int i = 0; i < names->count; i++) {
    tf_graph_add_target(graph, tf_graph_find(graph, names->at[i]));
  }
  for (int i = 0; i < graph->nodes.count && names->count == 0; i++) {
    if (fills_table(graph->nodes.at[i])) tf_graph_add_target(graph, graph->nodes.at[i]);
  }
  return tf_schedule(graph) ? graph : NULL;
}

static void fill_tables(TfImporter *importer, const TfGraph *initializers) {
  TfJournal journal;
  tf_open_journal(importer, &journal);
  importer->is_initializing = true;
  tf_run_graph(&(TfActivation){.importer = importer, .graph = initializers});
  importer->is_initializing = false;
  TfWrites writes = tf_roll_back(importer);
  for (int i = 0; i < writes.count; i++) {
    TfResource *resource = writes.at[i].resource;
    if (resource->kind == TF_LOOKUP_TABLE) tf_store(importer, resource, writes.at[i].value);
  }
}

// Returns the fetched values.
static TfValues attempt(Import *import, Arena *arena, HloFunction *imported, TfImporter *importer) {
  *imported = (HloFunction){.module = hlo_module_create(arena, "tfcompile")};
  Arena *scratch = arena_create();
  const Kiln__GraphDef *def = import->def;
  *importer = (TfImporter){.arena = scratch,
                           .library = import->bound.graph->library,
                           .producer = def->versions ? def->versions->producer : def->version,
                           .imported = imported,
                           .constants = import_constants_create(scratch),
                           .literals = &import->literals,
                           .unrolled_loops = &import->unrolled_loops,
                           .resources.arena = scratch,
                           .guards.arena = scratch};
  sized_begin(scratch, imported, importer->constants, import->bound.interface->bounds,
              import->computes_sizes);
  importer->entry = tf_enter_scope(importer, "entry");
  imported->module->entry = importer->entry->builder.computation;
  TfActivation activation = {.importer = importer,
                             .graph = import->bound.graph,
                             .arguments = tf_add_inputs(&import->bound, importer)};
  if (import->initializers) fill_tables(importer, import->initializers);
  return tf_run_graph(&activation);
}

static TfValues failures_of(const TfImporter *importer, TfValues results) {
  const TfValue *all = NULL;
  for (int i = 0; i < results.count; i++)
    all = tf_join_failures(importer->arena, all, results.at[i]);
  for (int i = 0; i < importer->bindings.count; i++) {
    all = tf_join_failures(importer->arena, all, importer->bindings.at[i].resource->value);
  }
  return tf_flatten_failure(importer->arena, all);
}

// Returns whether there are new loops to unroll, or else sizes to compute.
static bool choose_remedy(Import *import, TfValues failures) {
  for (int i = 0; i < failures.count; i++) {
    if (failures.at[i]->failure.unsupported_op) return false;
  }
  size_t before = import->unrolled_loops.count;
  for (int i = 0; i < failures.count; i++) {
    const HloSource *loop = failures.at[i]->failure.loop;
    if (loop) map_put_pointer(&import->unrolled_loops, loop, (void *)loop);
  }
  if (import->unrolled_loops.count > before) return true;
  if (failures.count == 0 || import->computes_sizes) return false;
  return import->computes_sizes = true;
}

// Returns the ops' types, sorted.
static StringVector report_unsupported(const Import *import, Arena *arena, TfValues failures) {
  StringVector types = {0};
  Map examples = {.arena = import->scratch};
  for (int i = 0; i < failures.count; i++) {
    const TfFailure *failure = &failures.at[i]->failure;
    if (!failure->unsupported_op || map_get_string(&examples, failure->unsupported_op)) continue;
    map_put_string(&examples, failure->unsupported_op, (void *)failure->message);
    VECTOR_PUSH(arena, &types, arena_strdup(arena, failure->unsupported_op));
  }
  if (types.count == 0) return types;
  strings_sort(&types);
  Text text = {.arena = import->scratch};
  for (int i = 0; i < types.count; i++) {
    text_printf(&text, "\n  %s, as in %s", types.at[i],
                (const char *)map_get_string(&examples, types.at[i]));
  }
  report_error(import->diagnostics,
               "%s: the fetches need %d unsupported op%s (`kiln ops` lists the supported ones; "
               "feeding a node's result leaves the node out):%s",
               import->path, types.count, types.count == 1 ? "" : "s", text_string(&text));
  return types;
}

static void report_causes(const Import *import, TfValues failures) {
  Map reported = {.arena = import->scratch};
  for (int i = 0; i < failures.count && reported.count < MAX_REPORTED_FAILURES; i++) {
    const TfFailure *failure = &failures.at[i]->failure;
    if (!failure->message || failure->unsupported_op) continue;
    if (map_get_string(&reported, failure->message)) continue;
    map_put_string(&reported, failure->message, (void *)failure);
    report_error(import->diagnostics, "%s: %s", import->path, failure->message);
  }
}

static void discard(const TfImporter *importer) {
  const HloComputationVector *computations = &importer->imported->module->computations;
  for (int i = 0; i < computations->count; i++) {
    hlo_computation_reorder(computations->at[i], (HloVector){0});
  }
  arena_destroy(importer->arena);
}

static bool run(Import *import, Arena *arena, HloFunction *imported,
                StringVector *unsupported_ops) {
  TfImporter importer;
  TfValues results, failures;
  for (;;) {
    results = attempt(import, arena, imported, &importer);
    failures = failures_of(&importer, results);
    if (!tf_thaw_assigned(&import->bound, &importer) && !choose_remedy(import, failures)) break;
    discard(&importer);
  }
  StringVector unsupported = report_unsupported(import, arena, failures);
  if (unsupported_ops) *unsupported_ops = unsupported;
  report_causes(import, failures);
  bool succeeded = failures.count == 0 && tf_add_outputs(&import->bound, &importer, results);
  arena_destroy(importer.arena);
  const char *fault = succeeded ? import_count_draws(imported) : NULL;  // Of an XlaCallModule.
  if (fault) return report_error(import->diagnostics, "%s: %s", import->path, fault);
  return succeeded;
}

static bool prepare(Import *import, const TfInterface *interface) {
  TfGraph *graph = tf_graph_create(tf_library_create(import->scratch, import->def), import->def);
  if (graph->nodes.count == 0) tf_graph_fail(graph, NULL, "the graph has no nodes");
  import->bound = (TfBoundInterface){.graph = graph,
                                     .graph_path = import->path,
                                     .interface = interface,
                                     .diagnostics = import->diagnostics};
  if (!graph->error && !tf_bind_interface(&import->bound)) return false;
  if (!tf_schedule(graph)) {
    return report_error(import->diagnostics, "%s: %s", import->path, graph->error);
  }
  import->computes_sizes = interface->bounds.count > 0;
  for (int i = 0; i < interface->feeds.count; i++) {
    const GivenShape *varying = interface->feeds.at[i].varying;
    import->computes_sizes |= varying && sized_shape_varies(varying);
  }
  import->initializers = initializer_graph(import);
  return true;
}

bool tf_import_graph(Arena *arena, const char *path, const Kiln__GraphDef *graph,
                     const TfInterface *interface, HloFunction *imported,
                     StringVector *unsupported_ops, Diagnostics *diagnostics) {
  if (graph->n_node > TF_MAX_NODES) {
    return report_error(diagnostics, "%s: it has more than %d nodes", path, TF_MAX_NODES);
  }
  Arena *scratch = arena_create();
  Import import = {.scratch = scratch,
                   .path = path,
                   .def = graph,
                   .literals.arena = scratch,
                   .unrolled_loops.arena = scratch,
                   .diagnostics = diagnostics};
  bool succeeded = prepare(&import, interface) && run(&import, arena, imported, unsupported_ops);
  arena_destroy(scratch);
  return succeeded;
}

Kiln__GraphDef *tf_read_graph(const char *path, Diagnostics *diagnostics) {
  return proto_read_file(&kiln__graph_def__descriptor, path, diagnostics);
}
