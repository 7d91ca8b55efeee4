// --weights.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <minizip/zip.h>

#include <map>

#include "tests/cli/npy_file.h"
#include "tests/cli/safetensors_file.h"
#include "tests/cli/scratch.h"

namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

class WeightFilesTest : public testing::Test {
 protected:
  WeightFilesTest() {
    scratch_.Write("layer.mlir", kLayerModel);
    scratch_.Write("x.npy", Npy("(1, 2)", {1, 2}));
  }

  std::string Output(const std::string &command) {
    const Outcome outcome = scratch_.Run(command);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }

  void ExpectLayerRuns(const std::string &flags = "--weights=w.safetensors") {
    EXPECT_THAT(Output("kiln run --graph=layer.mlir x.npy " + flags), EndsWith(": 17 30\n"));
  }

  std::string Refusal(const std::string &flags = "--weights=w.safetensors") {
    const Outcome outcome = scratch_.Run("kiln compile --graph=layer.mlir --cpp_class=M " + flags);
    EXPECT_EQ(outcome.status, 1);
    return outcome.err;
  }

  void Store(const std::vector<StoredTensor> &tensors) {
    scratch_.Write("w.safetensors", Safetensors(tensors));
  }

  void StoreNpz(const std::map<std::string, std::string> &members, int method) {
    const std::string path = Output("printf %s $PWD/w.npz");
    zipFile archive = zipOpen64(path.c_str(), APPEND_STATUS_CREATE);
    for (const auto &[name, contents] : members) {
      zipOpenNewFileInZip64(archive, name.c_str(), nullptr, nullptr, 0, nullptr, 0, nullptr, method,
                            method == 0 ? 0 : Z_BEST_SPEED, 1);
      zipWriteInFileInZip(archive, contents.data(), contents.size());
      zipCloseFileInZip(archive);
    }
    ASSERT_EQ(zipClose(archive, nullptr), ZIP_OK);
  }

  Scratch scratch_;
};

TEST_F(WeightFilesTest, EverySpellingOfANameBinds) {
  for (const char *prefix : {"dense.", "dense/", "params.dense.", "params_dense_"}) {
    Store({LayerKernel(prefix + std::string("kernel")),
           {"unused", "F8_E4M3", "1", "x"},
           LayerBias(prefix + std::string("bias"))});
    ExpectLayerRuns();
  }
}

TEST_F(WeightFilesTest, NarrowFloatsFitWiderArguments) {
  Store({{"dense.kernel", "BF16", "2,2", BytesOf<uint16_t>({0x3f80, 0x4000, 0x4040, 0x4080})},
         {"dense.bias", "F16", "1,2", BytesOf<uint16_t>({0x4900, 0x4d00})}});
  ExpectLayerRuns();
}

TEST_F(WeightFilesTest, HloTextHasItsNamesInMetadata) {
  scratch_.Write("m.hlo", R"(HloModule m
    ENTRY main {
      params__dense____bias__.1 = f32[1,2] parameter(0), metadata={op_name="params[\'dense\'][\'bias\']"}
      x.1 = f32[1,2] parameter(1), metadata={op_name="x"}
      ROOT sum = f32[1,2] add(params__dense____bias__.1, x.1)
    })");
  Store({LayerBias()});
  EXPECT_THAT(Output("kiln run --graph=m.hlo --weights=w.safetensors x.npy"),
              EndsWith(": 11 22\n"));
}

TEST_F(WeightFilesTest, OnnxInputsBindUnlessTheirSizesVary) {
  Store({{"mask", "F32", "1,2", BytesOf<float>({0, 1})}});
  scratch_.Write("mask.npy", Npy("(1, 2)", {0, 1}));
  const std::string model = "--graph=$ROOT/tests/onnx/models/dynamic.onnx --input_value=copies:2 ";
  EXPECT_EQ(Output("kiln run --dim=length:2 --weights=w.safetensors x.npy " + model),
            Output("kiln run --dim=length:2 x.npy mask.npy " + model));
  EXPECT_THAT(Refusal(model + "--dim=length:..2 --weights=w.safetensors"),
              HasSubstr("the argument's size varies"));
}

