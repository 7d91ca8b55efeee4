// `kiln profile`, and --out_compile_report.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/cli/scratch.h"

extern "C" {
#include "tests/profile/c_user.h"
}

namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

const char kAwkwardNodeInJson[] = R"("\u003c/script\u003e\u003cb\u003e\"tanh\"\n)"
                                  "\ufffd\"";

class CommandTest : public testing::Test {
 protected:
  CommandTest() { Output("cp \"$ROOT\"/tests/profile/*.hlo \"$ROOT\"/tests/profile/*.pbtxt ."); }

  std::string Output(const std::string &command) {
    const Outcome outcome = scratch_.Run(command);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }

  std::string Refusal(const std::string &command) {
    const Outcome outcome = scratch_.Run(command);
    EXPECT_EQ(outcome.status, 1) << command;
    return outcome.err;
  }

  Scratch scratch_;
};

class SavedProfileTest : public CommandTest {
 protected:
  SavedProfileTest() {
    std::string folder = Output("pwd");
    folder.back() = '/';
    EXPECT_TRUE(profile_loop_from_c((folder + "table.txt").c_str(), (folder + "saved").c_str()));
  }
};

TEST_F(SavedProfileTest, PrintsAsItDidOnTheDevice) {
  const std::string table = scratch_.Read("table.txt");
  EXPECT_EQ(Output("kiln profile saved"), table);
  EXPECT_THAT(table, HasSubstr("[total] [entry] :: 3 executions\n"));
  EXPECT_THAT(table, HasSubstr("[total] :: 30 executions\n"));
  EXPECT_THAT(table, HasSubstr(" :: from cell/matmul, </script><b>\"tanh\"\\x0a\xff\n"));
}

TEST_F(SavedProfileTest, NodeNamesStayTextInEveryFormat) {
  for (const std::string format : {"json", "trace", "html"}) {
    Output("kiln profile saved --out=out --format=" + format);
    EXPECT_THAT(scratch_.Read("out"), HasSubstr(kAwkwardNodeInJson)) << format;
    EXPECT_THAT(scratch_.Read("out"), Not(HasSubstr("<b>"))) << format;
  }
}

TEST_F(SavedProfileTest, JsonHoldsTotalsAndTheRoofsGiven) {
  const std::string json = Output("kiln profile saved --format=json --peak_gflops=50");
  EXPECT_THAT(json, HasSubstr("\"flops\": " + std::to_string(30 * 2 * 64 * 64 * 64) + ","));
  EXPECT_THAT(json, HasSubstr("\"peak_flops_per_second\": 50000000000,"));
  EXPECT_THAT(json, Not(HasSubstr("peak_bytes_per_second")));
}

TEST_F(SavedProfileTest, BadFilesAreRefused) {
  const std::string saved = scratch_.Read("saved");
  scratch_.Write("short", saved.substr(0, saved.size() - 1));
  scratch_.Write("newer", saved.substr(0, 8) + '\2' + saved.substr(9));
  scratch_.Write("damaged", saved.substr(0, saved.size() - 50) + std::string(50, '\xff'));
  EXPECT_THAT(Refusal("kiln profile short"), HasSubstr("short: the profile is cut short"));
  EXPECT_THAT(Refusal("kiln profile newer"), HasSubstr("newer: the profile has version 2"));
  EXPECT_THAT(Refusal("kiln profile damaged"), HasSubstr("damaged: the profile is damaged"));
  EXPECT_THAT(Refusal("kiln profile loop.hlo"), HasSubstr("loop.hlo: it is not a profile"));
  EXPECT_THAT(Refusal("kiln profile"), HasSubstr("name one saved profile"));
  EXPECT_THAT(Refusal("kiln profile saved --format=pdf"), HasSubstr("--format=pdf"));
}

// What a release has saved must open in every later one. This file is never made again.
TEST_F(CommandTest, OpensAProfileOfVersion1) {
  const std::string table = Output("kiln profile $ROOT/tests/profile/version_1.profile");
  EXPECT_THAT(table, HasSubstr("[total] [entry] :: 3 executions\n"));
  EXPECT_THAT(table, HasSubstr("[total] :: 30 executions\n"));
  EXPECT_THAT(table, HasSubstr(" :: from cell/matmul"));
}

const std::string kModel = " --graph=product_and_sum.pbtxt --config=product_and_sum.config.pbtxt";
const std::string kCompile = "kiln compile --cpp_class=M --out_compile_report=report.json";

TEST_F(CommandTest, RunsAModel) {
  EXPECT_THAT(Output("kiln profile --runs=7" + kModel), HasSubstr("[entry] :: 7 executions"));
  EXPECT_THAT(Output("kiln profile --runs=1 --format=json" + kModel),
              ContainsRegex("\"peak_flops_per_second\": [1-9].*\"peak_bytes_per_second\": [1-9]"));
}

TEST_F(CommandTest, OnlyProfiledCodeReadsTheCounter) {
  const std::string compile = kCompile + kModel + " --xla_dump_to=dump";
  Output(compile);
  EXPECT_THAT(Output("cat dump/*.ll out.h out_helper.o"),
              Not(ContainsRegex("readcyclecounter|profile")));
  Output("XLA_FLAGS=--xla_hlo_profile " + compile);
  EXPECT_THAT(Output("cat dump/*.ll"), HasSubstr("readcyclecounter"));
  EXPECT_THAT(Refusal(compile + " --xla_hlo_profile --target_triple=wasm32-wasip1"),
              HasSubstr("it needs x86, AArch64, Linux or bare metal"));
}

TEST_F(CommandTest, TheReportHoldsCostsAndSizes) {
  Output(kCompile + kModel + " --target_triple=i686-linux-gnu");
  const std::string report = scratch_.Read("report.json");
  EXPECT_THAT(report, HasSubstr("{\n  \"version\": 1,\n  \"ok\": true,\n  \"stage\": \"done\",\n"));
  EXPECT_THAT(report, HasSubstr("\"name\": \"fold_constants\""));
  EXPECT_THAT(report, ContainsRegex("\"code_bytes\": [1-9]"));
  // Two operations over three arrays of 16 bytes, and a pair of 4-byte pointers.
  EXPECT_THAT(report,
              HasSubstr("\"flops\": 20,\n  \"transcendentals\": 0,\n  \"bytes_accessed\": 104,"));
}

TEST_F(CommandTest, ABackEndWithoutMetadataSaysSo) {
  EXPECT_THAT(Refusal(kCompile + kModel + " --target_triple=spirv64"), HasSubstr("unimplemented"));
  EXPECT_THAT(scratch_.Read("report.json"), HasSubstr("\"stage\": \"codegen\""));
}

TEST_F(CommandTest, TheReportIsWrittenOnFailure) {
  Output("sed -i s/MatMul/Frobnicate/ product_and_sum.pbtxt");
  Refusal(kCompile + kModel);
  const std::string report = scratch_.Read("report.json");
  EXPECT_THAT(report, HasSubstr("\"ok\": false,\n  \"stage\": \"import\",\n  \"errors\": [\n"));
  EXPECT_THAT(report, HasSubstr("\"unsupported_ops\": [\n    \"Frobnicate\"\n  ]"));
  EXPECT_THAT(report, Not(HasSubstr("arena_bytes")));
  EXPECT_EQ(scratch_.Files().count("out.h"), 0);

  Refusal(kCompile + " --graph=loop.hlo --out_header=missing/out.h");
  EXPECT_THAT(scratch_.Read("report.json"), ContainsRegex("\"ok\": false.*missing/out.h"));
}

}  // namespace
