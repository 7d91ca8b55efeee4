#include "compiler/compile.h"

#include <inttypes.h>
#include <string.h>

#include "compiler/artifacts/printer_data.h"
#include "compiler/artifacts/reserved_names.h"
#include "compiler/artifacts/shared_library.h"
#include "compiler/calibrate/calibrate.h"
#include "compiler/codegen/triple.h"
#include "compiler/compilation.h"
#include "compiler/hlo/precision.h"
#include "compiler/passes/pipeline.h"
#include "compiler/plan/printer.h"
#include "compiler/plan/rematerialise.h"
#include "compiler/plan/schedule.h"
#include "compiler/select/winograd.h"
#include "compiler/support/clock.h"
#include "compiler/support/mapped_file.h"
#include "compiler/support/spelling.h"

bool compile_list_functions(const CompileOptions *options, FunctionSources *sources,
                            Diagnostics *diagnostics) {
  const FunctionOptions common = {NULL, options->model, options->batch_sizes, options->calibration};
  return functions_list(&common, options->functions, sources, diagnostics);
}

const char *compile_first_path(const CompileOptions *options) {
  return model_path(options->functions.count > 0 ? &options->functions.at[0]->model
                                                 : &options->model);
}

static bool check_profiling(const Compilation *c) {
  return triple_counter(c->target->triple) != COUNTER_NONE ||
         report_error(c->diagnostics,
                      "--xla_hlo_profile: %s has no counter to read; it needs x86, AArch64, Linux "
                      "or bare metal",
                      c->target->triple);
}

bool compiles_for_cuda(const CompileOptions *options) {
  return options->device && strcmp(options->device, "cuda") == 0;
}

static bool computes_in(const CompileOptions *options, const char *type) {
  return strcmp(options->compute_type ? options->compute_type : "f32", type) == 0;
}

static bool choose_gpu(Compilation *c) {
  const bool needs_bf16 = computes_in(c->options, "bf16");
  const char *arch = !c->options->cuda.arch && needs_bf16 ? "sm_80" : c->options->cuda.arch;
  Target *gpu = ptx_target_create(c->target, arch, c->arena, c->diagnostics);
  if (gpu == NULL) return false;
  gpu->device.gpu.prefers_libraries = c->options->cuda.prefers_libraries;
  gpu->device.gpu.times_each_instruction = c->options->xla_hlo_profile;
  c->gpu = gpu;
  c->kernels.device = &gpu->device;
  return !needs_bf16 || device_multiplies_bf16(&c->gpu->device) ||
         report_error(c->diagnostics, "--compute_type=bf16 needs --cuda_arch=sm_80 or later");
}

static bool choose_device(Compilation *c) {
  const CompileOptions *options = c->options;
  if (compiles_for_cuda(options)) return choose_gpu(c);
  if (options->device && strcmp(options->device, "cpu") != 0) {
    return report_error(c->diagnostics, "--device=%s: it must be cpu or cuda", options->device);
  }
  if (computes_in(options, "bf16") && !device_multiplies_bf16(&c->target->device)) {
    report_warning(c->diagnostics,
                   "--compute_type=bf16 changes nothing, since this CPU has neither AVX-512 BF16 "
                   "nor Arm's BF16");
  }
  return (!options->cuda.arch && !options->cuda.allows_tf32 && !options->cuda.prefers_libraries) ||
         report_error(c->diagnostics,
                      "--cuda_arch, --cuda_tf32 and --cuda_libraries need --device=cuda");
}

static bool check_compute_type(const Compilation *c, const char *calibration) {
  const CompileOptions *options = c->options;
  if (computes_in(options, "f32") || computes_in(options, "bf16")) {
    return !calibration || report_error(c->diagnostics, "--calibration needs --compute_type=int8");
  }
  if (!computes_in(options, "int8")) {
    return report_error(c->diagnostics, "--compute_type=%s: it must be f32, bf16 or int8",
                        options->compute_type);
  }
  return !compiles_for_cuda(options) ||
         report_error(c->diagnostics, "--compute_type=int8 is only for --device=cpu");
}

static bool check_functions(Compilation *c) {
  if (!compile_list_functions(c->options, &c->sources, c->diagnostics)) return false;
  for (int i = 0; i < c->sources.count; i++) {
    if (!check_compute_type(c, c->sources.at[i].calibration)) return false;
  }
  return c->sources.count == 1 || !c->options->gen_session_module ||
         report_error(
             c->diagnostics,
             "--out_session_module holds one function; --xla_dump_to writes each one's HLO");
}

static bool check_shared_library(const Compilation *c) {
  const char *conflict = NULL;
  if (is_for_gpu(c)) conflict = "--device=cuda: link the objects instead";
  if (c->options->gen_weights_file)
    conflict = "--out_weights: its own weights are mapped as they are needed, at any size";
  if (c->options->xla_hlo_profile)
    conflict = "--xla_hlo_profile: use `kiln profile`, or link the objects";
  if (conflict) return report_error(c->diagnostics, "--out_shared_library takes no %s", conflict);
  return shared_library_check_target(c->target, c->diagnostics);
}

