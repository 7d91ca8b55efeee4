// Weights that stay narrow: what kernels give with them, and how much room they take.
#include <cmath>

#include "tests/codegen/harness.h"
#include "tests/codegen/levels.h"
#include "tests/cuda/simulator/simulator.h"

namespace {

// A matrix of `columns` by `depth`, or the other way round, as a model spells it out.
struct Matrix {
  std::string type;
  int64_t columns, depth;
  int64_t block = 0;  // 0 for no scales.
  bool has_zeros = false, has_nibbles = false, is_turned = false;

  std::vector<int64_t> Order(std::vector<int64_t> along_depth) const {
    along_depth.insert(is_turned ? along_depth.end() : along_depth.begin(), columns);
    return along_depth;
  }

  // Defines w from parameters 2 and on.
  std::string Text() const {
    const std::string whole = Shape("f32", Order({depth}));
    const std::string levels = Cat("q = ", Shape(type, Order({depth})), " parameter(2)\n");
    if (block == 0) return Cat(levels, "w = ", whole, " convert(q)\n");
    const std::string cut = Shape("f32", Order({depth / block, block}));
    const std::string spread = is_turned ? "), dimensions={0,2}\n" : "), dimensions={0,1}\n";
    const std::string few = Shape("f32", Order({depth / block}));
    std::string text =
        Cat(levels, "f = ", whole, " convert(q)\nr = ", cut,
            " reshape(f)\ns = ", Shape("f16", Order({depth / block})), " parameter(3)\nsf = ", few,
            " convert(s)\nsb = ", cut, " broadcast(sf", spread);
    if (has_zeros) {
      text += Cat("z = ", Shape(type, Order({depth / block})), " parameter(4)\nzf = ", few,
                  " convert(z)\nzb = ", cut, " broadcast(zf", spread, "c = ", cut,
                  " subtract(r, zb)\n");
    }
    return Cat(text, "m = ", cut, " multiply(", has_zeros ? "c" : "r", ", sb)\nw = ", whole,
               " reshape(m)\n");
  }

  // A product, and a look-up in the same weights.
  std::string Layer(int64_t rows, bool multiplies, bool looks_up) const {
    const std::string y = Shape("f32", {rows, columns}), e = Shape("f32", {3, depth});
    std::string text = Cat("x = ", Shape("f32", {rows, depth}),
                           " parameter(0)\nids = s32[3] parameter(1)\n", Text());
    text += Cat("y = ", y, " dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={",
                !is_turned, "}\n");
    if (!looks_up) return Module(text);
    text += Cat("t = ", Shape("f32", {columns, depth}), " transpose(w), dimensions={",
                is_turned ? "1,0" : "0,1", "}\ne = ", e,
                " gather(t, ids), offset_dims={1}, collapsed_slice_dims={0}, start_index_map={0}, "
                "index_vector_dim=1, slice_sizes={1,",
                depth, "}\n");
    return Module(multiplies ? Cat(text, "both = (", y, ", ", e, ") tuple(y, e)") : text);
  }
};

class NarrowWeightsTest : public CodegenTest {
 protected:
  NarrowWeightsTest() { first_constant_ = 2; }

  std::vector<HloLiteral *> ArgumentsFor(const Matrix &m, const std::string &text) {
    std::vector<HloLiteral *> arguments = RandomArguments(Parse(text)->entry, -1, 1);
    arguments[1] = RandomLiteral(arguments[1]->shape, -2, static_cast<double>(m.columns) + 2);
    if (m.type != "s8" && m.type != "u8") return arguments;
    const double count = m.has_nibbles ? 16 : 256, least = m.type == "s8" ? -count / 2 : 0;
    for (size_t i = 2; i < arguments.size(); i += 2) {
      arguments[i] = RandomLiteral(arguments[i]->shape, least, least + count - 1);
      // The first column has the greatest sums that there can be.
      for (int64_t k = 0; i == 2 && !m.is_turned && k < m.depth; ++k)
        hlo_literal_set_double(arguments[i], k, least + count - 1);
    }
    if (m.block > 0) arguments[3] = RandomLiteral(arguments[3]->shape, -1 / count, 1 / count);
    if (m.block == 0) arguments[0] = RandomLiteral(arguments[0]->shape, -1 / count, 1 / count);
    return arguments;
  }

