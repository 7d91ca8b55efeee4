// The bounds and special values of docs/numerics.md, against libm's functions of a wider type.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>

#include "tests/codegen/harness.h"

namespace {

template <class T>
using Wider = std::conditional_t<std::is_same_v<T, float>, double, long double>;

template <class T>
struct Function {
  const char *name;
  int arity;
  Wider<T> (*exact)(Wider<T>, Wider<T>);
  double ulps;
};

#define UNARY(expression) 1, [](Wider<T> x, Wider<T>) { return expression; }
#define BINARY(expression) 2, [](Wider<T> x, Wider<T> y) { return expression; }

template <class T>
std::vector<Function<T>> Functions() {
  return {{"exponential", UNARY(std::exp(x)), 1.5},
          {"exponential-minus-one", UNARY(std::expm1(x)), 2.5},
          {"exp2", UNARY(std::exp2(x)), 1.5},
          {"log2", UNARY(std::log2(x)), 2},
          {"log", UNARY(std::log(x)), 1.5},
          {"log-plus-one", UNARY(std::log1p(x)), 2},
          {"tanh", UNARY(std::tanh(x)), 3},
          {"logistic", UNARY(1 / (1 + std::exp(-x))), 3},
          {"erf", UNARY(std::erf(x)), 2},
          {"erfc", UNARY(std::erfc(x)), 6},
          {"sine", UNARY(std::sin(x)), 2},
          {"cosine", UNARY(std::cos(x)), 2},
          {"tan", UNARY(std::tan(x)), 4},
          {"cbrt", UNARY(std::cbrt(x)), 1},
          {"atan2", BINARY(std::atan2(x, y)), 2.5},
          {"power", BINARY(std::pow(x, y)), 1}};
}

template <class T>
struct Operands {
  std::vector<T> x, y;
  void Add(Wider<T> first, Wider<T> second) {
    // Denormals are flushed.
    if (std::fpclassify(T(first)) == FP_SUBNORMAL || std::fpclassify(T(second)) == FP_SUBNORMAL)
      return;
    x.push_back(first);
    y.push_back(second);
  }
};

template <class T>
void AddSpecialValues(Operands<T> &operands) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values = {0,   0.3,   0.5, 0.7, 1,    1.5,  2,      3,      4,        88.7,
                           104, 709.7, 746, 1e6, 1e22, 1e30, 0x1p20, 0x1p40, INFINITY, NAN};
  values.insert(values.end(), {Limits::min(), Limits::max(), 1 + Limits::epsilon()});
  // Whole exponents, odd and even, around the largest that can be odd.
  for (const T scale : {0.25, 0.5, 1.0, 2.0})
    values.insert(values.end(), {scale / Limits::epsilon() - 1, scale / Limits::epsilon()});
  for (const T x : values) {
    for (const T y : values) {
      for (int signs = 0; signs < 4; ++signs) operands.Add(signs & 1 ? -x : x, signs & 2 ? -y : y);
    }
  }
}

template <class T>
Operands<T> Samples(int count) {
  std::mt19937_64 random(1);
  const auto between = [&](Wider<T> low, Wider<T> high) {
    return low + (high - low) * std::ldexp(Wider<T>(random()), -64);
  };
  const auto any_bits = [&] {
    const uint64_t bits = random();
    T value;
    memcpy(&value, &bits, sizeof value);
    return value;
  };
  const Wider<T> range = std::log(std::numeric_limits<T>::max()) * 1.06;
  const Wider<T> quarter_turn = std::acos(Wider<T>(0));
  Operands<T> operands;
  AddSpecialValues(operands);
  while (static_cast<int>(operands.x.size()) < count) {
    operands.Add(any_bits(), any_bits());
    operands.Add(between(-1, 1), between(-1, 1));
    operands.Add(between(-6, 6), std::round(between(-20, 20)));
    operands.Add(between(-30, 30), between(-30, 30));
    operands.Add(between(-range, range), between(-2, 2));
    operands.Add(std::exp2(between(-60, 44)), between(-2, 2));
    // Nearly all of this angle cancels.
    operands.Add(std::round(std::exp2(between(0, 41))) * quarter_turn, between(-1, 1));
    // The logarithm's error counts most in a power that is nearly out of range.
    const Wider<T> base = between(0.5, 2);
    operands.Add(base, between(-range, range) / std::log(base));
  }
  return operands;
}

