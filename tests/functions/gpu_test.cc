// Several functions on the simulated GPU.
#include <numeric>

#include "tests/cuda/fixture.h"
#include "tests/functions/gpu_batches.h"
#include "tests/functions/gpu_chat.h"
#include "tests/functions/gpu_mapped.h"
#include "tests/functions/gpu_variables.h"

namespace {

using testing::Each;
using testing::ElementsAre;

std::vector<float> CacheOf(const GpuChat &chat) {
  return {chat.shared_cache_data(), chat.shared_cache_data() + chat.shared_cache_count()};
}

void FillBothEnds(GpuChat &chat) {
  std::iota(chat.prefill_arg_rows_data(), chat.prefill_arg_rows_data() + 4, 1.0F);
  chat.decode_arg_rows(0, 1) = 50;
  chat.decode_arg_position() = 3;
  ASSERT_TRUE(chat.prefill_run() && chat.decode_run() && chat.peek_run()) << chat.error_msg();
  EXPECT_EQ(chat.decode_result_total(1), 56);
  EXPECT_EQ(chat.peek_result0(0, 1), 50);
}

TEST_F(CudaTest, EachFunctionIsAGraphOverOneCache) {
  GpuChat chat;
  FillBothEnds(chat);
  EXPECT_THAT(CacheOf(chat), ElementsAre(1, 2, 3, 4, 0, 0, 0, 50));
  EXPECT_EQ(Count("cuMemAlloc"), 1);
  EXPECT_EQ(Count("cuGraphInstantiate"), 3);
  EXPECT_EQ(Count("cuGraphLaunch"), 3);
  kiln_reset(chat.kiln_instance());
  EXPECT_THAT(CacheOf(chat), Each(0));
}

TEST_F(CudaTest, AKeptCacheStaysForEveryFunction) {
  GpuChat chat;
  KilnInstance *instance = chat.kiln_instance();
  ASSERT_EQ(kiln_cuda_keep_arg(instance, 0), KILN_OK);
  const void *home = kiln_cuda_arg_data(instance, 0);
  FillBothEnds(chat);
  EXPECT_THAT(CacheOf(chat), Each(0));
  EXPECT_EQ(kiln_cuda_arg_data(instance, 1), home);

  // The selected function only reads it, but the others have changed it.
  ASSERT_EQ(kiln_cuda_release_arg(instance, 1), KILN_OK);
  EXPECT_THAT(CacheOf(chat), ElementsAre(1, 2, 3, 4, 0, 0, 0, 50));
  ASSERT_EQ(kiln_cuda_keep_arg(instance, 1), KILN_OK);
  kiln_reset(instance);
  ASSERT_TRUE(chat.peek_run());
  EXPECT_EQ(chat.peek_result0(0, 1), 0);
}

TEST_F(CallerTest, TheSelectedFunctionTakesBuffersOnTheDevice) {
  GpuChat chat;
  void *args[] = {Upload({10, 20}), Upload({0, 0, 0, 0, 0, 0, 1, 2})}, *result = Upload({0, 0});
  ASSERT_TRUE(chat.SelectFunction("peek"));
  ASSERT_EQ(kiln_cuda_run(chat.kiln_instance(), static_cast<CUstream_st *>(stream_), args, &result),
            KILN_OK);
  EXPECT_THAT(Download(result, 2), ElementsAre(11, 22));
}

TEST_F(CudaTest, FunctionsShareVariables) {
  GpuVariables model;
  const int start = model.var_param_total();
  model.first_arg0() = 4;
  model.second_arg0() = 50;
  ASSERT_TRUE(model.second_run() && model.apply_run() && model.first_run()) << model.error_msg();
  EXPECT_EQ(model.var_param_total(), start + 2 * 54);
}

TEST_F(CudaTest, BatchesTakeAnyCountAndHaveTheirOwnProfiles) {
  GpuBatches model;
  constexpr size_t kCount = 39;
  std::vector<float> x(3 * kCount), y(2 * kCount);
  for (size_t i = 0; i < kCount; i++) x[3 * i + 1] = static_cast<float>(i);
  const float gain = 1;
  ASSERT_TRUE(model.run_batch(kCount, x.data(), &gain, y.data())) << model.error_msg();
  for (size_t i = 0; i < kCount; i++) EXPECT_EQ(y[2 * i + 1], 4 * i);
  const auto total = [](KilnProfile p) {
    return std::accumulate(p.counters, p.counters + p.counter_count, int64_t{0});
  };
  EXPECT_EQ(total(GpuBatches_batch1_profile(model.kiln_instance())), 0);
  EXPECT_GT(total(GpuBatches_batch8_profile(model.kiln_instance())), 0);
}

TEST_F(CudaTest, WeightsComeFromAFile) {
  const KilnBytes file = kiln_map_weights("tests/functions/gpu_mapped.weights");
  const float x[] = {0, 1, 0}, gain = 2;
  float y[2];
  ASSERT_TRUE(GpuMapped(file).run_batch(1, x, &gain, y));
  EXPECT_THAT(y, ElementsAre(6, 8));
  kiln_unmap_weights(file);
}

}  // namespace
