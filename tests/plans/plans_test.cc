// The plans of the benchmark's models, on three described CPUs and on a GPU. A lost optimisation
// shows here as a changed line, with no timing. After a deliberate change, this rewrites the golden
// files:
//
//     tools/bazel run //tests/plans:plans_test
#include <gtest/gtest.h>

#include <fstream>
#include <map>
#include <random>
#include <sstream>

extern "C" {
#include "compiler/codegen/cuda/ptx.h"
#include "compiler/codegen/cuda/thunk_table.h"
#include "compiler/import/stablehlo/import.h"
#include "compiler/import/tensorflow/import.h"
#include "compiler/passes/pipeline.h"
#include "compiler/plan/printer.h"
#include "compiler/plan/schedule.h"
#include "compiler/support/proto.h"
}

namespace {

const std::pair<const char *, Cpu> kCpus[] = {
    {"AVX-512", {64, 32, true, true, 48 << 10, 12, 1 << 20}},
    {"AVX2", {32, 16, true, true, 32 << 10, 8, 512 << 10}},
    {"NEON", {16, 32, true, true, 64 << 10, 4, 512 << 10, true}},
};

// They are positive, since some are variances, and differ, so that none are merged.
void InventWeights(Kiln__GraphDef *graph) {
  std::minstd_rand random(graph->n_node);
  for (size_t i = 0; i < graph->n_node; ++i) {
    const Kiln__NodeDef *node = graph->node[i];
    for (size_t k = 0; k < node->n_attr && node->op == std::string("Const"); ++k) {
      if (node->attr[k]->key != std::string("value")) continue;
      Kiln__TensorProto *tensor = node->attr[k]->value->tensor;
      if (tensor->dtype != KILN__DATA_TYPE__DT_FLOAT ||
          tensor->n_float_val + tensor->tensor_content.len > 0)
        continue;
      size_t count = 1;
      for (size_t d = 0; d < tensor->tensor_shape->n_dim; ++d)
        count *= tensor->tensor_shape->dim[d]->size;
      auto *values = static_cast<float *>(malloc(count * sizeof(float)));
      // A prime period is much faster than drawing millions.
      for (size_t n = 0; n < count; ++n) {
        values[n] = n < 1009 ? 0.5F + static_cast<float>(random() % 4096) / 4096 : values[n - 1009];
      }
      tensor->tensor_content = {count * sizeof(float), reinterpret_cast<uint8_t *>(values)};
    }
  }
}

// Repeated layers have equal lines. Each stands once, where it first occurs, with its count.
std::string WithoutRepeats(const char *text) {
  std::istringstream in(text);
  std::vector<std::string> lines;
  std::map<std::string, int> counts;
  for (std::string line; std::getline(in, line);) {
    if (counts[line]++ == 0) lines.push_back(line);
  }
  std::string result;
  for (const std::string &line : lines) {
    result += line + (counts[line] > 1 ? " (" + std::to_string(counts[line]) + " times)\n" : "\n");
  }
  return result;
}

std::string Read(const std::string &path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

class Planning : public testing::Test {
 protected:
  ~Planning() override { arena_destroy(arena_); }

  bool Prepare(const char *model, const Device &device) {
    if (!Import(std::string("tests/plans/graphs/") + model) ||
        !run_passes(function_.module, &device, nullptr, nullptr, &diagnostics_))
      return false;
    function_.symbol = model;
    schedule_module(function_.module, device.pointer_bytes);
    HloFunction *function = &function_;
    const char *fault = hlo_program_link(arena_, &function, 1, &program_);
    return fault == nullptr || report_error(&diagnostics_, "%s", fault);
  }

  std::string Print(const Plan *plan) {
    Text text = {arena_};
    plan_print(&text, plan);
    return WithoutRepeats(text_string(&text));
  }

  static void ExpectGolden(const std::string &name, const std::string &plans) {
    const std::string golden = "tests/plans/golden/" + name + ".txt";
    if (const char *checkout = getenv("BUILD_WORKSPACE_DIRECTORY")) {
      ASSERT_TRUE(std::ofstream(checkout + ("/" + golden)) << plans);
      GTEST_SKIP() << "wrote " << golden;
    }
    EXPECT_EQ(Read(golden), plans);
  }

  Arena *arena_ = arena_create();
  Diagnostics diagnostics_ = {arena_, {}, {}};
  HloProgram program_ = {};

 private:
  bool Import(const std::string &stem) {
    if (const std::string text = Read(stem + ".mlir"); !text.empty()) {
      StringVector unsupported = {};
      return stablehlo_import(arena_, "f.mlir", arena_printf(arena_, "%s", text.c_str()), nullptr,
                              &function_, &unsupported, &diagnostics_);
    }
    const std::string path = stem + ".pb";
    TfInterface interface = {};
    Kiln__GraphDef *graph = tf_read_graph(path.c_str(), &diagnostics_);
    if (graph == nullptr) return false;
    InventWeights(graph);
    const bool ok = tf_read_config(arena_, arena_printf(arena_, "%s.config.pbtxt", stem.c_str()),
                                   &interface, &diagnostics_) &&
                    tf_import_graph(arena_, path.c_str(), graph, &interface, &function_, nullptr,
                                    &diagnostics_);
    proto_free(graph);
    return ok;
  }

  HloFunction function_ = {};
};

class PlansTest : public Planning, public testing::WithParamInterface<const char *> {};

TEST_P(PlansTest, AreTheGoldenOnes) {
  ASSERT_TRUE(Prepare(GetParam(), TYPICAL_CPU)) << diagnostics_.errors.at[0];
  std::string plans;
  for (const auto &[name, cpu] : kCpus) {
    Device device = TYPICAL_CPU;
    device.cpu = cpu;
    const KernelOptions options = {&device};
    plans += std::string(plans.empty() ? "" : "\n") + "# " + name + "\n" +
             Print(plan_program(&program_, &options, arena_));
  }
  ExpectGolden(GetParam(), plans);
}

INSTANTIATE_TEST_SUITE_P(Benchmarks, PlansTest,
                         testing::Values("policy", "mlp", "lstm", "mobilenet_v2", "resnet50",
                                         "encoder", "product_512", "decode", "prefill"),
                         [](const auto &model) { return std::string(model.param); });

// Kernels, library calls, copies and memsets, in each trip of a counted loop.
int64_t Launches(const KilnThunk *thunks, int index) {
  const KilnThunk &thunk = thunks[index];
  if (thunk.end == index + 1) return thunk.kind != KILN_THUNK_SEQUENTIAL;
  int64_t count = 0;
  for (int child = index + 1; child < thunk.end; child = thunks[child].end)
    count += Launches(thunks, child);
  return thunk.kind == KILN_THUNK_FOR ? count * thunk.as.trips : count;
}

// Rewriting the golden files does not raise a budget.
const std::map<std::string, int64_t> kMostLaunches = {
    {"mobilenet_v2", 60}, {"softmax", 1}, {"layer_norm", 1}, {"attention", 1}, {"top_5", 2}};

class GpuPlansTest : public Planning, public testing::WithParamInterface<const char *> {};

TEST_P(GpuPlansTest, AreTheGoldenOnes) {
  const Target *host = target_create(arena_, "", "", "", &diagnostics_);
  const Target *gpu = ptx_target_create(host, "sm_80", arena_, &diagnostics_);
  ASSERT_TRUE(gpu && Prepare(GetParam(), gpu->device)) << diagnostics_.errors.at[0];
  const KernelOptions options = {&gpu->device};
  const Plan *plan = plan_program(&program_, &options, arena_);
  const MemoryMap map = memory_map_create(plan, arena_);
  LLVMModuleRef kernels = target_create_module(gpu, "kernels");
  ThunkTable table = {};
  const bool ok = thunk_table_create(plan, &map, nullptr, kernels, arena_, &table, &diagnostics_);
  LLVMDisposeModule(kernels);
  ASSERT_TRUE(ok) << diagnostics_.errors.at[0];
  const int64_t launches = Launches(table.thunks.at, 0);
  if (const auto budget = kMostLaunches.find(GetParam()); budget != kMostLaunches.end()) {
    EXPECT_LE(launches, budget->second);
  }
  ExpectGolden(std::string("cuda/") + GetParam(),
               "launches: " + std::to_string(launches) + "\n" + Print(plan));
}

INSTANTIATE_TEST_SUITE_P(Programs, GpuPlansTest,
                         testing::Values("mobilenet_v2", "resnet50", "encoder", "lstm", "softmax",
                                         "layer_norm", "attention", "top_5", "elementwise",
                                         "byte_scatter", "f16_dot", "bf16_dot"),
                         [](const auto &model) { return std::string(model.param); });

}  // namespace
