#include "compiler/passes/pipeline.h"

#include <string.h>

#include "compiler/hlo/cost.h"
#include "compiler/hlo/printer.h"
#include "compiler/hlo/verifier.h"
#include "compiler/passes/passes.h"
#include "compiler/support/clock.h"
#include "compiler/support/file.h"

typedef struct NamedPass {
  const char *name;
  HloPass *run;
  DevicePass *run_for_device;
  int skipped_kinds;  // Of device, as bits.
} NamedPass;

#define PASS(function) .name = #function, .run = (function)
#define DEVICE_PASS(function) .name = #function, .run_for_device = (function)
#define OPTIMISE .name = NULL  // Repeats `optimisations` until nothing changes.
#define ONLY_ON(kind) .skipped_kinds = ~(1 << (kind))

enum { MAX_ROUNDS = 25 };

// clang-format off
static const NamedPass optimisations[] = {
    {PASS(simplify)},
    {PASS(fold_constants)},
    {PASS(eliminate_common_subexpressions)},
    {PASS(fold_scales)},
    {PASS(simplify_conditionals)},
    {PASS(simplify_loops)},
    {PASS(hoist_loop_invariants)},
    {PASS(eliminate_dead_code)},
};

static const NamedPass passes[] = {
    {PASS(inline_calls)},
    {DEVICE_PASS(find_narrow_factors)},
    {DEVICE_PASS(expand_top_k)},
    {PASS(sink_dequantisation), ONLY_ON(DEVICE_CPU)},
    {DEVICE_PASS(requantise_in_integers), ONLY_ON(DEVICE_CPU)},
    {PASS(fold_zero_points), ONLY_ON(DEVICE_CPU)},
    {PASS(prepare_narrow_weights)},
    {PASS(expand_quantisation)},
    {DEVICE_PASS(expand_linear_algebra)},
    {DEVICE_PASS(split_fft), ONLY_ON(DEVICE_CPU)},
    {PASS(expand_fft)},
    {PASS(expand_complex)},
    {PASS(expand_map)},
    {PASS(expand_batch_norm), ONLY_ON(DEVICE_CPU)},
    {PASS(expand_select_and_scatter)},
    {PASS(widen_narrow_sums)},
    {PASS(flatten_tuples)},
    {PASS(eliminate_dead_code)},
    {OPTIMISE},
    {PASS(expand_batch_norm_beyond_cudnn), ONLY_ON(DEVICE_GPU)},
    {OPTIMISE, ONLY_ON(DEVICE_GPU)},
    {PASS(update_stacks_in_place)},
    {OPTIMISE},
    {PASS(recognise_layers)},
    {PASS(multiply_before_gathering)},
    {PASS(find_prefix_reductions)},
    {DEVICE_PASS(expand_prefix_reductions)},
    {DEVICE_PASS(group_queries), ONLY_ON(DEVICE_CPU)},
    {PASS(canonicalize_dots)},
    {DEVICE_PASS(split_long_dots), ONLY_ON(DEVICE_GPU)},
    {PASS(canonicalize_dots), ONLY_ON(DEVICE_GPU)},
    {PASS(canonicalize_convolutions)},
    {OPTIMISE},
    {PASS(assign_layouts)},
    {OPTIMISE},
    {PASS(canonicalize_padding)},
    {PASS(widen_long_sums)},
    {DEVICE_PASS(batch_sequence_products)},
    {OPTIMISE},
    {PASS(tie_tables)},
    {PASS(narrow_weights)},
    {DEVICE_PASS(quantise_inputs), ONLY_ON(DEVICE_CPU)},
    {DEVICE_PASS(rescale_in_floats), ONLY_ON(DEVICE_CPU)},
    {DEVICE_PASS(narrow_integer_products), ONLY_ON(DEVICE_CPU)},
    {DEVICE_PASS(narrow_float_products)},
    {OPTIMISE},
    {DEVICE_PASS(settle_narrow_weights)},
    {DEVICE_PASS(rescale_in_words), ONLY_ON(DEVICE_CPU)},
    {PASS(split_wide_concatenations)},
    {DEVICE_PASS(check_canonical)},
    {DEVICE_PASS(prepare_gpu_contractions), ONLY_ON(DEVICE_GPU)},
    {DEVICE_PASS(turn_loop_weights), ONLY_ON(DEVICE_GPU)},
    {PASS(fold_constants), ONLY_ON(DEVICE_GPU)},
    {PASS(hoist_loop_invariants), ONLY_ON(DEVICE_GPU)},
    {PASS(eliminate_dead_code), ONLY_ON(DEVICE_GPU)},
    {DEVICE_PASS(fuse_attention)},
    {DEVICE_PASS(fuse_loops), ONLY_ON(DEVICE_GPU)},
    {DEVICE_PASS(fuse_top_k)},
    {DEVICE_PASS(group_rows)},
    {DEVICE_PASS(fuse_instructions)},
    {PASS(limit_kernels), ONLY_ON(DEVICE_CPU)},
    {DEVICE_PASS(chain_contractions), ONLY_ON(DEVICE_CPU)},
};
// clang-format on

