// The kernels of a profile that took time, per run, and the groups that they form.
#ifndef KILN_COMPILER_PROFILE_KERNELS_H_
#define KILN_COMPILER_PROFILE_KERNELS_H_

#include "compiler/support/json.h"

// A kernel, or a group of them. No time is in two items, so a loop is not one, but its body has
// some.
typedef struct ProfileItem {
  const char *name;      // A group's is the same in any compilation of the model.
  const char *shape;     // Of a single kernel's result. Otherwise it is empty.
  const char *category;  // Null for the time between kernels.
  StringVector nodes;
  double seconds, operations, bytes;
} ProfileItem;

typedef struct ProfileKernels {
  const char *title;
  int64_t runs;
  double seconds, operations;  // The items' seconds add up to these.
  VECTOR(ProfileItem) items;
} ProfileKernels;

// Reads what profile_document made, and refuses any other JSON in the name of `path`.
bool profile_kernels_read(json_t *document, const char *path, ProfileKernels *kernels,
                          Diagnostics *diagnostics);

typedef enum ProfileGrouping {
  BY_KERNEL,
  BY_LAYER,
  BY_LINE,
  BY_CATEGORY,
  PROFILE_GROUPING_COUNT
} ProfileGrouping;

extern const char *const PROFILE_GROUPING_NAMES[PROFILE_GROUPING_COUNT];

// Merges the items that have the same nodes, layers, source lines or category. It fails if lines
// are asked for and the model has none.
bool profile_kernels_group(ProfileKernels *kernels, ProfileGrouping grouping,
                           Diagnostics *diagnostics);

#endif
