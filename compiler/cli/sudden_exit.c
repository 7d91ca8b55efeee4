// Once memory has run out there is none to write a report with, so that report is made in advance,
// at the start of each stage.
#include "compiler/cli/sudden_exit.h"

#include <llvm-c/ErrorHandling.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

// llvm::install_bad_alloc_error_handler and llvm::install_out_of_memory_new_handler, which the C
// API lacks. Without them LLVM aborts when malloc or new fails.
void llvm_on_bad_alloc(void (*handler)(void *, const char *, bool), void *context) __asm__(
    "_ZN4llvm31install_bad_alloc_error_handlerEPFvPvPKcbES0_");
void llvm_treat_failed_new_as_bad_alloc(void) __asm__(
    "_ZN4llvm33install_out_of_memory_new_handlerEv");

typedef struct Report {
  Arena *arena;  // Holds the rest.
  CompileMetadata metadata;
  const char *out_of_memory;  // The error.
  OutputFile file;            // With that error.
  Diagnostics of_writing;     // Its arena has room for the paths and messages of one file.
} Report;

// The handlers belong to the process, and take no argument.
static struct {
  const char *program;
  const Diagnostics *diagnostics;
  pid_t process;  // The target's probe is a child, which must leave the report to its parent.
  Report *_Atomic report;
} state;

void print_diagnostics(const char *program, const Diagnostics *diagnostics) {
  for (int i = 0; i < diagnostics->warnings.count; i++)
    fprintf(stderr, "%s: warning: %s\n", program, diagnostics->warnings.at[i]);
  for (int i = 0; i < diagnostics->errors.count; i++)
    fprintf(stderr, "%s: error: %s\n", program, diagnostics->errors.at[i]);
}

static Bytes report_with_error(const Report *report, const char *error) {
  CompileMetadata metadata = report->metadata;
  metadata.diagnostics.errors = (StringVector){&error, 1, 1};
  return report_json(&metadata, report->arena);
}

// Other threads that fail wait here for the end. The first may come back, if ending needs memory.
static void begin_exit(void) {
  static pthread_mutex_t only_one = PTHREAD_MUTEX_INITIALIZER;
  static _Thread_local bool has_begun;
  if (has_begun) {
    fprintf(stderr, "%s: error: out of memory\n", state.program);
    _exit(1);
  }
  has_begun = true;
  pthread_mutex_lock(&only_one);
}

static _Noreturn void exit_with(const char *error, Report *report) {
  if (state.process != getpid()) {
    fputs(error, stderr);
    _exit(1);
  }
  if (state.diagnostics) print_diagnostics(state.program, state.diagnostics);
  fprintf(stderr, "%s: error: %s\n", state.program, error);
  if (report && !file_write_all(&report->file, 1, &report->of_writing))
    print_diagnostics(state.program, &report->of_writing);
  _exit(1);
}

static void exit_out_of_memory(void) {
  begin_exit();
  Report *report = state.report;
  exit_with(report && state.process == getpid() ? report->out_of_memory : "out of memory", report);
}

static void exit_on_bad_alloc(void *context, const char *reason, bool wants_diagnosis) {
  (void)context, (void)reason, (void)wants_diagnosis;
  exit_out_of_memory();
}

static void exit_on_llvm_error(const char *reason) {
  begin_exit();
  Report *report = state.report;
  char error[1024];
  snprintf(error, sizeof error, "LLVM cannot compile this model for the target: %s", reason);
  if (report) report->file.contents = report_with_error(report, error);
  exit_with(error, report);
}

void sudden_exit_install(const char *program, const Diagnostics *diagnostics) {
  state.program = program;
  state.diagnostics = diagnostics;
  state.process = getpid();
  on_out_of_memory(exit_out_of_memory);
  llvm_on_bad_alloc(exit_on_bad_alloc, NULL);
  llvm_treat_failed_new_as_bad_alloc();
  LLVMInstallFatalErrorHandler(exit_on_llvm_error);
}

static void replace_report(Report *report) {
  Report *old = atomic_exchange(&state.report, report);
  if (old == NULL) return;
  arena_destroy(old->of_writing.arena);
  arena_destroy(old->arena);
}

void sudden_exit_prepare_report(const char *path, const char *model,
                                const CompileMetadata *metadata) {
  Arena *arena = arena_create();
  Report *report = ARENA_NEW(arena, Report);
  *report = (Report){.arena = arena,
                     .metadata = *metadata,
                     .out_of_memory = arena_printf(arena, "%s: out of memory", model),
                     .of_writing.arena = arena_create()};
  report->metadata.diagnostics = *state.diagnostics;
  report->file = (OutputFile){path, report_with_error(report, report->out_of_memory)};
  arena_alloc(report->of_writing.arena, 1);  // Gets its first block.
  replace_report(report);
}

void sudden_exit_remove(void) {
  replace_report(NULL);
  state.diagnostics = NULL;
}
