#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <vector>

extern "C" {
#include "examples/chat/sampler.h"
}

namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;

// How often each token is drawn, when its probability at a temperature of 1 is as given.
std::vector<double> Frequencies(Sampler sampler, std::vector<float> odds) {
  constexpr int kDraws = 1 << 15;
  for (float &logit : odds) logit = std::log(logit);
  std::vector<double> frequencies(odds.size());
  for (int i = 0; i < kDraws; i++)
    frequencies.at(sample(&sampler, odds.data(), static_cast<int>(odds.size()))) += 1.0 / kDraws;
  return frequencies;
}

auto IsNear(const std::vector<double> &expected) { return Pointwise(DoubleNear(0.01), expected); }

TEST(SamplerTest, AtZeroItTakesTheFirstOfTheLikeliest) {
  EXPECT_THAT(Frequencies({0, 1, 1}, {1, 3, 2, 3}), ElementsAre(0, 1, 0, 0));
}

TEST(SamplerTest, TheTemperatureIsARootOfTheOdds) {
  EXPECT_THAT(Frequencies({1, 1, 1}, {1, 4, 2, 3}), IsNear({0.1, 0.4, 0.2, 0.3}));
  EXPECT_THAT(Frequencies({0.5, 1, 1}, {1, 3}), IsNear({0.1, 0.9}));
}

TEST(SamplerTest, TopPDropsTheTail) {
  EXPECT_THAT(Frequencies({1, 0.65, 1}, {1, 4, 2, 3}), IsNear({0, 4.0 / 7, 0, 3.0 / 7}));
}

TEST(SamplerTest, OnlyTheFiftyLikeliestAreDrawn) {
  std::vector<float> odds(60);
  for (size_t i = 0; i < odds.size(); i++) odds[i] = 100.0F + static_cast<float>(i);
  const std::vector<double> frequencies = Frequencies({1, 1, 1}, odds);
  for (size_t i = 0; i < odds.size(); i++) EXPECT_EQ(frequencies[i] > 0, i >= 10) << i;
}

}  // namespace
