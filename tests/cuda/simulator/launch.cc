#include "tests/cuda/simulator/launch.h"

#include <ucontext.h>

#include <algorithm>
#include <cstring>

namespace simulator {
namespace {

constexpr unsigned kWarpThreads = 32, kMostThreads = 1024;
constexpr size_t kStackBytes = 1 << 16;

// Who has touched some bytes: a thread's number plus one, or one of these.
constexpr uint32_t kNobody = 0, kSeveral = ~0U, kAtomics = ~1U, kBeforeBarrier = ~2U;

struct Trace {
  uint32_t writer = kNobody, reader = kNobody;
  uint32_t barriers = 0;  // That the launch had passed when it was last written.
};

struct Region {
  Span span;
  bool is_written, is_shared, needs_wait = false;
  std::vector<Trace> traces = {};  // Of each unit, if it is written.
  size_t unit_shift = 4;           // Units are as large as all accesses allow, for speed.

  void HalveUnits() {
    traces.resize(2 * traces.size());
    for (size_t i = traces.size(); i-- > 0;) traces[i] = traces[i / 2];
    unit_shift--;
  }

  bool Holds(const char *address, size_t bytes) const {
    return address >= span.data && address + bytes <= span.data + span.bytes;
  }
};

enum State { kRunning, kAtShuffle, kAtBarrier, kDone };

struct Fiber {
  ucontext_t context;
  State state;
  const void *place;  // In the code, where it waits.
  uint32_t offered, distance, received;
  char stack[kStackBytes];
};

// Blocks and threads go backwards, since no order is promised.
class Launch {
 public:
  Launch(const HostKernel &kernel, unsigned blocks, unsigned threads, void **parameters)
      : kernel_(kernel), blocks_(blocks), threads_(threads) {
    std::vector<Span> written, read;
    for (const HostKernel::Buffer &buffer : kernel.buffers) {
      const Span span(*static_cast<KilnAddress *>(*parameters++), buffer.bytes);
      (buffer.is_written ? written : read).push_back(span);
      regions_.push_back({span, buffer.is_written, false, !buffer.is_constant});
      parameters_.push_back(reinterpret_cast<uint64_t>(span.data));
    }
    parameters_.push_back(*static_cast<uint64_t *>(*parameters));
    RequireApart(written, read);
    for (const Span &span : kernel.shared_arrays) regions_.push_back({span, true, true});
  }

  void Run() {
    current = this;
    for (Region &region : regions_) {
      if (region.is_written) region.traces.resize((region.span.bytes >> region.unit_shift) + 1);
    }
    for (block = blocks_; !fault_ && block-- > 0;) {
      for (Region &region : regions_) {
        if (region.is_shared) std::fill(region.traces.begin(), region.traces.end(), Trace{});
      }
      has_waited_.assign(threads_, false);
      if (kernel_.cooperates) {
        RunFibers();
      } else {
        for (thread = threads_; thread-- > 0;) kernel_.entry(parameters_.data());
      }
    }
    if (!has_any_waited_) Fail("no thread waits for earlier kernels");
    if (fault_) throw Violation("in " + kernel_.name + ", " + fault_);
  }

  bool Allows(const char *address, int64_t number, size_t bytes, size_t alignment, Access access) {
    const auto holds = [&](const Region &region) { return region.Holds(address, bytes); };
    const auto region = number == kAnyBuffer ? std::find_if(regions_.begin(), regions_.end(), holds)
                                             : regions_.begin() + number;
    if (region == regions_.end() || !holds(*region)) return Fail("an access is out of bounds");
    if (reinterpret_cast<uintptr_t>(address) & (alignment - 1))
      return Fail("an access is misaligned");
    if (region->needs_wait && !has_waited_[thread])
      return Fail("an access precedes the wait for earlier kernels");
    if (access == kRead)
      Recorded().widest_load = std::max(Recorded().widest_load, std::min(bytes, alignment));
    if (!region->is_written) return access == kRead || Fail("an input is written");
    const size_t offset = address - region->span.data;
    while ((offset | bytes) & ((size_t{1} << region->unit_shift) - 1)) region->HalveUnits();
    Trace *traces = &region->traces[offset >> region->unit_shift];
    for (size_t i = 0; i < bytes >> region->unit_shift; i++)
      Note(traces[i], access, region->is_shared);
    return true;
  }

