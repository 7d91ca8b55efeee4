// What a quantised model promises besides its values: its header, and the form of its arithmetic.
#include <algorithm>

#include "tests/ops/fixture.h"
#include "tests/tflite/model.h"

extern "C" {
#include "compiler/passes/pipeline.h"
}

namespace {

TEST(QuantisedHeaderTest, GivesTheScalesAndZeroPoints) {
  static_assert(my_Model_arg0_scale == 0.5F && my_Model_arg_image_zero_point == -3);
  static_assert(my::Model::result0_scale() == 0.25F && my::Model::result_scores_zero_point() == 10);
  my::Model model;
  const auto level = [&](float x) {
    return x / model.arg_image_scale() + model.arg_image_zero_point();
  };
  model.arg_image(0, 0) = static_cast<int8_t>(level(1.5));
  model.arg_image(0, 1) = static_cast<int8_t>(level(-2));
  ASSERT_TRUE(model.Run());
  const auto real = [&](int q) {
    return model.result_scores_scale() * float(q - model.result_scores_zero_point());
  };
  EXPECT_EQ(real(model.result_scores(0, 0)), 1 * 1.5 + 2 * -2);
  EXPECT_EQ(real(model.result_scores(0, 1)), -3 * 1.5 + 4 * -2);
}

bool IsNarrowInteger(HloType type) {
  return hlo_type_is(type, HLO_KIND_INTEGER) && hlo_type_bytes(type) <= 2;
}

std::vector<OpCase> FullyQuantisedCases() {
  const auto are_levels = [](const std::vector<Tensor> &tensors) {
    return !tensors.empty() && std::all_of(tensors.begin(), tensors.end(),
                                           [](const Tensor &x) { return IsNarrowInteger(x.type); });
  };
  std::vector<OpCase> cases;
  for (const OpCase &op_case : ReadOpCases("tests/tflite/data")) {
    if (are_levels(op_case.arguments) && are_levels(op_case.results)) cases.push_back(op_case);
  }
  return cases;
}

class FullyQuantisedTest : public OpTest {
 protected:
  std::vector<const Hlo *> Instructions(const HloModule *module) {
    std::vector<const Hlo *> all;
    const HloComputationVector computations = hlo_module_post_order(module, arena_);
    for (int i = 0; i < computations.count; i++) {
      const HloVector &list = computations.at[i]->instructions;
      all.insert(all.end(), list.at, list.at + list.count);
    }
    return all;
  }
};

bool WidensLevels(const Hlo *x) {
  while (x->opcode == HLO_RESHAPE || x->opcode == HLO_TRANSPOSE || x->opcode == HLO_BROADCAST ||
         x->opcode == HLO_REVERSE) {
    x = x->operands[0];
  }
  return x->opcode == HLO_CONVERT && IsNarrowInteger(hlo_type(x->operands[0]));
}

TEST_P(FullyQuantisedTest, MultipliesLevelsAndUsesNoFloats) {
  HloFunction imported{};
  const ModelOptions model = Model();
  ASSERT_TRUE(model_import(arena_, &model, &imported, nullptr, &diagnostics_)) << Errors();
  for (const Hlo *x : Instructions(imported.module)) {
    if (x->opcode != HLO_DOT && x->opcode != HLO_CONVOLUTION) continue;
    EXPECT_TRUE(WidensLevels(x->operands[0]) && WidensLevels(x->operands[1]));
  }
  ASSERT_TRUE(
      run_passes(imported.module, &TYPICAL_MICROCONTROLLER, nullptr, nullptr, &diagnostics_))
      << Errors();
  for (const Hlo *x : Instructions(imported.module)) {
    EXPECT_FALSE(hlo_type_is(hlo_type(x), HLO_KIND_INEXACT)) << hlo_opcode_name(x->opcode);
  }
}

INSTANTIATE_TEST_SUITE_P(, FullyQuantisedTest, testing::ValuesIn(FullyQuantisedCases()),
                         testing::PrintToStringParamName());

}  // namespace
