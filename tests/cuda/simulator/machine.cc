#include "tests/cuda/simulator/machine.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <typeinfo>
#include <utility>

namespace simulator {
namespace {

// No host address has these bits, so the host faults if it follows a device's.
constexpr KilnAddress kFirstAddress = 0x7770'0000'0000'0000;
constexpr KilnAddress kAddressStep = 1ULL << 40;

struct Allocation {
  std::unique_ptr<char, decltype(&free)> data;
  size_t bytes;
};

// Neither handles nor addresses are ever used again, so a stale one is always caught.
struct Machine {
  std::map<KilnHandle, std::shared_ptr<Object>> objects;
  std::map<KilnAddress, Allocation> allocations;
  std::vector<std::shared_ptr<Stream>> default_streams = {std::make_shared<Stream>()};
  uintptr_t handle_count = 0, allocation_count = 0;
};

// It outlives static instances of a model.
Machine &TheMachine() {
  static auto *machine = new Machine;
  return *machine;
}

std::vector<std::shared_ptr<Stream>> Streams() {
  std::vector<std::shared_ptr<Stream>> streams = TheMachine().default_streams;
  for (const auto &[handle, object] : TheMachine().objects) {
    if (auto stream = std::dynamic_pointer_cast<Stream>(object)) streams.push_back(stream);
  }
  return streams;
}

bool Overlap(const Span &a, const Span &b) {
  return a.bytes > 0 && b.bytes > 0 && a.data < b.data + b.bytes && b.data < a.data + a.bytes;
}

}  // namespace

Record &Recorded() {
  static auto *record = new Record;
  return *record;
}

std::vector<std::string> LiveObjects() {
  std::vector<std::string> kinds(TheMachine().allocations.size(), "memory");
  kinds.insert(kinds.end(), ContextStack().size(), "current context");
  for (const auto &[handle, object] : TheMachine().objects) {
    const Object &live = *object;
    kinds.emplace_back(typeid(live).name());
  }
  return kinds;
}

KilnHandle Create(std::shared_ptr<Object> object) {
  auto handle = reinterpret_cast<KilnHandle>(16 * ++TheMachine().handle_count);
  TheMachine().objects[handle] = std::move(object);
  return handle;
}

std::shared_ptr<Object> FindAny(KilnHandle handle) {
  const auto found = TheMachine().objects.find(handle);
  return found == TheMachine().objects.end() ? nullptr : found->second;
}

void DestroyAny(KilnHandle handle) { TheMachine().objects.erase(handle); }

void DestroyLibraryHandles() {
  auto &objects = TheMachine().objects;
  for (auto i = objects.begin(); i != objects.end();)
    i = dynamic_cast<LibraryHandle *>(i->second.get()) ? objects.erase(i) : std::next(i);
}

int &CaptureMode() {
  thread_local int mode = kGlobalCapture;
  return mode;
}

std::vector<KilnHandle> &ContextStack() {
  thread_local std::vector<KilnHandle> stack;
  return stack;
}

void RequireContext() {
  Require(!ContextStack().empty() && FindAny(ContextStack().back()), "a context must be current");
}

void RequireSafeFromCaptures() {
  RequireContext();
  if (CaptureMode() == KILN_CU_STREAM_CAPTURE_MODE_RELAXED) return;
  for (const auto &s : Streams()) {
    const bool is_affected =
        s->capturing_thread == std::this_thread::get_id()
            ? s->capture_mode != KILN_CU_STREAM_CAPTURE_MODE_RELAXED
            : s->capture_mode == kGlobalCapture && CaptureMode() == kGlobalCapture;
    Require(!s->is_capturing || !is_affected, "it ruins a capture that is in progress");
  }
}

KilnAddress Allocate(size_t bytes) {
  Machine &machine = TheMachine();
  const KilnAddress address = kFirstAddress + kAddressStep * machine.allocation_count++;
  machine.allocations.emplace(address,
                              Allocation{{static_cast<char *>(malloc(bytes)), free}, bytes});
  return address;
}

void Free(KilnAddress address) {
  Require(TheMachine().allocations.erase(address) == 1, "only an allocation can be freed");
}

Span::Span(KilnAddress address, size_t bytes, size_t alignment) : bytes(bytes) {
  if (bytes == 0) return;
  const KilnAddress offset = address % kAddressStep;
  const auto found = TheMachine().allocations.find(address - offset);
  Require(found != TheMachine().allocations.end() && offset + bytes <= found->second.bytes,
          "a buffer must lie within an allocation on the device");
  Require(address % alignment == 0, "a buffer must be aligned");
  data = found->second.data.get() + offset;
}

void RequireApart(const std::vector<Span> &written, const std::vector<Span> &read) {
  for (const Span &output : written) {
    for (const std::vector<Span> *others : {&written, &read}) {
      for (const Span &other : *others) {
        Require(&output == &other || !Overlap(output, other),
                "a buffer that is written must not overlap another");
      }
    }
  }
}

std::shared_ptr<Stream> FindStream(KilnHandle handle) {
  auto &defaults = TheMachine().default_streams;
  if (handle != kPerThreadStream) return handle ? Find<Stream>(handle) : defaults[0];
  thread_local const auto own = defaults.emplace_back(std::make_shared<Stream>());
  return own;
}

void Enqueue(KilnHandle handle, Work work) {
  RequireContext();
  const auto stream = FindStream(handle);
  stream->overlapping_writes.clear();
  Work timed = [work = std::move(work)] {
    Milliseconds() += kMillisecondsOfWork;
    work();
  };
  if (stream->is_capturing) {
    stream->captured.push_back(std::move(timed));
  } else {
    stream->queue.push_back(std::move(timed));
  }
}

// After a fault the rest is dropped.
void Drain(Stream &stream, size_t end) {
  try {
    while (stream.done < end && !stream.queue.empty()) {
      const Work work = std::move(stream.queue.front());
      stream.queue.pop_front();
      stream.done++;
      work();
    }
  } catch (const Violation &) {
    stream.done += std::exchange(stream.queue, {}).size();
    throw;
  }
}

bool IsAnyWorkQueued() {
  const auto streams = Streams();
  return std::any_of(streams.begin(), streams.end(), [](auto &s) { return !s->queue.empty(); });
}

double &Milliseconds() {
  static double now = 0;
  return now;
}

void RequireOneAndZero(const void *alpha, const void *beta, bool is_double) {
  const auto read = [&](const void *x) {
    return is_double ? *static_cast<const double *>(x) : *static_cast<const float *>(x);
  };
  Require(read(alpha) == 1 && read(beta) == 0, "alpha must be 1, and beta 0");
}

float RoundToTf32(float x) {
  uint32_t bits = 0;
  memcpy(&bits, &x, sizeof(bits));
  bits &= ~0U << 13;
  memcpy(&x, &bits, sizeof(bits));
  return x;
}

}  // namespace simulator
