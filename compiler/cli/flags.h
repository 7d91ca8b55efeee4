// Command-line flags, written as --name=value or --name value. The last occurrence wins.
// Start a set as `FlagSet flags = {.arena = arena};`. A flag that is not given keeps its variable.
#ifndef KILN_COMPILER_CLI_FLAGS_H_
#define KILN_COMPILER_CLI_FLAGS_H_

#include <stdint.h>
#include <stdio.h>

#include "compiler/support/diagnostics.h"

typedef struct FlagSet {
  Arena *arena;
  VECTOR(struct Flag *) flags;
  bool takes_xla_flags;  // Reads XLA_FLAGS too, and ignores the --xla_* flags that it lacks.
  StringVector positional;
} FlagSet;

// `usage` is the name, then any placeholder: "graph=FILE". Null `help` hides the flag.
// Declaring a name again makes the rest of the command line fill the new variable.
// An empty string is stored as null. A boolean is true when bare, and takes no separate value.
void flag_string(FlagSet *set, const char *usage, const char **value, const char *help);
void flag_bool(FlagSet *set, const char *usage, bool *value, const char *help);
// A boolean that is true by default. It stores the opposite, so that zeroed options mean the
// default.
void flag_negated(FlagSet *set, const char *usage, bool *is_off, const char *help);
void flag_positive(FlagSet *set, const char *usage, int64_t *value, const char *help);
void flag_repeated(FlagSet *set, const char *usage, StringVector *values, const char *help);
// Calls the function as soon as the flag is read. It may declare flags.
typedef bool FlagAction(FlagSet *set, void *context, const char *value, Diagnostics *diagnostics);
void flag_action(FlagSet *set, const char *usage, FlagAction *action, void *context,
                 const char *help);

bool flags_parse(FlagSet *set, const char *const *arguments, int count, Diagnostics *diagnostics);
void flags_print_help(const FlagSet *set, FILE *stream);

#endif
