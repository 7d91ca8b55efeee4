// What compare.py and archive.py do not reach: rarer forms, names, and refusals.
#include <gmock/gmock.h>

#include <cmath>
#include <fstream>
#include <sstream>

#include "compiler/hlo/testing.h"

extern "C" {
#include "compiler/hlo/evaluator.h"
#include "compiler/import/hlo/import.h"
#include "compiler/import/stablehlo/import.h"
}

namespace {

using testing::AllOf;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;

class StableHloTest : public HloTest {
 protected:
  bool Import(const std::string &text) {
    diagnostics_.errors.count = 0;
    return stablehlo_import(arena_, "f.mlir", text.c_str(), &options_, &imported_, nullptr,
                            &diagnostics_);
  }

  // The body starts on line 2, with %x = [1, 2, 3, 4], and defines %r.
  static std::string Main(const std::string &body, const std::string &type = "tensor<4xf32>") {
    return "func.func @main() -> " + type +
           " { %x = stablehlo.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>\n" + body +
           "\nreturn %r : " + type + "\n}";
  }

  std::vector<double> Result() {
    const HloLiteral *tuple =
        hlo_literal_release_with(arena_, hlo_evaluate(imported_.module->entry, nullptr));
    std::vector<double> values(dims_product(tuple->elements[0]->shape.dims));
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = hlo_literal_get_double(tuple->elements[0], i);
    return values;
  }

  std::vector<double> Values(const std::string &body, const std::string &type = "tensor<4xf32>") {
    if (Import(Main(body, type))) return Result();
    ADD_FAILURE() << Errors();
    return {};
  }

  std::string Refusal(const std::string &text) {
    EXPECT_FALSE(Import(text)) << text;
    return Errors();
  }

  void ImportDamaged(const std::string &name, int rounds) {
    std::ostringstream original;
    original << std::ifstream("tests/stablehlo/" + name).rdbuf();
    ASSERT_TRUE(Import(original.str())) << Errors();
    const std::string characters = "%#@<>(){}[]\",:=x09-? ";
    for (int round = 0; round < rounds; ++round) {
      std::string text = original.str();
      const size_t at = random_() % text.size();
      text.replace(at, round % 8 == 0 ? text.size() : random_() % 3, random_() % 2,
                   characters[random_() % characters.size()]);
      const bool is_read = Import(text);
      ASSERT_EQ(is_read, diagnostics_.errors.count == 0) << text;
      ASSERT_TRUE(!is_read || hlo_verify(imported_.module, &diagnostics_)) << text;
    }
  }

