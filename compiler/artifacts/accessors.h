// The names and types under which the header shows a program's tensors.
#ifndef KILN_COMPILER_ARTIFACTS_ACCESSORS_H_
#define KILN_COMPILER_ARTIFACTS_ACCESSORS_H_

#include "compiler/hlo/function.h"
#include "compiler/support/diagnostics.h"

typedef enum AccessorKind { ACCESSOR_FEED, ACCESSOR_VARIABLE, ACCESSOR_RESULT } AccessorKind;

// One family of functions: STEM_data, STEM_count and so on. A named tensor has two families.
typedef struct Accessor {
  AccessorKind kind;
  const char *stem;  // arg0, arg_x, result0, result_y, var_w
  const char *node;
  int index;  // Among the arguments, or among the results.
  HloShape shape;
  Dims size_slots;  // Empty if no dimension varies.
  HloQuantisation quantisation;
  bool is_read_only;
  bool is_written;  // An argument that a run changes.
  bool is_alias;    // A second name for the previous accessor's tensor.
} Accessor;

typedef struct Accessors {
  VECTOR(Accessor) list;
  Map stems;
  const HloFunction *function;
  int feed_count;
  int variable_count;
  int result_count;
} Accessors;

// Fails for names that would not compile. `path` is where they were written down.
bool accessors_collect(const HloFunction *function, const char *path, Arena *arena,
                       Accessors *accessors, Diagnostics *diagnostics);

// Whether STEM_SUFFIX is another tensor's stem, which then has the right to that name.
bool accessor_name_is_taken(const Accessors *accessors, const Accessor *accessor,
                            const char *suffix);

const char *c_element_type(HloType type);
const char *cpp_element_type(HloType type);

#endif
