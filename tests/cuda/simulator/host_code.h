// A module's kernels, compiled for the host from their LLVM IR. Their accesses to memory and their
// uses of the GPU's intrinsics become calls to the functions of launch.h.
#ifndef KILN_TESTS_CUDA_SIMULATOR_HOST_CODE_H_
#define KILN_TESTS_CUDA_SIMULATOR_HOST_CODE_H_

#include <llvm-c/LLJIT.h>

#include <list>
#include <map>

#include "tests/cuda/simulator/launch.h"

namespace simulator {

class HostCode {
 public:
  explicit HostCode(const char *ptx);

  const HostKernel &Kernel(const std::string &name) const;

 private:
  void Translate(LLVMModuleRef module);

  std::map<std::string, HostKernel> kernels_;
  std::list<std::vector<std::max_align_t>> shared_arrays_;
  std::shared_ptr<LLVMOrcOpaqueLLJIT> jit_;
};

}  // namespace simulator

#endif
