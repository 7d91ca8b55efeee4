// The parts of NVIDIA's software that work without a GPU.
#ifndef KILN_TESTS_CUDA_SIMULATOR_TOOLKIT_H_
#define KILN_TESTS_CUDA_SIMULATOR_TOOLKIT_H_

#include "tests/cuda/simulator/machine.h"

namespace simulator {

// It is a violation if ptxas refuses the PTX, or warns about it.
void Assemble(const char *ptx);

// cuDNN's functions for descriptors, or null.
const KilnCudaApi *RealCudnn();

}  // namespace simulator

#endif