// Infinite for a wrong special value, or a wrong sign.
template <class T>
double ErrorInUlps(T actual, Wider<T> exact) {
  using Limits = std::numeric_limits<T>;
  const T rounded = exact;
  if (std::isnan(exact) || std::isnan(actual))
    return std::isnan(exact) && std::isnan(actual) ? 0 : INFINITY;
  if (std::signbit(actual) != std::signbit(exact)) return INFINITY;
  if (actual == rounded) return 0;
  if (exact == 0 || std::isinf(rounded)) return INFINITY;
  // The result, or a term of it, is a denormal that was flushed.
  if (std::fabs(rounded) < 16 * Limits::min() && std::fabs(actual - exact) < Limits::min())
    return 0;
  const int exponent = std::max(std::ilogb(rounded), Limits::min_exponent - 1);
  return std::fabs(actual - exact) / std::ldexp(Wider<T>(Limits::epsilon()), exponent);
}

template <class T>
class TranscendentalTest : public CodegenTest {
 protected:
  static constexpr HloType kType = std::is_same_v<T, float> ? HLO_F32 : HLO_F64;

  HloLiteral *Literal(const std::vector<T> &values) {
    const Dims dims = MakeDims({static_cast<int64_t>(values.size())});
    return hlo_literal_release_with(arena_, hlo_literal_from(kType, dims, values.data()));
  }

  static std::string Text(const Function<T> &function, int64_t count) {
    const std::string shape = Shape(hlo_type_name(kType), {count});
    return Module(Cat("x = ", shape, " parameter(0)\ny = ", shape, " parameter(1)\nr = ", shape,
                      " ", function.name, function.arity == 1 ? "(x)" : "(x, y)"));
  }

  const T *Apply(const Function<T> &function, const Operands<T> &operands, const Machine &machine) {
    const HloLiteral *results =
        Run(Text(function, operands.x.size()), {Literal(operands.x), Literal(operands.y)}, machine);
    return static_cast<const T *>(results->elements[0]->data);
  }

  void ExpectExact(const std::string &name, const Operands<T> &operands,
                   const std::vector<T> &expected) {
    for (const Function<T> &function : Functions<T>()) {
      if (function.name != name) continue;
      for (const Machine &machine : kWithAndWithoutFma) {
        const T *actual = Apply(function, operands, machine);
        for (size_t i = 0; i < expected.size(); ++i)
          ASSERT_EQ(actual[i], expected[i]) << name << " of " << operands.x[i];
      }
    }
  }

  const std::vector<Machine> kWithAndWithoutFma = {kMachines[1], kMachines[2]};
};

using FloatTypes = testing::Types<float, double>;
TYPED_TEST_SUITE(TranscendentalTest, FloatTypes);

TYPED_TEST(TranscendentalTest, KeepTheirBoundsAndSpecialValues) {
  using T = TypeParam;
  const Operands<T> operands = Samples<T>(this->Rounds(sizeof(T) == 4 ? 1 << 18 : 1 << 16));
  for (const Function<T> &function : Functions<T>()) {
    std::vector<Wider<T>> exact(operands.x.size());
    std::transform(operands.x.begin(), operands.x.end(), operands.y.begin(), exact.begin(),
                   function.exact);
    for (const Machine &machine : this->kWithAndWithoutFma) {
      const T *actual = this->Apply(function, operands, machine);
      std::vector<double> errors(exact.size());
      std::transform(actual, actual + exact.size(), exact.begin(), errors.begin(), ErrorInUlps<T>);
      for (size_t i = 0; i < errors.size(); ++i) {
        const bool is_limit = operands.x[i] == 0 || std::isinf(operands.x[i]);
        if (is_limit && errors[i] > 0) errors[i] = INFINITY;
      }
      const size_t worst = std::max_element(errors.begin(), errors.end()) - errors.begin();
      EXPECT_LE(errors[worst], function.ulps)
          << function.name << std::hexfloat << " of " << operands.x[worst] << " and "
          << operands.y[worst] << " is " << actual[worst] << " on " << machine.cpu_name;
    }
  }
}

