// What a calibration has to tell: which layers it quantised, and what that does to the results.
#ifndef KILN_COMPILER_CALIBRATE_FINDINGS_H_
#define KILN_COMPILER_CALIBRATE_FINDINGS_H_

#include <stdint.h>

#include "compiler/support/json.h"
#include "compiler/support/text.h"

// An error is the root mean square of the change, over that of the f32 model's values. A figure
// that was not measured is NaN.
typedef struct LayerFinding {
  const char *node;
  const char *why_not_quantised;  // Null if it is.
  double error;                   // Of its own output, when nothing else is quantised.
} LayerFinding;

typedef struct ResultFinding {
  const char *name;
  double error, greatest_difference;
  // Of floats, the share of rows whose greatest element stays in place. Of integers, the share of
  // elements that stay the same.
  double agreement;
  bool is_integer;
} ResultFinding;

typedef struct Findings {
  int64_t samples;
  VECTOR(LayerFinding) layers;
  VECTOR(ResultFinding) results;
} Findings;

void findings_write_json(json_t *object, const Findings *findings);
const char *findings_summary(Arena *arena, const Findings *findings);            // Whole lines.
void findings_print_result(Text *text, int index, const ResultFinding *result);  // One of those.

#endif
