// `kiln profile` on a terminal, in groups, and beside another profile.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>

#include "tests/cli/scratch.h"

namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

struct Row {
  std::string nodes;  // As JSON, without the brackets.
  double microseconds;
  std::string category = "loop fusion";
};

std::string Totals(double microseconds) {
  return R"("seconds": )" + std::to_string(10 * microseconds) +
         R"(e-6, "flops": 1e6, "transcendentals": 0, "bytes_accessed": 2e5)";
}

// Of ten runs.
std::string Json(const std::vector<Row> &rows) {
  std::string listed;
  double total = 0;
  for (const Row &row : rows) {
    listed += std::string(listed.empty() ? "" : ",") +
              R"({"name": "x = f32[8] fusion", "callees": [], "category": ")" + row.category +
              R"(", "nodes": [)" + row.nodes + "], " + Totals(row.microseconds) + "}";
    total += row.microseconds;
  }
  return R"({"version": 1, "computations": [{"is_entry": true, "executions": 10, )" +
         Totals(total) + R"(, "instructions": [)" + listed + "]}]}";
}

std::vector<std::string> Lines(const std::string &text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; getline(stream, line);) lines.push_back(line.substr(0, line.find('\r')));
  return lines;
}

class SummaryTest : public testing::Test {
 protected:
  SummaryTest() {
    Output("cp \"$ROOT\"/tests/profile/*.hlo \"$ROOT\"/tests/profile/version_1.profile .");
    scratch_.Write("a.json",
                   Json({{R"("f/one/dot at m.py:10", "f/one/add at m.py:9")", 50, "output fusion"},
                         {R"("f/reshape at m.py:3")", 0},
                         {R"("f/two/exp at m.py:12")", 25},
                         {R"("f/two/div at m.py:12")", 20},
                         {"", 5, "copy"}}));
    scratch_.Write("b.json",
                   Json({{R"("f/one/dot at m.py:10", "f/one/add at m.py:9")", 10, "output fusion"},
                         {R"("f/two/exp at m.py:12")", 28},
                         {R"("f/three/sort at m.py:20")", 2}}));
  }

  std::string Output(const std::string &command) {
    const Outcome outcome = scratch_.Run("unset COLUMNS; " + command);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }

  std::string Refusal(const std::string &command) {
    const Outcome outcome = scratch_.Run(command);
    EXPECT_EQ(outcome.status, 1) << command;
    return outcome.err;
  }

  std::vector<std::string> OnTerminal(int width, const std::string &command) {
    return Lines(Output("script --quiet --return --command 'stty cols " + std::to_string(width) +
                        "; " + command + "' /dev/null < /dev/null"));
  }

  Scratch scratch_;
};

TEST_F(SummaryTest, LeadsWithARunAndListsWhatTakesTime) {
  EXPECT_EQ(Output("kiln profile a.json"), R"(100 us a run: a.json
The mean of 10 runs, at 1.00 GFLOP/s.

   time  share  GFLOP/s   GB/s  result  kernel
50.0 us  50.0%     2.00   0.40  f32[8]  f/one/{dot at m.py:10, add at m.py:9}
25.0 us  25.0%     4.00   0.80  f32[8]  f/two/exp at m.py:12
20.0 us  20.0%     5.00   1.00  f32[8]  f/two/div at m.py:12
5.00 us   5.0%     20.0   4.00  f32[8]  (copy)
)");
  EXPECT_THAT(Output("COLUMNS=50 kiln profile a.json --top=2"), testing::EndsWith(R"(
25.0 us  25.0%  f/two/exp at m.py:12
25.0 us  25.0%  (2 more: see --top)
)"));
}

TEST_F(SummaryTest, Groups) {
  const auto rows = [&](const std::string &key) {
    const std::vector<std::string> lines =
        Lines(Output("COLUMNS=60 kiln profile a.json --group_by=" + key));
    return std::vector<std::string>(lines.begin() + 4, lines.end());
  };
  EXPECT_THAT(rows("layer"), testing::ElementsAre("50.0 us  50.0%  f/one", "45.0 us  45.0%  f/two",
                                                  "5.00 us   5.0%  (copy)"));
  EXPECT_THAT(rows("line"),
              testing::ElementsAre("50.0 us  50.0%  m.py:{9, 10}", "45.0 us  45.0%  m.py:12",
                                   "5.00 us   5.0%  (copy)"));
  EXPECT_THAT(rows("category"),
              testing::ElementsAre("50.0 us  50.0%  output fusion", "45.0 us  45.0%  loop fusion",
                                   "5.00 us   5.0%  copy"));
  EXPECT_THAT(Refusal("kiln profile version_1.profile --group_by=line"),
              HasSubstr("version_1.profile: its nodes have no source lines"));
}

TEST_F(SummaryTest, ComparesByWhatChangedMost) {
  const std::string expected = R"(Before, 100 us a run: a.json
After,  40.0 us a run: b.json
A run is 2.50 times as fast.

 before    after    change  layer
50.0 us  10.0 us  -40.0 us  f/one
45.0 us  28.0 us  -17.0 us  f/two
5.00 us        -  -5.00 us  (copy)
      -  2.00 us  +2.00 us  f/three
)";
  EXPECT_EQ(Output("kiln profile a.json b.json --group_by=layer"), expected);
  EXPECT_EQ(Output("kiln profile --baseline=a.json b.json --group_by=layer"), expected);
  EXPECT_THAT(Output("kiln profile b.json a.json"), HasSubstr("2.50 times as slow"));
  EXPECT_THAT(Output("kiln profile --graph=loop.hlo --runs=2 --baseline=version_1.profile"),
              testing::ContainsRegex("After, .* a run: loop.hlo\n"));
}

