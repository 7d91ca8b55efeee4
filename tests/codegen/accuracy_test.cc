// Random programs with long axes, narrow types and extreme magnitudes. The reference is the
// operation's definition, written here in long double, so it shares no rounding with the evaluator.
#include <algorithm>
#include <cmath>
#include <functional>

#include "tests/codegen/harness.h"
#include "tests/cuda/simulator/simulator.h"

namespace {

using Exact = long double;

struct FloatType {
  HloType type;
  std::string name;
  double rounding;  // Of one result, relative to it.
  int most_exponent;
};

const FloatType kTypes[] = {
    {HLO_F32, "f32", 0x1p-24, 100}, {HLO_BF16, "bf16", 0x1p-8, 100}, {HLO_F16, "f16", 0x1p-11, 0}};

class AccuracyTest : public CodegenTest {
 protected:
  // Positive terms, since those drift the most, and equal ones more still.
  HloLiteral *Terms(const FloatType &t, const std::vector<int64_t> &dims, double scale) {
    const double low = Draw(1, 9) * 0.1 * scale;
    return RandomLiteral(hlo_array_shape(t.type, MakeDims(dims)), low, Draw(0, 1) ? low : 2 * low);
  }

  // One in which a sum of that many terms is far from the ends of the type's range, or near them.
  double Scale(const FloatType &t, int64_t terms) {
    return std::ldexp(t.type == HLO_F16 ? std::min(1.0, 1e4 / terms) : 1,
                      Draw(-1, 1) * t.most_exponent);
  }

  static std::string Reducer(const FloatType &t, const char *opcode) {
    return Cat("f {\na = ", t.name, "[] parameter(0)\nb = ", t.name,
               "[] parameter(1)\nROOT c = ", t.name, "[] ", opcode, "(a, b)\n}\n");
  }

  static Exact At(const HloLiteral *x, int64_t i) { return hlo_literal_get_double(x, i); }

  // The first result, on the next CPU and sometimes on a GPU.
  void Expect(const std::string &text, const std::vector<HloLiteral *> &arguments,
              const std::function<Exact(int64_t)> &exact, double tolerance) {
    std::vector<HloLiteral *> runs = {Run(text, arguments, kMachines[turn_ % kMachines.size()])};
    if (simulator::HasToolkit() && turn_ % 3 == 0) runs.push_back(Run(text, arguments, kGpu));
    ++turn_;
    for (const HloLiteral *run : runs) {
      const HloLiteral *result = run->elements[0];
      for (int64_t i = 0; i < dims_product(result->shape.dims); ++i) {
        const Exact wanted = exact(i);
        ASSERT_LE(std::fabs(At(result, i) - wanted), tolerance * std::fabs(wanted))
            << "element " << i << " of " << wanted << (run == runs[0] ? "" : " on a GPU") << "\n"
            << text.substr(text.find("ENTRY"));
      }
    }
  }

