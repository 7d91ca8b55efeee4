#include "compiler/passes/testing.h"

namespace {

using LoweringTest = PassTest;

const char kScalarCallees[] = R"(
  scaled {
    a = f32[] parameter(0)
    two = f32[] constant(2)
    b = f32[] multiply(a, two)
    ROOT c = s32[] convert(b)
  }
  repeated {
    a = f32[] parameter(0)
    b = f32[] parameter(1)
    c = f32[3] broadcast(a), dimensions={}
    ROOT d = f32[] reduce(c, b), dimensions={0}, to_apply=sum
  })";

TEST_F(LoweringTest, CallsAndCopiesAreInlined) {
  EXPECT_EQ(Run(R"(x = f32[] parameter(0)
    y = f32[] copy(x)
    ROOT z = f32[] call(x, y), to_apply=sum)",
                inline_calls),
            "add(p0, p0)");
}

TEST_F(LoweringTest, AnElementwiseMapRunsOverArrays) {
  EXPECT_EQ(Run(Module(R"(x = f32[2,3] parameter(0)
    ROOT m = s32[2,3] map(x), dimensions={0,1}, to_apply=scaled)",
                       kScalarCallees),
                expand_map),
            "convert(multiply(p0, broadcast(2)))");
}

TEST_F(LoweringTest, AnyOtherMapIsALoop) {
  HloModule *module = Module(R"(x = f32[2,3] parameter(0)
    ROOT m = f32[2,3] map(x, x), dimensions={0,1}, to_apply=repeated)",
                             kScalarCallees);
  Run(module);
  EXPECT_EQ(Find(module, HLO_WHILE).size(), 1u);
}

TEST_F(LoweringTest, AReducerOverArraysIsRefused) {
  HloModule *module = Module(R"(x = f32[4] parameter(0)
    zero = f32[] constant(0)
    ROOT r = f32[] reduce(x, zero), dimensions={0}, to_apply=repeated, metadata={op_name="total"})",
                             kScalarCallees);
  EXPECT_FALSE(run_passes(module, &TYPICAL_CPU, nullptr, nullptr, &diagnostics_));
  EXPECT_EQ(Errors(),
            "node 'total': cannot rewrite reduce: its computation has a broadcast of f32[3], but "
            "only elementwise operations on scalars are supported");
}

TEST_F(LoweringTest, BatchNormsAreExpanded) {
  lowest_argument_ = 0.5;
  EXPECT_EQ(Run(R"(x = f32[2,3,4] parameter(0)
    g = f32[2,3,4] parameter(1)
    u = f32[3] parameter(2)
    v = f32[3] parameter(3)
    a = f32[2,3,4] batch-norm-inference(x, u, v, v, u), epsilon=0.1, feature_index=1
    b = (f32[2,3,4], f32[3], f32[3]) batch-norm-training(x, u, v), epsilon=0.1, feature_index=1
    c = (f32[2,3,4], f32[3], f32[3]) batch-norm-grad(x, u, v, u, g), epsilon=0.1, feature_index=1
    ROOT t = (f32[2,3,4], (f32[2,3,4], f32[3], f32[3]), (f32[2,3,4], f32[3], f32[3])) tuple(a, b, c))")
                .find("batch-norm"),
            std::string::npos);
}

TEST_F(LoweringTest, SelectAndScatterIsAWindowAndAScatter) {
  HloModule *module = Module(R"(x = f32[5,6] parameter(0)
    source = f32[3,3] parameter(1)
    ties = f32[5,6] floor(x)
    zero = f32[] constant(0)
    ROOT s = f32[5,6] select-and-scatter(ties, source, zero), window={size=3x3 stride=2x2 pad=1_1x1_0}, select=at_least, scatter=sum)");
  Run(module);
  EXPECT_EQ(Find(module, HLO_SCATTER).size(), 1u);
}

class DotTest : public PassTest {
 protected:
  std::string Dot(
      const std::string &lhs, const std::string &rhs, const std::string &result,
      const std::string &dimensions = "lhs_contracting_dims={1}, rhs_contracting_dims={0}") {
    return Run("y = " + rhs + " parameter(0)\n x = " + lhs + "\n ROOT d = " + result +
               " dot(x, y), " + dimensions);
  }
};

TEST_F(DotTest, TakesItsCanonicalForm) {
  EXPECT_EQ(Dot("f32[3,2] parameter(1)", "f32[4,3]", "f32[2,4]",
                "lhs_contracting_dims={0}, rhs_contracting_dims={1}"),
            "dot(p1, p0)");
  EXPECT_EQ(Dot("bf16[2,3] parameter(1)", "bf16[3,4]", "bf16[2,4]"),
            "convert(dot(convert(p1), convert(p0)))");
  EXPECT_EQ(Dot("f32[2,1] parameter(1)", "f32[1,4]", "f32[2,4]"),
            "multiply(broadcast(reshape(p1)), broadcast(reshape(p0)))");
  EXPECT_EQ(Dot("f32[2,3] parameter(1)", "f32[3]", "f32[2]"),
            "reshape(reduce(reshape(multiply(p1, broadcast(p0))), 0))");
  EXPECT_EQ(Dot("f32[2,2] constant({{1, 2}, {3, 4}})", "f32[2]", "f32[2]"),
            "reshape(dot(reshape(p0), c))");
}

TEST_F(DotTest, WeightsRepeatedOverABatchMakeOneProduct) {
  EXPECT_EQ(Run(R"(x = f32[5,2,3] parameter(0)
    w = f32[3,4] parameter(1)
    b = f32[5,3,4] broadcast(w), dimensions={1,2}
    ROOT d = f32[5,2,4] dot(x, b), lhs_batch_dims={0}, lhs_contracting_dims={2}, rhs_batch_dims={0}, rhs_contracting_dims={1})"),
            "reshape(dot(reshape(p0), p1))");
}

TEST_F(LoweringTest, ATransposedConvolutionMultipliesNoInsertedZeros) {
  HloModule *module = Module(R"(x = f32[1,4,4,2] parameter(0)
    w = f32[4,4,2,3] parameter(1)
    ROOT c = f32[1,8,8,3] convolution(x, w), window={size=4x4 pad=2_2x2_2 lhs_dilate=2x2}, dim_labels=b01f_01io->b01f)");
  Run(module);
  EXPECT_TRUE(Find(module, HLO_PAD).empty());
  ASSERT_EQ(Find(module, HLO_CONVOLUTION).size(), 1u);
  EXPECT_STREQ(hlo_shape_string(arena_, &Find(module, HLO_CONVOLUTION)[0]->shape), "f32[1,5,5,12]");
}

TEST_F(LoweringTest, FourSpatialDimensionsAreRefused) {
  HloModule *module = Module(R"(x = f32[1,2,2,2,2,1] parameter(0)
    w = f32[1,1,1,1,1,1] parameter(1)
    ROOT c = f32[1,2,2,2,2,1] convolution(x, w), window={size=1x1x1x1}, dim_labels=b0123f_0123io->b0123f)");
  EXPECT_FALSE(run_passes(module, &TYPICAL_CPU, nullptr, nullptr, &diagnostics_));
  EXPECT_NE(Errors().find("4 spatial dimensions"), std::string::npos) << Errors();
}

TEST_F(LoweringTest, NegativePaddingIsASlice) {
  EXPECT_EQ(Run(R"(x = f32[5] parameter(0)
    one = f32[] constant(1)
    ROOT p = f32[8] pad(x, one), padding=-3_2_1)",
                canonicalize_padding),
            "pad(slice(p0), 1)");
}

}  // namespace
