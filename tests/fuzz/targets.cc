#include "tests/fuzz/targets.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "tests/cli/safetensors_file.h"
#include "tests/fuzz/mutate_proto.h"
#include "tests/fuzz/seeds.h"

extern "C" {
#include "compiler/hlo/verifier.h"
#include "compiler/import/checkpoint/checkpoint.h"
#include "compiler/import/numpy/npy.h"
#include "compiler/model.h"
#include "compiler/passes/pipeline.h"
#include "compiler/plan/plan.h"
#include "compiler/plan/schedule.h"
#include "compiler/profile/formats.h"
#include "compiler/profile/saved.h"
#include "compiler/profile/summary.h"
#include "compiler/support/proto.h"
#include "proto/onnx.pb-c.h"
#include "proto/saved_model.pb-c.h"
#include "proto/tf2xla.pb-c.h"
}

namespace {

// The arena and the files of one input.
class Attempt {
 public:
  Attempt() = default;
  Attempt(const Attempt &) = delete;
  ~Attempt() {
    std::filesystem::remove_all(folder);
    arena_destroy(arena);
  }

  const char *Write(const std::string &name, const std::string &contents) const {
    std::filesystem::create_directories(folder);
    const std::string path = folder + "/" + name;
    std::ofstream(path, std::ios::binary) << contents;
    return arena_strdup(arena, path.c_str());
  }

  bool Verdict(bool accepted) const {
    const char *fault =
        accepted == (diagnostics.errors.count > 0) ? "no message, or one too many" : nullptr;
    for (int i = 0; i < diagnostics.errors.count; ++i) {
      if (strstr(diagnostics.errors.at[i], "internal error") != nullptr)
        fault = diagnostics.errors.at[i];
    }
    if (fault == nullptr) return accepted;
    fprintf(stderr, "%s\n", fault);
    abort();
  }