  size_t turn_ = 0;
};

TEST_F(AccuracyTest, SumsOverAnyAxis) {
  for (int round = 0; round < Rounds(18); ++round) {
    const FloatType &t = kTypes[Draw(0, 2)];
    const int64_t outer = Draw(1, 2), length = Draw(1, 30) << Draw(6, 11),
                  inner = Draw(0, 1) ? 1 : Draw(2, 20);
    const bool is_window = Draw(0, 2) == 0;
    HloLiteral *x = Terms(t, {outer, length + is_window, inner}, Scale(t, length));
    const std::string sum =
        is_window ? Cat(Shape(t.name, {outer, 2, inner}),
                        " reduce-window(x, zero), window={size=1x", length, "x1}")
                  : Cat(Shape(t.name, {outer, inner}), " reduce(x, zero), dimensions={1}");
    const std::string text =
        Module(Cat("x = ", Shape(t.name, {outer, length + is_window, inner}),
                   " parameter(0)\nzero = ", t.name, "[] constant(0)\nsum = ", sum, ", to_apply=f"),
               Reducer(t, "add"));
    const auto exact = [&](int64_t i) {
      const int64_t row = i / inner,
                    first = is_window ? row / 2 * (length + 1) + row % 2 : row * length;
      Exact total = 0;
      for (int64_t k = first; k < first + length; ++k) total += At(x, k * inner + i % inner);
      return total;
    };
    Expect(text, {x}, exact, t.rounding + 1e-5);
  }
}

TEST_F(AccuracyTest, RunningSumsInEitherDirection) {
  for (int round = 0; round < Rounds(15); ++round) {
    const FloatType &t = kTypes[Draw(0, 2)];
    const int64_t outer = Draw(1, 3), length = (Draw(1, 30) << Draw(1, 10)) + Draw(0, 1),
                  inner = Draw(0, 1) ? 1 : Draw(2, 9);
    const bool is_reversed = Draw(0, 1);
    HloLiteral *x = Terms(t, {outer, length, inner}, Scale(t, length));
    const std::string shape = Shape(t.name, {outer, length, inner});
    const std::string text = Module(
        Cat("x = ", shape, " parameter(0)\nzero = ", t.name, "[] constant(0)\nsums = ", shape,
            " reduce-window(x, zero), window={size=1x", length, "x1 pad=0_0x",
            is_reversed ? 0 : length - 1, "_", is_reversed ? length - 1 : 0, "x0_0}, to_apply=f"),
        Reducer(t, "add"));
    std::vector<Exact> sums(outer * length * inner);
    for (int64_t n = 0, size = outer * length * inner; n < size; ++n) {
      const int64_t i = is_reversed ? size - 1 - n : n;
      sums[i] =
          At(x, i) + (n / inner % length == 0 ? 0 : sums[is_reversed ? i + inner : i - inner]);
    }
    Expect(text, {x}, [&](int64_t i) { return sums[i]; }, t.rounding + 1.5e-6);
  }
}

// The factors swing between the ends of the range, so any other order overflows.
TEST_F(AccuracyTest, ProductsKeepTheirOrder) {
  for (int round = 0; round < Rounds(12); ++round) {
    const FloatType &t = kTypes[round / 4 % 3];
    const int64_t length = 2 * int64_t{Draw(40, 200)};
    const bool is_running = round % 2;
    HloLiteral *x = RandomLiteral(hlo_array_shape(t.type, MakeDims({length})), 0.98, 1.02);
    std::vector<Exact> products;
    for (int64_t i = 0; i < length; ++i) {
      const int exponent = std::max(t.most_exponent, 10) * (i % 4 == 0 || i % 4 == 3 ? 1 : -1);
      hlo_literal_set_double(x, i, std::ldexp(hlo_literal_get_double(x, i), exponent));
      products.push_back((i == 0 ? 1 : products.back()) * At(x, i));
    }
    const std::string product =
        is_running ? Cat(Shape(t.name, {length}), " reduce-window(x, one), window={size=", length,
                         " pad=", length - 1, "_0}")
                   : Cat(t.name, "[] reduce(x, one), dimensions={0}");
    const std::string text =
        Module(Cat("x = ", Shape(t.name, {length}), " parameter(0)\none = ", t.name,
                   "[] constant(1)\nproduct = ", product, ", to_apply=f"),
               Reducer(t, "multiply"));
    Expect(
        text, {x}, [&](int64_t i) { return is_running ? products[i] : products.back(); },
        t.rounding + 1e-5);
  }
}

TEST_F(AccuracyTest, SumsOfSeveralArraysAtOnce) {
  for (const FloatType &t : kTypes) {
    const std::string scalar = t.name + "[]", pair = Cat("(", scalar, ", ", scalar, ")");
    std::string both = "f {\n";
    for (int i = 0; i < 4; ++i) both += Cat("p", i, " = ", scalar, " parameter(", i, ")\n");
    both += Cat("a = ", scalar, " add(p0, p2)\nb = ", scalar, " add(p1, p3)\nROOT c = ", pair,
                " tuple(a, b)\n}\n");
    HloLiteral *x = Terms(t, {40000}, 0.5);
    const std::string text = Module(
        Cat("x = ", t.name, "[40000] parameter(0)\nzero = ", scalar, " constant(0)\nsums = ", pair,
            " reduce(x, x, zero, zero), dimensions={0}, to_apply=f"),
        both);
    Exact total = 0;
    for (int64_t i = 0; i < 40000; ++i) total += At(x, i);
    Expect(text, {x}, [&](int64_t) { return total; }, t.rounding + 1e-6);
  }
}

TEST_F(AccuracyTest, ScatteredSums) {
  for (const FloatType &t : kTypes) {
    const int64_t count = 50000;
    HloLiteral *x = Terms(t, {count}, 0.5),
               *ids = RandomLiteral(hlo_array_shape(HLO_S32, MakeDims({count})), 0, 2);
    const std::string text =
        Module(Cat("x = ", Shape(t.name, {count}), " parameter(0)\nids = ", Shape("s32", {count}),
                   " parameter(1)\nzeros = ", t.name, "[3] constant({0, 0, 0})\nsums = ", t.name,
                   "[3] scatter(zeros, ids, x), update_window_dims={}, ",
                   "inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, "
                   "index_vector_dim=1, to_apply=f"),
               Reducer(t, "add"));
    Exact sums[3] = {};
    for (int64_t i = 0; i < count; ++i) sums[hlo_literal_get_int(ids, i)] += At(x, i);
    Expect(text, {x, ids}, [&](int64_t i) { return sums[i]; }, t.rounding + 1e-6);
  }
}

TEST_F(AccuracyTest, LongDotsAndConvolutions) {
  for (int round = 0; round < Rounds(16); ++round) {
    const FloatType &t = kTypes[Draw(0, 1) * Draw(0, 2)];
    const int64_t rows = Draw(1, 7), taps = Draw(65, 500), channels = Draw(65, 300),
                  columns = Draw(1, 9);
    const int64_t depth = taps * channels;
    const bool is_dot = Draw(0, 2);
    const std::vector<int64_t> left =
        is_dot ? std::vector{rows, depth} : std::vector{rows, taps, channels};
    const std::vector<int64_t> right =
        is_dot ? std::vector{depth, columns} : std::vector{taps, channels, columns};
    HloLiteral *x = Terms(t, left, Scale(t, depth)), *w = Terms(t, right, 1);
    const std::string product =
        is_dot ? Shape(t.name, {rows, columns}) +
                     " dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}"
               : Cat(Shape(t.name, {rows, 1, columns}), " convolution(x, w), window={size=", taps,
                     "}, dim_labels=b0f_0io->b0f");
    first_constant_ = Draw(1, 2);
    const auto exact = [&](int64_t i) {
      Exact total = 0;
      for (int64_t k = 0; k < depth; ++k)
        total += At(x, i / columns * depth + k) * At(w, k * columns + i % columns);
      return total;
    };
    Expect(Module(Cat("x = ", Shape(t.name, left), " parameter(0)\nw = ", Shape(t.name, right),
                      " parameter(1)\ny = ", product)),
           {x, w}, exact, t.rounding + 2e-5);
  }
}

// (x . w + bias) * scale, where the graph's own order stays well within f32's range.
TEST_F(AccuracyTest, ScaledLayersKeepTheirRange) {
  first_constant_ = 1;
  for (int round = 0; round < Rounds(24); ++round) {
    const int product = Draw(-3, 3) * 30,
              weight = std::clamp(Draw(-3, 3) * 30, product - 100, product + 100);
    const int scale = std::clamp(Draw(-3, 3) * 30, -100 - product, 100 - product);
    const bool divides = Draw(0, 1);
    const FloatType &t = kTypes[0];
    HloLiteral *x = Terms(t, {3, 8}, std::ldexp(1, product - weight)),
               *w = Terms(t, {8, 5}, std::ldexp(1, weight));
    HloLiteral *bias = Terms(t, {5}, std::ldexp(1, product)),
               *factor = Terms(t, {5}, std::ldexp(1, divides ? -scale : scale));
    const std::string text = Module(Cat(R"(x = f32[3,8] parameter(0)
      w = f32[8,5] parameter(1)
      bias = f32[5] parameter(2)
      factor = f32[5] parameter(3)
      product = f32[3,5] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
      biases = f32[3,5] broadcast(bias), dimensions={1}
      factors = f32[3,5] broadcast(factor), dimensions={1}
      sum = f32[3,5] add(product, biases)
      y = f32[3,5] )",
                                        divides ? "divide" : "multiply", "(sum, factors)"));
    const auto exact = [&](int64_t i) {
      Exact total = At(bias, i % 5);
      for (int k = 0; k < 8; ++k) total += At(x, i / 5 * 8 + k) * At(w, int64_t{k} * 5 + i % 5);
      return divides ? total / At(factor, i % 5) : total * At(factor, i % 5);
    };
    Expect(text, {x, w, bias, factor}, exact, 1e-6);
  }
}

