// Channels-first graphs pay for transposes only at their edges.
#include "compiler/passes/testing.h"

namespace {

class LayoutTest : public PassTest {
 protected:
  // `middle` goes from x, which is f32[2,4,6,6], to y, which is f32[2,4,H,W]. Both are between
  // channels-first convolutions. Returns how many transposes are left besides the two at the edges.
  int InnerTransposes(const std::string &middle, const std::string &size = "6,6") {
    const std::string convolve = ", w), window={size=1x1}, dim_labels=bf01_01io->bf01\n";
    HloModule *module = Module(
        "p = f32[2,4,6,6] parameter(0)\nw = f32[1,1,4,4] parameter(1)\n"
        "zero = f32[] constant(0)\nx = f32[2,4,6,6] convolution(p" +
        convolve + middle + "\nROOT z = f32[2,4," + size + "] convolution(y" + convolve);
    RunAndCompare(module);
    return static_cast<int>(Find(module, HLO_TRANSPOSE).size()) - 2;
  }
};

TEST_F(LayoutTest, PoolingPaddingAndReversal) {
  EXPECT_EQ(InnerTransposes(R"(
    a = f32[2,4,7,7] pad(x, zero), padding=0_0x0_0x1_0x0_1
    b = f32[2,4,7,7] reverse(a), dimensions={1,3}
    y = f32[2,4,4,4] reduce-window(b, zero), to_apply=max,
        window={size=1x1x3x3 stride=1x1x2x2 pad=0_0x0_0x1_1x1_1})",
                            "4,4"),
            0);
}

TEST_F(LayoutTest, SplitAndConcatenation) {
  EXPECT_EQ(InnerTransposes(R"(
    a = f32[2,1,6,6] slice(x), slice={[0:2],[0:1],[0:6],[0:6]}
    b = f32[2,3,6,6] slice(x), slice={[0:2],[1:4],[0:6],[0:6]}
    c = f32[2,3,6,6] tanh(b)
    y = f32[2,4,6,6] concatenate(c, a), dimensions={1})"),
            0);
}

TEST_F(LayoutTest, Resizing) {
  EXPECT_EQ(InnerTransposes(R"(
    a = f32[2,4,6,2,6,2] broadcast(x), dimensions={0,1,2,4}
    b = f32[2,4,12,12] reshape(a)
    i = s32[3] constant({0, 5, 11})
    y = f32[2,4,3,12] gather(b, i), offset_dims={0,1,3}, collapsed_slice_dims={2},
        start_index_map={2}, index_vector_dim=1, slice_sizes={2,4,1,12})",
                            "3,12"),
            0);
}

TEST_F(LayoutTest, GroupNormalisation) {
  EXPECT_EQ(InnerTransposes(R"(
    a = f32[2,2,72] reshape(x)
    b = f32[2,2] reduce(a, zero), dimensions={2}, to_apply=sum
    c = f32[2,2,72] broadcast(b), dimensions={0,1}
    d = f32[2,2,72] subtract(a, c)
    y = f32[2,4,6,6] reshape(d))"),
            0);
}

TEST_F(LayoutTest, TokensThatComeFromAnImageAndGoBack) {
  EXPECT_EQ(InnerTransposes(R"(
    a = f32[2,4,36] reshape(x)
    b = f32[2,36,4] transpose(a), dimensions={0,2,1}
    m = f32[4,4] parameter(2)
    c = f32[2,36,4] dot(b, m), lhs_contracting_dims={2}, rhs_contracting_dims={0}
    d = f32[2,4,36] transpose(c), dimensions={0,2,1}
    e = f32[2,4,6,6] reshape(d)
    y = f32[2,4,6,6] add(x, e))"),
            0);
}

TEST_F(LayoutTest, WindowsAroundADenseLayer) {
  EXPECT_EQ(InnerTransposes(R"(
    a = f32[2,4,2,3,2,3] reshape(x)
    b = f32[2,2,2,3,3,4] transpose(a), dimensions={0,2,4,3,5,1}
    c = f32[8,9,4] reshape(b)
    m = f32[4,4] parameter(2)
    d = f32[8,9,4] dot(c, m), lhs_contracting_dims={2}, rhs_contracting_dims={0}
    e = f32[2,2,2,3,3,4] reshape(d)
    f = f32[2,4,2,3,2,3] transpose(e), dimensions={0,5,1,3,2,4}
    y = f32[2,4,6,6] reshape(f))"),
            0);
}

TEST_F(LayoutTest, AChannelShuffleIsOneTranspose) {
  EXPECT_EQ(InnerTransposes(R"(
    a = f32[2,2,2,6,6] reshape(x)
    b = f32[2,2,2,6,6] transpose(a), dimensions={0,2,1,3,4}
    y = f32[2,4,6,6] reshape(b))"),
            1);
}

// No digit of the channels-last array is a dimension of this one.
TEST_F(LayoutTest, AReshapeThatFitsNoLayout) {
  EXPECT_LE(InnerTransposes(R"(
    a = f32[2,9,16] reshape(x)
    b = f32[2,9,16] reverse(a), dimensions={1}
    y = f32[2,4,6,6] reshape(b))"),
            2);
}

}  // namespace
