// Kernels that take whole rows, or a GPU's vectors, and the launches that they save.
#include <cmath>
#include <cstring>

#include "tests/codegen/gpu_test.h"

namespace {

std::string Replaced(std::string text, const std::string &word, const std::string &meaning) {
  for (size_t at = 0; (at = text.find(word, at)) != std::string::npos; at += meaning.size())
    text.replace(at, word.size(), meaning);
  return text;
}

// In the text, X stands for the array's shape and R for that of its rows. ROWS is the attributes of
// a reduction along them, and SPREAD those of the broadcast back.
std::string OverRows(std::string text, int64_t rows, int64_t length, const char *type = "f32") {
  const std::pair<std::string, std::string> words[] = {{"ROWS", "dimensions={1}, to_apply"},
                                                       {"SPREAD", "dimensions={0}"},
                                                       {"= X", "= " + Shape(type, {rows, length})},
                                                       {"= R", "= " + Shape(type, {rows})},
                                                       {"= C", "= " + Shape(type, {length})}};
  for (const auto &[word, meaning] : words) text = Replaced(text, word, meaning);
  return text;
}

const std::string kShifted = R"(
  least = f32[] constant(-inf)
  zero = f32[] constant(0)
  most = R reduce(x, least), ROWS=max_f32
  mosts = X broadcast(most), SPREAD
  shifted = X subtract(x, mosts)
  e = X exponential(shifted)
  sum = R reduce(e, zero), ROWS=add_f32
)";
const std::string kDivided = "sums = X broadcast(sum), SPREAD\n y = X divide(e, sums)\n";
const std::string kSoftmax = "x = X parameter(0)" + kShifted + kDivided;
const std::string kLayerNorm = R"(
  a = X parameter(0)
  residual = X parameter(1)
  scale = C parameter(2)
  x = X add(a, residual)
  zero = f32[] constant(0)
  squares = X multiply(x, x)
  sum = R reduce(x, zero), ROWS=add_f32
  energy = R reduce(squares, zero), ROWS=add_f32
  ratio = R divide(sum, energy)
  ratios = X broadcast(ratio), SPREAD
  centred = X subtract(x, ratios)
  spread = X multiply(centred, centred)
  variance = R reduce(spread, zero), ROWS=add_f32
  inverse = R rsqrt(variance)
  inverses = X broadcast(inverse), SPREAD
  scales = X broadcast(scale), dimensions={1}
  unit = X multiply(centred, inverses)
  y = X multiply(unit, scales)
)";

TEST_F(GpuTest, ASoftmaxOrLayerNormOfAnyRowsIsOneLaunch) {
  for (const Sizes &s : std::vector<Sizes>{
           {1, 2}, {37, 3}, {9, 10}, {5, 128}, {1, 1000}, {3, 768}, {2, 1027}, {1, 16388}}) {
    for (const std::string &text : {kSoftmax, kLayerNorm}) {
      first_constant_ = checks_ % 4 == 1 ? 2 : SIZE_MAX;
      CheckOnGpu(Module(OverRows(text, s[0], s[1])), 1e-5);
      EXPECT_EQ(Count("cuLaunchKernel"), 1);
    }
  }
}

TEST_F(GpuTest, ASoftmaxOfAnInnerDimensionIsOneLaunch) {
  for (const Sizes &s : std::vector<Sizes>{{3, 4, 5}, {1, 21, 70}, {2, 300, 3}, {1, 1500, 9}}) {
    std::string text = OverRows(kSoftmax, 0, 0);
    text = Replaced(Replaced(text, "[0,0]", Shape("", s)), "[0]", Shape("", {s[0], s[2]}));
    CheckOnGpu(Module(Replaced(text, "dimensions={0}", "dimensions={0,2}")), 1e-5);
    EXPECT_EQ(Count("cuLaunchKernel"), 1);
  }
}

// The last gives one element a row.
TEST_F(CodegenTest, ASoftmaxOrLayerNormIsOneKernel) {
  const std::string twice = "a = X parameter(0)\n x = X tanh(a)" + kShifted + kDivided;
  for (const Sizes &s : std::vector<Sizes>{{16, 64}, {130, 197}, {1, 4096}}) {
    for (const std::string &text :
         {kSoftmax, kLayerNorm, twice, "x = X parameter(0)" + kShifted + "y = R log(sum)"}) {
      const std::string module = Module(OverRows(text, s[0], s[1]));
      CheckOnNextMachine(module, 1e-5);
      EXPECT_EQ(PlanOf(module)->functions[0].steps.count, 1) << module;
    }
  }
}

