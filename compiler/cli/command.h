// What the subcommands share: their shape, their common flags, and how they end.
#ifndef KILN_COMPILER_CLI_COMMAND_H_
#define KILN_COMPILER_CLI_COMMAND_H_

#include "compiler/cli/flags.h"
#include "compiler/compile.h"

typedef struct Command {
  const char *name;
  const char *summary;
  const char *operands;  // For the usage line. Null if it takes nothing but flags.
  // Declares the flags, and returns the structure that they fill, in the set's arena.
  void *(*declare)(FlagSet *flags);
  bool (*run)(void *settings, const StringVector *operands, Diagnostics *diagnostics);
} Command;

extern const Command COMPILE_COMMAND;
extern const Command RUN_COMMAND;
extern const Command PROFILE_COMMAND;
extern const Command INSPECT_COMMAND;
extern const Command OPS_COMMAND;
extern const Command FREEZE_COMMAND;
extern const Command AOT_COMPILE_CPU_COMMAND;

// Parses the arguments after the command's name, runs it, prints its diagnostics and returns the
// exit status. `program` is how the user called it: "kiln run".
int command_main(const Command *command, const char *program, const char *const *arguments,
                 int count);

// `kiln compile` under tfcompile's name. It also freezes, since a build may have no other program.
int tfcompile_main(int argc, char **argv);

void print_version(void);

// The flags that say which models to read, and those among them that choose within a SavedModel.
// `chosen` gets the name of a --function that has no file. If it is null, that is an error.
void declare_model_flags(FlagSet *flags, CompileOptions *options, const char **chosen);
void declare_batch_sizes_flag(FlagSet *flags, const char **batch_sizes);
void declare_saved_model_flags(FlagSet *flags, SavedModelOptions *options);
// The flags that change how a model is compiled, wherever it is to run.
void declare_code_flags(FlagSet *flags, CompileOptions *options);
// The model's flags and the code's.
void declare_compiler_flags(FlagSet *flags, CompileOptions *options, const char **chosen);

// Newer tfcompiles put the weights in a third object, so build scripts expect one to link.
bool emit_empty_object(const CompileOptions *options, ObjectFile *object, Diagnostics *diagnostics);

#endif
