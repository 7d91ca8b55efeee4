// The routines have no one right answer to compare with, so they are held to LAPACK's measures: the
// residual and the loss of orthogonality, in units of the size times epsilon.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>

#include "tests/codegen/harness.h"

extern "C" {
#include "compiler/hlo/evaluator.h"
}

namespace {

// LAPACK itself reaches 3.2 on a matrix of ones.
constexpr double kMostUnits = 4;

struct Dense {
  int rows, columns;
  std::vector<double> at;

  Dense(int m, int n) : rows(m), columns(n), at(size_t(m) * n) {}
  double &operator()(int i, int j) { return at[i * columns + j]; }
  double operator()(int i, int j) const { return at[i * columns + j]; }
};

Dense Filled(int m, int n, const std::function<double(int, int)> &element) {
  Dense a(m, n);
  for (int i = 0; i < m * n; ++i) a.at[i] = element(i / n, i % n);
  return a;
}

Dense Transposed(const Dense &a) {
  return Filled(a.columns, a.rows, [&](int i, int j) { return a(j, i); });
}

Dense Diagonal(int m, int n, const std::function<double(int)> &element) {
  return Filled(m, n, [&](int i, int j) { return i == j ? element(i) : 0; });
}

Dense Identity(int n) {
  return Diagonal(n, n, [](int) { return 1; });
}

Dense operator*(const Dense &a, const Dense &b) {
  Dense c(a.rows, b.columns);
  for (int i = 0; i < a.rows; ++i) {
    for (int k = 0; k < a.columns; ++k) {
      const double factor = a(i, k), *from = &b.at[k * b.columns];
      double *to = &c(i, 0), *end = to + b.columns;
      while (factor != 0 && to < end) *to++ += factor * *from++;
    }
  }
  return c;
}

// The greatest sum of a row, or NaN.
double Norm(const Dense &a) {
  double norm = 0;
  for (int i = 0; i < a.rows && !std::isnan(norm); ++i) {
    double sum = 0;
    for (int j = 0; j < a.columns; ++j) sum += std::abs(a(i, j));
    norm = norm > sum ? norm : sum;
  }
  return norm;
}

struct Size {
  int rows, columns;
};

using Parts = std::vector<Dense>;

class LinearAlgebra : public CodegenTest, public testing::WithParamInterface<HloType> {
 protected:
  struct Operation {
    std::function<Parts(const Dense &)> operands;
    std::function<Hlo *(HloBuilder *, Hlo **)> build;
    std::function<void(const Parts &operands, const Parts &results)> check;
  };

  static double Epsilon() { return GetParam() == HLO_F32 ? FLT_EPSILON : DBL_EPSILON; }

  static void ExpectNear(const char *what, const Dense &a, const Dense &b, double norm) {
    const Dense error = Filled(a.rows, a.columns, [&](int i, int j) { return a(i, j) - b(i, j); });
    EXPECT_LE(Norm(error), kMostUnits * std::max({a.rows, a.columns, 4}) * Epsilon() * norm)
        << what;
  }

  static void ExpectOrthonormalColumns(const Dense &q) {
    ExpectNear("orthogonality", Transposed(q) * q, Identity(q.columns), 1.0 * q.rows / q.columns);
  }

  static void ExpectEigenvalues(const Dense &a, const Dense &values, const Dense &vectors) {
    const Dense diagonal = Diagonal(a.rows, a.rows, [&](int i) { return values.at[i]; });
    ExpectNear("residual", vectors * (diagonal * Transposed(vectors)), a, Norm(a));
    EXPECT_TRUE(std::is_sorted(values.at.begin(), values.at.end()));
  }

  Dense Noise(int m, int n) {
    return Filled(m, n, [&](int, int) { return std::normal_distribution<>()(noise_); });
  }

  Dense Reflected(Dense a) {
    for (int turn = 0; turn < 3; ++turn) {
      const Dense v = Noise(a.rows, 1), change = v * (Transposed(v) * a);
      const double squares = (Transposed(v) * v).at[0];
      for (size_t i = 0; i < a.at.size(); ++i) a.at[i] -= 2 * change.at[i] / squares;
    }
    return a;
  }

  // Symmetric if it is square.
  Dense WithSpectrum(int m, int n, const std::function<double(int)> &value) {
    const std::mt19937 same = noise_;
    const Dense half = Transposed(Reflected(Diagonal(m, n, value)));
    noise_ = same;
    return Transposed(Reflected(half));
  }

