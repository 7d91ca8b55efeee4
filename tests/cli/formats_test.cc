// A model's format is told by its contents, whatever its name says.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <vector>

#include "tests/cli/npy_file.h"
#include "tests/cli/scratch.h"

namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::HasSubstr;

const std::vector<std::string> kNames = {"m",        "m.pb",   "m.pbtxt", "m.onnx", "m.tflite",
                                         "m.mlirbc", "m.mlir", "m.jax",   "m.hlo",  "m.keras"};

class FormatsTest : public testing::Test {
 protected:
  FormatsTest() {
    Output(
        "cp $ROOT/examples/digits/digits.* $ROOT/tests/onnx/models/quantised.onnx "
        "$ROOT/tests/tflite/models/model.tflite $ROOT/tests/stablehlo/data/layer_oldest.jax "
        "$ROOT/tests/stablehlo/data/classic.exported.mlirbc .");
    scratch_.Write("f.hlo",
                   "// A note.\nHloModule f\nENTRY e {\n x = f32[1,2] parameter(0)\n"
                   " ROOT y = f32[1,2] negate(x)\n}\n");
    scratch_.Write("f.mlir",
                   "\xef\xbb\xbf#loc = loc(unknown)\r\nfunc.func @main(%x: tensor<2xf32>) -> "
                   "tensor<2xf32> {\r\n return %x : tensor<2xf32>\r\n}\r\n");
    scratch_.Write("g.pbtxt",
                   "# A note.\nnode { name: 'x' op: 'Const' attr { key: 'value' value { tensor { "
                   "dtype: DT_FLOAT float_val: 3 } } } }\nnode { name: 'y' op: 'Neg' input: 'x' }");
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

  Scratch scratch_;
};

// Each format takes every third name in turn.
TEST_F(FormatsTest, AModelIsTheSameUnderAnyName) {
  size_t first = 0;
  for (const char *file : {"digits.pb", "g.pbtxt", "quantised.onnx", "model.tflite", "f.hlo",
                           "f.mlir", "layer_oldest.jax", "classic.exported.mlirbc"}) {
    const std::string expected = Output("kiln inspect "s + file);
    for (size_t i = first++ % 3; i < kNames.size(); i += 3) {
      scratch_.Write(kNames[i], scratch_.Read(file));
      EXPECT_EQ(Output("kiln inspect " + kNames[i]), expected) << file << " as " << kNames[i];
    }
  }
}

TEST_F(FormatsTest, EveryCommandGoesByTheContents) {
  scratch_.Write("m.onnx", scratch_.Read("f.hlo"));
  scratch_.Write("x.npy", Npy("(1, 2)", {1, 2}));
  EXPECT_EQ(Output("kiln run --graph=m.onnx x.npy"), "result0 (y) f32[1,2]: -1 -2\n");
  EXPECT_EQ(Output("kiln run --function=f:m.onnx x.npy"), "result0 (y) f32[1,2]: -1 -2\n");
  EXPECT_THAT(Refusal("tfcompile --graph=m.onnx --cpp_class=M --batch_sizes=1,2"),
              HasSubstr("its shapes are fixed"));

  scratch_.Write("m.hlo", scratch_.Read("model.tflite"));
  Output("kiln compile --graph=m.hlo --cpp_class=M --batch_sizes=1,2");

  scratch_.Write("g.tflite", scratch_.Read("g.pbtxt"));
  scratch_.Write("config.pb", "fetch { id { node_name: 'y' } }");
  EXPECT_EQ(Output("kiln run --graph=g.tflite --config=config.pb"), "result0 (y) f32[]: -3\n");
}

TEST_F(FormatsTest, TheNamesInAGraphAreNoSignatures) {
  scratch_.Write("m.bin", "\x0a\x13\x0a\x04TFL3\x12\x0bPlaceholder");
  EXPECT_THAT(Refusal("kiln run --graph=m.bin"), HasSubstr("needs --config"));
  // Its lengths are a space and a line feed, so its first word is "module".
  scratch_.Write("m.bin", "\x0a\x20\x0a\x0amodule/abc\x12\x12PlaceholderV2xxxxx");
  EXPECT_THAT(Refusal("kiln run --graph=m.bin"), HasSubstr("needs --config"));
}

TEST_F(FormatsTest, APipeIsReadOnceAndGoesByItsName) {
  EXPECT_THAT(Output("cat g.pbtxt | kiln inspect /dev/stdin"), HasSubstr("f32[]"));
  EXPECT_THAT(Refusal("cat quantised.onnx | kiln inspect /dev/stdin"), HasSubstr("an ONNX model"));
}

TEST_F(FormatsTest, WhatIsNoModelIsNamedUnderAnyName) {
  for (const auto &[contents, kind] : {
           std::pair("<!DOCTYPE html>\n"s, "web page"),
           {"feed { id { node_name: 'x' } }", "it is a config"},
           {"GGUF\3\0\0\0"s, "GGUF"},
           {"\x80\2\0\0\0\0\0\0{\"w\":"s, "safetensors"},
           {Npy("(1,)", {1}), "numpy.save "},
           {Output("cat $ROOT/tests/cli/calibration/named.npz"), "numpy.savez"},
       }) {
    for (const std::string &name : kNames) {
      scratch_.Write(name, contents);
      EXPECT_THAT(Refusal("kiln compile --cpp_class=M --graph=" + name),
                  AllOf(HasSubstr(name + ": "), HasSubstr(kind)));
    }
  }
}

TEST_F(FormatsTest, AModelUnderTheWrongFlagIsNamed) {
  for (const std::string command :
       {"kiln run --saved_model=quantised.onnx", "kiln run --graph=g.pbtxt --config=quantised.onnx",
        "kiln run --graph=f.hlo --weights=quantised.onnx", "kiln run --graph=f.hlo quantised.onnx",
        ("kiln freeze --graph=quantised.onnx --config=digits.config.pbtxt --checkpoint_path=c "
         "--out_graph=o")}) {
    EXPECT_THAT(Refusal(command), HasSubstr("it is an ONNX model")) << command;
  }
  EXPECT_THAT(Refusal("kiln run --graph=."), HasSubstr("--saved_model"));
}

TEST_F(FormatsTest, AnEmptyFileIsNamed) {
  EXPECT_THAT(Refusal("touch m.bin && kiln inspect m.bin"), HasSubstr("m.bin: it is empty"));
}

TEST_F(FormatsTest, HloMayStartWithAComputationThatIsNamedLikeAnotherFormatsField) {
  for (const std::string start : {"node {", "module {", "feed (x: f32[]) -> f32[] {"}) {
    scratch_.Write("m.hlo", start + "\n x = f32[] parameter(0)\n ROOT y = f32[] negate(x)\n}\n" +
                                "ENTRY e {\n ROOT c = f32[] constant(42)\n}\n");
    EXPECT_THAT(Output("kiln run --graph=m.hlo"), HasSubstr(": 42"));
  }
}

}  // namespace
