// Turns a plan into the objects, the file of weights, the header and the shared library.
#include <inttypes.h>

#include "compiler/artifacts/code_size.h"
#include "compiler/artifacts/metadata.h"
#include "compiler/artifacts/shared_library.h"
#include "compiler/codegen/cpu/emit.h"
#include "compiler/codegen/cpu/stack.h"
#include "compiler/codegen/cuda/emit.h"
#include "compiler/codegen/fingerprint.h"
#include "compiler/codegen/triple.h"
#include "compiler/codegen/weights.h"
#include "compiler/compilation.h"
#include "compiler/support/integer.h"

static bool emit_for_cpu(Compilation *c, LLVMModuleRef module) {
  const CpuEmitOptions options = {.profiles = c->profiles,
                                  .dump_directory = c->options->xla_dump_to,
                                  .jobs = c->options->jobs,
                                  .has_weights_file = c->options->gen_weights_file};
  return cpu_emit(c->target, c->plan, &options, module, &c->header.weight_bytes, c->diagnostics);
}

static bool emit_for_gpu(Compilation *c, LLVMModuleRef module) {
  const CudaEmitOptions options = {c->options->cuda, c->profiles, c->options->xla_dump_to,
                                   c->options->gen_weights_file};
  CudaProgram emitted;
  if (!cuda_emit(c->gpu, c->plan, &options, module, &emitted, c->diagnostics)) {
    return name_program_in_errors(c);
  }
  for (int i = 0; i < c->sources.count; i++) {
    c->entries[i].device = emitted.device;
    c->entries[i].device_program = emitted.program;
  }
  c->header.weight_bytes = emitted.weight_bytes;
  c->header.device_bytes = emitted.device_bytes;
  c->metadata.code_bytes = emitted.ptx_bytes;
  return true;
}

static bool measure_stack(Compilation *c, StackMeter *meter) {
  const HloProgram *program = &c->artifacts->program;
  for (int i = 0; i < program->functions.count; i++) {
    int64_t bytes = 0;
    if (!stack_meter_end(meter, program->functions.at[i]->symbol, &bytes, c->diagnostics))
      return false;
    c->header.stack_bytes = max_int(c->header.stack_bytes, bytes);
  }
  return true;
}

static bool emit_machine_code(Compilation *c, LLVMModuleRef module) {
  const bool is_firmware = !is_for_gpu(c) && triple_is_bare_metal(c->target->triple);
  StackMeter *meter = is_firmware ? stack_meter_begin(module, c->arena) : NULL;
  bool ok = weights_emit_object(c->target, c->plan, module, c->options->jobs, c->arena,
                                &c->artifacts->function_object, c->diagnostics);
  return (!meter || measure_stack(c, meter)) && ok;
}

static bool emit_weights_file(Compilation *c) {
  if (c->target->device.pointer_bytes < 8 && c->header.weight_bytes > INT32_MAX) {
    return report_error(c->diagnostics,
                        "the weights take %" PRId64
                        " bytes, but a program for %s can map only 2 GiB",
                        c->header.weight_bytes, c->target->triple);
  }
  const Bytes file = weights_emit_file(c->plan, c->options->jobs, c->arena);
  c->artifacts->weights_file = file;
  for (int i = 0; i < c->sources.count; i++) c->entries[i].weights_file = (const void *)file.data;
  return true;
}

static bool emit_function_object(Compilation *c) {
  Artifacts *artifacts = c->artifacts;
  LLVMModuleRef module = target_create_module(c->target, c->entry_point);
  bool ok = is_for_gpu(c) ? emit_for_gpu(c, module) : emit_for_cpu(c, module);
  if (ok && c->options->gen_weights_file) ok = emit_weights_file(c) || name_program_in_errors(c);
  if (ok) {
    descriptor_add_model(module, &artifacts->program, c->entries, c->arena);
    artifacts->model_symbol = descriptor_model_symbol(c->arena, c->entry_point);
    ok = emit_machine_code(c, module) || name_program_in_errors(c);
  }
  LLVMDisposeModule(module);
  return ok;
}

static bool emit_metadata_object(Compilation *c) {
  EmbeddedProtos protos = {0};
  const HloProgram *program = &c->artifacts->program;
  for (int i = 0; i < program->functions.count; i++) {
    const HloFunction *function = program->functions.at[i];
    if (c->options->gen_program_shape) {
      EmbeddedProto shape = {c->entry_point, function_word(c->arena, function, PROGRAM_SHAPE_PART),
                             metadata_program_shape(program, function, c->arena)};
      VECTOR_PUSH(c->arena, &protos, shape);
    }
    if (c->profiles) {
      EmbeddedProto data = {c->entry_point, function_word(c->arena, function, PRINTER_DATA_PART),
                            c->artifacts->printer_data[i]};
      VECTOR_PUSH(c->arena, &protos, data);
    }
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
  header->has_profile = c->profiles != NULL;
  header->has_weights_file = c->options->gen_weights_file;
  header->has_name_indices = c->options->gen_name_to_index;
  header->arena_bytes = c->entries->arena_bytes;
  header->memory_bytes =
      descriptor_memory_bytes(&c->artifacts->program, c->entries, c->target->device.pointer_bytes);
  c->artifacts->header = header_print(header, c->arena);
}

static bool emit_shared_library(Compilation *c) {
  const LibraryContents contents = {&c->artifacts->program, c->entry_point,
                                    object_bytes(c->artifacts->function_object),
                                    shared_library_host_runtime()};
  return shared_library_write(c->target, &contents, &c->artifacts->shared_library,
                              c->diagnostics) ||
         name_program_in_errors(c);
}

bool compilation_emit(Compilation *c) {
  if (!emit_function_object(c) || !emit_metadata_object(c)) return false;
  stamp_objects(c);
  if (c->options->cpp_class) emit_header(c);
  if (c->options->gen_shared_library && !emit_shared_library(c)) return false;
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
