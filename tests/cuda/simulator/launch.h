// Runs a kernel's threads, and watches them for stray accesses, races and divergence.
#ifndef KILN_TESTS_CUDA_SIMULATOR_LAUNCH_H_
#define KILN_TESTS_CUDA_SIMULATOR_LAUNCH_H_

#include "tests/cuda/simulator/machine.h"

namespace simulator {

struct HostKernel {
  using Entry = void(const uint64_t *parameters);
  struct Buffer {
    size_t bytes;
    bool is_written;
    bool is_constant;  // It may be read before the wait for earlier kernels.
  };

  std::string name;
  Entry *entry = nullptr;
  std::vector<Buffer> buffers;  // One number follows them among the parameters.
  std::vector<Span> shared_arrays;
  unsigned most_threads = 1024;
  bool cooperates = false;  // It has a barrier or a shuffle.
};

Work PrepareLaunch(const HostKernel &kernel, unsigned blocks, unsigned threads, void **parameters);
// The buffers that have the property.
std::vector<Span> SpansOf(const HostKernel &kernel, void **parameters,
                          bool HostKernel::Buffer::*property);

// The rest are for kernels to call.

enum Access : uint64_t { kRead, kWrite, kAtomic };
constexpr int64_t kAnyBuffer = -1;

// The region is one of the buffers, or else of the shared arrays. Returns an address that is safe.
char *CheckAccess(char *address, int64_t region, size_t bytes, size_t alignment, Access access);
uint32_t ThreadInBlock();
uint32_t BlockInGrid();
void WaitForEarlierKernels();
void WaitAtBarrier(uint32_t barrier);
uint32_t ShuffleDown(uint32_t members, uint32_t value, uint32_t distance, uint32_t last_lane);
// An mma of 16 rows by 8 columns. `registers` has 2 * words of the left side, `words` of the right
// and the four sums, which it updates.
void MultiplyMatrices(uint32_t *registers, uint64_t words, uint64_t is_f16);
uint32_t ShuffleXor(uint32_t members, uint32_t value, uint32_t mask, uint32_t last_lane);

}  // namespace simulator

#endif
