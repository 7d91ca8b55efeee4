#include <cmath>

#include "tests/codegen/harness.h"

namespace {

constexpr double kTolerance = 1e-4;

struct Layer {
  int batch, height, width, depth, columns;
  int y_taps = 3, x_taps = 3;
  int top = 1, bottom = 1, left = 1, right = 1;

  std::string Result() const {
    return Shape("f32", {batch, height + top + bottom - y_taps + 1,
                         width + left + right - x_taps + 1, columns});
  }

  // The weights are the last parameter, after a residual.
  std::string Text(const std::string &epilogue = "") const {
    return Module(Cat("x = ", Shape("f32", {batch, height, width, depth}), " parameter(0)\n",
                      "residual = ", Result(), " parameter(1)\n",
                      "w = ", Shape("f32", {y_taps, x_taps, depth, columns}), " parameter(2)\n",
                      "y = ", Result(), " convolution(x, w), window={size=", y_taps, "x", x_taps,
                      " pad=", top, "_", bottom, "x", left, "_", right,
                      "}, dim_labels=b01f_01io->b01f\n", epilogue));
  }
};

class WinogradTest : public CodegenTest {
 protected:
  WinogradTest() { first_constant_ = 2; }

  std::vector<HloLiteral *> Arguments(const std::string &text) {
    std::vector<HloLiteral *> arguments = RandomArguments(Parse(text)->entry, -1, 1);
    HloLiteral *weights = arguments[2];
    const double scale = 1 / std::sqrt(weights->shape.dims.at[2]);
    for (int64_t i = 0; i < dims_product(weights->shape.dims); ++i) {
      static_cast<float *>(weights->data)[i] *= scale;
    }
    return arguments;
  }

