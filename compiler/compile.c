#include "compiler/compile.h"

#include <inttypes.h>
#include <string.h>

#include "compiler/artifacts/code_size.h"
#include "compiler/artifacts/header.h"
#include "compiler/artifacts/metadata.h"
#include "compiler/artifacts/printer_data.h"
#include "compiler/artifacts/reserved_names.h"
#include "compiler/artifacts/snapshot.h"
#include "compiler/calibrate/calibrate.h"
#include "compiler/codegen/cpu/emit.h"
#include "compiler/codegen/cpu/stack.h"
#include "compiler/codegen/cuda/emit.h"
#include "compiler/codegen/descriptor.h"
#include "compiler/codegen/fingerprint.h"
#include "compiler/codegen/triple.h"
#include "compiler/codegen/weights.h"
#include "compiler/hlo/precision.h"
#include "compiler/passes/pipeline.h"
#include "compiler/plan/printer.h"
#include "compiler/plan/rematerialise.h"
#include "compiler/plan/schedule.h"
#include "compiler/select/winograd.h"
#include "compiler/support/clock.h"
#include "compiler/support/mapped_file.h"
#include "compiler/support/spelling.h"

typedef struct Compilation {
  Arena *arena;
  const CompileOptions *options;
  Artifacts *artifacts;
  Diagnostics *diagnostics;
  CompileMetadata metadata;
  const Target *target;
  const Target *gpu;  // Null if the model runs on the target itself.
  KernelOptions kernels;
  Plan *plan;
  const ProfileLayout *profile;  // Null without profiling.
  const char *entry_point;
  EntryPoint entry;
  Header header;
} Compilation;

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

static bool check_compute_type(const Compilation *c) {
  const CompileOptions *options = c->options;
  if (computes_in(options, "f32") || computes_in(options, "bf16")) {
    return !options->calibration ||
           report_error(c->diagnostics, "--calibration needs --compute_type=int8");
  }
  if (!computes_in(options, "int8")) {
    return report_error(c->diagnostics, "--compute_type=%s: it must be f32, bf16 or int8",
                        options->compute_type);
  }
  if (compiles_for_cuda(options))
    return report_error(c->diagnostics, "--compute_type=int8 is only for --device=cpu");
  return options->calibration ||
         report_error(c->diagnostics,
                      "--compute_type=int8 needs --calibration=SAMPLES.npz, a set of typical "
                      "inputs from which it takes the ranges of values");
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
  if (!check_compute_type(c)) return false;
  if (options->cpp_class &&
      !class_name_parse(options->cpp_class, c->arena, &c->header.class_name, c->diagnostics)) {
    return false;
  }
  Target *target = target_create(c->arena, options->target_triple, options->target_cpu,
                                 options->target_features, c->diagnostics);
  if (!target) return false;
  c->kernels = (KernelOptions){&target->device, options->no_winograd};
  c->target = target;
  return choose_device(c) && (!options->xla_hlo_profile || check_profiling(c)) &&
         (!options->xla_dump_to || directory_create(options->xla_dump_to, c->diagnostics));
}

static bool link_function(Compilation *c, HloFunction *function) {
  c->artifacts->function = function;
  function->symbol = c->entry_point;
  const char *fault = hlo_program_link(c->arena, &function, 1, &c->artifacts->program);
  return !fault ||
         report_error(c->diagnostics, "%s: %s", model_interface_path(&c->options->model), fault);
}

// Kernels on a GPU still hide spare elements, but nothing carries sizes to it or back.
static bool fit_sizes_to_gpu(const Compilation *c, HloFunction *function) {
  if (!c->gpu || !function->has_sizes) return true;
  const char *path = model_interface_path(&c->options->model);
  if (function->given_sizes.count > 0) {
    return report_error(
        c->diagnostics,
        "%s: --device=cuda takes no input whose size varies; give '%s' a fixed size", path,
        function->given_sizes.at[0].name);
  }
  if (function->checks_sizes) {
    return report_error(c->diagnostics,
                        "%s: sizes that depend on data could make a run fail, which only "
                        "--device=cpu can report",
                        path);
  }
  report_warning(c->diagnostics,
                 "%s: with --device=cuda a result whose size depends on data ends in zeros, and "
                 "its real size is not reported",
                 path);
  hlo_function_drop_sizes(function);
  return true;
}

static bool import(Compilation *c) {
  const ModelOptions *model = &c->options->model;
  HloFunction *function = ARENA_NEW(c->arena, HloFunction);
  if (!model_import(c->arena, model, function, &c->metadata.unsupported_ops, c->diagnostics) ||
      !fit_sizes_to_gpu(c, function) || !link_function(c, function)) {
    return false;
  }
  c->metadata.imported_instructions = hlo_instruction_count(function->module);
  if (c->options->gen_session_module &&
      !snapshot_serialise(function->module, c->arena, &c->artifacts->session_module,
                          c->diagnostics)) {
    return false;
  }
  return !c->options->cpp_class ||
         accessors_collect(function, model_interface_path(model), c->arena, &c->header.accessors,
                           c->diagnostics);
}

