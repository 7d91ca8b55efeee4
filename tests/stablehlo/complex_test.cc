// Complex functions against C's, in long double, on a grid that reaches both ends of each type.
#include <gtest/gtest.h>

#include <cmath>
#include <complex>
#include <limits>

#include "compiler/hlo/testing.h"

extern "C" {
#include "compiler/hlo/evaluator.h"
#include "compiler/import/stablehlo/import.h"
#include "compiler/passes/passes.h"
}

namespace {

using Exact = std::complex<long double>;

template <class Real>
class ComplexTest : public HloTest {
 protected:
  using Number = std::complex<Real>;
  using Limits = std::numeric_limits<Real>;
  static constexpr bool kIsDouble = sizeof(Real) == 8;
  static constexpr Real kInfinity = Limits::infinity(), kNan = Limits::quiet_NaN();

  static std::vector<Number> Grid(const std::vector<Real> &sizes) {
    std::vector<Real> parts = {kNan};
    for (const Real size : sizes) parts.insert(parts.end(), {size, -size});
    std::vector<Number> grid;
    for (const Real x : parts) {
      for (const Real y : parts) grid.emplace_back(x, y);
    }
    return grid;
  }

  static std::vector<Number> WideGrid() {
    const Real overflow = std::log(Limits::max());
    return Grid({0, Limits::min() * 64, 1e-5, 0.5, 1, 1.5707964, 20, overflow + Real(0.3),
                 overflow * Real(1.9), 3e8, std::sqrt(Limits::max()) * 2, Limits::max(),
                 kInfinity});
  }

  // With `is_expanded`, in the real arithmetic that generated code has.
  std::vector<Number> Apply(const std::string &op, const std::vector<std::vector<Number>> &operands,
                            bool is_expanded) {
    const int64_t count = operands[0].size();
    const std::string type =
        "tensor<" + std::to_string(count) + "xcomplex<" + (kIsDouble ? "f64" : "f32") + ">>";
    const std::string text = "func.func @main(%z: " + type + ", %w: " + type + ") -> " + type +
                             " {\n%r = " + op + (operands.size() == 1 ? " %z : " : " %z, %w : ") +
                             type + "\nreturn %r : " + type + "\n}";
    HloFunction imported = {};
    if (!stablehlo_import(arena_, "f.mlir", text.c_str(), nullptr, &imported, nullptr,
                          &diagnostics_))
      throw std::invalid_argument(Errors());
    if (is_expanded) expand_complex(imported.module, &diagnostics_);
    const auto literal = [&](const std::vector<Number> &values) {
      return hlo_literal_release_with(arena_, hlo_literal_from(kIsDouble ? HLO_C128 : HLO_C64,
                                                               MakeDims({count}), values.data()));
    };
    HloLiteral *arguments[] = {literal(operands.front()), literal(operands.back())};
    const auto *results = static_cast<const Number *>(
        hlo_literal_release_with(arena_, hlo_evaluate(imported.module->entry, arguments))
            ->elements[0]
            ->data);
    return {results, results + count};
  }

  // The error is relative to the larger part. Next to a NaN, C leaves the other part's sign open.
  static bool Matches(Number actual, Exact exact) {
    const Number rounded(exact);
    const long double size = std::fmax(std::fabs(exact.real()), std::fabs(exact.imag()));
    const auto part_matches = [&](Real x, Real y, Real other) {
      if (std::isnan(other)) x = std::fabs(x), y = std::fabs(y);
      if (!std::isfinite(y)) return x == y || (std::isnan(x) && std::isnan(y));
      const long double scale = std::isfinite(other) ? size : std::fabs(y);
      return std::fabs(x - y) <= 16 * Limits::epsilon() * scale + Limits::min();
    };
    return part_matches(actual.real(), rounded.real(), rounded.imag()) &&
           part_matches(actual.imag(), rounded.imag(), rounded.real());
  }

  void Check(const std::string &op, const std::vector<std::vector<Number>> &operands,
             const std::vector<Exact> &expected) {
    for (const bool is_expanded : {false, true}) {
      const std::vector<Number> actual = Apply(op, operands, is_expanded);
      for (size_t i = 0; i < actual.size(); ++i) {
        ASSERT_TRUE(Matches(actual[i], expected[i]))
            << op << (is_expanded ? ", expanded, of " : " of ") << operands.front()[i] << " and "
            << operands.back()[i] << " is " << actual[i] << ", not " << expected[i];
      }
    }
  }

