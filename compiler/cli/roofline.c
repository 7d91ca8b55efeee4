#include "compiler/cli/roofline.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "compiler/cli/loaded_model.h"
#include "compiler/support/clock.h"
#include "compiler/support/integer.h"

// On a CPU its operands fit in a second-level cache. A GPU needs more to be busy.
static const char *arithmetic_probe(Arena *arena, const CompileOptions *options) {
  const Dims size = compiles_for_cuda(options) ? DIMS(2048, 2048, 2048) : DIMS(768, 128, 64);
  return arena_printf(arena,
                      "product { a = f32%s parameter(0) b = f32%s parameter(1) "
                      "c = f32%s dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0} }",
                      dims_string(arena, dims_erase(size, 2)),
                      dims_string(arena, dims_erase(size, 0)),
                      dims_string(arena, dims_erase(size, 1)));
}

static const char *memory_probe(Arena *arena, int64_t bytes) {
  enum { ARRAYS = 3, FEWEST_ELEMENTS = 1 << 12, MOST_ELEMENTS = 1 << 24 };
  int64_t elements =
      clamp_int(bytes / ARRAYS / hlo_type_bytes(HLO_F32), FEWEST_ELEMENTS, MOST_ELEMENTS);
  const char *shape = arena_printf(arena, "f32[%d]", (int)elements);
  return arena_printf(arena, "sum { a = %s parameter(0) b = %s parameter(1) c = %s add(a, b) }",
                      shape, shape, shape);
}

static const double PROBE_SECONDS = 0.2;

static LoadedModel *load_probe(Arena *arena, const char *text, const CompileOptions *options,
                               Diagnostics *diagnostics) {
  const char *temporary = getenv("TMPDIR");
  char *directory =
      arena_printf(arena, "%s/kiln-XXXXXX", temporary && *temporary ? temporary : "/tmp");
  if (!mkdtemp(directory)) {
    report_error(diagnostics, "%s: cannot make it: %s", directory, strerror(errno));
    return NULL;
  }
  OutputFile file = {arena_printf(arena, "%s/probe.hlo", directory), {text, strlen(text)}};
  CompileOptions probe = {.model = {.graph = file.path},
                          .target_cpu = options->target_cpu,
                          .target_features = options->target_features,
                          .device = options->device,
                          .cuda = options->cuda,
                          .xla_hlo_profile = true};
  LoadedModel *model =
      file_write_all(&file, 1, diagnostics) ? loaded_model_create(arena, probe, diagnostics) : NULL;
  unlink(file.path);
  rmdir(directory);
  return model;
}

static void raise_to_run(const KilnProfile *profile, Roofline *best) {
  KilnProfileTables tables;
  if (kiln_profile_tables_read(profile, &tables)) {
    double seconds = kiln_profile_seconds(&tables, tables.at->cycles);
    best->flops_per_second = fmax(best->flops_per_second, tables.at->work.flops / seconds);
    best->bytes_per_second = fmax(best->bytes_per_second, tables.at->work.bytes / seconds);
  }
  kiln_profile_tables_free(&tables);
}

static bool run_probe(LoadedModel *model, Roofline *best, Diagnostics *diagnostics) {
  KilnProfile profile = loaded_model_profile(model);
  for (double end = clock_seconds() + PROBE_SECONDS; clock_seconds() < end;) {
    kiln_reset_profile_counters(&model->instance);
    if (!loaded_model_run(model, diagnostics)) return false;
    raise_to_run(&profile, best);
  }
  return true;
}

// Stores the rates of the probe's fastest run.
static bool measure(const char *probe, const CompileOptions *options, Roofline *best,
                    Diagnostics *diagnostics) {
  Arena *arena = arena_create();
  LoadedModel *model = load_probe(arena, probe, options, diagnostics);
  bool ok = model && run_probe(model, best, diagnostics);
  arena_destroy(arena);
  return ok;
}

bool roofline_measure(const CompileOptions *options, int64_t model_bytes, Roofline *roofline,
                      Diagnostics *diagnostics) {
  Roofline arithmetic = *roofline;
  Roofline memory = *roofline;
  bool ok =
      (arithmetic.flops_per_second > 0 ||
       measure(arithmetic_probe(diagnostics->arena, options), options, &arithmetic, diagnostics)) &&
      (memory.bytes_per_second > 0 ||
       measure(memory_probe(diagnostics->arena, model_bytes), options, &memory, diagnostics));
  *roofline = (Roofline){arithmetic.flops_per_second, memory.bytes_per_second};
  return ok;
}
