// StableHLO through tf_library and the commands.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/cli/npy_file.h"
#include "tests/cli/scratch.h"
#include "tests/stablehlo/cache.h"

namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(DonationTest, TheResultTakesOverTheArgumentsBuffer) {
  Cache cache;
  EXPECT_EQ(cache.result_state_rows_data(), cache.arg_state_rows_data());
  for (int step = 0; step < 3; ++step) {
    cache.arg_position() = step;
    cache.arg1(0, 0) = step + 1;
    ASSERT_TRUE(cache.Run());
  }
  EXPECT_EQ(cache.result_total(0), 1 + 2);  // From before the last update.
  EXPECT_EQ(cache.arg_state_rows(2, 0), 3);
  EXPECT_EQ(cache.arg_data(1), cache.arg1_data());  // An argument called "data" hides nothing.
}

TEST(DonationTest, FollowsTheCallersBuffer) {
  Cache cache;
  float rows[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  cache.set_arg_state_rows_data(rows);
  cache.arg_position() = 1;
  ASSERT_TRUE(cache.Run());
  EXPECT_EQ(cache.result_state_rows_data(), rows);
  EXPECT_THAT(rows, ElementsAre(1, 2, 0, 0, 5, 6, 7, 8));
  EXPECT_EQ(cache.result_total(1), 20);
}

TEST(CommandsTest, ShowNamesAndSourceLines) {
  const Scratch scratch;
  EXPECT_THAT(scratch.Run("kiln inspect $ROOT/tests/stablehlo/cache.mlir").out,
              HasSubstr("state_rows"));
  EXPECT_THAT(scratch.Run("kiln profile --runs=1 --graph=$ROOT/tests/stablehlo/cache.mlir").out,
              HasSubstr("from jit(remember)/reduce_sum at model.py:12"));
}

TEST(CommandsTest, ReadTextAsEditorsSaveIt) {
  const Scratch scratch;
  const Outcome outcome = scratch.Run(
      R"((printf '\357\273\277'; sed 's/$/\r/; s/^  /\t/' $ROOT/tests/stablehlo/cache.mlir) > saved.mlir &&
         tfcompile --graph=saved.mlir --cpp_class=A --out_function_object=saved.o &&
         tfcompile --graph=$ROOT/tests/stablehlo/cache.mlir --cpp_class=A && cmp saved.o out_model.o)");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

// StableHLO's reference interpreter gives the same, but for the last four, which follow the
// specification: it cannot run three of them, and stops u8 at 127.
TEST(CommandsTest, RunQuantisedTypes) {
  const Scratch scratch;
  scratch.Write("x.npy", Npy("(2, 3)", {1, -2.57, 0.3, 20, 0.07, -1.5}));
  const Outcome outcome = scratch.Run(
      "kiln run --graph=$ROOT/tests/stablehlo/quantised.mlir x.npy | cut -d' ' -f3- | "
      "sed -E 's/(\\.[0-9]{3})[0-9]+/\\1/g'");
  EXPECT_EQ(outcome.out,
            "s8[2,3]: 5 -23 -1 127 -2 -15\n"
            "s8[2,3]: 3 -7 1 7 0 -5\n"
            "s16[2,3]: 1045 -2595 265 16905 135 -1555\n"
            "s32[2,2]: 3358 -1186 12765 -4060\n"
            "f32[2,2]: 8.581 -1.610 39.552 -6.446\n"
            "s8[1,2,2,2]: -8 8 -40 11 -81 127 6 -20\n"
            "s8[2,3]: 100 -127 33 127 17 -117\n"
            "s8[2,3]: 12 -40 1 127 -2 -27\n"
            "s8[2,3]: 5 16 -1 127 -2 8\n"
            "f32[2,3]: 2 -2.54 0.18 -0.22 0.704 1.397\n"
            "u8[2,3]: 114 63 104 255 101 79\n"
            "s32[2]: -10 119\n"
            "s8[3]: 127 -22 -13\n")
      << outcome.err;
}

TEST(CommandsTest, InspectAndProfileTakeTheBinaryForms) {
  const Scratch scratch;
  const std::string data = "$ROOT/tests/stablehlo/data/";
  EXPECT_THAT(scratch.Run("kiln inspect " + data + "classic.0.9.0.mlirbc").out,
              HasSubstr("state_x: f32[4,4]"));
  EXPECT_THAT(scratch.Run("kiln profile --runs=1 --graph=" + data + "layer_oldest.jax").out,
              HasSubstr("make_fixtures.py:"));
}

}  // namespace
