// The schedule and rematerialisation, judged by the planner's arena.
#include "compiler/hlo/testing.h"

extern "C" {
#include "compiler/hlo/evaluator.h"
#include "compiler/plan/plan.h"
#include "compiler/plan/rematerialise.h"
#include "compiler/plan/schedule.h"
}

namespace {

constexpr int64_t kLarge = 32 * 32 * 4;
const KernelOptions kOptions = {&TYPICAL_CPU};

class MemoryTest : public HloTest {
 protected:
  void Load(const std::string &text) {
    HloModule *module = Parse("HloModule test\n" + text);
    function_ = {};
    function_.module = module;
    argument_ = {HLO_FEED, "", "", module->entry->parameters.at[0]->shape, false, nullptr};
    result_ = {"", "", module->entry->root->shape.elements[0]};
    function_.arguments = {&argument_, 1, 1};
    function_.results = {&result_, 1, 1};
    input_ = RandomLiteral(argument_.shape, -1, 1);
    expected_ = Evaluate();
  }

  HloLiteral *Evaluate() {
    return hlo_literal_release_with(arena_, hlo_evaluate(function_.module->entry, &input_));
  }

  // Also checks that the program is still the same function.
  int64_t ArenaBytes() {
    EXPECT_TRUE(hlo_verify(function_.module, &diagnostics_)) << Errors();
    EXPECT_TRUE(LiteralsNear(Evaluate(), expected_));
    HloFunction *const functions[] = {&function_};
    HloProgram program;
    hlo_program_link(arena_, functions, 1, &program);
    return plan_program(&program, &kOptions, arena_)->arena_bytes;
  }

  int Count(HloOpcode opcode) const {
    const HloVector all = function_.module->entry->instructions;
    int count = 0;
    for (int i = 0; i < all.count; ++i) count += all.at[i]->opcode == opcode;
    return count;
  }

  HloFunction function_;
  HloArgument argument_;
  HloResult result_;
  HloLiteral *input_, *expected_;
};

TEST_F(MemoryTest, TheScheduleConsumesEachBranchBeforeStartingTheNext) {
  std::string text = "ENTRY main {\n s0 = f32[32,32] parameter(0)\n";
  for (int i = 0; i < 8; ++i) text += "b" + std::to_string(i) + " = f32[32,32] sine(s0)\n";
  for (int i = 0; i < 8; ++i) {
    const std::string n = std::to_string(i);
    text += "s" + std::to_string(i + 1) + " = f32[32,32] add(b" + n + ", s" + n + ")\n";
  }
  Load(text + "ROOT t = (f32[32,32]) tuple(s8)\n}");
  EXPECT_GE(ArenaBytes(), 7 * kLarge);
  schedule_module(function_.module, TYPICAL_CPU.pointer_bytes);
  EXPECT_LE(ArenaBytes(), 2 * kLarge);  // The sum so far, and one branch.
}

TEST_F(MemoryTest, AChainThroughANarrowLayerNeedsOnlyItsTwoLargestNeighbours) {
  Load(R"(ENTRY main {
    x = f32[32,32] parameter(0)
    a = f32[32,32] reverse(x), dimensions={0}
    b = f32[32,32] reverse(a), dimensions={1}
    narrow = f32[32,1] slice(b), slice={[0:32], [0:1]}
    c = f32[32,32] dot(narrow, narrow), lhs_contracting_dims={1}, rhs_contracting_dims={1}
    d = f32[32,32] reverse(c), dimensions={0}
    y = f32[32,32] reverse(d), dimensions={1}
    ROOT t = (f32[32,32]) tuple(y)
  })");
  EXPECT_EQ(ArenaBytes(), 2 * kLarge);
}

// `cheap` and `costly` are read at the start and at the end, and wait while `wide` is made.
const char kWaitingValues[] = R"(
  cheap = f32[32,32] sine(x)
  inner = f32[32,32] cosine(x)
  costly = f32[32,32] tanh(inner)
  flat = f32[1024] reshape(costly)
  first = f32[32,32] add(cheap, costly)
  wide = f32[4,32,32] broadcast(first), dimensions={1,2}
  middle = f32[2,32,16] slice(wide), slice={[0:2], [0:32], [0:16]}
  square = f32[32,32] reshape(middle)
  late = f32[32,32] multiply(square, cheap)
  late_flat = f32[1024] reshape(late)
  last = f32[1024] multiply(late_flat, flat)
)";

std::string StraightProgram() {
  return std::string("ENTRY main {\n x = f32[32,32] parameter(0)") + kWaitingValues +
         "small = f32[2] slice(last), slice={[0:1024:512]}\n ROOT t = (f32[2]) tuple(small)\n}";
}

TEST_F(MemoryTest, AProgramThatFitsIsLeftAlone) {
  Load(StraightProgram());
  const std::string before = Print(function_.module);
  EXPECT_EQ(rematerialise(&function_, &kOptions, 7 * kLarge), 7 * kLarge);
  EXPECT_EQ(Print(function_.module), before);
}

TEST_F(MemoryTest, TheCheapestValueIsRepeatedFirst) {
  Load(StraightProgram());
  EXPECT_EQ(rematerialise(&function_, &kOptions, 6 * kLarge), 6 * kLarge);
  EXPECT_EQ(ArenaBytes(), 6 * kLarge);
  EXPECT_EQ(Count(HLO_SINE), 2);
  EXPECT_EQ(Count(HLO_TANH), 1);
}

TEST_F(MemoryTest, TheLeastReachedIsALimitThatSucceeds) {
  Load(StraightProgram());
  EXPECT_EQ(rematerialise(&function_, &kOptions, 1), 5 * kLarge);
  Load(StraightProgram());
  rematerialise(&function_, &kOptions, 5 * kLarge);
  EXPECT_EQ(ArenaBytes(), 5 * kLarge);
  EXPECT_EQ(Count(HLO_COSINE), 2);
}

TEST_F(MemoryTest, ValuesAreRepeatedInsideLoops) {
  Load(std::string(R"(test {
      state = (pred[], f32[32,32]) parameter(0)
      ROOT more = pred[] get-tuple-element(state), index=0
    }
    trip {
      state = (pred[], f32[32,32]) parameter(0)
      x = f32[32,32] get-tuple-element(state), index=1)") +
       kWaitingValues + R"(
      shaped = f32[32,32] reshape(last)
      next = f32[32,32] add(shaped, x)
      no = pred[] constant(false)
      ROOT t = (pred[], f32[32,32]) tuple(no, next)
    }
    ENTRY main {
      x = f32[32,32] parameter(0)
      yes = pred[] constant(true)
      state = (pred[], f32[32,32]) tuple(yes, x)
      loop = (pred[], f32[32,32]) while(state), condition=test, body=trip
      y = f32[32,32] get-tuple-element(loop), index=1
      ROOT t = (f32[32,32]) tuple(y)
    })");
  const int64_t limit = ArenaBytes() - 2 * kLarge;
  rematerialise(&function_, &kOptions, limit);
  EXPECT_LE(ArenaBytes(), limit);
}

}  // namespace