  void Check(const std::string &op, const std::vector<Number> &grid,
             Exact (*exact)(const Exact &)) {
    std::vector<Exact> expected(grid.size());
    for (size_t i = 0; i < grid.size(); ++i) expected[i] = exact(grid[i]);
    Check(op, {grid}, expected);
  }
};

using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(ComplexTest, Reals);

TYPED_TEST(ComplexTest, FunctionsOfAnnexG) {
  const std::pair<const char *, Exact (*)(const Exact &)> functions[] = {
      {"stablehlo.exponential", std::exp},
      {"stablehlo.log", std::log},
      {"stablehlo.sqrt", std::sqrt},
      {"stablehlo.sine", std::sin},
      {"stablehlo.cosine", std::cos},
      {"stablehlo.tan", std::tan},
      {"stablehlo.tanh", std::tanh},
      {"chlo.sinh", std::sinh},
      {"chlo.cosh", std::cosh},
      {"chlo.asin", std::asin},
      {"chlo.acos", std::acos},
      {"chlo.atan", std::atan},
      {"chlo.asinh", std::asinh},
      {"chlo.acosh", std::acosh},
      {"chlo.atanh", std::atanh}};
  for (const auto &[op, exact] : functions) this->Check(op, this->WideGrid(), exact);
}

TYPED_TEST(ComplexTest, OtherFunctionsDoNotOverflowEarly) {
  using Limits = std::numeric_limits<TypeParam>;
  const TypeParam overflow = std::log(Limits::max()) + 0.3;
  const auto large = this->Grid({0.5, 4, 40, overflow, Limits::max()});
  this->Check("stablehlo.exponential_minus_one", large,
              [](const Exact &z) { return std::exp(z) - 1.0L; });
  this->Check("stablehlo.log_plus_one", large, [](const Exact &z) { return std::log(z + 1.0L); });
  this->Check("stablehlo.log2", large, [](const Exact &z) { return std::log(z) / M_LN2l; });
  this->Check("stablehlo.rsqrt", large, [](const Exact &z) { return 1.0L / std::sqrt(z); });
  this->Check("stablehlo.sign", large, [](const Exact &z) { return z / std::abs(z); });
  this->Check("stablehlo.logistic", this->Grid({0.5, 4, 40, overflow}),
              [](const Exact &z) { return 1.0L / (1.0L + std::exp(-z)); });
  const TypeParam top = Limits::max_exponent + 0.25;
  this->Check("stablehlo.exp2", {{top, 1}, {-3, 2}, {10, 0}},
              [](const Exact &z) { return std::polar(std::exp2(z.real()), z.imag() * M_LN2l); });
}

TYPED_TEST(ComplexTest, Quotients) {
  using Number = std::complex<TypeParam>;
  constexpr TypeParam kMost = std::numeric_limits<TypeParam>::max(), kInfinity = INFINITY;
  std::vector<std::vector<Number>> operands(2);
  std::vector<Exact> expected;
  const auto add = [&](Number z, Number w, Exact quotient) {
    operands[0].push_back(z);
    operands[1].push_back(w);
    expected.push_back(quotient);
  };
  for (const Number z : this->Grid({1e-20, 3, kMost})) {
    for (const Number w : this->Grid({5, kMost / 3, kMost})) add(z, w, Exact(z) / Exact(w));
  }
  add({1, 2}, {kInfinity, -kInfinity}, 0);
  add({1, 2}, {NAN, kInfinity}, 0);
  add({kInfinity, NAN}, {1, 1}, {INFINITY, -INFINITY});
  add({1, -2}, {0, 0}, {INFINITY, -INFINITY});
  add({kInfinity, 1}, {kInfinity, 1}, {NAN, NAN});
  this->Check("stablehlo.divide", operands, expected);
}

TYPED_TEST(ComplexTest, AnglesOfTwoOperands) {
  constexpr TypeParam kMost = std::numeric_limits<TypeParam>::max();
  this->Check("stablehlo.atan2", {{1, kMost, {0.5, 0.25}}, {-1, kMost, 2}},
              {3 * M_PI_4l, M_PI_4l, std::atan(Exact(0.25, 0.125))});
}

TYPED_TEST(ComplexTest, PowersAtZerosAndInfinities) {
  using Number = std::complex<TypeParam>;
  const Number infinity = INFINITY, nan = {NAN, NAN};
  const Number cases[][3] = {{infinity, 2, infinity},
                             {infinity, 0.5, infinity},
                             {infinity, -1, 0},
                             {infinity, 0, 1},
                             {1, infinity, 1},
                             {1, nan, 1},
                             {nan, 0, 1},
                             {0, 0, 1},
                             {0, 2, 0},
                             {0, infinity, 0},
                             {0, {1, 1}, 0},
                             {0, -2, nan},
                             {0, {0, 1}, nan},
                             {2, NAN, nan},
                             {0.5, infinity, 0},
                             {-4, 0.5, {0, 2}}};
  std::vector<std::vector<Number>> operands(2);
  std::vector<Exact> expected;
  for (const auto &[base, exponent, power] : cases) {
    operands[0].push_back(base);
    operands[1].push_back(exponent);
    expected.emplace_back(power);
  }
  this->Check("stablehlo.power", operands, expected);
}

}  // namespace