TEST_F(CodegenTest, ARowGroupReadsAReductionThatIsStoredAnyway) {
  const std::string text = Module(
      OverRows(kSoftmax + "n = R negate(most)\n r = (f32[16,64], f32[16]) tuple(y, n)", 16, 64));
  CheckOnNextMachine(text, 1e-5);
  int reductions = 0;
  const Sequence &sequence = PlanOf(text)->functions[0];
  for (int i = 0; i < sequence.steps.count; ++i) {
    const HloVector body = sequence.steps.at[i]->kernel->body->instructions;
    for (int k = 0; k < body.count; ++k) reductions += body.at[k]->opcode == HLO_REDUCE;
  }
  EXPECT_EQ(reductions, 2);
}

TEST_F(CodegenTest, ARowGroupOverwritesItsInput) {
  const std::string text = Module(OverRows(R"(a = X parameter(0)
      b = f32[100,100] parameter(1)
      x = X dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0})" +
                                               kShifted + kDivided,
                                           12, 100));
  Check(text, 1e-4);
  const Step *softmax = PlanOf(text)->functions[0].steps.at[1];
  EXPECT_TRUE(same_place(softmax->inputs.at[0], softmax->outputs.at[0]));
}

TEST_F(GpuTest, ARowsNanOrInfinityStaysInThatRow) {
  const std::string text = Module(OverRows(kSoftmax, 5, 70));
  const std::vector<HloLiteral *> arguments = RandomArguments(Parse(text)->entry, -2, 2);
  auto *x = static_cast<float *>(arguments[0]->data);
  x[69] = NAN;
  x[70] = INFINITY;
  x[349] = -INFINITY;
  std::fill_n(x + 140, 70, -INFINITY);
  CheckWith(text, arguments, kGpu, 1e-6);
}

TEST_F(GpuTest, RowGroupsEndWhereAValueLeavesItsRows) {
  const std::string x = "x = X parameter(0)";
  const std::pair<std::string, int> cases[] = {
      // Masked, and of a reversal.
      {R"(a = X parameter(0)
          mask = pred[12] parameter(1)
          t = X reverse(a), dimensions={1}
          masks = pred[12,12] broadcast(mask), dimensions={1}
          low = f32[] constant(-1e9)
          lows = X broadcast(low), dimensions={}
          x = X select(masks, t, lows))" +
           kShifted + kDivided,
       1},
      {x + kShifted + "logs = R log(sum)\n y = R add(logs, most)", 1},
      {kSoftmax + "r = (f32[12,12], f32[12]) tuple(y, most)", 2},
      {kSoftmax + "r = (f32[12,12], f32[12,12]) tuple(y, e)", 3},
      // The same sums, along the other dimension.
      {kSoftmax + "across = X broadcast(sum), dimensions={1}\n r = X add(y, across)", 4},
      {x + kShifted + kDivided +
           "across = X broadcast(most), dimensions={1}\n r = X add(y, across)",
       4},
      // Two groups need the softmax.
      {kSoftmax + R"(half = f16[12,12] convert(y)
          total = R reduce(y, zero), ROWS=add_f32
          totals = X broadcast(total), SPREAD
          z = X divide(y, totals)
          r = (f16[12,12], f32[12,12]) tuple(half, z))",
       3},
      // Rows of two lengths.
      {kSoftmax + R"(flat = f32[4,36] reshape(y)
          total = f32[4] reduce(flat, zero), ROWS=add_f32
          totals = f32[4,36] broadcast(total), SPREAD
          r = f32[4,36] divide(flat, totals))",
       2},
  };
  for (const auto &[text, launches] : cases) {
    CheckOnGpu(Module(OverRows(text, 12, 12)), 1e-5);
    EXPECT_LE(Count("cuLaunchKernel"), launches) << text;
  }
}

TEST_F(GpuTest, RowGroupsOfOtherTypes) {
  for (const auto &[type, opcode] :
       std::vector<std::pair<const char *, const char *>>{{"f16", "maximum"},
                                                          {"f64", "add"},
                                                          {"s8", "add"},
                                                          {"s64", "minimum"},
                                                          {"pred", "xor"}}) {
    const std::string initial = type == std::string("pred") ? "true" : "1";
    CheckOnGpu(Module(OverRows(Cat("x = X parameter(0)\n one = ", type, "[] constant(", initial,
                                   ")\n all = R reduce(x, one), ROWS=f\n"
                                   "each = X broadcast(all), SPREAD\n y = X ",
                                   opcode, "(x, each)"),
                               3, 1040, type),
                      Combiner(type, opcode)),
               1e-12);
    EXPECT_EQ(Count("cuLaunchKernel"), 1);
  }
}