  // Whole multiples of a power of two, in pairs whose sums are at most 127 times it. Every eight
  // reach that, so blocks of them become bytes without rounding. In the first row all pairs do.
  void MakeExactBytes(HloLiteral *x) {
    const int64_t depth = x->shape.dims.at[1];
    for (int64_t i = 0; i < dims_product(x->shape.dims); i += 2) {
      const bool is_greatest = i % 8 == 0 || i < depth;
      const int first = Draw(-127, is_greatest ? 0 : 127);
      const int second =
          is_greatest ? -127 - first : Draw(-127 - std::min(first, 0), 127 - std::max(first, 0));
      const int exponent = -12 - static_cast<int>(i / 96 % 3);
      hlo_literal_set_double(x, i, std::ldexp(first, exponent));
      hlo_literal_set_double(x, i + 1, std::ldexp(second, exponent));
    }
  }

  Matrix DrawMatrix(bool is_integer) {
    static const int64_t kBlocks[] = {32, 32, 8, 16, 24, 48, 96, 12, 0};
    Matrix m = {is_integer ? (Draw(0, 1) ? "s8" : "u8") : (Draw(0, 1) ? "f16" : "bf16"),
                Draw(0, 3) ? Draw(43, 90) : Draw(190, 300), int64_t{96} * Draw(1, 2)};
    m.block = kBlocks[Draw(is_integer ? 0 : 6, 8)];
    m.has_zeros = is_integer && Draw(0, 1);
    m.has_nibbles = is_integer && Draw(0, 1);
    m.is_turned = Draw(0, 1);
    return m;
  }

  void CheckSomewhere(const std::string &text, const std::vector<HloLiteral *> &arguments) {
    const int turn = turn_++;
    CheckWith(text, arguments, turn % 5 == 4 ? DefaultMachineAt(turn / 5) : kMachines[turn % 5],
              2e-5);
    if (turn % 6 == 0 && simulator::HasToolkit() && !weight_policy_.quantises_inputs)
      CheckWith(text, arguments, static_cast<GpuKind>(turn / 6 % 3), 2e-5);
  }

  int64_t WeightBytes(const std::string &text, const std::vector<HloLiteral *> &arguments) {
    const Plan *plan = PlanOf(text, arguments, kMachines[1]);
    int64_t bytes = 0;
    for (int i = 0; i < plan->constants.count; ++i)
      bytes += planned_constant_bytes(&plan->constants.at[i]);
    return bytes;
  }

