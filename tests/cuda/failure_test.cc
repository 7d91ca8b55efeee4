// Each call that the runtime makes is made to fail in turn.
#include <set>

#include "tests/cuda/fixture.h"
#include "tests/cuda/network.h"
#include "tests/cuda/profiled_nested.h"
#include "tests/cuda/profiled_network.h"

namespace {

using Init = KilnStatus(KilnInstance *, const KilnOptions *);

class FailureTest : public CudaTest {
 protected:
  // Returns the message, which is empty if nothing failed.
  static std::string Attempt(Init *init, size_t failing_call) {
    Calls().clear();
    simulator::Recorded().failing_call = failing_call;
    KilnInstance instance;
    KilnStatus status = init(&instance, nullptr);
    const bool is_open = status == KILN_OK;
    if (is_open) {
      if (init == ProfiledNested_init) *ProfiledNested_arg0_data(&instance) = 1;
      status = kiln_run(&instance);
    }
    const std::string message = kiln_error_message(&instance, status);
    const size_t calls = Calls().size();
    simulator::Recorded().failing_call = 0;
    EXPECT_EQ(kiln_run(&instance), is_open ? KILN_OK : KILN_DEVICE_ERROR);
    kiln_destroy(&instance);
    Calls().resize(calls);
    return message;
  }

  static void FailEachCall(Init *init) {
    ASSERT_EQ(Attempt(init, 0), "");
    const std::vector<std::string> calls = Calls();
    // The runtime has another algorithm to try, or no more use for the thing.
    const std::set<std::string> harmless = {"cudnnGetConvolutionForwardWorkspaceSize",
                                            "cuGraphDestroy"};
    for (size_t i = 0; i < calls.size(); i++) {
      SCOPED_TRACE("call " + std::to_string(i) + ", " + calls[i]);
      const std::string message = Attempt(init, i + 1);
      if (harmless.count(calls[i])) {
        EXPECT_EQ(message, "");
      } else {
        EXPECT_THAT(message,
                    testing::MatchesRegex(calls[i] + " failed: CU[A-Z]+_[A-Z_]+(: details)?"));
      }
      ASSERT_THAT(simulator::LiveObjects(), testing::IsEmpty());
    }
  }
};

TEST_F(FailureTest, OfAGraphNamesTheCallAndLeaksNothing) { FailEachCall(Network_init); }

TEST_F(FailureTest, OfProfiledLibraryCalls) { FailEachCall(ProfiledNetwork_init); }

TEST_F(FailureTest, OfProfiledControlFlow) { FailEachCall(ProfiledNested_init); }

TEST_F(FailureTest, OfAConstructorIsReportedByRun) {
  simulator::Recorded().failing_call = 1;
  Network network;
  EXPECT_FALSE(network.Run());
  EXPECT_EQ(network.error_msg(), "cuInit failed: CUDA_ERROR_OUT_OF_MEMORY");
  EXPECT_NE(network.arg0_data(), nullptr) << "a caller fills its arguments before it calls Run";
}

}  // namespace
