// The generated calls of models with several functions, from C and from C++.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "tests/functions/batches.h"
#include "tests/functions/chat.h"
#include "tests/functions/counter.h"
#include "tests/functions/decoder.h"
#include "tests/functions/signatures.h"
#include "tests/functions/sized.h"
#include "tests/functions/total.h"
#include "tests/functions/variables.h"

namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<float> Values(const float *data, size_t count) { return {data, data + count}; }

void Converse(Chat &chat) {
  std::iota(chat.prefill_arg_rows_data(), chat.prefill_arg_rows_data() + 4, 1.0F);
  ASSERT_TRUE(chat.prefill_run());
  std::iota(chat.decode_arg_rows_data(), chat.decode_arg_rows_data() + 2, 5.0F);
  chat.decode_arg_position() = 3;
  ASSERT_TRUE(chat.decode_run());
}

TEST(FunctionsTest, UpdateOneCache) {
  Chat chat;
  Converse(chat);
  EXPECT_THAT(Values(chat.shared_cache_data(), 8), ElementsAre(1, 2, 3, 4, 0, 0, 5, 6));
  EXPECT_THAT(Values(chat.decode_result_total_data(), 2), ElementsAre(9, 12));
  EXPECT_THAT(Values(chat.prefill_result_total_data(), 2), ElementsAre(4, 6));
  EXPECT_EQ(chat.prefill_result_cache_data(), chat.decode_arg_cache_data());

  // Its rows are its own, since nothing donates them.
  ASSERT_TRUE(chat.peek_run());
  EXPECT_THAT(Values(chat.peek_result0_data(), 2), ElementsAre(5, 6));

  kiln_reset(chat.kiln_instance());
  EXPECT_THAT(Values(chat.shared_cache_data(), 8), Each(0));
  EXPECT_EQ(chat.decode_arg_rows(0, 1), 6);
}

TEST(FunctionsTest, AllUseTheCallersCache) {
  Chat chat;
  std::vector<float> cache(8, 1);
  chat.set_peek_arg_cache_data(cache.data());
  Converse(chat);
  EXPECT_EQ(chat.decode_result_cache_data(), cache.data());
  kiln_reset(chat.kiln_instance());
  EXPECT_THAT(cache, ElementsAre(1, 2, 3, 4, 1, 1, 5, 6));

  chat.set_shared_cache_data(nullptr);
  EXPECT_FALSE(chat.decode_run());
  EXPECT_FALSE(chat.prefill_run());
  EXPECT_THAT(chat.error_msg(), HasSubstr("no buffer"));
  chat.set_shared_cache_data(cache.data());
  EXPECT_TRUE(chat.prefill_run());
}

TEST(FunctionsTest, NeedOnlyTheirOwnExternalArguments) {
  Chat chat(Chat::AllocMode::RESULTS_PROFILES_AND_TEMPS_ONLY);
  float cache[8] = {0, 0, 0, 0, 0, 0, 1, 2}, rows[2] = {10, 20};
  chat.set_shared_cache_data(cache);
  chat.set_peek_arg_rows_data(rows);
  EXPECT_FALSE(chat.decode_run());
  ASSERT_TRUE(chat.peek_run());
  EXPECT_THAT(Values(chat.peek_result0_data(), 2), ElementsAre(11, 22));
}

TEST(FunctionsTest, UntypedCallsAreAboutTheSelectedOne) {
  Chat chat;
  KilnInstance *instance = chat.kiln_instance();
  EXPECT_EQ(kiln_num_functions(instance), 3);
  EXPECT_STREQ(kiln_function_name(instance, Chat_decode_function), "decode");
  EXPECT_EQ(kiln_function_name(instance, 3), nullptr);
  EXPECT_EQ(chat.num_args(), Chat::kNumArgs);
  EXPECT_EQ(chat.ProgramShape()->parameters_size(), 3);
  EXPECT_FALSE(chat.SelectFunction("other"));
  ASSERT_TRUE(chat.SelectFunction("peek"));
  EXPECT_EQ(chat.LookupArgIndex("cache"), 1);
  EXPECT_EQ(chat.result_data(0), chat.peek_result0_data());
  EXPECT_EQ(chat.ProgramShape()->parameters_size(), 2);
  EXPECT_EQ(kiln_run_function(instance, -1), KILN_NO_SUCH_FUNCTION);
  EXPECT_EQ(kiln_run_batch(instance, 0, 1, nullptr, nullptr), KILN_NO_SUCH_FUNCTION);
  EXPECT_EQ(kiln_function_arg_data(instance, Chat_peek_function, 2), nullptr);
  EXPECT_EQ(kiln_function_result_data(instance, Chat_peek_function, 1), nullptr);
  EXPECT_EQ(kiln_selected_function(instance), Chat_peek_function);
}