// Everything that can be refused before the model is read.
static bool check_options(Compilation *c) {
  const CompileOptions *options = c->options;
  c->entry_point = options->entry_point ? options->entry_point : "entry";
  if (!is_identifier(c->entry_point)) {
    return report_error(c->diagnostics, "--entry_point=%s: it must be a C identifier",
                        c->entry_point);
  }
  if (is_taken_as_symbol(c->entry_point)) {
    return report_error(c->diagnostics,
                        "--entry_point=%s: the program needs that name for another function",
                        c->entry_point);
  }
  if (!check_functions(c)) return false;
  if (options->cpp_class &&
      !class_name_parse(options->cpp_class, c->arena, &c->header.class_name, c->diagnostics)) {
    return false;
  }
  Target *target = target_create(c->arena, options->target_triple, options->target_cpu,
                                 options->target_features, c->diagnostics);
  if (!target) return false;
  c->kernels = (KernelOptions){.device = &target->device, .no_winograd = options->no_winograd};
  c->target = target;
  return choose_device(c) && choose_weight_policy(c) &&
         (!options->xla_hlo_profile || check_profiling(c)) &&
         (!options->gen_shared_library || check_shared_library(c)) &&
         (!options->xla_dump_to || directory_create(options->xla_dump_to, c->diagnostics));
}

static bool is_short_of_memory(const Compilation *c) {
  return c->options->memory_limit > 0 || device_is_microcontroller(&c->target->device);
}

static bool allow_rounding(Compilation *c, HloModule *module) {
  const Device *device = c->kernels.device;
  if (computes_in(c->options, "bf16") && device_multiplies_bf16(device)) {
    hlo_module_allow_rounding(module, HLO_MAY_ROUND_TO_BF16);
    // Functions that chose differently could not share their weights.
    if (is_for_gpu(c) || c->kernels.no_winograd || c->sources.count > 1) return true;
    if (!run_passes_through_layouts(module, device, c->diagnostics)) return false;
    keep_winograd_in_f32(module, device);
  } else if (c->options->cuda.allows_tf32) {
    hlo_module_allow_rounding(module, HLO_MAY_ROUND_TO_TF32);
  }
  return true;
}

// Each named function's passes have a folder of their own.
static const char *dump_directory(const Compilation *c, const HloFunction *function) {
  const char *directory = c->options->xla_dump_to;
  return directory && function->name ? arena_printf(c->arena, "%s/%s", directory, function->name)
                                     : directory;
}

static bool optimise(Compilation *c) {
  const HloProgram *program = &c->artifacts->program;
  for (int i = 0; i < program->functions.count; i++) {
    HloModule *module = program->functions.at[i]->module;
    module->is_short_of_memory = is_short_of_memory(c);
    if (!allow_rounding(c, module) ||
        !run_passes(module, c->kernels.device, dump_directory(c, program->functions.at[i]),
                    &c->metadata.passes, c->diagnostics))
      return name_function_in_errors(c, i);
  }
  return true;
}

static void describe_function(Compilation *c, int number) {
  HloModule *module = c->artifacts->program.functions.at[number]->module;
  FunctionMetadata *facts = &c->metadata.functions.at[number];
  const ProfileLayout *layout = profile_layout_create(module);
  facts->computations = summarise_module(module, layout, c->target->device.pointer_bytes);
  facts->cost = hlo_computation_cost(module->entry, c->target->device.pointer_bytes);
  c->entries[number].arena_bytes = is_for_gpu(c) ? 0 : c->plan->arena_bytes;
  if (!c->profiles) return;
  c->profiles[number] = layout;
  c->entries[number].profile_counter_count = profile_counter_count(layout);
  c->artifacts->printer_data[number] =
      printer_data_serialise(&facts->computations, layout, c->arena);
}

static void describe_plan(Compilation *c) {
  const int count = c->sources.count;
  c->metadata.arena_bytes = c->plan->arena_bytes;
  c->metadata.peak_live_bytes = c->plan->peak_live_bytes;
  c->entries = ARENA_ARRAY(c->arena, EntryPoint, count);
  c->artifacts->printer_data = ARENA_ARRAY(c->arena, Bytes, count);
  if (c->options->xla_hlo_profile)
    c->profiles = ARENA_ARRAY(c->arena, const ProfileLayout *, count);
  for (int i = 0; i < count; i++) describe_function(c, i);
}

