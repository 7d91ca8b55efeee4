// Runs each earlier release's commands, and compares what they write with what that release wrote.
#include <gmock/gmock.h>

#include <filesystem>
#include <map>
#include <regex>
#include <vector>

#include "tests/cli/scratch.h"

namespace {

// The first token of each value in a JSON document, by a path such as /passes/0/name.
using Fields = std::map<std::string, std::string>;

Fields FieldsOf(const std::string &json) {
  struct Level {
    std::string key;
    int position;  // Negative in an object.
  };
  static const std::regex token(R"(("(?:[^"\\]|\\.)*")\s*:|"(?:[^"\\]|\\.)*"|[\w.+-]+|[\][{},])");
  Fields fields;
  std::vector<Level> levels;
  for (std::sregex_iterator at(json.begin(), json.end(), token), end; at != end; ++at) {
    const std::string text = at->str();
    if ((*at)[1].matched) {
      levels.back().key = at->str(1).substr(1, at->length(1) - 2);
    } else if (text == "," && levels.back().position >= 0) {
      levels.back().key = std::to_string(++levels.back().position);
    } else if (text == "]" || text == "}") {
      levels.pop_back();
    } else if (text != ",") {
      std::string path;
      for (const Level &level : levels) path += "/" + level.key;
      fields[path] = text;
      if (text == "[" || text == "{") levels.push_back({"0", text == "[" ? 0 : -1});
    }
  }
  return fields;
}

bool IsNumber(const std::string &text) { return text[0] == '-' || std::isdigit(text[0]); }

// Each field's path and kind of value, with all items of a list taken as one.
std::set<std::string> LayoutOf(const Fields &fields) {
  std::set<std::string> layout;
  for (const auto &[path, text] : fields) {
    const bool is_boolean = text == "true" || text == "false";
    const std::string kind = IsNumber(text) ? "number" : is_boolean ? "boolean" : text.substr(0, 1);
    layout.insert(std::regex_replace(path, std::regex("/[0-9]+"), "/*") + " " + kind);
  }
  return layout;
}

class ReleaseTest : public testing::TestWithParam<std::string> {
 protected:
  // Each release's commands run once, for all the tests.
  void SetUp() override {
    if (!scratches_.try_emplace(GetParam()).second) return;
    const Outcome outcome = scratch().Run("ln -s $ROOT/tests/releases/" + GetParam() +
                                          " release && release/commands.sh");
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }

  static void TearDownTestSuite() { scratches_.clear(); }

  static Scratch &scratch() { return scratches_.at(GetParam()); }
  // It is empty if that release wrote no such file.
  static std::string Then(const std::string &name) {
    return scratch().Read("release/written/" + name);
  }
  static std::string Now(const std::string &name) { return scratch().Read(name); }

  static inline std::map<std::string, Scratch> scratches_;
};

TEST_P(ReleaseTest, ReportsKeepTheirFields) {
  for (const char *name : {"report.json", "failure.json", "calibrated.json"}) {
    const Fields then = FieldsOf(Then(name));
    Fields now = FieldsOf(Now(name));
    ASSERT_EQ(now.empty(), then.empty()) << name;
    if (then.empty()) continue;
    EXPECT_THAT(LayoutOf(now), testing::IsSupersetOf(LayoutOf(then)));
    for (const char *path : {"/version", "/ok", "/stage"}) EXPECT_EQ(now[path], then.at(path));
  }
  EXPECT_EQ(FieldsOf(Now("failure.json"))["/unsupported_ops/0"],
            FieldsOf(Then("failure.json")).at("/unsupported_ops/0"));
}

TEST_P(ReleaseTest, ALibraryKeepsItsDescription) {
  const Fields then = FieldsOf(Then("description.json"));
  Fields now = FieldsOf(Now("description.json"));
  ASSERT_EQ(now.empty(), then.empty());
  for (const auto &[path, text] : then) EXPECT_EQ(now[path], text) << path;
}

TEST_P(ReleaseTest, ASavedProfileGivesTheSameFigures) {
  const Fields then = FieldsOf(Then("profile.json")), now = FieldsOf(Now("profile.json"));
  ASSERT_EQ(then.count("/computations/0/executions"), 1);
  for (const auto &[path, text] : then) {
    ASSERT_EQ(now.count(path), 1) << path;
    if (IsNumber(text)) {
      EXPECT_NEAR(std::stod(now.at(path)), std::stod(text), 1e-12 * std::stod(text)) << path;
    } else {
      EXPECT_EQ(now.at(path), text) << path;
    }
  }
  EXPECT_EQ(Now("profile.txt"), Then("profile.txt"));
}

std::vector<std::string> Releases() {
  std::vector<std::string> releases;
  for (const auto &entry : std::filesystem::directory_iterator("tests/releases")) {
    if (entry.is_directory()) releases.push_back(entry.path().filename());
  }
  return releases;
}

INSTANTIATE_TEST_SUITE_P(Earlier, ReleaseTest, testing::ValuesIn(Releases()));

}  // namespace
