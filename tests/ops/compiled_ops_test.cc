#include <cstdlib>
#include <cstring>

#include "tests/cuda/simulator/simulator.h"
#include "tests/ops/fixture.h"

extern "C" {
#include "compiler/cli/loaded_model.h"
}

namespace {

std::vector<OpCase> SampledCases() {
  const char *full = std::getenv("KILN_FULL_TESTS");
  const size_t stride = full && std::strcmp(full, "1") == 0 ? 1 : 8;
  const std::vector<OpCase> all = ReadOwnCases();
  std::vector<OpCase> sample;
  for (size_t i = 0; i < all.size(); i += stride) {
    if (all[i].error.empty()) sample.push_back(all[i]);
  }
  return sample;
}

std::vector<Tensor> Results(const LoadedModel &model) {
  const HloFunction &imported = *model.artifacts.function;
  std::vector<Tensor> results;
  for (int i = 0; i < imported.results.count; i++) {
    results.push_back(
        MakeTensor(imported.results.at[i].shape, kiln_result_data(&model.instance, i)));
    for (int d = 0; d < results[i].dims.count; d++)
      dims_push(&results[i].real, kiln_result_dim(&model.instance, i, d));
  }
  for (int i = 0; i < kiln_num_args(&model.instance); i++) {
    const HloArgument &argument = imported.arguments.at[i];
    if (!argument.is_written) continue;
    results.push_back(MakeTensor(argument.shape, kiln_arg_data(&model.instance, i)));
  }
  return results;
}

class CompiledOpTest : public OpTest {
 protected:
  void Check(CompileOptions options);
};

void CompiledOpTest::Check(CompileOptions options) {
  options.model = Model();
  LoadedModel *model = loaded_model_create(arena_, options, &diagnostics_);
  ASSERT_NE(model, nullptr) << Errors();
  const std::vector<Tensor> &arguments = GetParam().arguments;
  ASSERT_EQ(size_t(kiln_num_args(&model->instance)), arguments.size());
  for (const char *when : {"in the first run", "over the first run's temporaries"}) {
    kiln_reset(&model->instance);
    for (size_t i = 0; i < arguments.size(); i++) {
      const std::string &bytes = arguments[i].bytes;
      ASSERT_EQ(kiln_arg(&model->instance, i)->bytes, bytes.size());
      bytes.copy(static_cast<char *>(kiln_arg_data(&model->instance, i)), bytes.size());
    }
    for (int run = 0; run < GetParam().Runs(); run++) {
      ASSERT_TRUE(loaded_model_run(model, &diagnostics_)) << Errors();
    }
    ExpectRecordedResults(Results(*model), when, options.device == nullptr);
    if (HasFailure()) return;
  }
}

TEST_P(CompiledOpTest, MatchesTheRecord) { Check({}); }

TEST_P(CompiledOpTest, MatchesTheRecordOnAGpu) {
  if (!simulator::HasToolkit()) GTEST_SKIP() << "needs the CUDA Toolkit";
  HloFunction imported{};
  const ModelOptions model = Model();
  ASSERT_TRUE(model_import(arena_, &model, &imported, nullptr, &diagnostics_)) << Errors();
  for (int i = 0; i < imported.results.count && size_t(i) < GetParam().results.size(); i++) {
    if (imported.checks_sizes ||
        !dims_equal(imported.results.at[i].shape.dims, GetParam().results[i].dims))
      GTEST_SKIP() << "a GPU reports no sizes";
  }
  CompileOptions options{};
  options.device = "cuda";
  options.cuda.embeds_ir = true;
  Check(options);
}

INSTANTIATE_TEST_SUITE_P(, CompiledOpTest, testing::ValuesIn(SampledCases()),
                         testing::PrintToStringParamName());

}  // namespace
