#include "tests/codegen/harness.h"

namespace {

class TransposeTest : public CodegenTest {
 protected:
  // A broadcast goes in before the transpose, and a whole array after it.
  static std::string Text(const std::string &type, const std::vector<int64_t> &dims,
                          const std::vector<int> &order) {
    std::vector<int64_t> turned;
    std::string list;
    for (const int d : order) {
      list += Cat(turned.empty() ? "" : ",", d);
      turned.push_back(dims[d]);
    }
    const std::string before = Shape(type, dims), after = Shape(type, turned);
    return Module(Cat("x = ", before, " parameter(0)\nv = ", Shape(type, {dims.back()}),
                      " parameter(1)\ny = ", after, " parameter(2)\nb = ", before,
                      " broadcast(v), dimensions={", dims.size() - 1, "}\nm = ", before,
                      " maximum(x, b)\nt = ", after, " transpose(m), dimensions={", list,
                      "}\nr = ", after, " minimum(t, y)"));
  }
};

TEST_F(TransposeTest, IsDoneInTilesIfItScatters) {
  const auto kind = [&](const std::vector<int64_t> &dims, const std::vector<int> &order) {
    return PlanOf(Text("f32", dims, order))->functions[0].steps.at[0]->kernel->kind;
  };
  EXPECT_EQ(kind({40, 40}, {1, 0}), KERNEL_TILED_TRANSPOSE);
  EXPECT_EQ(kind({6, 7, 40}, {1, 0, 2}), KERNEL_ELEMENTS);
}

TEST_F(TransposeTest, WholeAndRaggedTiles) {
  Check(Text("f32", {32, 48}, {1, 0}));
  Check(Text("f32", {2, 19, 1, 37}, {3, 0, 1, 2}));
}

TEST_F(TransposeTest, TilesOfOneRowAtEveryLevel) {
  const std::string text =
      Module("x = f32[14,17,16] parameter(0)\ny = f32[14,16,17] transpose(x), dimensions={0,2,1}");
  for (int turn = 0; turn < 5; ++turn)
    CheckWith(text, RandomArguments(Parse(text)->entry), DefaultMachineAt(turn));
}

TEST_F(TransposeTest, FewPlanesAreWoven) {
  for (const int planes : {2, 3, 4, 5}) CheckOnNextMachine(Text("f32", {7, planes, 58}, {0, 2, 1}));
}

TEST_F(TransposeTest, APitchThatIsAPowerOfTwoGoesThroughBlocks) {
  Check(Text("f32", {512, 67}, {1, 0}));
  CheckOnNextMachine(Text("f64", {65, 256}, {1, 0}));
  CheckOnNextMachine(Text("bf16", {33, 8, 128}, {2, 1, 0}));
  CheckOnNextMachine(Text("pred", {2048, 35}, {1, 0}));
}

TEST_F(TransposeTest, ATallMatrixGoesThroughRaggedBlocks) {
  const std::string text = Module(
      "x = s64[1601,83] parameter(0)\ny = s64[83,1601] parameter(1)\n"
      "t = s64[83,1601] transpose(x), dimensions={1,0}\nr = s64[83,1601] add(t, y)");
  for (int round = 0; round < Rounds(1); ++round) CheckOnNextMachine(text);
}

TEST_F(TransposeTest, OtherTypes) {
  for (const char *type : {"pred", "u8", "bf16", "s64"})
    CheckOnNextMachine(Text(type, {17, 3, 21}, {2, 1, 0}));
}

}  // namespace
