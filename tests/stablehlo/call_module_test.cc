// TensorFlow's XlaCallModule. tests/keras/jax_models.py has larger models.
#include <gmock/gmock.h>

#include <fstream>

#include "compiler/hlo/testing.h"

extern "C" {
#include "compiler/hlo/evaluator.h"
#include "compiler/model.h"
}

namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

// Doubles its argument on platform 1, and has a GPU's call on any other.
constexpr char kPlatforms[] = R"(
func.func @main(%platform: tensor<i32>, %token: !stablehlo.token, %x: tensor<?xf32>) {
  %y = "stablehlo.case"(%platform) ({
    %r = stablehlo.custom_call @cu_thing(%x) : (tensor<?xf32>) -> tensor<2xf32>
    stablehlo.return %r : tensor<2xf32>
  }, {
    %r = stablehlo.add %x, %x : tensor<?xf32>
    stablehlo.return %r : tensor<?xf32>
  }) : (tensor<i32>) -> tensor<?xf32>
  return %token, %y : !stablehlo.token, tensor<?xf32>
})";

std::string List(const std::string &name, const std::string &items) {
  return "attr { key: '" + name + "' value { list { " + items + " } } }";
}

const std::string kOneFloat = List("Tout", "type: DT_FLOAT");
const std::string kCpuSecond = List("platforms", "s: 'CUDA' s: 'CPU'");

class CallModuleTest : public HloTest {
 protected:
  bool Import() {
    diagnostics_.errors.count = 0;
    return model_import(arena_, &options_, &imported_, nullptr, &diagnostics_);
  }

  const char *Write(const std::string &name, const std::string &contents) {
    const std::string path = testing::TempDir() + name;
    std::ofstream(path) << contents;
    return arena_strdup(arena_, path.c_str());
  }

  // A graph that calls the module on two floats.
  bool ImportGraph(const std::string &module, const std::string &attributes, int version = 9) {
    std::string escaped;
    for (const unsigned char byte : module) escaped += arena_printf(arena_, "\\%03o", byte);
    options_.graph = Write(
        "graph.pbtxt",
        "node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } }"
        "node { name: 'call' op: 'XlaCallModule' input: 'x' attr { key: 'module' value { s: '" +
            escaped + "' } } attr { key: 'version' value { i: " + std::to_string(version) + " } }" +
            attributes + "}");
    options_.config = Write("config.pbtxt",
                            "feed { id { node_name: 'x' } shape { dim { size: 2 } } }"
                            "fetch { id { node_name: 'call' } }");
    return Import();
  }

  std::string Refusal(const std::string &module, const std::string &attributes, int version = 9) {
    EXPECT_FALSE(ImportGraph(module, attributes, version));
    EXPECT_THAT(Errors(), AllOf(HasSubstr("graph.pbtxt"), HasSubstr("'call'")));
    return Errors();
  }

  std::vector<double> Run(std::vector<double> values) {
    HloLiteral *x = hlo_literal_release_with(
        arena_, hlo_literal_new(HLO_F32, imported_.arguments.at[0].shape.dims));
    for (size_t i = 0; i < values.size(); ++i) hlo_literal_set_double(x, i, values[i]);
    const HloLiteral *tuple =
        hlo_literal_release_with(arena_, hlo_evaluate(imported_.module->entry, &x));
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = hlo_literal_get_double(tuple->elements[0], i);
    return values;
  }

  ModelOptions options_ = {};
  HloFunction imported_ = {};
};

TEST_F(CallModuleTest, KerasTakesAnyBatchSizeAndItsStatisticsStayConstants) {
  options_.saved_model.directory = "tests/stablehlo/data/keras";
  ASSERT_TRUE(Import()) << Errors();
  ASSERT_EQ(imported_.arguments.count, 1);
  EXPECT_THAT(Run({3, 6}), ElementsAre(4, 6));
  options_.saved_model.batch_size = 2;
  ASSERT_TRUE(Import()) << Errors();
  EXPECT_THAT(Run({3, 6, 5, -2}), ElementsAre(4, 6, -1, 0));
}

TEST_F(CallModuleTest, TakesTheBranchOfTheCpuAndNoTokens) {
  ASSERT_TRUE(ImportGraph(kPlatforms, kOneFloat + kCpuSecond)) << Errors();
  EXPECT_THAT(Run({1, -3}), ElementsAre(2, -6));
  EXPECT_THAT(Refusal(kPlatforms, kOneFloat + List("platforms", "s: 'CUDA' s: 'TPU'")),
              AllOf(HasSubstr("@cu_thing"), HasSubstr("for the CPU")));
}

TEST_F(CallModuleTest, RefusesANodeThatDoesNotFitItsModule) {
  EXPECT_THAT(Refusal(kPlatforms, kOneFloat), HasSubstr("takes 2 arguments, not 1"));
  EXPECT_THAT(Refusal(kPlatforms, kCpuSecond), HasSubstr("gives 1 results, not 0"));
  EXPECT_THAT(Refusal(kPlatforms, kCpuSecond + List("Tout", "type: DT_INT32")),
              HasSubstr("not of DT_INT32"));
  EXPECT_THAT(Refusal("ML\xefR\x0d", kOneFloat), HasSubstr("cut short"));
}

TEST_F(CallModuleTest, RefusesNewerVersionsAndCallsOfTensorFlow) {
  EXPECT_THAT(Refusal(kPlatforms, kOneFloat + kCpuSecond, 11), HasSubstr("version 11"));
  EXPECT_THAT(Refusal(kPlatforms, kOneFloat + List("function_list", "func { name: 'f' }")),
              HasSubstr("call_tf"));
}

}  // namespace