// The count leaves one lane over. The huge operand sends its own lane to libm.
TYPED_TEST(TranscendentalTest, AnElementDependsOnNeitherItsPlaceNorItsNeighbours) {
  using T = TypeParam;
  constexpr int kCount = 65, kRuns = 40;
  std::vector<std::vector<HloLiteral *>> runs;
  for (int run = 0; run < kRuns; ++run) {
    std::vector<T> x(kCount, 0.37 * (run + 1)), y(kCount, 1.7);
    x[run] = y[run] = 1e30;
    runs.push_back({this->Literal(x), this->Literal(y)});
  }
  for (const Function<T> &function : Functions<T>()) {
    const auto results =
        this->RunEach(this->Parse(this->Text(function, kCount)), runs, kMachines[1]);
    for (int run = 0; run < kRuns; ++run) {
      const T *actual = static_cast<const T *>(results[run]->elements[0]->data);
      for (int i = 0; i < kCount; ++i) {
        if (i == run) continue;
        ASSERT_EQ(actual[i], actual[kCount - 1]) << function.name << " at " << i;
      }
    }
  }
}

TYPED_TEST(TranscendentalTest, WholePowersAndRootsAreExact) {
  using T = TypeParam;
  using Limits = std::numeric_limits<T>;
  Operands<T> powers, cubes, exponents, twos;
  std::vector<T> products, roots;
  for (int base = -250; base <= 250; ++base) {
    cubes.Add(base * base * base, 0);
    roots.push_back(base);
    Wider<T> product = 1;
    for (int n = 0; n < Limits::digits && std::fabs(product) < 1 / Limits::epsilon(); ++n) {
      powers.Add(base, n);
      products.push_back(product);
      product *= base;
    }
  }
  for (int n = Limits::min_exponent - 1; n < Limits::max_exponent; ++n) {
    exponents.Add(n, 0);
    twos.Add(std::ldexp(T(1), n), 0);
    powers.Add(2, n);
    products.push_back(twos.x.back());
  }
  this->ExpectExact("power", powers, products);
  this->ExpectExact("cbrt", cubes, roots);
  this->ExpectExact("exp2", exponents, twos.x);
  this->ExpectExact("log2", twos, exponents.x);
}

using RarePathTest = CodegenTest;

// The branch to libm lands among a tile's sums, a reduction's and a row group's. Whole numbers keep
// the angles exact, and some are huge.
TEST_F(RarePathTest, WorksInsideOtherKernels) {
  const std::string text = Module(R"(
      a = f32[9,21] parameter(0)
      b = f32[21,35] parameter(1)
      big = f32[] constant(65536)
      bigs = f32[9,21] broadcast(big), dimensions={}
      whole_a = f32[9,21] floor(a)
      whole_b = f32[21,35] floor(b)
      x = f32[9,21] multiply(whole_a, bigs)
      product = f32[9,35] dot(x, whole_b), lhs_contracting_dims={1}, rhs_contracting_dims={0}
      epilogue = f32[9,35] sine(product)
      square = f32[9,21] multiply(x, x)
      cosines = f32[9,21] cosine(square)
      zero = f32[] constant(0)
      sums = f32[9] reduce(cosines, zero), dimensions={1}, to_apply=add_f32
      spread = f32[9,21] broadcast(sums), dimensions={0}
      rows = f32[9,21] add(cosines, spread)
      powers = f32[9,21] power(whole_a, whole_a)
      columns = f32[21] reduce(powers, zero), dimensions={0}, to_apply=add_f32
      all = (f32[9,35], f32[9,21], f32[21]) tuple(epilogue, rows, columns))");
  Check(text, 1e-5);
}

}  // namespace