typedef struct Pipeline {
  HloModule *module;
  const Device *device;
  const char *dump_directory;
  PassLog *log;
  Diagnostics *diagnostics;
  int earlier_errors;
  int dumps;
  bool is_optimised;  // Nothing has changed since the optimisations last found nothing to do.
} Pipeline;

static bool has_failed(const Pipeline *p) {
  return p->diagnostics->errors.count > p->earlier_errors;
}

// A pass that runs many times has one record, with its total time.
static void record(const Pipeline *p, const char *name, double seconds) {
  if (p->log == NULL) return;
  int i = 0;
  while (i < p->log->count && strcmp(p->log->at[i].name, name) != 0) i++;
  if (i == p->log->count) VECTOR_PUSH(p->module->arena, p->log, (PassRecord){.name = name});
  p->log->at[i].seconds += seconds;
  p->log->at[i].instructions_after = hlo_instruction_count(p->module);
}

static void dump(Pipeline *p, const char *name) {
  if (p->dump_directory == NULL) return;
  Arena *scratch = arena_create();
  Text text = {.arena = scratch};
  hlo_print_module(&text, p->module, (HloPrintOptions){.sources = true});
  OutputFile file = {arena_printf(scratch, "%s/%03d_%s.hlo", p->dump_directory, p->dumps++, name),
                     {text_string(&text), text.length}};
  if (directory_create(p->dump_directory, p->diagnostics)) file_write_all(&file, 1, p->diagnostics);
  arena_destroy(scratch);
}

static void run_pass(Pipeline *p, const NamedPass *pass) {
  if (has_failed(p)) return;
  double start = clock_seconds();
  bool changed = pass->run != NULL ? pass->run(p->module, p->diagnostics)
                                   : pass->run_for_device(p->module, p->device, p->diagnostics);
  record(p, pass->name, clock_seconds() - start);
  if (!changed || has_failed(p)) return;
  p->is_optimised = false;
  dump(p, pass->name);
  if (!hlo_verify(p->module, p->diagnostics)) {
    report_error(p->diagnostics, "internal error: the pass %s broke the module", pass->name);
  }
}

static void optimise(Pipeline *p) {
  for (int round = 0; round < MAX_ROUNDS && !p->is_optimised; round++) {
    p->is_optimised = true;
    for (int i = 0; i < COUNT_OF(optimisations); i++) run_pass(p, &optimisations[i]);
  }
}

// Stops before `end`, which may be null.
static bool run_until(Pipeline *p, HloPass *end) {
  for (int i = 0; i < COUNT_OF(passes) && (end == NULL || passes[i].run != end); i++) {
    if (passes[i].skipped_kinds & 1 << p->device->kind) continue;
    if (passes[i].name == NULL) {
      optimise(p);
    } else {
      run_pass(p, &passes[i]);
    }
  }
  return !has_failed(p);
}

bool run_passes_through_layouts(HloModule *module, const Device *device, Diagnostics *diagnostics) {
  Pipeline p = {.module = module,
                .device = device,
                .diagnostics = diagnostics,
                .earlier_errors = diagnostics->errors.count};
  return run_until(&p, canonicalize_padding);
}

bool run_passes(HloModule *module, const Device *device, const char *dump_directory, PassLog *log,
                Diagnostics *diagnostics) {
  Pipeline p = {.module = module,
                .device = device,
                .dump_directory = dump_directory,
                .log = log,
                .diagnostics = diagnostics,
                .earlier_errors = diagnostics->errors.count};
  dump(&p, "input");
  return run_until(&p, NULL);
}