// Passes and back ends know the node, but not the file.
static bool name_file_in_errors(const Compilation *c) {
  const ModelOptions *model = &c->options->model;
  const char *path = model->graph ? model->graph : model->saved_model.directory;
  StringVector *errors = &c->diagnostics->errors;
  for (int i = 0; i < errors->count; i++) {
    errors->at[i] = arena_printf(c->arena, "%s: %s", path, errors->at[i]);
  }
  return false;
}

static bool is_for_gpu(const Compilation *c) { return c->gpu != NULL; }

static bool is_short_of_memory(const Compilation *c) {
  return c->options->memory_limit > 0 || device_is_microcontroller(&c->target->device);
}

static bool allow_rounding(Compilation *c, HloModule *module) {
  const Device *device = c->kernels.device;
  if (computes_in(c->options, "bf16") && device_multiplies_bf16(device)) {
    hlo_module_allow_rounding(module, HLO_MAY_ROUND_TO_BF16);
    if (is_for_gpu(c) || c->kernels.no_winograd) return true;
    if (!run_passes_through_layouts(module, device, c->diagnostics)) return false;
    keep_winograd_in_f32(module, device);
  } else if (c->options->cuda.allows_tf32) {
    hlo_module_allow_rounding(module, HLO_MAY_ROUND_TO_TF32);
  }
  return true;
}

static bool optimise(Compilation *c) {
  const HloProgram *program = &c->artifacts->program;
  for (int i = 0; i < program->functions.count; i++) {
    HloModule *module = program->functions.at[i]->module;
    module->is_short_of_memory = is_short_of_memory(c);
    if (!allow_rounding(c, module) ||
        !run_passes(module, c->kernels.device, c->options->xla_dump_to, &c->metadata.passes,
                    c->diagnostics))
      return name_file_in_errors(c);
  }
  return true;
}

static void describe_plan(Compilation *c) {
  HloModule *module = c->artifacts->function->module;
  CompileMetadata *metadata = &c->metadata;
  const ProfileLayout *layout = profile_layout_create(module);
  metadata->computations = summarise_module(module, layout, c->target->device.pointer_bytes);
  metadata->cost = hlo_computation_cost(module->entry, c->target->device.pointer_bytes);
  metadata->arena_bytes = c->plan->arena_bytes;
  metadata->peak_live_bytes = c->plan->peak_live_bytes;
  if (!c->options->xla_hlo_profile) return;
  c->profile = layout;
  c->entry.profile_counter_count = profile_counter_count(layout);
  c->artifacts->printer_data = printer_data_serialise(&metadata->computations, layout, c->arena);
}

static bool meet_memory_limit(Compilation *c, HloFunction *function) {
  int64_t limit = c->options->memory_limit;
  if (limit == 0) return true;
  c->metadata.arena_bytes = rematerialise(function, &c->kernels, limit);
  return c->metadata.arena_bytes <= limit ||
         report_error(c->diagnostics,
                      "%s: the arena does not fit --memory_limit=%" PRId64
                      "; the least reached was %" PRId64 " bytes",
                      model_interface_path(&c->options->model), limit, c->metadata.arena_bytes);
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
    if (!meet_memory_limit(c, program->functions.at[i])) return false;
  }
  c->plan = plan_program(program, &c->kernels, c->arena);
  c->entry.arena_bytes = is_for_gpu(c) ? 0 : c->plan->arena_bytes;
  describe_plan(c);
  int64_t bytes = descriptor_memory_bytes(program, &c->entry, pointer_bytes);
  if (pointer_bytes < 8 && bytes > INT32_MAX) {
    return report_error(c->diagnostics,
                        "%s: the model needs %" PRId64 " bytes, more than %s can address",
                        model_interface_path(&c->options->model), bytes, c->target->triple);
  }
  return dump_plan(c);
}

static bool emit_for_cpu(Compilation *c, LLVMModuleRef module) {
  const CpuEmitOptions options = {.profiles = c->profile ? &c->profile : NULL,
                                  .dump_directory = c->options->xla_dump_to,
                                  .jobs = c->options->jobs};
  return cpu_emit(c->target, c->plan, &options, module, &c->header.weight_bytes, c->diagnostics);
}

static bool emit_for_gpu(Compilation *c, LLVMModuleRef module) {
  const CudaEmitOptions options = {c->options->cuda, c->profile, c->options->xla_dump_to};
  CudaProgram emitted;
  if (!cuda_emit(c->gpu, c->plan, &options, module, &emitted, c->diagnostics)) {
    return name_file_in_errors(c);
  }
  c->entry.device = emitted.device;
  c->entry.device_program = emitted.program;
  c->header.weight_bytes = emitted.weight_bytes;
  c->header.device_bytes = emitted.device_bytes;
  c->metadata.code_bytes = emitted.ptx_bytes;
  return true;
}

