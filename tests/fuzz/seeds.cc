#include "tests/fuzz/seeds.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <set>

#include "tests/cli/safetensors_file.h"
#include "tests/fuzz/targets.h"
#include "tests/ops/fixture.h"

extern "C" {
#include "compiler/hlo/printer.h"
#include "compiler/import/numpy/npy.h"
#include "compiler/import/tensorflow/import.h"
#include "compiler/support/proto.h"
}

namespace {

const std::string kCheckpoints = "tests/saved_model/data/checkpoints/";

std::string Read(const std::string &path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::vector<std::string> FilesEndingIn(const std::string &extension) {
  std::set<std::string> contents;
  for (const auto &entry : std::filesystem::recursive_directory_iterator("tests")) {
    if (entry.path().extension() == extension) contents.insert(Read(entry.path()));
  }
  return {contents.begin(), contents.end()};
}

// Empty if the case is one that is refused.
std::string AsHlo(const OpCase &op_case) {
  const std::string stem =
      std::filesystem::temp_directory_path() / ("kiln-seed-" + std::to_string(getpid()));
  const std::string graph = stem + ".pb", config = stem + ".config.pb";
  std::ofstream(graph, std::ios::binary) << op_case.graph;
  std::ofstream(config, std::ios::binary) << op_case.config;
  Arena *arena = arena_create();
  Diagnostics diagnostics = {arena, {}, {}};
  HloFunction imported = {};
  Text text = {arena};
  ModelOptions model = {};
  model.graph = graph.c_str();
  model.config = config.c_str();
  if (model_import(arena, &model, &imported, nullptr, &diagnostics)) {
    HloPrintOptions options = {};
    options.large_constants = true;
    hlo_print_module(&text, imported.module, options);
  }
  std::string result = text_string(&text);
  arena_destroy(arena);
  std::filesystem::remove(graph);
  std::filesystem::remove(config);
  return result;
}

}  // namespace

std::vector<std::string> TextProtoSeeds() { return FilesEndingIn(".pbtxt"); }
std::vector<std::string> BinaryProtoSeeds() { return FilesEndingIn(".pb"); }
std::vector<std::string> StableHloSeeds() { return FilesEndingIn(".mlir"); }
std::vector<std::string> BytecodeSeeds() { return FilesEndingIn(".mlirbc"); }
std::vector<std::string> JaxExportSeeds() { return FilesEndingIn(".jax"); }
std::vector<std::string> ProfileSeeds() { return FilesEndingIn(".profile"); }

std::vector<std::string> CheckpointSeeds() {
  return {
      JoinFiles(Read(kCheckpoints + "v1"), ""),
      JoinFiles(Read(kCheckpoints + "v2.index"), Read(kCheckpoints + "v2.data-00000-of-00001"))};
}

const std::vector<std::string> &CheckpointKeys() {
  static const std::vector<std::string> keys = [] {
    Arena *arena = arena_create();
    Diagnostics diagnostics = {arena, {}, {}};
    Kiln__GraphDef *graph = tf_read_graph((kCheckpoints + "graph.pb").c_str(), &diagnostics);
    std::set<std::string> names;
    for (size_t i = 0; i < graph->n_node; ++i) {
      const std::string name = graph->node[i]->name;
      names.insert(name.substr(0, name.find('/')));
    }
    proto_free(graph);
    arena_destroy(arena);
    return std::vector<std::string>(names.begin(), names.end());
  }();
  return keys;
}

std::vector<std::string> HloSeeds() {
  std::vector<std::string> seeds = FilesEndingIn(".hlo");
  for (const OpCase &op_case : ReadOpCases("tests/ops/data")) {
    const std::string text = AsHlo(op_case);
    if (!text.empty() && text.size() < 2500) seeds.push_back(text);
  }
  return seeds;
}

std::vector<std::string> OnnxSeeds() {
  std::vector<std::string> seeds = {Read("tests/onnx/models/external.onnx")};
  for (const OpCase &op_case : ReadOpCases("tests/onnx/data")) {
    if (op_case.error.empty()) seeds.push_back(op_case.graph);
  }
  return seeds;
}

std::vector<std::string> TfliteSeeds() {
  std::vector<std::string> seeds = {Read("tests/tflite/models/model.tflite")};
  for (const OpCase &op_case : ReadOpCases("tests/tflite/data")) {
    if (op_case.error.empty()) seeds.push_back(op_case.graph);
  }
  return seeds;
}

std::vector<std::string> NpySeeds() {
  std::vector<std::string> seeds;
  Arena *arena = arena_create();
  for (int type = 0; type < HLO_TUPLE; ++type) {
    const HloShape shape = hlo_array_shape(static_cast<HloType>(type), dims_range(1, 1 + type % 4));
    const Bytes file = npy_format(arena, &shape, arena_alloc(arena, hlo_array_bytes(&shape)));
    std::string &seed = seeds.emplace_back(file.data, file.size);
    if (type % 3 == 0) seed.replace(seed.find("False"), 5, "True ");
  }
  arena_destroy(arena);
  return seeds;
}

std::vector<std::string> WeightSeeds() {
  return {Read("tests/cli/weights/zip64.npz"), Read("tests/cli/weights/zip64_compressed.npz"),
          Safetensors({LayerKernel(), LayerBias()}),
          Safetensors({{"dense/kernel", "BF16", "2,2", "12345678"},
                       {"flag", "BOOL", "", "\1"},
                       LayerBias("params.dense.bias")})};
}

std::vector<std::string> TensorFlowSeeds() {
  std::vector<std::string> seeds = {
      JoinFiles("", Read("tests/saved_model/data/keras/saved_model.pb"))};
  for (const OpCase &op_case : ReadOpCases("tests/ops/data")) {
    if (op_case.error.empty()) seeds.push_back(JoinFiles(op_case.config, op_case.graph));
  }
  return seeds;
}
