// Turns the flags about weights into the policy that the passes follow.
#include <string.h>

#include "compiler/compilation.h"

static bool parse_type(const char *name, WeightType *type, Diagnostics *diagnostics) {
  for (*type = WEIGHTS_F32; *type < WEIGHT_TYPE_COUNT; ++*type) {
    if (strcmp(name, weight_type_name(*type)) == 0) return true;
  }
  return report_error(diagnostics, "--weight_type=%s: it must be f32, f16, bf16, int8 or int4",
                      name);
}

bool choose_weight_policy(Compilation *c) {
  const CompileOptions *options = c->options;
  Diagnostics *diagnostics = c->diagnostics;
  WeightPolicy *policy = &c->weights;
  *policy = (WeightPolicy){.jobs = options->jobs};
  int calibrated = 0;
  for (int i = 0; i < c->sources.count; i++) calibrated += c->sources.at[i].calibration != NULL;
  if (calibrated == c->sources.count) {
    return !options->weight_type ||
           report_error(diagnostics,
                        "--calibration makes weights int8, so it takes no --weight_type");
  }
  policy->quantises_inputs = options->compute_type && strcmp(options->compute_type, "int8") == 0;
  if (options->weight_type && !parse_type(options->weight_type, &policy->type, diagnostics))
    return false;
  if (!policy->quantises_inputs) return true;
  if (!options->weight_type) policy->type = WEIGHTS_INT8;
  if (policy->type < WEIGHTS_INT8) {
    return report_error(diagnostics, "--weight_type=%s: --compute_type=int8 needs int8 or int4",
                        options->weight_type);
  }
  if (!can_multiply_blocks(c->kernels.device)) {
    report_warning(diagnostics,
                   "without --calibration, --compute_type=int8 narrows only the weights for this "
                   "CPU, which has no vectors that multiply bytes");
  }
  return true;
}