  StablehloOptions options_ = {};
  HloFunction imported_ = {};
};

TEST_F(StableHloTest, ReadsEveryFormOfConstant) {
  const auto constant = [&](const std::string &value, const std::string &type) {
    return Values("%r = stablehlo.constant dense<" + value + "> : " + type, type);
  };
  EXPECT_THAT(constant("[[-1], [2]]", "tensor<2x1xi8>"), ElementsAre(-1, 2));
  EXPECT_THAT(constant("2.5e-01", "tensor<2xbf16>"), ElementsAre(0.25, 0.25));
  EXPECT_THAT(constant("[0xFC00, 0x3C00]", "tensor<2xf16>"), ElementsAre(-INFINITY, 1));
  EXPECT_THAT(constant("\"0x0000803F000000c0\"", "tensor<2xf32>"), ElementsAre(1, -2));
  EXPECT_THAT(constant("\"0x0701\"", "tensor<2xui16>"), ElementsAre(263, 263));
  EXPECT_THAT(constant("\"0x05\"", "tensor<3xi1>"), ElementsAre(1, 0, 1));
  EXPECT_THAT(constant("\"0x000100\"", "tensor<3xi1>"), ElementsAre(0, 1, 0));
  EXPECT_THAT(constant("", "tensor<0x3xf32>"), ElementsAre());
}

TEST_F(StableHloTest, HoldsIntegersOfFourBitsInBytes) {
  const auto widened = [](const std::string &made, const std::string &type) {
    return "%n = " + made + " tensor<4x" + type + ">\n%r = stablehlo.convert %n : (tensor<4x" +
           type + ">) -> tensor<4xf32>";
  };
  const std::string constant = "stablehlo.constant dense<";
  EXPECT_THAT(Values(widened(constant + "\"0x0F080700\"> :", "i4")), ElementsAre(-1, -8, 7, 0));
  EXPECT_THAT(Values(widened(constant + "\"0x0F080700\"> :", "ui4")), ElementsAre(15, 8, 7, 0));
  EXPECT_THAT(Values(widened(constant + "-3> :", "i4")), ElementsAre(-3, -3, -3, -3));
  EXPECT_THAT(Values(widened(constant + "\"0x0F080700\"> :", "!quant.uniform<i4:f32, 0.5:1>")),
              ElementsAre(-1, -4.5, 3, -0.5));
  const std::string squares = "%y = stablehlo.multiply %x, %x : tensor<4xf32>\n";
  EXPECT_THAT(Values(squares + widened("stablehlo.convert %y : (tensor<4xf32>) ->", "i4")),
              ElementsAre(1, 4, 7, 7));
  EXPECT_THAT(Values("%i = " + constant + "[7, 8, 17, -9]> : tensor<4xi32>\n" +
                     widened("stablehlo.convert %i : (tensor<4xi32>) ->", "i4")),
              ElementsAre(7, -8, 1, 7));
  EXPECT_THAT(Refusal(Main(widened(constant + "16> :", "ui4"))), HasSubstr("not fit in 4 bits"));
}

TEST_F(StableHloTest, RegionsReadValuesFromOutside) {
  EXPECT_THAT(Values(R"(
    %limit = stablehlo.constant dense<3> : tensor<i32>
    %one = stablehlo.constant dense<1> : tensor<i32>
    %i, %r = stablehlo.while(%k = %one, %y = %x) : tensor<i32>, tensor<4xf32>
    cond {
      %more = stablehlo.compare LE, %k, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %more : tensor<i1>
    } do {
      %last = stablehlo.compare EQ, %k, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %z = "stablehlo.if"(%last) ({
        %t = stablehlo.multiply %y, %x : tensor<4xf32>
        stablehlo.return %t : tensor<4xf32>
      }, {
        %t = stablehlo.add %y, %x : tensor<4xf32>
        stablehlo.return %t : tensor<4xf32>
      }) : (tensor<i1>) -> tensor<4xf32>
      %next = stablehlo.add %k, %one : tensor<i32>
      stablehlo.return %next, %z : tensor<i32>, tensor<4xf32>
    })"),
              ElementsAre(3, 12, 27, 48));
}

TEST_F(StableHloTest, TuplesMapsAndSingleDeviceSharding) {
  EXPECT_THAT(Values(R"(
    %ten = stablehlo.constant dense<10.0> : tensor<f32>
    %t = stablehlo.tuple %ten, %x : tuple<tensor<f32>, tensor<4xf32>>
    %y = stablehlo.get_tuple_element %t[1] : (tuple<tensor<f32>, tensor<4xf32>>) -> tensor<4xf32>
    %m = "stablehlo.map"(%y) <{dimensions = array<i64: 0>}> ({
    ^bb0(%e: tensor<f32>):
      %s = stablehlo.add %e, %ten : tensor<f32>
      stablehlo.return %s : tensor<f32>
    }) : (tensor<4xf32>) -> tensor<4xf32>
    %r = sdy.manual_computation(%m) in_shardings=[<@mesh, [{"x"}]>] out_shardings=[<@mesh, [{"x"}]>] manual_axes={"x"} (%a: tensor<4xf32>) {
      %n = stablehlo.negate %a : tensor<4xf32>
      sdy.return %n : tensor<4xf32>
    } : (tensor<4xf32>) -> tensor<4xf32>)"),
              ElementsAre(-11, -12, -13, -14));
}

TEST_F(StableHloTest, BatchNormAndCholesky) {
  EXPECT_THAT(Values(R"(
    %four = stablehlo.constant dense<3.0> : tensor<4xf32>
    %zero = stablehlo.constant dense<0.0> : tensor<4xf32>
    %r = "stablehlo.batch_norm_inference"(%x, %x, %four, %zero, %four) <{epsilon = 1.0 : f32, feature_index = 0 : i64}>
        : (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>)"),
              Pointwise(DoubleNear(1e-6), {3.5, 5.0, 7.5, 11.0}));
  ASSERT_TRUE(
      Import(Main("%a = stablehlo.reshape %x : (tensor<4xf32>) -> tensor<2x2xf32>\n"
                  "%r = stablehlo.cholesky %a, lower = true : tensor<2x2xf32>",
                  "tensor<2x2xf32>")))
      << Errors();
  EXPECT_TRUE(imported_.module->entry->root->operands[0]->attributes.triangular.lower);
}

TEST_F(StableHloTest, RunningSumsGoEitherWay) {
  for (const bool is_reversed : {false, true}) {
    const std::vector<double> sums =
        Values(std::string(R"(
      %y = stablehlo.iota dim = 0 : tensor<100xi32>
      %zero = stablehlo.constant dense<0> : tensor<i32>
      %r = "stablehlo.reduce_window"(%y, %zero) <{window_dimensions = array<i64: 100>, padding = dense<)") +
                   (is_reversed ? "[[0, 99]]" : "[[99, 0]]") + R"(> : tensor<1x2xi64>}> ({
      ^bb0(%a: tensor<i32>, %b: tensor<i32>):
        %s = stablehlo.add %a, %b : tensor<i32>
        stablehlo.return %s : tensor<i32>
      }) : (tensor<100xi32>, tensor<i32>) -> tensor<100xi32>)",
               "tensor<100xi32>");
    for (int i = 0; i < 100; ++i)
      EXPECT_EQ(sums.at(i), is_reversed ? 4950 - i * (i - 1) / 2 : i * (i + 1) / 2);
  }
}