  const Winograd *Selected(const std::string &text, const std::vector<HloLiteral *> &arguments) {
    const Sequence &entry = PlanOf(text, arguments)->functions[0];
    const Kernel *kernel = entry.steps.at[entry.steps.count - 1]->kernel;
    return kernel->kind == KERNEL_WINOGRAD ? kernel->as.winograd : nullptr;
  }
};

TEST_F(WinogradTest, RandomLayers) {
  int selected = 0;
  const int rounds = Rounds(18);
  for (int round = 0; round < rounds; ++round) {
    Layer layer = {Draw(1, 2), Draw(13, 26), Draw(13, 26), Draw(25, 45),
                   Draw(0, 3) ? Draw(17, 70) : Draw(2, 16)};
    if (Draw(0, 3) == 0) (Draw(0, 1) ? layer.y_taps : layer.x_taps) = 1;
    if (Draw(0, 1)) {
      for (int *side : {&layer.top, &layer.bottom, &layer.left, &layer.right})
        *side = Draw(0, 7) / 2;
    }
    const std::string shape = layer.Result();
    const std::string text = layer.Text(Cat("z = ", shape, Draw(0, 1) ? " tanh(y)" : " abs(y)",
                                            "\nsum = ", shape, " add(z, residual)"));
    const std::vector<HloLiteral *> arguments = Arguments(text);
    selected += Selected(text, arguments) != nullptr;
    CheckWith(text, arguments, round % 6 == 5 ? DefaultMachineAt(round / 6) : kMachines[round % 3],
              kTolerance);
  }
  EXPECT_GT(selected, rounds / 2);
}

TEST_F(WinogradTest, LargeWeightsOnASmallImageTakeSmallTiles) {
  const std::string text = Layer{1, 10, 10, 200, 160}.Text();
  const std::vector<HloLiteral *> arguments = Arguments(text);
  const Winograd *winograd = Selected(text, arguments);
  ASSERT_NE(winograd, nullptr);
  EXPECT_LT(winograd_points(winograd), 36);
  CheckWith(text, arguments, kMachines[1], kTolerance);
}

TEST_F(WinogradTest, OneSpatialDimension) {
  const std::string text = Module(R"(
    x = f32[2,301,48] parameter(0)
    unused = f32[] parameter(1)
    w = f32[3,48,64] parameter(2)
    y = f32[2,301,64] convolution(x, w), window={size=3 pad=2_0}, dim_labels=b0f_0io->b0f)");
  const std::vector<HloLiteral *> arguments = Arguments(text);
  ASSERT_NE(Selected(text, arguments), nullptr);
  CheckWith(text, arguments, kMachines[1], kTolerance);
}

TEST_F(WinogradTest, InfinitiesAndNansReachOnlyTheirOwnOutputs) {
  for (const Layer &layer : {Layer{2, 15, 18, 20, 40}, Layer{1, 10, 10, 200, 160},
                             Layer{1, 30, 30, 64, 48, 1, 3, 0, 0}}) {
    const std::string text = layer.Text();
    const std::vector<HloLiteral *> arguments = Arguments(text);
    ASSERT_NE(Selected(text, arguments), nullptr);
    auto *input = static_cast<float *>(arguments[0]->data);
    const int count = static_cast<int>(dims_product(arguments[0]->shape.dims));
    input[0] = input[count / 3] = INFINITY;
    input[count / 2 + 7] = NAN;
    input[count - 1] = -INFINITY;
    for (int machine = 0; machine < 3; ++machine)
      CheckWith(text, arguments, kMachines[machine], kTolerance);
  }
}

// NaNs in the outliers' places show which outputs they belong to.
TEST_F(WinogradTest, LargeValuesDoNotBlurOtherOutputs) {
  int machine = 0;
  for (const Layer &layer : {Layer{2, 15, 18, 20, 40}, Layer{1, 10, 10, 200, 160},
                             Layer{1, 30, 30, 64, 48, 1, 3, 0, 0}, Layer{1, 26, 27, 48, 8}}) {
    for (const float outlier : {-1e9F, 3e3F, 1e37F}) {
      const std::string text = layer.Text();
      const std::vector<HloLiteral *> arguments = Arguments(text);
      ASSERT_NE(Selected(text, arguments), nullptr);
      auto *input = static_cast<float *>(arguments[0]->data);
      const int count = static_cast<int>(dims_product(arguments[0]->shape.dims));
      if (Draw(0, 1)) std::fill_n(input, count / 2, 0.0F);
      const HloLiteral *before = Run(text, arguments, kMachines[0])->elements[0];
      const int places[] = {0, Draw(0, count - 1), Draw(0, count - 1), count - 1};
      for (const int place : places) input[place] = NAN;
      const HloLiteral *reached = Run(text, arguments, kMachines[0])->elements[0];
      for (const int place : places) input[place] = outlier;
      const HloLiteral *after = Run(text, arguments, kMachines[machine++ % 3])->elements[0];
      for (int64_t i = 0; i < dims_product(after->shape.dims); ++i) {
        if (std::isnan(hlo_literal_get_double(reached, i))) continue;
        ASSERT_NEAR(hlo_literal_get_double(after, i), hlo_literal_get_double(before, i), 2e-5)
            << outlier << " at " << i;
      }
    }
  }
}

TEST_F(WinogradTest, IsNotUsedWhenOneTapDwarfsAnother) {
  const std::string text = Layer{1, 16, 16, 32, 32}.Text();
  const std::vector<HloLiteral *> arguments = Arguments(text);
  static_cast<float *>(arguments[2]->data)[5] = 1e9F;
  EXPECT_EQ(Selected(text, arguments), nullptr);
}

TEST_F(WinogradTest, IsNotUsedWithAnInfiniteWeightOrWhenTurnedOff) {
  const std::string text = Layer{1, 16, 16, 32, 32}.Text();
  const std::vector<HloLiteral *> arguments = Arguments(text);
  const Hlo *convolution = Parse(text)->entry->root;
  HloBuilder b = hlo_builder(hlo_computation_create(Parse(text), "frozen"));
  Hlo *operands[] = {hlo_parameter(&b, arguments[0]->shape),
                     hlo_constant(&b, hlo_literal_retain(arguments[2]))};
  const Hlo *frozen = hlo_clone(&b, convolution, operands);
  for (const bool is_off : {false, true}) {
    const KernelOptions options = {&TYPICAL_CPU, is_off};
    EXPECT_EQ(select_kernel(frozen, false, &options, arena_)->kind,
              is_off ? KERNEL_TILED_CONTRACTION : KERNEL_WINOGRAD);
  }
  static_cast<float *>(arguments[2]->data)[5] = INFINITY;
  EXPECT_EQ(Selected(text, arguments), nullptr);
}

}  // namespace
