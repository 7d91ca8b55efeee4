// Buffer sharing: in loops, in branches and in place.
#include "tests/codegen/harness.h"

namespace {

const std::string kState = "(s32[], s32[40], s32[40])";

// The parameter of a callee, taken apart into i, a and b.
const std::string kUnpack = Cat("state = ", kState, R"( parameter(0)
  i = s32[] get-tuple-element(state), index=0
  a = s32[40] get-tuple-element(state), index=1
  b = s32[40] get-tuple-element(state), index=2
)");

const std::string kInputs = Cat(R"(x = s32[40] parameter(0)
  y = s32[40] parameter(1)
  zero = s32[] constant(0)
  start = )",
                                kState, " tuple(zero, x, y)\n");

std::string Loop(const std::string &name, int trips, const std::string &body,
                 const std::string &next) {
  return Cat(name, "_test {\n", kUnpack, "n = s32[] constant(", trips, ")\n",
             "ROOT more = pred[] compare(i, n), direction=LT\n}\n", name, " {\n", kUnpack, body,
             "\none = s32[] constant(1)\nk = s32[] add(i, one)\nROOT next = ", kState, " tuple(k, ",
             next, ")\n}\n");
}

std::string While(const std::string &name, const std::string &start) {
  return Cat(name, "_end = ", kState, " while(", start, "), condition=", name, "_test, body=", name,
             "\n");
}

int CountCopies(const Sequence &sequence) {
  int copies = 0;
  for (int i = 0; i < sequence.steps.count; ++i) copies += sequence.steps.at[i]->kind == STEP_COPY;
  return copies;
}

using MemoryTest = CodegenTest;

TEST_F(MemoryTest, LoopStateMovesAllAtOnce) {
  const std::pair<const char *, const char *> bodies[] = {
      {"", "b, a"},
      {"c = s32[40] add(a, b)", "b, c"},
      {"c = s32[40] add(a, b)", "c, a"},
      {"c = s32[40] add(a, b)", "c, c"},
      {"c = s32[40] add(a, b)", "c, b"},
      {"c = s32[40] reverse(a), dimensions={0}\nd = s32[40] subtract(a, b)", "c, d"},
      {"head = s32[7] slice(b), slice={[0:7]}\ntail = s32[33] slice(a), slice={[7:40]}\n"
       "c = s32[40] concatenate(tail, head), dimensions={0}",
       "c, a"},
      {"old = s32[3] dynamic-slice(a, i), dynamic_slice_sizes={3}\nnew = s32[3] reverse(old), "
       "dimensions={0}\n"
       "c = s32[40] dynamic-update-slice(a, new, i)\nd = s32[40] add(a, b)",
       "c, d"}};
  for (const auto &[body, next] : bodies) {
    for (const int trips : {0, 1, 5}) {
      CheckOnNextMachine(Module(kInputs + While("step", "start"), Loop("step", trips, body, next)));
    }
  }
}

TEST_F(MemoryTest, NestedLoopKeepsWhatTheOuterOneStillNeeds) {
  const std::string outer =
      Cat("sum = s32[40] add(a, b)\nfrom = ", kState, " tuple(i, sum, a)\n", While("inner", "from"),
          "c = s32[40] get-tuple-element(inner_end), index=1\nd = s32[40] subtract(sum, c)");
  Check(
      Module(kInputs + While("outer", "start"),
             Loop("inner", 4, "c = s32[40] add(a, b)", "c, b") + Loop("outer", 3, outer, "d, a")));
}

TEST_F(MemoryTest, BranchesInALoop) {
  const std::string branches =
      Cat("swap {\n", kUnpack, "ROOT r = ", kState, " tuple(i, b, a)\n}\n", "mix {\n", kUnpack,
          "c = s32[40] add(a, b)\nROOT r = ", kState, " tuple(i, c, a)\n}\n", "flip {\n", kUnpack,
          "c = s32[40] reverse(b), dimensions={0}\nROOT r = ", kState, " tuple(i, a, c)\n}\n");
  const std::string body =
      Cat("chosen = ", kState,
          " conditional(i, state, state, state), branch_computations={swap, mix, flip}\n",
          "c = s32[40] get-tuple-element(chosen), index=1\nd = s32[40] get-tuple-element(chosen), "
          "index=2\ne = s32[40] subtract(d, a)");
  Check(Module(kInputs + While("step", "start"), branches + Loop("step", 6, body, "c, e")));
}

TEST_F(MemoryTest, LoopUpdatesItsArrayInPlace) {
  const std::string text = Module(kInputs + While("step", "start"), Loop("step", 9, R"(
    old = s32[37] dynamic-slice(a, i), dynamic_slice_sizes={37}
    new = s32[37] multiply(old, old)
    c = s32[40] dynamic-update-slice(a, new, i))",
                                                                         "c, b"));
  Check(text);
  const Sequence &entry = PlanOf(text)->functions[0];
  int loops = 0;
  for (int i = 0; i < entry.steps.count; ++i) {
    if (entry.steps.at[i]->kind != STEP_WHILE) continue;
    ++loops;
    EXPECT_EQ(CountCopies(entry.steps.at[i]->sequences[1]), 0);
  }
  EXPECT_EQ(loops, 1);
}

TEST_F(MemoryTest, SlicesAndConcatenationsAreAddresses) {
  const std::string text = Module(R"(
    x = f32[64,32] parameter(0)
    w = f32[32,32] parameter(1)
    top = f32[24,32] slice(x), slice={[0:24], [0:32]}
    bottom = f32[40,32] slice(x), slice={[24:64], [0:32]}
    a = f32[24,32] dot(top, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    b = f32[40,32] negate(bottom)
    c = f32[64,32] concatenate(b, a), dimensions={0}
    flat = f32[2048] reshape(c))");
  Check(text, 1e-5);
  const Plan *plan = PlanOf(text);
  EXPECT_EQ(plan->functions[0].steps.count, 2);
  EXPECT_EQ(plan->arena_bytes, 0);
}

TEST_F(MemoryTest, LongChainNeedsTwoBuffersAndManyFunctions) {
  std::string chain = "x0 = s32[4,4] parameter(0)\n";
  for (int i = 1; i <= 600; ++i) {
    chain += Cat("x", i, " = s32[4,4] dot(x", i - 1,
                 ", x0), lhs_contracting_dims={1}, rhs_contracting_dims={0}\n");
  }
  CheckOnNextMachine(Module(chain));
  EXPECT_EQ(PlanOf(Module(chain))->arena_bytes, 2 * 64);
}

}  // namespace