TEST_F(StableHloTest, PathsBecomeDistinctNames) {
  ASSERT_TRUE(
      Import(R"mlir(func.func @main(%a: tensor<f32> loc("p['w'][0]"), %b: tensor<f32> loc("p.w[0]"),
      %c: tensor<f32> loc("p_w_0_data"), %d: tensor<f32> loc("\CE\B8"), %e: tensor<f32>) -> (tensor<f32> {jax.result_info = "result"}) {
    return %a : tensor<f32>
  })mlir"))
      << Errors();
  std::vector<std::string> names(imported_.arguments.count);
  for (size_t i = 0; i < names.size(); ++i) names[i] = imported_.arguments.at[i].name;
  EXPECT_THAT(names, ElementsAre("p_w_0", "p_w_0_3", "p_w_0_data_4", "", ""));
  EXPECT_STREQ(imported_.results.at[0].name, "");
}

TEST_F(StableHloTest, QuantisedArgumentsAndResultsKeepTheirScales) {
  const std::string x = "tensor<2x!quant.uniform<u8:f16, 0.5:7>>";
  const std::string y = "tensor<2x!quant.uniform<i8:f16, 2.5e-01>>";
  ASSERT_TRUE(Import("func.func @main(%x: " + x + ") -> " + y + " {\n%y = stablehlo.abs %x : (" +
                     x + ") -> " + y + "\nreturn %y : " + y + "\n}"))
      << Errors();
  EXPECT_EQ(imported_.arguments.at[0].shape.type, HLO_U8);
  EXPECT_EQ(imported_.arguments.at[0].quantisation.zero_point, 7);
  EXPECT_EQ(imported_.results.at[0].quantisation.scale, 0.25);
}

