// The binary forms of StableHLO, against the text of the same programs. make_fixtures.py wrote
// them.
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "compiler/hlo/testing.h"
#include "tests/cli/scratch.h"
#include "tests/stablehlo/layer.h"

extern "C" {
#include "compiler/hlo/printer.h"
#include "compiler/model.h"
}

namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string kData = "tests/stablehlo/data/";

std::string Read(const std::string &name) {
  std::ifstream file(kData + name, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string Replaced(std::string contents, const std::string &from, const std::string &to) {
  return contents.replace(contents.find(from), from.size(), to);
}

class BytecodeTest : public HloTest {
 protected:
  bool Import(const std::string &path) {
    diagnostics_.errors.count = 0;
    ModelOptions options = {};
    options.graph = path.c_str();
    return model_import(arena_, &options, &imported_, nullptr, &diagnostics_);
  }

  std::vector<std::string> Arguments() {
    std::vector<std::string> lines;
    for (int i = 0; i < imported_.arguments.count; ++i) {
      const HloArgument &argument = imported_.arguments.at[i];
      lines.push_back(argument.name + " "s + hlo_shape_string(arena_, &argument.shape));
    }
    return lines;
  }

  // The HLO and the interface.
  std::string Program(const std::string &path) {
    if (!Import(path)) {
      ADD_FAILURE() << Errors();
      return "";
    }
    Text text = {arena_};
    HloPrintOptions options = {};
    options.large_constants = true;
    hlo_print_module(&text, imported_.module, options);
    for (const std::string &line : Arguments()) text_printf(&text, "%s\n", line.c_str());
    for (int i = 0; i < imported_.results.count; ++i) {
      const HloResult &result = imported_.results.at[i];
      text_printf(&text, "%s %d %g\n", result.name, result.donor, result.quantisation.scale);
    }
    return text_string(&text);
  }

  std::vector<std::string> Sources(const std::string &path) {
    std::vector<std::string> sources;
    EXPECT_TRUE(Import(path)) << Errors();
    const HloVector instructions = imported_.module->entry->instructions;
    for (int i = 0; i < instructions.count; ++i) {
      const HloSource *source = instructions.at[i]->source;
      if (source != nullptr && strstr(source->node, ".py:")) sources.emplace_back(source->node);
    }
    return sources;
  }

  std::string Refusal(const std::string &name, const std::string &contents) {
    const std::string path = testing::TempDir() + name;
    std::ofstream(path, std::ios::binary) << contents;
    EXPECT_FALSE(Import(path));
    EXPECT_THAT(Errors(), HasSubstr(name));
    return Errors();
  }

  HloFunction imported_ = {};
};

TEST_F(BytecodeTest, EveryFormAndVersionGivesWhatTheTextDoes) {
  int count = 0;
  for (const auto &entry : std::filesystem::directory_iterator(kData)) {
    const std::filesystem::path stem = entry.path().stem();
    if (entry.path().extension() != ".mlirbc" || !stem.has_extension()) continue;
    const std::string name = stem.string().substr(0, stem.string().find('.'));
    EXPECT_EQ(Program(entry.path()), Program(kData + name + ".mlir")) << entry.path();
    count++;
  }
  EXPECT_EQ(count, 11);
  EXPECT_EQ(Program(kData + "quantised.mlirbc"), Program("tests/stablehlo/quantised.mlir"));
}

TEST_F(BytecodeTest, GivesTheSameObjectAndHeader) {
  const Scratch scratch;
  for (const std::string name : {"recent_newest.mlir", "recent_newest.exported.mlirbc"}) {
    const Outcome outcome = scratch.Run(
        "mkdir -p " + name + " && cd " + name +
        " && kiln compile --cpp_class=F --target_cpu=native --graph=$ROOT/" + kData + name);
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }
  const Outcome outcome = scratch.Run("test -s *.mlir/out_model.o && diff -r *.mlir *.mlirbc");
  EXPECT_EQ(outcome.status, 0) << outcome.out;
}

TEST_F(BytecodeTest, KeepsNamesAndSourceLines) {
  const std::vector<std::string> sources = Sources(kData + "classic.exported.mlirbc");
  EXPECT_THAT(Arguments(), ElementsAre("state_x f32[4,4]", "at s32[4,1]"));
  EXPECT_THAT(sources, testing::Contains(HasSubstr("conv_general_dilated at make_fixtures.py:")));
  EXPECT_EQ(sources, Sources(kData + "classic.mlir"));
}

TEST_F(BytecodeTest, AnExportHasItsFunctionsArguments) {
  for (const std::string release : {"oldest", "newest"}) {
    ASSERT_TRUE(Import(kData + "layer_" + release + ".jax")) << Errors();
    EXPECT_THAT(Arguments(), ElementsAre("params_spare_0 s32[4,1]", "params_used f32[2,2]",
                                         " f32[]", "x f32[2,2]", "key u32[2]"));
  }
}

TEST_F(BytecodeTest, AnArtifactAloneDoesNotSayWhichPlatformIsTheCpu) {
  const std::string exported = Read("layer_newest.jax");
  const size_t start = exported.find("ML\xefR");
  uint32_t size = 0;
  memcpy(&size, &exported[start - sizeof size], sizeof size);
  EXPECT_THAT(Refusal("f.mlirbc", exported.substr(start, size)), HasSubstr("@cusolver"));
  ASSERT_EQ(diagnostics_.warnings.count, 1);
  EXPECT_THAT(diagnostics_.warnings.at[0], HasSubstr("several platforms"));
}

TEST(ExportTest, RunsTheBranchOfTheCpu) {
  Layer layer;
  std::fill_n(layer.arg_params_used_data(), 4, 10.0f);
  std::copy_n(std::array{1.0f, 2.0f, 3.0f, 4.0f}.begin(), 4, layer.arg_x_data());
  ASSERT_TRUE(layer.Run());
  EXPECT_THAT(std::vector(layer.result0_data(), layer.result0_data() + 4),
              ElementsAre(12, 14, 16, 18));
}

TEST_F(BytecodeTest, RefusesAFileThatIsCutShortAnywhere) {
  const std::string artifact = Read("recent_newest.exported.mlirbc");
  for (size_t size = 4; size < artifact.size(); size += 61)
    EXPECT_THAT(Refusal("f.mlirbc", artifact.substr(0, size)), HasSubstr("cut short")) << size;
  const std::string exported = Read("layer_newest.jax");
  EXPECT_THAT(Refusal("f.jax", exported.substr(0, exported.size() / 2)), HasSubstr("not a whole"));
  EXPECT_THAT(Refusal("f.mlirbc", ""), HasSubstr("empty"));
}

TEST_F(BytecodeTest, RefusesWhatIsNewerThanItKnows) {
  const std::string artifact = Read("classic.exported.mlirbc");
  EXPECT_THAT(Refusal("f.mlirbc", Replaced(artifact, "R\x0d", "R\x0f")), HasSubstr("version 7"));
  for (const std::string op : {"add_v", "gather_v"}) {
    std::string newer = artifact;
    newer[newer.find('\0' + op) + 1 + op.size()] = '9';
    EXPECT_THAT(Refusal("f.mlirbc", newer),
                AllOf(HasSubstr("vhlo." + op + "9 is not supported"), HasSubstr("older")));
  }
}

TEST_F(BytecodeTest, NamesTheOperationWhoseTypeItLacks) {
  EXPECT_THAT(Refusal("f.mlirbc", Read("f8.refused")),
              AllOf(HasSubstr("stablehlo.convert (make_fixtures.py:"), HasSubstr("f8E8M0FNU")));
}

}  // namespace
