// Uses the generated classes of release 0.1.0.
#include <string>

#include "tensorflow/compiler/tf2xla/xla_compiled_cpu_function.h"
#include "tensorflow/compiler/xla/service/hlo_profile_printer.h"
#include "tensorflow/compiler/xla/xla_data.pb.h"
#include "tests/releases/0.1.0/check.h"
#include "tests/releases/0.1.0/model.h"
#include "tests/releases/0.1.0/step.h"

namespace {

static_assert(app::Model::kNumArgs == 2 && app::Model::kNumVariables == 1 &&
                  app::Model::kNumResults == 1 && app::Model::ArgSize(0) == 24,
              "these are constants");

void UseTypedMembers() {
  app::Model model;
  model.arg_x(1, 2) = 1;
  model.var_total(1, 1) = 100;
  CHECK(model.Run() && model.error_msg().empty());
  const app::Model &finished = model;
  CHECK(finished.result_y(1, 0) == 5 && finished.result0_data()[3] == 6);
  CHECK(finished.var_total(1, 1) == 106);
  CHECK(model.arg0_count() == 6 && model.result_y_size() == 16);
  kiln_reset(model.kiln_instance());
  CHECK(model.var_total_data()[3] == 0);
  CHECK(model.hlo_profiling_enabled());
  const std::string table =
      xla::PrintHloProfile(model.hlo_profile_printer_data(), model.profile_counters(), 1.0);
  CHECK(table.find("Execution profile") != std::string::npos);
  model.reset_profile_counters();
}

void UseTheBaseClass() {
  tensorflow::XlaCompiledCpuFunction function(app::Model::StaticData());
  CHECK(function.num_args() == 2 && function.num_variables() == 1 && function.num_results() == 1);
  CHECK(function.HasNameIndices() && function.LookupArgIndex("x") == 0);
  CHECK(function.LookupVariableIndex("total") == 1 && function.LookupResultIndex("z") == -1);
  CHECK(std::string(function.GetArgName(0)) == "x" && function.GetResultName(1) == nullptr);
  CHECK(std::string(function.GetVariableName(0)) == "total");
  CHECK(function.arg_size(0) == 24 && function.result_size(0) == 16);
  static_cast<float *>(function.arg_data(0))[0] = 3;
  function.set_thread_pool(nullptr);
  CHECK(function.Run() && static_cast<const float *>(function.result_data(0))[1] == 6);
  CHECK(function.args()[0] == function.arg_data(0));
  CHECK(function.results()[0] == function.result_data(0));
  const xla::ProgramShapeProto *shape = function.ProgramShape();
  CHECK(shape->parameters(0).element_type() == xla::F32 && shape->parameters(0).dimensions(1) == 3);
}

void UseOwnBuffers() {
  Step step(Step::AllocMode::RESULTS_PROFILES_AND_TEMPS_ONLY);
  CHECK(!step.Run() && !step.error_msg().empty());
  XLA_ALIGN tensorflow::int32 state[] = {1, 2};
  const tensorflow::int32 by[] = {10, 20};
  step.set_arg_state_data(state);
  step.set_arg_data(1, by);
  CHECK(step.Run() && step.result_next(1) == 22 && state[0] == 11);
  CHECK(step.ProgramShape() == nullptr && !step.hlo_profiling_enabled());
}

}  // namespace

int main() {
  UseTypedMembers();
  UseTheBaseClass();
  UseOwnBuffers();
  return 0;
}
