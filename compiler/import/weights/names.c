#include "compiler/import/weights/names.h"

#include <string.h>

#include "compiler/support/spelling.h"

enum { MOST_NAMED_AS_MISSING = 10 };

static const char SEPARATORS[] = "./[]'\"\\";

typedef struct Matcher {
  Arena *arena;
  const HloFunction *function;
  bool has_pytrees;
  NamedTensors tensors;
  Map by_key;    // Tensors, by their keys with dots.
  Map families;  // The labels of bound arguments, by what their relatives share with them.
  WeightMatch *matches;
  Diagnostics *diagnostics;
} Matcher;

// a/b, a.b and a['b'] are all a.b.
static const char *with_dots(Arena *arena, const char *name) {
  Text dotted = {.arena = arena};
  while (*(name += strspn(name, SEPARATORS))) {
    const size_t length = strcspn(name, SEPARATORS);
    if (dotted.length > 0) text_append(&dotted, ".");
    text_append_bytes(&dotted, name, length);
    name += length;
  }
  return text_string(&dotted);
}

// The dot that ends the first part of a name, or null. JAX calls an unnamed parameter args[0].
static const char *end_of_root(const Matcher *m, const char *dotted) {
  const char *dot = strchr(dotted, '.');
  const bool is_unnamed = m->has_pytrees && strncmp(dotted, "args.", strlen("args.")) == 0;
  return is_unnamed ? strchr(dot + 1, '.') : dot;
}

// HLO text has JAX's name for an argument only in the parameter's metadata.
static const char *label_of(const Matcher *m, int number) {
  const HloArgument *argument = &m->function->arguments.at[number];
  const HloSource *source = m->function->module->entry->parameters.at[number]->source;
  const bool is_plain = !strpbrk(argument->node, "['");
  return m->has_pytrees && is_plain && *argument->name && source && source->node &&
                 strpbrk(source->node, SEPARATORS)
             ? source->node
             : argument->node;
}

static bool index_tensors(Matcher *m) {
  for (int i = 0; i < m->tensors.count; i++) {
    NamedTensor *tensor = &m->tensors.at[i];
    const char *key = with_dots(m->arena, tensor->key);
    const NamedTensor *other = map_get_string(&m->by_key, key);
    if (other) {
      return report_error(m->diagnostics, "%s: tensor \"%s\" has the same name as \"%s\" of %s",
                          tensor->path, tensor->key, other->key, other->path);
    }
    if (*key) map_put_string(&m->by_key, key, tensor);
  }
  return true;
}

// A whole name comes first, so that a file can tell params['w'] from moments['w'].
static bool match_arguments(Matcher *m) {
  Map users = {.arena = m->arena};
  for (int pass = 0; pass < (m->has_pytrees ? 2 : 1); pass++) {
    for (int i = 0; i < m->function->arguments.count; i++) {
      const HloArgument *argument = &m->function->arguments.at[i];
      WeightMatch *match = &m->matches[i];
      if (match->tensor || argument->kind == HLO_STATE) continue;
      const char *dotted = with_dots(m->arena, match->label);
      const char *dot = end_of_root(m, dotted);
      if (pass == 0) {
        match->tensor = map_get_string(&m->by_key, dotted);
        if (!match->tensor) match->tensor = map_get_string(&m->by_key, argument->name);
      } else if (dot) {
        match->tensor = map_get_string(&m->by_key, dot + 1);
      }
      if (!match->tensor) continue;
      const WeightMatch *other = map_get_pointer(&users, match->tensor);
      if (other) {
        return report_error(m->diagnostics,
                            "%s: tensor \"%s\" could be argument %s or %s: give it the whole name "
                            "of one, such as \"%s\"",
                            match->tensor->path, match->tensor->key, other->label, match->label,
                            dotted);
      }
      map_put_pointer(&users, match->tensor, match);
    }
  }
  return true;
}

// Arguments of one pytree are a family. So, in other formats, are those that start alike, as
// fc.weight and fc.bias, or end alike, as fc1.weight and fc2.weight. Returns how many it is in.
static int families_of(const Matcher *m, const char *label, const char *families[2]) {
  const char *dotted = with_dots(m->arena, label);
  const char *dot = end_of_root(m, dotted);
  if (!dot) return 0;
  families[0] = arena_strndup(m->arena, dotted, (size_t)(dot - dotted));
  families[1] = strrchr(dotted, '.');
  return m->has_pytrees ? 1 : 2;
}

static const char *bound_relative(const Matcher *m, const char *label) {
  const char *families[2], *relative = NULL;
  for (int k = families_of(m, label, families); k > 0 && !relative; k--)
    relative = map_get_string(&m->families, families[k - 1]);
  return relative;
}

static void report_missing(const Matcher *m, const char *files, const char *label,
                           const char *relative) {
  const char *dotted = with_dots(m->arena, label);
  Spelling spelling = {.typed = m->has_pytrees ? end_of_root(m, dotted) + 1 : dotted};
  for (int i = 0; i < m->tensors.count; i++) spelling_consider(&spelling, m->tensors.at[i].key);
  report_error(m->diagnostics,
               "%s: there is no tensor \"%s\" for argument %s, although %s has one; the nearest "
               "is \"%s\"",
               files, spelling.typed, label, relative, spelling.nearest);
}

static bool check_none_missing(Matcher *m, const char *files) {
  const int count = m->function->arguments.count;
  for (int i = count - 1; i >= 0; i--) {
    const char *families[2];
    if (!m->matches[i].tensor) continue;
    for (int k = families_of(m, m->matches[i].label, families); k > 0; k--)
      map_put_string(&m->families, families[k - 1], (void *)m->matches[i].label);
  }
  int missing = 0;
  for (int i = 0; i < count; i++) {
    const HloArgument *argument = &m->function->arguments.at[i];
    const bool could_be_constant = argument->kind != HLO_STATE && !argument->is_donated &&
                                   !argument->is_written && argument->size_slots.count == 0;
    if (m->matches[i].tensor || !could_be_constant) continue;
    const char *relative = bound_relative(m, m->matches[i].label);
    if (relative && ++missing <= MOST_NAMED_AS_MISSING)
      report_missing(m, files, m->matches[i].label, relative);
  }
  if (missing > MOST_NAMED_AS_MISSING) {
    report_error(m->diagnostics, "%s: %d more tensors are missing", files,
                 missing - MOST_NAMED_AS_MISSING);
  }
  return missing == 0;
}

WeightMatch *weights_match(const HloFunction *function, bool has_pytrees, NamedTensors tensors,
                           const char *files, Diagnostics *diagnostics) {
  Arena *arena = function->module->arena;
  Matcher m = {.arena = arena,
               .function = function,
               .has_pytrees = has_pytrees,
               .tensors = tensors,
               .by_key = {.arena = arena},
               .families = {.arena = arena},
               .matches = ARENA_ARRAY(arena, WeightMatch, function->arguments.count),
               .diagnostics = diagnostics};
  for (int i = 0; i < function->arguments.count; i++) m.matches[i].label = label_of(&m, i);
  return index_tensors(&m) && match_arguments(&m) && check_none_missing(&m, files) ? m.matches
                                                                                   : NULL;
}
