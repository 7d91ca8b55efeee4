// kiln aot_compile_cpu, inspect and ops, as a user calls them.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/cli/scratch.h"

namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

const std::string kData = "$ROOT/tests/saved_model/data/";

class CommandsTest : public testing::Test {
 protected:
  std::string Output(const std::string &command) {
    const Outcome outcome = scratch_.Run(command);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }

  Outcome Failure(const std::string &command) {
    const Outcome outcome = scratch_.Run(command);
    EXPECT_EQ(outcome.status, 1) << command;
    return outcome;
  }

  Scratch scratch_;
};

TEST_F(CommandsTest, AotCompileCpuServesAUserWhoLinksOneObject) {
  Output("kiln aot_compile_cpu --multithreading false --dir " + kData +
         "module --tag_set serve --signature_def_key accumulate --output_prefix out/new/sum "
         "--cpp_class my::Sum");
  EXPECT_EQ(Output("LC_ALL=C ls out/new"),
            "sum.h\nsum.o\nsum_constants.o\nsum_makefile.inc\nsum_metadata.o\n");
  EXPECT_THAT(scratch_.Read("out/new/sum.h"), HasSubstr("_xla_out_new_sum_my_Sum"));
  scratch_.Write("main.cc", R"(
    #include <cstdio>
    #include "out/new/sum.h"
    int main() {
      my::Sum sum;
      *static_cast<int *>(sum.arg_data(sum.LookupArgIndex("feed_step"))) = 3;
      for (int i = 0; i < 2 && sum.Run(); i++) printf("%d ", sum.result_fetch_total());
      printf("%d", sum.LookupArgIndex("feed_absent"));
    })");
  EXPECT_EQ(Output("ln -s $ROOT/runtime kiln && cc -c kiln/runtime.c && "
                   "c++ -I. -Ikiln/compat main.cc out/new/sum.o runtime.o && ./a.out"),
            "106 112 -1");
}

TEST_F(CommandsTest, AotCompileCpuWarnsOfAPrefixWithoutAName) {
  const std::string command = "kiln aot_compile_cpu --cpp_class=M --dir=" + kData +
                              "module --signature_def_key=accumulate --output_prefix=";
  const Outcome outcome = scratch_.Run(command + "out/ && test -e out/.h");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("warning: --output_prefix=out/"),
                                 HasSubstr("hidden files out/.h and out/.o")));
  EXPECT_EQ(scratch_.Run(command + "./out/m").err, "");
}

TEST_F(CommandsTest, AFailedAotCompileCpuWritesNothing) {
  const std::string command =
      "kiln aot_compile_cpu --output_prefix=out/m --dir=" + kData + "module";
  EXPECT_THAT(Failure(command).err, HasSubstr("--cpp_class is required"));
  EXPECT_THAT(Failure(command + " --cpp_class=M --tag_set=train").err,
              HasSubstr("--tag_set=serve"));
  EXPECT_THAT(scratch_.Files(), ElementsAre());
}

TEST_F(CommandsTest, InspectsASavedModel) {
  EXPECT_THAT(Output("kiln inspect " + kData + "keras --batch_size=5"),
              AllOf(HasSubstr("Signature serving_default\n    input  x: DT_FLOAT [-1,2]"),
                    HasSubstr("dense/kernel: DT_FLOAT [2,2]"), HasSubstr("0 feed_x: f32[5,2]"),
                    HasSubstr("0 fetch_output_0: f32[5,2]"), HasSubstr("flops: 60\n")));
  EXPECT_THAT(Output("kiln inspect " + kData + "module --signature_def_key=accumulate"),
              AllOf(HasSubstr("total: s32[] (state"), Not(HasSubstr("note"))));
}

TEST_F(CommandsTest, InspectListsEveryUnsupportedOp) {
  EXPECT_THAT(Failure("kiln inspect " + kData + "module --signature_def_key=unsupported").out,
              HasSubstr("Unsupported ops\n  AsString\n  StringLength\n"));
}

TEST_F(CommandsTest, AStartingConfigCompiles) {
  const std::string graph = kData + "checkpoints/graph.pb";
  Output("kiln inspect --out_config=config.pbtxt " + graph);
  EXPECT_EQ(scratch_.Read("config.pbtxt"), R"(feed {
  id { node_name: "x" }
  name: "x"
  shape { dim { size: 1 } }
}
fetch {
  id { node_name: "y" }
  name: "y"
}
variable {
  node_name: "bias"
  name: "bias"
  shape { dim { size: 1 } }
  type: DT_INT32
  readonly: true
}
)");
  Output("kiln compile --cpp_class=M --config=config.pbtxt --graph=" + graph);
  EXPECT_THAT(Output("kiln inspect --config=config.pbtxt " + graph), HasSubstr("1 bias: s32[1]"));
  EXPECT_THAT(Output("kiln inspect " + graph + " --checkpoint_path=" + kData + "checkpoints/v1"),
              AllOf(HasSubstr("bias: DT_INT32 [1]"), Not(HasSubstr("variable {"))));
}

TEST_F(CommandsTest, AStartingConfigLeavesUnknownSizesToTheUser) {
  scratch_.Write("graph.pbtxt", R"(
    node { name: '0/in' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } }
           attr { key: 'shape' value { shape { dim { size: -1 } dim { size: -1 } } } } }
    node { name: 'any' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } }
    node { name: 'out' op: 'Mul' input: ['0/in', 'any'] })");
  Output("kiln inspect graph.pbtxt --batch_size=4 --out_config=config.pbtxt");
  EXPECT_THAT(
      scratch_.Read("config.pbtxt"),
      HasSubstr("name: \"_0_in\"\n  shape { dim { size: 4 } dim { size: -1 } }  # Replace"));
  EXPECT_THAT(scratch_.Read("config.pbtxt"), HasSubstr("shape { unknown_rank: true }  # Replace"));
  EXPECT_THAT(Failure("kiln compile --cpp_class=M --graph=graph.pbtxt --config=config.pbtxt").err,
              HasSubstr("every size must be known"));
}

TEST_F(CommandsTest, InspectNeedsOneModel) {
  EXPECT_THAT(Failure("kiln inspect").err, HasSubstr("give one model"));
  EXPECT_THAT(Failure("kiln inspect .").err, HasSubstr("not a SavedModel"));
  EXPECT_THAT(Failure("kiln inspect absent.pb").err, HasSubstr("absent.pb"));
}

TEST_F(CommandsTest, OpsAreListedOnceAndInOrder) {
  EXPECT_THAT(Output("kiln ops"), HasSubstr("\nConv2D\n"));
  Output("kiln ops | LC_ALL=C sort --check --unique");
}

TEST_F(CommandsTest, TheDocsListTheSameOps) {
  EXPECT_EQ(Output("sed -n '/^## ONNX/,$p' $ROOT/docs/ops.md"), Output("kiln ops --table"))
      << "Replace the tables at the end of docs/ops.md by the output of `kiln ops --table`.";
}

}  // namespace
