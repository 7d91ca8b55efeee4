// Which contractions may multiply fewer bits, and what they give when they do.
#include <cmath>

#include "tests/codegen/harness.h"
#include "tests/codegen/levels.h"
#include "tests/cuda/simulator/simulator.h"

extern "C" {
#include "compiler/hlo/precision.h"
}

namespace {

constexpr char kMatrices[] = ", lhs_contracting_dims={1}, rhs_contracting_dims={0}";

std::string Convolution(const std::string &type, int depth, int groups, const std::string &more) {
  return Cat("x = ", Shape(type, {1, 6, 19, depth * groups}),
             " parameter(0)\nw = ", Shape(type, {3, 2, depth, depth == 1 ? groups : 18}),
             " parameter(1)\ny = ", Shape("f32", {1, 6, 10, depth == 1 ? groups : 18}),
             " convolution(x, w), window={size=3x2 stride=1x2 pad=1_1x1_0}, "
             "dim_labels=b01f_01io->b01f, feature_group_count=",
             groups, more, "\n");
}

std::string Dot(const std::string &type, int m, int k, int n, const std::string &more = "") {
  return Cat("x = ", Shape(type, {m, k}), " parameter(0)\nw = ", Shape(type, {k, n}),
             " parameter(1)\ny = ", Shape("f32", {m, n}), " dot(x, w)", kMatrices, more, "\n");
}

class PrecisionTest : public CodegenTest {
 protected:
  // On this CPU and on a GPU, and every third time at the next level of the default object.
  void CheckEverywhere(const std::string &entry) {
    const std::string text = Module(entry);
    const auto arguments = RandomArguments(Parse(text)->entry, -2, 2);
    CheckWith(text, arguments, kMachines[turn_ % 2], 1e-4);
    if (turn_ % 3 == 0) CheckWith(text, arguments, DefaultMachineAt(turn_ / 3), 1e-4);
    if (simulator::HasToolkit())
      CheckWith(text, arguments, turn_ % 3 == 2 ? kLibraryGpu : kGpu, 1e-4);
    ++turn_;
  }

  template <class Where>
  bool IsChangedBy(HloPrecision rounding, const std::string &entry, Where where) {
    const std::string text = Module(entry);
    const auto arguments = RandomArguments(Parse(text)->entry, 1, 2);
    rounding_ = HLO_DEFAULT_PRECISION;
    const HloLiteral *plain = Run(text, arguments, where)->elements[0];
    rounding_ = rounding;
    const HloLiteral *rounded = Run(text, arguments, where)->elements[0];
    EXPECT_TRUE(LiteralsNear(rounded, plain, 1e-2, 1e-2)) << entry;
    return !hlo_literal_equal(rounded, plain);
  }

  template <class Where>
  void ExpectOnlyDefaultsRounded(HloPrecision rounding, Where where) {
    first_constant_ = 1;
    EXPECT_TRUE(IsChangedBy(rounding, Dot("f32", 5, 40, 20), where));
    EXPECT_TRUE(IsChangedBy(rounding, Convolution("f32", 4, 1, ""), where));
    for (const std::string &entry : {
             Dot("f32", 5, 40, 20, ", operand_precision={highest,default}"),
             Dot("f32", 5, 40, 20, ", algorithm=dot_f32_f32_f32"),
             Convolution("f32", 4, 1, ", operand_precision={high,high}"),
             std::string("x = f32[32,16] parameter(0)\n"
                         "y = c64[32,9] fft(x), fft_type=RFFT, fft_length={16}"),
         }) {
      EXPECT_FALSE(IsChangedBy(rounding, entry, where)) << entry;
    }
  }

