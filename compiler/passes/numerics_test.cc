// The expansions of linear algebra, Fourier transforms and complex arithmetic.
#include <complex>

#include "compiler/passes/testing.h"

extern "C" {
#include "compiler/hlo/formula.h"
}

namespace {

using Number = std::complex<double>;

bool ExpandToLoops(HloModule *module, Diagnostics *diagnostics) {
  return expand_linear_algebra(module, &TYPICAL_MICROCONTROLLER, diagnostics);
}

class NumericsTest : public PassTest {
 protected:
  HloLiteral *Random(HloType type, const std::vector<int64_t> &dims) {
    return RandomLiteral(hlo_array_shape(type, MakeDims(dims)), -1, 1);
  }
  Hlo *Constant(HloLiteral *literal) { return hlo_constant(b_, hlo_literal_retain(literal)); }

  // Complex, with a large diagonal.
  Hlo *RegularMatrices(int64_t n) {
    Hlo *a = Constant(Random(HLO_C128, {2, n, n}));
    return hlo_add(b_, a, hlo_scale(b_, hlo_identity_matrix(b_, HLO_C128, hlo_dims(a)), 4));
  }

  // May be called again, for another root.
  HloLiteral *ValueAfter(HloPass *pass, Hlo *root) {
    EXPECT_FALSE(hlo_failed(b_)) << b_->error;
    module_->entry = hlo_finish(b_, root);
    pass(module_, &diagnostics_);
    EXPECT_TRUE(hlo_verify(module_, &diagnostics_)) << Errors();
    HloLiteral *value = Evaluate(module_, {});
    builder_ = hlo_builder(hlo_computation_create(module_, "main"));
    return value;
  }

  void ExpectEqualAfter(HloPass *pass, Hlo *x, Hlo *y) {
    const HloLiteral *pair = ValueAfter(pass, hlo_tuple(b_, std::vector<Hlo *>{x, y}.data(), 2));
    EXPECT_TRUE(LiteralsNear(pair->elements[0], pair->elements[1], 1e-12));
  }

  HloModule *module_ = hlo_module_create(arena_, "test");
  HloBuilder builder_ = hlo_builder(hlo_computation_create(module_, "main"));
  HloBuilder *b_ = &builder_;
};

TEST_F(NumericsTest, TriangularSolveUndoesTheProductInEveryForm) {
  for (int form = 0; form < 24; ++form) {
    SCOPED_TRACE(form);
    const HloTriangular options = {bool(form & 1), bool(form & 2), bool(form & 4),
                                   HloTransposeA(form / 8)};
    Hlo *a = RegularMatrices(4), *rhs = Constant(Random(HLO_C128, {2, 4, 4}));
    Hlo *x = hlo_triangular_solve(b_, a, rhs, options);
    Hlo *diagonal = hlo_matrix_part(b_, HLO_EQ, options.unit_diagonal ? hlo_like(b_, a, 1) : a);
    a = hlo_add(b_, diagonal, hlo_matrix_part(b_, options.lower ? HLO_GT : HLO_LT, a));
    if (options.transpose_a == HLO_TRANSPOSE_A) a = hlo_matrix_transpose(b_, a);
    if (options.transpose_a == HLO_ADJOINT_A) a = hlo_adjoint(b_, a);
    ExpectEqualAfter(ExpandToLoops, options.left_side ? hlo_matmul(b_, a, x) : hlo_matmul(b_, x, a),
                     rhs);
  }
}

TEST_F(NumericsTest, CholeskyFactorsFromOneTriangle) {
  for (bool lower : {true, false}) {
    Hlo *root = RegularMatrices(5), *a = hlo_matmul(b_, root, hlo_adjoint(b_, root));
    Hlo *factor = hlo_cholesky(b_, hlo_matrix_part(b_, lower ? HLO_GE : HLO_LE, a), lower);
    if (!lower) factor = hlo_adjoint(b_, factor);
    ExpectEqualAfter(ExpandToLoops, hlo_matmul(b_, factor, hlo_adjoint(b_, factor)), a);
  }
}

TEST_F(NumericsTest, FftMatchesItsDefinition) {
  for (int64_t n : {2, 64, 65, 96, 127, 149, 400, 37 * 41, 4096, 6 * 131}) {
    HloLiteral *x = Random(HLO_C128, {n});
    const HloLiteral *y =
        ValueAfter(expand_fft, hlo_fft(b_, Constant(x), HLO_FFT_FORWARD, MakeDims({n})));
    for (int64_t k = 0; k < n; k += 1 + n / 40) {
      Number sum = 0;
      for (int64_t j = 0; j < n; ++j) {
        sum += static_cast<Number *>(x->data)[j] * std::polar(1.0, -2 * M_PI * (j * k % n) / n);
      }
      ASSERT_LT(std::abs(static_cast<Number *>(y->data)[k] - sum), 1e-10) << k << " of " << n;
    }
  }
}

TEST_F(NumericsTest, LargeFftsAreNotQuadratic) {
  for (int64_t n : {16384, 10007}) {
    Hlo *x = hlo_parameter(b_, hlo_array_shape(HLO_C64, MakeDims({n})));
    module_->entry = hlo_finish(b_, hlo_fft(b_, x, HLO_FFT_FORWARD, MakeDims({n})));
    ASSERT_TRUE(expand_fft(module_, &diagnostics_));
    int64_t products = 0;
    for (const Hlo *dot : Find(module_, HLO_DOT)) {
      products += hlo_element_count(dot) * hlo_dim(dot->operands[1], 0);
    }
    EXPECT_LT(products, n * n / 2);
    builder_ = hlo_builder(hlo_computation_create(module_, "main"));
  }
}

class ExpandComplexTest : public PassTest {
 protected:
  void Check(const std::string &root, const std::string &callees = "") {
    SCOPED_TRACE(root);
    HloModule *module = Module(
        "z = c64[4,6] parameter(0)\n w = c64[4,6] parameter(1)\n one = c64[] constant((1, 0))\n"
        "zero = c64[] constant((0, 0))\n at = s32[4] constant({2, 0, 2, 1})\n ROOT r = " +
            root,
        callees);
    RunAndCompare(module, expand_complex);
    for (int opcode = 0; opcode < HLO_OPCODE_COUNT; ++opcode) {
      if (!Computes(HloOpcode(opcode))) continue;
      for (const Hlo *x : Find(module, HloOpcode(opcode))) {
        EXPECT_FALSE(hlo_type_is(hlo_type(x->operands[0]), HLO_KIND_COMPLEX)) << Print(module);
      }
    }
  }

