// The driver: one device, with its primary context.
#include <algorithm>
#include <cstring>
#include <optional>
#include <sstream>
#include <utility>

#include "tests/cuda/simulator/host_code.h"
#include "tests/cuda/simulator/launch.h"
#include "tests/cuda/simulator/toolkit.h"

namespace simulator {
namespace {

struct Context : Object {
  int references = 0;
};

struct Module : Object {
  explicit Module(const char *ptx) : code(ptx) {
    std::istringstream words(ptx);
    for (std::string word, rest; words >> word && getline(words, rest);)
      kernels_wait |= word == "griddepcontrol.wait;";
  }
  HostCode code;
  bool kernels_wait = false;
  std::vector<KilnHandle> functions;
};

struct Function : Object {
  const HostKernel *kernel;
  bool waits;
};

struct Graph : Object {
  std::vector<Work> nodes;
};

struct ExecutableGraph : Object {
  std::vector<Work> nodes;
};

struct Event : Object {
  int pending = 0;
  std::optional<double> milliseconds;
};

bool is_initialised = false;
KilnHandle primary_context = nullptr;

void RequireDevice(int device) { Require(is_initialised && device == 0, "there is one device"); }

void RequireNoCapture() {
  RequireContext();
  Require(!IsAnyStreamCapturing(), "it must not be called during a capture");
}

void RequireIdle() {
  RequireNoCapture();
  Require(!IsAnyWorkQueued(), "queued work may still need what it releases");
}

}  // namespace

int cuInit(unsigned flags) {
  Require(flags == 0, "the flags must be 0");
  is_initialised = true;
  return 0;
}

int cuGetErrorName(int status, const char **name) {
  *name = status == 2 ? "CUDA_ERROR_OUT_OF_MEMORY" : "CUDA_ERROR_INVALID_VALUE";
  return 0;
}

int cuDeviceGet(int *device, int ordinal) {
  RequireDevice(*device = ordinal);
  return 0;
}

int cuDriverGetVersion(int *version) {
  *version = Recorded().driver_version;
  return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  RequireDevice(device);
  Require(attribute == KILN_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
          "only the compute capability is simulated");
  *value = Recorded().compute_capability;
  return 0;
}

int cuDevicePrimaryCtxRetain(KilnHandle *context, int device) {
  RequireDevice(device);
  if (!FindAny(primary_context)) primary_context = Create(std::make_shared<Context>());
  Find<Context>(*context = primary_context)->references++;
  return 0;
}

int cuDevicePrimaryCtxRelease(int device) {
  RequireDevice(device);
  if (--Find<Context>(primary_context)->references == 0) DestroyAny(primary_context);
  return 0;
}

int cuCtxGetCurrent(KilnHandle *context) {
  RequireDevice(0);
  *context = ContextStack().empty() ? nullptr : ContextStack().back();
  return 0;
}

int cuCtxGetDevice(int *device) {
  RequireContext();
  return *device = 0;
}

int cuCtxPushCurrent(KilnHandle context) {
  Find<Context>(context);
  ContextStack().push_back(context);
  return 0;
}

int cuCtxPopCurrent(KilnHandle *context) {
  RequireContext();
  *context = ContextStack().back();
  ContextStack().pop_back();
  return 0;
}

int cuCtxSynchronize() {
  RequireContext();
  DrainAll();
  return 0;
}

int cuModuleLoadDataEx(KilnHandle *module, const void *image, unsigned option_count, int *options,
                       void **values) {
  RequireNoCapture();
  Require(option_count == 2 && options[0] == KILN_CU_JIT_ERROR_LOG_BUFFER &&
              options[1] == KILN_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
          "the only options simulated are the error log's");
  memset(values[0], 0, reinterpret_cast<uintptr_t>(values[1]));
  Require(Recorded().compute_capability >= 9 ||
              !strstr(static_cast<const char *>(image), "\n.target sm_9"),
          "the PTX must not be for a later GPU");
  Assemble(static_cast<const char *>(image));
  *module = Create(std::make_shared<Module>(static_cast<const char *>(image)));
  return 0;
}

int cuModuleGetFunction(KilnHandle *handle, KilnHandle module, const char *name) {
  RequireContext();
  auto function = std::make_shared<Function>();
  function->kernel = &Find<Module>(module)->code.Kernel(name);
  function->waits = Find<Module>(module)->kernels_wait;
  Find<Module>(module)->functions.push_back(*handle = Create(function));
  return 0;
}

int cuModuleUnload(KilnHandle module) {
  RequireIdle();
  for (KilnHandle function : Find<Module>(module)->functions) DestroyAny(function);
  DestroyAny(module);
  return 0;
}

int cuMemAlloc(KilnAddress *address, size_t bytes) {
  RequireNoCapture();
  Require(bytes > 0, "an allocation must not be empty");
  *address = Allocate(bytes);
  return 0;
}

int cuMemFree(KilnAddress address) {
  RequireIdle();
  Free(address);
  return 0;
}

// Pageable memory is staged before the call returns.
int cuMemcpyHtoDAsync(KilnAddress to, const void *from, size_t bytes, KilnHandle stream) {
  RequireNoCapture();
  Recorded().bytes_from_host += bytes;
  Enqueue(stream,
          [to = Span(to, bytes), staged = std::string(static_cast<const char *>(from), bytes)] {
            staged.copy(to.data, to.bytes);
          });
  return 0;
}

int cuMemcpyDtoHAsync(void *to, KilnAddress from, size_t bytes, KilnHandle stream) {
  RequireNoCapture();
  Enqueue(stream, [to, from = Span(from, bytes)] {
    std::copy_n(from.data, from.bytes, static_cast<char *>(to));
  });
  return 0;
}

int cuMemcpyDtoDAsync(KilnAddress to_address, KilnAddress from_address, size_t bytes,
                      KilnHandle stream) {
  const Span to(to_address, bytes), from(from_address, bytes);
  RequireApart({to}, {from});
  Enqueue(stream, [=] { std::copy_n(from.data, bytes, to.data); });
  return 0;
}

int cuMemsetD8Async(KilnAddress to, unsigned char value, size_t bytes, KilnHandle stream) {
  Enqueue(stream, [to = Span(to, bytes), value] { std::fill_n(to.data, to.bytes, value); });
  return 0;
}

int cuLaunchKernel(KilnHandle function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   KilnHandle stream, void **parameters, void **extra) {
  Require(grid_y * grid_z * block_y * block_z == 1 && shared_bytes == 0 && !extra,
          "only launches in one dimension, with static shared memory, are simulated");
  const HostKernel &kernel = *Find<Function>(function)->kernel;
  Enqueue(stream, PrepareLaunch(kernel, grid_x, block_x, parameters));
  FindStream(stream)->overlapping_writes =
      SpansOf(kernel, parameters, &HostKernel::Buffer::is_written);
  return 0;
}

int cuLaunchKernelEx(const KilnLaunchConfig *c, KilnHandle handle, void **parameters,
                     void **extra) {
  Require(c->attribute_count == 1 && c->attributes->as.value == 1 &&
              c->attributes->id == KILN_CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
          "the only attribute simulated lets kernels overlap");
  const auto function = Find<Function>(handle);
  const auto stream = FindStream(c->stream);
  const std::vector<Span> earlier = stream->overlapping_writes;
  Require(!earlier.empty(), "a kernel may only overlap a kernel");
  Require(function->waits, "a kernel that overlaps must wait in its PTX");
  Require(!stream->is_capturing || Recorded().driver_version >= 12030,
          "kernels overlap in a graph only from CUDA 12.3");
  const auto early = SpansOf(*function->kernel, parameters, &HostKernel::Buffer::is_constant);
  for (const Span &written : earlier) RequireApart({written}, early);
  cuLaunchKernel(handle, c->grid[0], c->grid[1], c->grid[2], c->block[0], c->block[1], c->block[2],
                 c->shared_bytes, c->stream, parameters, extra);
  for (const Span &span : earlier) {
    auto &writes = stream->overlapping_writes;
    const auto covers = [&](const Span &x) { return x.data == span.data && x.bytes >= span.bytes; };
    if (std::none_of(writes.begin(), writes.end(), covers)) writes.push_back(span);
  }
  return 0;
}

int cuStreamCreate(KilnHandle *stream, unsigned) {
  RequireContext();
  *stream = Create(std::make_shared<Stream>());
  return 0;
}

int cuStreamSynchronize(KilnHandle stream) {
  RequireContext();
  Drain(*FindStream(stream));
  return 0;
}

int cuStreamDestroy(KilnHandle stream) {
  RequireContext();
  Drain(*Find<Stream>(stream));
  DestroyAny(stream);
  return 0;
}

int cuStreamBeginCapture(KilnHandle stream, int mode) {
  RequireNoCapture();
  Require(mode == KILN_CU_STREAM_CAPTURE_MODE_THREAD_LOCAL, "other threads must stay free");
  Find<Stream>(stream)->is_capturing = true;
  return 0;
}

int cuStreamEndCapture(KilnHandle handle, KilnHandle *graph_handle) {
  const auto stream = Find<Stream>(handle);
  Require(std::exchange(stream->is_capturing, false), "the stream must be capturing");
  auto graph = std::make_shared<Graph>();
  graph->nodes.swap(stream->captured);
  *graph_handle = Create(graph);
  return 0;
}

int cuGraphInstantiate(KilnHandle *handle, KilnHandle graph, unsigned long long) {
  RequireContext();
  auto executable = std::make_shared<ExecutableGraph>();
  executable->nodes = Find<Graph>(graph)->nodes;
  *handle = Create(executable);
  return 0;
}

int cuGraphDestroy(KilnHandle graph) {
  Destroy<Graph>(graph);
  return 0;
}

int cuGraphLaunch(KilnHandle handle, KilnHandle stream) {
  Enqueue(stream, [executable = Find<ExecutableGraph>(handle)] {
    for (const Work &node : executable->nodes) node();
  });
  return 0;
}

int cuGraphExecDestroy(KilnHandle executable) {
  Destroy<ExecutableGraph>(executable);
  return 0;
}

int cuEventCreate(KilnHandle *event, unsigned flags) {
  RequireContext();
  Require(flags == 0, "other flags turn timing off, or slow it");
  *event = Create(std::make_shared<Event>());
  return 0;
}

int cuEventRecord(KilnHandle handle, KilnHandle stream) {
  RequireNoCapture();
  const auto event = Find<Event>(handle);
  FindStream(stream)->queue.emplace_back([event] {
    event->milliseconds = Milliseconds();
    event->pending--;
  });
  event->pending++;
  return 0;
}

int cuEventElapsedTime(float *milliseconds, KilnHandle start_handle, KilnHandle stop_handle) {
  const auto start = Find<Event>(start_handle), stop = Find<Event>(stop_handle);
  if (!start->milliseconds || !stop->milliseconds || start->pending + stop->pending > 0)
    throw Violation("both events must have been recorded and reached");
  *milliseconds = static_cast<float>(*stop->milliseconds - *start->milliseconds);
  return 0;
}

int cuEventDestroy(KilnHandle event) {
  Destroy<Event>(event);
  return 0;
}

}  // namespace simulator
