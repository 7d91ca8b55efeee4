// Failures that nothing can return from: memory running out, and LLVM's fatal errors. They too end
// with a message, status 1 and the compile report.
#ifndef KILN_COMPILER_CLI_SUDDEN_EXIT_H_
#define KILN_COMPILER_CLI_SUDDEN_EXIT_H_

#include "compiler/artifacts/report.h"

// `program` starts each message. The warnings and errors so far are printed too.
void sudden_exit_install(const char *program, const Diagnostics *diagnostics);

// Says what to report from now on, and where. `model` is the path that messages name.
void sudden_exit_prepare_report(const char *path, const char *model,
                                const CompileMetadata *metadata);

// Call it before the diagnostics' arena is destroyed.
void sudden_exit_remove(void);

void print_diagnostics(const char *program, const Diagnostics *diagnostics);

#endif
