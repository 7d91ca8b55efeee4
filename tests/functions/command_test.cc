// The commands, with several functions.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/cli/npy_file.h"
#include "tests/cli/scratch.h"

namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

const std::string kSteps = " --function=prefill:prefill.mlir --function=decode:decode.mlir ";
const std::string kLayer = " --graph=layer.pbtxt --config=layer.config.pbtxt ";

class FunctionsCommandTest : public testing::Test, protected Scratch {
 protected:
  FunctionsCommandTest() {
    Scratch::Run(
        "cp $ROOT/tests/functions/*.mlir $ROOT/tests/functions/*.pbtxt $ROOT/tests/tflite/models/* "
        "$ROOT/tests/cli/calibration/* . && ln -s $ROOT/tests/saved_model/data/* . && "
        "ln -s $ROOT/runtime kiln");
  }

  Outcome Succeeding(const std::string &command) const {
    const Outcome outcome = Scratch::Run(command);
    EXPECT_EQ(outcome.status, 0) << command << "\n" << outcome.err;
    return outcome;
  }

  Outcome Compile(const std::string &flags) const {
    return Succeeding("kiln compile --cpp_class=M " + flags);
  }

  std::string Refusal(const std::string &command) const {
    const std::set<std::string> before = Files();
    const Outcome outcome = Scratch::Run(command);
    EXPECT_EQ(outcome.status, 1) << command;
    EXPECT_EQ(Files(), before) << command;
    return outcome.err;
  }

  int64_t Macro(const std::string &name) const {
    const std::string header = Read("out.h"), start = "#define M_" + name + " ";
    return std::stoll(header.substr(header.find(start) + start.size()));
  }
};

TEST_F(FunctionsCommandTest, BadFlagsAreNamedAndWriteNothing) {
  Write("sum.hlo", "e { x = f32[] parameter(0) y = f32[] add(x, x) }");
  const std::pair<std::string, std::string> cases[] = {
      {"--function=decode.mlir", "expected NAME:FILE"},
      {"--function=decode", "expected NAME:FILE"},
      {"--function=a:", "expected NAME:FILE"},
      {"'--function=a*/b:decode.mlir'", "C identifier"},
      {"--function=a:decode.mlir --function=a:peek.mlir", "two functions have the name \"a\""},
      {"--function=a:sum.hlo --function=set_a:sum.hlo", "collides with the same name after set_"},
      {"--function=a:decode.mlir --function=b:absent.onnx", "function b: absent.onnx"},
      {"--graph=peek.mlir --function=a:decode.mlir", "peek.mlir: beside --function"},
      {"--function=a:decode.mlir --graph=peek.mlir", "the function a has its file"},
      {kSteps + "--out_session_module=s", "holds one function"},
      {kSteps + "--out_weights=absent/w", "absent/w"},
      {"--saved_model=keras --signature_def_key=serve,a/b", "\"a/b\" cannot be a function's name"},
      {"--saved_model=keras --signature_def_key=serve,other", "function other: keras"},
      {"--saved_model=keras --batch_sizes=1,,2", "expected positive sizes"},
      {"--saved_model=keras --batch_sizes=0", "expected positive sizes"},
      {"--saved_model=keras --batch_sizes=4,2,4", "4 is there twice"},
      {"--saved_model=keras --batch_sizes=1,2 --batch_size=2", "either --batch_size or"},
      {"--saved_model=keras --batch_sizes=1,2 --input_shape=x:3,2", "changes no input"},
      {"--graph=decode.mlir --batch_sizes=1,2", "decode.mlir: its shapes are fixed"},
      {"--function=a:sum.hlo --function=b:network.hlo --memory_limit=8",
       "network.hlo: function b: the arena does not fit"},
  };
  for (const auto &[flags, message] : cases)
    EXPECT_THAT(Refusal("kiln compile --cpp_class=M " + flags), HasSubstr(message));
}

