// Imports each function, and links them into one program.
#include <stdlib.h>
#include <string.h>

#include "compiler/artifacts/snapshot.h"
#include "compiler/compilation.h"
#include "compiler/hlo/batches.h"

const char *compilation_place(const Compilation *c, int function, const char *path) {
  const char *name = c->sources.at[function].name;
  return name ? arena_printf(c->arena, "%s: function %s", path, name) : path;
}

static const char *interface_place(const Compilation *c, int function) {
  return compilation_place(c, function, model_interface_path(&c->sources.at[function].model));
}

static bool start_errors_with(const Compilation *c, const char *place) {
  StringVector *errors = &c->diagnostics->errors;
  for (int i = 0; i < errors->count; i++) {
    errors->at[i] = arena_printf(c->arena, "%s: %s", place, errors->at[i]);
  }
  return false;
}

bool name_function_in_errors(const Compilation *c, int function) {
  return start_errors_with(
      c, compilation_place(c, function, model_path(&c->sources.at[function].model)));
}

bool name_program_in_errors(const Compilation *c) {
  Text paths = {.arena = c->arena};
  const char *last = "";
  for (int i = 0; i < c->sources.count; i++) {
    const char *path = model_path(&c->sources.at[i].model);
    if (strcmp(path, last) != 0) text_printf(&paths, "%s%s", i > 0 ? ", " : "", path);
    last = path;
  }
  return start_errors_with(c, text_string(&paths));
}

// Kernels on a GPU still hide spare elements, but nothing carries sizes to it or back.
static bool fit_sizes_to_gpu(const Compilation *c, HloFunction *function, int number) {
  if (!c->gpu || !function->has_sizes) return true;
  const char *path = interface_place(c, number);
  if (c->sources.at[number].model.callbacks) {
    return report_error(c->diagnostics,
                        "%s: a host callback could make a run fail, which only --device=cpu can "
                        "report; for Equinox's checks, export with EQX_ON_ERROR=nan",
                        path);
  }
  if (function->given_sizes.count > 0) {
    return report_error(
        c->diagnostics,
        "%s: --device=cuda takes no input whose size varies; give '%s' a fixed size", path,
        function->given_sizes.at[0].name);
  }
  if (function->checks_sizes) {
    return report_error(c->diagnostics,
                        "%s: sizes that depend on data could make a run fail, which only "
                        "--device=cpu can report",
                        path);
  }
  report_warning(c->diagnostics,
                 "%s: with --device=cuda a result whose size depends on data ends in zeros, and "
                 "its real size is not reported",
                 path);
  hlo_function_drop_sizes(function);
  return true;
}

// Functions of one model with one checkpoint have the same, however their paths are spelt.
static const char *origin_of(Arena *arena, const ModelOptions *model) {
  const char *checkpoint = model->saved_model.checkpoint_path;
  char *real = realpath(model_path(model), NULL);
  const char *origin =
      arena_printf(arena, "%s\n%s", real ? real : model_path(model), checkpoint ? checkpoint : "");
  free(real);
  return origin;
}

static HloFunction *import_function(Compilation *c, int number, const ModelOptions *model) {
  const FunctionSource *source = &c->sources.at[number];
  HloFunction *function = ARENA_NEW(c->arena, HloFunction);
  if (!model_import(c->arena, model, function, &c->metadata.unsupported_ops, c->diagnostics)) {
    if (source->name) start_errors_with(c, arena_printf(c->arena, "function %s", source->name));
    return NULL;
  }
  function->name = source->name;
  function->origin = origin_of(c->arena, model);
  function->batch_size = source->batch_size;
  return fit_sizes_to_gpu(c, function, number) ? function : NULL;
}

static bool import_each(Compilation *c, HloFunction **functions) {
  for (int i = 0; i < c->sources.count; i++) {
    functions[i] = import_function(c, i, &c->sources.at[i].model);
    if (!functions[i]) return false;
  }
  return true;
}

// Tells the function's source of the state that others of its model have and it lacks. Returns
// whether there is any.
static bool learn_shared_state(Compilation *c, HloFunction *const *functions, int number) {
  StringVector *shared = &c->sources.at[number].model.saved_model.shared_state;
  Map known = {.arena = c->arena};
  for (int i = 0; i < c->sources.count; i++) {
    const HloFunction *other = functions[(number + i) % c->sources.count];
    if (strcmp(other->origin, functions[number]->origin) != 0) continue;
    for (int k = 0; k < other->arguments.count; k++) {
      const char *identity = other->arguments.at[k].identity;
      if (!identity || map_get_string(&known, identity)) continue;
      map_put_string(&known, identity, &known);
      if (i > 0) VECTOR_PUSH(c->arena, shared, identity);
    }
  }
  return shared->count > 0;
}

// An importer freezes a variable that its function does not assign. Only once all are imported is
// it known that another does, and then the model is imported again.
static bool import_all(Compilation *c, HloFunction **functions) {
  const int earlier_warnings = c->diagnostics->warnings.count;
  if (!import_each(c, functions)) return false;
  bool is_stale = false;
  for (int i = 0; i < c->sources.count; i++) is_stale |= learn_shared_state(c, functions, i);
  if (!is_stale) return true;
  c->diagnostics->warnings.count = earlier_warnings;
  return import_each(c, functions);
}

