// Products of narrow integers are exact, whichever instruction multiplies them.
#include "tests/codegen/harness.h"

namespace {

class IntegerTest : public CodegenTest {
 protected:
  // Most values are at an end of their range, where a saturating instruction would go wrong.
  HloLiteral *Extremes(const HloShape &shape, int low, int high) {
    HloLiteral *x = RandomLiteral(shape, 0, 1);
    for (int64_t i = 0; i < dims_product(shape.dims); ++i)
      hlo_literal_set_int(x, i, Draw(0, 2) == 0 ? Draw(low, high) : Draw(0, 1) ? low : high);
    return x;
  }

  // The weights are the second parameter.
  void CheckProduct(const std::string &text, int least_weight, int most_weight) {
    const HloVector parameters = Parse(text)->entry->parameters;
    const int least = hlo_type(parameters.at[0]) == HLO_U8 ? 0 : -128;
    const std::vector<HloLiteral *> arguments = {
        Extremes(parameters.at[0]->shape, least, least + 255),
        Extremes(parameters.at[1]->shape, least_weight, most_weight)};
    first_constant_ = Draw(0, 3) == 0 ? SIZE_MAX : 1;
    const int turn = turn_++;
    CheckWith(text, arguments, turn % 2 ? DefaultMachineAt(turn / 2) : kMachines[turn / 2 % 4]);
  }

  std::string Convolution(const std::string &type, int depth, int groups, int columns) {
    const int taps = Draw(1, 3), stride = Draw(1, 2), dilation = Draw(0, 4) ? 1 : 2;
    const int pad = Draw(0, 1), size = Draw(5, 17), padded = size + 2 * pad;
    const int outputs = (padded - (taps - 1) * dilation - 1) / stride + 1;
    const int zero_points[] = {0, type == "u8" ? 128 : -128, 7};
    const std::vector<int64_t> input = {1, padded, padded, depth * groups};
    const std::vector<int64_t> filter = {taps, taps, depth, columns * groups};
    return Module(Cat("x = ", Shape(type, {1, size, size, depth * groups}),
                      " parameter(0)\nw = ", Shape("s8", filter), " parameter(1)\nzero = ", type,
                      "[] constant(", zero_points[Draw(0, 2)], ")\np = ", Shape(type, input),
                      " pad(x, zero), padding=0_0x", pad, "_", pad, "x", pad, "_", pad,
                      "x0_0\ny = ", Shape("s32", {1, outputs, outputs, columns * groups}),
                      " convolution(p, w), window={size=", taps, "x", taps, " stride=", stride, "x",
                      stride, " rhs_dilate=", dilation, "x", dilation,
                      "}, dim_labels=b01f_01io->b01f, feature_group_count=", groups));
  }

  std::string Sign() { return Draw(0, 1) ? "u8" : "s8"; }

  int turn_ = 0;
};

TEST_F(IntegerTest, Convolutions) {
  for (int round = 0; round < Rounds(20); ++round) {
    const int most = Draw(0, 2) ? 127 : 64;
    CheckProduct(Convolution(Sign(), Draw(0, 1) ? Draw(1, 9) : 8, Draw(0, 3) ? 1 : 2, Draw(1, 40)),
                 -most - (most == 127), most);
  }
}

TEST_F(IntegerTest, DepthwiseConvolutions) {
  for (int round = 0; round < Rounds(6); ++round)
    CheckProduct(Convolution(Sign(), 1, Draw(2, 40), 1), -128, 127);
}

TEST_F(IntegerTest, Dots) {
  for (int round = 0; round < Rounds(20); ++round) {
    const int64_t batch = Draw(1, 2), rows = Draw(1, 20), depth = Draw(2, 70),
                  columns = Draw(2, 70);
    const bool left_swapped = Draw(0, 4) == 0, right_swapped = Draw(0, 1), is_wide = round % 7 == 6;
    const int most = is_wide ? 255 : Draw(0, 1) ? 127 : 64;
    CheckProduct(
        Module(Cat("x = ",
                   Shape(Sign(), {batch, left_swapped ? depth : rows, left_swapped ? rows : depth}),
                   " parameter(0)\nw = ",
                   Shape(is_wide ? "s16" : "s8",
                         {batch, right_swapped ? columns : depth, right_swapped ? depth : columns}),
                   " parameter(1)\ny = ", Shape("s32", {batch, rows, columns}),
                   " dot(x, w), lhs_batch_dims={0}, rhs_batch_dims={0}, lhs_contracting_dims={",
                   left_swapped ? 1 : 2, "}, rhs_contracting_dims={", right_swapped ? 2 : 1, "}")),
        -most, most);
  }
}

TEST_F(IntegerTest, ALayerDoesNotShareTheSaturatingCodeOfOneWithSmallerWeights) {
  const std::string text = Module(R"(
    x = u8[8,32] parameter(0)
    v = s8[32,32] parameter(1)
    w = s8[32,32] parameter(2)
    a = s32[8,32] dot(x, v), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    b = s32[8,32] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    both = (s32[8,32], s32[8,32]) tuple(a, b))");
  const HloVector parameters = Parse(text)->entry->parameters;
  HloLiteral *x = Extremes(parameters.at[0]->shape, 0, 255);
  HloLiteral *small = Extremes(parameters.at[1]->shape, -64, 64);
  HloLiteral *large = Extremes(parameters.at[1]->shape, -128, 127);
  first_constant_ = 1;
  CheckWith(text, {x, small, large}, DefaultMachineAt(1));
  CheckWith(text, {x, large, small}, DefaultMachineAt(1));
}

TEST_F(IntegerTest, ARescaleInFloatsIsWithinOneStep) {
  const std::string text = Module(R"(
    x = s32[4096] parameter(0)
    m = s32[] constant(1518500250)
    e = s32[] constant(-9)
    low = s32[] constant(-128)
    high = s32[] constant(127)
    ms = s32[4096] broadcast(m), dimensions={}
    es = s32[4096] broadcast(e), dimensions={}
    steps = s32[4096] rescale(x, ms, es)
    y = s32[4096] clamp(low, steps, high))");
  const std::vector<HloLiteral *> arguments = RandomArguments(Parse(text)->entry, -1e5, 1e5);
  CheckWith(text, arguments, kMachines[3]);  // Without vectors it is exact.
  const HloLiteral *exact = Run(text, arguments, kMachines[3])->elements[0];
  const HloLiteral *quick = Run(text, arguments, kMachines[0])->elements[0];
  int64_t moved = 0;
  for (int i = 0; i < 4096; ++i) {
    const int64_t step = std::abs(hlo_literal_get_int(quick, i) - hlo_literal_get_int(exact, i));
    ASSERT_LE(step, 1);
    moved += step;
  }
  EXPECT_LT(moved, 20);
}

}  // namespace
