// The plans of the benchmark's models, on three described CPUs. A lost optimisation shows here as
// a changed line, with no timing. After a deliberate change, this rewrites the golden files:
//
//     tools/bazel run //tests/plans:plans_test
#include <gtest/gtest.h>

#include <fstream>
#include <map>
#include <random>
#include <sstream>

extern "C" {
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

class PlansTest : public testing::TestWithParam<const char *> {
 protected:
  ~PlansTest() override { arena_destroy(arena_); }

  bool Import(const std::string &stem, HloFunction *function) {
    const std::string path = stem + ".pb";
    TfInterface interface = {};
    Kiln__GraphDef *graph = tf_read_graph(path.c_str(), &diagnostics_);
    if (graph == nullptr) return false;
    InventWeights(graph);
    const bool ok =
        tf_read_config(arena_, arena_printf(arena_, "%s.config.pbtxt", stem.c_str()), &interface,
                       &diagnostics_) &&
        tf_import_graph(arena_, path.c_str(), graph, &interface, function, nullptr, &diagnostics_);
    proto_free(graph);
    return ok;
  }

  Arena *arena_ = arena_create();
  Diagnostics diagnostics_ = {arena_, {}, {}};
};

TEST_P(PlansTest, AreTheGoldenOnes) {
  const std::string model = GetParam(), golden = "tests/plans/golden/" + model + ".txt";
  HloFunction imported = {}, *function = &imported;
  ASSERT_TRUE(Import("tests/plans/graphs/" + model, function) &&
              run_passes(function->module, &TYPICAL_CPU, nullptr, nullptr, &diagnostics_))
      << diagnostics_.errors.at[0];
  function->symbol = GetParam();
  schedule_module(function->module, TYPICAL_CPU.pointer_bytes);
  HloProgram program;
  ASSERT_EQ(hlo_program_link(arena_, &function, 1, &program), nullptr);
  std::string plans;
  for (const auto &[name, cpu] : kCpus) {
    Device device = TYPICAL_CPU;
    device.cpu = cpu;
    const KernelOptions options = {&device};
    Text text = {arena_};
    plan_print(&text, plan_program(&program, &options, arena_));
    plans += std::string(plans.empty() ? "" : "\n") + "# " + name + "\n" +
             WithoutRepeats(text_string(&text));
  }
  if (const char *checkout = getenv("BUILD_WORKSPACE_DIRECTORY")) {
    ASSERT_TRUE(std::ofstream(checkout + ("/" + golden)) << plans);
    GTEST_SKIP() << "wrote " << golden;
  }
  std::ostringstream expected;
  expected << std::ifstream(golden).rdbuf();
  EXPECT_EQ(expected.str(), plans);
}

INSTANTIATE_TEST_SUITE_P(Benchmarks, PlansTest,
                         testing::Values("policy", "mlp", "lstm", "mobilenet_v2", "resnet50",
                                         "encoder", "product_512"),
                         [](const auto &model) { return std::string(model.param); });

}  // namespace
