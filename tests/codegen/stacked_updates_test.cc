// Parts that are taken out of a stack, updated and put back, as the layers of a cache are.
#include "tests/codegen/harness.h"

namespace {

// Three parts of 40 rows. `seen` must come from the updated parts.
const std::string kStart = R"(
  stack = f32[3,40,8] parameter(0)
  row = f32[1,8] parameter(1)
  at = s32[] parameter(2)
  which = s32[] parameter(3)
  zero = s32[] constant(0)
  one = s32[] constant(1)
  two = s32[] constant(2)
  none = f32[] constant(0)
  places = s32[1] reshape(at)
)";
const std::string kSet = "set {\n x = f32[] parameter(0)\n ROOT y = f32[] parameter(1)\n}\n";

std::string Take(const std::string &name, const std::string &stack, int part) {
  return Cat(name, ".slice = f32[1,40,8] slice(", stack, "), slice={[", part, ":", part + 1,
             "], [0:40], [0:8]}\n", name, ".old = f32[40,8] reshape(", name, ".slice)\n");
}

// Also gives the updated part with a leading dimension, and the sum of its rows.
std::string Update(const std::string &name, const std::string &row, bool scatters = false) {
  return Cat(name, " = f32[40,8] ",
             scatters
                 ? Cat("scatter(", name, ".old, places, ", row,
                       "), update_window_dims={1}, inserted_window_dims={0}, "
                       "scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=add_f32")
                 : Cat("dynamic-update-slice(", name, ".old, ", row, ", at, zero)"),
             "\n", name, ".part = f32[1,40,8] reshape(", name, ")\n", name,
             ".sum = f32[1,8] reduce(", name, ".part, none), dimensions={1}, to_apply=add_f32\n");
}

std::string Put(const std::string &result, const std::string &stack, const std::string &name,
                const std::string &part) {
  return Cat(result, " = f32[3,40,8] dynamic-update-slice(", stack, ", ", name, ".part, ", part,
             ", zero, zero)\n");
}

std::string End(const std::string &seen) {
  return Cat("r = (f32[3,40,8], f32[1,8]) tuple(next, ", seen, ")");
}

// Whether any kernel writes a part, or a part is copied. The harness donates nothing, so whole
// stacks are.
bool WritesAPart(const Sequence &sequence) {
  for (int i = 0; i < sequence.steps.count; ++i) {
    const Step *step = sequence.steps.at[i];
    for (int k = 0; step->sequences != nullptr && k < step_sequence_count(step); ++k) {
      if (WritesAPart(step->sequences[k])) return true;
    }
    if (step->sequences == nullptr && step->outputs.at[0]->bytes == 40 * 8 * sizeof(float))
      return true;
  }
  return false;
}

class StackedUpdatesTest : public CodegenTest {
 protected:
  // With indices inside the arrays and beyond both ends.
  void CheckValues(const std::string &text) {
    std::vector<std::vector<HloLiteral *>> runs;
    for (const auto &[at, which] : {std::pair{7, 1}, {-3, -1}, {40, 3}}) {
      runs.push_back(RandomArguments(Parse(text)->entry, -1, 1));
      hlo_literal_set_int(runs.back()[2], 0, at);
      hlo_literal_set_int(runs.back()[3], 0, which);
    }
    const std::vector<HloLiteral *> results = RunEach(Parse(text), runs, kMachines[1]);
    for (size_t i = 0; i < runs.size(); ++i) Compare(text, runs[i], results[i], 1e-5);
  }

  void CheckInPlace(const std::string &text) {
    SCOPED_TRACE(text);
    CheckValues(text);
    EXPECT_FALSE(WritesAPart(PlanOf(text)->functions[0]));
  }
};

TEST_F(StackedUpdatesTest, PartsThatArePutBackInTurn) {
  for (const bool scatters : {false, true}) {
    CheckInPlace(Module(Cat(kStart, Take("a", "stack", 2), Update("a", "row", scatters),
                            Put("first", "stack", "a", "two"), Take("b", "first", 0),
                            Update("b", "a.sum", scatters), R"(
      next = f32[3,40,8] scatter(first, zero, b), update_window_dims={0,1}, inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, index_vector_dim=0, to_apply=set
      )",
                            End("b.sum")),
                        kSet));
  }
}