std::string TopK(const Sizes &sizes, int dimension, int64_t count, const std::string &type,
                 const std::string &order) {
  Sizes kept = sizes;
  kept[dimension] = count;
  const std::string keys = Shape(type, sizes), positions = Shape("s32", sizes);
  const std::string head = Cat("slice={[0:", kept[0], "], [0:", kept[1], "]}\n");
  return Module(
      Cat("x = ", keys, " parameter(0)\n n = ", positions, " iota(), iota_dimension=", dimension,
          "\n s = (", keys, ", ", positions, ") sort(x, n), dimensions={", dimension,
          "}, is_stable=true, to_apply=f\n v = ", keys, " get-tuple-element(s), index=0\n i = ",
          positions, " get-tuple-element(s), index=1\n a = ", Shape(type, kept), " slice(v), ",
          head, "b = ", Shape("s32", kept), " slice(i), ", head, "r = (", Shape("s32", kept), ", ",
          Shape(type, kept), ") tuple(b, a)"),
      Reducer(type,
              "p = s32[] parameter(2)\n q = s32[] parameter(3)\n"
              "ROOT r = pred[] compare(x, y), direction=" +
                  order));
}

TEST_F(GpuTest, TheFirstOfASortArePickedInOneLaunchWithTiesInOrder) {
  for (const auto &[sizes, dimension, count] : std::vector<std::tuple<Sizes, int, int64_t>>{
           {{1, 1000}, 1, 5}, {{70, 3}, 1, 2}, {{33, 5}, 0, 32}, {{2, 5000}, 1, 1}}) {
    CheckOnGpu(TopK(sizes, dimension, count, checks_ % 2 ? "s8" : "s64", "LT"), 0, -20, 20);
    EXPECT_EQ(Count("cuLaunchKernel"), 1);
  }
}

TEST_F(GpuTest, TheGreatestFloatsKeepTheirTotalOrderOnEveryDevice) {
  for (const auto &[length, count] : std::vector<std::pair<int64_t, int64_t>>{
           {200, 1}, {200, 9}, {9, 8}, {1100, 40}, {17000, 3}}) {
    const std::string text = TopK({1, length}, 1, count, "f32", "GT, type=TOTALORDER");
    const std::vector<HloLiteral *> arguments = RandomArguments(Parse(text)->entry, -2, -1);
    const float odd[] = {-0.0F, NAN, -NAN, 0, INFINITY, NAN, -INFINITY, 0};
    memcpy(arguments[0]->data, odd, sizeof odd);
    CheckWith(text, arguments, kGpu);
    CheckWith(text, arguments, kMachines[1]);
  }
}

// The second row starts 4,100 bytes in, and the result's second piece 12.
TEST_F(GpuTest, VectorsAreOnlyAsWideAsTheirAddressesAllow) {
  const char *const bodies[] = {
      R"(a = f32[2,1025] parameter(0)
         p = f32[1,1025] slice(a), slice={[0:1], [0:1025]}
         q = f32[1,1025] slice(a), slice={[1:2], [0:1025]}
         first = f32[1,3] parameter(1)
         sum = f32[1,1025] add(p, q)
         r = f32[1,1028] concatenate(first, sum), dimensions={1})",
      R"(a = s8[3,32] parameter(0)
         z = s8[] parameter(1)
         r = s8[6,64] pad(a, z), padding=1_0_1x16_16)",
      R"(a = f16[3,8] parameter(0)
         b = f16[3,24] parameter(1)
         r = f16[3,32] concatenate(a, b), dimensions={1})",
      R"(a = f32[4,16] parameter(0)
         b = f32[2,8] parameter(1)
         i = s32[] parameter(2)
         r = f32[4,16] dynamic-update-slice(a, b, i, i))",
      R"(a = f32[1,7,7,8] parameter(0)
         z = f32[] constant(-inf)
         r = f32[1,4,4,8] reduce-window(a, z), window={size=1x3x3x1 stride=1x2x2x1 pad=0_0x1_1x1_1x0_0}, to_apply=max_f32)"};
  for (const char *body : bodies) {
    const std::string text = Module(body);
    CheckWith(text, RandomArguments(Parse(text)->entry, 1, 2), kGpu);
    EXPECT_EQ(simulator::Recorded().widest_load, 16U) << body;
  }
}

}  // namespace
