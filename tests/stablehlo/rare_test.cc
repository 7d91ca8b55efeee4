// What JAX cannot write, or gives no reference for: scatters of several arrays, rng, and bits.
#include <gmock/gmock.h>

#include <cmath>
#include <complex>
#include <set>

#include "compiler/hlo/testing.h"

extern "C" {
#include "compiler/hlo/evaluator.h"
#include "compiler/import/hlo/import.h"
#include "compiler/import/stablehlo/import.h"
#include "compiler/passes/passes.h"
}

namespace {

using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;
using testing::Pointwise;
using Values = std::vector<double>;

std::string Tensor(const std::string &type) { return "tensor<" + type + ">"; }

std::string Constant(const std::string &name, const std::string &value, const std::string &type) {
  return name + " = stablehlo.constant dense<" + value + "> : " + Tensor(type) + "\n";
}

class RareTest : public HloTest {
 protected:
  // The body defines %r.
  bool Import(const std::string &body, const std::string &type) {
    diagnostics_.errors.count = 0;
    const std::string text = "func.func @main() -> " + Tensor(type) + " {\n" + body +
                             "\nreturn %r : " + Tensor(type) + "\n}";
    return stablehlo_import(arena_, "f.mlir", text.c_str(), nullptr, &imported_, nullptr,
                            &diagnostics_);
  }

  // Any state goes from one run to the next.
  Values RunOnce(int result = 0) {
    EXPECT_TRUE(hlo_verify(imported_.module, &diagnostics_)) << Errors();
    const HloLiteral *tuple =
        hlo_literal_release_with(arena_, hlo_evaluate(imported_.module->entry, &state_));
    if (imported_.arguments.count > 0) state_ = tuple->elements[imported_.results.count];
    Values values(dims_product(tuple->elements[result]->shape.dims));
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = hlo_literal_get_double(tuple->elements[result], (int64_t)i);
    return values;
  }

  Values Evaluate(const std::string &body, const std::string &type) {
    if (Import(body, type)) return RunOnce();
    ADD_FAILURE() << Errors();
    return {};
  }

  Values Apply(const std::string &op, const std::string &value, const std::string &from,
               const std::string &to) {
    return Evaluate(Constant("%x", value, from) + "%r = stablehlo." + op + " %x : (" +
                        Tensor(from) + ") -> " + Tensor(to),
                    to);
  }

  HloFunction imported_ = {};
  HloLiteral *state_ = hlo_literal_release_with(arena_, hlo_literal_new(HLO_U64, MakeDims({})));
};

TEST_F(RareTest, AScatterOfSeveralArraysKeepsTheLargestAndItsOwner) {
  const char text[] = R"(
    better {
      a = f32[] parameter(0)
      i = s32[] parameter(1)
      b = f32[] parameter(2)
      j = s32[] parameter(3)
      wins = pred[] compare(b, a), direction=GT
      value = f32[] select(wins, b, a)
      owner = s32[] select(wins, j, i)
      ROOT t = (f32[], s32[]) tuple(value, owner)
    }
    ENTRY e {
      best = f32[2,3] constant({{0, 0, 0}, {0, 0, 0}})
      owners = s32[2,3] constant({{-1, -1, -1}, {-1, -1, -1}})
      starts = s32[5,2] constant({{1, 1}, {0, 1}, {2, 0}, {-1, 0}, {0, 0}})
      bids = f32[5,2] constant({{3, 4}, {1, 2}, {9, 9}, {9, 9}, {5, -6}})
      bidders = s32[5,2] iota(), iota_dimension=0
      ROOT s = (f32[2,3], s32[2,3]) scatter(best, owners, starts, bids, bidders),
          update_window_dims={1}, inserted_window_dims={0}, scatter_dims_to_operand_dims={1,0},
          index_vector_dim=1, to_apply=better
    })";
  ASSERT_TRUE(hlo_import(arena_, "f.hlo", text, &imported_, &diagnostics_)) << Errors();
  EXPECT_THAT(RunOnce(0), ElementsAre(5, 0, 0, 1, 3, 4));
  EXPECT_THAT(RunOnce(1), ElementsAre(4, -1, -1, 1, 0, 0));
}

