// Fourier transforms against a plain one in long doubles.
#include <complex>

#include "tests/codegen/harness.h"

namespace {

using Number = std::complex<long double>;
using Signal = std::vector<Number>;
using Sizes = std::vector<int64_t>;

Signal Transform(const Signal &x, int sign) {
  const size_t n = x.size();
  if (n == 1) return x;
  size_t p = 2;
  while (n % p != 0) ++p;
  Signal roots(n), y(n), part(n / p);
  for (size_t i = 0; i < n; ++i) roots[i] = std::polar(1.0L, sign * 2 * M_PIl * i / n);
  for (size_t j = 0; j < p; ++j) {
    for (size_t i = 0; i < n / p; ++i) part[i] = x[i * p + j];
    part = Transform(part, sign);
    for (size_t k = 0; k < n; ++k) y[k] += part[k % part.size()] * roots[j * k % n];
  }
  return y;
}

// Replaces each line of `from` elements, which are `inner` apart, by one of `to`.
template <class Change>
Signal ChangeLines(const Signal &x, int64_t from, int64_t to, int64_t inner, Change change) {
  Signal y(x.size() / from * to), line(from);
  for (size_t i = 0; i < x.size() / from; ++i) {
    for (int64_t j = 0; j < from; ++j) line[j] = x[(i / inner * from + j) * inner + i % inner];
    const Signal changed = change(line);
    for (int64_t k = 0; k < to; ++k) y[(i / inner * to + k) * inner + i % inner] = changed[k];
  }
  return y;
}

Signal Expected(Signal x, const std::string &type, const Sizes &lengths) {
  const int sign = type[0] == 'I' ? 1 : -1;
  const auto transform = [&](Signal line) {
    for (Number &z : line) z /= sign > 0 ? line.size() : 1;
    return Transform(line, sign);
  };
  const int64_t n = lengths.back(), kept = type.find('R') == std::string::npos ? n : n / 2 + 1;
  if (type != "IRFFT") x = ChangeLines(x, n, kept, 1, transform);
  for (int64_t d = static_cast<int64_t>(lengths.size()) - 2, inner = kept; d >= 0;
       inner *= lengths[d--])
    x = ChangeLines(x, lengths[d], lengths[d], inner, transform);
  if (type != "IRFFT") return x;
  return ChangeLines(x, kept, n, 1, [&](Signal line) {
    for (int64_t k = kept; k < n; ++k) line.push_back(std::conj(line[n - k]));
    line = transform(line);
    for (Number &z : line) z = z.real();
    return line;
  });
}

Signal Numbers(const HloLiteral *x) {
  const int parts = hlo_type_is(x->shape.type, HLO_KIND_COMPLEX) ? 2 : 1;
  const auto part = [&](int64_t i) -> long double {
    return hlo_type_component(x->shape.type) == HLO_F32 ? static_cast<float *>(x->data)[i]
                                                        : static_cast<double *>(x->data)[i];
  };
  Signal numbers(dims_product(x->shape.dims));
  for (size_t i = 0; i < numbers.size(); ++i)
    numbers[i] = {part(parts * i), parts == 2 ? part(2 * i + 1) : 0};
  return numbers;
}

const char *const kTypes[] = {"FFT", "RFFT", "IFFT", "IRFFT"};

std::string Program(const std::string &type, bool is_wide, Sizes dims, const Sizes &lengths) {
  dims.insert(dims.end(), lengths.begin(), lengths.end());
  std::string signal = Shape(is_wide ? "c128" : "c64", dims), spectrum = signal;
  if (type.find('R') != std::string::npos) {
    signal = Shape(is_wide ? "f64" : "f32", dims);
    dims.back() = dims.back() / 2 + 1;
    spectrum = Shape(is_wide ? "c128" : "c64", dims);
  }
  if (type[0] == 'I') std::swap(signal, spectrum);
  const std::string list = Shape("", lengths);
  return Module(Cat("x = ", signal, " parameter(0)\ny = ", spectrum, " fft(x), fft_type=", type,
                    ", fft_length={", list.substr(1, list.size() - 2), "}"));
}

class FftTest : public CodegenTest {
 protected:
  // The bound is that of docs/numerics.md.
  void CheckOn(const Machine &machine, const std::string &type, bool is_wide, const Sizes &batch,
               const Sizes &lengths) {
    const std::string text = Program(type, is_wide, batch, lengths);
    SCOPED_TRACE(Cat("vectors of ", machine.vector_bytes, ": ", text.substr(text.find("ENTRY"))));
    const std::vector<HloLiteral *> arguments = RandomArguments(Parse(text)->entry, -2, 2);
    const Signal actual = Numbers(Run(text, arguments, machine)->elements[0]);
    const Signal expected = Expected(Numbers(arguments[0]), type, lengths);
    ASSERT_EQ(actual.size(), expected.size());
    long double error = 0, size = 0, points = 1;
    for (size_t i = 0; i < actual.size(); ++i) {
      error += std::norm(actual[i] - expected[i]);
      size += std::norm(expected[i]);
    }
    for (int64_t length : lengths) points *= length;
    const double epsilons = std::sqrt(error / size) / (is_wide ? 0x1p-52 : 0x1p-23);
    EXPECT_LE(epsilons, std::sqrt(std::log2(2 * points)));
  }

