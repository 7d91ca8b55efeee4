#include "compiler/cli/flags.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "compiler/support/file.h"
#include "compiler/support/spelling.h"

typedef enum FlagKind {
  FLAG_STRING,
  FLAG_BOOL,
  FLAG_NEGATED,
  FLAG_POSITIVE,
  FLAG_REPEATED,
  FLAG_ACTION
} FlagKind;

typedef struct Flag {
  FlagKind kind;
  const char *name;
  const char *usage;
  void *value;
  const char *help;
  FlagAction *action;  // Its context is the value.
} Flag;

static Flag *find_flag(const FlagSet *set, const char *name) {
  for (int i = 0; i < set->flags.count; i++) {
    if (strcmp(set->flags.at[i]->name, name) == 0) return set->flags.at[i];
  }
  return NULL;
}

static Flag *add_flag(FlagSet *set, FlagKind kind, const char *usage, void *value,
                      const char *help) {
  const char *name = arena_strndup(set->arena, usage, strcspn(usage, "="));
  Flag *flag = find_flag(set, name);
  if (!flag) {
    flag = ARENA_NEW(set->arena, Flag);
    VECTOR_PUSH(set->arena, &set->flags, flag);
  }
  *flag = (Flag){kind, name, usage, value, help, NULL};
  return flag;
}

void flag_string(FlagSet *set, const char *usage, const char **value, const char *help) {
  add_flag(set, FLAG_STRING, usage, (void *)value, help);
}

void flag_bool(FlagSet *set, const char *usage, bool *value, const char *help) {
  add_flag(set, FLAG_BOOL, usage, value, help);
}

void flag_negated(FlagSet *set, const char *usage, bool *is_off, const char *help) {
  add_flag(set, FLAG_NEGATED, usage, is_off, help);
}

void flag_positive(FlagSet *set, const char *usage, int64_t *value, const char *help) {
  add_flag(set, FLAG_POSITIVE, usage, value, help);
}

void flag_repeated(FlagSet *set, const char *usage, StringVector *values, const char *help) {
  values->capacity = values->count;  // It may be a copy, which must not grow into its original.
  add_flag(set, FLAG_REPEATED, usage, values, help);
}

void flag_action(FlagSet *set, const char *usage, FlagAction *action, void *context,
                 const char *help) {
  add_flag(set, FLAG_ACTION, usage, context, help)->action = action;
}

static bool store_bool(const Flag *flag, const char *text, Diagnostics *diagnostics) {
  bool is_true = strcasecmp(text, "true") == 0 || strcmp(text, "1") == 0;
  if (!is_true && strcasecmp(text, "false") != 0 && strcmp(text, "0") != 0) {
    return report_error(diagnostics, "--%s=%s: the value must be true or false", flag->name, text);
  }
  *(bool *)flag->value = is_true != (flag->kind == FLAG_NEGATED);
  return true;
}

static bool store_positive(const Flag *flag, const char *text, Diagnostics *diagnostics) {
  char *end = NULL;
  errno = 0;
  long long number = strtoll(text, &end, 10);
  if (errno != 0 || *end || number <= 0) {
    return report_error(diagnostics, "--%s=%s: the value must be a positive integer", flag->name,
                        text);
  }
  *(int64_t *)flag->value = number;
  return true;
}

static bool store(FlagSet *set, const Flag *flag, const char *text, Diagnostics *diagnostics) {
  switch (flag->kind) {
    case FLAG_BOOL:
    case FLAG_NEGATED:
      return store_bool(flag, text, diagnostics);
    case FLAG_POSITIVE:
      return store_positive(flag, text, diagnostics);
    case FLAG_ACTION:
      return flag->action(set, flag->value, text, diagnostics);
    case FLAG_STRING:
      *(const char **)flag->value = *text ? text : NULL;
      break;
    case FLAG_REPEATED:
      VECTOR_PUSH(set->arena, (StringVector *)flag->value, text);
      break;
  }
  return true;
}

