#include "compiler/artifacts/accessors.h"

#include "compiler/support/spelling.h"

static const struct {
  const char *c;
  const char *cpp;  // One token, as tfcompile spells it.
} ELEMENT_TYPES[HLO_TYPE_COUNT] = {
    [HLO_PRED] = {"bool", "bool"},
    [HLO_S8] = {"int8_t", "tensorflow::int8"},
    [HLO_S16] = {"int16_t", "tensorflow::int16"},
    [HLO_S32] = {"int32_t", "tensorflow::int32"},
    [HLO_S64] = {"int64_t", "int64_t"},
    [HLO_U8] = {"uint8_t", "tensorflow::uint8"},
    [HLO_U16] = {"uint16_t", "tensorflow::uint16"},
    [HLO_U32] = {"uint32_t", "tensorflow::uint32"},
    [HLO_U64] = {"uint64_t", "tensorflow::uint64"},
    [HLO_F16] = {"uint16_t", "tensorflow::uint16"},
    [HLO_BF16] = {"uint16_t", "tensorflow::uint16"},
    [HLO_F32] = {"float", "float"},
    [HLO_F64] = {"double", "double"},
    [HLO_C64] = {"KilnComplex64", "KilnComplex64"},
    [HLO_C128] = {"KilnComplex128", "KilnComplex128"},
};

const char *c_element_type(HloType type) { return ELEMENT_TYPES[type].c; }
const char *cpp_element_type(HloType type) { return ELEMENT_TYPES[type].cpp; }

bool has_named_functions(const Accessors *accessors) {
  return accessors->program->functions.at[0]->name != NULL;
}

const char *function_word(Arena *arena, const HloFunction *function, const char *word) {
  return function->name ? arena_printf(arena, "%s_%s", function->name, word) : word;
}

static void add_numbered_and_named(Accessors *accessors, Accessor accessor, const char *word,
                                   const char *name, Arena *arena) {
  const char *prefix =
      function_word(arena, accessors->program->functions.at[accessor.function], word);
  accessor.stem = arena_printf(arena, "%s%d", prefix, accessor.index);
  VECTOR_PUSH(arena, &accessors->list, accessor);
  if (!*name) return;
  accessor.stem = arena_printf(arena, "%s_%s", prefix, name);
  accessor.is_alias = true;
  VECTOR_PUSH(arena, &accessors->list, accessor);
}

static Accessor argument_accessor(const HloArgument *argument, int function, int index) {
  return (Accessor){
      .kind = argument->kind == HLO_FEED ? ACCESSOR_FEED : ACCESSOR_VARIABLE,
      .node = argument->node,
      .function = function,
      .index = index,
      .shape = argument->shape,
      .size_slots = argument->size_slots,
      .quantisation = argument->quantisation,
      .is_read_only = argument->kind == HLO_VARIABLE && !argument->is_written,
      .is_written = argument->is_written || argument->is_donated || argument->shared > 0};
}

static void add_feeds(Accessors *accessors, int number, Arena *arena) {
  const HloFunction *function = accessors->program->functions.at[number];
  for (int i = 0, count = hlo_feed_count(function); i < count; i++) {
    const HloArgument *feed = &function->arguments.at[i];
    add_numbered_and_named(accessors, argument_accessor(feed, number, i), "arg", feed->name, arena);
  }
}

// Every function has all of them, after its feeds.
static void add_variables(Accessors *accessors, Arena *arena) {
  const HloProgram *program = accessors->program;
  const int feeds = hlo_feed_count(program->functions.at[0]);
  for (int i = 0; i < program->variables.count; i++) {
    const HloArgument *variable = &program->variables.at[i];
    if (variable->kind != HLO_VARIABLE) continue;
    Accessor accessor = argument_accessor(variable, 0, feeds + i);
    accessor.stem = arena_printf(arena, "var_%s", hlo_argument_key(variable));
    VECTOR_PUSH(arena, &accessors->list, accessor);
    accessors->variable_count++;
  }
}

static void add_results(Accessors *accessors, int number, Arena *arena) {
  const HloFunction *function = accessors->program->functions.at[number];
  for (int i = 0; i < function->results.count; i++) {
    const HloResult *result = &function->results.at[i];
    Accessor accessor = {.kind = ACCESSOR_RESULT,
                         .node = result->node,
                         .function = number,
                         .index = i,
                         .shape = result->shape,
                         .size_slots = result->size_slots,
                         .quantisation = result->quantisation};
    add_numbered_and_named(accessors, accessor, "result", result->name, arena);
  }
}