TEST_F(FunctionsCommandTest, InputFlagsBelongToTheFunctionBeforeThem) {
  Compile(
      "--config=layer.config.pbtxt --input_shape=gain:1 --function=a:layer.pbtxt "
      "--input_shape=x:5,3 --function=b:layer.pbtxt --function=c:layer.pbtxt "
      "--input_shape=x:batch,3 --batch_sizes=7");
  EXPECT_THAT(Read("out.h"), AllOf(HasSubstr("a_arg_x: f32[5,3]"), HasSubstr("b_arg_x: f32[1,3]"),
                                   HasSubstr("c_batch7_arg_x: f32[7,3]"),
                                   HasSubstr("b_arg_gain: f32[1]"), HasSubstr("M_c_run_batch(")));
}

TEST_F(FunctionsCommandTest, ThreeBatchSizesHaveTheWeightsOfOne) {
  Write("dense.pbtxt", R"(
    node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
    node { name: "w" op: "Const" attr { key: "dtype" value { type: DT_FLOAT } }
           attr { key: "value" value { tensor { dtype: DT_FLOAT float_val: [1, 2]
                                       tensor_shape { dim { size: 300 } dim { size: 70 } } } } } }
    node { name: "y" op: "MatMul" input: "x" input: "w" attr { key: "T" value { type: DT_FLOAT } } })");
  Write("dense.config.pbtxt",
        R"(feed { id { node_name: "x" } shape { dim { size: 1 } dim { size: 300 } } }
                                 fetch { id { node_name: "y" } })");
  const std::string model = "--graph=dense.pbtxt --config=dense.config.pbtxt --target_cpu=native ";
  Compile(model);
  const int64_t one = Macro("WEIGHT_BYTES");
  EXPECT_GE(one, 4 * 300 * 70);
  Compile(model + "--batch_sizes=1,8,32");
  EXPECT_LE(100 * Macro("WEIGHT_BYTES"), 105 * one);
}

TEST_F(FunctionsCommandTest, TheHeaderIsCleanInBothLanguages) {
  Compile(kSteps +
          "--function=m:keras --batch_sizes=1,2 --xla_hlo_profile --gen_program_shape "
          "--out_weights=w");
  const std::string flags = " -Wall -Wextra -pedantic -Werror -fsyntax-only -I. -Ikiln/compat ";
  Write("main.c", "#include \"out.h\"\n");
  Succeeding("cc -std=c11" + flags + "main.c && c++ -xc++ -std=c++14" + flags + "main.c");
}

TEST_F(FunctionsCommandTest, ABatchThatCannotBeCutHasNoSuchCall) {
  Write("layer.config.pbtxt", Read("layer.config.pbtxt") + "fetch { id { node_name: \"sum\" } }");
  // At one size alone, the sum's two columns could be taken for a batch of two.
  for (const std::string sizes : {"2", "1,2"}) {
    EXPECT_THAT(Compile(kLayer + "--batch_sizes=" += sizes).err,
                HasSubstr("the result 'sum' does not have one row for each item"));
    EXPECT_THAT(Read("out.h"), AllOf(HasSubstr("M_batch2_run("), Not(HasSubstr("run_batch"))));
  }
}

TEST_F(FunctionsCommandTest, OnlyFunctionsOfOneSavedModelShareItsState) {
  Write("main.c", R"(
    #include <stdio.h>
    #include "out.h"
    int main(void) {
      KilnInstance m;
      M_init(&m, NULL);
      *M_a_arg0_data(&m) = 1;
      M_a_run(&m), M_b_run(&m), M_c_run(&m);
      printf("%d %d", *M_b_result0_data(&m), *M_c_result0_data(&m));
    })");
  Succeeding("cp -rL module copy");
  Compile(
      "--signature_def_key=accumulate --function=a:module --function=b:./module/ "
      "--function=c:copy");
  EXPECT_EQ(Succeeding("cc -I. main.c out_model.o kiln/runtime.c -lm && ./a.out").out, "102 100");
}

TEST_F(FunctionsCommandTest, WhatLooksSharedButDiffersGetsAWarning) {
  Succeeding("sed s/4x2/6x2/g decode.mlir > longer.mlir");
  EXPECT_THAT(Compile("--function=a:decode.mlir --function=b:longer.mlir").err,
              HasSubstr("function b: the donated argument 'cache' is not shared"));
  EXPECT_THAT(Compile("--variables_to_feed=all --function=a:module --function=b:module "
                      "--checkpoint_path=retrained/weights")
                  .err,
              HasSubstr("starts with an earlier function's value"));
  EXPECT_EQ(Compile(kSteps).err, "");
}

