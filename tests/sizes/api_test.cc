// Sizes that vary, through the generated C and C++ interfaces.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "tests/sizes/positive.h"

namespace {

using testing::ElementsAre;

class SizesTest : public testing::Test {
 protected:
  // Two rows of two, in room for four.
  SizesTest() {
    const float x[] = {1, -2, NAN, NAN, 3, 4, NAN, NAN}, y[] = {1, 1, NAN, NAN, -9, 1, NAN, NAN};
    std::copy(x, x + 8, model_.arg_x_data());
    std::copy(y, y + 8, model_.arg_y_data());
    model_.arg_n() = 3;
    EXPECT_TRUE(model_.SetSize("columns", 2));
    EXPECT_TRUE(model_.SetArgDim(1, 1, 2));
  }

  Positive model_;
  KilnInstance *const instance_ = model_.kiln_instance();
};

TEST_F(SizesTest, ResultsKeepTheLayoutOfTheirBoundsAndEndInZeros) {
  ASSERT_TRUE(model_.Run()) << model_.error_msg();
  const float *sum = model_.result_sum_data(), *positive = model_.result_positive_data();
  EXPECT_THAT(std::vector(sum, sum + 8), ElementsAre(2, -1, 0, 0, -6, 5, 0, 0));
  EXPECT_THAT(std::vector(positive, positive + 8), ElementsAre(2, 5, 0, 0, 0, 0, 0, 0));
  EXPECT_EQ(model_.result_mean(), 3.5);
  EXPECT_EQ(model_.result_positive_count(), 8);
  EXPECT_EQ(model_.ResultDim(0, 0), 2U);
  EXPECT_EQ(model_.ResultDim(0, 1), 2U);
  EXPECT_EQ(model_.ResultDim(1, 0), 2U);
  EXPECT_EQ(model_.ResultDim(3, 0), 3U);
  EXPECT_EQ(model_.ResultDim(2, 0), 0U);
  EXPECT_EQ(model_.ResultDim(4, 0), 0U);
}

TEST_F(SizesTest, SizesStartAtTheirBoundsAndOutlastAReset) {
  EXPECT_EQ(Positive().ArgDim(0, 1), 4U);
  kiln_reset(instance_);
  EXPECT_EQ(model_.ArgDim(0, 1), 2U);
  EXPECT_EQ(model_.ArgDim(0, 0), 2U);
  EXPECT_EQ(model_.num_args(), 3);
}

TEST_F(SizesTest, AGivenSizePastItsBoundFailsEveryRunUntilItIsMended) {
  for (const size_t size : {size_t{5}, SIZE_MAX}) {
    EXPECT_EQ(kiln_set_size(instance_, "columns", size), KILN_BOUND_EXCEEDED);
    EXPECT_EQ(kiln_run(instance_), KILN_BOUND_EXCEEDED);
  }
  EXPECT_EQ(kiln_set_arg_dim(instance_, 0, 1, 2), KILN_OK);
  EXPECT_EQ(kiln_run(instance_), KILN_OK);
}

TEST_F(SizesTest, AComputedSizePastItsBoundFailsThatRun) {
  model_.arg_n() = 7;
  EXPECT_EQ(kiln_run(instance_), KILN_BOUND_EXCEEDED);
  EXPECT_FALSE(model_.Run());
  EXPECT_THAT(model_.error_msg(), testing::HasSubstr("past the bound"));
  model_.arg_n() = 6;
  ASSERT_EQ(kiln_run(instance_), KILN_OK);
  EXPECT_EQ(model_.result_below(5), 5);
}

TEST_F(SizesTest, OperandsWhoseSizesDifferFailTheRun) {
  EXPECT_EQ(kiln_set_size(instance_, "y_1", 3), KILN_OK);
  EXPECT_EQ(kiln_run(instance_), KILN_SIZE_MISMATCH);
}

TEST_F(SizesTest, OnlySizesThatVaryCanBeSet) {
  EXPECT_EQ(kiln_set_size(instance_, "rows", 1), KILN_NO_SUCH_SIZE);
  EXPECT_EQ(kiln_set_arg_dim(instance_, 0, 0, 1), KILN_NO_SUCH_SIZE);
  EXPECT_EQ(kiln_set_arg_dim(instance_, 0, 0, 2), KILN_OK);
  EXPECT_EQ(kiln_set_arg_dim(instance_, 0, 2, 1), KILN_NO_SUCH_SIZE);
  EXPECT_EQ(kiln_set_arg_dim(instance_, 3, 0, 1), KILN_NO_SUCH_ARGUMENT);
}

}  // namespace
