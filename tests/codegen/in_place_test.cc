// A loop that changes a few elements in each trip must not touch the whole array.
#include "tests/codegen/harness.h"

namespace {

const std::string kArray = "s32[3000]", kState = Cat("(s32[], ", kArray, ", s32[1])");

// Takes the state apart into i, a and v, and reads `here` and `there` from a.
const std::string kUnpack = Cat("state = ", kState, R"( parameter(0)
  i = s32[] get-tuple-element(state), index=0
  a = s32[3000] get-tuple-element(state), index=1
  v = s32[1] get-tuple-element(state), index=2
  j = s32[] multiply(i, i)
  here = s32[1] dynamic-slice(a, i), dynamic_slice_sizes={1}
  there = s32[1] dynamic-slice(a, j), dynamic_slice_sizes={1}
  above = pred[1] compare(here, there), direction=GT
  holds = pred[] reshape(above)
)");

std::string Callee(const std::string &name, const std::string &body, const std::string &results) {
  return Cat(name, " {\n", kUnpack, body, "\nROOT next = ", kState, " tuple(", results, ")\n}\n");
}

const std::string kBranches =
    Callee("keep", "", "i, a, v") +
    Callee("write", "b = s32[3000] dynamic-update-slice(a, v, i)", "i, b, here") +
    Callee("add", "w = s32[1] add(v, here)\nb = s32[3000] dynamic-update-slice(a, w, j)",
           "i, b, there") +
    Callee("either",
           Cat("c = ", kState,
               " conditional(holds, state, state), true_computation=add, false_computation=write\n",
               "b = s32[3000] get-tuple-element(c), index=1"),
           "i, b, there");

// The most bytes that one copy or kernel writes.
int64_t LargestWrite(const Sequence &sequence) {
  int64_t largest = 0;
  for (int i = 0; i < sequence.steps.count; ++i) {
    const Step *step = sequence.steps.at[i];
    if (step->sequences != nullptr) {
      for (int k = 0; k < step_sequence_count(step); ++k)
        largest = std::max(largest, LargestWrite(step->sequences[k]));
    } else if (step->kind == STEP_COPY || step->kernel->updated_operand == NO_OPERAND) {
      largest = std::max(largest, step->outputs.at[0]->bytes);
    }
  }
  return largest;
}

const Step *FindLoop(const Sequence &sequence) {
  for (int i = 0; i < sequence.steps.count; ++i) {
    const Step *step = sequence.steps.at[i];
    if (step->kind == STEP_WHILE) return step;
    if (step->kind == STEP_SMALL_LOOP) return FindLoop(step->sequences[0]);
  }
  return nullptr;
}

class InPlaceTest : public CodegenTest {
 protected:
  // `body` defines the next array b, and a value `seen` that the loop adds up.
  void CheckInPlace(const std::string &body) {
    const std::string text = Module(
        Cat("x = s32[3000] parameter(0)\ny = s32[1] parameter(1)\nzero = s32[] constant(0)\nstart "
            "= ",
            kState, " tuple(zero, x, y)\nend = ", kState,
            " while(start), condition=test, body=step"),
        Cat(kBranches, "test {\n", kUnpack,
            "n = s32[] constant(50)\nROOT more = pred[] compare(i, n), direction=LT\n}\n",
            Callee(
                "step",
                body +
                    "\none = s32[] constant(1)\nk = s32[] add(i, one)\nsum = s32[1] add(v, seen)",
                "k, b, sum")));
    CheckOnNextMachine(text);
    const Step *loop = FindLoop(PlanOf(text)->functions[0]);
    ASSERT_NE(loop, nullptr);
    EXPECT_LT(LargestWrite(loop->sequences[1]), 100) << body;
  }
};

TEST_F(InPlaceTest, UpdatesInBranches) {
  for (const char *branches :
       {"(holds, state, state), true_computation=write, false_computation=keep",
        "(holds, state, state), true_computation=keep, false_computation=add",
        "(holds, state, state), true_computation=write, false_computation=add",
        "(i, state, state, state, state), branch_computations={add, keep, write, either}"}) {
    CheckInPlace(Cat("c = ", kState, " conditional", branches, R"(
      b = s32[3000] get-tuple-element(c), index=1
      told = s32[1] get-tuple-element(c), index=2
      seen = s32[1] subtract(told, there))"));
  }
}

TEST_F(InPlaceTest, ChoicesBetweenAnArrayAndItsUpdates) {
  const std::string updates = R"(all = pred[3000] broadcast(holds), dimensions={}
    seen = s32[1] negate(here)
    written = s32[3000] dynamic-update-slice(a, v, i)
    twice = s32[3000] dynamic-update-slice(written, there, j)
    at = s32[1] reshape(j)
    added = s32[3000] scatter(a, at, v), update_window_dims={}, inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=add_s32
    b = s32[3000] select(all, )";
  for (const char *choices : {"written, a)", "a, twice)", "added, a)", "twice, added)"}) {
    CheckInPlace(updates + choices);
  }
}

TEST_F(InPlaceTest, Swaps) {
  CheckInPlace(R"(half = s32[3000] dynamic-update-slice(a, there, i)
    b = s32[3000] dynamic-update-slice(half, here, j)
    seen = s32[1] negate(here))");
}

// As one layer's attention reads a key-value cache before the next layer writes to it.
TEST_F(InPlaceTest, PartsThatAreReadBeforeTheUpdateAreNotStored) {
  for (const char *part :
       {"slice(a), slice={[500:1000]}", "dynamic-slice(a, j), dynamic_slice_sizes={500}"}) {
    CheckInPlace(Cat("part = s32[500] ", part, R"(
      zero = s32[] constant(0)
      total = s32[] reduce(part, zero), dimensions={0}, to_apply=add_s32
      seen = s32[1] reshape(total)
      b = s32[3000] dynamic-update-slice(a, seen, i))"));
  }
}

TEST_F(InPlaceTest, OldValuesThatAreUsedAfterTheUpdate) {
  for (const char *old : {"s32[1] slice(a), slice={[4:5]}", "s32[1] negate(there)"}) {
    CheckInPlace(Cat("old = ", old, R"(
      b = s32[3000] dynamic-update-slice(a, v, i)
      new = s32[1] dynamic-slice(b, j), dynamic_slice_sizes={1}
      seen = s32[1] subtract(new, old))"));
  }
}

}  // namespace