TEST(FunctionsTest, TheHeaderKnowsTheirMemory) {
  EXPECT_EQ(kiln_memory_bytes(&Chat_OWN(model), nullptr), Chat_MEMORY_BYTES);
  EXPECT_EQ(kiln_memory_bytes(&Batches_OWN(model), nullptr), Batches_MEMORY_BYTES);
  EXPECT_EQ(kiln_memory_bytes(&Sized_OWN(model), nullptr), Sized_MEMORY_BYTES);
  EXPECT_EQ(kiln_memory_bytes(&Variables_OWN(model), nullptr), Variables_MEMORY_BYTES);
}

// Each step counts twice.
TEST(FunctionsTest, ShareVariables) {
  Variables model;
  const int start = model.var_param_total();
  model.first_arg_feed_step() = 2;
  model.second_arg_feed_step() = 30;
  ASSERT_TRUE(model.first_run() && model.apply_run() && model.second_run());
  EXPECT_EQ(model.var_param_total(), start + 64);
  kiln_reset(model.kiln_instance());
  EXPECT_EQ(model.var_param_total(), start);

  int total = 400;
  model.set_var_param_total_data(&total);
  ASSERT_TRUE(model.second_run() && model.first_run());
  EXPECT_EQ(total, 464);
}

// Compiled alone, each of these readers would have the variable as a constant.
TEST(FunctionsTest, ASignatureSeesWhatAnotherAssigns) {
  Total model;
  std::fill_n(model.add_arg_x_data(), 3, 2.0F);
  ASSERT_TRUE(model.add_run() && model.add_run() && model.get_run());
  EXPECT_THAT(Values(model.get_result_total_data(), 3), ElementsAre(3, 10, -1));
  kiln_reset(model.kiln_instance());
  ASSERT_TRUE(model.get_run());
  EXPECT_THAT(Values(model.get_result_total_data(), 3), ElementsAre(1, 2, 3));
}

TEST(FunctionsTest, AConfigSeesWhatAnotherAssigns) {
  Counter model;
  ASSERT_TRUE(model.get_run());
  const int saved = model.get_result0();
  ASSERT_NE(saved, 0);
  ASSERT_TRUE(model.step_run() && model.step_run() && model.get_run());
  EXPECT_EQ(model.get_result0(), 4 * saved);
}

TEST(FunctionsTest, EachChecksASharedSizeAgainstItsOwnBound) {
  Sized model;
  std::iota(model.full_arg_tokens_data(), model.full_arg_tokens_data() + 8, 1.0F);
  std::fill_n(model.full_arg_mask_data(), 8, 1.0F);
  ASSERT_TRUE(model.brief_run());
  EXPECT_EQ(model.ResultDim(0, 1), 4);
  ASSERT_TRUE(model.SetSize("length", 3));
  EXPECT_FALSE(model.brief_run());
  EXPECT_THAT(model.error_msg(), HasSubstr("past the bound"));
  ASSERT_TRUE(model.fixed_run());
  EXPECT_EQ(model.ResultDim(0, 0), 2);

  kiln_reset(model.kiln_instance());
  ASSERT_TRUE(model.full_run());
  EXPECT_EQ(model.ResultDim(0, 1), 6);
  EXPECT_THAT(Values(model.full_result0_data(), 7), ElementsAre(2, 4, 6, 2, 4, 6, 0));
  ASSERT_TRUE(model.SetArgDim(0, 1, 1) && model.brief_run());
  EXPECT_EQ(model.ResultDim(0, 1), 2);
  EXPECT_FALSE(model.SetSize("length", 9));
}