  const std::string folder =
      std::filesystem::temp_directory_path() / ("kiln-fuzz-" + std::to_string(getpid()));
  Arena *const arena = arena_create();
  Diagnostics diagnostics = {arena, {}, {}};
};

// All of the compiler that comes before LLVM.
bool Compile(Attempt *attempt, const ModelOptions &options) {
  const KernelOptions kernels = {&TYPICAL_CPU};
  HloFunction imported = {};
  if (!model_import(attempt->arena, &options, &imported, nullptr, &attempt->diagnostics) ||
      !run_passes(imported.module, &TYPICAL_CPU, nullptr, nullptr, &attempt->diagnostics)) {
    return attempt->Verdict(false);
  }
  schedule_module(imported.module, TYPICAL_CPU.pointer_bytes);
  HloFunction *const functions[] = {&imported};
  HloProgram program;
  hlo_program_link(attempt->arena, functions, 1, &program);
  plan_program(&program, &kernels, attempt->arena);
  return attempt->Verdict(true);
}

template <auto kParse>
bool ParseProto(const std::string &input) {
  Attempt attempt;
  // On the heap and no longer than it must be, so that a read past its end is seen.
  const std::vector<char> exact(input.begin(), input.end());
  bool accepted = false;
  for (const auto *descriptor :
       {&kiln__graph_def__descriptor, &kiln__config__descriptor, &kiln__saved_model__descriptor}) {
    attempt.diagnostics.errors.count = 0;
    void *message = kParse(descriptor, "input", {exact.data(), exact.size()}, &attempt.diagnostics);
    accepted |= attempt.Verdict(message != nullptr);
    proto_free(message);
  }
  return accepted;
}

bool ReadCheckpoint(const std::string &input) {
  Attempt attempt;
  const auto [table, data] = SplitFiles(input);
  attempt.Write(data.empty() ? "weights" : "weights.index", table);
  attempt.Write("weights.data-00000-of-00001", data);
  const Checkpoint *checkpoint =
      checkpoint_open(attempt.arena, (attempt.folder + "/weights").c_str(), &attempt.diagnostics);
  if (!attempt.Verdict(checkpoint != nullptr)) return false;
  for (const std::string &key : CheckpointKeys()) {
    if (!checkpoint_has(checkpoint, key.c_str())) continue;
    attempt.diagnostics.errors.count = 0;
    HloLiteral *tensor = checkpoint_read(checkpoint, key.c_str(), "");
    attempt.Verdict(tensor != nullptr);
    hlo_literal_release(tensor);
  }
  return true;
}

bool CompileHlo(const std::string &input) {
  Attempt attempt;
  return Compile(&attempt, {attempt.Write("model.hlo", input)});
}

bool CompileStableHlo(const std::string &input) {
  Attempt attempt;
  return Compile(&attempt, {attempt.Write("model.mlir", input)});
}

bool CompileBytecode(const std::string &input) {
  Attempt attempt;
  return Compile(&attempt, {attempt.Write("model.mlirbc", input)});
}

bool CompileJaxExport(const std::string &input) {
  Attempt attempt;
  return Compile(&attempt, {attempt.Write("model.jax", input)});
}

bool CompileOnnx(const std::string &input) {
  Attempt attempt;
  attempt.Write("external.onnx.data", std::string(24, 'x'));
  return Compile(&attempt, {attempt.Write("model.onnx", input)});
}

bool CompileTflite(const std::string &input) {
  Attempt attempt;
  return Compile(&attempt, {attempt.Write("model.tflite", input)});
}

// The input is a file in either format.
bool BindWeights(const std::string &input) {
  Attempt attempt;
  ModelOptions options = {attempt.Write("model.mlir", kLayerModel)};
  const char *path = attempt.Write(input.rfind("PK", 0) == 0 ? "w.npz" : "w.safetensors", input);
  options.weights = {&path, 1, 1};
  return Compile(&attempt, options);
}

bool ParseNpy(const std::string &input) {
  Attempt attempt;
  return attempt.Verdict(npy_parse(attempt.arena, "input", {input.c_str(), input.size()},
                                   &attempt.diagnostics) != nullptr);
}

bool SummariseProfile(json_t *document, Attempt &attempt) {
  profile_html(document, "saved", attempt.arena);
  ProfileKernels before, after;
  Text text = {attempt.arena, nullptr, 0, 0};
  if (!profile_kernels_read(document, "saved", &before, &attempt.diagnostics)) return false;
  profile_kernels_read(document, "saved", &after, &attempt.diagnostics);
  profile_summarise(&before, {BY_KERNEL, 5, 120}, &text, &attempt.diagnostics);
  profile_compare(&before, &after, {BY_LAYER, 5, 40}, &text, &attempt.diagnostics);
  profile_kernels_read(document, "saved", &after, &attempt.diagnostics);
  profile_summarise(&after, {BY_LINE, 5, 40}, &text, &attempt.diagnostics);
  return true;
}

bool FormatProfile(const std::string &input) {
  Attempt attempt;
  KilnProfile profile;
  json_t *document = nullptr;
  if (!attempt.Verdict(profile_read_saved(attempt.Write("saved", input), &profile, &document,
                                          &attempt.diagnostics)))
    return false;
  if (document != nullptr) return SummariseProfile(document, attempt);
  free(kiln_profile_text(&profile));
  KilnProfileTables tables;
  const bool accepted = kiln_profile_tables_read(&profile, &tables);
  if (accepted) {
    SummariseProfile(profile_document(&tables, {}, attempt.arena), attempt);
    profile_trace(&tables, attempt.arena);
  }
  kiln_profile_tables_free(&tables);
  return accepted;
}

bool IsText(const std::string &config) { return config[0] == 'f' || config[0] == '#'; }

// A config and its graph, or else a SavedModel that has the Keras fixture's variables.
bool CompileTensorFlow(const std::string &input) {
  Attempt attempt;
  const auto [config, graph] = SplitFiles(input);
  const char *config_path = attempt.Write(IsText(config) ? "config.pbtxt" : "config.pb", config);
  if (!config.empty()) return Compile(&attempt, {attempt.Write("graph.pb", graph), config_path});
  attempt.Write("saved_model.pb", graph);
  std::filesystem::copy("tests/saved_model/data/keras/variables", attempt.folder + "/variables");
  ModelOptions options = {};
  options.saved_model.directory = attempt.folder.c_str();
  return Compile(&attempt, options);
}

// Most random bytes only break the syntax. Another number reaches the checks behind it.
std::string MutateNumber(const std::string &input, std::mt19937 *random) {
  const size_t begin = input.find_first_of("0123456789", (*random)() % (input.size() + 1));
  if (begin == std::string::npos) return input;
  const size_t end = std::min(input.size(), input.find_first_not_of("0123456789", begin));
  return input.substr(0, begin) + std::to_string(AwkwardInteger(random)) + input.substr(end);
}

std::string MutateTensorFlow(const std::string &input, std::mt19937 *random) {
  const auto [config, graph] = SplitFiles(input);
  if (config.empty())
    return JoinFiles("", MutateProto(&kiln__saved_model__descriptor, graph, random));
  if ((*random)() % 3 > 0)
    return JoinFiles(config, MutateProto(&kiln__graph_def__descriptor, graph, random));
  return JoinFiles(IsText(config) ? MutateNumber(config, random)
                                  : MutateProto(&kiln__config__descriptor, config, random),
                   graph);
}

std::string MutateOnnx(const std::string &input, std::mt19937 *random) {
  return MutateProto(&onnx__model_proto__descriptor, input, random);
}

// Most of a FlatBuffer is aligned words of 32 bits, and moving any byte would break its offsets.
std::string MutateWord(const std::string &input, std::mt19937 *random) {
  std::string changed = input;
  const auto word = static_cast<int32_t>(AwkwardInteger(random));
  const size_t count = input.size() / sizeof word;
  if (count > 0) memcpy(&changed[(*random)() % count * sizeof word], &word, sizeof word);
  return changed;
}

// Most of MLIR's bytecode is small numbers, each an odd byte, and its sections have fixed sizes.
std::string MutateSmallNumber(const std::string &input, std::mt19937 *random) {
  std::string changed = input;
  if (input.empty()) return changed;
  char &byte = changed[(*random)() % input.size()];
  byte = static_cast<char>((*random)() % 2 == 0 ? (*random)() | 1 : byte + (*random)() % 5 * 2 - 4);
  return changed;
}

}  // namespace