TEST_F(SummaryTest, ALoopsTimeIsCountedOnce) {
  const std::vector<std::string> lines = Lines(Output("kiln profile version_1.profile --top=99"));
  double total = 0;
  for (size_t i = 4; i < lines.size(); i++) total += std::stod(lines[i].substr(7));
  EXPECT_NEAR(total, 100, 0.3);
  EXPECT_THAT(lines.at(4), testing::EndsWith("cell/matmul, </script><b>\"tanh\"?\ufffd"));
}

TEST_F(SummaryTest, TheJsonOfAProfileOpensAsTheProfileDoes) {
  Output("kiln profile version_1.profile --format=json --peak_gbps=7 --out=saved.json");
  Output(R"(printf '\357\273\277' | cat - saved.json | sed 's/$/\r/' > windows.json)");
  for (const std::string format : {"summary", "json", "html"}) {
    const std::string command = "kiln profile --title=m --format=" + format;
    const std::string expected = Output(command + " version_1.profile --peak_gbps=7");
    EXPECT_EQ(Output(command + " saved.json"), expected);
    EXPECT_EQ(Output(command + " windows.json"), expected);
  }
}

TEST_F(SummaryTest, OnlyATerminalGetsItUnasked) {
  const std::string command = "kiln profile version_1.profile";
  const std::string table = Output(command + " --format=table");
  EXPECT_EQ(Output(command), table);
  EXPECT_THAT(OnTerminal(80, command).at(0), HasSubstr("s a run: version_1.profile"));
  EXPECT_EQ(OnTerminal(80, command + " --format=table"), Lines(table));
  EXPECT_EQ(OnTerminal(80, command + " | cat"), Lines(table));
  OnTerminal(80, command + " --out=file");
  EXPECT_EQ(scratch_.Read("file"), table);
  EXPECT_THAT(OnTerminal(80, "kiln profile --runs=1 --function=a:loop.hlo --function=b:loop.hlo"),
              testing::Contains(HasSubstr("a run: loop.hlo (b)")));
}

TEST_F(SummaryTest, FitsAnyWidth) {
  scratch_.Write("long.json", Json({{'"' + std::string(300, 'n') + '"', 1}}));
  for (const int width : {1, 17, 40, 72, 110, 200}) {
    for (const std::string operands : {"long.json", "a.json long.json"}) {
      size_t widest = 0;
      for (const std::string &line : OnTerminal(width, "kiln profile " + operands))
        widest = std::max(widest, line.size());
      EXPECT_EQ(widest, width) << operands;
    }
  }
}

TEST_F(SummaryTest, NamesStayTextAndAreCutBetweenCharacters) {
  scratch_.Write("names.json",
                 Json({{R"("\u001b[2J\u009b")", 2}, {R"("一二三四五六七八九十")", 1}}));
  const std::vector<std::string> lines = Lines(Output("COLUMNS=28 kiln profile names.json"));
  EXPECT_EQ(lines.at(4), "2.00 us  66.7%  ?[2J?");
  EXPECT_EQ(lines.at(5), "1.00 us  33.3%  一二三...十");
}

TEST_F(SummaryTest, ThePageNamesItsModelAsText) {
  Output("cp loop.hlo '<b>&@PROFILE@.hlo'");
  const std::string page = Output(
      "kiln profile --graph='<b>&@PROFILE@.hlo' --runs=1 --format=html --peak_gflops=1 "
      "--peak_gbps=1");
  EXPECT_THAT(page, HasSubstr("<title>&#60;b&#62;&#38;@PROFILE@.hlo - kiln profile</title>"));
  EXPECT_THAT(page, HasSubstr("<h1>Profile of &#60;b&#62;&#38;@PROFILE@.hlo</h1>"));
  EXPECT_THAT(page, Not(HasSubstr("<b>")));
  EXPECT_THAT(Output("kiln profile a.json --title=Net"), StartsWith("100 us a run: Net\n"));
}

TEST_F(SummaryTest, Refusals) {
  Output("kiln profile version_1.profile --format=trace --out=trace.json; head -c 90 a.json > cut");
  Output(R"(sed 's/"version": 1/"version": 2/' a.json > newer; sed 's/"nodes"/"n"/' a.json > odd)");
  Output(R"(sed 's/"executions": 10/"executions": 0/' a.json > idle)");
  Output(R"(printf '\377\376{\0' > wide)");
  const std::pair<std::string, std::string> refusals[] = {
      {"trace.json", "trace.json: it is JSON, but not what"},
      {"cut", "cut:1: the profile is cut short"},
      {"newer", "newer: the profile has version 2"},
      {"odd --format=html", "odd: the profile is damaged"},
      {"idle a.json", "idle: the profile counted no time"},
      {"wide", "wide: it is not UTF-8"},
      {"a.json --format=table", "a.json: a profile in JSON gives a summary or html"},
      {"a.json b.json --format=html", "only a summary compares"},
      {"a.json b.json a.json", "two to compare"},
      {"a.json --group_by=op", "--group_by=op: it must be"},
      {"--graph=loop.hlo --baseline=absent", "absent"}};
  for (const auto &[operands, message] : refusals)
    EXPECT_THAT(Refusal("kiln profile " + operands), HasSubstr(message));
}

}  // namespace
