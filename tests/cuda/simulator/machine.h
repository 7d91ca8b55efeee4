// What the simulated libraries share: handles, memory and streams.
#ifndef KILN_TESTS_CUDA_SIMULATOR_MACHINE_H_
#define KILN_TESTS_CUDA_SIMULATOR_MACHINE_H_

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <stdexcept>
#include <thread>

#include "tests/cuda/simulator/simulator.h"

extern "C" {
#include "runtime/cuda/api.h"
}

namespace simulator {

struct Violation : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void Require(bool holds, const char *rule) {
  if (!holds) throw Violation(rule);
}

// What a handle points to.
struct Object {
  virtual ~Object() = default;
};

// It goes with its context.
struct LibraryHandle : Object {};

KilnHandle Create(std::shared_ptr<Object> object);
std::shared_ptr<Object> FindAny(KilnHandle handle);
void DestroyAny(KilnHandle handle);
void DestroyLibraryHandles();

template <class Kind>
std::shared_ptr<Kind> Find(KilnHandle handle) {
  auto object = std::dynamic_pointer_cast<Kind>(FindAny(handle));
  Require(object != nullptr, "a handle must be live, and of the right kind");
  return object;
}

template <class Kind>
void Destroy(KilnHandle handle) {
  Find<Kind>(handle);
  DestroyAny(handle);
}

// The calling thread's.
std::vector<KilnHandle> &ContextStack();
int &CaptureMode();
void RequireContext();
// For what CUDA calls potentially unsafe, such as an allocation or a wait.
void RequireSafeFromCaptures();

KilnAddress Allocate(size_t bytes);
void Free(KilnAddress address);

// Bytes of one allocation, as the host sees them.
struct Span {
  Span() = default;
  Span(KilnAddress address, size_t bytes, size_t alignment = 1);
  Span(const void *address, size_t bytes, size_t alignment = 1)
      : Span(reinterpret_cast<KilnAddress>(address), bytes, alignment) {}

  template <class Element>
  Element *As() const {
    return reinterpret_cast<Element *>(data);
  }

  char *data = nullptr;
  size_t bytes = 0;
};

// Each of `written` must be apart from all the other spans.
void RequireApart(const std::vector<Span> &written, const std::vector<Span> &read);

using Work = std::function<void()>;

constexpr int kGlobalCapture = 0;  // CU_STREAM_CAPTURE_MODE_GLOBAL

struct Stream : Object {
  std::deque<Work> queue;
  size_t done = 0;  // How much has left the queue.
  bool is_capturing = false;
  int capture_mode = kGlobalCapture;
  std::thread::id capturing_thread;
  std::vector<Work> captured;
  // What the latest kernels write, back to one that waited to start. Empty after any other work.
  std::vector<Span> overlapping_writes;
};

// Null is the legacy default stream, and kPerThreadStream another on each thread.
std::shared_ptr<Stream> FindStream(KilnHandle handle);
void Enqueue(KilnHandle handle, Work work);
// Until that much of its work is done, or else all.
void Drain(Stream &stream, size_t end = SIZE_MAX);
bool IsAnyWorkQueued();
double &Milliseconds();

// The only alpha and beta that are simulated. They are on the host, in the type of the data.
void RequireOneAndZero(const void *alpha, const void *beta, bool is_double);
// Keeps the bits of an f32 that a tensor core reads.
float RoundToTf32(float x);

// The implementations, with the table's types.
#define KILN_DECLARE(result, name, suffix, parameters) result name parameters;
KILN_CUDA_FUNCTIONS(KILN_DECLARE)
#undef KILN_DECLARE

}  // namespace simulator

#endif