  static bool Computes(HloOpcode opcode) {
    if (opcode == HLO_REAL || opcode == HLO_IMAG) return false;
    return hlo_opcode_is(opcode, HLO_ELEMENTWISE) || opcode == HLO_DOT || opcode == HLO_REDUCE ||
           opcode == HLO_REDUCE_WINDOW || opcode == HLO_SCATTER;
  }

  static std::string Combiner(const std::string &opcode) {
    return "combine {\n a = c64[] parameter(0)\n b = c64[] parameter(1)\n ROOT c = c64[] " +
           opcode + "(a, b)\n}\n";
  }
};

TEST_F(ExpandComplexTest, Arithmetic) {
  for (std::string opcode :
       {"negate", "sign", "exp2", "log2", "exponential", "exponential-minus-one", "log",
        "log-plus-one", "sqrt", "rsqrt", "sine", "cosine", "tan", "tanh", "logistic"}) {
    Check("c64[4,6] " + opcode + "(z)");
  }
  for (std::string opcode : {"add", "subtract", "multiply", "divide", "power", "atan2"}) {
    Check("c64[4,6] " + opcode + "(z, w)");
  }
  Check("f32[4,6] abs(z)");
  Check("c64[4,4] dot(z, w), lhs_contracting_dims={1}, rhs_contracting_dims={1}");
}

TEST_F(ExpandComplexTest, ConversionsAndComparisons) {
  for (std::string type : {"pred", "s32", "f64", "c128"}) Check(type + "[4,6] convert(z)");
  Check("c64[4] convert(at)");
  Check("c64[3] iota(), iota_dimension=0");
  Check("s32[4,6,2] bitcast-convert(z)");
  Check("f64[4,6] bitcast-convert(z)");
  Check("pred[4,6] compare(z, z), direction=EQ");
  Check("pred[4,6] compare(z, w), direction=NE");
}

TEST_F(ExpandComplexTest, ReductionsAndScatters) {
  Check("c64[4] reduce(z, zero), dimensions={1}, to_apply=combine", Combiner("add"));
  Check("c64[6] reduce(z, one), dimensions={0}, to_apply=combine", Combiner("multiply"));
  Check("c64[3,6] reduce-window(z, one), window={size=2x1}, to_apply=combine",
        Combiner("multiply"));
  for (std::string opcode : {"add", "subtract"}) {
    Check(
        "c64[4,6] scatter(z, at, w), update_window_dims={1}, inserted_window_dims={0}, "
        "scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=combine",
        Combiner(opcode));
  }
}

TEST_F(ExpandComplexTest, ZerosAndExtremes) {
  const std::string z =
      "z = c64[6] constant({(0, 0), (-4, 0), (-4, -0.0), (3e30, 4e30), (3e-30, 4e-30), (0, 2)})\n";
  for (std::string root : {"f32[6] abs(z)", "c64[6] sqrt(z)", "c64[6] sign(z)", "c64[6] log(z)",
                           "c64[6] divide(z, z)"}) {
    RunAndCompare(Module(z + "ROOT r = " + root), expand_complex);
  }
}

}  // namespace
