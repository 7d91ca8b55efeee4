// KILN_RANDOM_PROGRAMS=FIRST-LAST chooses the seeds.
#include "tests/codegen/random_program.h"

#include "tests/codegen/harness.h"
#include "tests/cuda/simulator/simulator.h"

namespace {

class OneProgram : public CodegenTest {
 public:
  void TestBody() override {}

  void CheckSeed(int seed, bool is_loop_for_gpu = false) {
    SCOPED_TRACE(Cat("seed ", seed));
    random_.seed(seed);
    HloModule *module = hlo_module_create(arena_, "random");
    module->entry = hlo_computation_create(module, "main");
    HloBuilder builder = hlo_builder(module->entry);
    RandomProgram program(&builder, &random_);
    hlo_finish(&builder, is_loop_for_gpu ? program.BuildLoop() : program.Build());
    ASSERT_FALSE(hlo_failed(&builder)) << builder.error;
    std::vector<HloLiteral *> arguments;
    for (int i = 0; i < module->entry->parameters.count; ++i) {
      arguments.push_back(program.Values(module->entry->parameters.at[i]->shape, -4, 4));
    }
    const size_t machine = seed % (kMachines.size() + 1);
    if (!is_loop_for_gpu) {
      CheckWith(Print(module), arguments,
                machine < kMachines.size() ? kMachines[machine] : DefaultMachineAt(seed));
    }
    if (simulator::HasToolkit() && (is_loop_for_gpu || seed % 7 == 0))
      CheckWith(Print(module), arguments, seed % 3 == 0 ? kWideGpu : kGpu);
  }
};

TEST_F(CodegenTest, RandomProgramsGiveExactlyTheEvaluatorsValues) {
  int first = 1, last = Rounds(400);
  if (const char *range = getenv("KILN_RANDOM_PROGRAMS")) {
    char dash = 0;
    ASSERT_TRUE(std::istringstream(range) >> first >> dash >> last) << range;
  }
  for (int seed = first; seed <= last; ++seed) {
    OneProgram().CheckSeed(seed);
    if (seed % 10 == 0) OneProgram().CheckSeed(seed, true);
  }
}

}  // namespace