TEST_F(FunctionsCommandTest, RunTakesAName) {
  Write("x.npy", Npy("(1, 2)", {1, 2}));
  Write("one.npy", Npy("(1,)", {1}));
  const std::string tflite =
      "kiln run --graph=model.tflite --signature_def_key=serving_default,subtract ";
  EXPECT_THAT(Refusal(tflite + "x.npy"), HasSubstr("from serving_default, subtract"));
  EXPECT_THAT(Refusal(tflite + "--function=add"), HasSubstr("the functions are serving_default"));
  EXPECT_THAT(Refusal("kiln run --graph=peek.mlir --function=a"), HasSubstr("has no name"));
  EXPECT_THAT(
      Succeeding("kiln run --function=a:model.tflite --function=b:model.tflite "
                 "--signature_def_key=subtract --input_shape=x:1,2 --function=b x.npy one.npy")
          .out,
      HasSubstr("f32[1,2]: 0 1\n"));
  EXPECT_THAT(
      Succeeding("kiln run" + kSteps + "--function=peek:peek.mlir --function=peek x.npy").out,
      HasSubstr("f32[1,2]: 1 2\n"));
}

TEST_F(FunctionsCommandTest, InspectAndProfileShowOneOrAll) {
  for (const std::string command : {"kiln inspect", "kiln profile --runs=1"}) {
    EXPECT_THAT(Succeeding(command + kSteps).out,
                ContainsRegex("Function prefill\n.*\nFunction decode\n"));
    EXPECT_THAT(Succeeding(command + kSteps + "--function=decode").out,
                AllOf(HasSubstr("f32[4,2]"), Not(HasSubstr("f32[2,2]"))));
  }
  EXPECT_THAT(Refusal("kiln profile --format=trace" + kSteps), HasSubstr("choose a function"));
}

TEST_F(FunctionsCommandTest, TheReportAndTheDumpsHaveEachFunction) {
  Compile(kLayer + "--batch_sizes=1,4 --out_compile_report=r.json --xla_dump_to=dump");
  EXPECT_THAT(Read("r.json"),
              ContainsRegex(R"("functions".*"batch1".*f32\[1,2\].*"batch_size": 4.*f32\[4,2\])"));
  EXPECT_THAT(Read("dump/batch4/000_input.hlo"), HasSubstr("f32[4,3]"));
}

TEST_F(FunctionsCommandTest, EachIsCalibratedByItself) {
  const std::string calibrated = "--compute_type=int8 --calibration=named.npz ";
  Compile(calibrated + "--graph=network.hlo");
  const int64_t alone = Macro("WEIGHT_BYTES");
  EXPECT_THAT(Compile(calibrated + "--function=a:network.hlo --function=b:network.hlo").err,
              ContainsRegex("Function a:.*Function b:"));
  EXPECT_LE(Macro("WEIGHT_BYTES"), 2 * alone);
  EXPECT_THAT(Refusal("kiln compile --cpp_class=M " + calibrated +
                      "--function=a:network.hlo --function=b:peek.mlir"),
              HasSubstr("peek.mlir: function b: named.npz"));
}

TEST_F(FunctionsCommandTest, TheWeightsLeaveTheObjectAndAreReproducible) {
  Compile("--graph=network.hlo --target_cpu=native");
  const std::string whole = Read("out_model.o");
  Compile("--graph=network.hlo --target_cpu=native --out_weights=w --jobs=1");
  const std::string file = Read("w"), object = Read("out_model.o");
  EXPECT_EQ(file.substr(0, 16), std::string("KILNWGTS\1\0\0\0\0\0\0\0", 16));
  EXPECT_NE(whole.find(file.substr(64)), std::string::npos);
  EXPECT_EQ(object.find(file.substr(64)), std::string::npos);
  Compile("--graph=network.hlo --target_cpu=native --out_weights=w --jobs=2");
  EXPECT_TRUE(Read("w") == file && Read("out_model.o") == object);
}

}  // namespace
