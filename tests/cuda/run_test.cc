// Models that tf_library compiled for a GPU, run by the real thunks on the simulator.
#include <random>
#include <thread>

#include "tests/cuda/cache.h"
#include "tests/cuda/cpu_network.h"
#include "tests/cuda/cpu_random.h"
#include "tests/cuda/fixture.h"
#include "tests/cuda/nested.h"
#include "tests/cuda/network.h"
#include "tests/cuda/profiled_network.h"
#include "tests/cuda/random.h"
#include "tests/cuda/tf32_network.h"
#include "tests/cuda/variable.h"

namespace {

using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;
using testing::Not;
using testing::Pointwise;

constexpr float kTolerance = 1e-4;

std::vector<float> Values(size_t count, int seed) {
  std::mt19937 random(seed);
  std::vector<float> values(count);
  for (float &value : values) value = std::uniform_real_distribution<float>(-1, 1)(random);
  return values;
}

template <class Model>
std::vector<float> ResultOf(Model &&model, int seed) {
  for (int i = 0; i < model.num_args(); i++) {
    const std::vector<float> values = Values(model.arg_size(i) / sizeof(float), seed + i);
    std::copy(values.begin(), values.end(), static_cast<float *>(model.arg_data(i)));
  }
  EXPECT_TRUE(model.Run()) << model.error_msg();
  return {model.result0_data(), model.result0_data() + Network_result0_count};
}

TEST_F(CudaTest, GivesTheCpusResultsThroughTheSameClass) {
  Network network;
  for (const int seed : {1, 10}) {
    EXPECT_THAT(ResultOf(network, seed),
                Pointwise(FloatNear(kTolerance), ResultOf(CpuNetwork(), seed)));
  }
}

TEST_F(CudaTest, NvidiasToolsAcceptTheKernelsAndDescriptors) {
  if (!simulator::HasToolkit() || !simulator::HasCudnn()) GTEST_SKIP() << "needs CUDA and cuDNN";
  ResultOf(Network(), 1);
  EXPECT_EQ(simulator::Recorded().assembled_modules, 1);
  EXPECT_GT(simulator::Recorded().real_cudnn_calls, 20);
}

TEST_F(CudaTest, RoundsToTf32OnlyIfAllowed) {
  const std::vector<float> exact = ResultOf(CpuNetwork(), 1), rounded = ResultOf(Tf32Network(), 1);
  EXPECT_THAT(rounded, Not(Pointwise(FloatNear(kTolerance), exact)));
  EXPECT_THAT(rounded, Pointwise(FloatNear(0.1), exact));
}

TEST_F(CudaTest, ARunIsOneGraphBetweenTheCopiesOfItsArgumentsAndResults) {
  Network network;
  EXPECT_EQ(Count("cuMemAlloc"), 1);
  simulator::Recorded() = {};
  ResultOf(network, 1);
  EXPECT_THAT(Calls(), ElementsAre("cuCtxPushCurrent", "cuThreadExchangeStreamCaptureMode",
                                   "cuMemcpyHtoDAsync", "cuGraphLaunch", "cuMemcpyDtoHAsync",
                                   "cuStreamSynchronize", "cuThreadExchangeStreamCaptureMode",
                                   "cuCtxPopCurrent"));
  const size_t bytes =
      sizeof(float) * (Network_arg0_count + Network_arg1_count + Network_arg2_count);
  EXPECT_LT(simulator::Recorded().bytes_from_host, bytes + 2 * 256) << "with the gaps between them";
}

TEST_F(CudaTest, BuffersStayInTheMemoryThatTheCallerGives) {
  std::vector<char> memory(Variable_MEMORY_BYTES);
  const KilnOptions options = {memory.data(), memory.size(), false};
  KilnInstance instance;
  ASSERT_EQ(Variable_init(&instance, &options), KILN_OK);
  EXPECT_EQ(Count("cuMemAllocHost"), 0);
  EXPECT_EQ(kiln_run(&instance), KILN_OK);
  EXPECT_EQ(*Variable_var_x_data(&instance), 42);
  kiln_destroy(&instance);
}

TEST_F(CudaTest, KernelsOverlapWhereTheGpuAndItsDriverCan) {
  for (const auto &[capability, version] : {std::pair(9, 12030), {9, 12020}, {8, 13000}}) {
    simulator::Recorded() = {};
    simulator::Recorded().compute_capability = capability;
    simulator::Recorded().driver_version = version;
    Cache cache;
    cache.arg1(0, 1) = 5;
    ASSERT_TRUE(cache.Run() && cache.Run()) << cache.error_msg();
    EXPECT_EQ(cache.result0(1), 5);
    EXPECT_EQ(Count("cuLaunchKernelEx") > 0, version == 12030);
  }
}

TEST_F(CudaTest, OnlyControlFlowThatDependsOnDataReadsBack) {
  Nested nested;
  nested.arg0() = 3;
  nested.arg1() = 30;
  ASSERT_TRUE(nested.Run()) << nested.error_msg();
  EXPECT_EQ(nested.result0(), (30 * 2 + 4) * 2 + 4 + 4);
  const int conditions = 4, branches = 3, results = 1;
  EXPECT_EQ(Count("cuMemcpyDtoHAsync"), conditions + branches + results);
  EXPECT_EQ(Count("cuGraphLaunch"), 0);
  EXPECT_EQ(Count("cuEventRecord"), 0);
  EXPECT_EQ(Count("cublasCreate") + Count("cudnnCreate"), 0);
}

TEST_F(CudaTest, VariablesComeBackAndMayBeChanged) {
  Variable model;
  *model.var_x_data() = 23;
  ASSERT_TRUE(model.Run());
  EXPECT_EQ(*model.var_x_data(), 65);
  ASSERT_TRUE(model.Run());
  EXPECT_EQ(*model.var_x_data(), 107);
  *model.var_x_data() = 0;
  ASSERT_TRUE(model.Run());
  EXPECT_EQ(*model.var_x_data(), 42);
  kiln_reset(model.kiln_instance());
  EXPECT_EQ(*model.var_x_data(), 0);
}

TEST_F(CudaTest, StateStaysOnTheDeviceUntilItIsReset) {
  KilnInstance cpu, gpu;
  ASSERT_EQ(CpuRandom_init(&cpu, nullptr), KILN_OK);
  ASSERT_EQ(Random_init(&gpu, nullptr), KILN_OK);
  const auto next = [](KilnInstance *instance) {
    EXPECT_EQ(kiln_run(instance), KILN_OK);
    return std::string(static_cast<char *>(kiln_result_data(instance, 0)),
                       kiln_result(instance, 0)->bytes);
  };
  const std::string first = next(&cpu), second = next(&cpu);
  ASSERT_NE(first, second);
  EXPECT_EQ(next(&gpu), first);
  EXPECT_EQ(next(&gpu), second);
  kiln_reset(&gpu);
  EXPECT_EQ(next(&gpu), first);
  kiln_destroy(&cpu);
  kiln_destroy(&gpu);
}

TEST_F(CudaTest, ADonatedFeedHoldsItsResult) {
  Cache cache;
  for (int position : {2, 0}) {
    cache.arg1(0, 1) = 5.0F + position;
    cache.arg2() = position;
    ASSERT_TRUE(cache.Run());
  }
  EXPECT_THAT(std::vector<float>(cache.arg0_data(), cache.arg0_data() + 8),
              ElementsAre(0, 5, 0, 0, 0, 7, 0, 0));
  EXPECT_EQ(cache.result0(1), 7) << "the total is of the rows before the update";
}

TEST_F(CudaTest, AKeptFeedIsNotCopiedUntilItIsReleased) {
  Cache cache;
  cache.arg0(3, 1) = 1;
  ASSERT_EQ(kiln_cuda_keep_arg(cache.kiln_instance(), 0), KILN_OK);
  cache.arg0(3, 1) = 100;
  for (int position : {2, 0}) {
    simulator::Recorded() = {};
    cache.arg1(0, 1) = 5.0F + position;
    cache.arg2() = position;
    ASSERT_TRUE(cache.Run());
    EXPECT_EQ(simulator::Recorded().bytes_to_host, sizeof(float) * Cache_result0_count);
  }
  EXPECT_EQ(cache.result0(1), 8);
  EXPECT_EQ(cache.arg0(2, 1), 0);
  ASSERT_EQ(kiln_cuda_release_arg(cache.kiln_instance(), 0), KILN_OK);
  EXPECT_THAT(std::vector<float>(cache.arg0_data(), cache.arg0_data() + 8),
              ElementsAre(0, 5, 0, 0, 0, 7, 0, 1));
  cache.arg0(3, 1) = 100;
  ASSERT_EQ(kiln_cuda_release_arg(cache.kiln_instance(), 0), KILN_OK) << "and it copies nothing";
  ASSERT_TRUE(cache.Run());
  EXPECT_EQ(cache.result0(1), 112);
  EXPECT_EQ(kiln_cuda_keep_arg(cache.kiln_instance(), 3), KILN_NO_SUCH_ARGUMENT);
  cache.set_arg0_data(nullptr);
  EXPECT_EQ(kiln_cuda_keep_arg(cache.kiln_instance(), 0), KILN_BAD_BUFFER);
}

TEST_F(CudaTest, AKeptVariableIsResetOnTheDevice) {
  Variable model;
  *model.var_x_data() = 1;
  ASSERT_EQ(kiln_cuda_keep_arg(model.kiln_instance(), 0), KILN_OK);
  ASSERT_TRUE(model.Run());
  simulator::Recorded().failing_call = Calls().size() + 3;  // The next run mends that.
  kiln_reset(model.kiln_instance());
  ASSERT_TRUE(model.Run() && model.Run());
  ASSERT_EQ(kiln_cuda_release_arg(model.kiln_instance(), 0), KILN_OK);
  EXPECT_EQ(*model.var_x_data(), 84);
}

// Each run adds 42 to the model's one variable.
class StreamTest : public CallerTest {
 protected:
  static KilnStatus RunAtHome(KilnInstance *instance, KilnHandle stream) {
    void *args[3], *results[3];
    for (int i = 0; i < 3; i++) {
      args[i] = kiln_cuda_arg_data(instance, i);
      results[i] = kiln_cuda_result_data(instance, i);
    }
    return kiln_cuda_run(instance, static_cast<CUstream_st *>(stream), args, results);
  }

