// Loops that a GPU runs as one kernel.
#include <algorithm>
#include <cmath>

#include "tests/codegen/harness.h"
#include "tests/cuda/simulator/simulator.h"

namespace {

using Names = std::vector<std::string>;

// A state's first value is a parameter, and the loop's results are all of its states.
struct State {
  std::string name, shape;
  bool changes = true;  // The body then gives its next value the name with a 1 after it.
};

std::string CountedLoop(int trips, const std::vector<State> &states, const std::string &body) {
  std::string shapes = "s32[]", reads, parameters, first = "zero", next = "t1";
  for (size_t i = 0; i < states.size(); i++) {
    const auto &[name, shape, changes] = states[i];
    shapes += ", " + shape;
    reads += Cat(name, " = ", shape, " get-tuple-element(s), index=", i + 1, "\n");
    parameters += Cat(name, " = ", shape, " parameter(", i, ")\n");
    first += ", " + name;
    next += Cat(", ", name, changes ? "1" : "");
  }
  const std::string tuple = Cat("(", shapes, ")"), zero = "zero = s32[] constant(0)\n";
  const std::string head =
      Cat(" {\n s = ", tuple, " parameter(0)\n t = s32[] get-tuple-element(s), index=0\n");
  return Module(Cat(parameters, zero, "first = ", tuple, " tuple(", first, ")\n last = ", tuple,
                    " while(first), condition=goes_on, body=trip"),
                Cat("goes_on", head, "n = s32[] constant(", trips,
                    ")\n ROOT c = pred[] compare(t, n), direction=LT\n}\n trip", head, reads, zero,
                    "one = s32[] constant(1)\n t1 = s32[] add(t, one)\n", body,
                    "\n ROOT r = ", tuple, " tuple(", next, ")\n}\n"));
}

std::string F32(const std::vector<int64_t> &dims) { return Shape("f32", dims); }

constexpr char kProduct[] = ", lhs_contracting_dims={1}, rhs_contracting_dims={0}\n";

// It returns its sequence, last trip first.
std::string Lstm(int trips, int64_t batch, int64_t units) {
  const std::string row = F32({batch, units}), gates = F32({batch, 4 * units});
  const std::string inputs = F32({trips, batch, 4 * units}), outputs = F32({trips, batch, units});
  std::string body = Cat("x = ", F32({1, batch, 4 * units}),
                         " dynamic-slice(xs, t, zero, zero), dynamic_slice_sizes={1,", batch, ",",
                         4 * units, "}\n flat = ", gates, " reshape(x)\n p = ", gates, " dot(h, w)",
                         kProduct, "z = ", gates, " add(flat, p)\n");
  for (int i = 0; i < 4; i++) {
    body +=
        Cat("z", i, " = ", row, " slice(z), slice={[0:", batch, "], [", i * units, ":",
            (i + 1) * units, "]}\n g", i, " = ", row, i == 2 ? " tanh(z" : " logistic(z", i, ")\n");
  }
  body += Cat("kept = ", row, " multiply(g1, c)\n new = ", row, " multiply(g0, g2)\n c1 = ", row,
              " add(kept, new)\n out = ", row, " tanh(c1)\n h1 = ", row,
              " multiply(g3, out)\n y = ", F32({1, batch, units}),
              " reshape(h1)\n end = s32[] constant(", trips - 1,
              ")\n back = s32[] subtract(end, t)\n ys1 = ", outputs,
              " dynamic-update-slice(ys, y, back, zero, zero)");
  return CountedLoop(trips,
                     {{"h", row},
                      {"c", row},
                      {"ys", outputs},
                      {"xs", inputs, false},
                      {"w", F32({units, 4 * units}), false}},
                     body);
}

class BlockLoopTest : public CodegenTest {
 protected:
  void SetUp() override {
    if (!simulator::HasToolkit()) GTEST_SKIP() << "needs the CUDA Toolkit";
  }

  long Launches(const std::string &text, double range = 0.5) {
    CheckWith(text, RandomArguments(Parse(text)->entry, -range, range),
              checks_++ % 3 == 2 ? kWideGpu : kGpu, 1e-4);
    return LastLaunches();
  }

  // With the library's products, in one run.
  static long LastLaunches() {
    const Names &calls = simulator::Recorded().calls;
    return std::count_if(calls.begin(),
                         std::find(calls.begin(), calls.end(), "cuStreamBeginCapture"),
                         [](const std::string &call) {
                           return call.find("LaunchKernel") != std::string::npos ||
                                  call.find("emm") != std::string::npos;
                         });
  }

