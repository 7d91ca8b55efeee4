// A program of several functions, which share their weights, their variables and one arena.
#include "tests/codegen/harness.h"

extern "C" {
#include "compiler/codegen/cpu/emit.h"
#include "compiler/codegen/descriptor.h"
#include "compiler/codegen/loader.h"
#include "compiler/codegen/weights.h"
#include "compiler/plan/schedule.h"
#include "runtime/abi.h"
}

namespace {

class FunctionsTest : public CodegenTest {
 protected:
  // Returns (x . w) . w + total for that many rows. Each variable then grows by one.
  HloFunction *Layers(const char *symbol, int64_t rows, const std::vector<const char *> &variables,
                      HloType type = HLO_F32) {
    HloFunction *function = ARENA_NEW(arena_, HloFunction);
    *function = {hlo_module_create(arena_, symbol), {}, {}, symbol};
    HloBuilder b = hlo_builder(hlo_computation_create(function->module, "entry"));
    Hlo *x = hlo_parameter(&b, hlo_array_shape(HLO_F32, MakeDims({rows, 16})));
    VECTOR_PUSH(arena_, &function->arguments, HloArgument{HLO_FEED, "x", "", x->shape});
    VECTOR_PUSH(arena_, &function->results, HloResult{"y", "", x->shape});
    Hlo *w = hlo_constant(&b, hlo_literal_retain(weights_));
    std::vector<Hlo *> results = {hlo_matmul(&b, hlo_matmul(&b, x, w), w)};
    for (const char *name : variables) {
      Hlo *variable = hlo_parameter(&b, hlo_array_shape(type, {}));
      VECTOR_PUSH(arena_, &function->arguments,
                  HloArgument{HLO_VARIABLE, name, "", variable->shape, true});
      if (name == std::string("total"))
        results[0] = hlo_add(&b, results[0], hlo_convert(&b, variable, HLO_F32));
      results.push_back(hlo_add(&b, variable, hlo_like(&b, variable, 1)));
    }
    function->module->entry =
        hlo_finish(&b, hlo_tuple(&b, results.data(), static_cast<int>(results.size())));
    EXPECT_TRUE(run_passes(function->module, &TYPICAL_CPU, nullptr, nullptr, &diagnostics_))
        << Errors();
    schedule_module(function->module, sizeof(void *));
    return function;
  }

  // Doubles each element.
  HloLiteral *weights_ = [this] {
    HloLiteral *w = RandomLiteral(hlo_array_shape(HLO_F32, MakeDims({16, 16})), 0, 0);
    for (int64_t i = 0; i < 16; ++i) hlo_literal_set_double(w, 17 * i, 2);
    return w;
  }();
};

TEST_F(FunctionsTest, ShareWeightsVariablesAndTheArena) {
  HloFunction *const functions[] = {Layers("one", 2, {"total"}),
                                    Layers("many", 8, {"calls", "total"})};
  HloProgram program;
  ASSERT_EQ(hlo_program_link(arena_, functions, 2, &program), nullptr);
  const Target *target = target_create(arena_, "", "", "", &diagnostics_);
  const KernelOptions kernels = {&target->device};
  Plan *plan = plan_program(&program, &kernels, arena_);
  EXPECT_EQ(plan->arena_bytes, sizeof(float) * 8 * 16);

  LLVMModuleRef module = target_create_module(target, "test");
  const CpuEmitOptions options = {};
  int64_t weight_bytes = 0;
  ASSERT_TRUE(cpu_emit(target, plan, &options, module, &weight_bytes, &diagnostics_)) << Errors();
  EXPECT_EQ(weight_bytes, hlo_array_bytes(&weights_->shape));
  const EntryPoint entries[] = {{plan->arena_bytes}, {plan->arena_bytes}};
  descriptor_add_model(module, &program, entries, arena_);
  ObjectFile file = {};
  ASSERT_TRUE(weights_emit_object(target, plan, module, 0, arena_, &file, &diagnostics_))
      << Errors();
  LLVMDisposeModule(module);
  const Bytes object = object_bytes(file);
  const auto *model = static_cast<const KilnModel *>(
      loader_find(loader_create(arena_, &object, 1, &diagnostics_), "one_model", &diagnostics_));
  ASSERT_NE(model, nullptr) << Errors();
  ASSERT_EQ(model->function_count, 2);
  ASSERT_EQ(model->variable_count, 2);
  EXPECT_STREQ(model->variables[1].name, "calls");

  std::vector<float> x(size_t{8} * 16, 1), y(x.size()), arena(x.size());
  float total = 10, calls = 0;
  void *const arguments[] = {x.data(), &total, &calls}, *const results[] = {y.data()};
  const KilnCall call = {arguments, results, arena.data()};
  EXPECT_EQ(model->functions[0].entry(&call), 0);
  EXPECT_EQ(y[31], 14);
  EXPECT_EQ(y[32], 0);
  EXPECT_EQ(model->functions[1].entry(&call), 0);
  EXPECT_EQ(y, std::vector<float>(y.size(), 15));
  EXPECT_EQ(total, 12);
  EXPECT_EQ(calls, 1);
}

TEST_F(FunctionsTest, AVariableHasOneShape) {
  HloFunction *const functions[] = {Layers("a", 2, {"total"}), Layers("b", 2, {"total"}, HLO_S32)};
  HloProgram program;
  EXPECT_STREQ(hlo_program_link(arena_, functions, 2, &program),
               "the variable 'total' is f32[] in one function and s32[] in another");
}

}  // namespace
