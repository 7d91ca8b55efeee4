#include "compiler/codegen/cuda/ptx.h"

#include <llvm-c/Transforms/PassBuilder.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/codegen/cuda/libdevice.h"
#include "compiler/codegen/module.h"
#include "compiler/codegen/triple.h"
#include "compiler/select/gpu.h"
#include "compiler/support/text.h"

#define TRIPLE "nvptx64-nvidia-cuda"

// Those of CUDA 13, each with a version of PTX that knows it.
static const struct {
  const char *name, *ptx;
} ARCHITECTURES[] = {
    {"sm_75", "+ptx70"},  {"sm_80", "+ptx70"},  {"sm_86", "+ptx71"},  {"sm_87", "+ptx74"},
    {"sm_89", "+ptx78"},  {"sm_90", "+ptx78"},  {"sm_100", "+ptx86"}, {"sm_103", "+ptx88"},
    {"sm_110", "+ptx90"}, {"sm_120", "+ptx87"}, {"sm_121", "+ptx88"},
};

static void release_machine(void *machine) { LLVMDisposeTargetMachine(machine); }

static int find_architecture(const char *arch, Diagnostics *diagnostics) {
  Text known = {.arena = diagnostics->arena};
  for (int i = 0; i < COUNT_OF(ARCHITECTURES); i++) {
    if (arch == NULL || strcmp(arch, ARCHITECTURES[i].name) == 0) return i;
    text_printf(&known, "%s%s", i > 0 ? ", " : "", ARCHITECTURES[i].name);
  }
  report_error(diagnostics, "--cuda_arch=%s: it must be one of %s", arch, text_string(&known));
  return -1;
}

Target *ptx_target_create(const Target *host, const char *arch, Arena *arena,
                          Diagnostics *diagnostics) {
  if (!(triple_matches(host->triple, "*-linux") || triple_matches(host->triple, "*-linux-gnu")) ||
      host->device.pointer_bytes != 8) {
    report_error(diagnostics, "--device=cuda: the host must be 64-bit GNU/Linux, not %s",
                 host->triple);
    return NULL;
  }
  const int row = find_architecture(arch, diagnostics);
  if (row < 0) return NULL;
  LLVMTargetRef back_end = NULL;
  if (LLVMGetTargetFromTriple(TRIPLE, &back_end, NULL)) {
    report_error(diagnostics, "--device=cuda: this LLVM was built without its NVPTX back end");
    return NULL;
  }
  Target *gpu = ARENA_NEW(arena, Target);
  *gpu = (Target){.triple = TRIPLE,
                  .cpu_name = ARCHITECTURES[row].name,
                  .features = ARCHITECTURES[row].ptx,
                  .device = CUDA_GPU,
                  .context = host->context};
  gpu->device.gpu.architecture = (int)strtol(gpu->cpu_name + strlen("sm_"), NULL, 10);
  gpu->machine =
      LLVMCreateTargetMachine(back_end, TRIPLE, gpu->cpu_name, gpu->features,
                              LLVMCodeGenLevelDefault, LLVMRelocDefault, LLVMCodeModelDefault);
  arena_defer(arena, release_machine, gpu->machine);
  return gpu;
}

static bool optimise(const Target *gpu, LLVMModuleRef module, Diagnostics *diagnostics) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMPassBuilderOptionsSetLoopVectorization(options, false);
  LLVMPassBuilderOptionsSetLoopInterleaving(options, false);
  LLVMErrorRef error = LLVMRunPasses(module, "default<O2>", gpu->machine, options);
  LLVMDisposePassBuilderOptions(options);
  return module_passes_succeeded(error, diagnostics);
}

static void append_as_comments(Text *text, LLVMModuleRef module) {
  char *ir = LLVMPrintModuleToString(module);
  for (const char *line = ir, *end = NULL; (end = strchr(line, '\n')) != NULL; line = end + 1) {
    text_printf(text, KILN_PTX_IR_PREFIX "%.*s\n", (int)(end - line), line);
  }
  LLVMDisposeMessage(ir);
}

static bool append_ptx(Text *text, const Target *gpu, LLVMModuleRef module,
                       Diagnostics *diagnostics) {
  LLVMMemoryBufferRef buffer = NULL;
  char *error = NULL;
  if (LLVMTargetMachineEmitToMemoryBuffer(gpu->machine, module, LLVMAssemblyFile, &error,
                                          &buffer)) {
    return report_error(diagnostics, "cannot write PTX for %s: %s", gpu->cpu_name,
                        take_llvm_message(diagnostics->arena, error));
  }
  text_append_bytes(text, LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
  LLVMDisposeMemoryBuffer(buffer);
  return true;
}

const char *ptx_emit(const Target *gpu, LLVMModuleRef module, const CudaOptions *options,
                     const char *dump_directory, Arena *arena, Diagnostics *diagnostics) {
  Text ptx = {.arena = arena}, comments = {.arena = arena};
  if (!module_verify(module, diagnostics) || !optimise(gpu, module, diagnostics)) return NULL;
  if (options->embeds_ir) append_as_comments(&comments, module);
  if (first_math_call(module) != NULL &&
      (!libdevice_link(module, options->libdevice, diagnostics) ||
       !optimise(gpu, module, diagnostics))) {
    return NULL;
  }
  if (!module_dump(module, dump_directory, diagnostics) ||
      !append_ptx(&ptx, gpu, module, diagnostics)) {
    return NULL;
  }
  if (dump_directory != NULL) {
    const OutputFile file = {arena_printf(arena, "%s/module.ptx", dump_directory),
                             {text_string(&ptx), ptx.length}};
    if (!file_write_all(&file, 1, diagnostics)) return NULL;
  }
  text_append(&ptx, text_string(&comments));
  return text_string(&ptx);
}
