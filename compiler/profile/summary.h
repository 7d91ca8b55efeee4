// A profile for people: the time of a run and then the slowest rows, within a terminal's width.
#ifndef KILN_COMPILER_PROFILE_SUMMARY_H_
#define KILN_COMPILER_PROFILE_SUMMARY_H_

#include "compiler/profile/kernels.h"
#include "compiler/support/text.h"

typedef struct SummaryOptions {
  ProfileGrouping grouping;
  int64_t most_rows;
  int width;
} SummaryOptions;

// Both append to `text`, and reorder and group the kernels.
bool profile_summarise(ProfileKernels *kernels, SummaryOptions options, Text *text,
                       Diagnostics *diagnostics);
// The rows that changed most come first.
bool profile_compare(ProfileKernels *before, ProfileKernels *after, SummaryOptions options,
                     Text *text, Diagnostics *diagnostics);

#endif
