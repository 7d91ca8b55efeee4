#include "compiler/codegen/cpu/optimise.h"

#include <llvm-c/Core.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

#include "compiler/codegen/module.h"

#define COMBINE "instcombine<no-verify-fixpoint>"

// The emitters have already vectorised and unrolled; what is left is to tidy up.
static const char TIDYING[] =
    "function(sroa,early-cse<memssa>," COMBINE
    ",simplifycfg,"
    "loop-mssa(licm,indvars,loop-deletion),early-cse<memssa>," COMBINE ",adce,simplifycfg)";

// An index that has become a constant lets a local into registers, which makes more of them
// constant.
#define SCALAR_PASSES                                \
  "sroa," COMBINE ",sroa,early-cse<memssa>," COMBINE \
  ",simplifycfg,loop(loop-rotate),dse,loop-mssa(licm),adce"

// A shorter loop is one chain of dependences, which the shuffles of vector code would only
// lengthen.
enum { LEAST_VECTORISED_INSTRUCTIONS = 200 };

int count_instructions(LLVMValueRef function) {
  int count = 0;
  for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(function); b != NULL;
       b = LLVMGetNextBasicBlock(b)) {
    for (LLVMValueRef i = LLVMGetFirstInstruction(b); i != NULL; i = LLVMGetNextInstruction(i))
      count++;
  }
  return count;
}

// LLVM's analysis of loops takes x % n for x - x / n * n, so an address that holds a task's digits
// becomes a long sum over all the outer loops. Strength reduction then tries its groupings, which
// can take most of the back end's time and yields only more counters to spill. It does not look
// through a freeze, which costs no instruction.
static void hide_remainders(LLVMValueRef function, LLVMBuilderRef builder) {
  for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(function); b != NULL;
       b = LLVMGetNextBasicBlock(b)) {
    for (LLVMValueRef i = LLVMGetFirstInstruction(b); i != NULL; i = LLVMGetNextInstruction(i)) {
      if (LLVMGetInstructionOpcode(i) != LLVMURem ||
          LLVMGetTypeKind(LLVMTypeOf(i)) != LLVMIntegerTypeKind) {
        continue;
      }
      LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(i));
      LLVMValueRef hidden = LLVMBuildFreeze(builder, i, "");
      LLVMReplaceAllUsesWith(i, hidden);
      LLVMSetOperand(hidden, 0, i);
    }
  }
}

static LLVMErrorRef run_passes(const Target *target, LLVMModuleRef module) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMErrorRef error = LLVMRunPasses(module, TIDYING, target->machine, options);
  for (LLVMValueRef f = LLVMGetFirstFunction(module); f != NULL && error == NULL;
       f = LLVMGetNextFunction(f)) {
    size_t length = 0;
    if (LLVMIsDeclaration(f) ||
        strncmp(LLVMGetValueName2(f, &length), SMALL_LOOP_PREFIX, strlen(SMALL_LOOP_PREFIX)) != 0)
      continue;
    error = LLVMRunPassesOnFunction(f, SCALAR_PASSES, target->machine, options);
    if (error != NULL || count_instructions(f) < LEAST_VECTORISED_INSTRUCTIONS) continue;
    error = LLVMRunPassesOnFunction(f, "slp-vectorizer," COMBINE ",loop-mssa(licm),adce",
                                    target->machine, options);
  }
  LLVMDisposePassBuilderOptions(options);
  return error;
}

bool optimise_across_functions(const Target *target, LLVMModuleRef module,
                               Diagnostics *diagnostics) {
  if (!module_verify(module, diagnostics)) return false;
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMErrorRef error = LLVMRunPasses(module, "always-inline,ipsccp", target->machine, options);
  LLVMDisposePassBuilderOptions(options);
  return module_passes_succeeded(error, diagnostics);
}

bool optimise_functions(const Target *target, LLVMModuleRef module, Diagnostics *diagnostics) {
  if (!module_passes_succeeded(run_passes(target, module), diagnostics)) return false;
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(target->context);
  for (LLVMValueRef f = LLVMGetFirstFunction(module); f != NULL; f = LLVMGetNextFunction(f))
    hide_remainders(f, builder);
  LLVMDisposeBuilder(builder);
  return true;
}
