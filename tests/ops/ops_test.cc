#include <algorithm>

#include "tests/ops/fixture.h"

extern "C" {
#include "compiler/hlo/evaluator.h"
#include "compiler/passes/pipeline.h"
}

namespace {

class EvaluatedOpTest : public OpTest {
 protected:
  // State is not among a case's arguments: it has its initial value.
  std::vector<Tensor> Evaluate(const HloFunction &imported) {
    const std::vector<Tensor> &given = GetParam().arguments;
    std::vector<HloLiteral *> arguments;
    for (int i = 0; i < imported.arguments.count; i++) {
      const HloArgument &argument = imported.arguments.at[i];
      HloLiteral *value = argument.initial;
      if (size_t(i) < given.size()) {
        value = Own(hlo_literal_from(given[i].type, given[i].dims, given[i].bytes.data()));
      }
      arguments.push_back(value ? value
                                : Own(hlo_literal_new(argument.shape.type, argument.shape.dims)));
    }
    std::vector<Tensor> results;
    HloLiteral *tuple = nullptr;
    for (int run = 0; run < GetParam().Runs(); run++) {
      tuple = Own(hlo_evaluate(imported.module->entry, arguments.data()));
      if (!tuple) return results;
      for (int i = 0, next = imported.results.count; i < imported.arguments.count; i++) {
        if (imported.arguments.at[i].is_written) arguments[i] = tuple->elements[next++];
      }
    }
    for (int i = 0; i < tuple->shape.element_count; i++) {
      const HloLiteral *x = tuple->elements[i];
      results.push_back(MakeTensor(x->shape, x->data));
    }
    return results;
  }

  HloLiteral *Own(HloLiteral *literal) { return hlo_literal_release_with(arena_, literal); }
};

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
    ExpectRecordedResults(Evaluate(imported), "as imported");
  }
  if (HasFailure()) return;
  ASSERT_TRUE(run_passes(imported.module, &TYPICAL_CPU, nullptr, nullptr, &diagnostics_))
      << Errors();
  ExpectRecordedResults(Evaluate(imported), "after the passes", true);
  if (!GetParam().IsTflite()) return;
  imported = {};
  ASSERT_TRUE(
      model_import(arena_, &model, &imported, nullptr, &diagnostics_) &&
      run_passes(imported.module, &TYPICAL_MICROCONTROLLER, nullptr, nullptr, &diagnostics_))
      << Errors();
  ExpectRecordedResults(Evaluate(imported), "after a microcontroller's passes");
}

INSTANTIATE_TEST_SUITE_P(, EvaluatedOpTest, testing::ValuesIn(ReadOwnCases()),
                         testing::PrintToStringParamName());

}  // namespace
