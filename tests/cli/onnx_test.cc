// ONNX models at the command line: their interfaces, their files, and files that are not models.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/cli/npy_file.h"
#include "tests/cli/scratch.h"

namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

class OnnxTest : public testing::Test {
 protected:
  OnnxTest() {
    Output("cp $ROOT/tests/onnx/models/* . && chmod u+w *");
    scratch_.Write("x.npy", Npy("(1, 2)", {1, 2}));
  }

  std::string Output(const std::string &command) {
    const Outcome outcome = scratch_.Run(command);
    EXPECT_EQ(outcome.status, 0) << command << "\n" << outcome.err;
    return outcome.out;
  }

  std::string Refusal(const std::string &command) {
    const Outcome outcome = scratch_.Run(command);
    EXPECT_EQ(outcome.status, 1) << command;
    return outcome.err;
  }

  // The model with another location for its data, which slashes keep at the same length.
  std::string WithLocation(const std::string &folder, const std::string &name) {
    const std::string old = "external.onnx.data";
    const std::string location =
        folder + std::string(old.size() - folder.size() - name.size(), '/') + name;
    std::string model = scratch_.Read("external.onnx");
    for (size_t at = model.find(old); at != std::string::npos; at = model.find(old)) {
      model.replace(at, old.size(), location);
    }
    return model;
  }

  Scratch scratch_;
};

const char kProduct[] = "f32[1,2]: 17 30\n";

TEST_F(OnnxTest, FlagsFixSizesAndValues) {
  const std::string inspect = "kiln inspect dynamic.onnx --input_value=copies:2 ";
  EXPECT_THAT(Output(inspect + "--dim=length:3"),
              AllOf(HasSubstr("1 mask: f32[1,3], at mask\n\n"), HasSubstr("scores: f32[1,6]")));
  EXPECT_THAT(Output(inspect + "--dim=length:3 --batch_size=5"), HasSubstr("scores: f32[5,6]"));
  EXPECT_THAT(Output(inspect + "--dim=length:3 --dim=batch:4"), HasSubstr("scores: f32[4,6]"));
  EXPECT_THAT(Output(inspect + "--input_shape=tokens:2,7"), HasSubstr("mask: f32[2,7]"));
  const std::string run =
      "kiln run --graph=dynamic.onnx --dim=length:2 --input_value=copies:2 x.npy x.npy ";
  EXPECT_THAT(Output(run), EndsWith(": 2 8 2 8\n"));
  EXPECT_THAT(Output(run + "--input_value=gain:-0.5"), EndsWith(": -0.5 -2 -0.5 -2\n"));
  EXPECT_EQ(Output(run + "--outputs=hidden,mask"),
            "result0 (hidden) f32[1,2]: 1 4\nresult1 (mask) f32[1,2]: 1 2\n");
}

TEST_F(OnnxTest, ErrorsSayWhichFlagToAddOrMend) {
  EXPECT_THAT(Refusal("kiln inspect dynamic.onnx"),
              HasSubstr("--input_shape=tokens:1,N, or with --dim=length:N"));
  for (const auto &[flags, error] : std::initializer_list<std::pair<const char *, const char *>>{
           {"", "--input_value=copies:VALUE"},
           {"--dim=lenght:3", "named dimensions are: 'batch', 'length'"},
           {"--dim=batch", "expected a name and a size"},
           {"--dim=batch:-1", "expected a name and a size"},
           {"--dim=batch:1099511627776", "too large"},
           {"--input_shape=token:1,3", "the inputs are: 'tokens', 'mask', 'copies'"},
           {"--input_shape=tokens:1x3", "expected a name and sizes"},
           {"--input_shape=tokens:3", "is [batch,length], so --input_shape cannot make it [3]"},
           {"--input_shape=tokens:1,4", "--dim makes 'length' 3, but --input_shape makes it 4"},
           {"--input_shape=gain:", "has an initialiser"},
           {"--input_value=copies:1.5", "is int64, so --input_value cannot make it '1.5'"},
           {"--input_value=copies:9223372036854775808", "cannot make it"},
           {"--input_value=gain:1e99", "cannot make it"},
           {"--input_value=mask:1", "is for one number"},
           {"--outputs=hiden", "the nearest is 'hidden'"},
           {"--outputs=masking", "its tensor is 'hidden'"},
           {"--config=x.npy", "takes no --config"},
       }) {
    EXPECT_THAT(Refusal(std::string("kiln inspect dynamic.onnx --dim=length:3 ") + flags),
                HasSubstr(error));
  }
  EXPECT_THAT(Refusal("kiln inspect m.hlo --dim=batch:1"), HasSubstr("are for an ONNX model"));
}

