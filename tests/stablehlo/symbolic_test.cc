// Symbolic shapes. tests/jax/symbolic.py compares real exports with JAX.
#include <gmock/gmock.h>

#include "compiler/hlo/testing.h"
#include "tests/cli/scratch.h"

extern "C" {
#include "compiler/hlo/evaluator.h"
#include "compiler/import/stablehlo/import.h"
}

namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class DynamicOpTest : public HloTest {
 protected:
  // The body defines %r. It has %x = [[0, 1, 2], [3, 4, 5]] and %at = [7, 1], which are data, and
  // the constants %two = [2], which is the first size of %x, and %zero.
  bool Import(const std::string &body, const std::string &type, const std::string &functions) {
    const std::string text = "func.func @main(%x: tensor<?x3xf32>, %at: tensor<2xi32>) -> " + type +
                             R"( {
      %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?x3xf32>) -> tensor<i32>
      %two = stablehlo.reshape %n : (tensor<i32>) -> tensor<1xi32>
      %pair = stablehlo.concatenate %two, %two, dim = 0 : tensor<2xi32>
      %ones = stablehlo.constant dense<1> : tensor<2xi32>
      %zeros = stablehlo.constant dense<0> : tensor<2xi32>
      %zero = stablehlo.constant dense<0.0> : tensor<f32>
      )" + body +
                             "\nreturn %r : " + type + "\n}\n" + functions;
    StablehloOptions options = {};
    options.batch_size = 2;
    diagnostics_.errors.count = 0;
    return stablehlo_import(arena_, "f.mlir", text.c_str(), &options, &imported_, nullptr,
                            &diagnostics_);
  }

  std::vector<double> Values(const std::string &body, const std::string &functions = "") {
    if (!Import(body, "tensor<?x?xf32>", functions)) {
      ADD_FAILURE() << Errors();
      return {};
    }
    const float x[] = {0, 1, 2, 3, 4, 5};
    const int32_t at[] = {7, 1};
    HloLiteral *arguments[] = {
        hlo_literal_release_with(arena_, hlo_literal_from(HLO_F32, MakeDims({2, 3}), x)),
        hlo_literal_release_with(arena_, hlo_literal_from(HLO_S32, MakeDims({2}), at))};
    const HloLiteral *result =
        hlo_literal_release_with(arena_, hlo_evaluate(imported_.module->entry, arguments))
            ->elements[0];
    std::vector<double> values(dims_product(result->shape.dims));
    for (size_t i = 0; i < values.size(); ++i) values[i] = hlo_literal_get_double(result, i);
    return values;
  }

  std::string Refusal(const std::string &body) {
    EXPECT_FALSE(Import(body, "tensor<?x?xf32>", "")) << body;
    return Errors();
  }

  HloFunction imported_ = {};
};

const std::string kGives = " : () -> tensor<?x?xf32>";

TEST_F(DynamicOpTest, OperandsThatGiveSizesBecomeConstants) {
  EXPECT_THAT(Values("%r = stablehlo.dynamic_iota %pair, dim = 1" + kGives),
              ElementsAre(0, 1, 0, 1));
  EXPECT_THAT(Values("%r = stablehlo.real_dynamic_slice %x, %ones, %pair, %ones" + kGives),
              ElementsAre(4));
  EXPECT_THAT(Values(R"(%low = stablehlo.subtract %ones, %pair : tensor<2xi32>
                        %r = stablehlo.dynamic_pad %x, %zero, %low, %zeros, %ones)" +
                     kGives),
              ElementsAre(0, 0, 0, 0, 0, 4, 0, 5));
  EXPECT_THAT(Values(R"(%r = "stablehlo.dynamic_gather"(%x, %at, %pair) <{dimension_numbers =
                          #stablehlo.gather<offset_dims = [0, 1], start_index_map = [0, 1]>}>)" +
                     kGives),
              ElementsAre(1, 2, 4, 5));
  EXPECT_THAT(Values(R"(%r, %i = stablehlo.custom_call @stablehlo.dynamic_top_k(%x, %n)
                          : () -> (tensor<?x?xf32>, tensor<?x?xi32>))"),
              ElementsAre(2, 1, 5, 4));
  EXPECT_THAT(Values(R"(%padding = stablehlo.constant dense<0> : tensor<2x2xi32>
                        %r = stablehlo.custom_call @stablehlo.dynamic_reduce_window(%x, %zero, %pair,
                          %ones, %ones, %ones, %padding) {called_computations = [@sum]})" +
                         kGives,
                     R"(func.func private @sum(%a: tensor<f32>, %b: tensor<f32>) -> tensor<f32> {
                          %s = stablehlo.add %a, %b : tensor<f32>
                          stablehlo.return %s : tensor<f32>
                        })"),
              ElementsAre(8, 12));
  EXPECT_THAT(Values(R"(%four = stablehlo.constant dense<4.0> : tensor<1x1xf32>
                        %r, %status = stablehlo.custom_call @Sharding(%four, %at, %ones, %two)
                          {indices_of_shape_operands = dense<[2, 3]> : tensor<2xi64>}
                          : () -> (tensor<?x?xf32>, tensor<?xi32>))"),
              ElementsAre(4));
}

TEST_F(DynamicOpTest, ASliceMayStartWhereDataSay) {
  EXPECT_THAT(Values(R"(%last = stablehlo.constant dense<[0, 1]> : tensor<2xi32>
                        %start = stablehlo.clamp %zeros, %at, %last : tensor<2xi32>
                        %limit = stablehlo.add %start, %pair : tensor<2xi32>
                        %r = stablehlo.real_dynamic_slice %x, %start, %limit, %ones)" +
                     kGives),
              ElementsAre(1, 2, 4, 5));
  EXPECT_THAT(Values(R"(%start = stablehlo.clamp %zeros, %at, %zeros : tensor<2xi32>
                        %limit = stablehlo.add %pair, %start : tensor<2xi32>
                        %r = stablehlo.real_dynamic_slice %x, %start, %limit, %ones)" +
                     kGives),
              ElementsAre(0, 1, 3, 4));
}