TEST_F(StackedUpdatesTest, PartsThatAreStackedAgain) {
  CheckInPlace(Module(Cat(
      kStart, Take("a", "stack", 0), Take("b", "stack", 1), Take("c", "stack", 2),
      Update("c", "row"), Update("a", "c.sum"), Update("b", "a.sum"),
      "next = f32[3,40,8] concatenate(a.part, b.part, c.part), dimensions={0}\n", End("b.sum"))));
}

const std::string kTakeWhich = R"(
  a.slice = f32[1,40,8] dynamic-slice(stack, which, zero, zero), dynamic_slice_sizes={1,40,8}
  a.old = f32[40,8] reshape(a.slice)
)";

TEST_F(StackedUpdatesTest, APartThatIsChosenAtRunTime) {
  for (const bool scatters : {false, true}) {
    CheckInPlace(Module(Cat(kStart, kTakeWhich, Update("a", "row", scatters),
                            Put("next", "stack", "a", "which"), End("a.sum"))));
  }
}

TEST_F(StackedUpdatesTest, PartsThatGoElsewhereOrTwice) {
  const std::string two_updates = Update("a", "row") + Update("b", "a.sum");
  for (const std::string &body : {
           Cat(Take("a", "stack", 0), Update("a", "row"), Put("next", "stack", "a", "one")),
           Cat(kTakeWhich, Update("a", "row"), Put("next", "stack", "a", "at")),
           // The second is made from the part as it was before the first.
           Cat(Take("a", "stack", 1), Take("b", "stack", 1), two_updates,
               Put("first", "stack", "a", "one"), Put("next", "first", "b", "one")),
           Cat(kTakeWhich, Take("b", "stack", 1), two_updates, Put("first", "stack", "a", "which"),
               Put("next", "first", "b", "one")),
           Cat(Take("a", "stack", 0), Take("b", "stack", 1), two_updates,
               "next = f32[3,40,8] concatenate(b.part, a.part, a.part), dimensions={0}\n"),
       }) {
    CheckValues(Module(Cat(kStart, body, End("a.sum"))));
  }
}

std::string Scan(int trips) {
  const std::string state = "(s32[], f32[3,40,8], f32[3,40,8], f32[1,8], s32[])";
  const std::string unpack =
      Cat("s = ", state, " parameter(0)\nwhich = s32[] get-tuple-element(s), index=0\n");
  return Module(
      Cat(kStart, "zeros = f32[3,40,8] broadcast(none), dimensions={}\nstart = ", state,
          " tuple(zero, stack, zeros, row, at)\nend = ", state,
          R"( while(start), condition=test, body=step
      next = f32[3,40,8] get-tuple-element(end), index=2
      seen = f32[1,8] get-tuple-element(end), index=3
      )",
          End("seen")),
      Cat("test {\n", unpack, "n = s32[] constant(", trips,
          ")\nROOT more = pred[] compare(which, n), direction=LT\n}\nstep {\n", unpack, R"(
      stack = f32[3,40,8] get-tuple-element(s), index=1
      filled = f32[3,40,8] get-tuple-element(s), index=2
      row = f32[1,8] get-tuple-element(s), index=3
      at = s32[] get-tuple-element(s), index=4
      zero = s32[] constant(0)
      one = s32[] constant(1)
      none = f32[] constant(0)
      after = s32[] add(which, one))",
          kTakeWhich, Update("a", "row"), Put("next", "filled", "a", "which"), "ROOT r = ", state,
          " tuple(after, stack, next, a.sum, at)\n}\n"));
}

TEST_F(StackedUpdatesTest, AScanOverAllTheParts) { CheckInPlace(Scan(3)); }

TEST_F(StackedUpdatesTest, AScanThatMissesAPartOrTakesOneTwice) {
  CheckValues(Scan(2));
  CheckValues(Scan(4));
}

}  // namespace