TEST_F(OnnxTest, AnyNameGivesAValidHeader) {
  scratch_.Write("main.c", R"(#include "out.h"
    int main(void) {
      void *names[] = {M_arg_input_1_data, M_arg_onnx_Add_3_data, M_arg_123_data, M_result_out_0_data};
      return !names[0];
    })");
  Output(
      "kiln compile --graph=names.onnx --input_shape=input.1:1,2 --input_shape=onnx::Add_3:1 "
      "--cpp_class=M "
      "&& ln -s $ROOT/runtime kiln && cc -fsyntax-only -Wall -Werror -I. main.c "
      "&& c++ -fsyntax-only -Wall -Werror -I. -Ikiln/compat -xc++ out.h");
}

TEST_F(OnnxTest, ASequenceIsATensorForEachElement) {
  EXPECT_THAT(Refusal("kiln inspect containers.onnx"), HasSubstr("once for each element"));
  const Outcome outcome =
      scratch_.Run("kiln inspect containers.onnx --input_shape=parts:3 --input_shape=parts:4");
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("1 parts_1: f32[4]"), HasSubstr("2 extra: f32[1]"),
                                 HasSubstr("3 nibbles: s8[2]"), HasSubstr("2 more_2: f32[1]"),
                                 HasSubstr("3 widened: f32[2]")));
  EXPECT_THAT(outcome.err, HasSubstr("output 'nothing' is always empty"));
  const std::string without_parts = "kiln inspect containers.onnx --input_value=parts:none";
  EXPECT_THAT(Output(without_parts), AllOf(HasSubstr("0 extra: "), HasSubstr("0 more_0: f32[1]")));
  EXPECT_THAT(Refusal(without_parts + " --input_value=extra:none"), HasSubstr("optional is empty"));
}

TEST_F(OnnxTest, InspectSaysWhatStaysInIntegers) {
  EXPECT_THAT(Output("kiln inspect quantised.onnx"),
              AllOf(HasSubstr("pixels: u8[2,1], scale 0.5, zero point 3"),
                    HasSubstr("scores: s8[1,2], scale 0.25, zero point -100"),
                    HasSubstr("in integers: 1 of 2\n  layers that compute in floats: 2\n"
                              "    squash (Tanh): it has no integer form on this kind of CPU\n"
                              "    second (MatMul): its weights are not quantised\n")));
  EXPECT_THAT(Output("kiln inspect external.onnx"), Not(HasSubstr("Quantisation")));
  EXPECT_THAT(Output("kiln compile --graph=quantised.onnx --cpp_class=M && cat out.h"),
              HasSubstr("#define M_result_scores_zero_point (-100)"));
}

TEST_F(OnnxTest, ProfileRowsNameTheModule) {
  EXPECT_THAT(Output("kiln profile --graph=external.onnx"), HasSubstr("head.fc/node_linear"));
}

TEST_F(OnnxTest, ExternalDataIsFoundBesideTheModelOrItsLink) {
  EXPECT_THAT(Output("kiln run --graph=external.onnx x.npy"), EndsWith(kProduct));
  Output("mkdir in && cp external.onnx.data in/w");
  scratch_.Write("below.onnx", WithLocation("in", "w"));
  EXPECT_THAT(Output("kiln run --graph=below.onnx x.npy"), EndsWith(kProduct));
  Output(
      "mkdir blobs snapshot && mv external.onnx blobs/1 && mv external.onnx.data blobs/2 && "
      "ln -s ../blobs/1 snapshot/m.onnx && ln -s ../blobs/2 snapshot/external.onnx.data");
  EXPECT_THAT(Output("kiln run --graph=snapshot/m.onnx x.npy"), EndsWith(kProduct));
  Output("mkdir -p store/ab && mv blobs/2 store/ab && ln -s ../store/ab/2 blobs/2");
  EXPECT_THAT(Refusal("kiln inspect snapshot/m.onnx"), HasSubstr("outside the model's folder"));
  Output("touch store/.huggingface-shared-blobs");
  EXPECT_THAT(Output("kiln run --graph=snapshot/m.onnx x.npy"), EndsWith(kProduct));
}