  Fiber &Wait(State state, const void *place, uint32_t offered = 0, uint32_t distance = 0) {
    Fiber &fiber = Fibers()[thread];
    fiber.state = state;
    fiber.place = place;
    fiber.offered = offered;
    fiber.distance = distance;
    swapcontext(&fiber.context, &scheduler_);
    return fiber;
  }

  void NoteWait() { has_waited_[thread] = has_any_waited_ = true; }

  bool Fail(const char *fault) {
    if (!fault_) fault_ = fault;
    return false;
  }

  static inline Launch *current = nullptr;
  unsigned block = 0, thread = 0;

 private:
  static Fiber *Fibers() {
    static auto *const fibers = new Fiber[kMostThreads];
    return fibers;
  }

  static void FiberMain() {
    current->kernel_.entry(current->parameters_.data());
    Fibers()[current->thread].state = kDone;
  }

  void Note(Trace &trace, Access access, bool is_shared) {
    const uint32_t own = access == kAtomic ? kAtomics : block * threads_ + thread + 1;
    // A barrier also orders a block's own writes to the device's memory.
    if (!is_shared && access == kWrite && trace.writer < kBeforeBarrier) {
      if ((trace.writer - 1) / threads_ == block && trace.barriers < barriers_) trace.writer = own;
      trace.barriers = barriers_;
    }
    if (is_shared && access != kWrite && trace.writer == kNobody)
      Fail("shared memory is read before it is written");
    if ((trace.writer != kNobody && trace.writer != kBeforeBarrier && trace.writer != own) ||
        (access != kRead && trace.reader != kNobody && trace.reader != own)) {
      Fail("two threads race");
    }
    if (access == kRead) {
      trace.reader = trace.reader == kNobody || trace.reader == own ? own : kSeveral;
    } else {
      trace.writer = own;
    }
  }

  // Returns where they all have stopped.
  State Resume(unsigned begin, unsigned end) {
    Fiber *fibers = Fibers();
    for (thread = end; thread-- > begin;) swapcontext(&scheduler_, &fibers[thread].context);
    return CommonState(begin, end);
  }

  State CommonState(unsigned begin, unsigned end) {
    const Fiber &first = Fibers()[begin];
    for (const Fiber *fiber = &first; fiber < Fibers() + end; fiber++) {
      if (fiber->state != first.state || (first.state != kDone && fiber->place != first.place))
        Fail("not all threads reach the same barrier or shuffle");
    }
    return fault_ ? kDone : first.state;
  }

  void RunWarp(unsigned first) {
    Fiber *lanes = Fibers() + first;
    while (Resume(first, first + kWarpThreads) == kAtShuffle) {
      for (unsigned lane = 0; lane < kWarpThreads; lane++) {
        const unsigned source = lane + lanes[lane].distance;
        lanes[lane].received = lanes[source < kWarpThreads ? source : lane].offered;
      }
    }
  }

  void PassBarrier() {
    barriers_++;
    for (Region &region : regions_) {
      if (!region.is_shared) continue;
      for (Trace &trace : region.traces) trace = {trace.writer ? kBeforeBarrier : kNobody, kNobody};
    }
  }

  void RunFibers() {
    for (Fiber *fiber = Fibers(); fiber < Fibers() + threads_; fiber++) {
      getcontext(&fiber->context);
      fiber->context.uc_stack = {fiber->stack, 0, kStackBytes};
      fiber->context.uc_link = &scheduler_;
      makecontext(&fiber->context, FiberMain, 0);
    }
    do {
      PassBarrier();
      for (unsigned end = threads_; end > 0; end -= kWarpThreads) RunWarp(end - kWarpThreads);
    } while (CommonState(0, threads_) == kAtBarrier);
  }