TEST_F(WeightFilesTest, TheInputsOfSignaturesBind) {
  const std::string saved = "kiln run --saved_model=$ROOT/tests/saved_model/data/keras ";
  Store({{"feed_x", "F32", "1,2", BytesOf<float>({1, 2})}});
  EXPECT_EQ(Output(saved + "--weights=w.safetensors"), Output(saved + "x.npy"));
  const std::string lite = "kiln run --graph=$ROOT/tests/tflite/models/model.tflite ";
  Store({{"image", "I8", "1,2", "\5\7"}});
  scratch_.Write("image.npy", Npy("(1, 2)", {}, "|i1") + "\5\7");
  EXPECT_EQ(Output(lite + "--weights=w.safetensors"), Output(lite + "image.npy"));
}

TEST_F(WeightFilesTest, DonationSurvivesTheRemovalOfEarlierArguments) {
  scratch_.Write("layer.mlir", R"(
    func.func @main(%w: tensor<1x2xf32> loc("w"), %x: tensor<1x2xf32> loc("x"),
        %total: tensor<1x2xf32> {tf.aliasing_output = 1 : i32} loc("total"))
        -> (tensor<1x2xf32>, tensor<1x2xf32>) {
      %0 = stablehlo.multiply %w, %x : tensor<1x2xf32>
      %1 = stablehlo.add %0, %total : tensor<1x2xf32>
      return %w, %1 : tensor<1x2xf32>, tensor<1x2xf32>
    })");
  Store({LayerBias("w")});
  const std::string model = "--graph=layer.mlir --weights=w.safetensors";
  EXPECT_THAT(Output("kiln inspect " + model), HasSubstr("1 total: f32[1,2], at total (donated)"));
  EXPECT_THAT(Output("kiln run x.npy x.npy " + model),
              AllOf(HasSubstr(": 10 20\n"), EndsWith(": 11 42\n")));
  Store({LayerBias("total")});
  EXPECT_THAT(Refusal(), HasSubstr("a run overwrites the argument"));
}

TEST_F(WeightFilesTest, ShardsComeFromTheirIndexOrOneByOne) {
  Output("mkdir shards");
  scratch_.Write("shards/1.safetensors", Safetensors({LayerKernel()}));
  scratch_.Write("shards/2.safetensors", Safetensors({LayerBias()}));
  const auto index = [&](const std::string &shard) {
    scratch_.Write(
        "shards/index.json",
        R"({"weight_map": {"dense.kernel": "1.safetensors", "dense.bias": ")" + shard + R"("}})");
    return "--weights=shards/index.json";
  };
  ExpectLayerRuns(index("2.safetensors"));
  ExpectLayerRuns("--weights=shards/1.safetensors --weights=shards/2.safetensors");
  EXPECT_THAT(Refusal(index("1.safetensors")),
              HasSubstr("lists tensor \"dense.bias\" in 1.safetensors, which lacks it"));
  EXPECT_THAT(Refusal(index("3.safetensors")), HasSubstr("shards/3.safetensors: cannot read"));
  EXPECT_THAT(Refusal(index("../2.safetensors")), HasSubstr("must be a file beside the index"));
  EXPECT_THAT(Refusal("--weights=shards/1.safetensors --weights=shards/1.safetensors"),
              HasSubstr("has the same name as"));
}

TEST_F(WeightFilesTest, NpzArchivesAreMappedOrExpanded) {
  const std::map<std::string, std::string> members = {
      {"a_large_one.npy", Npy("(300000,)", std::vector<float>(300000, 7))},
      {"dense/kernel.npy", Npy("(2, 2)", {1, 3, 2, 4}, "<f4", "True")},
      {"dense/bias.npy", Npy("(1, 2)", {10, 20})}};
  for (const int method : {Z_DEFLATED, 0}) {
    StoreNpz(members, method);
    ExpectLayerRuns("--weights=w.npz");
  }
  Output("cp w.npz w.safetensors");
  ExpectLayerRuns("--weights=w.safetensors");
  Output("printf x | dd of=w.npz bs=1 seek=5000 conv=notrunc");
  EXPECT_THAT(Refusal("--weights=w.npz"), HasSubstr("w.npz: the archive is damaged"));
}

TEST_F(WeightFilesTest, NpzSizesAndOffsetsMayHave64Bits) {
  ExpectLayerRuns("--weights=$ROOT/tests/cli/weights/zip64.npz");
  ExpectLayerRuns("--weights=$ROOT/tests/cli/weights/zip64_compressed.npz");
}