  float Value() { return Download(kiln_cuda_arg_data(instance_, 0), 1)[0]; }

  // Ends the capture, and launches its graph that many times.
  void Replay(int count) {
    KilnHandle graph = nullptr, executable = nullptr;
    api_.cuStreamEndCapture(stream_, &graph);
    api_.cuGraphInstantiate(&executable, graph, 0);
    while (count-- > 0) api_.cuGraphLaunch(executable, stream_);
    api_.cuStreamSynchronize(stream_);
    api_.cuGraphExecDestroy(executable);
    api_.cuGraphDestroy(graph);
  }

  Variable model_;
  KilnInstance *instance_ = model_.kiln_instance();
};

TEST_F(StreamTest, ARunAtTheHomesCopiesNothing) {
  ASSERT_EQ(RunAtHome(instance_, stream_), KILN_OK);
  Calls().clear();
  ASSERT_EQ(RunAtHome(instance_, stream_), KILN_OK);
  EXPECT_THAT(Calls(),
              ElementsAre("cuCtxPushCurrent", "cuThreadExchangeStreamCaptureMode",
                          "cuStreamIsCapturing", "cuStreamWaitEvent", "cuGraphLaunch",
                          "cuEventRecord", "cuThreadExchangeStreamCaptureMode", "cuCtxPopCurrent"));
  EXPECT_EQ(Value(), 84);
}

TEST_F(StreamTest, AnotherBuffersHomeIsRefused) {
  Cache cache;
  KilnInstance *instance = cache.kiln_instance();
  EXPECT_EQ(kiln_cuda_result_data(instance, 1), kiln_cuda_arg_data(instance, 0)) << "its donor's";
  EXPECT_EQ(kiln_cuda_result_data(instance, 2), nullptr);
  void *home = kiln_cuda_arg_data(instance, 0), *homes[] = {home, home, home};
  const KilnStatus status = kiln_cuda_run(instance, nullptr, homes, homes);
  EXPECT_THAT(kiln_error_message(instance, status), HasSubstr("not its own home"));
}

TEST_F(StreamTest, RunsStayInOrderAcrossStreamsAndThreads) {
  for (int thread = 0; thread < 2; thread++) {
    std::thread([&] {
      EXPECT_EQ(RunAtHome(instance_, simulator::kPerThreadStream), KILN_OK);
    }).join();
  }
  ASSERT_EQ(RunAtHome(instance_, nullptr), KILN_OK);
  ASSERT_EQ(RunAtHome(instance_, stream_), KILN_OK);
  EXPECT_EQ(Value(), 4 * 42);
  ASSERT_EQ(RunAtHome(instance_, nullptr), KILN_OK);
  kiln_reset(instance_);
  ASSERT_EQ(RunAtHome(instance_, stream_), KILN_OK);
  EXPECT_EQ(Value(), 42);
  EXPECT_EQ(RunAtHome(instance_, nullptr), KILN_OK) << "and destroying the instance waits for it";
}

TEST_F(StreamTest, AFailedRunIsStillWaitedFor) {
  for (size_t call = 1; call <= 8; call++) {
    Variable model;
    ASSERT_EQ(RunAtHome(model.kiln_instance(), stream_), KILN_OK);
    simulator::Recorded().failing_call = Calls().size() + call;
    std::thread([&] {
      EXPECT_EQ(RunAtHome(model.kiln_instance(), nullptr), KILN_DEVICE_ERROR);
    }).join();
  }
}

TEST_F(StreamTest, ACaptureOnThisThreadOrAnotherSurvivesAnInstancesWholeLife) {
  api_.cuStreamBeginCapture(stream_, kGlobalCapture);
  const auto live = [&] {
    Network network;
    EXPECT_EQ(RunAtHome(network.kiln_instance(), simulator::kPerThreadStream), KILN_OK);
    EXPECT_TRUE(network.Run()) << network.error_msg();
  };
  std::thread(live).join();
  live();
  EXPECT_EQ(Count("cublasCreate") + Count("cudnnCreate"), 2) << "handles are used again";
  int mode = kGlobalCapture;
  api_.cuThreadExchangeStreamCaptureMode(&mode);
  EXPECT_EQ(mode, kGlobalCapture);
  Replay(0);
}

TEST_F(StreamTest, LiveInstancesShareNoHandle) {
  const Network first, second;
  EXPECT_EQ(Count("cublasCreate") + Count("cudnnCreate"), 4);
}

TEST_F(StreamTest, ARunJoinsTheCaptureOfItsStream) {
  Network network;
  Nested nested;
  void *args[] = {Upload(Values(Network_arg0_count, 1)), Upload(Values(Network_arg1_count, 2)),
                  Upload(Values(Network_arg2_count, 3))};
  void *results[] = {Upload(Values(Network_result0_count, 0)), Upload({0, 0})};
  api_.cuStreamBeginCapture(stream_, kGlobalCapture);
  EXPECT_EQ(RunAtHome(instance_, stream_), KILN_OK);
  const KilnStatus status = RunAtHome(nested.kiln_instance(), stream_);
  EXPECT_THAT(kiln_error_message(nested.kiln_instance(), status), HasSubstr("being captured"));
  EXPECT_EQ(
      kiln_cuda_run(network.kiln_instance(), static_cast<CUstream_st *>(stream_), args, results),
      KILN_OK);
  Replay(3);
  EXPECT_EQ(Value(), 3 * 42);
  EXPECT_THAT(Download(results[0], Network_result0_count),
              Pointwise(FloatNear(kTolerance), ResultOf(CpuNetwork(), 1)));
}

TEST_F(CallerTest, RunsOnTheCallersBuffersAndStreamWithoutWaiting) {
  const std::vector<float> expected = ResultOf(CpuNetwork(), 1);
  for (const auto init : {Network_init, ProfiledNetwork_init}) {
    KilnInstance instance;
    ASSERT_EQ(init(&instance, nullptr), KILN_OK);
    void *args[] = {Upload(Values(Network_arg0_count, 1)), Upload(Values(Network_arg1_count, 2)),
                    Upload(Values(Network_arg2_count, 3))};
    for (int run = 0; run < 2; run++) {
      void *results[] = {Upload(Values(Network_result0_count, 0)), Upload({0, 0})};
      simulator::Recorded() = {};
      ASSERT_EQ(kiln_cuda_run(&instance, static_cast<CUstream_st *>(stream_), args, results),
                KILN_OK);
      EXPECT_EQ(simulator::Recorded().bytes_from_host, 0U);
      EXPECT_EQ(Count("cuStreamSynchronize"), init == ProfiledNetwork_init);
      EXPECT_THAT(Download(results[0], expected.size()),
                  Pointwise(FloatNear(kTolerance), expected));
    }
    EXPECT_EQ(kiln_run(&instance), KILN_OK);
    EXPECT_EQ(kiln_cuda_run(&instance, nullptr, args, nullptr), KILN_BAD_BUFFER);
    kiln_destroy(&instance);
    EXPECT_EQ(kiln_cuda_run(&instance, nullptr, args, args), KILN_NOT_INITIALIZED);
  }
}

TEST_F(CudaTest, AModelForTheCpuTakesNoStream) {
  KilnInstance instance;
  ASSERT_EQ(CpuNetwork_init(&instance, nullptr), KILN_OK);
  const KilnStatus status = kiln_cuda_run(&instance, nullptr, nullptr, nullptr);
  EXPECT_THAT(kiln_error_message(&instance, status), HasSubstr("--device=cuda"));
  EXPECT_EQ(kiln_cuda_keep_arg(&instance, 0), KILN_DEVICE_ERROR);
  EXPECT_EQ(kiln_cuda_arg_data(&instance, 0), nullptr);
  kiln_destroy(&instance);
}

}  // namespace