  // Each call takes the next type, and the other choices move at other paces.
  void CheckNext(const Sizes &batch, const Sizes &lengths) {
    const int turn = turn_++;
    CheckOn(kMachines[(turn + turn / 4) % kMachines.size()], kTypes[turn % 4], turn % 3 == 0, batch,
            lengths);
  }

  void CheckEach(const std::vector<std::pair<Sizes, Sizes>> &cases) {
    for (const auto &[batch, lengths] : cases) {
      for (int i = 0; i < Rounds(1); ++i) CheckNext(batch, lengths);
    }
  }

  int turn_ = 0;
};

TEST_F(FftTest, TakesEachRadixAcrossABatch) {
  for (int64_t n : {3, 4, 5, 12, 7, 16, 9, 20, 11, 26, 15, 28, 16, 34, 19, 2}) {
    for (int i = 0; i < Rounds(1); ++i) CheckNext({Draw(17, 40)}, {n});
  }
}

TEST_F(FftTest, TakesLongRowsInSeveralSteps) {
  CheckEach({{{}, {100}}, {{2}, {1000}}, {{}, {17 * 19}}, {{3}, {1080}}});
  CheckEach({{{}, {127}}, {{}, {8232}}, {{}, {4096}}, {{}, {2 * 37 * 41}}});
}

TEST_F(FftTest, TakesManyRowsInOneStep) {
  CheckEach({{{16}, {1024}}, {{4, 8}, {400}}, {{8}, {6 * 31}}, {{23}, {126}}});
}

TEST_F(FftTest, TakesOddRealSignals) {
  for (int64_t n : {3, 19, 45, 7 * 17}) {
    for (int i = 0; i < Rounds(1); ++i, ++turn_)
      CheckOn(kMachines[turn_ % kMachines.size()], "RFFT", turn_ % 3 == 2, {Draw(29, 32)}, {n});
  }
  for (const char *type : {"RFFT", "IRFFT"}) {
    CheckOn(kMachines[1], type, false, {3}, {75});
    CheckOn(kMachines[2], type, true, {40}, {1});
  }
}

TEST_F(FftTest, ConvolvesForLargePrimes) {
  CheckEach({{{}, {131}}, {{2}, {2 * 149}}, {{}, {131, 5}}, {{3}, {2 * 131}}});
  CheckEach({{{2}, {6 * 137}}, {{}, {20 * 131}}, {{}, {2 * 131, 4}}, {{2}, {12 * 139}}});
}

TEST_F(FftTest, TakesSeveralDimensions) {
  CheckEach({{{2}, {12, 21}}, {{}, {5, 6, 14}}, {{}, {50, 3}}, {{2}, {3, 1, 18}}});
  CheckEach({{{}, {1200, 6}}});
}

TEST_F(FftTest, TakesAnyLength) {
  for (int round = 0; round < Rounds(4) * Rounds(1); ++round) {
    Sizes lengths = {Draw(1, 700)};
    if (round % 5 == 4) lengths = {Draw(1, 40), Draw(1, 40)};
    CheckNext({Draw(1, round % 3 == 0 ? 3 : 20)}, lengths);
  }
}

TEST_F(FftTest, RunsAtEachLevel) {
  for (int i = 0; i < Rounds(1); ++i)
    CheckOn(DefaultMachineAt(i + 1), kTypes[i % 4], i % 3, {}, {720});
}

TEST_F(FftTest, GivesTheSameBitsWithThreads) {
  CheckOn(kMachines[1], "RFFT", false, {}, {Rounds(1) > 1 ? 2000000 : 90000});
  EXPECT_GT(shared_kernels_, 0);
}

TEST_F(FftTest, FoldsTheTransformsOfConstants) {
  first_constant_ = 0;
  for (const Sizes &batch : {Sizes{}, Sizes{16}}) {
    for (const char *type : kTypes) {
      CheckOn(kMachines[2], type, true, batch, {168});
      CheckOn(kMachines[2], type, false, batch, {63});
      const std::string text = Program(type, true, batch, {168});
      const Sequence steps = PlanOf(text, RandomArguments(Parse(text)->entry, -2, 2))->functions[0];
      for (int i = 0; i < steps.steps.count; ++i) EXPECT_EQ(steps.steps.at[i]->kind, STEP_COPY);
    }
  }
}

TEST_F(FftTest, IgnoresTheImaginaryPartsAtBothEndsOfASpectrum) {
  for (const auto &[rows, n] : {std::pair{1, 128}, {16, 16}, {1, 81}}) {
    const std::string text = Program("IRFFT", false, {rows}, {n});
    const std::vector<HloLiteral *> clean = RandomArguments(Parse(text)->entry, -2, 2);
    HloLiteral *dirty = hlo_literal_release_with(
        arena_, hlo_literal_from(HLO_C64, clean[0]->shape.dims, clean[0]->data));
    static_cast<float *>(dirty->data)[1] = NAN;
    if (n % 2 == 0) static_cast<float *>(dirty->data)[n + 1] = INFINITY;
    const std::vector<HloLiteral *> results = RunEach(Parse(text), {clean, {dirty}}, kMachines[1]);
    EXPECT_TRUE(hlo_literal_equal(results[0]->elements[0], results[1]->elements[0])) << n;
  }
}

TEST_F(FftTest, KeepsANanInItsOwnRow) {
  const std::string text = Program("FFT", false, {11}, {24});
  const std::vector<HloLiteral *> arguments = RandomArguments(Parse(text)->entry, -2, 2);
  static_cast<float *>(arguments[0]->data)[2 * (10 * 24 + 5)] = NAN;
  const Signal result = Numbers(Run(text, arguments, kMachines[1])->elements[0]);
  for (size_t i = 0; i < result.size(); ++i)
    EXPECT_EQ(std::isnan(result[i].real() + result[i].imag()), i / 24 == 10) << i;
}

TEST_F(FftTest, RefusesAStepThatNoKernelCouldTake) {
  for (const auto &[operand, result, type] : {std::tuple{"c64[1,131,1,1]", "c64[1,1,131,1]", "FFT"},
                                              {"c64[1,2048,1,1]", "c64[1,1,2048,1]", "IFFT"},
                                              {"c64[1,4,1,1]", "c128[1,1,4,1]", "FFT"},
                                              {"f32[1,4,1,3]", "c64[1,1,4,1]", "FFT"},
                                              {"c64[4]", "c64[4]", "FFT"},
                                              {"f32[2,1]", "c64[2,1]", "RFFT"},
                                              {"c64[2,2]", "f32[2,2]", "IRFFT"},
                                              {"c64[2,4]", "f32[2,10]", "RFFT"}}) {
    const std::string text = Module(
        Cat("x = ", operand, " parameter(0)\ny = ", result, " fft-step(x), fft_type=", type));
    EXPECT_THROW(Parse(text), std::invalid_argument) << operand;
  }
}

TEST_F(FftTest, ALongTransformHasNoWeightsAndAtMostOneTemporary) {
  const Plan *plan = PlanOf(Program("FFT", false, {}, {1000000}));
  EXPECT_EQ(plan->constants.count, 0);
  EXPECT_LE(plan->arena_bytes, 8000000);
}

}  // namespace