const std::vector<FuzzTarget> &FuzzTargets() {
  static const std::vector<FuzzTarget> targets = {
      {"text_proto", ParseProto<proto_parse_text>, TextProtoSeeds, MutateNumber},
      {"binary_proto", ParseProto<proto_parse_binary>, BinaryProtoSeeds, nullptr},
      {"checkpoint", ReadCheckpoint, CheckpointSeeds, nullptr},
      {"hlo", CompileHlo, HloSeeds, MutateNumber},
      {"stablehlo", CompileStableHlo, StableHloSeeds, MutateNumber},
      {"bytecode", CompileBytecode, BytecodeSeeds, MutateSmallNumber},
      {"jax_export", CompileJaxExport, JaxExportSeeds, MutateWord},
      {"onnx", CompileOnnx, OnnxSeeds, MutateOnnx},
      {"npy", ParseNpy, NpySeeds, nullptr},
      {"profile", FormatProfile, ProfileSeeds, nullptr},
      {"tensorflow", CompileTensorFlow, TensorFlowSeeds, MutateTensorFlow},
      {"tflite", CompileTflite, TfliteSeeds, MutateWord},
      {"weights", BindWeights, WeightSeeds, MutateNumber},
  };
  return targets;
}

std::string JoinFiles(const std::string &first, const std::string &second) {
  const uint16_t size = first.size();
  return std::string(reinterpret_cast<const char *>(&size), sizeof size) + first + second;
}

std::pair<std::string, std::string> SplitFiles(const std::string &input) {
  uint16_t size = 0;
  if (input.size() < sizeof size) return {};
  memcpy(&size, input.data(), sizeof size);
  const std::string first = input.substr(sizeof size, size);
  return {first, input.substr(sizeof size + first.size())};
}