static const HloArgument *shared_feed(const HloProgram *program, HloSharedFeed shared) {
  return &program->functions.at[shared.function]->arguments.at[shared.feed];
}

// Two groups of functions may each share a feed of one name. Those have no stem but their own.
static void add_shared_feeds(Accessors *accessors, Arena *arena) {
  const HloProgram *program = accessors->program;
  Map seen = {.arena = arena}, repeated = {.arena = arena};
  for (int i = 0; i < program->shared_feeds.count; i++) {
    const char *name = shared_feed(program, program->shared_feeds.at[i])->name;
    map_put_string(map_get_string(&seen, name) ? &repeated : &seen, name, arena);
  }
  for (int i = 0; i < program->shared_feeds.count; i++) {
    const HloSharedFeed first = program->shared_feeds.at[i];
    const HloArgument *feed = shared_feed(program, first);
    if (map_get_string(&repeated, feed->name)) continue;
    Accessor accessor = argument_accessor(feed, first.function, first.feed);
    accessor.stem = arena_printf(arena, "shared_%s", feed->name);
    VECTOR_PUSH(arena, &accessors->list, accessor);
  }
}

bool accessor_name_is_taken(const Accessors *accessors, const Accessor *accessor,
                            const char *suffix) {
  const char *name = arena_printf(accessors->stems.arena, "%s_%s", accessor->stem, suffix);
  return map_get_string(&accessors->stems, name) != NULL;
}

static const char *find_problem(const Accessors *accessors, const Accessor *accessor) {
  if (!is_identifier(accessor->stem)) {
    return "is not an identifier; give the tensor a name of letters, digits and underscores";
  }
  if (map_get_string(&accessors->stems, accessor->stem) != accessor) {
    return "belongs to two tensors; rename one";
  }
  if (accessor_name_is_taken(accessors, accessor, "data")) {
    return "collides with the same name followed by _data; rename one";
  }
  const char *setter = arena_printf(accessors->stems.arena, "set_%s", accessor->stem);
  if (map_get_string(&accessors->stems, setter) != NULL) {
    return "collides with the same name after set_; rename a function";
  }
  return NULL;
}

// A function's own names could be the stems of another whose name is shorter.
static const Accessor *find_rival(const Accessors *accessors, const HloFunction *function) {
  static const char *const WORDS[] = {"run", "profile", "function"};
  const Accessor *rival =
      function->batch_call ? map_get_string(&accessors->stems, function->batch_call) : NULL;
  for (int i = 0; !rival && i < COUNT_OF(WORDS); i++) {
    rival = map_get_string(&accessors->stems,
                           function_word(accessors->stems.arena, function, WORDS[i]));
  }
  return rival;
}

static bool report_problem(const Accessor *accessor, const char *const *paths, const char *problem,
                           Diagnostics *diagnostics) {
  return report_error(diagnostics, "%s: node \"%s\": the accessor \"%s\" %s",
                      paths[accessor->function], accessor->node, accessor->stem, problem);
}

bool accessors_collect(const HloProgram *program, const char *const *paths, Arena *arena,
                       Accessors *accessors, Diagnostics *diagnostics) {
  *accessors = (Accessors){.stems = {.arena = arena}, .program = program};
  for (int i = 0; i < program->functions.count; i++) {
    add_feeds(accessors, i, arena);
    if (i == 0) add_variables(accessors, arena);
    add_results(accessors, i, arena);
  }
  add_shared_feeds(accessors, arena);
  for (int i = 0; i < accessors->list.count; i++) {
    map_put_string(&accessors->stems, accessors->list.at[i].stem, &accessors->list.at[i]);
  }
  for (int i = 0; i < accessors->list.count; i++) {
    const char *problem = find_problem(accessors, &accessors->list.at[i]);
    if (problem) return report_problem(&accessors->list.at[i], paths, problem, diagnostics);
  }
  for (int i = 0; i < program->functions.count; i++) {
    const Accessor *rival = find_rival(accessors, program->functions.at[i]);
    if (rival)
      return report_problem(rival, paths, "is also a function's call; rename one", diagnostics);
  }
  return true;
}
