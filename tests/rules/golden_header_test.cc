// What the golden check takes for a change of interface. The golden files beside this one are as
// 0.1.0 wrote them.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/cli/scratch.h"

namespace {

class GoldenHeaderTest : public testing::Test {
 protected:
  GoldenHeaderTest() {
    Compile("");
    EXPECT_EQ(Script("update").status, 0);
  }

  // `edit` is a sed script for the model.
  void Compile(const std::string &edit, const std::string &flags = "") {
    scratch_.Write("m.mlir", R"(
      func.func @main(%x: tensor<2x2xf16> loc("x")) -> tensor<2x2xf16> {
        %w = stablehlo.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf16>
        %y = stablehlo.add %x, %w : tensor<2x2xf16>
        return %y : tensor<2x2xf16>
      })");
    const Outcome outcome = scratch_.Run(
        "sed -i '" + edit + "' m.mlir && tfcompile --graph=m.mlir --cpp_class=a::M " + flags);
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }

  Outcome Script(const std::string &mode) {
    return scratch_.Run("BUILD_WORKSPACE_DIRECTORY=. bash $ROOT/compiler/rules/golden_header.sh " +
                        mode + " out.h golden //:update");
  }

  Scratch scratch_;
};

TEST_F(GoldenHeaderTest, RetrainingAndAnotherTargetLeaveTheFileAsItIs) {
  const std::string golden = scratch_.Read("golden"), header = scratch_.Read("out.h");
  Compile("s/4[.]0/5.0/", "--target_triple=armv7-linux-gnueabihf");
  EXPECT_NE(scratch_.Read("out.h"), header);
  EXPECT_EQ(Script("test").status, 0);
  Script("update");
  EXPECT_EQ(scratch_.Read("golden"), golden);
}

TEST_F(GoldenHeaderTest, EachChangeOfInterfaceFailsWithADiff) {
  for (const auto &[edit, flags] : {std::pair("s/\"x\"/\"z\"/", ""),
                                    {"s/f16/bf16/g", ""},
                                    {"s/2x2/4/g; s/], \\[/, /; s/\\[\\[/[/; s/]]/]/", ""},
                                    {"", "--cpp_class=b::M"},
                                    {"", "--cpp_class=a_M"},
                                    {"", "--entry_point=other"},
                                    {"", "--gen_program_shape"},
                                    {"", "--gen_name_to_index"},
                                    {"", "--xla_hlo_profile"}}) {
    Compile(edit, flags);
    const Outcome outcome = Script("test");
    EXPECT_EQ(outcome.status, 1) << edit << flags;
    EXPECT_THAT(outcome.out, testing::HasSubstr("\n+"));
  }
}

TEST_F(GoldenHeaderTest, AReleaseMayAddDeclarationsButNotDropThem) {
  scratch_.Run(
      "sed -i 's|^ public:|&\\n  // New.\\n  int added() const {\\n    return 1;\\n  }|' out.h");
  EXPECT_EQ(Script("test").status, 0);
  scratch_.Run("sed -i 's/arg_x_count/arg_x_elements/' out.h");
  EXPECT_EQ(Script("test").status, 1);
}

TEST_F(GoldenHeaderTest, OtherScalesLeaveTheFileAsItIs) {
  scratch_.Run("tfcompile --graph=$ROOT/tests/tflite/models/model.tflite --cpp_class=M");
  Script("update");
  const std::string golden = scratch_.Read("golden"), header = scratch_.Read("out.h");
  scratch_.Run("sed -Ei 's/_scale 0[.]50*/_scale 1.25e-05/; s/_point [(]-3/_point (7/' out.h");
  EXPECT_NE(scratch_.Read("out.h"), header);
  EXPECT_EQ(Script("test").status, 0);
  Script("update");
  EXPECT_EQ(scratch_.Read("golden"), golden);
}

TEST_F(GoldenHeaderTest, TheNameOfASizeIsPartOfTheInterface) {
  const std::string compile =
      "tfcompile --graph=$ROOT/tests/tflite/models/model.tflite --cpp_class=M "
      "--signature_def_key=subtract --input_shape=x:1,";
  ASSERT_EQ(scratch_.Run(compile + "length..4").status, 0);
  Script("update");
  EXPECT_EQ(Script("test").status, 0);
  ASSERT_EQ(scratch_.Run(compile + "width..4").status, 0);
  EXPECT_EQ(Script("test").status, 1);
}

TEST_F(GoldenHeaderTest, AnEmptyGoldenFileFails) {
  scratch_.Write("golden", "");
  EXPECT_EQ(Script("test").status, 1);
}

}  // namespace
