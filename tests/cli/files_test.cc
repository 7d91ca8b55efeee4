// Files as people save them, files of the wrong kind, and files past the limits.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <regex>

#include "tests/cli/scratch.h"

namespace {

using namespace std::string_literals;
using testing::HasSubstr;

const std::map<std::string, std::string> kFiles = {
    {"graph.pbtxt", R"(node {
  name: "x"
  op: "Placeholder"
  attr { key: "dtype" value { type: DT_FLOAT } }
}
node { name: "y" op: "Tanh" input: "x" }
)"},
    {"config.pbtxt", R"(feed {
  id { node_name: "x" }
  shape { dim { size: 2 } }
}
fetch { id { node_name: "y" } }
)"},
    {"f.hlo", R"(HloModule f
ENTRY main {
  x = f32[2] parameter(0)
  ROOT y = f32[2] tanh(x)
}
)"},
    {"f.mlir", R"(func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = stablehlo.tanh %x : tensor<2xf32>
  return %y : tensor<2xf32>
}
)"}};

std::string Replace(const std::string &text, const std::string &pattern, const std::string &with) {
  return std::regex_replace(text, std::regex(pattern), with);
}

std::string Repeat(const std::string &text, int count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

class FilesTest : public testing::Test {
 protected:
  // Compiles the model that the file belongs to, with these contents for it.
  Outcome Compile(const std::string &name, const std::string &contents) {
    for (const auto &file : kFiles) scratch_.Write(file.first, file.second);
    scratch_.Write(name, contents);
    std::string flags = "--graph=" + name;
    if (name.rfind("f.", 0) != 0)
      flags = "--graph=graph.pbtxt --config=config.pbtxt --" + Replace(name, "\\..*", "=") + name;
    return scratch_.Run("rm -f out*; kiln compile --cpp_class=M " + flags);
  }

  std::string Outputs(const std::string &name, const std::string &contents) {
    const Outcome outcome = Compile(name, contents);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return scratch_.Read("out.h") + scratch_.Read("out_model.o");
  }

  std::string Refusal(const std::string &name, const std::string &contents) {
    const Outcome outcome = Compile(name, contents);
    EXPECT_EQ(outcome.status, 1) << name << ": " << contents.substr(0, 200);
    EXPECT_EQ(scratch_.Files().count("out.h"), 0U);
    return outcome.err;
  }

  Scratch scratch_;
};

TEST_F(FilesTest, AnEditorsHabitsChangeNothing) {
  for (const auto &[name, text] : kFiles) {
    const std::string expected = Outputs(name, text);
    const std::string comment = (name[0] == 'f' ? " //" : " #") + " данные 模型 “é” { \" */"s;
    for (const std::string &saved :
         {Replace(text, "\n", "\r\n"), "\xef\xbb\xbf" + text, Replace(text, " +", "\t"),
          Replace(text, "\n", comment + "\n"), text.substr(0, text.size() - 1),
          Replace(text, "\n", comment + "\r"), Replace(text, "\n", comment + "\r") + "\n",
          Replace(text, "\n", comment + "caf\xe9\n")}) {
      EXPECT_TRUE(Outputs(name, saved) == expected) << saved;
    }
  }
}

TEST_F(FilesTest, AnExtensionMayBeInCapitals) {
  for (const auto &[name, text] : kFiles) {
    std::string capitals = name;
    for (size_t i = name.find('.'); i < name.size(); i++)
      capitals[i] = static_cast<char>(toupper(name[i]));
    EXPECT_TRUE(Outputs(capitals, text) == Outputs(name, text)) << capitals;
  }
}

TEST_F(FilesTest, ProtobufsOtherSpellingsChangeNothing) {
  EXPECT_TRUE(Outputs("config.pbtxt", kFiles.at("config.pbtxt")) ==
              Outputs("config.pbtxt",
                      R"(feed: [<id <node_name: '\x78'>, type: 1; shape <dim: [{size: 0x2}]>>],
                                         fetch: {id: {node_name: "" '\171', output_index: 0}})"));
}

TEST_F(FilesTest, NamesAWrongEncodingOrQuote) {
  for (const auto &[name, text] : kFiles) {
    std::string wide;
    for (const char c : text) wide += {c, '\0'};
    EXPECT_THAT(Refusal(name, "\xff\xfe" + wide),
                testing::AllOf(HasSubstr(name), HasSubstr("it is not UTF-8 text")));
    EXPECT_THAT(Refusal(name, wide), HasSubstr("it is not UTF-8 text"));
    EXPECT_THAT(Refusal(name, "\xa0" + text), HasSubstr("must be UTF-8"));
    EXPECT_THAT(Refusal(name, "version https://git-lfs.github.com/spec/v1\noid sha256:1\n"),
                HasSubstr("git lfs pull"));
  }
  EXPECT_THAT(Refusal("config.pbtxt", Replace(kFiles.at("config.pbtxt"), "\"x\"", "“x”")),
              HasSubstr("curly quote"));
  for (const char *name : {"f.hlo", "f.mlir"})
    EXPECT_THAT(Refusal(name, kFiles.at(name) + '\0'), HasSubstr("it has a zero byte"));
}

TEST_F(FilesTest, NamesTheKindOfAWrongFile) {
  for (const auto &[contents, advice] : {
           std::pair("\x08\x01\x12\x02\x12\x00"s, "--saved_model"),
           {"\x0a\x05\x12\x03\x0a\x01x\x12\x00"s, "MetaGraphDef"},
           {"PK\3\4\x14\0\0\0"s, "model.export"},
           {"\x89HDF\r\n\x1a\n\0"s, "model.export"},
           {"\x1c\0\0\0TFL3\x14\0"s, "it is a .tflite file"},
           {"\x08\x08\x12\x07pytorch\x3a\x00"s, "it is a .onnx file"},
           {kFiles.at("f.mlir"), ".mlir"},
       }) {
    EXPECT_THAT(Refusal("graph.pb", contents), HasSubstr(advice));
  }
  EXPECT_THAT(Refusal("graph.pbtxt", "\x0a\x10\x0a\x01x\x12\x0bPlace"), HasSubstr("binary"));
  EXPECT_THAT(Refusal("graph.pbtxt", kFiles.at("config.pbtxt")), HasSubstr("--config"));
  EXPECT_THAT(Refusal("f.mlir", "ML\xefR\x01StableHLO\0"s), HasSubstr("bytecode"));
}

TEST_F(FilesTest, ExplainsATensorsNameAndAnUnknownSize) {
  const std::string config = kFiles.at("config.pbtxt");
  EXPECT_THAT(Refusal("config.pbtxt", Replace(config, "\"x\"", "\"x:0\"")),
              HasSubstr("output_index"));
  EXPECT_THAT(Refusal("config.pbtxt", Replace(config, "size: 2", "size: -1")), HasSubstr("-1"));
}

TEST_F(FilesTest, PathsMayHaveSpacesAndAccents) {
  const std::string expected = Outputs("f.hlo", kFiles.at("f.hlo"));
  const Outcome outcome = scratch_.Run(
      "mkdir 'mes modèles' && cp f.hlo 'mes modèles/é 1.hlo' && kiln compile --cpp_class=M --graph "
      "'mes modèles/é 1.hlo' "
      "'--out_header=mes modèles/é.h' '--out_function_object=mes modèles/é.o'");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_TRUE(scratch_.Read("mes modèles/é.h") + scratch_.Read("mes modèles/é.o") == expected);
}

TEST_F(FilesTest, AFullDiskLeavesNoOutput) {
  scratch_.Write("f.hlo", kFiles.at("f.hlo"));
  const Outcome outcome =
      scratch_.Run("kiln compile --cpp_class=M --graph=f.hlo --out_function_object=/dev/full");
  EXPECT_THAT(outcome.err, HasSubstr("No space left"));
  EXPECT_THAT(scratch_.Files(), testing::ElementsAre("f.hlo"));
}

TEST_F(FilesTest, AKeywordOrATakenNameIsNotAClassOrAnEntryPoint) {
  scratch_.Write("f.hlo", kFiles.at("f.hlo"));
  for (const std::string flag :
       {"--cpp_class=class", "--cpp_class=new::M", "--cpp_class=kiln", "--cpp_class=Run",
        "--entry_point=memcpy", "--entry_point=sinf", "--entry_point=kiln_run"}) {
    const Outcome outcome = scratch_.Run("kiln compile --cpp_class=M --graph=f.hlo " + flag);
    EXPECT_EQ(outcome.status, 1) << flag;
    EXPECT_THAT(outcome.err, HasSubstr(flag));
  }
}

TEST_F(FilesTest, RefusesWhatIsPastALimit) {
  const std::string config = kFiles.at("config.pbtxt");
  EXPECT_THAT(Refusal("config.pbtxt", Replace(config, "dim \\{ size: 2 \\}", Repeat("$&", 13))),
              HasSubstr("12"));
  EXPECT_THAT(Refusal("f.hlo", "e { x = f32[2000000,1000000] parameter(0) }"), HasSubstr("2^40"));
  EXPECT_THAT(Refusal("f.hlo", "e { x = " + Repeat("(", 100000)), HasSubstr("deep"));
  EXPECT_THAT(Refusal("f.hlo",
                      "e { x = c64[8388608] parameter(0) y = c64[8388608] fft(x), fft_type=FFT, "
                      "fft_length={8388608} }"),
              HasSubstr("at most 4194304 points"));
  EXPECT_THAT(
      scratch_.Run("truncate -s 5G big.hlo && kiln compile --cpp_class=M --graph=big.hlo").err,
      HasSubstr("4096 MiB"));
}

TEST_F(FilesTest, AShortFileCannotAskForEndlessWork) {
  std::string doubling = "f0 { a = f32[] parameter(0) b = f32[] tanh(a) }\n";
  for (int i = 1; i < 40; ++i) {
    const std::string callee = ", to_apply=f" + std::to_string(i - 1);
    doubling += "f" + std::to_string(i) + " { a = f32[] parameter(0) b = f32[] call(a)" + callee +
                " c = f32[] call(b)" + callee + " }\n";
  }
  EXPECT_THAT(Refusal("f.hlo", doubling), HasSubstr("once its calls are inlined"));

  const std::string x = Replace(kFiles.at("graph.pbtxt"), "node \\{ name.*", "");
  const auto constant = [](const std::string &name, const std::string &tensor) {
    return "node { name: '" + name + "' op: 'Const' attr { key: 'value' value { tensor { " +
           tensor + " } } } }\n";
  };
  EXPECT_THAT(
      Refusal(
          "graph.pbtxt",
          x + constant(
                  "y",
                  "dtype: DT_FLOAT float_val: [1, 2] tensor_shape { dim { size: 3000000000 } }")),
      HasSubstr("2^24"));
  EXPECT_THAT(
      Refusal("graph.pbtxt",
              x + constant("one", "dtype: DT_INT32 int_val: 1") +
                  constant(
                      "size",
                      "dtype: DT_INT32 int_val: [1, 2000000000] tensor_shape { dim { size: 2 } }") +
                  "node { name: 'ones' op: 'Fill' input: ['size', 'one'] }"
                  "node { name: 'shape' op: 'Sum' input: ['ones', 'one'] }"
                  "node { name: 'y' op: 'Reshape' input: ['x', 'shape'] }"),
      HasSubstr("too large to compute when compiling"));
}

}  // namespace
