// Sizes that vary, at the command line.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/cli/npy_file.h"
#include "tests/cli/scratch.h"

namespace {

using testing::AllOf;
using testing::HasSubstr;

class SizeCommandsTest : public testing::Test {
 protected:
  SizeCommandsTest() {
    scratch_.Write("x.npy", Npy("(2, 2)", {1, -2, 3, 4}));
    scratch_.Write("narrow.npy", Npy("(2, 1)", {1, 2}));
    scratch_.Write("wide.npy", Npy("(2, 5)", {1, 2, 3, 4, 5, 6, 7, 8, 9, 10}));
    scratch_.Run(
        "cp $ROOT/tests/sizes/*.pbtxt . && grep -v 'below\\|\"n\"' positive.config.pbtxt > "
        "short.pbtxt");
  }

  Outcome Kiln(const std::string &command, const std::string &config = "short.pbtxt") {
    return scratch_.Run("kiln " + command + " --graph=positive.pbtxt --config=" + config);
  }

  Scratch scratch_;
  const std::string varying_ = " --input_shape=x:2,columns..4 --input_shape=y:2,columns..4 ";
  const std::string compile_ = "compile --cpp_class=M --out_header=m.h --out_function_object=m.o ";
};

TEST_F(SizeCommandsTest, RunTakesSizesFromItsFilesAndGivesRealShapes) {
  EXPECT_EQ(Kiln("run x.npy x.npy --out_dir=out" + varying_).out,
            "result0 (sum) f32[2,2]: 2 -4 6 8\nresult1 (positive) f32[3]: 2 6 8\n"
            "result2 (mean) f32[]: 5.333333\n");
  EXPECT_THAT(scratch_.Read("out/result1.npy"), HasSubstr("'shape': (3,"));
}

TEST_F(SizeCommandsTest, RunRefusesFilesThatDoNotFit) {
  EXPECT_THAT(Kiln("run wide.npy x.npy" + varying_).err,
              HasSubstr("f32[2,5], which does not fit argument 0 (\"x\", f32[2,..4])"));
  EXPECT_THAT(Kiln("run x.npy narrow.npy" + varying_).err,
              HasSubstr("narrow.npy: the size 'columns' is 1 here, but 2 in x.npy"));
}

TEST_F(SizeCommandsTest, InspectAndTheHeaderShowTheBounds) {
  EXPECT_THAT(Kiln("inspect" + varying_).out,
              AllOf(HasSubstr("columns: up to 4"), HasSubstr("positive: f32[..8]")));
  ASSERT_EQ(Kiln(compile_ + varying_).status, 0);
  EXPECT_THAT(scratch_.Read("m.h"), AllOf(HasSubstr("result1: f32[..8]"),
                                          HasSubstr("sets the size \"columns\", from 0 to 4")));
}

TEST_F(SizeCommandsTest, ErrorsNameTheTensorAndTheFlag) {
  for (const auto &[flags, error] : std::initializer_list<std::pair<const char *, const char *>>{
           {"", "the size of 'below' depends on the data in 'n'"},
           {"", "--bound=below:N"},
           {"--bound=below", "--bound=below:"},
           {"--bound=below:4 --bound=mean:4", "'mean', which is no tensor whose size depends"},
           {"--bound=below:4 --input_shape=x:2,..", "expected a feed and sizes"},
           {"--bound=below:4 --input_shape=x:2,n..4 --input_shape=y:2,n..5", "two bounds, 4 and 5"},
       }) {
    EXPECT_THAT(Kiln(compile_ + flags, "positive.config.pbtxt").err, HasSubstr(error));
  }
}

TEST_F(SizeCommandsTest, CudaRefusesWhatItCannotReport) {
  EXPECT_THAT(Kiln(compile_ + "--device=cuda" + varying_).err,
              HasSubstr("--device=cuda takes no input whose size varies; give 'columns' a fixed"));
  EXPECT_THAT(Kiln(compile_ + "--device=cuda --bound=below:4", "positive.config.pbtxt").err,
              HasSubstr("could make a run fail, which only --device=cpu can report"));
}

}  // namespace
