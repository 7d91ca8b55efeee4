// TFLite models at the command line: their signatures, their sizes, and files that are not models.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/cli/npy_file.h"
#include "tests/cli/scratch.h"

namespace {

using testing::AllOf;
using testing::HasSubstr;

class TfliteTest : public testing::Test {
 protected:
  TfliteTest() { Run("cp $ROOT/tests/tflite/models/model.tflite .", 0); }

  // All that it prints.
  std::string Run(const std::string &command, int status) {
    const Outcome outcome = scratch_.Run(command);
    EXPECT_EQ(outcome.status, status) << command << "\n" << outcome.err;
    return outcome.out + outcome.err;
  }

  Scratch scratch_;
};

TEST_F(TfliteTest, InspectShowsSignaturesAndScales) {
  EXPECT_THAT(Run("kiln inspect model.tflite --batch_size=3", 0),
              AllOf(HasSubstr("  serving_default (the default)\n    input image: int8[?,2]\n"),
                    HasSubstr("  subtract\n    input x: float32[1,?]\n"),
                    HasSubstr("0 image: s8[3,2], scale 0.5, zero point -3"),
                    HasSubstr("0 scores: s8[3,2], scale 0.25, zero point 10")));
}

TEST_F(TfliteTest, ASignatureKeepsTheOrderOfItsSubgraph) {
  const std::string flags = " --graph=model.tflite --signature_def_key=subtract ";
  scratch_.Write("x.npy", Npy("(1, 3)", {5, 7, 9}));
  scratch_.Write("offset.npy", Npy("(1,)", {2}));
  EXPECT_EQ(Run("kiln run" + flags + "--input_shape=x:1,3 x.npy offset.npy", 0),
            "result0 (difference) f32[1,3]: 3 5 7\n");
  EXPECT_THAT(Run("kiln compile" + flags + "--cpp_class=M --out_header=m.h", 0),
              HasSubstr("input 'x' is [1,?], and was compiled as [1,1]; --input_shape=x:"));
  EXPECT_THAT(scratch_.Read("m.h"), testing::Not(HasSubstr("scale")));
}

TEST_F(TfliteTest, ErrorsSayWhichFlagToMend) {
  for (const auto &[flags, error] : std::initializer_list<std::pair<const char *, const char *>>{
           {"--signature_def_key=add", "the signatures are: 'serving_default', 'subtract'"},
           {"--input_shape=imgae:1,2", "the inputs are: 'image'"},
           {"--input_shape=image:1x2", "expected a name and sizes"},
           {"--input_shape=image:2", "is [?,2], so --input_shape cannot make it [2]"},
           {"--input_shape=image:1,3", "(FULLY_CONNECTED of int8[1,3], int8[2,2])"},
           {"--signature_def_key=subtract --batch_size=2", "no input has a leading size"},
           {"--tag_set=serve", "for a SavedModel"},
           {"--config=model.tflite", "takes no --config"},
       }) {
    EXPECT_THAT(Run(std::string("kiln inspect model.tflite ") + flags, 1), HasSubstr(error));
  }
}

TEST_F(TfliteTest, AFileThatIsNotAModelIsNamed) {
  const std::string model = scratch_.Read("model.tflite");
  for (const auto &[contents, error] : std::initializer_list<std::pair<std::string, const char *>>{
           {"", "it is empty"},
           {"some notes", "lacks the identifier TFL3"},
           {"\x1f\x8b\x08", "gzip"},
           {"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer"},
           {model.substr(0, 8), "truncated or damaged"},
           {model.substr(0, model.size() / 2), "truncated or damaged"},
       }) {
    scratch_.Write("bad.tflite", contents);
    EXPECT_THAT(Run("kiln compile --graph=bad.tflite --cpp_class=M", 1), HasSubstr(error));
  }
}

// The tools of TFLite Support append a zip archive of labels.
TEST_F(TfliteTest, WhatFollowsTheModelIsIgnored) {
  scratch_.Write("labelled.tflite",
                 scratch_.Read("model.tflite") + "PK\3\4" + std::string(1 << 20, 'x'));
  EXPECT_EQ(Run("kiln inspect labelled.tflite", 0), Run("kiln inspect model.tflite", 0));
}

}  // namespace