// `functions` starts at the smallest size, which is the function of this number.
static bool allow_any_count(Compilation *c, int number, HloFunction *const *functions) {
  const FunctionSource *source = &c->sources.at[number];
  const char *path = model_interface_path(&source->model);
  HloFunction *with_probe[] = {functions[0], NULL};
  if (source->probe) {
    ModelOptions probe = *source->probe;
    probe.saved_model.shared_state = source->model.saved_model.shared_state;
    with_probe[1] = import_function(c, number, &probe);
    if (!with_probe[1]) return false;
    with_probe[1]->batch_size++;
    functions = with_probe;
  }
  const int count = source->probe ? COUNT_OF(with_probe) : source->batch_count;
  if (!hlo_mark_batched_feeds(functions, count)) {
    return report_error(c->diagnostics,
                        "%s: --batch_sizes changes no input, since each has a fixed shape; say "
                        "which has the batch, as in --input_shape=x:batch,10",
                        path);
  }
  const char *obstacle = hlo_why_batches_cannot_be_cut(functions, count);
  if (obstacle) {
    report_warning(c->diagnostics, "%s: the header has a call for each size, but no %s, because %s",
                   path, source->batch_call, obstacle);
  } else {
    functions[0]->batch_count = source->batch_count;
    functions[0]->batch_call = source->batch_call;
  }
  return true;
}

// The first has the entry point itself, after which the descriptor is named.
bool compilation_link(Compilation *c, HloFunction *const *functions) {
  for (int i = 0; i < c->sources.count; i++) {
    functions[i]->symbol =
        i == 0 ? c->entry_point
               : arena_printf(c->arena, "%s_function_%s", c->entry_point, functions[i]->name);
    const FunctionMetadata facts = {
        .name = functions[i]->name,
        .batch_size = functions[i]->batch_size,
        .imported_instructions = hlo_instruction_count(functions[i]->module)};
    VECTOR_PUSH(c->arena, &c->metadata.functions, facts);
    c->metadata.imported_instructions += facts.imported_instructions;
  }
  c->artifacts->function = functions[0];
  c->artifacts->findings = c->metadata.functions.at;
  const char *fault =
      hlo_program_link(c->arena, functions, c->sources.count, &c->artifacts->program);
  if (!fault) return true;
  report_error(c->diagnostics, "%s", fault);
  return name_program_in_errors(c);
}

static bool start_alike(const HloArgument *a, const HloArgument *b) {
  return a->initial && b->initial ? hlo_literal_equal(a->initial, b->initial)
                                  : a->initial == b->initial;
}

// Both are mistakes that would otherwise show only as wrong results. Each is told once.
static void warn_about_sharing(const Compilation *c, int number, Map *donors) {
  const HloProgram *program = &c->artifacts->program;
  const HloFunction *function = program->functions.at[number];
  bool has_warned = false;
  for (int i = 0; i < function->arguments.count; i++) {
    HloArgument *argument = &function->arguments.at[i];
    if (!has_warned && argument->kind == HLO_VARIABLE &&
        !start_alike(argument, &program->variables.at[hlo_variable_position(function, i)])) {
      report_warning(c->diagnostics,
                     "%s: the variable '%s' starts with an earlier function's value, which differs",
                     interface_place(c, number), hlo_argument_key(argument));
      has_warned = true;
    }
    if (!argument->is_donated || !*argument->name || function->batch_size > 0) continue;
    const HloArgument *earlier = map_get_string(donors, argument->name);
    map_put_string(donors, argument->name, argument);
    if (has_warned || !earlier || argument->shared) continue;
    report_warning(c->diagnostics,
                   "%s: the donated argument '%s' is not shared, since it is %s here and %s in an "
                   "earlier function",
                   interface_place(c, number), argument->name,
                   hlo_shape_string(c->arena, &argument->shape),
                   hlo_shape_string(c->arena, &earlier->shape));
    has_warned = true;
  }
}

bool compilation_import(Compilation *c) {
  const int count = c->sources.count;
  HloFunction **functions = ARENA_ARRAY(c->arena, HloFunction *, count);
  const char **places = ARENA_ARRAY(c->arena, const char *, count);
  if (!import_all(c, functions)) return false;
  for (int i = 0; i < count; i++) {
    places[i] = interface_place(c, i);
    if (c->sources.at[i].batch_count > 0 && !allow_any_count(c, i, functions + i)) return false;
  }
  if (!compilation_link(c, functions)) return false;
  Map donors = {.arena = c->arena};
  for (int i = 0; count > 1 && i < count; i++) warn_about_sharing(c, i, &donors);
  if (c->options->gen_session_module &&
      !snapshot_serialise(functions[0]->module, c->arena, &c->artifacts->session_module,
                          c->diagnostics)) {
    return false;
  }
  return !c->options->cpp_class || accessors_collect(&c->artifacts->program, places, c->arena,
                                                     &c->header.accessors, c->diagnostics);
}
