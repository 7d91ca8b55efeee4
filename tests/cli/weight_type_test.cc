// --weight_type, and how much room weights take that several functions have.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <regex>

#include "tests/cli/npy_file.h"
#include "tests/cli/safetensors_file.h"
#include "tests/cli/scratch.h"

namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// Alone, each number of rows would have other panels, and other points for Winograd's algorithm.
constexpr char kNetwork[] = R"(
func.func @main(%filter: tensor<3x3x64x64xf32> loc("p['filter']"),
    %dense: tensor<2304x40xf32> loc("p['dense']"),
    %x: tensor<ROWSx6x6x64xf32> loc("x")) -> tensor<ROWSx40xf32> {
  %0 = stablehlo.convolution(%x, %filter) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
      window = {pad = [[1, 1], [1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<ROWSx6x6x64xf32>, tensor<3x3x64x64xf32>) -> tensor<ROWSx6x6x64xf32>
  %1 = stablehlo.reshape %0 : (tensor<ROWSx6x6x64xf32>) -> tensor<ROWSx2304xf32>
  %2 = stablehlo.dot_general %1, %dense, contracting_dims = [1] x [0]
      : (tensor<ROWSx2304xf32>, tensor<2304x40xf32>) -> tensor<ROWSx40xf32>
  return %2 : tensor<ROWSx40xf32>
})";
constexpr int kFilter = 3 * 3 * 64 * 64, kDense = 2304 * 40;
constexpr char kAll[] = " --function=a:1.mlir --function=b:8.mlir --function=c:32.mlir ";

class WeightTypeTest : public testing::Test {
 protected:
  WeightTypeTest() {
    for (const std::string rows : {"1", "8", "32"})
      scratch_.Write(rows + ".mlir", std::regex_replace(kNetwork, std::regex("ROWS"), rows));
    scratch_.Write("w.safetensors",
                   Safetensors({{"filter", "F32", "3,3,64,64", BytesOf(Draw(kFilter))},
                                {"dense", "F32", "2304,40", BytesOf(Draw(kDense))}}));
    scratch_.Write("x.npy", Npy("(8, 6, 6, 64)", Draw(8 * 2304)));
  }

  std::vector<float> Draw(int count) {
    std::vector<float> values(count);
    for (float &value : values) value = static_cast<float>(random_() % 20001) / 1e5F - 0.1F;
    return values;
  }

  Outcome Compile(const std::string &flags) {
    return scratch_.Run(
        "kiln compile --weights=w.safetensors --cpp_class=M --out_compile_report=r.json "
        "--target_cpu=native " +
        flags);
  }

  static double NumberAfter(const std::string &text, const std::string &label) {
    return std::stod(text.substr(text.find(label) + label.size()));
  }

  double WeightBytes(const std::string &flags) {
    const Outcome outcome = Compile(flags);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return NumberAfter(scratch_.Read("r.json"), "\"weight_bytes\":");
  }

  std::string Run(const std::string &flags) {
    const Outcome outcome =
        scratch_.Run("kiln run --weights=w.safetensors --target_cpu=native x.npy " + flags);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }

  Scratch scratch_;
  std::minstd_rand random_{1};
};

TEST_F(WeightTypeTest, FunctionsTakeNoMoreRoomThanAnyOfThemAlone) {
  const double one = WeightBytes("--graph=1.mlir"), many = WeightBytes("--graph=32.mlir");
  EXPECT_NE(one, many);
  EXPECT_EQ(WeightBytes(kAll), std::min(one, many));
  const std::string alone = Run("--graph=8.mlir"), shared = Run(kAll + std::string("--function=b"));
  EXPECT_NEAR(NumberAfter(shared, "]: "), NumberAfter(alone, "]: "), 1e-5);
}

TEST_F(WeightTypeTest, EachArrayIsNarrowedAndReportedOnce) {
  EXPECT_EQ(WeightBytes(kAll + std::string("--weight_type=int4")),
            kFilter + 64 * 2 + kDense / 2 + kDense / 32 * 2);
  const std::string report = scratch_.Read("r.json");
  const std::regex row(
      R"re("node": "(\w+)",\s*"shape": "\S+",\s*"type": "(\w+)",\s*"block": (\d+))re");
  std::string rows;
  for (std::sregex_iterator i(report.begin(), report.end(), row), end; i != end; ++i)
    rows += i->format("$1 $2 $3; ");
  EXPECT_EQ(rows, "filter int8 576; dense int4 32; ");
  WeightBytes("--graph=1.mlir");
  EXPECT_THAT(scratch_.Read("r.json"), Not(HasSubstr("narrowed_weights")));
}

TEST_F(WeightTypeTest, RunComparesWithTheWeightsAsTheyWere) {
  const auto percent = [&](const std::string &flags) {
    return NumberAfter(Run("--graph=8.mlir --compare " + flags), "error ");
  };
  EXPECT_THAT(percent("--weight_type=f16"), AllOf(testing::Gt(0.01), testing::Lt(0.05)));
  EXPECT_THAT(percent("--weight_type=int8"), AllOf(testing::Gt(0.3), testing::Lt(0.7)));
  EXPECT_THAT(percent("--compute_type=int8"), AllOf(testing::Gt(0.7), testing::Lt(1.2)));
  EXPECT_THAT(percent("--compute_type=int8 --weight_type=int4"),
              AllOf(testing::Gt(4), testing::Lt(8)));
}

TEST_F(WeightTypeTest, RefusesWhatMakesNoSense) {
  EXPECT_THAT(Compile("--graph=1.mlir --weight_type=int2").err,
              HasSubstr("--weight_type=int2: it must be f32, f16, bf16, int8 or int4"));
  EXPECT_THAT(Compile("--graph=1.mlir --weight_type=f16 --compute_type=int8").err,
              HasSubstr("--compute_type=int8 needs int8 or int4"));
  EXPECT_EQ(scratch_.Files().count("out_model.o"), 0);
}

}  // namespace