  int turn_ = 0;
};

TEST_F(NarrowWeightsTest, ProductsAndLookUpsGiveTheWidenedValues) {
  for (int round = 0; round < Rounds(40); ++round) {
    const Matrix m = DrawMatrix(round % 4 != 0);
    const std::string text = m.Layer(Draw(0, 1) ? 1 : Draw(2, 17), Draw(0, 3) > 0, Draw(0, 1));
    CheckSomewhere(text, ArgumentsFor(m, text));
  }
}

TEST_F(NarrowWeightsTest, InputsThatBytesHoldGiveTheSameAsFloats) {
  weight_policy_.quantises_inputs = true;
  for (int round = 0; round < Rounds(40); ++round) {
    const Matrix m = DrawMatrix(true);
    const std::string text = m.Layer(Draw(0, 2) ? Draw(2, 17) : 1, true, Draw(0, 1));
    const std::vector<HloLiteral *> arguments = ArgumentsFor(m, text);
    MakeExactBytes(arguments[0]);
    CheckSomewhere(text, arguments);
  }
}

TEST_F(NarrowWeightsTest, QuantisedInputsRoundALittleAndKeepWhatIsNotFinite) {
  const Matrix m = {"s8", 64, 96, 32};
  const std::string text = m.Layer(4, true, false);
  const std::vector<HloLiteral *> arguments = ArgumentsFor(m, text);
  const HloLiteral *plain = Run(text, arguments, kMachines[1])->elements[0];
  weight_policy_.quantises_inputs = true;
  const HloLiteral *rounded = Run(text, arguments, kMachines[1])->elements[0];
  EXPECT_FALSE(LiteralsNear(rounded, plain, 1e-4));
  EXPECT_TRUE(LiteralsNear(rounded, plain, 0.03));

  hlo_literal_set_double(arguments[0], 5, NAN);
  hlo_literal_set_double(arguments[0], 96 + 40, -INFINITY);
  for (int64_t k = 0; k < 96; ++k) hlo_literal_set_double(arguments[0], int64_t{2} * 96 + k, 0);
  const HloLiteral *odd = Run(text, arguments, kMachines[1])->elements[0];
  for (int64_t n = 0; n < 64; ++n) {
    EXPECT_TRUE(std::isnan(hlo_literal_get_double(odd, n)));
    EXPECT_FALSE(std::isfinite(hlo_literal_get_double(odd, 64 + n)));
    EXPECT_EQ(hlo_literal_get_double(odd, 128 + n), 0);
    EXPECT_EQ(hlo_literal_get_double(odd, 192 + n), hlo_literal_get_double(rounded, 192 + n));
  }
}

// Equal neighbours are both rounded up, and meet the greatest levels.
TEST_F(NarrowWeightsTest, NoPairOfProductsSaturates) {
  weight_policy_.quantises_inputs = true;
  const Matrix m = {"u8", 64, 96};
  const std::string text = m.Layer(2, true, false);
  const std::vector<HloLiteral *> arguments = ArgumentsFor(m, text);
  for (int i = 0; i < 2 * 96; ++i) hlo_literal_set_double(arguments[0], i, i < 96 ? 1 : -1);
  for (const Machine &machine : kMachines) {
    const HloLiteral *y = Run(text, arguments, machine)->elements[0];
    EXPECT_NEAR(hlo_literal_get_double(y, 0), 96 * 255, 96 * 255 / 120.0);
    EXPECT_NEAR(hlo_literal_get_double(y, 64), -96 * 255, 96 * 255 / 120.0);
  }
}

TEST_F(NarrowWeightsTest, TakeTheRoomThatTheyAreStoredIn) {
  const std::pair<Matrix, double> cases[] = {{{"f16", 128, 256}, 2},
                                             {{"bf16", 128, 256}, 2},
                                             {{"s8", 128, 256, 256}, 1 + 2.0 / 256},
                                             {{"s8", 128, 256, 32, false, true}, 0.5 + 2.0 / 32},
                                             {{"u8", 128, 256, 32, true, true}, 0.5 + 3.0 / 32}};
  for (auto [m, bytes_a_weight] : cases) {
    for (int form = 0; form < 12; ++form) {
      m.is_turned = form % 2;
      weight_policy_.quantises_inputs = form / 2 % 2;
      const std::string text = m.Layer(form % 3 * 8 + 1, form < 8, form >= 4);
      EXPECT_NEAR(WeightBytes(text, ArgumentsFor(m, text)), 128 * 256 * bytes_a_weight, 8) << text;
    }
  }
}

TEST_F(NarrowWeightsTest, ATiedTableOfF32IsStoredOnce) {
  for (const bool is_turned : {false, true}) {
    const Matrix m = {"f32", 128, 72, 0, false, false, is_turned};
    const std::string text = m.Layer(2, true, true);
    const std::vector<HloLiteral *> arguments = ArgumentsFor(m, text);
    EXPECT_EQ(WeightBytes(text, arguments), 128 * 72 * 4);
    CheckWith(text, arguments, kDefaultMachine, 2e-5);
  }
}

std::string Convolution(const std::string &type, int64_t groups, int64_t depth) {
  const std::vector<int64_t> filter = {3, 3, depth, 72};
  return Module(Cat("x = ", Shape("f32", {1, 5, 9, depth * groups}),
                    " parameter(0)\nunused = s32[3] parameter(1)\nq = ", Shape(type, filter),
                    " parameter(2)\ns = f32[72] parameter(3)\nf = ", Shape("f32", filter),
                    " convert(q)\nsb = ", Shape("f32", filter),
                    " broadcast(s), dimensions={3}\nw = ", Shape("f32", filter),
                    " multiply(f, sb)\ny = f32[1,5,9,72] convolution(x, w), window={size=3x3 "
                    "pad=1_1x1_1}, dim_labels=b01f_01io->b01f, feature_group_count=",
                    groups));
}

TEST_F(NarrowWeightsTest, ConvolutionsKeepThemToo) {
  for (int round = 0; round < 12; ++round) {
    const char *const types[] = {"bf16", "f16", "s8", "s8"};
    const Matrix m = {types[round % 4], 72, 0, 1, false, round % 4 == 3};
    const int64_t depth = round < 4 ? 7 : 8;
    const std::string text = Convolution(m.type, round < 8 ? 1 : 3, depth);
    const std::vector<HloLiteral *> arguments = ArgumentsFor(m, text);
    CheckSomewhere(text, arguments);
    EXPECT_LT(WeightBytes(text, arguments), 9 * depth * 72 * 3);
  }
}

TEST_F(NarrowWeightsTest, EachMatrixOfABatchHasItsOwnScales) {
  for (int round = 0; round < 6; ++round) {
    const Matrix m = {"s8", 336, 64, 16, true, round % 2 == 0};
    const int64_t rows = round < 3 ? 1 : 5;
    const bool is_turned = round % 3 == 0;
    const std::string text = Module(Cat(
        "x = ", Shape("f32", {3, rows, 64}), " parameter(0)\nids = s32[3] parameter(1)\n", m.Text(),
        "all = f32[3,112,64] reshape(w)\nturned = f32[3,64,112] transpose(all), "
        "dimensions={0,2,1}\n",
        "y = ", Shape("f32", {3, rows, 112}), " dot(x, ", is_turned ? "turned" : "all",
        "), lhs_batch_dims={0}, rhs_batch_dims={0}, lhs_contracting_dims={2}, ",
        "rhs_contracting_dims={", is_turned ? 1 : 2, "}\nz2 = ", Shape("f32", {3, rows, 112}),
        " tanh(y)"));
    const std::vector<HloLiteral *> arguments = ArgumentsFor(m, text);
    CheckSomewhere(text, arguments);
    EXPECT_LT(WeightBytes(text, arguments), 3 * 112 * 64 * 5 / 4);
  }
}

TEST_F(NarrowWeightsTest, ADivisorOrAShiftJoinsTheScalesUnlessItIsExtreme) {
  const Matrix m = {"s8", 64, 96, 32};
  for (const std::string op : {"divide", "add", "multiply"}) {
    const std::string text = Module(Cat(
        "x = f32[2,96] parameter(0)\nids = s32[3] parameter(1)\n", m.Text(),
        "c = f32[64] parameter(4)\ncb = f32[64,96] broadcast(c), dimensions={0}\nv = f32[64,96] ",
        op,
        "(w, cb)\ny = f32[2,64] dot(x, v), lhs_contracting_dims={1}, rhs_contracting_dims={1}"));
    std::vector<HloLiteral *> arguments = ArgumentsFor(m, text);
    arguments[3] = RandomLiteral(arguments[3]->shape, 0.004, 0.01);
    arguments[4] = RandomLiteral(arguments[4]->shape, 0.5, 2);
    CheckWith(text, arguments, kMachines[1], 2e-5);
    EXPECT_LT(WeightBytes(text, arguments), 64 * 96 * 5 / 4) << op;
    hlo_literal_set_double(op == "add" ? arguments[3] : arguments[4], 1,
                           op == "multiply" ? INFINITY : 0);
    CheckWith(text, arguments, kMachines[1], 2e-5);
  }
}

TEST_F(NarrowWeightsTest, AChainOfLayersKeepsThem) {
  const Matrix m = {"s8", 96, 96, 32, true, true};
  const std::string product = ", w), lhs_contracting_dims={1}, rhs_contracting_dims={1}\n";
  const std::string text = Module(Cat("x = f32[1536,96] parameter(0)\nids = s32[3] parameter(1)\n",
                                      m.Text(), "h = f32[1536,96] dot(x", product,
                                      "a = f32[1536,96] abs(h)\ny = f32[1536,96] dot(a", product));
  const std::vector<HloLiteral *> arguments = ArgumentsFor(m, text);
  const Plan *plan = PlanOf(text, arguments, kMachines[2]);
  EXPECT_EQ(plan->functions->steps.at[0]->kernel->kind, KERNEL_CHAIN);
  EXPECT_EQ(plan->constants.count, 3);
  CheckWith(text, arguments, kMachines[2], 1e-4);
}

TEST_F(NarrowWeightsTest, FollowTheirProductIntoLoopsAndToItsOtherSide) {
  const Matrix m = {"s8", 96, 96, 32};
  const std::string state = "(s32[], f32[2,96], f32[96,96])";
  const std::string callees = Cat(
      "more {\np = ", state, " parameter(0)\ni = s32[] get-tuple-element(p), index=0\n",
      "n = s32[] constant(3)\nr = pred[] compare(i, n), direction=LT\n}\nbody {\np = ", state,
      " parameter(0)\ni = s32[] get-tuple-element(p), index=0\none = s32[] constant(1)\n",
      "j = s32[] add(i, one)\nh = f32[2,96] get-tuple-element(p), index=1\n",
      "w = f32[96,96] get-tuple-element(p), index=2\n",
      "y = f32[2,96] dot(h, w), lhs_contracting_dims={1}, rhs_contracting_dims={1}\nr = ", state,
      " tuple(j, y, w)\n}\n");
  const std::string start = "x = f32[2,96] parameter(0)\nids = s32[3] parameter(1)\n" + m.Text();
  for (const std::string &text :
       {Module(Cat(start, "i = s32[] constant(0)\nt = ", state, " tuple(i, x, w)\nl = ", state,
                   " while(t), condition=more, body=body\n",
                   "y = f32[2,96] get-tuple-element(l), index=1"),
               callees),
        Module(start +
               "y = f32[96,2] dot(w, x), lhs_contracting_dims={1}, rhs_contracting_dims={1}"),
        Module(start + "half = f32[48,64] slice(w), slice={[16:64], [16:80]}\n"
                       "v = f32[2,64] slice(x), slice={[0:2], [0:64]}\n"
                       "y = f32[2,48] dot(v, half), lhs_contracting_dims={1}, "
                       "rhs_contracting_dims={1}"),
        Module(start + "back = f32[96,96] reverse(w), dimensions={0,1}\n"
                       "part = f32[88,80] slice(back), slice={[8:96], [16:96]}\n"
                       "v = f32[2,80] slice(x), slice={[0:2], [0:80]}\n"
                       "y = f32[2,88] dot(v, part), lhs_contracting_dims={1}, "
                       "rhs_contracting_dims={1}")}) {
    const std::vector<HloLiteral *> arguments = ArgumentsFor(m, text);
    CheckWith(text, arguments, kMachines[1], 1e-4);
    EXPECT_LE(WeightBytes(text, arguments), 96 * 96 * 4 / 3 + 64);
  }
}

TEST_F(NarrowWeightsTest, AWeightTypeRoundsThemByTheErrorThatItReports) {
  struct Case {
    WeightType type;
    double bytes_a_weight, most_error;
  };
  // Of uniform weights. The nearest of 15 levels alone would be off by 1/14.
  for (const Case c : {Case{WEIGHTS_F16, 2, 2.5e-4}, Case{WEIGHTS_BF16, 2, 2e-3},
                       Case{WEIGHTS_INT8, 34.0 / 32, 4e-3}, Case{WEIGHTS_INT4, 18.0 / 32, 0.062}}) {
    for (const bool is_turned : {false, true}) {
      const Matrix m = {"f32", 64, 96, 0, false, false, is_turned};
      const std::string text = m.Layer(96, true, false);
      const std::vector<HloLiteral *> arguments = ArgumentsFor(m, text);
      for (int i = 0; i < 96 * 96; ++i) hlo_literal_set_double(arguments[0], i, i % 97 == 0);
      weight_policy_ = {c.type};
      const HloLiteral *rounded = Run(text, arguments, kMachines[1])->elements[0];
      double squares = 0, change = 0;
      for (int i = 0; i < 96 * 64; ++i) {
        const double w = hlo_literal_get_double(arguments[2], is_turned ? i : i % 64 * 96 + i / 64);
        squares += w * w;
        change += std::pow(hlo_literal_get_double(rounded, i) - w, 2);
      }
      ASSERT_EQ(weight_policy_.log.count, 1);
      EXPECT_NEAR(weight_policy_.log.at[0].error, std::sqrt(change / squares), 1e-6);
      EXPECT_LT(weight_policy_.log.at[0].error, c.most_error);
      EXPECT_EQ(WeightBytes(text, arguments), 64 * 96 * c.bytes_a_weight);
    }
  }
}

TEST_F(NarrowWeightsTest, WeightsOfOneSizeAreNarrowedToo) {
  const Matrix m = {"f32", 64, 96};
  const std::string text = m.Layer(2, true, false);
  const std::vector<HloLiteral *> arguments = ArgumentsFor(m, text);
  for (int i = 0; i < 64 * 96; ++i)
    hlo_literal_set_double(arguments[2], i, Draw(0, 1) ? 127 : -127);
  weight_policy_ = {WEIGHTS_INT8};
  CheckWith(text, arguments, kMachines[1], 2e-4);
  EXPECT_EQ(WeightBytes(text, arguments), 64 * 96 + 64);
}

TEST_F(NarrowWeightsTest, WhatATypeCannotHoldStaysAsItIs) {
  const Matrix m = {"f32", 64, 96};
  const std::string text = m.Layer(2, true, false);
  const std::vector<HloLiteral *> arguments = ArgumentsFor(m, text);
  for (const WeightType type : {WEIGHTS_F16, WEIGHTS_INT4}) {
    hlo_literal_set_double(arguments[2], 7, type == WEIGHTS_F16 ? 1e5 : INFINITY);
    weight_policy_ = {type};
    diagnostics_.warnings.count = 0;
    CheckWith(text, arguments, kMachines[1], 2e-5);
    EXPECT_EQ(diagnostics_.warnings.count, 1);
  }
}

}  // namespace
