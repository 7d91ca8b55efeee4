// A GPU on the host. Linking it replaces the driver, cuBLAS and cuDNN behind the runtime's table of
// functions. It runs the LLVM IR that --xla_embed_ir_in_executable puts beside the PTX.
//
// It refuses whatever NVIDIA's manuals forbid or leave undefined. Queued work waits until something
// synchronises, and device addresses mean nothing to the host, so a missing wait or copy shows.
#ifndef KILN_TESTS_CUDA_SIMULATOR_SIMULATOR_H_
#define KILN_TESTS_CUDA_SIMULATOR_SIMULATOR_H_

#include <string>
#include <vector>

namespace simulator {

// Each piece of queued work but an event takes this long.
constexpr double kMillisecondsOfWork = 0.001;

inline void *const kPerThreadStream = reinterpret_cast<void *>(2);  // CU_STREAM_PER_THREAD

struct Record {
  std::vector<std::string> calls;
  std::vector<std::string> violations;  // Each also fails its call, and goes to standard error.
  size_t failing_call = 0;              // If not 0, the call that makes `calls` this long fails.
  int driver_version = 13000, compute_capability = 9;
  size_t bytes_from_host = 0, bytes_to_host = 0;
  size_t widest_load = 0;         // By a kernel, in bytes. It is no wider than its alignment.
  size_t quick_exponentials = 0;  // By the GPU's own instruction.
  int assembled_modules = 0;      // By ptxas.
  int real_cudnn_calls = 0;       // Descriptors go to NVIDIA's cuDNN too.
};

// Tests may reset it at any time.
Record &Recorded();
// The kind of each thing that has been created and not released.
std::vector<std::string> LiveObjects();

// Without them, the simulator leaves those checks out.
bool HasToolkit();
bool HasCudnn();

}  // namespace simulator

#endif
