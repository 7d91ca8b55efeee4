#include "tests/codegen/levels.h"

#include <set>

#include "tests/codegen/harness.h"

namespace {

using LevelsTest = CodegenTest;

// The lane that holds the large term loses its ones, so the sum tells how many lanes there were.
TEST_F(LevelsTest, EachRunsItsOwnCodeAndTheHighestIsTheDefault) {
  const std::string text = Module(R"(
    x = f32[1024] parameter(0)
    zero = f32[] constant(0)
    sum = f32[] reduce(x, zero), dimensions={0}, to_apply=add_f32)");
  const std::vector<HloLiteral *> arguments = RandomArguments(Parse(text)->entry, 1, 1);
  hlo_literal_set_double(arguments[0], 0, 1 << 24);
  const auto sum_on = [&](const Machine &machine) {
    return hlo_literal_get_double(Run(text, arguments, machine)->elements[0], 0);
  };
  std::set<double> sums;
  std::set<int> widths;  // VNNI and BF16 change nothing for f32.
  const int count = HostLevels().size();
  for (int turn = 0; turn < count; ++turn) {
    sums.insert(sum_on(DefaultMachineAt(turn)));
    widths.insert(std::min(2, (HostLevels()[turn] + 1) / 2));
  }
  EXPECT_EQ(sums.size(), widths.size());
  EXPECT_EQ(sum_on(kDefaultMachine), sum_on(DefaultMachineAt(count - 1)));
}

// The baseline has no instructions for FMA or rounding, and the others have.
TEST_F(LevelsTest, AllComputeTheSameFunctions) {
  const std::string text = Module(R"(
    x = f32[5,203] parameter(0)
    w = f32[203,37] parameter(1)
    product = f32[5,37] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    whole = f32[5,203] floor(x)
    curve = f32[5,203] tanh(x)
    fused = f32[5,203] fma(x, whole, curve)
    lowest = f32[] constant(-inf)
    pooled = f32[4,202] reduce-window(fused, lowest), window={size=2x2}, to_apply=max_f32
    all = (f32[5,37], f32[4,202]) tuple(product, pooled))");
  first_constant_ = 1;
  const std::vector<HloLiteral *> arguments = RandomArguments(Parse(text)->entry, -2, 2);
  for (int turn = HostLevels().size(); turn-- > 0;)
    CheckWith(text, arguments, DefaultMachineAt(turn), 1e-4);
}

}  // namespace
