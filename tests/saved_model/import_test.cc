// Imports the models in data/, and runs them with the evaluator.
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

extern "C" {
#include "compiler/hlo/evaluator.h"
#include "compiler/model.h"
}

namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using Values = std::vector<std::vector<double>>;

#define DATA "tests/saved_model/data/"

class ImportTest : public testing::Test {
 protected:
  ImportTest() { saved_.directory = DATA "module"; }
  ~ImportTest() override { arena_destroy(arena_); }

  // Returns the errors.
  std::string Import() {
    Diagnostics diagnostics{arena_, {}, {}};
    imported_ = {};
    arguments_.clear();
    const bool ok = model_import(arena_, &options_, &imported_, nullptr, &diagnostics);
    EXPECT_EQ(ok, diagnostics.errors.count == 0);
    std::string errors;
    for (int i = 0; i < diagnostics.errors.count; i++) errors += diagnostics.errors.at[i];
    for (int i = 0; ok && i < imported_.arguments.count; i++) {
      arguments_.push_back(imported_.arguments.at[i].initial);
    }
    return errors;
  }

  // Sets the first arguments. The others keep their values from run to run.
  Values Run(const Values &given) {
    for (size_t i = 0; i < given.size(); i++) {
      const HloShape &shape = imported_.arguments.at[i].shape;
      arguments_.at(i) = hlo_literal_release_with(arena_, hlo_literal_new(shape.type, shape.dims));
      for (int64_t j = 0; j < dims_product(shape.dims); j++) {
        hlo_literal_set_double(arguments_[i], j, given[i].at(j));
      }
    }
    HloLiteral *tuple = hlo_evaluate(imported_.module->entry, arguments_.data());
    HloLiteral **next = hlo_literal_release_with(arena_, tuple)->elements;
    Values results(imported_.results.count);
    for (std::vector<double> &values : results) {
      const HloLiteral *result = *next++;
      for (int64_t j = 0; j < dims_product(result->shape.dims); j++) {
        values.push_back(hlo_literal_get_double(result, j));
      }
    }
    for (size_t i = 0; i < arguments_.size(); i++) {
      if (imported_.arguments.at[i].is_written) arguments_[i] = *next++;
    }
    return results;
  }

  std::vector<std::string> Arguments() const {
    std::vector<std::string> descriptions;
    for (int i = 0; i < imported_.arguments.count; i++) {
      const HloArgument &argument = imported_.arguments.at[i];
      descriptions.push_back(std::string(argument.kind == HLO_STATE ? "state" : argument.name) +
                             " " + hlo_shape_string(arena_, &argument.shape) +
                             (argument.is_written ? " written" : ""));
    }
    return descriptions;
  }

  void SetInputShape(const char *shape) {
    input_shape_ = shape;
    saved_.input_shapes = {&input_shape_, 1, 1};
  }

  void Freeze(const char *config, const char *checkpoint, const char *saver = nullptr) {
    options_ = {};
    options_.graph = DATA "checkpoints/graph.pb";
    options_.config = config;
    options_.freeze_saver = saver;
    saved_.checkpoint_path = checkpoint;
  }

  Arena *arena_ = arena_create();
  ModelOptions options_{};
  SavedModelOptions &saved_ = options_.saved_model;
  const char *input_shape_ = nullptr;
  HloFunction imported_{};
  std::vector<HloLiteral *> arguments_;
};

TEST_F(ImportTest, FreezesVariablesThatShareAName) {
  ASSERT_EQ(Import(), "");
  EXPECT_THAT(Arguments(), ElementsAre("feed_x f32[1,2]"));
  EXPECT_EQ(Run({{1, 2}}), (Values{{12, 26}}));
}

TEST_F(ImportTest, ReadsKeras) {
  saved_.directory = DATA "keras";
  saved_.batch_size = 2;
  ASSERT_EQ(Import(), "");
  EXPECT_EQ(Run({{1, 2, -1, 0}}), (Values{{7.5, 0, 0, 3}}));
}

TEST_F(ImportTest, AnAssignedVariableBecomesState) {
  saved_.signature_def_key = "accumulate";
  ASSERT_EQ(Import(), "");
  EXPECT_THAT(Arguments(), ElementsAre("feed_step s32[]", "state s32[] written"));
  EXPECT_EQ(Run({{1}}), Values{{102}});
  EXPECT_EQ(Run({{5}}), Values{{112}});
}

TEST_F(ImportTest, FedVariablesStartAtTheirSavedValues) {
  saved_.signature_def_key = "accumulate";
  saved_.variables_to_feed = "total";
  ASSERT_EQ(Import(), "");
  EXPECT_THAT(Arguments(), ElementsAre("feed_step s32[]", "param_total s32[] written"));
  EXPECT_EQ(Run({{1}}), Values{{102}});
  EXPECT_EQ(Run({{1}, {7}}), Values{{9}});

  saved_.signature_def_key = nullptr;
  saved_.variables_to_feed = "all";
  ASSERT_EQ(Import(), "");
  EXPECT_THAT(Arguments(),
              ElementsAre("feed_x f32[1,2]", "param_layer_w f32[2]", "param_layer_w_1 f32[2]"));
  EXPECT_EQ(Run({{1, 2}}), (Values{{12, 26}}));
}

