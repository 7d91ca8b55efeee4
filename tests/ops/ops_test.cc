#include <algorithm>

#include "tests/ops/fixture.h"

extern "C" {
#include "compiler/hlo/evaluator.h"
#include "compiler/passes/pipeline.h"
}

namespace {

class EvaluatedOpTest : public OpTest {};

bool CanEvaluate(const HloComputation *computation) {
  const HloVector &all = computation->instructions;
  return std::all_of(all.at, all.at + all.count, hlo_can_evaluate);
}

TEST_P(EvaluatedOpTest, MatchesTheRecord) {
  HloFunction imported{};
  const ModelOptions model = Model();
  const bool is_imported = model_import(arena_, &model, &imported, nullptr, &diagnostics_);
  if (!GetParam().error.empty()) {
    ASSERT_FALSE(is_imported);
    EXPECT_NE(Errors().find(GetParam().error), std::string::npos) << Errors();
    return;
  }
  ASSERT_TRUE(is_imported) << Errors();
  if (CanEvaluate(imported.module->entry)) {
    ExpectRecordedResults(Evaluate(imported, GetParam().arguments), "as imported");
  }
  if (HasFailure()) return;
  ASSERT_TRUE(run_passes(imported.module, &TYPICAL_CPU, nullptr, nullptr, &diagnostics_))
      << Errors();
  ExpectRecordedResults(Evaluate(imported, GetParam().arguments), "after the passes", true);
  if (!GetParam().IsTflite()) return;
  imported = {};
  ASSERT_TRUE(
      model_import(arena_, &model, &imported, nullptr, &diagnostics_) &&
      run_passes(imported.module, &TYPICAL_MICROCONTROLLER, nullptr, nullptr, &diagnostics_))
      << Errors();
  ExpectRecordedResults(Evaluate(imported, GetParam().arguments),
                        "after a microcontroller's passes");
}

INSTANTIATE_TEST_SUITE_P(, EvaluatedOpTest, testing::ValuesIn(ReadOwnCases()),
                         testing::PrintToStringParamName());

}  // namespace
