// The other tests trust the simulator to catch these faults.
#include <sstream>
#include <utility>

#include "runtime/cuda/program.h"
#include "tests/cuda/fixture.h"

namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const char kWait[] = "call void asm sideeffect \"griddepcontrol.wait;\", \"\"()\n";

class SimulatorTest : public CallerTest {
 protected:
  // Runs 64 threads. %x has 64 floats to read, and %y and @shared 64 to write.
  std::vector<std::string> ViolationsOf(const std::string &body, const char *ptx_body = "ret;",
                                        const std::string &start = kWait) {
    std::istringstream ir(R"(
      @shared = internal addrspace(3) global [64 x float] undef
      define ptx_kernel void @kernel(ptr readonly dereferenceable(256) %x, ptr dereferenceable(256) %y, i64 %unused) {
      entry:
        %i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
        %neighbour = xor i32 %i, 1
        %own_y = getelementptr float, ptr %y, i32 %i
        %own_shared = getelementptr float, ptr addrspace(3) @shared, i32 %i
        %other_shared = getelementptr float, ptr addrspace(3) @shared, i32 %neighbour
        %number = sitofp i32 %i to float
        )" + start + body +
                          "\n ret void }");
    std::string ptx = std::string(".version 7.0\n.target sm_75\n.address_size 64\n") +
                      ".visible .entry kernel() {" + ptx_body + "}\n";
    for (std::string line; getline(ir, line);) ptx += KILN_PTX_IR_PREFIX + line + "\n";
    int options[] = {KILN_CU_JIT_ERROR_LOG_BUFFER, KILN_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {options, nullptr}, *unused = nullptr, *x = Upload(std::vector<float>(80));
    y_ = Upload(std::vector<float>(80));
    void *parameters[] = {&x, &y_, &unused};
    KilnHandle module = nullptr, kernel = nullptr;
    if (api_.cuModuleLoadDataEx(&module, ptx.c_str(), 2, options, values) == 0) {
      api_.cuModuleGetFunction(&kernel, module, "kernel");
      api_.cuLaunchKernel(kernel, 1, 1, 1, 64, 1, 1, 0, stream_, parameters, nullptr);
      api_.cuStreamSynchronize(stream_);
      api_.cuModuleUnload(module);
    }
    return std::exchange(simulator::Recorded().violations, {});
  }

  void *y_ = nullptr;
};

const char kBarrier[] = "call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)\n";
const char kShare[] = "store float %number, ptr addrspace(3) %own_shared\n";
const char kTake[] =
    "%v = load float, ptr addrspace(3) %other_shared\n store float %v, ptr %own_y\n";

TEST_F(SimulatorTest, ABarrierOrdersSharedMemory) {
  EXPECT_THAT(ViolationsOf(std::string(kShare) + kBarrier + kTake), IsEmpty());
  EXPECT_THAT(Download(y_, 4), ElementsAre(1, 0, 3, 2));
  EXPECT_THAT(ViolationsOf(std::string(kShare) + kTake),
              ElementsAre(HasSubstr("before it is written")));
  EXPECT_THAT(ViolationsOf(std::string(kShare) + kBarrier + kTake + kShare),
              ElementsAre(HasSubstr("race")));
}

TEST_F(SimulatorTest, AShuffleStaysInItsWarp) {
  EXPECT_THAT(
      ViolationsOf(R"(%j = call i32 @llvm.nvvm.shfl.sync.down.i32(i32 -1, i32 %i, i32 2, i32 31)
                              %v = sitofp i32 %j to float
                              store float %v, ptr %own_y)"),
      IsEmpty());
  const std::vector<float> y = Download(y_, 33);
  EXPECT_THAT(std::vector<float>(y.begin() + 28, y.end()), ElementsAre(30, 31, 30, 31, 34));
}

TEST_F(SimulatorTest, CatchesFaultyKernels) {
  const std::pair<std::string, const char *> faults[] = {
      {"%p = getelementptr float, ptr %own_y, i32 1\n store float 0.0, ptr %p", "out of bounds"},
      {"%p = getelementptr i8, ptr %x, i32 2\n %v = load float, ptr %p", "misaligned"},
      {"%p = getelementptr float, ptr %x, i32 2\n %v = load <4 x float>, ptr %p, align 16",
       "misaligned"},
      {"store float 0.0, ptr %x", "an input is written"},
      {"store float %number, ptr %y", "race"},
      {std::string("%c = icmp eq i32 %i, 40\n br i1 %c, label %end, label %wait\n wait:\n") +
           kBarrier + "br label %end\n end:",
       "not all threads"},
  };
  for (const auto &[body, message] : faults) {
    EXPECT_THAT(ViolationsOf(body), ElementsAre(HasSubstr(message))) << body;
  }
  EXPECT_THAT(ViolationsOf("%v = atomicrmw fadd ptr %y, float 1.0 monotonic"), IsEmpty());
  EXPECT_THAT(Download(y_, 1), ElementsAre(64));
}

TEST_F(SimulatorTest, OnlyConstantsMayBeReadBeforeTheWaitForEarlierKernels) {
  EXPECT_THAT(ViolationsOf(kWait, "ret;", "%v = load float, ptr %x\n"), IsEmpty());
  EXPECT_THAT(ViolationsOf(kWait, "ret;", "%v = load float, ptr %y\n"),
              ElementsAre(HasSubstr("precedes the wait")));
  EXPECT_THAT(ViolationsOf("", "ret;", ""), ElementsAre(HasSubstr("no thread waits")));
}

TEST_F(SimulatorTest, CatchesBadPtx) {
  if (!simulator::HasToolkit()) GTEST_SKIP() << "needs the CUDA Toolkit";
  EXPECT_THAT(ViolationsOf("", "nonsense;"), ElementsAre(HasSubstr("ptxas")));
}

}  // namespace