TEST_F(StableHloTest, RefusesMalformedQuantisedTypes) {
  const std::pair<std::string, std::string> cases[] = {
      {"i3:f32, 0.5", "4, 8, 16 or 32 bits"},
      {"i8<-200:5>:f32, 0.5", "does not fit in s8"},
      {"i8:i32, 0.5", "must stand for floats"},
      {"i8:f32, 0.0", "positive and finite"},
      {"u8:f32, 0.5:-1", "zero point is out of range"},
      {"i8:f32:0, {0.5, 0.5}", "one scale for each slice"},
      {"i8:f32:1, {0.5}", "one scale for each slice"},
      {"i8:f32:{0:2}, {0.5}", "one scale for each block"},
      {"i8:f32:{0:3}, {0.5}", "must divide"},
  };
  for (const auto &[type, cause] : cases) {
    EXPECT_THAT(Refusal(Main("%r = stablehlo.uniform_quantize %x : (tensor<4xf32>) -> "
                             "tensor<4x!quant.uniform<" +
                             type + ">>")),
                HasSubstr(cause));
  }
}

TEST_F(StableHloTest, RefusalsGiveTheLineAndWhatToDo) {
  const std::string same = " : (tensor<4xf32>) -> tensor<4xf32>";
  const std::pair<std::string, std::string> cases[] = {
      {"%r = stablehlo.abs %x : tensor<*xf32>", "must have a rank"},
      {"%r = stablehlo.constant dense_resource<__elided__> : tensor<4xf32>", "print it whole"},
      {"%r = \"stablehlo.all_gather\"(%x)" + same, "export the function for one"},
      {"%r = stablehlo.custom_call @cusolver_getrf_ffi(%x)" + same,
       "export the function for the CPU"},
      {"%r = stablehlo.custom_call @xla_ffi_python_cpu_callback(%x)" + same, "--callbacks=fail"},
      {"%r = stablehlo.custom_call @mine(%x)" + same, "@mine is not supported; kiln does not know"},
      {"%r = stablehlo.convert %x : (tensor<4xf32>) -> tensor<4xf80>", "f80 is not supported"},
      {"%r = stablehlo.abs %y : tensor<4xf32>", "no value named %y"},
      {"%r = stablehlo.abs %x : tensor<5xf32>", "declared as f32[5], but is f32[4]"},
      {"%r = stablehlo.constant dense<[1.0, 2.0]> : tensor<4xf32>", "must have 4 elements"},
      {"%r = stablehlo.constant dense<300> : tensor<4xi8>", "does not fit in s8"},
      {"%r = call @main() : () -> tensor<4xf32>", "@main is recursive"},
      {"%r = stablehlo.popcnt %x : tensor<4xf32> loc(\"f/count\"(\"a/model.py\":7:1))",
       "(f/count at model.py:7)"},
  };
  for (const auto &[body, advice] : cases)
    EXPECT_THAT(Refusal(Main(body)), AllOf(HasSubstr("f.mlir:2:"), HasSubstr(advice)));
  EXPECT_THAT(Refusal("module attributes {mhlo.num_partitions = 2 : i32} {" +
                      Main("%r = stablehlo.abs %x : tensor<4xf32>") + "}"),
              HasSubstr("several devices"));
  EXPECT_THAT(Refusal(Main("%y = \"a.b\"(%x)" + same + "\n%r = \"c.d\"(%y)" + same)),
              AllOf(HasSubstr("2: a.b"), HasSubstr("3: c.d")));
}

