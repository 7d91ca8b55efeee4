// Each recorded case again, with a dimension of its feeds below a bound and poison after it. An op
// may be refused, or fail its run, but its values must never change.
#include <cstring>
#include <fstream>

#include "tests/ops/fixture.h"

extern "C" {
#include "compiler/passes/pipeline.h"
#include "proto/onnx.pb-c.h"
#include "runtime/abi.h"
}

namespace {

constexpr int kSpare = 3;

std::string WithOpenShapes(const std::string &onnx) {
  Onnx__ModelProto *model = onnx__model_proto__unpack(
      nullptr, onnx.size(), reinterpret_cast<const uint8_t *>(onnx.data()));
  for (size_t i = 0; i < model->graph->n_input; i++) {
    const Onnx__TypeProto__Tensor *type = model->graph->input[i]->type->tensor_type;
    for (size_t d = 0; type && type->shape && d < type->shape->n_dim; d++)
      type->shape->dim[d]->has_dim_value = false;
  }
  std::string bytes(onnx__model_proto__get_packed_size(model), 0);
  onnx__model_proto__pack(model, reinterpret_cast<uint8_t *>(bytes.data()));
  onnx__model_proto__free_unpacked(model, nullptr);
  return bytes;
}

class SizedOpTest : public OpTest {
 protected:
  // Every dimension of that size varies.
  StringVector ShapeFlags(const HloFunction &fixed, int64_t size) {
    StringVector flags = {};
    for (int i = 0; i < fixed.arguments.count && fixed.arguments.at[i].kind == HLO_FEED; i++) {
      const HloArgument &feed = fixed.arguments.at[i];
      std::string flag = std::string(feed.node, strcspn(feed.node, ":")) + ":";
      for (int d = 0; d < feed.shape.dims.count; d++) {
        const int64_t own = feed.shape.dims.at[d];
        flag += d > 0 ? "," : "";
        flag += own == size ? "n.." + std::to_string(own + kSpare) : std::to_string(own);
      }
      VECTOR_PUSH(arena_, &flags, arena_strdup(arena_, flag.c_str()));
    }
    return flags;
  }

  // Empty if the run fails.
  std::vector<Tensor> ResultsAt(const HloFunction &function, int64_t size, char poison) {
    std::vector<Tensor> arguments = GetParam().arguments;
    for (size_t i = 0; i < arguments.size(); i++) {
      arguments[i] = Resized(arguments[i], function.arguments.at[i].shape.dims,
                             arguments[i].type == HLO_PRED ? 1 : poison);
    }
    hlo_literal_set_int(function.arguments.at[function.arguments.count - 1].initial,
                        KILN_FIRST_GIVEN_SIZE, size);
    return Evaluate(function, arguments);
  }
};

TEST_P(SizedOpTest, MatchesTheRecordOrIsRefused) {
  ModelOptions model = Model();
  HloFunction fixed{};
  ASSERT_TRUE(model_import(arena_, &model, &fixed, nullptr, &diagnostics_)) << Errors();
  for (int i = 0; i < fixed.results.count && size_t(i) < GetParam().results.size(); i++) {
    const HloResult &result = fixed.results.at[i];
    if (result.size_slots.count > 0 && dims_equal(result.shape.dims, GetParam().results[i].dims))
      GTEST_SKIP() << "its record has the bounds";
  }
  if (!GetParam().IsTflite() && GetParam().config.empty())
    std::ofstream(graph_path_, std::ios::binary) << WithOpenShapes(GetParam().graph);
  const Dims dims = GetParam().arguments[0].dims;
  int compared = 0;
  for (int d = 0; d < dims.count; d++) {
    if (dims_find(dims, dims.at[d]) < d) continue;
    model.saved_model.input_shapes = ShapeFlags(fixed, dims.at[d]);
    HloFunction sized{};
    Diagnostics diagnostics = {arena_, {}, {}};
    if (!model_import(arena_, &model, &sized, nullptr, &diagnostics)) {
      EXPECT_EQ(strstr(diagnostics.errors.at[0], "internal"), nullptr) << diagnostics.errors.at[0];
      continue;
    }
    if (sized.given_sizes.count == 0) continue;
    ASSERT_TRUE(run_passes(sized.module, &TYPICAL_CPU, nullptr, nullptr, &diagnostics_))
        << Errors();
    for (const char poison : {'\xff', '\x7e'}) {
      std::vector<Tensor> results = ResultsAt(sized, dims.at[d], poison);
      if (results.empty()) continue;
      for (Tensor &result : results) result = RealElements(result);
      ExpectRecordedResults(results, model.saved_model.input_shapes.at[0], true);
      compared++;
    }
  }
  if (compared == 0) GTEST_SKIP() << "refused";
}

std::vector<OpCase> CasesWithArrays() {
  std::vector<OpCase> cases;
  for (const OpCase &op_case : ReadOwnCases()) {
    if (op_case.error.empty() && !op_case.arguments.empty() && op_case.arguments[0].dims.count > 0)
      cases.push_back(op_case);
  }
  return cases;
}

INSTANTIATE_TEST_SUITE_P(, SizedOpTest, testing::ValuesIn(CasesWithArrays()),
                         testing::PrintToStringParamName());

}  // namespace
