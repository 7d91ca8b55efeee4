// kiln COMMAND [FLAGS]
#include <string.h>

#include "compiler/cli/command.h"

static const Command *const COMMANDS[] = {
    &COMPILE_COMMAND, &RUN_COMMAND,    &PROFILE_COMMAND,         &INSPECT_COMMAND,
    &OPS_COMMAND,     &FREEZE_COMMAND, &AOT_COMPILE_CPU_COMMAND,
};

static void print_usage(FILE *stream) {
  fputs(
      "Usage: kiln COMMAND [FLAGS]\n\n"
      "Compiles machine-learning models ahead of time.\n\n"
      "Commands:\n",
      stream);
  for (int i = 0; i < COUNT_OF(COMMANDS); i++) {
    fprintf(stream, "  %-16s %s\n", COMMANDS[i]->name, COMMANDS[i]->summary);
  }
  fputs("\n`kiln COMMAND --help` lists a command's flags, and `kiln --version` the version.\n",
        stream);
}

// The binary package holds one copy of LLVM, so its tfcompile is a link to this program.
static bool is_called_tfcompile(const char *path) {
  const char *slash = strrchr(path, '/');
  return strcmp(slash ? slash + 1 : path, "tfcompile") == 0;
}

int main(int argc, char **argv) {
  if (argc > 0 && is_called_tfcompile(argv[0])) return tfcompile_main(argc, argv);
  const char *name = argc > 1 ? argv[1] : "";
  if (strcmp(name, "--help") == 0 || strcmp(name, "help") == 0) {
    print_usage(stdout);
    return 0;
  }
  if (strcmp(name, "--version") == 0) {
    print_version();
    return 0;
  }
  for (int i = 0; i < COUNT_OF(COMMANDS); i++) {
    if (strcmp(name, COMMANDS[i]->name) != 0) continue;
    char program[64];
    snprintf(program, sizeof(program), "kiln %s", COMMANDS[i]->name);
    return command_main(COMMANDS[i], program, (const char *const *)argv + 2, argc - 2);
  }
  if (argc > 1) fprintf(stderr, "kiln: error: unknown command \"%s\"\n\n", name);
  print_usage(stderr);
  return 1;
}
