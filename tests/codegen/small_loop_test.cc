// Loops over small arrays, which become scalar code with their state in registers.
#include "tests/codegen/harness.h"

namespace {

class SmallLoopTest : public CodegenTest {
 protected:
  // A trip sees i, a and b, and a long array `log`. It defines next_a and next_b.
  static std::string Loop(const std::string &trip, const std::string &callees = "", int trips = 9) {
    const std::string state = "(s32[], f32[3,3], f32[3,3], f32[50,9])";
    const std::string unpack = Cat("s = ", state, R"( parameter(0)
      i = s32[] get-tuple-element(s), index=0
      a = f32[3,3] get-tuple-element(s), index=1
      b = f32[3,3] get-tuple-element(s), index=2
      log = f32[50,9] get-tuple-element(s), index=3
      zero = s32[] constant(0)
      one = s32[] constant(1)
)");
    return Module(
        Cat(R"(x = f32[3,3] parameter(0)
      y = f32[3,3] parameter(1)
      z = f32[50,9] parameter(2)
      zero = s32[] constant(0)
      start = )",
            state, " tuple(zero, x, y, z)\nend = ", state,
            " while(start), condition=test, body=trip"),
        Cat(callees, "test {\n", unpack, "n = s32[] constant(", trips,
            ")\nROOT more = pred[] compare(i, n), direction=LT\n}\n", "trip {\n", unpack, trip, R"(
      row = f32[1,9] reshape(next_a)
      next_log = f32[50,9] dynamic-update-slice(log, row, i, zero)
      k = s32[] add(i, one)
      ROOT next = )",
            state, " tuple(k, next_a, next_b, next_log)\n}\n"));
  }

  void CheckSmall(const std::string &text) {
    const Sequence &entry = PlanOf(text)->functions[0];
    int small_loops = 0;
    for (int i = 0; i < entry.steps.count; ++i)
      small_loops += entry.steps.at[i]->kind == STEP_SMALL_LOOP;
    EXPECT_EQ(small_loops, 1);
    for (const Machine &machine : {kMachines[1], DefaultMachineAt(0), kDefaultMachine}) {
      CheckWith(text, RandomArguments(Parse(text)->entry, -0.6, 0.6), machine, 1e-4);
    }
  }
};

TEST_F(SmallLoopTest, SwapsItsState) {
  for (const int trips : {2, 9})
    CheckSmall(Loop("next_a = f32[3,3] copy(b)\nnext_b = f32[3,3] transpose(a), dimensions={1,0}",
                    "", trips));
}

TEST_F(SmallLoopTest, MultipliesInEveryOrientation) {
  for (int sides = 0; sides < 4; ++sides) {
    CheckSmall(Loop(Cat("d = f32[3,3] dot(a, b), lhs_contracting_dims={", sides / 2,
                        "}, rhs_contracting_dims={", sides % 2,
                        "}\nnext_a = f32[3,3] add(d, b)\nnext_b = f32[3,3] copy(b)")));
  }
}

TEST_F(SmallLoopTest, IndexesItsStateAndItsLog) {
  CheckSmall(Loop(R"(
    column = f32[3,1] dynamic-slice(a, zero, i), dynamic_slice_sizes={3,1}
    next_b = f32[3,3] dynamic-update-slice(b, column, zero, i)
    where = s32[1] reshape(i)
    flat = f32[3] reshape(column)
    spread = f32[3,3] scatter(b, where, flat), update_window_dims={0}, inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, index_vector_dim=0, to_apply=add_f32
    before = s32[] subtract(i, one)
    old = f32[1,9] dynamic-slice(log, before, zero), dynamic_slice_sizes={1,9}
    square = f32[3,3] reshape(old)
    next_a = f32[3,3] subtract(spread, square))"));
}

TEST_F(SmallLoopTest, HoldsLoopsAndBranchesOfItsOwn) {
  CheckSmall(Loop(R"(
    solved = f32[3,3] triangular-solve(a, b), left_side=true, lower=true, unit_diagonal=true
    odd = s32[] and(i, one)
    next_a = f32[3,3] conditional(odd, solved, a), branch_computations={halve, total}
    next_b = f32[3,3] reverse(b), dimensions={1})",
                  R"(
    halve {
      v = f32[3,3] parameter(0)
      half = f32[] constant(0.5)
      halves = f32[3,3] broadcast(half), dimensions={}
      ROOT r = f32[3,3] multiply(v, halves)
    }
    total {
      v = f32[3,3] parameter(0)
      nothing = f32[] constant(0)
      sums = f32[3] reduce(v, nothing), dimensions={1}, to_apply=add_f32
      line = f32[3,1] reshape(sums)
      ROOT r = f32[3,3] pad(line, nothing), padding=0_0x1_1
    })"));
}

}  // namespace