TEST_F(RareTest, AScatterOfSeveralArraysHasBatchesAndIsChecked) {
  const auto program = [](const std::string &second) {
    return Constant("%x", "[[1, 2, 3], [4, 5, 6]]", "2x3xi32") + Constant("%y", "10", second) +
           Constant("%i", "[[2, 2], [0, 3]]", "2x2xui8") + Constant("%u", "2", "2x2xi32") + R"(
      %r, %other = "stablehlo.scatter"(%x, %y, %i, %u, %u) <{scatter_dimension_numbers =
          #stablehlo.scatter<inserted_window_dims = [1], input_batching_dims = [0],
          scatter_indices_batching_dims = [0], scatter_dims_to_operand_dims = [1], index_vector_dim = 2>}> ({
      ^bb0(%a: tensor<i32>, %b: tensor<i32>, %c: tensor<i32>, %d: tensor<i32>):
        %sum = stablehlo.add %a, %b : tensor<i32>
        %product = stablehlo.multiply %b, %d : tensor<i32>
        stablehlo.return %sum, %product : tensor<i32>, tensor<i32>
      }) : (tensor<2x3xi32>, )" +
           Tensor(second) + ", tensor<2x2xui8>, tensor<2x2xi32>, tensor<2x2xi32>) -> " +
           "(tensor<2x3xi32>, " + Tensor(second) + ")";
  };
  EXPECT_THAT(Evaluate(program("2x3xi32"), "2x3xi32"), ElementsAre(1, 2, 33, 14, 5, 6));
  EXPECT_FALSE(Import(program("2x4xi32"), "2x3xi32"));
  EXPECT_THAT(Errors(), HasSubstr("the same dimensions"));
}

TEST_F(RareTest, RngHasItsDistributions) {
  const auto draw = [&](const std::string &a, const std::string &b, const std::string &type,
                        const std::string &distribution) {
    return Evaluate(
        Constant("%a", a, type) + Constant("%b", b, type) + Constant("%n", "2000", "1xi64") +
            "%r = stablehlo.rng %a, %b, %n, distribution = " + distribution + " : (" +
            Tensor(type) + ", " + Tensor(type) + ", tensor<1xi64>) -> " + Tensor("2000x" + type),
        "2000x" + type);
  };
  const auto moments = [](const Values &values) {
    double mean = 0, square = 0;
    for (const double x : values) {
      mean += x / (double)values.size();
      square += x * x / (double)values.size();
    }
    return Values{mean, std::sqrt(square - mean * mean)};
  };
  const auto distinct = [](const Values &v) { return std::set<double>(v.begin(), v.end()); };
  EXPECT_THAT(moments(draw("5.0", "2.0", "f32", "NORMAL")), Pointwise(DoubleNear(0.15), {5, 2}));
  EXPECT_THAT(moments(draw("-1.0", "5.0", "f64", "UNIFORM")),
              Pointwise(DoubleNear(0.15), {2.0, std::sqrt(3)}));
  EXPECT_THAT(distinct(draw("128.0", "131.0", "bf16", "UNIFORM")), ElementsAre(128, 129, 130));
  EXPECT_THAT(distinct(draw("-2", "2", "i8", "UNIFORM")), ElementsAre(-2, -1, 0, 1));
  EXPECT_THAT(draw("3", "3", "ui32", "UNIFORM"), Each(3));
}