  Parts HardMatrices(int m, int n) {
    const double far = GetParam() == HLO_F32 ? 1e25 : 1e250, last = std::min(m, n);
    const Dense noise = Noise(m, n);
    const auto banded = [&](const std::function<double(int)> &on, double glue) {
      return Filled(m, n, [&](int i, int j) {
        return i == j ? on(i) : std::abs(i - j) > 1 ? 0 : std::max(i, j) % 11 == 0 ? glue : 1;
      });
    };
    return {noise,
            Filled(m, n, [&](int i, int j) { return noise(i, j) * far; }),
            Filled(m, n, [&](int i, int j) { return noise(i, j) / far; }),
            Filled(m, n,
                   [&](int i, int j) { return noise(i, j) * pow(far, -(i + j) / 2.0 / (m + n)); }),
            Dense(m, n),
            Filled(m, n, [](int, int) { return 1; }),
            Filled(m, n, [](int i, int j) { return 1.0 / (i + j + 1); }),
            Diagonal(m, n, [](int i) { return i % 3 - 1; }),
            Noise(m, 2) * Noise(2, n),
            WithSpectrum(m, n, [&](int i) { return pow(Epsilon(), i / last); }),
            WithSpectrum(m, n, [](int i) { return i % 3 - 1; }),
            WithSpectrum(m, n, [](int i) { return 1 + i * Epsilon(); }),
            banded([](int) { return 2; }, 1),
            banded([](int) { return 0; }, 1),
            banded([](int i) { return std::abs(i % 11 - 5); }, sqrt(Epsilon()))};
  }

  HloLiteral *Stacked(const std::vector<Parts> &cases, size_t part) {
    const Dense &first = cases[0][part];
    const Dims dims = {3, false, {int64_t(cases.size()), first.rows, first.columns}};
    HloLiteral *all = hlo_literal_release_with(arena_, hlo_literal_new(GetParam(), dims));
    int64_t position = 0;
    for (const Parts &parts : cases) {
      for (double x : parts[part].at) hlo_literal_set_double(all, position++, x);
    }
    return all;
  }

  static Parts Unstacked(HloLiteral *const *arrays, size_t count, int which) {
    Parts parts;
    for (size_t k = 0; k < count; ++k) {
      const Dims dims = arrays[k]->shape.dims;
      const int m = dims.count == 3 ? dims.at[1] : 1, n = dims.at[dims.count - 1];
      parts.push_back(Filled(m, n, [&](int i, int j) {
        return hlo_literal_get_double(arrays[k], (which * m + i) * n + j);
      }));
    }
    return parts;
  }

  // All the sizes are one module, in which they share their code.
  void CheckOn(const Machine *machine, const std::vector<Size> &sizes, const Operation &operation) {
    HloModule *module = hlo_module_create(arena_, "test");
    HloBuilder b = hlo_builder(hlo_computation_create(module, "main"));
    std::vector<HloLiteral *> arguments;
    std::vector<Hlo *> results;
    for (const Size size : sizes) {
      std::vector<Parts> cases;
      for (const Dense &a : HardMatrices(size.rows, size.columns))
        cases.push_back(operation.operands(a));
      std::vector<Hlo *> parameters;
      for (size_t k = 0; k < cases[0].size(); ++k) {
        arguments.push_back(Stacked(cases, k));
        parameters.push_back(hlo_parameter(&b, arguments.back()->shape));
      }
      Hlo *x = operation.build(&b, parameters.data());
      if (hlo_type(x) != HLO_TUPLE) results.push_back(x);
      for (int k = 0; k < x->shape.element_count; ++k)
        results.push_back(hlo_get_tuple_element(&b, x, k));
    }
    module->entry = hlo_finish(&b, hlo_tuple(&b, results.data(), int(results.size())));
    const HloLiteral *all =
        machine != nullptr
            ? RunEach(module, {arguments}, *machine)[0]
            : hlo_literal_release_with(arena_, hlo_evaluate(module->entry, arguments.data()));
    const size_t inputs = arguments.size() / sizes.size(), outputs = results.size() / sizes.size();
    for (size_t s = 0; s < sizes.size(); ++s) {
      for (int which = 0; which < arguments[0]->shape.dims.at[0]; ++which) {
        SCOPED_TRACE(Cat(sizes[s].rows, "x", sizes[s].columns, ", matrix ", which));
        operation.check(Unstacked(&arguments[s * inputs], inputs, which),
                        Unstacked(&all->elements[s * outputs], outputs, which));
      }
    }
  }

