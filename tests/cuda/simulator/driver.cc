// The driver: one device, with its primary context.
#include <algorithm>
#include <cstring>
#include <map>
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
  bool has_timing = true;
  std::shared_ptr<Stream> stream;  // Of its latest record, which ends that much of the work there.
  size_t end = 0;
  int pending = 0;
  std::optional<double> milliseconds;
};

constexpr std::align_val_t kPage{4096};

bool is_initialised = false;
KilnHandle primary_context = nullptr;

void RequireDevice(int device) { Require(is_initialised && device == 0, "there is one device"); }

void RequireNoCapture(KilnHandle stream) {
  RequireContext();
  Require(!FindStream(stream)->is_capturing, "it must not be captured");
}

void RequireIdle() {
  RequireSafeFromCaptures();
  Require(!IsAnyWorkQueued(), "queued work may still need what it releases");
}

// The size of each block on the host, and a handle that shows a leak.
std::map<const char *, std::pair<size_t, KilnHandle>, std::greater<>> locked_memory;

bool IsLocked(const void *memory) {
  const char *address = static_cast<const char *>(memory);
  const auto found = locked_memory.lower_bound(address);
  return found != locked_memory.end() && address < found->first + found->second.first;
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
  if (--Find<Context>(primary_context)->references > 0) return 0;
  DestroyAny(primary_context);
  DestroyLibraryHandles();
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

int cuCtxGetId(KilnHandle context, unsigned long long *id) {
  Find<Context>(context);
  *id = reinterpret_cast<uintptr_t>(context);
  return 0;
}

int cuThreadExchangeStreamCaptureMode(int *mode) {
  std::swap(*mode, CaptureMode());
  return 0;
}

int cuModuleLoadDataEx(KilnHandle *module, const void *image, unsigned option_count, int *options,
                       void **values) {
  RequireSafeFromCaptures();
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
  RequireSafeFromCaptures();
  Require(bytes > 0, "an allocation must not be empty");
  *address = Allocate(bytes);
  return 0;
}

int cuMemFree(KilnAddress address) {
  RequireIdle();
  Free(address);
  return 0;
}

int cuMemAllocHost(void **memory, size_t bytes) {
  RequireSafeFromCaptures();
  Require(bytes > 0, "an allocation must not be empty");
  *memory = operator new(bytes, kPage);
  locked_memory[static_cast<char *>(*memory)] = {bytes, Create(std::make_shared<Object>())};
  return 0;
}

int cuMemFreeHost(void *memory) {
  RequireIdle();
  const auto block = locked_memory.extract(static_cast<char *>(memory));
  Require(!block.empty(), "only an allocation can be freed");
  DestroyAny(block.mapped().second);
  operator delete(memory, kPage);
  return 0;
}

// Pageable memory is staged before the call returns, and page-locked memory is read later.
int cuMemcpyHtoDAsync(KilnAddress address, const void *from, size_t bytes, KilnHandle stream) {
  RequireNoCapture(stream);
  Recorded().bytes_from_host += bytes;
  const Span to(address, bytes);
  if (IsLocked(from)) {
    Enqueue(stream, [=] { memcpy(to.data, from, bytes); });
  } else {
    Enqueue(stream, [to, staged = std::string(static_cast<const char *>(from), bytes)] {
      staged.copy(to.data, to.bytes);
    });
  }
  return 0;
}

int cuMemcpyDtoHAsync(void *to, KilnAddress from, size_t bytes, KilnHandle stream) {
  RequireNoCapture(stream);
  Recorded().bytes_to_host += bytes;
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
  RequireNoCapture(stream);
  RequireSafeFromCaptures();
  Drain(*FindStream(stream));
  return 0;
}

int cuStreamWaitEvent(KilnHandle stream, KilnHandle handle, unsigned flags) {
  RequireNoCapture(stream);
  Require(flags == 0, "other flags are for captures");
  const auto event = Find<Event>(handle);
  if (event->stream)
    FindStream(stream)->queue.emplace_back([e = *event] { Drain(*e.stream, e.end); });
  return 0;
}

int cuStreamIsCapturing(KilnHandle stream, int *status) {
  RequireContext();
  *status = FindStream(stream)->is_capturing;
  return 0;
}

int cuStreamDestroy(KilnHandle stream) {
  RequireContext();
  Drain(*Find<Stream>(stream));
  DestroyAny(stream);
  return 0;
}

int cuStreamBeginCapture(KilnHandle handle, int mode) {
  RequireNoCapture(handle);
  const auto stream = Find<Stream>(handle);
  stream->is_capturing = true;
  stream->capture_mode = mode;
  stream->capturing_thread = std::this_thread::get_id();
  stream->overlapping_writes.clear();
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
  RequireNoCapture(stream);
  Enqueue(stream, [executable = Find<ExecutableGraph>(handle)] {
    for (const Work &node : executable->nodes) node();
  });
  return 0;
}

int cuGraphExecDestroy(KilnHandle executable) {
  Destroy<ExecutableGraph>(executable);
  return 0;
}

int cuEventCreate(KilnHandle *handle, unsigned flags) {
  RequireContext();
  Require(flags == 0 || flags == KILN_CU_EVENT_DISABLE_TIMING, "other flags slow it");
  const auto event = std::make_shared<Event>();
  event->has_timing = flags == 0;
  *handle = Create(event);
  return 0;
}

int cuEventRecord(KilnHandle handle, KilnHandle stream_handle) {
  RequireNoCapture(stream_handle);
  const auto event = Find<Event>(handle);
  const auto stream = FindStream(stream_handle);
  stream->queue.emplace_back([event] {
    if (event->has_timing) event->milliseconds = Milliseconds();
    event->pending--;
  });
  event->pending++;
  event->stream = stream;
  event->end = stream->done + stream->queue.size();
  return 0;
}

int cuEventSynchronize(KilnHandle handle) {
  RequireSafeFromCaptures();
  const auto event = Find<Event>(handle);
  if (event->stream) Drain(*event->stream, event->end);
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