TEST_F(DynamicOpTest, SizesStayKnownInLoopsAndBranches) {
  EXPECT_THAT(Values(R"(
    %start = stablehlo.dynamic_iota %pair, dim = 0 : () -> tensor<?x?xf32>
    %first = stablehlo.constant dense<0> : tensor<i32>
    %i, %shape, %r = stablehlo.while(%k = %first, %carried = %pair, %y = %start)
        : tensor<i32>, tensor<2xi32>, tensor<?x?xf32>
    cond {
      %more = stablehlo.compare LT, %k, %n : tensor<i1>
      stablehlo.return %more : tensor<i1>
    } do {
      %step = "stablehlo.case"(%k) ({
        %t = stablehlo.dynamic_iota %carried, dim = 1 : () -> tensor<?x?xf32>
        stablehlo.return %t : tensor<?x?xf32>
      }, {
        %t = stablehlo.dynamic_iota %pair, dim = 0 : () -> tensor<?x?xf32>
        stablehlo.return %t : tensor<?x?xf32>
      }) : () -> tensor<?x?xf32>
      %z = stablehlo.add %y, %step : tensor<?x?xf32>
      %one = stablehlo.constant dense<1> : tensor<i32>
      %next = stablehlo.add %k, %one : tensor<i32>
      stablehlo.return %next, %carried, %z : tensor<i32>, tensor<2xi32>, tensor<?x?xf32>
    })"),
              ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(Values(R"(%r = "stablehlo.case"(%n) ({
      %t = stablehlo.custom_call @cusolver_getrf_ffi(%x) : () -> tensor<?x?xf32>
      stablehlo.return %t : tensor<?x?xf32>
    }, {
      stablehlo.return %x : tensor<?x?xf32>
    }))" + kGives),
              ElementsAre(0, 1, 2, 3, 4, 5));
}

TEST_F(DynamicOpTest, RefusesWhatShapesDoNotDecide) {
  for (const char *op : {"dynamic_iota %at, dim = 0", "real_dynamic_slice %x, %at, %pair, %ones",
                         "real_dynamic_slice %x, %zeros, %at, %ones"}) {
    EXPECT_THAT(Refusal(std::string("%r = stablehlo.") + op + kGives), HasSubstr("depend on data"));
  }
  EXPECT_THAT(Refusal("%r = stablehlo.dynamic_iota %two, dim = 0" + kGives),
              HasSubstr("declared as"));
  EXPECT_THAT(Refusal("%less = stablehlo.negate %pair : tensor<2xi32>\n"
                      "%r = stablehlo.dynamic_iota %less, dim = 0" +
                      kGives),
              HasSubstr("cannot have the shape [-2,-2]"));
  EXPECT_THAT(Refusal("%r = stablehlo.custom_call @mine(%x)" + kGives),
              HasSubstr("@mine is not supported"));
}

Outcome Inspect(const std::string &flags) {
  return Scratch().Run("kiln inspect $ROOT/tests/stablehlo/symbolic.mlir " + flags);
}

TEST(SymbolicShapeTest, FlagsFixDimensionsByTheExportsNames) {
  for (const char *flags :
       {"--dim=b:3 --dim=n:4", "--input_shape=p_x:3,2 --dim=n:4", "--dim=n:4 --input_shape=y:11",
        "--batch_size=3 --dim=n:4", "--input_shape=\"p['x']:3,2\" --input_shape=arg1:11"}) {
    const Outcome done = Inspect(flags);
    EXPECT_THAT(done.out, AllOf(HasSubstr("1 y: f32[2*n + b]"), HasSubstr("0 p_x: f32[3,2]"),
                                HasSubstr("0 result: f32[6]"), HasSubstr("1 result: f32[11]")))
        << flags << done.err;
  }
}

TEST(SymbolicShapeTest, MistakesNameTheDimensionAndTheFlags) {
  const std::pair<const char *, const char *> cases[] = {
      {"",
       "argument 'p_x' is f32[b,2]: give its sizes with --input_shape=p_x:N,2, or with --dim=b:N"},
      {"--dim=b:3", "--input_shape=y:N, or with --dim=n:N\n"},
      {"--dim=b:3 --input_shape=y:10", "Remainder 1 for 'n', with 'b' = 3."},
      {"--dim=c:3", "named dimensions are: 'b', 'n'"},
      {"--dim=b:..3", "only fixed sizes"},
      {"--dim=b", "expected a name and a size"},
      {"--input_shape=z:3", "the arguments are: 'p_x', 'y'"},
      {"--input_shape=p_x:3,3", "cannot make it [3,3]"},
      {"--input_shape=p_x:3,2 --dim=b:4", "--dim makes 'b' 4, but --input_shape makes it 3"},
      {"--dim=b:4000000000 --dim=n:1", "fits in an i32"}};
  for (const auto &[flags, message] : cases) {
    const Outcome done = Inspect(flags);
    EXPECT_EQ(done.status, 1);
    EXPECT_THAT(done.err, HasSubstr(message));
  }
}

TEST(SymbolicShapeTest, EachBatchSizeIsAFunction) {
  EXPECT_THAT(Inspect("--batch_sizes=1,8 --dim=n:1").out,
              AllOf(HasSubstr("p_x: f32[1,2]"), HasSubstr("p_x: f32[8,2]")));
}

}  // namespace