  int turn_ = 0;
};

TEST_F(PrecisionTest, SumsNarrowDotsInF32) {
  for (int round = 0; round < Rounds(9); ++round) {
    first_constant_ = 1 + round % 2;
    const int m = round % 4 < 2 ? Draw(1, 16) : Draw(32, 45), k = Draw(2, 70), n = Draw(2, 70);
    CheckEverywhere(Dot(round % 3 == 2 ? "f16" : "bf16", m, k, n));
  }
  CheckEverywhere(Dot("bf16", 33, 4200, 3));
  CheckEverywhere(R"(
    q = bf16[37,3,10] parameter(0)
    k = bf16[21,3,10] parameter(1)
    s = f32[3,37,21] dot(q, k), lhs_batch_dims={1}, rhs_batch_dims={1}, lhs_contracting_dims={2}, rhs_contracting_dims={2})");
  CheckEverywhere(R"(
    x = bf16[10,37] parameter(0)
    w = bf16[10,21] parameter(1)
    s = f32[37,21] dot(x, w), lhs_contracting_dims={0}, rhs_contracting_dims={0})");
}

TEST_F(PrecisionTest, SumsNarrowConvolutionsInF32) {
  const int shapes[][2] = {{1, 1}, {3, 1}, {8, 1}, {1, 20}, {3, 2}, {4, 3}};
  for (const auto &[depth, groups] : shapes) {
    first_constant_ = depth == 8 ? 2 : 1;
    CheckEverywhere(Convolution("bf16", depth, groups, ""));
  }
  CheckEverywhere(Convolution("f16", 3, 1, ""));
}

// Folding it into the weights would round them again.
TEST_F(PrecisionTest, KeepsAScaleOutOfNarrowWeights) {
  first_constant_ = 1;
  CheckEverywhere(Dot("bf16", 3, 8, 5) + R"(
    scale = f32[] constant(1.2345)
    scales = f32[3,5] broadcast(scale), dimensions={}
    scaled = f32[3,5] multiply(y, scales))");
}

TEST_F(PrecisionTest, FillingAnOddDepthSpreadsNoInfinity) {
  first_constant_ = 1;
  const std::string text = Module(Dot("bf16", 4, 3, 5));
  const auto arguments = RandomArguments(Parse(text)->entry, 1, 2);
  hlo_literal_set_double(arguments[0], 3, INFINITY);
  CheckWith(text, arguments, kDefaultMachine, 1e-4);
}

TEST_F(PrecisionTest, WinogradStaysInF32UnlessItsWeightsAreTooSlowToRead) {
  Device device = TYPICAL_CPU;
  device.cpu.bf16_multiply = BF16_AVX512;
  for (const auto &[size, depth] : {std::pair{56, 64}, std::pair{14, 256}}) {
    const std::string image = Shape("f32", {1, size, size, depth});
    HloModule *module = Parse(Module(
        Cat("x = ", image, " parameter(0)\nw = ", Shape("f32", {3, 3, depth, depth}),
            " parameter(1)\ny = ", image,
            " convolution(x, w), window={size=3x3 pad=1_1x1_1}, dim_labels=b01f_01io->b01f")));
    HloBuilder b = hlo_builder(module->entry);
    Hlo *const *operands = module->entry->root->operands;
    Hlo *weights = hlo_constant(&b, hlo_literal_retain(RandomLiteral(operands[1]->shape, 1, 2)));
    Hlo *const replaced[] = {operands[0], weights};
    hlo_finish(&b, hlo_clone(&b, module->entry->root, replaced));
    hlo_module_allow_rounding(module, HLO_MAY_ROUND_TO_BF16);
    keep_winograd_in_f32(module, &device);
    EXPECT_EQ(module->entry->root->precision,
              size == 56 ? HLO_FULL_PRECISION : HLO_MAY_ROUND_TO_BF16);
  }
}

TEST_F(PrecisionTest, AGpuRoundsOnlyAModelsOwnProductsAtTheDefaultPrecision) {
  if (!simulator::HasToolkit()) GTEST_SKIP() << "needs the CUDA Toolkit";
  ExpectOnlyDefaultsRounded(HLO_MAY_ROUND_TO_BF16, kGpu);
  ExpectOnlyDefaultsRounded(HLO_MAY_ROUND_TO_TF32, kLibraryGpu);
}

#ifdef __x86_64__
TEST_F(PrecisionTest, ACpuRoundsOnlyAModelsOwnProductsAtTheDefaultPrecision) {
  ExpectOnlyDefaultsRounded(HLO_MAY_ROUND_TO_BF16, kDefaultMachine);
}

TEST_F(PrecisionTest, ALayerRoundsItsResultForTheNextInItsOwnKernel) {
  Device device = TYPICAL_CPU;
  device.cpu.bf16_multiply = BF16_EXPANDED;
  HloModule *module = Parse(Module(Cat(Dot("bf16", 40, 8, 40), R"(
    r = f32[40,40] abs(y)
    z = f32[40,40] dot(r, r))",
                                       kMatrices)));
  hlo_module_allow_rounding(module, HLO_MAY_ROUND_TO_BF16);
  ASSERT_TRUE(run_passes(module, &device, nullptr, nullptr, &diagnostics_));
  const Hlo *first = module->entry->root->operands[0];
  ASSERT_EQ(first->opcode, HLO_FUSION);
  EXPECT_EQ(first->attributes.fusion_kind, HLO_OUTPUT_FUSION);
  EXPECT_EQ(hlo_type(first), HLO_BF16);
}

TEST_F(PrecisionTest, EveryLevelRoundsOperandsToNearestAndNothingElse) {
  const std::string rounded_by_hand = Module(Cat(R"(
    x = f32[7,30] parameter(0)
    w = f32[30,19] parameter(1)
    narrow_x = bf16[7,30] convert(x)
    narrow_w = bf16[30,19] convert(w)
    y = f32[7,19] dot(narrow_x, narrow_w))",
                                                 kMatrices));
  const auto arguments = RandomArguments(Parse(rounded_by_hand)->entry, -2, 2);
  first_constant_ = 1;
  rounding_ = HLO_MAY_ROUND_TO_BF16;
  for (size_t turn = 0; turn < HostLevels().size(); ++turn) {
    const std::string text = Module(Dot("f32", 7, 30, 19));
    Compare(rounded_by_hand, arguments, Run(text, arguments, DefaultMachineAt(turn)), 1e-5);
  }
}
#endif

}  // namespace