TEST_F(AccuracyTest, HugeFactorsAndShiftsStayWhereTheyAre) {
  const std::string product = R"(x = f32[2,2] parameter(0)
    w = f32[2,2] constant({{1, 2}, {1, 0}})
    product = f32[2,2] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    )";
  const float cancelling[] = {1e20F, -1e20F, 0, 0}, fractions[] = {1.25F, 0, 2.75F, 0};
  HloLiteral *x =
      hlo_literal_release_with(arena_, hlo_literal_from(HLO_F32, MakeDims({2, 2}), cancelling));
  Expect(
      Module(product + R"(factor = f32[2] constant({1e20, 1})
    factors = f32[2,2] broadcast(factor), dimensions={1}
    y = f32[2,2] multiply(product, factors))"),
      {x}, [](int64_t i) { return i == 1 ? 2e20F : 0; }, 0);

  x = hlo_literal_release_with(arena_, hlo_literal_from(HLO_F32, MakeDims({2, 2}), fractions));
  const Exact rounded[] = {1, 2, 3, 6};
  Expect(
      Module(product + R"(magic = f32[] constant(12582912)
    shift = f32[2,2] broadcast(magic), dimensions={}
    sum = f32[2,2] add(product, shift)
    y = f32[2,2] subtract(sum, shift))"),
      {x}, [&](int64_t i) { return rounded[i]; }, 0);
}

}  // namespace
