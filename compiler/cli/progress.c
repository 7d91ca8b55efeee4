// A thread keeps the time, because the longest stage is a single call into LLVM.
#include "compiler/cli/progress.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TICK_MILLISECONDS = 1000 };

typedef struct Progress {
  _Atomic CompileStage stage;
  CompileOptions options;  // As the caller gave them.
  int stop[2];             // A pipe, which is closed at the end.
} Progress;

static void note_stage(void *context, CompileStage stage) {
  Progress *progress = context;
  progress->stage = stage;
  if (progress->options.on_stage)
    progress->options.on_stage(progress->options.stage_context, stage);
}

static void *show(void *argument) {
  static const char *const ACTIVITIES[STAGE_DONE] = {[STAGE_OPTIONS] = "checking the target",
                                                     [STAGE_IMPORT] = "reading the model",
                                                     [STAGE_OPTIMISE] = "optimising",
                                                     [STAGE_PLAN] = "planning memory",
                                                     [STAGE_CODEGEN] = "generating code"};
  Progress *progress = argument;
  struct pollfd stop = {.fd = progress->stop[0], .events = POLLIN};
  int seconds = 0;
  while (poll(&stop, 1, TICK_MILLISECONDS) == 0) {
    const CompileStage stage = progress->stage;
    dprintf(STDERR_FILENO, "\rkiln: %s (step %d of %d), %d s\033[K", ACTIVITIES[stage], stage + 1,
            STAGE_DONE, ++seconds);
  }
  if (seconds > 0) dprintf(STDERR_FILENO, "\r\033[K");
  return NULL;
}

static bool has_terminal(void) {
  const char *kind = getenv("TERM");
  return isatty(STDERR_FILENO) && kind != NULL && strcmp(kind, "dumb") != 0;
}

static bool compile_with_clock(Arena *arena, CompileOptions options, Artifacts *artifacts,
                               Diagnostics *diagnostics) {
  Progress progress = {.stage = STAGE_OPTIONS, .options = options};
  if (!has_terminal() || pipe(progress.stop) != 0) {
    return compile(arena, &options, artifacts, diagnostics);
  }
  options.on_stage = note_stage;
  options.stage_context = &progress;
  pthread_t thread;
  const bool has_thread = pthread_create(&thread, NULL, show, &progress) == 0;
  const bool ok = compile(arena, &options, artifacts, diagnostics);
  close(progress.stop[1]);
  if (has_thread) pthread_join(thread, NULL);
  close(progress.stop[0]);
  return ok;
}

bool compile_showing_progress(Arena *arena, CompileOptions options, Artifacts *artifacts,
                              Diagnostics *diagnostics) {
  if (!compile_with_clock(arena, options, artifacts, diagnostics)) return false;
  for (int i = 0; i < artifacts->program.functions.count; i++) {
    const FunctionMetadata *function = &artifacts->findings[i];
    if (!function->calibration) continue;
    if (function->name) fprintf(stderr, "Function %s:\n", function->name);
    fputs(findings_summary(arena, function->calibration), stderr);
  }
  return true;
}
