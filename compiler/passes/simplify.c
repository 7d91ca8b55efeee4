// Local rewrites to simpler or cheaper forms.
#include "compiler/passes/simplify.h"

#include "compiler/passes/passes.h"

static Hlo *apply_first_rule(HloRewriter *rewriter, Hlo *x) {
  static HloRule *const families[] = {
      simplify_arithmetic, simplify_reshaping, simplify_slicing,
      simplify_updates,    simplify_windows,   sink_reshaping,
  };
  Hlo *replacement = forward_tuple_element(rewriter, x);
  if (replacement == NULL) replacement = simplify_empty(rewriter, x);
  for (int i = 0; replacement == NULL && i < COUNT_OF(families); i++) {
    replacement = families[i](rewriter, x);
  }
  return replacement;
}

bool simplify(HloModule *module, Diagnostics *diagnostics) {
  return hlo_rewrite_module(module, apply_first_rule, NULL, diagnostics);
}
