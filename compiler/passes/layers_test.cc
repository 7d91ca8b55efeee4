#include <cmath>

#include "compiler/passes/testing.h"

namespace {

class RecogniseLayersTest : public PassTest {
 protected:
  // `p` is the softmax of the rows of the first parameter.
  static std::string Softmax() {
    return R"(
      x = f32[2,3,8] parameter(0)
      zero = f32[] constant(0)
      lowest = f32[] constant(-inf)
      m = f32[2,3] reduce(x, lowest), dimensions={2}, to_apply=max
      ms = f32[2,3,8] broadcast(m), dimensions={0,1}
      d = f32[2,3,8] subtract(x, ms)
      e = f32[2,3,8] exponential(d)
      s = f32[2,3] reduce(e, zero), dimensions={2}, to_apply=sum
      ss = f32[2,3,8] broadcast(s), dimensions={0,1}
      p = f32[2,3,8] divide(e, ss)
      v = f32[2,8,4] parameter(1)
    )";
  }
  static std::string TimesValues(const std::string &weights) {
    return "ROOT y = f32[2,3,4] dot(" + weights +
           ", v), lhs_batch_dims={0}, rhs_batch_dims={0}, lhs_contracting_dims={2}, "
           "rhs_contracting_dims={1}";
  }
};

TEST_F(RecogniseLayersTest, Gelu) {
  EXPECT_EQ(Run(R"(
    x = f32[9] parameter(0)
    e = f32[9] erf(x)
    one = f32[] constant(1)
    ones = f32[9] broadcast(one), dimensions={}
    ROOT y = f32[9] add(ones, e))"),
            "erf-plus-one(p0)");
}

TEST_F(RecogniseLayersTest, OnlyADeviationIsInverted) {
  const auto divided_by = [&](const std::string &opcode) {
    return Run("x = f32[3,8] parameter(0)\nv = f32[3] parameter(1)\nd = f32[3] " + opcode + R"((v)
      ds = f32[3,8] broadcast(d), dimensions={0}
      ROOT y = f32[3,8] divide(x, ds))");
  };
  lowest_argument_ = 0.5;
  EXPECT_EQ(divided_by("sqrt"), "multiply(p0, broadcast(divide(broadcast(1), sqrt(p1))))");
  EXPECT_EQ(divided_by("exponential"), "divide(p0, broadcast(exponential(p1)))");
}

TEST_F(RecogniseLayersTest, AttentionIsNormalisedAfterItsSecondProduct) {
  EXPECT_EQ(Run(Softmax() + TimesValues("p")).rfind("multiply(dot(exponential(", 0), 0);
}

TEST_F(RecogniseLayersTest, AQueryThatSeesNoKeyStillGetsZeros) {
  HloModule *module = Module(Softmax() + R"(
    is_nan = pred[2,3,8] compare(p, p), direction=NE
    zeros = f32[2,3,8] broadcast(zero), dimensions={}
    q = f32[2,3,8] select(is_nan, zeros, p)
  )" + TimesValues("q"));
  const auto arguments = RandomArguments(module->entry, -4);
  for (int i = 0; i < 10; ++i) hlo_literal_set_double(arguments[0], i, -INFINITY);
  hlo_literal_set_double(arguments[0], 17, INFINITY);
  hlo_literal_set_double(arguments[0], 25, NAN);
  const HloLiteral *expected = Evaluate(module, arguments);
  EXPECT_EQ(Run(module).rfind("multiply(dot(", 0), 0);
  EXPECT_TRUE(LiteralsNear(Evaluate(module, arguments), expected, 1e-5, 1e-5));
  EXPECT_EQ(hlo_literal_get_double(expected, 0), 0);
}

TEST_F(RecogniseLayersTest, ATableIsMultipliedBeforeItsRowsAreRepeated) {
  const auto with_nodes = [&](const std::string &nodes) {
    return Run("table = f32[" + nodes + R"(,4] parameter(0)
      ends = s32[8,1] parameter(1)
      edges = f32[8,2] parameter(2)
      w = f32[3,6] parameter(3)
      rows = f32[8,4] gather(table, ends), offset_dims={1}, collapsed_slice_dims={0}, start_index_map={0}, index_vector_dim=1, slice_sizes={1,4}
      both = f32[8,6] concatenate(edges, rows), dimensions={1}
      ROOT y = f32[8,3] dot(both, w), lhs_contracting_dims={1}, rhs_contracting_dims={1})",
               multiply_before_gathering);
  };
  EXPECT_EQ(with_nodes("4"), "add(dot(p2, slice(p3)), gather(dot(p0, slice(p3)), p1))");
  EXPECT_EQ(with_nodes("5"), "dot(concatenate(p2, gather(p0, p1)), p3)");
}

}  // namespace