TEST_F(RareTest, RngDiffersInEachTripBranchAndRun) {
  const char text[] = R"(
    one {
      unused = s32[] parameter(0)
      low = f64[] constant(0)
      high = f64[] constant(1)
      ROOT x = f64[1] rng(low, high), distribution=rng_uniform
    }
    more {
      s = (s32[], f64[9]) parameter(0)
      i = s32[] get-tuple-element(s), index=0
      eight = s32[] constant(8)
      nine = s32[] constant(9)
      limit = s32[] rng(eight, nine), distribution=rng_uniform
      ROOT c = pred[] compare(i, limit), direction=LT
    }
    step {
      s = (s32[], f64[9]) parameter(0)
      i = s32[] get-tuple-element(s), index=0
      all = f64[9] get-tuple-element(s), index=1
      x = f64[1] conditional(i, i, i), branch_computations={one, one}
      next = f64[9] dynamic-update-slice(all, x, i)
      unit = s32[] constant(1)
      j = s32[] add(i, unit)
      ROOT t = (s32[], f64[9]) tuple(j, next)
    }
    ENTRY e {
      zero = s32[] constant(0)
      low = f64[] constant(0)
      high = f64[] constant(1)
      x = f64[] rng(low, high), distribution=rng_uniform
      all = f64[9] broadcast(x), dimensions={}
      s = (s32[], f64[9]) tuple(zero, all)
      ROOT w = (s32[], f64[9]) while(s), condition=more, body=step
    })";
  ASSERT_TRUE(hlo_import(arena_, "f.hlo", text, &imported_, &diagnostics_)) << Errors();
  ASSERT_EQ(imported_.arguments.at[0].kind, HLO_STATE);
  std::set<double> seen;
  for (int run = 0; run < 3; ++run) {
    for (const double x : RunOnce(1)) seen.insert(x);
  }
  EXPECT_EQ(seen.size(), 27);
}

TEST_F(RareTest, ARandomBranchIsNotChosenWhenCompiling) {
  ASSERT_TRUE(Import(
      Constant("%a", "0", "i32") + Constant("%b", "2", "i32") + Constant("%n", "", "0xi64") + R"(
    %k = "stablehlo.rng"(%a, %b, %n) {rng_distribution = #stablehlo<rng_distribution UNIFORM>}
        : (tensor<i32>, tensor<i32>, tensor<0xi64>) -> tensor<i32>
    %r = "stablehlo.case"(%k) ({ stablehlo.return %a : tensor<i32> }, { stablehlo.return %b : tensor<i32> })
        : (tensor<i32>) -> tensor<i32>)",
      "i32"))
      << Errors();
  std::set<double> seen;
  for (int run = 0; run < 20; ++run) seen.insert(RunOnce().at(0));
  EXPECT_THAT(seen, ElementsAre(0, 2));
}

TEST_F(RareTest, BitcastsStartAtTheLowestBit) {
  const auto cast = [&](const std::string &value, const std::string &from, const std::string &to) {
    return Apply("bitcast_convert", value, from, to);
  };
  EXPECT_THAT(cast("-123", "i8", "8xi1"), ElementsAre(1, 0, 1, 0, 0, 0, 0, 1));
  EXPECT_THAT(cast("\"0x003C\"", "16xi1", "f16"), ElementsAre(1));
  EXPECT_THAT(cast("[[-1, 2], [0, -8]]", "2x2xi4", "2xui8"), ElementsAre(0x2F, 0x80));
  EXPECT_THAT(cast("0x81F3", "ui16", "4xi4"), ElementsAre(3, -1, 1, -8));
  EXPECT_THAT(cast("[-2, 7]", "2xi4", "2x2xui2"), ElementsAre(2, 3, 3, 1));
  EXPECT_THAT(cast("[-2, 7]", "2xi4", "2xui4"), ElementsAre(14, 7));
  EXPECT_THAT(cast("[false, true]", "2xi1", "i2"), ElementsAre(-2));
  EXPECT_THAT(cast("[1.0, -448.0]", "2xf8E4M3FN", "2xui8"), ElementsAre(0x38, 0xFE));
  EXPECT_FALSE(Import(Constant("%x", "true", "7xi1") +
                          "%r = stablehlo.bitcast_convert %x : (tensor<7xi1>) -> tensor<i8>",
                      "i8"));
  EXPECT_THAT(Errors(), HasSubstr("must have size 8"));
}