  // `shapes` may have t for tall matrices, w for wide ones and l for a large one. The evaluator
  // takes a turn too.
  void CheckResiduals(const std::string &shapes, const Operation &operation) {
    const bool is_full = Rounds(1) > 1;
    std::vector<Size> sizes = {{7, 7}, {16, 16}, {59, 59}};
    if (is_full) sizes.insert(sizes.end(), {{4, 4}, {5, 5}, {33, 33}, {96, 96}});
    if (shapes.find('t') != std::string::npos) sizes.insert(sizes.end(), {{9, 1}, {50, 17}});
    if (shapes.find('w') != std::string::npos) sizes.insert(sizes.end(), {{1, 9}, {13, 70}});
    const Machine *const machines[] = {&kMachines[0], &kMachines[1], &kMachines[2], nullptr};
    static int turn = 0;
    for (int left = is_full ? COUNT_OF(machines) : 1; left > 0; --left) {
      const int place = turn++ % COUNT_OF(machines);
      SCOPED_TRACE(Cat("machine ", place));
      CheckOn(machines[place], sizes, operation);
    }
    // Products of more terms than are packed at once.
    if (is_full && shapes.find('l') != std::string::npos)
      CheckOn(machines[1], {{290, 290}}, operation);
  }

  // The part that must not be read is NaN.
  static Dense Triangle(const Dense &a, bool lower, double rest = NAN) {
    return Filled(a.rows, a.columns,
                  [&](int i, int j) { return (lower ? i >= j : i <= j) ? a(i, j) : rest; });
  }

  static Dense Mirrored(const Dense &a) {
    return Filled(a.rows, a.rows, [&](int i, int j) { return a(std::max(i, j), std::min(i, j)); });
  }

  static Dense Dominant(Dense a) {
    const double shift = Norm(Mirrored(a)) + Norm(a);
    for (int i = 0; i < a.rows; ++i) a(i, i) += shift > 0 ? shift : 1;
    return a;
  }

  static Parts Itself(const Dense &a) { return {a}; }

  static std::function<Hlo *(HloBuilder *, Hlo **)> Decompose(HloDecomposition kind) {
    return [kind](HloBuilder *b, Hlo **a) { return hlo_decompose(b, kind, a, 1); };
  }

  // Also the values alone, as a last result.
  static std::function<Hlo *(HloBuilder *, Hlo **)> DecomposeTwice(HloDecomposition kind,
                                                                   HloDecomposition values) {
    return [=](HloBuilder *b, Hlo **a) {
      Hlo *all = hlo_decompose(b, kind, a, 1);
      std::vector<Hlo *> parts;
      for (int k = 0; k < all->shape.element_count; ++k)
        parts.push_back(hlo_get_tuple_element(b, all, k));
      parts.push_back(hlo_decompose(b, values, a, 1));
      return hlo_tuple(b, parts.data(), int(parts.size()));
    };
  }

