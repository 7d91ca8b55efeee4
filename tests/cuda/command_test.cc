// The command line, with --device=cuda.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/cli/npy_file.h"
#include "tests/cli/scratch.h"
#include "tests/cuda/simulator/simulator.h"

extern "C" {
#include "runtime/cuda/api.h"
}

namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class CudaCommandTest : public testing::Test, protected Scratch {
 protected:
  CudaCommandTest() {
    Write("sine.hlo",
          "HloModule m\nENTRY e {\n x = f64[9] parameter(0)\n ROOT y = f64[9] sine(x)\n}");
  }

  Outcome Compile(const std::string &flags) const {
    return Scratch::Run("kiln compile --cpp_class=M " + flags);
  }

  const std::string network_ = " --graph=\"$ROOT/tests/cuda/network.hlo\" ";
};

TEST_F(CudaCommandTest, RefusesBadFlagsAndWritesNothing) {
  const std::pair<const char *, const char *> cases[] = {
      {"--device=gpu", "cpu or cuda"},
      {"--cuda_arch=sm_90", "need --device=cuda"},
      {"--cuda_tf32", "need --device=cuda"},
      {"--device=cuda --cuda_arch=sm_75 --compute_type=bf16", "sm_80 or later"},
      {"--device=cuda --cuda_arch=sm_50", "sm_75, sm_80"},
      {"--device=cuda --target_triple=arm64-apple-macos", "64-bit GNU/Linux"},
      {"--device=cuda --cuda_libdevice=absent.bc", "absent.bc"},
      {"--device=cuda --cuda_libdevice=none", "libdevice.10.bc, which was not found"},
      {"--device=cuda --cuda_libdevice=sine.hlo", "not libdevice"},
  };
  for (const auto &[flags, message] : cases) {
    const Outcome outcome = Compile(std::string("--graph=sine.hlo ") + flags);
    EXPECT_EQ(outcome.status, 1) << flags;
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_THAT(Files(), testing::ElementsAre("sine.hlo"));
  }
}

TEST_F(CudaCommandTest, PtxasAssemblesExactArithmeticForEveryArchitecture) {
  if (!simulator::HasToolkit()) GTEST_SKIP() << "needs the CUDA Toolkit";
  for (const std::string arch : {"sm_75", "sm_80", "sm_86", "sm_87", "sm_89", "sm_90", "sm_100",
                                 "sm_103", "sm_110", "sm_120", "sm_121"}) {
    const Outcome outcome =
        Compile(network_ + "--device=cuda --xla_dump_to=. --cuda_arch=" + arch +
                " && \"${CUDA_HOME:-/usr/local/cuda}/bin/ptxas\" module.ptx -arch=" + arch);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(Read("module.ptx"), HasSubstr(".target " + arch));
    EXPECT_THAT(Read("module.ptx"),
                Not(ContainsRegex("approx|\\.full|\\.ftz|(add|sub|mul)\\.f32")));
  }
}

TEST_F(CudaCommandTest, CompilesForAnotherHost) {
  const Outcome outcome = Compile(network_ + "--device=cuda --target_triple=aarch64-linux-gnu");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

// NVIDIA's stub has all of the driver's symbols, so the run gets as far as calling one.
TEST_F(CudaCommandTest, NamesTheCallThatFailsWithoutADriverOrADevice) {
  if (!simulator::HasToolkit()) GTEST_SKIP() << "needs the CUDA Toolkit";
  const std::string profile = "kiln profile --device=cuda" + network_;
  Outcome outcome = Scratch::Run("CUDA_VISIBLE_DEVICES= " + profile);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, ContainsRegex("dlopen failed: libcuda.so.1|cuInit failed: CUDA_ERROR"));
  outcome = Scratch::Run(
      "ln -s \"${CUDA_HOME:-/usr/local/cuda}/lib64/stubs/libcuda.so\" libcuda.so.1 && "
      "LD_LIBRARY_PATH=. " +
      profile);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("cuInit failed: "));
}

// The libraries here have CUDA 12.0's symbols, and the run gets as far as creating cuBLAS's handle.
TEST_F(CudaCommandTest, LoadsCuda12) {
#define DEFINE(result, name, suffix, parameters) "int " #name #suffix "() { return STATUS; }\n"
  Write("driver.c", KILN_DRIVER_FUNCTIONS(DEFINE));
  Write("cublas.c", KILN_CUBLAS_FUNCTIONS(DEFINE));
#undef DEFINE
  Write("dot.hlo", R"(HloModule m
      ENTRY e {
        x = f64[64,64] parameter(0)
        ROOT y = f64[64,64] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}
      })");
  const Outcome outcome = Scratch::Run(R"sh(
      sed -i '/cuEventElapsedTime_v2/d; /cuDriverGetVersion/s/() {/(int *v) { *v = 12000;/' driver.c
      sed -i '/cublasGetStatusName/c char *cublasGetStatusName() { return "twelve"; }' cublas.c
      cc -shared -fPIC -DSTATUS=0 driver.c -o libcuda.so.1
      cc -shared -fPIC -DSTATUS=1 cublas.c -o libcublas.so.12
      LD_LIBRARY_PATH=. kiln profile --device=cuda --graph=dot.hlo)sh");
  EXPECT_THAT(outcome.err, HasSubstr("cublasCreate failed: twelve"));
}

// In bf16, 1 + 2^-9 is 1.
TEST_F(CudaCommandTest, ComparesWithF32AndObeysStableHlosPrecision) {
  Write("x.npy", Npy("(2, 2)", std::vector<float>(4, 1 + 0x1p-9F)));
  const char *const requests[][2] = {
      {"", "error 0.195%, greatest difference 0.00586"},
      {", precision = [DEFAULT, DEFAULT]", "error 0.195%"},
      {", precision = [DEFAULT, HIGHEST]", "error 0%"},
      {" {precision_config = [#stablehlo<precision HIGH>, #stablehlo<precision HIGH>]}",
       "error 0%"},
      {", algorithm = <lhs_precision_type = f32, rhs_precision_type = f32>", "error 0%"}};
  for (const auto &[request, finding] : requests) {
    Write("m.mlir", std::string(R"(func.func @main(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
      %w = stablehlo.constant dense<[[1.0, 2.0], [2.0, 1.0]]> : tensor<2x2xf32>
      %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0])") +
                        request + R"(
          : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
      return %y : tensor<2x2xf32>
    })");
    const Outcome outcome = Scratch::Run(
        "\"$ROOT/tests/cuda/simulator/simulated_kiln\" run --graph=m.mlir --device=cuda "
        "--xla_embed_ir_in_executable --compute_type=bf16 --compare x.npy");
    EXPECT_THAT(outcome.out, HasSubstr(finding)) << request << outcome.err;
  }
}

TEST_F(CudaCommandTest, ProfilesAsOnACpu) {
  const Outcome outcome = Scratch::Run(
      "\"$ROOT/tests/cuda/simulator/simulated_kiln\" profile --runs=5 "
      "--device=cuda --xla_embed_ir_in_executable" +
      network_);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, ContainsRegex("Execution profile for body.*15 executions"));
  EXPECT_THAT(outcome.out, HasSubstr("batch-norm-training"));
}

}  // namespace
