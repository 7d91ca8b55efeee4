// Runs the commands and the code in the README and in docs/, as they are written there.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <regex>
#include <vector>

#include "tests/cli/npy_file.h"
#include "tests/cli/safetensors_file.h"
#include "tests/cli/scratch.h"

namespace {

using testing::HasSubstr;

// The first group of each match.
std::vector<std::string> Matches(const std::string &text, const std::string &pattern) {
  std::vector<std::string> found;
  const std::regex expression(pattern);
  for (std::sregex_iterator match(text.begin(), text.end(), expression), end; match != end; ++match)
    found.push_back((*match)[1]);
  return found;
}

std::string Replace(const std::string &text, const std::string &pattern, const std::string &with) {
  return std::regex_replace(text, std::regex(pattern), with);
}

// The text between the marks, wherever they stand.
std::string Between(const std::string &text, const std::string &open, const std::string &close) {
  std::string joined;
  for (size_t at = text.find(open); at != std::string::npos; at = text.find(open, at)) {
    at += open.size();
    joined += text.substr(at, text.find(close, at) - at);
  }
  return joined;
}

class ManualTest : public testing::Test {
 protected:
  // The files that the manual speaks of.
  ManualTest() {
    Output(R"(digits=$ROOT/examples/digits/digits saved=$ROOT/tests/saved_model
      for name in digits model; do cp $digits.pb $name.pb; cp $digits.config.pbtxt $name.config.pbtxt; done
      for name in DIR MODEL saved_model; do ln -s $saved/data/keras $name; done
      for part in index data-00000-of-00001; do cp $saved/data/checkpoints/v2.$part model.ckpt.$part; done
      cp $saved/data/checkpoints/graph.pb $ROOT/tests/stablehlo/cache.mlir . && mv cache.mlir f.mlir
      cp $ROOT/tests/stablehlo/data/recent_newest.exported.mlirbc f.mlirbc
      cp $ROOT/tests/onnx/models/external.onnx* $ROOT/tests/onnx/models/dynamic.onnx $ROOT/tests/onnx/models/quantised.onnx . && mv external.onnx model.onnx && mv dynamic.onnx text.onnx
      cp $ROOT/tests/tflite/models/model.tflite $ROOT/tests/onnx/decoders/llama.onnx $ROOT/tests/functions/*.mlir .
      cp $saved/bias.config.pbtxt config.pbtxt && ln -s $ROOT/runtime kiln && ln -s $ROOT/examples .)");
    scratch_.Write("seven.npy", Npy("(1, 8, 8, 1)", std::vector<float>(64, 0.5)));
    scratch_.Write("input.npy", Npy("(1, 2)", {1, 2}));
    scratch_.Write("layer.mlir", kLayerModel);
    scratch_.Write("layer.safetensors", Safetensors({LayerKernel(), LayerBias()}));
    pages_["README.md"] = Output("cat $ROOT/README.md");
    for (const std::string &name : Matches(Output("ls $ROOT/docs"), R"((\S+\.md))"))
      pages_[name] = Output("cat $ROOT/docs/" + name);
  }

  std::string Output(const std::string &command) {
    const Outcome outcome = scratch_.Run(command);
    EXPECT_EQ(outcome.status, 0) << command;
    EXPECT_EQ(outcome.err, "") << command;
    return outcome.out;
  }

  // A program of the page's blocks in that language, after the lines that they take for granted.
  std::string RunCode(const std::string &page, const std::string &language,
                      const std::string &model_flags, const std::string &prelude,
                      const std::string &model = "--graph=digits.pb --config=digits.config.pbtxt") {
    const std::string code = Between(pages_.at(page), "```" + language + "\n", "```");
    std::string includes = "#include <stdio.h>\n#include <string.h>\n#include \"model.h\"\n";
    for (const std::string &line : Matches(prelude + code, "(#include.*\n)")) includes += line;
    scratch_.Write("main." + language, includes + "int main(void) {\n" +
                                           Replace(prelude + code, "#include.*\n", "") + "}\n");
    return Output("kiln compile " + model + " --out_header=model.h " + model_flags +
                  " && cc -I$ROOT -r kiln/*.c kiln/cuda/*.c kiln/profile/*.c -o runtime.o && " +
                  (language == "c" ? "cc" : "c++") + " -I. -Ikiln/compat main." + language +
                  " out_model.o out_helper.o runtime.o -lm -ldl -pthread && ./a.out");
  }

  Scratch scratch_;
  std::map<std::string, std::string> pages_;
};

TEST_F(ManualTest, EveryCommandSucceeds) {
  scratch_.Write("pack.hlo", "e { x = f32[1,2] parameter(0) arr_0 = f32[1,2] negate(x) }");
  Output("kiln run --graph=pack.hlo input.npy --out_npz=inputs.npz");
  int count = 0;
  for (const auto &[name, page] : pages_) {
    SCOPED_TRACE(name);
    const std::string unfolded = Replace(page, R"(\\\n)", "");
    for (const std::string &command : Matches(unfolded, R"(\n    (?:\$ )?((kiln|tfcompile) .*))")) {
      Output(Replace(command, R"( \[.*\])", ""));
      count++;
    }
  }
  EXPECT_GE(count, 20);
}

TEST_F(ManualTest, TheHloExampleSumsRows) {
  scratch_.Write("sums.hlo", "HloModule" + Between(pages_.at("hlo.md"), "    HloModule", "\n## "));
  scratch_.Write("x.npy", Npy("(2, 3)", {1, 2, 3, 4, 5, 6}));
  EXPECT_THAT(Output("kiln run --graph=sums.hlo x.npy"), HasSubstr("f32[2]: 6 15\n"));
}

TEST_F(ManualTest, TheApisCodeRuns) {
  const std::string first =
      Matches(Output("kiln run --graph=digits.pb --config=digits.config.pbtxt seven.npy"),
              R"(: (\S+))")
          .at(0);
  const std::string printed =
      RunCode("api.md", "c", "--cpp_class=my::Model",
              "float pixels[64]; for (int i = 0; i < 64; i++) pixels[i] = 0.5;");
  EXPECT_NEAR(std::stod(printed), std::stod(first), 2e-6);
  RunCode("api.md", "cpp", "--cpp_class=my::Model",
          "#include <iostream>\nint row = 1, column = 2;");
}

TEST_F(ManualTest, TheProfilingCodeRuns) {
  const std::string flags = "--cpp_class=Digits --xla_hlo_profile";
  EXPECT_THAT(
      RunCode("profiling.md", "c", flags, "KilnInstance instance; Digits_init(&instance, NULL);"),
      HasSubstr("100 executions"));
  EXPECT_THAT(Output("kiln profile digits.profile"), HasSubstr("100 executions"));
  EXPECT_THAT(RunCode("profiling.md", "cpp", flags, "#include <iostream>\nDigits model;"),
              HasSubstr("[total]"));
}

TEST_F(ManualTest, TheTfliteCodeRuns) {
  EXPECT_EQ(RunCode("tflite.md", "c", "--cpp_class=Model", "", "--graph=model.tflite"), "-2.5\n");
}

TEST_F(ManualTest, TheCodeForSizesRuns) {
  EXPECT_EQ(RunCode("sizes.md", "c", "--cpp_class=Model",
                    "float tokens[] = {1, 2, 3}, mask[] = {1, 0, 1};",
                    "--graph=text.onnx --dim=length:..512 --input_value=copies:2"),
            "2 0 6 2 0 6 ");
}

TEST_F(ManualTest, TheCodeForADecoderRuns) {
  EXPECT_EQ(RunCode("onnx.md", "c", "--cpp_class=Model", "",
                    "--graph=llama.onnx --dim=past_sequence_length:..2048 --dim=sequence_length:1"),
            "3 tokens");
}

TEST_F(ManualTest, TheCodeForSeveralFunctionsRuns) {
  const std::string model = "--function=prefill:prefill.mlir --function=decode:decode.mlir";
  EXPECT_EQ(RunCode("functions.md", "c", "--cpp_class=Chat", "", model), "9 6\n");
  EXPECT_EQ(RunCode("functions.md", "cpp", "--cpp_class=Chat", "#include <iostream>\n", model),
            "7 7");
}

TEST_F(ManualTest, TheCodeForASharedLibraryRuns) {
  const std::string &page = pages_.at("shared-libraries.md");
  scratch_.Write("main.c",
                 "#include <stdio.h>\nint main(void) {\n" + Between(page, "```c\n", "```") + "}");
  EXPECT_THAT(Output(Matches(page, "    (kiln .*)").at(0) +
                     " --target_cpu=native && cc main.c ./libdigits.so && ./a.out"),
              testing::MatchesRegex("0\\.[0-9]{6}\n"));
}

TEST_F(ManualTest, TheCudaCodeReportsItsError) {
  EXPECT_THAT(
      RunCode("cuda.md", "c", "--cpp_class=Digits --device=cuda",
              "KilnInstance model = {0}; void *device_image = 0, *device_scores = 0, *stream = 0;"),
      HasSubstr("the instance is not initialised"));
}

TEST_F(ManualTest, EveryFlagOfEveryCommandIsInTheManual) {
  std::string manual;
  for (const auto &[name, page] : pages_) manual += page;
  const std::vector<std::string> commands = Matches(Output("kiln --help"), R"(\n  (\w+))");
  EXPECT_GE(commands.size(), 7);
  for (const std::string &command : commands) {
    EXPECT_THAT(pages_.at("command-line.md"), HasSubstr("`kiln " + command + "`"));
    for (const std::string &flag : Matches(Output("kiln " + command + " --help"), R"(\n  (--\w+))"))
      EXPECT_NE(manual.find(flag), std::string::npos) << command << " " << flag;
  }
}

TEST_F(ManualTest, EveryLinkLeadsToAHeading) {
  std::set<std::string> targets;
  for (const auto &[name, page] : pages_) {
    targets.insert(name);
    for (const std::string &heading : Matches(page, "\n#+ (.*)")) {
      std::string anchor = Replace(Replace(heading, R"([^\w -])", ""), " ", "-");
      for (char &c : anchor) c = static_cast<char>(tolower(c));
      targets.insert(name + "#" += anchor);
    }
    if (name == "README.md") continue;
    EXPECT_THAT(pages_.at("README.md"), HasSubstr("(docs/" + name + ")"));
  }
  for (const auto &[name, page] : pages_) {
    for (const std::string &link : Matches(page, R"(\]\((?:docs/)?([\w-]+\.md[^)]*|#[^)]*)\))"))
      EXPECT_EQ(targets.count(link[0] == '#' ? name + link : link), 1) << name << ": " << link;
  }
}

}  // namespace
