// Running reductions, which XLA writes as windows.
#include <cmath>

#include "tests/codegen/harness.h"

extern "C" {
#include "compiler/hlo/cost.h"
}

namespace {

const char *const kLogAddExp = R"(log_add_exp {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  high = f32[] maximum(a, b)
  low = f32[] minimum(a, b)
  gap = f32[] subtract(low, high)
  ratio = f32[] exponential(gap)
  rest = f32[] log-plus-one(ratio)
  sum = f32[] add(high, rest)
  same = pred[] compare(gap, gap), direction=EQ
  ROOT c = f32[] select(same, sum, high)
}
)";

// Composes x -> scale * x + shift, which is associative but not commutative.
const char *const kCompose = R"(compose {
  scale = s32[] parameter(0)
  shift = s32[] parameter(1)
  next_scale = s32[] parameter(2)
  next_shift = s32[] parameter(3)
  scales = s32[] multiply(scale, next_scale)
  scaled = s32[] multiply(shift, next_scale)
  shifts = s32[] add(scaled, next_shift)
  ROOT both = (s32[], s32[]) tuple(scales, shifts)
}
)";

std::string Window(int64_t length, bool takes_suffixes) {
  return Cat("window={size=1x", length, "x1 pad=0_0x", takes_suffixes ? 0 : length - 1, "_",
             takes_suffixes ? length - 1 : 0, "x0_0}");
}

std::string Running(const std::string &type, const std::vector<int64_t> &dims, bool takes_suffixes,
                    const std::string &initial, const std::string &reducer) {
  const std::string shape = Shape(type, dims);
  return Module(Cat("x = ", shape, " parameter(0)\ny = ", shape, " parameter(1)\nstart = ", type,
                    "[] constant(", initial, ")\nterms = ", shape, " subtract(x, y)\nrunning = ",
                    shape, " reduce-window(terms, start), ", Window(dims[1], takes_suffixes),
                    ", to_apply=", reducer, "\nz = ", shape, " add(running, y)"),
                kLogAddExp);
}

using PrefixTest = CodegenTest;

TEST_F(PrefixTest, AgreeWithTheirWindows) {
  for (int round = 0; round < Rounds(8); ++round) {
    const std::vector<int64_t> dims = {Draw(1, 3), Draw(2, 150), Draw(0, 1) ? 1 : Draw(2, 70)};
    const std::vector<int64_t> few = {dims[0], dims[1], Draw(1, 3)};
    CheckOnNextMachine(Running("s32", dims, Draw(0, 1), "0", "add_s32"));
    CheckOnNextMachine(Running("f32", dims, Draw(0, 1), "-inf", "max_f32"));
    CheckOnNextMachine(Running("f32", few, Draw(0, 1), "-inf", "log_add_exp"), 1e-5);
  }
}

TEST_F(PrefixTest, AlongEachAxisOfOneArray) {
  Check(Module(R"(x = s32[9,9] parameter(0)
    zero = s32[] constant(0)
    down = s32[9,9] reduce-prefix(x, zero), dimensions={0}, to_apply=add_s32
    across = s32[9,9] reduce-prefix(x, zero), dimensions={1}, to_apply=add_s32
    both = (s32[9,9], s32[9,9]) tuple(down, across))"));
}

TEST_F(PrefixTest, PaddingThatIsNoIdentityStillCounts) {
  Check(Running("s32", {2, 40, 1}, false, "3", "add_s32"));
}

TEST_F(PrefixTest, PaddingThatWouldGiveNanIsSkipped) {
  const std::string careless =
      std::string(kLogAddExp)
          .replace(std::string(kLogAddExp).find("same, sum, high"), 15, "same, sum, sum");
  HloLiteral *zeros = RandomLiteral(hlo_array_shape(HLO_F32, MakeDims({1, 5, 1})), 0, 0);
  for (const bool takes_suffixes : {false, true}) {
    const std::string text =
        Module(Cat("x = f32[1,5,1] parameter(0)\nstart = f32[] constant(-inf)\n",
                   "y = f32[1,5,1] reduce-window(x, start), ", Window(5, takes_suffixes),
                   ", to_apply=log_add_exp"),
               careless);
    const HloLiteral *y = Run(text, {zeros}, kMachines[0])->elements[0];
    for (int i = 0; i < 5; ++i)
      EXPECT_NEAR(hlo_literal_get_double(y, i), std::log(takes_suffixes ? 5 - i : i + 1), 1e-6);
  }
}

TEST_F(PrefixTest, SeveralArraysKeepTheOrderOfTheirTerms) {
  for (const bool takes_suffixes : {false, true}) {
    Check(Module(Cat(R"(x = s32[2,75,3] parameter(0)
      y = s32[2,75,3] parameter(1)
      one = s32[] constant(1)
      zero = s32[] constant(0)
      ones = s32[2,75,3] broadcast(one), dimensions={}
      odd = s32[2,75,3] or(x, ones)
      maps = (s32[2,75,3], s32[2,75,3]) reduce-window(odd, y, one, zero), )",
                     Window(75, takes_suffixes), ", to_apply=compose"),
                 kCompose));
  }
}

TEST_F(PrefixTest, WorkGrowsWithTheLength) {
  for (const char *reducer : {"max_f32", "log_add_exp"}) {
    for (const bool takes_suffixes : {false, true}) {
      const Plan *plan = PlanOf(Running("f32", {1, 50000, 1}, takes_suffixes, "-inf", reducer));
      EXPECT_LT(hlo_computation_cost(plan->functions[0].computation, sizeof(void *)).flops,
                50 * 50000);
    }
  }
}

}  // namespace