  int checks_ = 0;
};

TEST_F(BlockLoopTest, AnLstmIsOneLaunchAtAnyBatch) {
  EXPECT_EQ(Launches(Lstm(5, 1, 3)), 1);
  EXPECT_EQ(Launches(Lstm(4, 4, 4)), 1);
  EXPECT_EQ(Launches(Lstm(3, 3, 37)), 1);
}

TEST_F(BlockLoopTest, WeightsAreInRegistersSharedMemoryAndTheCache) {
  first_constant_ = 4;
  EXPECT_EQ(Launches(Lstm(3, 2, 150), 0.2), 1);
}

TEST_F(BlockLoopTest, LargeWeightsStayWithSeparateLaunches) {
  EXPECT_GT(Launches(Lstm(2, 1, 512), 0.1), 2);
}

// The state is a matrix's transpose, joined to the input, and normalised after two products.
TEST_F(BlockLoopTest, ACellWithJoinedInputsChainedProductsAndAReduction) {
  EXPECT_EQ(
      Launches(CountedLoop(
          5,
          {{"h", "f32[10,3]"},
           {"xs", "f32[3,5]", false},
           {"u", "f32[11,13]", false},
           {"v", "f32[13,10]", false}},
          Cat("x = f32[3,1] dynamic-slice(xs, zero, t), dynamic_slice_sizes={3,1}\n"
              "rows = f32[3,10] transpose(h), dimensions={1,0}\n"
              "both = f32[3,11] concatenate(x, rows), dimensions={1}\n"
              "p = f32[3,13] dot(both, u)",
              kProduct, "q = f32[3,10] dot(p, v)", kProduct,
              "e = f32[3,10] exponential(q)\n none = f32[] constant(0)\n"
              "sum = f32[3] reduce(e, none), dimensions={1}, to_apply=add_f32\n"
              "sums = f32[3,10] broadcast(sum), dimensions={0}\n d = f32[3,10] divide(e, sums)\n"
              "h1 = f32[10,3] transpose(d), dimensions={1,0}"))),
      1);
}

TEST_F(BlockLoopTest, AProductTakesNarrowOperands) {
  for (const char *type : {"f16", "bf16"}) {
    EXPECT_EQ(Launches(CountedLoop(2, {{"h", "f32[2,90]"}, {"w", Cat(type, "[90,90]"), false}},
                                   Cat("r0 = f32[2,90] sign(h)\n n = ", type,
                                       "[2,90] convert(r0)\n h1 = f32[2,90] dot(n, w)", kProduct))),
              1);
  }
}

// Each row needs the mean of all, so a block for each row would be wrong.
TEST_F(BlockLoopTest, RowsThatMixStayTogether) {
  EXPECT_EQ(
      Launches(CountedLoop(
          4, {{"h", "f32[6,12]"}, {"w", "f32[12,12]", false}},
          Cat("p = f32[6,12] dot(h, w)", kProduct,
              "none = f32[] constant(0)\n sum = f32[12] reduce(h, none), dimensions={0}, "
              "to_apply=add_f32\n"
              "sums = f32[6,12] broadcast(sum), dimensions={1}\n d = f32[6,12] subtract(p, sums)\n"
              "r0 = f32[6,12] reverse(d), dimensions={0}\n h1 = f32[6,12] tanh(r0)"))),
      1);
}

TEST_F(BlockLoopTest, StatesSwapShiftAndUpdateThemselves) {
  EXPECT_EQ(
      Launches(CountedLoop(
          7, {{"a", "f32[300]"}, {"b", "f32[300]"}, {"k", "f32[]"}, {"log", "f32[2]"}},
          "a1 = f32[300] copy(b)\n most = f32[149] slice(a), slice={[1:150]}\n"
          "spread = f32[300] pad(most, k), padding=2_1_1\n few = f32[2] slice(b), slice={[7:9]}\n"
          "b1 = f32[300] dynamic-update-slice(spread, few, t)\n"
          "at = f32[1] dynamic-slice(a, t), dynamic_slice_sizes={1}\n k0 = f32[] reshape(at)\n"
          "k1 = f32[] add(k, k0)\n log1 = f32[2] dynamic-update-slice(log, at, t)")),
      1);
}

TEST_F(BlockLoopTest, IndependentElementsAreCutIntoRuns) {
  EXPECT_EQ(Launches(CountedLoop(9, {{"x", "f64[7000]"}, {"v", "f64[7000]"}},
                                 "v1 = f64[7000] subtract(v, x)\n x1 = f64[7000] add(x, v1)")),
            1);
}

// Zeros, infinities and quotients that overflow or are denormal take another path than the rest.
TEST_F(BlockLoopTest, DivisionsAreExactAtEverySize) {
  const std::string text = CountedLoop(2, {{"a", "f32[512]"}, {"b", "f32[512]"}},
                                       "a1 = f32[512] divide(a, b)\n b1 = f32[512] divide(b, a1)");
  const std::vector<HloLiteral *> arguments = RandomArguments(Parse(text)->entry, -2, 2);
  for (HloLiteral *argument : arguments) {
    float *values = static_cast<float *>(argument->data);
    for (int i = 0; i < 256; i++) values[i] = std::ldexp(values[i], Draw(-160, 130));
  }
  CheckWith(text, arguments, kGpu);
  EXPECT_EQ(LastLaunches(), 1);
}

TEST_F(BlockLoopTest, ALoopThatRunsUntilItConvergesReadsNothingBack) {
  const std::string head =
      " {\n s = (f32[70]) parameter(0)\n x = f32[70] get-tuple-element(s), index=0\n";
  const std::string callees =
      Cat("large", head,
          "least = f32[] constant(-inf)\n limit = f32[] constant(0.01)\n"
          "top = f32[] reduce(x, least), dimensions={0}, to_apply=max_f32\n"
          "ROOT c = pred[] compare(top, limit), direction=GT\n}\n square",
          head, "y = f32[70] multiply(x, x)\n ROOT r = (f32[70]) tuple(y)\n}\n");
  const std::string text = Module(
      "x = f32[70] parameter(0)\n first = (f32[70]) tuple(x)\n"
      "last = (f32[70]) while(first), condition=large, body=square",
      callees);
  EXPECT_EQ(Launches(text, 0.9), 2);  // The first condition has its own.
  EXPECT_EQ(Launches(text, 0.001), 2);
}

}  // namespace