static bool emit_machine_code(Compilation *c, LLVMModuleRef module) {
  const bool is_firmware = !is_for_gpu(c) && triple_is_bare_metal(c->target->triple);
  StackMeter *meter = is_firmware ? stack_meter_begin(module, c->arena) : NULL;
  bool ok = weights_emit_object(c->target, c->plan, module, c->options->jobs, c->arena,
                                &c->artifacts->function_object, c->diagnostics);
  if (meter) ok &= stack_meter_end(meter, c->entry_point, &c->header.stack_bytes, c->diagnostics);
  return ok;
}

static bool emit_function_object(Compilation *c) {
  Artifacts *artifacts = c->artifacts;
  LLVMModuleRef module = target_create_module(c->target, c->entry_point);
  bool ok = is_for_gpu(c) ? emit_for_gpu(c, module) : emit_for_cpu(c, module);
  if (ok) {
    descriptor_add_model(module, &artifacts->program, &c->entry, c->arena);
    artifacts->model_symbol = descriptor_model_symbol(c->arena, c->entry_point);
    ok = emit_machine_code(c, module) || name_file_in_errors(c);
  }
  LLVMDisposeModule(module);
  return ok;
}

static bool emit_metadata_object(Compilation *c) {
  EmbeddedProtos protos = {0};
  if (c->options->gen_program_shape) {
    EmbeddedProto shape = {c->entry_point, PROGRAM_SHAPE_PART,
                           metadata_program_shape(c->artifacts->function, c->arena)};
    VECTOR_PUSH(c->arena, &protos, shape);
  }
  if (c->profile) {
    EmbeddedProto data = {c->entry_point, PRINTER_DATA_PART, c->artifacts->printer_data};
    VECTOR_PUSH(c->arena, &protos, data);
  }
  return metadata_emit_object(c->target, &protos, c->arena, &c->artifacts->metadata_object,
                              c->diagnostics);
}

// The option changes the class but not the objects, and classes that differ need names that do.
static void stamp_objects(Compilation *c) {
  const ObjectFile objects[] = {c->artifacts->function_object, c->artifacts->metadata_object};
  const char *options = c->options->gen_name_to_index ? "gen_name_to_index" : "";
  c->header.fingerprint =
      fingerprint_stamp(c->entry_point, objects, COUNT_OF(objects), options, c->arena);
}

static void emit_header(Compilation *c) {
  Header *header = &c->header;
  header->entry_point = c->entry_point;
  header->has_program_shape = c->options->gen_program_shape;
  header->has_profile = c->profile != NULL;
  header->has_name_indices = c->options->gen_name_to_index;
  header->arena_bytes = c->entry.arena_bytes;
  header->memory_bytes =
      descriptor_memory_bytes(&c->artifacts->program, &c->entry, c->target->device.pointer_bytes);
  c->artifacts->header = header_print(header, c->arena);
}

static bool emit(Compilation *c) {
  if (!emit_function_object(c) || !emit_metadata_object(c)) return false;
  stamp_objects(c);
  if (c->options->cpp_class) emit_header(c);
  if (!c->options->metadata) return true;
  int64_t code_bytes = is_for_gpu(c)
                           ? c->metadata.code_bytes
                           : object_code_bytes(object_bytes(c->artifacts->function_object));
  if (code_bytes < 0) {
    return report_error(c->diagnostics, "unimplemented: compile metadata for the back end of %s",
                        c->target->triple);
  }
  c->metadata.code_bytes = code_bytes;
  c->metadata.weight_bytes = c->header.weight_bytes;
  return true;
}

// The oldest CPU of this architecture, so that no machine rounds otherwise than another.
static bool compile_for_host(const void *context, Arena *arena, HloFunction *function,
                             HostCode *code) {
  const Compilation *outer = context;
  CompileOptions options = {.model = outer->options->model, .jobs = outer->options->jobs};
#ifdef __x86_64__
  options.target_cpu = "x86-64";
#endif
  Artifacts artifacts = {0};
  Compilation c = {.arena = arena,
                   .options = &options,
                   .artifacts = &artifacts,
                   .diagnostics = outer->diagnostics};
  if (!check_options(&c) || !link_function(&c, function) || !optimise(&c) || !plan(&c) || !emit(&c))
    return false;
  *code = (HostCode){object_bytes(artifacts.function_object), artifacts.model_symbol};
  return true;
}

static bool quantise_and_optimise(Compilation *c) {
  if (c->options->calibration) {
    c->artifacts->function->module->is_short_of_memory = is_short_of_memory(c);
    c->metadata.calibration = c->artifacts->calibration =
        calibrate(c->artifacts->function, c->options->calibration, c->kernels.device,
                  &(HostCompiler){compile_for_host, c}, c->diagnostics);
    if (!c->artifacts->calibration) return false;
  }
  return optimise(c);
}

static bool run_stages(Compilation *c) {
  static bool (*const STAGES[STAGE_DONE])(Compilation *) = {
      [STAGE_OPTIONS] = check_options,
      [STAGE_IMPORT] = import,
      [STAGE_OPTIMISE] = quantise_and_optimise,
      [STAGE_PLAN] = plan,
      [STAGE_CODEGEN] = emit,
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