TEST(FunctionsTest, ShareACacheWhoseLengthVaries) {
  const int64_t tokens[] = {3, 1, 4, 9};
  const auto step = [&](Decoder &model, int past) {
    model.step_arg_input_ids(0, 0) = tokens[past];
    model.step_arg_position_ids(0, 0) = past;
    std::fill_n(model.step_arg_attention_mask_data(), past + 1, 1);
    EXPECT_TRUE(model.SetSize("past_sequence_length", past) && model.step_run());
    EXPECT_EQ(model.ResultDim(1, 2), past + 1);
    return Values(model.step_result_logits_data(), model.step_result_logits_count());
  };
  Decoder singly, together;
  for (int past = 0; past < 3; past++) step(singly, past);
  std::copy_n(tokens, 3, together.prompt_arg_input_ids_data());
  std::iota(together.prompt_arg_position_ids_data(), together.prompt_arg_position_ids_data() + 3,
            0);
  std::fill_n(together.prompt_arg_attention_mask_data(), 3, 1);
  ASSERT_TRUE(together.SetSize("sequence_length", 3) && together.prompt_run());
  EXPECT_THAT(step(together, 3), testing::Pointwise(testing::FloatNear(1e-5), step(singly, 3)));
}

// The second half of the counters has the executions.
int64_t Runs(KilnProfile profile) {
  const int64_t *executions = profile.counters + profile.counter_count / 2;
  return *std::max_element(executions, profile.counters + profile.counter_count);
}

TEST(BatchesTest, AnyCountGetsItsOwnRows) {
  Batches model;
  const float gain = 2;
  for (size_t count = 0; count <= 100; count++) {
    std::vector<float> x(3 * count), y(2 * count + 1, -1), expected;
    std::iota(x.begin(), x.end(), 0.0F);
    for (size_t i = 0; i < count; i++) {
      expected.push_back(gain * (x[3 * i] + 3 * x[3 * i + 1] + 5 * x[3 * i + 2]));
      expected.push_back(gain * (2 * x[3 * i] + 4 * x[3 * i + 1] + 6 * x[3 * i + 2]));
    }
    expected.push_back(-1);
    ASSERT_TRUE(model.run_batch(count, x.data(), &gain, y.data()));
    EXPECT_EQ(y, expected) << count;
  }
}

TEST(BatchesTest, ACountIsCoveredCheaply) {
  KilnInstance model;
  ASSERT_EQ(Batches_init(&model, nullptr), KILN_OK);
  const auto runs_for = [&](size_t count) {
    std::vector<float> x(3 * count), y(2 * count);
    kiln_reset_profile_counters(&model);
    EXPECT_EQ(Batches_run_batch(&model, count, x.data(), x.data(), y.data()), KILN_OK);
    return std::vector{Runs(Batches_batch1_profile(&model)), Runs(Batches_batch8_profile(&model)),
                       Runs(Batches_batch32_profile(&model))};
  };
  EXPECT_THAT(runs_for(1), ElementsAre(1, 0, 0));
  EXPECT_THAT(runs_for(7), ElementsAre(0, 1, 0));
  EXPECT_THAT(runs_for(31), ElementsAre(0, 0, 1));
  EXPECT_THAT(runs_for(75), ElementsAre(3, 1, 2));
  kiln_destroy(&model);
}

TEST(BatchesTest, NeverWriteToABufferOfTheCallers) {
  Batches model;
  const float constant[3] = {1, 2, 3};
  float x[3] = {}, y[2];
  EXPECT_FALSE(model.run_batch(1, nullptr, x, y));
  EXPECT_FALSE(model.run_batch(1, x, x, nullptr));
  model.set_batch1_arg_x_data(constant);
  EXPECT_FALSE(model.run_batch(1, x, x, y));
  EXPECT_THAT(constant, ElementsAre(1, 2, 3));
}

TEST(BatchesTest, EachSignatureHasItsOwnCall) {
  Signatures model;
  const float x[] = {1, 2, 3, 4, 5, 6};
  std::vector<float> y(6), other(6);
  ASSERT_TRUE(model.serve_run_batch(3, x, y.data()));
  EXPECT_EQ(kiln_selected_function(model.kiln_instance()), Signatures_serve_batch1_function);
  ASSERT_TRUE(model.serving_default_run_batch(3, x, other.data()));
  EXPECT_EQ(y, other);
  std::copy_n(x + 2, 2, model.serve_batch1_arg0_data());
  ASSERT_TRUE(model.serve_batch1_run());
  EXPECT_FLOAT_EQ(model.serve_batch1_result0(0, 1), y[3]);
}

}  // namespace