TEST_F(StableHloTest, SourcesNameTheUsersLine) {
  ASSERT_TRUE(Import(R"mlir(
    func.func @main(%x: tensor<f32>) -> tensor<f32> {
      %a = stablehlo.sine %x : tensor<f32> loc("jit(f)/sin"(callsite(#library at #user)))
      %b = call @helper(%a) : (tensor<f32>) -> tensor<f32> loc("jit(f)/jit(helper)"(#user))
      %c = call @helper(%b) : (tensor<f32>) -> tensor<f32> loc("jit(f)/jit(helper)"("b.py":9:1))
      %d = stablehlo.tanh %c : tensor<f32> loc("tanh:"("jit(f)/tanh"(#library)))
      return %d : tensor<f32>
    }
    func.func private @helper(%x: tensor<f32>) -> tensor<f32> {
      %r = stablehlo.abs %x : tensor<f32> loc("abs"(fused[unknown, "/src/jax/_src/lax.py":5:1]))
      return %r : tensor<f32>
    }
    #library = loc("solve"("/env/site-packages/lineax/_solve.py":80:2 to 81:7))
    #user = loc("f"("/home/a.py":7:4 to :20)))mlir"))
      << Errors();
  std::vector<std::string> sources;
  for (const Hlo *x = imported_.module->entry->root->operands[0]; x->source; x = x->operands[0])
    sources.emplace_back(x->source->node);
  EXPECT_THAT(sources,
              ElementsAre("jit(f)/tanh at _solve.py:80", "jit(f)/jit(helper)/abs at b.py:9",
                          "jit(f)/jit(helper)/abs at a.py:7", "jit(f)/sin at a.py:7"));
}

TEST_F(StableHloTest, RefusesCallsThatMultiplyWithoutEnd) {
  std::string text = "func.func private @f0() { return }\n";
  for (int i = 1; i <= 40; ++i) {
    const std::string call = "call @f" + std::to_string(i - 1) + "() : () -> ()\n";
    text += i < 40 ? "func.func private @f" + std::to_string(i) : "func.func @main";
    text.append("() {\n").append(call).append(call).append("return }\n");
  }
  EXPECT_THAT(Refusal(text), HasSubstr("once its calls are inlined"));
}

TEST_F(StableHloTest, OnlyAnOperationsOwnAttributesCount) {
  const std::string same = " : (tensor<4xf32>) -> tensor<4xf32>";
  for (const std::string decoys :
       {"a.b = {dimensions = array<i64>}", "a.b = #c.d<dimensions = []>", "dims = [], dim = 7",
        "a.b = [{dimensions = 7}, #c.d<([i])->([i]) {i=4}>, dense<0> : tensor<1xindex>]"}) {
    EXPECT_THAT(Values("%r = \"stablehlo.reverse\"(%x) {" + decoys +
                       ", dimensions = array<i64: 0>}" + same),
                ElementsAre(4, 3, 2, 1));
    EXPECT_THAT(Values("%r = stablehlo.reverse %x, dims = [0] {" + decoys + "} : tensor<4xf32>"),
                ElementsAre(4, 3, 2, 1));
  }
  EXPECT_THAT(
      Values(
          "%r = stablehlo.constant {a.b = {value = dense<1> : tensor<i8>}} dense<2> : tensor<i8>",
          "tensor<i8>"),
      ElementsAre(2));
  EXPECT_THAT(Values(R"(%r = stablehlo.compare GT, %x, %x {a.b = {comparison_direction = "EQ"}}
                             : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>)",
                     "tensor<4xi1>"),
              ElementsAre(0, 0, 0, 0));
  EXPECT_TRUE(Import("module attributes {a.b = {mhlo.num_replicas = 2}} {" +
                     Main("%r = stablehlo.abs %x : tensor<4xf32>") + "}"));
  EXPECT_THAT(
      Refusal(Main("%r = stablehlo.reverse %x, dims = [0] {dimensions = []} : tensor<4xf32>")),
      HasSubstr("dimensions is given twice"));
}

TEST_F(StableHloTest, ReadsAliasesAndTheRawFormOfAConvolution) {
  ASSERT_TRUE(Import(R"(#numbers = #stablehlo.conv<raw input_batch_dimension = 0,
      input_feature_dimension = 2, input_spatial_dimensions = [1], kernel_input_feature_dimension = 0,
      kernel_output_feature_dimension = 2, kernel_spatial_dimensions = [1], output_batch_dimension = 0,
      output_feature_dimension = 2, output_spatial_dimensions = [1]>)" +
                     Main(R"(
    %y = stablehlo.reshape %x : (tensor<4xf32>) -> tensor<1x4x1xf32>
    %r = "stablehlo.convolution"(%y, %y) {dimension_numbers = #numbers, feature_group_count = 1,
        batch_group_count = 1, padding = dense<1> : tensor<1x2xi64>}
        : (tensor<1x4x1xf32>, tensor<1x4x1xf32>) -> tensor<1x3x1xf32>)",
                          "tensor<1x3x1xf32>")))
      << Errors();
  EXPECT_THAT(Result(), ElementsAre(20, 30, 20));
}

TEST_F(StableHloTest, ResultAccuracyIsMetOrRefused) {
  const struct {
    std::string op, opcode, type, atol, rtol, ulps, outcome;
  } cases[] = {
      {"stablehlo.exponential", "exponential", "f32", "0.0", "0.0", "2", "f32[] exponential"},
      {"stablehlo.exponential", "exponential", "f32", "0.0", "0.0", "1", "f64[] exponential"},
      {"stablehlo.exponential", "exponential", "f32", "0.0", "1.0e-6", "0", "f32[] exponential"},
      {"stablehlo.exponential", "exponential", "f32", "1.0", "1.0e-9", "0", "no less than 1 ulps"},
      {"stablehlo.tanh", "tanh", "f32", "1.0e-6", "0.0", "0", "f32[] tanh"},
      {"stablehlo.tanh", "tanh", "f32", "", "", "", "f64[] tanh"},
      {"stablehlo.log", "log", "bf16", "0.0", "0.0", "1", "bf16[] log"},
      {"stablehlo.log", "log", "f64", "0.0", "0.0", "1", "no less than 4 ulps"},
      {"chlo.cosh", "cosh", "f32", "0.0", "0.0", "1", "f64[] exponential"},
      {"chlo.cosh", "cosh", "f64", "0.0", "0.0", "9", "states no bound"},
      {"stablehlo.abs", "abs", "f32", "", "", "", "only for approximated"}};
  for (const auto &c : cases) {
    const bool is_highest = c.ulps.empty();
    const std::string tolerance = "atol=" + c.atol + ",rtol=" + c.rtol + ",ulps=" + c.ulps;
    const std::string tensor = "tensor<" + c.type + ">";
    bool is_read =
        Import("func.func @main(%x: " + tensor + ") -> " + tensor + " { %r = " + c.op +
               " %x {result_accuracy = #stablehlo.result_accuracy<" +
               (is_highest ? "" : tolerance + ", ") + "mode = #stablehlo.result_accuracy_mode<" +
               (is_highest ? "HIGHEST" : "TOLERANCE") + ">>} : " + tensor +
               "\nreturn %r : " + tensor + "}");
    EXPECT_THAT(is_read ? Print(imported_.module) : Errors(), HasSubstr(c.outcome));
    diagnostics_.errors.count = 0;
    const std::string hlo = "ENTRY e { x = " + c.type + "[] parameter(0)\nr = " + c.type + "[] " +
                            c.opcode + "(x), result_accuracy={" +
                            (is_highest ? "mode=highest" : "tolerance={" + tolerance + "}") + "} }";
    is_read = hlo_import(arena_, "f.hlo", hlo.c_str(), &imported_, &diagnostics_);
    EXPECT_THAT(is_read ? Print(imported_.module) : Errors(), HasSubstr(c.outcome));
  }
}

TEST_F(StableHloTest, OperationsOfNewerReleasesOfJax) {
  const std::string same = " : (tensor<4xf32>) -> tensor<4xf32>";
  EXPECT_THAT(Values("%r = stablehlo.fma %x, %x, %x : tensor<4xf32>"), ElementsAre(2, 6, 12, 20));
  EXPECT_THAT(Values("%r = stablehlo.exp2 %x : tensor<4xf32>"), ElementsAre(2, 4, 8, 16));
  EXPECT_THAT(Values("%r = stablehlo.log2 %x : tensor<4xf32>"),
              Pointwise(DoubleNear(1e-6), {0.0, 1.0, std::log2(3), 2.0}));
  EXPECT_THAT(Values("%r = stablehlo.custom_call @cpu_lgamma_ffi(%x)" + same),
              Pointwise(DoubleNear(1e-6), {0.0, 0.0, std::log(2), std::log(6)}));
  EXPECT_THAT(Values("%r = stablehlo.custom_call @cpu_digamma_ffi(%x)" + same),
              Pointwise(DoubleNear(1e-6), {-0.5772157, 0.4227843, 0.9227843, 1.2561177}));
  EXPECT_THAT(Values("%z = stablehlo.constant dense<[0.0, -0.0, 0.0, 0.0]> : tensor<4xf32>\n"
                     "%r = stablehlo.custom_call @cpu_digamma_ffi(%z)" +
                     same),
              ElementsAre(-INFINITY, INFINITY, -INFINITY, -INFINITY));
  const auto high_square = [&](const std::string &values, const std::string &type) {
    return Values("%y = stablehlo.constant dense<" + values + "> : " + type +
                      "\n%r = chlo.mulhi %y, %y : " + type,
                  type);
  };
  EXPECT_THAT(high_square("[-128, 100]", "tensor<2xi8>"), ElementsAre(64, 39));
  EXPECT_THAT(high_square("[-1, -12884901889]", "tensor<2xi64>"), ElementsAre(0, 9));
  EXPECT_THAT(high_square("[4294967295, 12884901887]", "tensor<2xui64>"), ElementsAre(0, 8));
  EXPECT_THAT(
      Print(Parse(
          "e { x = f32[] parameter(0)\nr = pred[] compare(x, x), direction=LT, order=TOTAL }")),
      HasSubstr("type=TOTALORDER"));
}

TEST_F(StableHloTest, ComplexToBooleanIgnoresTheImaginaryPart) {
  EXPECT_THAT(Values(R"(
    %z = stablehlo.constant dense<[(0.0, 1.0), (2.0, 0.0)]> : tensor<2xcomplex<f32>>
    %r = stablehlo.convert %z : (tensor<2xcomplex<f32>>) -> tensor<2xi1>)",
                     "tensor<2xi1>"),
              ElementsAre(0, 1));
}

TEST_F(StableHloTest, WarnsOfWeightsThatBecameArguments) {
  ASSERT_TRUE(Import(R"(func.func @main(%w: tensor<f32> {jax.const = true}) -> tensor<f32> {
    return %w : tensor<f32>
  })"));
  ASSERT_EQ(diagnostics_.warnings.count, 1);
  EXPECT_THAT(diagnostics_.warnings.at[0], HasSubstr("jax_embedded_constants_max_bytes"));
}

TEST_F(StableHloTest, DamagedTextGivesAProgramOrAnError) {
  ImportDamaged("cache.mlir", 3000);
  options_.callbacks = STABLEHLO_DROP_CALLBACKS;
  ImportDamaged("checked.mlir", 2000);
  const char *dims[] = {"b:3", "n:2"};
  options_.dims.at = dims;
  options_.dims.count = 2;
  ImportDamaged("symbolic.mlir", 2000);
}

TEST_F(StableHloTest, HloTextHasTheSameOperationsAndDonations) {
  const char text[] = R"(HloModule m, input_output_alias={ {1}: (0, {}, may-alias) }
    ENTRY e {
      x = f32[4] parameter(0), metadata={op_name="state.rows"}
      y = f32[4] asinh(x)
      z = f32[4] opt-barrier(y)
      best = (f32[2], s32[2]) topk(z), k=2, largest=true
      where = s32[2] get-tuple-element(best), index=1
      ROOT t = (s32[2], f32[4]) tuple(where, z)
    })";
  ASSERT_TRUE(hlo_import(arena_, "f.hlo", text, &imported_, &diagnostics_)) << Errors();
  EXPECT_STREQ(imported_.arguments.at[0].name, "state_rows");
  EXPECT_EQ(imported_.results.at[1].donor, 1);
  const float values[] = {1, 7, -3, 5};
  HloLiteral *x =
      hlo_literal_release_with(arena_, hlo_literal_from(HLO_F32, MakeDims({4}), values));
  const HloLiteral *results =
      hlo_literal_release_with(arena_, hlo_evaluate(imported_.module->entry, &x));
  EXPECT_EQ(hlo_literal_get_int(results->elements[0], 1), 3);
  EXPECT_NEAR(hlo_literal_get_double(results->elements[1], 2), std::asinh(-3), 1e-6);
}

}  // namespace
