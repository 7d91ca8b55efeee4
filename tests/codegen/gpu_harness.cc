#include <algorithm>
#include <cstring>

#include "tests/codegen/harness.h"
#include "tests/cuda/simulator/simulator.h"

extern "C" {
#include "compiler/codegen/cuda/emit.h"
#include "compiler/codegen/descriptor.h"
#include "compiler/codegen/loader.h"
#include "compiler/codegen/weights.h"
#include "compiler/select/gpu.h"
#include "runtime/runtime.h"
}

namespace {

Device DeviceOf(GpuKind kind) {
  Device device = CUDA_GPU;
  device.gpu.prefers_libraries = kind == kLibraryGpu;
  if (kind != kWideGpu) device.gpu.architecture = 90;
  if (kind == kGpu) device.gpu.least_vector_threads = 1;
  if (kind == kWideGpu) {
    device.gpu.most_narrow_index = 0;
    device.gpu.multiprocessors = 1;
  }
  return device;
}

const KilnModel *Load(const HloProgram *program, GpuKind gpu, Arena *arena,
                      Diagnostics *diagnostics) {
  const Target *host = target_create(arena, "", "", "", diagnostics);
  Target *device = ptx_target_create(host, gpu != kWideGpu ? "sm_90" : nullptr, arena, diagnostics);
  device->device = DeviceOf(gpu);
  const KernelOptions kernels = {&device->device};
  Plan *plan = plan_program(program, &kernels, arena);
  LLVMModuleRef module = target_create_module(host, "test");
  CudaEmitOptions options = {};
  options.cuda.embeds_ir = true;
  CudaProgram emitted = {};
  ObjectFile file = {};
  bool ok = cuda_emit(device, plan, &options, module, &emitted, diagnostics);
  if (ok) {
    const EntryPoint entry = {0, 0, emitted.device, emitted.program};
    descriptor_add_model(module, program, &entry, arena);
    ok = weights_emit_object(host, plan, module, 0, arena, &file, diagnostics);
  }
  LLVMDisposeModule(module);
  const Bytes object = object_bytes(file);
  Loader *loader = ok ? loader_create(arena, &object, 1, diagnostics) : nullptr;
  if (!loader || !loader_define(loader, CUDA_DEVICE_SYMBOL, &kiln_cuda_device, diagnostics))
    return nullptr;
  return static_cast<const KilnModel *>(loader_find(loader, "entry_model", diagnostics));
}

}  // namespace

HloLiteral *CodegenTest::Run(const std::string &text, const std::vector<HloLiteral *> &arguments,
                             GpuKind gpu) {
  const HloProgram *program = Prepare(Parse(text), arguments, DeviceOf(gpu));
  const HloFunction &function = *program->functions.at[0];
  const KilnModel *model = Load(program, gpu, arena_, &diagnostics_);
  if (model == nullptr) throw std::runtime_error(Errors());
  simulator::Recorded() = {};
  KilnInstance instance;
  KilnStatus status = kiln_init(&instance, model, nullptr);
  if (status != KILN_OK) throw std::runtime_error(kiln_error_message(&instance, status));
  for (int i = 0; i < function.arguments.count; ++i) {
    memcpy(kiln_arg_data(&instance, i), arguments[i]->data, kiln_arg(&instance, i)->bytes);
  }
  status = kiln_run(&instance);
  EXPECT_EQ(status, KILN_OK) << kiln_error_message(&instance, status);
  std::vector<HloLiteral *> results(function.results.count);
  for (int i = 0; i < function.results.count; ++i) {
    const HloShape &shape = function.results.at[i].shape;
    results[i] = hlo_literal_from(shape.type, shape.dims, kiln_result_data(&instance, i));
  }
  kiln_destroy(&instance);
  EXPECT_EQ(simulator::Recorded().violations, std::vector<std::string>{});
  EXPECT_EQ(simulator::LiveObjects(), std::vector<std::string>{});
  return hlo_literal_release_with(arena_,
                                  hlo_literal_tuple(results.data(), function.results.count));
}

long CodegenTest::Count(const std::string &call) {
  const std::vector<std::string> &calls = simulator::Recorded().calls;
  const auto end = std::find(calls.begin(), calls.end(), "cuStreamBeginCapture");
  return std::count(calls.begin(), end, call) + std::count(calls.begin(), end, call + "Ex");
}