TEST_F(WeightFilesTest, TensorsMayLieBeyond4GiB) {
  scratch_.Write("w.safetensors", SafetensorsHeader(R"({
      "hole": {"dtype": "U8", "shape": [5000000001], "data_offsets": [0, 5000000001]},
      "dense.kernel": {"dtype": "F32", "shape": [2, 2], "data_offsets": [5000000001, 5000000017]},
      "dense.bias": {"dtype": "F32", "shape": [1, 2], "data_offsets": [5000000017, 5000000025]}})"));
  scratch_.Write("data", LayerKernel().data + LayerBias().data);
  Output("truncate --size=+5000000001 w.safetensors && cat data >> w.safetensors");
  ExpectLayerRuns();
}

TEST_F(WeightFilesTest, AMissingOrMisshapenTensorIsNamed) {
  Store({LayerKernel(), LayerBias("dense.biases")});
  EXPECT_THAT(Refusal(), AllOf(HasSubstr("w.safetensors: there is no tensor \"dense.bias\" for "
                                         "argument params['dense']['bias']"),
                               HasSubstr("the nearest is \"dense.biases\""), Not(HasSubstr(" x"))));
  Store({LayerKernel("dense.bias"), {"dense.kernel", "I32", "2,2", LayerKernel().data}});
  EXPECT_THAT(Refusal(),
              AllOf(HasSubstr("tensor \"dense.bias\" cannot be argument params['dense']['bias']: "
                              "the tensor is f32[2,2], and the argument is f32[1,2]"),
                    HasSubstr("the tensor is s32[2,2]")));
  Store({LayerKernel(), {"dense.bias", "F64", "1,2", LayerKernel().data}});
  EXPECT_THAT(Refusal(), HasSubstr("the tensor is f64[1,2]"));
  Store({LayerKernel(), {"dense.bias", "F8_E5M2", "1,2", "xx"}});
  EXPECT_THAT(Refusal(), HasSubstr("\"dense.bias\": kiln has no type for F8_E5M2"));
}

TEST_F(WeightFilesTest, AFileMustBindSomethingAndOnlyOnce) {
  Store({LayerKernel("other")});
  EXPECT_THAT(Refusal(), HasSubstr("none of its tensors, such as \"other\", is named after"));
  Store({});
  EXPECT_THAT(Refusal(), HasSubstr("it holds no tensors"));
  EXPECT_THAT(Refusal("--weights=x.npy"), HasSubstr("--weights takes a .safetensors file"));
  scratch_.Write("layer.mlir", R"(
    func.func @main(%a: tensor<1x2xf32> loc("params['w']"), %b: tensor<1x2xf32> loc("average['w']"))
        -> tensor<1x2xf32> {
      %0 = stablehlo.subtract %a, %b : tensor<1x2xf32>
      return %0 : tensor<1x2xf32>
    })");
  Store({LayerBias("w")});
  EXPECT_THAT(Refusal(), HasSubstr("could be argument params['w'] or average['w']"));
  Store({LayerBias("params.w")});
  EXPECT_THAT(Output("kiln run --graph=layer.mlir --weights=w.safetensors x.npy"),
              EndsWith(": 9 18\n"));
}

TEST_F(WeightFilesTest, DamagedHeadersAreRefused) {
  const auto entry = [](const std::string &shape, const std::string &offsets) {
    return SafetensorsHeader(R"({"w": {"dtype": "F32", "shape": )" + shape +
                             R"(, "data_offsets": )" + offsets + "}}") +
           "12345678";
  };
  const std::string whole = Safetensors({LayerKernel(), LayerBias()});
  for (const auto &[contents, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "not a .safetensors file"},
           {BytesOf<int64_t>({-1}) + "{}", "not a .safetensors file"},
           {whole.substr(0, 20), "truncated"},
           {whole.substr(0, whole.size() - 1), "\"dense.bias\": it ends after the file"},
           {SafetensorsHeader(R"({"w":)" + std::string(100000, '[')), "not a JSON object"},
           {Safetensors({LayerBias(), LayerBias()}), "duplicate"},
           {SafetensorsHeader(R"({"w": 1})"), "no dtype"},
           {entry("[-2]", "[0, 8]"), "its shape is malformed"},
           {entry("[4294967296, 4294967296]", "[0, 0]"), "too large"},
           {entry("[1,1,1,1,1,1,1,1,1,1,1,1,2]", "[0, 8]"), "its shape is malformed"},
           {entry("[2]", "[8, 0]"), "data_offsets are malformed"},
           {entry("[3]", "[0, 8]"), "it has 8 bytes, but f32[3] takes 12"}}) {
    scratch_.Write("w.safetensors", contents);
    EXPECT_THAT(Refusal(), AllOf(HasSubstr("w.safetensors: "), HasSubstr(message)));
  }
}

}  // namespace
