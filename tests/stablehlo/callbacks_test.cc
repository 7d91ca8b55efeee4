// Host callbacks. tests/jax/libraries.py has those of real libraries.
#include <gmock/gmock.h>

#include "compiler/hlo/testing.h"
#include "tests/cli/scratch.h"
#include "tests/stablehlo/checked.h"

extern "C" {
#include "compiler/hlo/evaluator.h"
#include "compiler/import/stablehlo/import.h"
}

namespace {

using testing::AllOf;
using testing::HasSubstr;

// At 0 the loop after the check would never end.
TEST(CallbackTest, AFailedCheckHasItsOwnStatusAndTheInstanceRunsAgain) {
  KilnInstance model;
  ASSERT_EQ(Checked_init(&model, nullptr), KILN_OK);
  for (const float x : {3.0F, 0.0F, -1.0F, 3.0F}) {
    *Checked_arg_x_data(&model) = x;
    ASSERT_EQ(kiln_run(&model), x > 0 ? KILN_OK : KILN_CALLBACK_REACHED);
    EXPECT_TRUE(x <= 0 || *Checked_result0_data(&model) == 192);
  }
  kiln_destroy(&model);
}

TEST(CallbackTest, MessagesNameTheFlag) {
  const std::pair<const char *, const char *> cases[] = {
      {"", "(jit(f)/debug_print at f.py:2) is not supported; compiled code cannot call Python"},
      {"", "--callbacks=fail"},
      {"--callbacks=fail",
       "f.py:2): every run would reach this host callback and fail: --callbacks=drop"},
      {"--callbacks=drop", "KILN_CALLBACK_REACHED. The first is in jit(f)/cond at f.py:3"},
      {"--callbacks=drop --device=cuda", "only --device=cpu can report"},
      {"--callbacks=no", "expected fail or drop"}};
  for (const auto &[flags, message] : cases) {
    const std::string command =
        "kiln compile --graph=$ROOT/tests/stablehlo/checked.mlir --cpp_class=F ";
    EXPECT_THAT(Scratch().Run(command + flags).err, HasSubstr(message));
  }
}

class FaultTest : public HloTest {
 protected:
  // The body has the s32 scalars %x and %one, and defines %r. @check(%v) calls back if %v is 5.
  bool Import(const std::string &body, StablehloCallbacks callbacks) {
    const std::string text = R"(
      func.func private @check(%v: tensor<i32>) -> tensor<i32> {
        %five = stablehlo.constant dense<5> : tensor<i32>
        %is_five = stablehlo.compare EQ, %v, %five : tensor<i1>
        "stablehlo.if"(%is_five) ({
          stablehlo.custom_call @xla_ffi_python_cpu_callback(%v) {has_side_effect = true} : (tensor<i32>) -> ()
          stablehlo.return
        }, {
          stablehlo.return
        }) : (tensor<i1>) -> ()
        return %v : tensor<i32>
      }
      func.func @main(%x: tensor<i32>) -> tensor<i32> {
        %one = stablehlo.constant dense<1> : tensor<i32>
      )" + body + "\nreturn %r : tensor<i32>\n}";
    StablehloOptions options = {};
    options.callbacks = callbacks;
    return stablehlo_import(arena_, "f.mlir", text.c_str(), &options, &imported_, nullptr,
                            &diagnostics_);
  }

  // -1 for a run that fails.
  int64_t Result(int32_t x) {
    HloLiteral *arguments[] = {
        hlo_literal_release_with(arena_, hlo_literal_from(HLO_S32, MakeDims({}), &x)),
        hlo_literal_release_with(arena_, hlo_literal_new(HLO_S32, MakeDims({1})))};
    const HloLiteral *results =
        hlo_literal_release_with(arena_, hlo_evaluate(imported_.module->entry, arguments));
    if (imported_.has_sizes && hlo_literal_get_int(results->elements[1], 0) != 0) return -1;
    return hlo_literal_get_int(results->elements[0], 0);
  }

  // Counts from 1 while below %x, and checks in the condition or in the body.
  static std::string Loop(bool checks_condition) {
    const std::string check = "%c = call @check(%i) : (tensor<i32>) -> tensor<i32>\n";
    return "%r = stablehlo.while(%i = %one) : tensor<i32> cond {\n" +
           (checks_condition ? check : "") +
           "%more = stablehlo.compare LT, %i, %x : tensor<i1>\n"
           "stablehlo.return %more : tensor<i1> } do {\n" +
           (checks_condition ? "" : check) +
           "%next = stablehlo.add %i, %one : tensor<i32>\n"
           "stablehlo.return %next : tensor<i32> }";
  }

  HloFunction imported_ = {};
};

TEST_F(FaultTest, ComesOutOfALoopsBodyAndItsCondition) {
  for (const bool checks_condition : {false, true}) {
    ASSERT_TRUE(Import(Loop(checks_condition), STABLEHLO_FAIL_AT_CALLBACKS)) << Errors();
    EXPECT_EQ(Result(4), 4);
    EXPECT_EQ(Result(5), checks_condition ? -1 : 5);
    EXPECT_EQ(Result(INT32_MAX), -1);
  }
}

TEST_F(FaultTest, ComesOnlyFromTheBranchThatIsTaken) {
  ASSERT_TRUE(Import(R"(%r = "stablehlo.case"(%x) ({
      stablehlo.return %x : tensor<i32>
    }, {
      %c = stablehlo.custom_call @xla_ffi_python_cpu_callback(%x) : (tensor<i32>) -> tensor<i32>
      stablehlo.return %c : tensor<i32>
    }, {
      %c = call @check(%x) : (tensor<i32>) -> tensor<i32>
      stablehlo.return %c : tensor<i32>
    }) : (tensor<i32>) -> tensor<i32>)",
                     STABLEHLO_FAIL_AT_CALLBACKS))
      << Errors();
  for (const int x : {0, 1, 2, 5, 6}) EXPECT_EQ(Result(x), x == 1 || x == 5 ? -1 : x);
}

TEST_F(FaultTest, ADroppedCallbackLeavesNothing) {
  ASSERT_TRUE(Import(Loop(false), STABLEHLO_DROP_CALLBACKS)) << Errors();
  EXPECT_FALSE(imported_.has_sizes);
  EXPECT_EQ(diagnostics_.warnings.count, 0);
  EXPECT_EQ(Result(9), 9);
}

TEST_F(FaultTest, ResultsThatAreUsedAreNeverMadeUp) {
  EXPECT_FALSE(Import(
      "%r = stablehlo.custom_call @xla_ffi_python_cpu_callback(%x) : (tensor<i32>) -> tensor<i32>",
      STABLEHLO_DROP_CALLBACKS));
  EXPECT_THAT(Errors(), AllOf(HasSubstr("every run would reach"), HasSubstr("results are used")));
}

}  // namespace