  const HostKernel &kernel_;
  unsigned blocks_, threads_, barriers_ = 0;
  std::vector<uint64_t> parameters_;
  std::vector<Region> regions_;
  std::vector<bool> has_waited_;  // Each thread of the block.
  bool has_any_waited_ = false;
  ucontext_t scheduler_ = {};
  const char *fault_ = nullptr;
};

float Widen(uint16_t bits, bool is_f16) {
  const uint32_t wide = uint32_t{bits} << 16;
  _Float16 half = 0;
  float single = 0;
  memcpy(&half, &bits, sizeof half);
  memcpy(&single, &wide, sizeof single);
  return is_f16 ? static_cast<float>(half) : single;
}

}  // namespace

Work PrepareLaunch(const HostKernel &kernel, unsigned blocks, unsigned threads, void **parameters) {
  Require(blocks > 0 && blocks <= INT32_MAX, "a grid has from 1 to 2^31 - 1 blocks");
  Require(threads > 0 && threads % kWarpThreads == 0 && threads <= kernel.most_threads,
          "a block has whole warps, within the kernel's limit");
  return [launch = Launch(kernel, blocks, threads, parameters)] { Launch(launch).Run(); };
}

std::vector<Span> SpansOf(const HostKernel &kernel, void **parameters,
                          bool HostKernel::Buffer::*property) {
  std::vector<Span> spans;
  for (const HostKernel::Buffer &buffer : kernel.buffers) {
    const KilnAddress address = *static_cast<KilnAddress *>(*parameters++);
    if (buffer.*property) spans.emplace_back(address, buffer.bytes);
  }
  return spans;
}

char *CheckAccess(char *address, int64_t region, size_t bytes, size_t alignment, Access access) {
  if (Launch::current->Allows(address, region, bytes, alignment, access)) return address;
  static std::vector<std::max_align_t> harmless;
  harmless.resize(std::max(harmless.size(), bytes));
  return reinterpret_cast<char *>(harmless.data());
}

uint32_t ThreadInBlock() { return Launch::current->thread; }

uint32_t BlockInGrid() { return Launch::current->block; }

void WaitForEarlierKernels() { Launch::current->NoteWait(); }

void WaitAtBarrier(uint32_t barrier) {
  if (barrier != 0) Launch::current->Fail("only barrier 0 is simulated");
  Launch::current->Wait(kAtBarrier, __builtin_return_address(0));
}

uint32_t ShuffleXor(uint32_t members, uint32_t value, uint32_t mask, uint32_t last_lane) {
  if (members != ~0U || last_lane != kWarpThreads - 1)
    Launch::current->Fail("only shuffles of a whole warp are simulated");
  const uint32_t lane = ThreadInBlock() % kWarpThreads, distance = (lane ^ mask) - lane;
  return Launch::current->Wait(kAtShuffle, __builtin_return_address(0), value, distance).received;
}

uint32_t ShuffleDown(uint32_t members, uint32_t value, uint32_t distance, uint32_t last_lane) {
  if (members != ~0U || last_lane != kWarpThreads - 1)
    Launch::current->Fail("only shuffles of a whole warp are simulated");
  return Launch::current->Wait(kAtShuffle, __builtin_return_address(0), value, distance).received;
}

// The layout is that of the PTX manual's "Matrix Fragments for mma.m16n8k16" and "m16n8k8".
void MultiplyMatrices(uint32_t *registers, uint64_t words, uint64_t is_f16) {
  static float left[16][16], right[16][8];
  const unsigned lane = Launch::current->thread % kWarpThreads, g = lane / 4, t = lane % 4;
  const auto half = [&](uint32_t word, unsigned k) {
    return Widen(static_cast<uint16_t>(word >> 16 * k), is_f16);
  };
  for (unsigned word = 0; word < words; word++) {
    for (unsigned k = 0; k < 2; k++) {
      const unsigned term = 8 * word + 2 * t + k;
      left[g][term] = half(registers[2 * size_t{word}], k);
      left[g + 8][term] = half(registers[2 * word + 1], k);
      right[term][g] = half(registers[2 * words + word], k);
    }
  }
  Launch::current->Wait(kAtShuffle, __builtin_return_address(0));
  float sums[4];
  memcpy(sums, registers + 3 * words, sizeof sums);
  for (unsigned i = 0; i < 4; i++) {
    for (unsigned term = 0; term < 8 * words; term++)
      sums[i] += left[g + i / 2 * 8][term] * right[term][2 * t + i % 2];
  }
  memcpy(registers + 3 * words, sums, sizeof sums);
  Launch::current->Wait(kAtShuffle, __builtin_return_address(0));
}

}  // namespace simulator