static bool report_unknown_flag(const FlagSet *set, const char *name, Diagnostics *diagnostics) {
  Spelling spelling = {.typed = name};
  for (int i = 0; i < set->flags.count; i++) spelling_consider(&spelling, set->flags.at[i]->name);
  if (spelling.nearest && spelling.distance <= (int)strlen(name) / 2) {
    return report_error(diagnostics, "unknown flag --%s; did you mean --%s?", name,
                        spelling.nearest);
  }
  return report_error(diagnostics, "unknown flag --%s; --help lists the flags", name);
}

static bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

// Takes the flag at `*position`, and moves on to its value if that is the next argument.
static bool parse_flag(FlagSet *set, const char *const *arguments, int count, int *position,
                       Diagnostics *diagnostics) {
  const char *text = arguments[*position] + 2;
  const char *equals = strchr(text, '=');
  const char *name = arena_strndup(set->arena, text, strcspn(text, "="));
  const Flag *flag = find_flag(set, name);
  if (!flag) {
    return (set->takes_xla_flags && starts_with(name, "xla_")) ||
           report_unknown_flag(set, name, diagnostics);
  }
  if (equals) return store(set, flag, equals + 1, diagnostics);
  if (flag->kind == FLAG_BOOL || flag->kind == FLAG_NEGATED) {
    return store(set, flag, "true", diagnostics);
  }
  if (*position + 1 == count || starts_with(arguments[*position + 1], "--")) {
    return report_error(diagnostics, "--%s needs a value", name);
  }
  return store(set, flag, arguments[++*position], diagnostics);
}

static bool parse_arguments(FlagSet *set, const char *const *arguments, int count,
                            Diagnostics *diagnostics) {
  for (int i = 0; i < count; i++) {
    if (!starts_with(arguments[i], "--")) {
      VECTOR_PUSH(set->arena, &set->positional, arguments[i]);
    } else if (!parse_flag(set, arguments, count, &i, diagnostics)) {
      return false;
    }
  }
  return true;
}

static const char SPACES[] = " \t\r\n";

static StringVector split_words(Arena *arena, const char *text) {
  StringVector words = {0};
  for (text += strspn(text, SPACES); *text; text += strspn(text, SPACES)) {
    size_t length = strcspn(text, SPACES);
    VECTOR_PUSH(arena, &words, arena_strndup(arena, text, length));
    text += length;
  }
  return words;
}

// As in XLA, the variable holds flags or the name of a file of them.
static bool parse_xla_environment(FlagSet *set, Diagnostics *diagnostics) {
  const char *value = getenv("XLA_FLAGS");
  StringVector words = split_words(set->arena, value ? value : "");
  if (words.count == 1 && !starts_with(words.at[0], "--")) {
    Bytes contents;
    if (!file_read(words.at[0], &contents, diagnostics)) {
      return report_error(diagnostics, "XLA_FLAGS holds no flag, so it must name a file of them");
    }
    words = split_words(set->arena, contents.data);
    file_free(&contents);
  }
  for (int i = 0; i < words.count; i++) {
    if (!starts_with(words.at[i], "--xla_")) {
      return report_error(diagnostics, "XLA_FLAGS: %s is not an --xla_ flag", words.at[i]);
    }
  }
  return parse_arguments(set, words.at, words.count, diagnostics);
}

bool flags_parse(FlagSet *set, const char *const *arguments, int count, Diagnostics *diagnostics) {
  return (!set->takes_xla_flags || parse_xla_environment(set, diagnostics)) &&
         parse_arguments(set, arguments, count, diagnostics);
}

void flags_print_help(const FlagSet *set, FILE *stream) {
  for (int i = 0; i < set->flags.count; i++) {
    const Flag *flag = set->flags.at[i];
    if (flag->help) fprintf(stream, "  --%-28s %s\n", flag->usage, flag->help);
  }
}