  std::mt19937 noise_{1};
};

TEST_P(LinearAlgebra, Cholesky) {
  CheckResiduals("", {[](const Dense &a) { return Parts{Triangle(Dominant(a), true)}; },
                      [](HloBuilder *b, Hlo **a) { return hlo_cholesky(b, a[0], true); },
                      [](const Parts &in, const Parts &out) {
                        const Dense a = Mirrored(in[0]);
                        ExpectNear("residual", out[0] * Transposed(out[0]), a, Norm(a));
                        EXPECT_EQ(out[0].at, Triangle(out[0], true, 0).at);
                      }});
}

TEST_P(LinearAlgebra, TriangularSolves) {
  constexpr int kForms = 16;
  const auto options_of = [](int form) {
    return HloTriangular{bool(form & 1), true, bool(form & 2), HloTransposeA(form >> 2 & 1)};
  };
  const auto operands = [&](const Dense &given) {
    Dense a = Dominant(given);
    const double norm = Norm(a);
    for (double &x : a.at) x /= norm;
    return Parts{Triangle(a, false), Triangle(a, true), Noise(a.rows, 1), Noise(a.rows, 29)};
  };
  const auto build = [&](HloBuilder *b, Hlo **in) {
    Hlo *all[kForms];
    for (int form = 0; form < kForms; ++form)
      all[form] = hlo_triangular_solve(b, in[form & 1], in[2 + form / 8], options_of(form));
    return hlo_tuple(b, all, kForms);
  };
  const auto check = [&](const Parts &in, const Parts &out) {
    for (int form = 0; form < kForms; ++form) {
      const HloTriangular options = options_of(form);
      Dense a = Triangle(in[form & 1], options.lower, 0);
      for (int i = 0; i < a.rows && options.unit_diagonal; ++i) a(i, i) = 1;
      if (options.transpose_a != HLO_NO_TRANSPOSE) a = Transposed(a);
      ExpectNear("residual", a * out[form], in[2 + form / 8], Norm(a) * Norm(out[form]));
    }
  };
  CheckResiduals("", {operands, build, check});
}

TEST_P(LinearAlgebra, Lu) {
  const auto check = [](const Parts &in, const Parts &out) {
    const Dense &a = in[0], &factors = out[0];
    const int steps = out[1].columns;
    std::vector<double> order(a.rows);
    std::iota(order.begin(), order.end(), 0);
    for (int k = 0; k < steps; ++k) std::swap(order[k], order.at(size_t(out[1].at[k])));
    ASSERT_EQ(out[2].at, order);
    const Dense l =
        Filled(a.rows, steps, [&](int i, int j) { return i > j ? factors(i, j) : i == j; });
    const Dense u =
        Filled(steps, a.columns, [&](int i, int j) { return i <= j ? factors(i, j) : 0; });
    const Dense moved =
        Filled(a.rows, a.columns, [&](int i, int j) { return a(int(order[i]), j); });
    ExpectNear("residual", l * u, moved, Norm(a));
    EXPECT_TRUE(std::all_of(l.at.begin(), l.at.end(), [](double x) { return std::abs(x) <= 1; }));
  };
  CheckResiduals("tw", {Itself, Decompose(HLO_LU), check});
}

TEST_P(LinearAlgebra, Qr) {
  const auto build = [](HloBuilder *b, Hlo **a) {
    Hlo *parts = hlo_decompose(b, HLO_QR, a, 1), *packed = hlo_get_tuple_element(b, parts, 0);
    Hlo *square = hlo_pad_in_dim(b, packed, hlo_scalar(b, GetParam(), 0), 2, 0,
                                 hlo_dim(packed, 1) - hlo_dim(packed, 2));
    Hlo *reflections[] = {square, hlo_get_tuple_element(b, parts, 1)};
    Hlo *results[] = {hlo_decompose(b, HLO_QR_PRODUCT, reflections, 2), packed};
    return hlo_tuple(b, results, 2);
  };
  const auto check = [](const Parts &in, const Parts &out) {
    ExpectNear("residual", out[0] * Triangle(out[1], false, 0), in[0], Norm(in[0]));
    ExpectOrthonormalColumns(out[0]);
  };
  CheckResiduals("tw", {Itself, build, check});
}

TEST_P(LinearAlgebra, Eigh) {
  const auto check = [](const Parts &in, const Parts &out) {
    ExpectEigenvalues(Mirrored(in[0]), out[0], out[1]);
    ExpectOrthonormalColumns(out[1]);
    EXPECT_EQ(out[2].at, out[0].at);
  };
  CheckResiduals("", {[](const Dense &a) { return Parts{Triangle(a, true)}; },
                      DecomposeTwice(HLO_EIGH, HLO_EIGENVALUES), check});
}

// A CPU without vectors has the loops, whose rotations are slowest to settle on graded matrices.
TEST_P(LinearAlgebra, JacobiConverges) {
  const auto check = [](const Parts &in, const Parts &out) {
    ExpectEigenvalues(Mirrored(in[0]), out[0], out[1]);
  };
  const int side = Rounds(1) > 1 ? 59 : 7;
  CheckOn(&kMachines[3], {{side, side}}, {Itself, Decompose(HLO_EIGH), check});
}

TEST_P(LinearAlgebra, Svd) {
  const auto check = [](const Parts &in, const Parts &out) {
    const Dense &a = in[0], &u = out[1], &v = out[2];
    const Dense values = Diagonal(u.columns, a.columns, [&](int i) { return out[0].at[i]; });
    ExpectNear("residual", u * (values * v), a, Norm(a));
    ExpectOrthonormalColumns(u);
    ExpectOrthonormalColumns(v);
    EXPECT_TRUE(std::is_sorted(out[0].at.rbegin(), out[0].at.rend()) && out[0].at.back() >= 0);
    EXPECT_EQ(out[3].at, out[0].at);
  };
  const HloDecomposition kind = GetParam() == HLO_F32 ? HLO_FULL_SVD : HLO_THIN_SVD;
  CheckResiduals("tl", {Itself, DecomposeTwice(kind, HLO_SINGULAR_VALUES), check});
}

TEST_P(LinearAlgebra, AnInfinityOrANanGivesOnlyNans) {
  const auto operands = [&](Dense a) {
    a(Draw(1, a.rows - 1), 0) = Draw(0, 1) ? NAN : INFINITY;
    return Parts{a};
  };
  const auto build = [](HloBuilder *b, Hlo **a) {
    Hlo *results[] = {hlo_cholesky(b, a[0], true),
                      hlo_get_tuple_element(b, hlo_decompose(b, HLO_EIGH, a, 1), 1),
                      hlo_decompose(b, HLO_SINGULAR_VALUES, a, 1)};
    return hlo_tuple(b, results, 3);
  };
  const auto check = [](const Parts &, const Parts &out) {
    for (const Dense &x : out)
      EXPECT_TRUE(std::all_of(x.at.begin(), x.at.end(), [](double y) { return std::isnan(y); }));
  };
  CheckOn(GetParam() == HLO_F32 ? &kMachines[1] : nullptr, {{13, 13}}, {operands, build, check});
}

INSTANTIATE_TEST_SUITE_P(Types, LinearAlgebra, testing::Values(HLO_F32, HLO_F64));

}  // namespace