TEST_F(OnnxTest, ExternalDataMayLiePastFourGigabytes) {
  Output("dd if=external.onnx.data of=far.onnx.data bs=1 seek=5000000001");
  EXPECT_THAT(Output("kiln run --graph=far.onnx x.npy"), EndsWith(kProduct));
}

TEST_F(OnnxTest, ExternalDataOutsideTheFolderIsRefused) {
  Output(
      "mkdir m m2 && cp external.onnx m && cp external.onnx.data w && cp w m2 && ln -s ../m2 m/up");
  for (const char *folder : {"..", "/", "up", "up/.."}) {
    scratch_.Write("m/m.onnx", WithLocation(folder, "w"));
    EXPECT_THAT(Refusal("kiln inspect m/m.onnx"), HasSubstr("outside the model's folder"))
        << folder;
  }
  EXPECT_THAT(Refusal("ln -s ../w m/external.onnx.data && kiln inspect m/external.onnx"),
              HasSubstr("is a link to a file outside"));
}

TEST_F(OnnxTest, MissingOrDamagedExternalDataIsNamed) {
  const std::string inspect = " && kiln inspect external.onnx";
  EXPECT_THAT(Refusal("truncate -s 20 external.onnx.data" + inspect),
              AllOf(HasSubstr("initialiser 'bias'"), HasSubstr("truncated")));
  scratch_.Write("external.onnx.data",
                 "version https://git-lfs.github.com/spec/v1\noid sha256:0\n");
  EXPECT_THAT(Refusal("true" + inspect), HasSubstr("git lfs pull"));
  EXPECT_THAT(Refusal("rm external.onnx.data" + inspect),
              HasSubstr("external.onnx.data: No such file"));
  EXPECT_THAT(Refusal("mkfifo external.onnx.data" + inspect), HasSubstr("not a regular file"));
}

TEST_F(OnnxTest, OtherFilesAreRecognised) {
  using std::string_literals::operator""s;
  const std::string whole = scratch_.Read("dynamic.onnx");
  const std::string checkpoint = "PK\3\4"s + std::string(26, '\0') + "model/data.pkl";
  for (const auto &[contents, error] : std::initializer_list<std::pair<std::string, const char *>>{
           {"", "it is empty"},
           {whole.substr(0, 100), "may be truncated. Download or export it again"},
           {whole.substr(0, whole.size() - 6), "truncated"},
           {"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
           {checkpoint, "torch.onnx.export"},
           {"\x80\x02\x8a\x0a\x6c\xfc", "torch.onnx.export"},
           {"\x40\0\0\0\0\0\0\0{\"weight\":"s, "safetensors"},
           {"\x14\0\0\0ORTM"s, ".ort"},
           {"<!DOCTYPE html>", "web page"},
           {"ir_version: 10", "onnx.save"},
       }) {
    scratch_.Write("bad.onnx", contents);
    EXPECT_THAT(Refusal("kiln inspect bad.onnx"), AllOf(HasSubstr("bad.onnx: "), HasSubstr(error)));
  }
  scratch_.Write("model.pt", checkpoint);
  EXPECT_THAT(Refusal("kiln compile --cpp_class=M --graph=model.pt"),
              HasSubstr("torch.onnx.export"));
}

TEST_F(OnnxTest, OpsAreListedByFormat) {
  EXPECT_THAT(Output("kiln ops"), AllOf(HasSubstr("\nConv\n"), HasSubstr("\nConv2D\n")));
  EXPECT_THAT(Output("kiln ops --format=onnx"),
              AllOf(HasSubstr("\ncom.microsoft.Gelu\n"), Not(HasSubstr("\nConv2D\n"))));
  EXPECT_THAT(Refusal("kiln ops --format=torch"), HasSubstr("onnx, tensorflow"));
}

}  // namespace