TEST_F(RareTest, NarrowIntegersHaveOnlyTheirOwnBits) {
  const auto binary = [&](const std::string &op, const std::string &x, const std::string &y,
                          const std::string &type) {
    return Evaluate(Constant("%x", x, type) + Constant("%y", y, type) + "%r = stablehlo." + op +
                        " %x, %y : " + Tensor(type),
                    type);
  };
  EXPECT_THAT(binary("add", "[7, -8]", "[1, -1]", "2xi4"), ElementsAre(-8, 7));
  EXPECT_THAT(binary("multiply", "[3, 2]", "3", "2xui2"), ElementsAre(1, 2));
  EXPECT_THAT(binary("divide", "[-8, 5]", "[-1, 0]", "2xi4"), ElementsAre(-8, -1));
  EXPECT_THAT(binary("divide", "5", "0", "ui4"), ElementsAre(15));
  EXPECT_THAT(binary("shift_left", "3", "[2, 4, -1]", "3xi4"), ElementsAre(-4, 0, 0));
  EXPECT_THAT(binary("shift_right_logical", "-8", "[0, 1, 4]", "3xi4"), ElementsAre(-8, 4, 0));
  EXPECT_THAT(binary("shift_right_arithmetic", "8", "[0, 1, 9]", "3xui4"), ElementsAre(8, 12, 15));
  EXPECT_THAT(Apply("popcnt", "[-8, -1, 3]", "3xi4", "3xi4"), ElementsAre(1, 4, 2));
  EXPECT_THAT(Apply("count_leading_zeros", "[-8, 0, 3]", "3xi4", "3xi4"), ElementsAre(0, 4, 2));
  EXPECT_THAT(Apply("not", "[0, 9]", "2xui4", "2xui4"), ElementsAre(15, 6));
  EXPECT_THAT(Apply("convert", "[-9.0, 1.5, 9.0]", "3xf32", "3xi2"), ElementsAre(-2, 1, 1));
}

TEST_F(RareTest, SmallFloatsAreRoundedOnceAndLeaveAsCodes) {
  EXPECT_THAT(Apply("convert", "[1.0625001, 1.0625, 465.0]", "3xf32", "3xf8E4M3FN"),
              ElementsAre(0x39, 0x38, 0x7F));
  EXPECT_THAT(Apply("convert", "\"0x01FC7D\"", "3xf8E5M2", "3xf32"),
              ElementsAre(0x1p-16, -INFINITY, IsNan()));
  EXPECT_THAT(Apply("convert", "[0x80, 0.3]", "2xf8E4M3FNUZ", "2xf32"),
              ElementsAre(IsNan(), 0.3125));
  EXPECT_THAT(Apply("exponential", "[1.0, 3.0]", "2xf4E2M1FN", "2xf4E2M1FN"), ElementsAre(5, 7));
}

TEST_F(RareTest, ScalesMayBeForBlocksAndLevelsMayHaveTwoBits) {
  const std::string blocks = "2x4x!quant.uniform<i2:f32:{0:1, 1:2}, {{1.0, 2.0:1}, {0.5:-2, 4.0}}>";
  EXPECT_THAT(Apply("uniform_dequantize", "[[1, -2, 1, -1], [1, 0, -2, 1]]", blocks, "2x4xf32"),
              ElementsAre(1, -2, 0, -4, 1.5, 1, -8, 4));
  EXPECT_THAT(Apply("uniform_quantize", "[[9.0, -1.2, -4.0, 9.0], [0.5, -9.0, 3.0, 0.0]]",
                    "2x4xf32", blocks),
              ElementsAre(1, -1, -1, 1, -1, -2, 1, 0));
  EXPECT_EQ(imported_.results.at[0].quantisation.scale, 0);
  const std::string halves = "4x!quant.uniform<i8:f32:{0:2}, {1.0, 0.5}>";
  EXPECT_THAT(Evaluate(Constant("%x", "[1, 2, 6, 8]", halves) +
                           "%r = stablehlo.reverse %x, dims = [0] : " + Tensor(halves),
                       halves),
              ElementsAre(4, 3, 4, 2));
}

