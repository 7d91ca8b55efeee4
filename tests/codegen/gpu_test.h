// What the tests of a GPU's own kernels share.
#ifndef KILN_TESTS_CODEGEN_GPU_TEST_H_
#define KILN_TESTS_CODEGEN_GPU_TEST_H_

#include "tests/codegen/harness.h"
#include "tests/cuda/simulator/simulator.h"

using Sizes = std::vector<int64_t>;

class GpuTest : public CodegenTest {
 protected:
  void SetUp() override {
    if (!simulator::HasToolkit()) GTEST_SKIP() << "needs the CUDA Toolkit";
  }

  // Integers are drawn from the same range, so they repeat.
  void CheckOnGpu(const std::string &text, double tolerance = 0, double low = -2, double high = 2) {
    const GpuKind own = checks_++ % 3 == 2 ? kWideGpu : kGpu;
    CheckWith(text, RandomArguments(Parse(text)->entry, low, high),
              prefers_libraries_ ? kLibraryGpu : own, tolerance);
  }

  int checks_ = 0;
  bool prefers_libraries_ = false;
};

inline std::string Reducer(const std::string &type, const std::string &root) {
  return Cat("f {\n x = ", type, "[] parameter(0)\n y = ", type, "[] parameter(1)\n", root,
             "\n}\n");
}

inline std::string Combiner(const std::string &type, const std::string &opcode) {
  return Reducer(type, Cat("ROOT r = ", type, "[] ", opcode, "(x, y)"));
}

#endif