// The arena is that of the function that needs most, so each must fit by itself.
static bool meet_memory_limit(Compilation *c, int number) {
  int64_t limit = c->options->memory_limit;
  if (limit == 0) return true;
  c->metadata.arena_bytes =
      rematerialise(c->artifacts->program.functions.at[number], &c->kernels, limit);
  const char *path = model_interface_path(&c->sources.at[number].model);
  return c->metadata.arena_bytes <= limit ||
         report_error(c->diagnostics,
                      "%s: the arena does not fit --memory_limit=%" PRId64
                      "; the least reached was %" PRId64 " bytes",
                      compilation_place(c, number, path), limit, c->metadata.arena_bytes);
}

static bool dump_plan(const Compilation *c) {
  if (!c->options->xla_dump_to) return true;
  Text text = {.arena = c->arena};
  plan_print(&text, c->plan);
  const OutputFile file = {arena_printf(c->arena, "%s/plan.txt", c->options->xla_dump_to),
                           {text_string(&text), text.length}};
  return file_write_all(&file, 1, c->diagnostics);
}

static bool plan(Compilation *c) {
  const HloProgram *program = &c->artifacts->program;
  const int pointer_bytes = c->kernels.device->pointer_bytes;
  for (int i = 0; i < program->functions.count; i++) {
    schedule_module(program->functions.at[i]->module, pointer_bytes);
    if (!meet_memory_limit(c, i)) return false;
  }
  c->plan = plan_program(program, &c->kernels, c->arena);
  describe_plan(c);
  int64_t bytes = descriptor_memory_bytes(program, c->entries, pointer_bytes);
  if (pointer_bytes < 8 && bytes > INT32_MAX) {
    return report_error(c->diagnostics,
                        "%s: the model needs %" PRId64 " bytes, more than %s can address",
                        model_interface_path(&c->sources.at->model), bytes, c->target->triple);
  }
  return dump_plan(c);
}

// The oldest CPU of this architecture, so that no machine rounds otherwise than another.
static bool compile_for_host(const void *context, Arena *arena, HloFunction *function,
                             HostCode *code) {
  const Compilation *outer = context;
  CompileOptions options = {.model = outer->sources.at->model, .jobs = outer->options->jobs};
#ifdef __x86_64__
  options.target_cpu = "x86-64";
#endif
  Artifacts artifacts = {0};
  Compilation c = {.arena = arena,
                   .options = &options,
                   .artifacts = &artifacts,
                   .diagnostics = outer->diagnostics};
  if (!check_options(&c) || !compilation_link(&c, &function) || !optimise(&c) || !plan(&c) ||
      !compilation_emit(&c))
    return false;
  *code = (HostCode){object_bytes(artifacts.function_object), artifacts.model_symbol};
  return true;
}

static bool quantise_and_optimise(Compilation *c) {
  for (int i = 0; i < c->sources.count; i++) {
    HloFunction *function = c->artifacts->program.functions.at[i];
    const char *samples = c->sources.at[i].calibration;
    // Calibration looks for layers of floats, and quantises those itself.
    function->module->widens_weights = samples != NULL;
    if (!samples) {
      weight_policy_attach(&c->weights, function->module);
      continue;
    }
    function->module->is_short_of_memory = is_short_of_memory(c);
    c->metadata.functions.at[i].calibration = calibrate(
        function, samples, c->kernels.device, &(HostCompiler){compile_for_host, c}, c->diagnostics);
    if (!c->metadata.functions.at[i].calibration)
      return function->name ? name_function_in_errors(c, i) : false;
  }
  const bool ok = optimise(c);
  c->metadata.narrowed_weights = weight_policy_finish(&c->weights);
  return ok;
}

static bool run_stages(Compilation *c) {
  static bool (*const STAGES[STAGE_DONE])(Compilation *) = {
      [STAGE_OPTIONS] = check_options,          [STAGE_IMPORT] = compilation_import,
      [STAGE_OPTIMISE] = quantise_and_optimise, [STAGE_PLAN] = plan,
      [STAGE_CODEGEN] = compilation_emit,
  };
  for (CompileMetadata *metadata = &c->metadata; metadata->stage < STAGE_DONE; metadata->stage++) {
    if (c->options->metadata) *c->options->metadata = *metadata;
    if (c->options->on_stage) c->options->on_stage(c->options->stage_context, metadata->stage);
    double start = clock_seconds();
    bool ok = STAGES[metadata->stage](c);
    ok &= mapped_files_are_unchanged(c->diagnostics);
    metadata->stage_seconds[metadata->stage] = clock_seconds() - start;
    if (!ok) return false;
  }
  return true;
}

bool compile(Arena *arena, const CompileOptions *options, Artifacts *artifacts,
             Diagnostics *diagnostics) {
  *artifacts = (Artifacts){0};
  Compilation c = {
      .arena = arena, .options = options, .artifacts = artifacts, .diagnostics = diagnostics};
  bool ok = run_stages(&c);
  c.metadata.diagnostics = *diagnostics;
  if (options->metadata) *options->metadata = c.metadata;
  return ok;
}