TEST_F(RareTest, ComplexCubeRootsArePrincipal) {
  const std::string type = "5xcomplex<f32>";
  const auto part = [&](const std::string &name) {
    return Evaluate(
        Constant("%z",
                 "[(-8.0, 0.0), (2.0, -11.0), (0.0, 0.0), (0x7F800000, 0.0), (3.0e38, 3.0e38)]",
                 type) +
            "%w = stablehlo.cbrt %z : " + Tensor(type) + "\n%r = stablehlo." + name + " %w : (" +
            Tensor(type) + ") -> tensor<5xf32>",
        "5xf32");
  };
  const std::complex<double> large = std::pow(std::complex<double>(3e38, 3e38), 1.0 / 3);
  EXPECT_THAT(part("real"), ElementsAre(DoubleNear(1, 1e-6), DoubleNear(2, 1e-6), 0, INFINITY,
                                        DoubleNear(large.real(), 1e7)));
  EXPECT_THAT(part("imag"), ElementsAre(DoubleNear(std::sqrt(3), 1e-6), DoubleNear(-1, 1e-6), 0, 0,
                                        DoubleNear(large.imag(), 1e7)));
}

// sqrtm does this in a loop, which would otherwise copy its matrix for each element.
TEST_F(RareTest, AComplexArrayStaysWholeWhereOneElementIsSet) {
  HloModule *module = Parse(R"(
    second { a = c64[] parameter(0)
             ROOT b = c64[] parameter(1) }
    ENTRY e {
      x = c64[64] parameter(0)
      i = s32[1] parameter(1)
      u = c64[] parameter(2)
      ROOT s = c64[64] scatter(x, i, u), update_window_dims={}, inserted_window_dims={0},
          scatter_dims_to_operand_dims={0}, index_vector_dim=0, to_apply=second
    })");
  expand_complex(module, &diagnostics_);
  EXPECT_EQ(module->entry->root->opcode, HLO_SCATTER);
}

// The usual shift leaves a cyclic permutation as it is, and this one needs balancing too.
TEST_F(RareTest, EigenvectorsOfAScaledCycleAreOnBothSides) {
  const double a[3][3] = {{0, 0, 1e-12}, {1e20, 0, 0}, {0, 1e-8, 0}};
  const char text[] = R"(ENTRY e {
      a = f64[3,3] constant({{0, 0, 1e-12}, {1e20, 0, 0}, {0, 1e-8, 0}})
      all = (f64[3], f64[3], c128[3,3], c128[3,3], s32[]) custom-call(a),
          custom_call_target="lapack_dgeev_ffi", backend_config={compute_left = 86, compute_right = 86}
      x = f64[3] get-tuple-element(all), index=0
      y = f64[3] get-tuple-element(all), index=1
      w = c128[3] complex(x, y)
      left = c128[3,3] get-tuple-element(all), index=2
      right = c128[3,3] get-tuple-element(all), index=3
      ROOT t = (c128[3], c128[3,3], c128[3,3]) tuple(w, left, right)
    })";
  ASSERT_TRUE(hlo_import(arena_, "f.hlo", text, &imported_, &diagnostics_)) << Errors();
  const HloLiteral *results =
      hlo_literal_release_with(arena_, hlo_evaluate(imported_.module->entry, nullptr));
  const auto at = [&](int result, int position) {
    return static_cast<const std::complex<double> *>(results->elements[result]->data)[position];
  };
  EXPECT_NEAR(std::abs(at(0, 0) + at(0, 1) + at(0, 2)), 0, 1e-14);
  for (int k = 0; k < 3; ++k) {
    EXPECT_NEAR(std::abs(std::pow(at(0, k), 3) - 1.0), 0, 1e-14);
    for (int i = 0; i < 3; ++i) {
      const int j = (i + 2) % 3;
      const auto right = a[i][j] * at(2, 3 * j + k) / at(2, 3 * i + k);
      const auto left = std::conj(a[i][j] * at(1, 3 * i + k) / at(1, 3 * j + k));
      EXPECT_NEAR(std::abs(right - at(0, k)) + std::abs(left - at(0, k)), 0, 1e-14);
    }
  }
}

}  // namespace