TEST_F(ImportTest, TakesAnotherCheckpointInTwoShards) {
  saved_.checkpoint_path = DATA "retrained/weights";
  ASSERT_EQ(Import(), "");
  EXPECT_EQ(Run({{1, 2}}), (Values{{9, 16}}));
  saved_.signature_def_key = "accumulate";
  EXPECT_THAT(Import(), AllOf(HasSubstr("retrained/weights"), HasSubstr("'total/")));
}

TEST_F(ImportTest, SortsKeysWithDigitsAsNumbers) {
  saved_.signature_def_key = "ordered";
  ASSERT_EQ(Import(), "");
  EXPECT_THAT(Arguments(), ElementsAre("feed_in_2 s32[]", "feed_in_10 s32[]"));
  EXPECT_STREQ(imported_.results.at[0].name, "fetch_out_2");
  EXPECT_EQ(Run({{3}, {5}}), (Values{{15}, {2}}));
}

TEST_F(ImportTest, FillsLookupTables) {
  saved_.signature_def_key = "look_up";
  ASSERT_EQ(Import(), "");
  EXPECT_EQ(Run({{7, 6, 5}}), (Values{{70, -1, 50}}));
}

TEST_F(ImportTest, OnlyTheLeadingDimensionHasADefault) {
  saved_.signature_def_key = "sequence";
  EXPECT_THAT(Import(), HasSubstr("input 'x' is [-1,-1]: give its sizes with --input_shape=x:"));
  SetInputShape("x:2,3");
  ASSERT_EQ(Import(), "");
  EXPECT_EQ(Run({{1, 2, 3, 4, 5, 6}}), (Values{{6, 15}}));
  SetInputShape("x:2");
  EXPECT_THAT(Import(), HasSubstr("cannot make it [2]"));
  SetInputShape("y:2,3");
  EXPECT_THAT(Import(), HasSubstr("names 'y', but the inputs are: 'x'"));
  for (const char *bad : {"x", "x:2,", "x:-1,2", "x:2x3", "x:99999999999999999999,9"}) {
    SetInputShape(bad);
    EXPECT_THAT(Import(), HasSubstr("expected a key and sizes"));
  }
}

TEST_F(ImportTest, ReadsASessionsGraphsFromText) {
  saved_.directory = DATA "session";
  EXPECT_THAT(Import(), HasSubstr("input 'x' is of unknown rank"));
  SetInputShape("x:");
  ASSERT_EQ(Import(), "");
  EXPECT_EQ(Run({{6}}), Values{{5}});
  saved_.tag_set = "gpu,train";
  ASSERT_EQ(Import(), "");
  EXPECT_EQ(Run({{6}}), Values{{4}});
  saved_.tag_set = "train";
  EXPECT_THAT(Import(), HasSubstr("use --tag_set=serve or --tag_set=train,gpu"));
  saved_.tag_set = "serve";
  saved_.signature_def_key = "unsaved";
  EXPECT_THAT(Import(), HasSubstr("variable 'local' has no value"));
  saved_.signature_def_key = "overwritten";
  EXPECT_THAT(Import(), HasSubstr("variable 'late' is set by node"));
}

TEST_F(ImportTest, SaysWhatToDoInstead) {
  for (auto [key, error] : {std::pair{"predict", "can be: accumulate, look_up, ordered"},
                            {"text", "input 's' is DT_STRING"},
                            {"unsupported", "AsString"},
                            {"stablehlo", "StableHLO module: it is empty"}}) {
    saved_.signature_def_key = key;
    EXPECT_THAT(Import(), AllOf(HasSubstr("module/saved_model.pb"), HasSubstr(error)));
  }
  saved_.signature_def_key = nullptr;
  saved_.variables_to_feed = "total,totl";
  EXPECT_THAT(Import(), HasSubstr("'totl', which is not a variable"));
  saved_.directory = "model.keras";
  EXPECT_THAT(Import(), HasSubstr("model.export"));
  options_.config = "config.pbtxt";
  EXPECT_THAT(Import(), HasSubstr("takes no --graph, --config"));
}

TEST_F(ImportTest, FreezesAGraphByNodeName) {
  for (const char *checkpoint : {DATA "checkpoints/v1", DATA "checkpoints/v2"}) {
    Freeze("tests/saved_model/bias.config.pbtxt", checkpoint);
    ASSERT_EQ(Import(), "");
    EXPECT_EQ(Run({{111}}), Values{{153}});
  }
  Freeze("tests/saved_model/bias.config.pbtxt", DATA "checkpoints/renamed");
  EXPECT_THAT(Import(), HasSubstr("variable 'bias' has no value: no tensor has its name in"));
}

TEST_F(ImportTest, FreezesAGraphThroughItsSaver) {
  Freeze("tests/saved_model/bias.config.pbtxt", DATA "checkpoints/renamed",
         DATA "checkpoints/renamed.saver");
  ASSERT_EQ(Import(), "");
  EXPECT_EQ(Run({{1}}), Values{{43}});
}

TEST_F(ImportTest, RestoresPartitionsAndAConfigsVariable) {
  Freeze("tests/saved_model/parts.config.pbtxt", DATA "checkpoints/v2",
         DATA "checkpoints/v2.saver");
  ASSERT_EQ(Import(), "");
  EXPECT_THAT(Arguments(), ElementsAre(" s32[1]", "bias s32[1]"));
  EXPECT_EQ(Run({{1}}), (Values{{43}, {302}, {302}}));
}

}  // namespace
