// The names and types under which the header shows a program's tensors.
#ifndef KILN_COMPILER_ARTIFACTS_ACCESSORS_H_
#define KILN_COMPILER_ARTIFACTS_ACCESSORS_H_

#include "compiler/hlo/program.h"
#include "compiler/support/diagnostics.h"

typedef enum AccessorKind { ACCESSOR_FEED, ACCESSOR_VARIABLE, ACCESSOR_RESULT } AccessorKind;

// One family of functions: STEM_data, STEM_count and so on. A named tensor has two families.
typedef struct Accessor {
  AccessorKind kind;
  const char *stem;  // arg0, arg_x, result0, result_y, var_w; decode_arg0, shared_cache
  const char *node;
  int function;
  int index;  // Among that function's arguments, or among its results.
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
  const HloProgram *program;
  int variable_count;
} Accessors;

// Fails for names that would not compile. `paths` says where each function's were written down.
bool accessors_collect(const HloProgram *program, const char *const *paths, Arena *arena,
                       Accessors *accessors, Diagnostics *diagnostics);

// Whether its functions have names, with which their stems and calls then start.
bool has_named_functions(const Accessors *accessors);
// NAME_WORD, or the word alone for a function without a name.
const char *function_word(Arena *arena, const HloFunction *function, const char *word);

// Whether STEM_SUFFIX is another tensor's stem, which then has the right to that name.
bool accessor_name_is_taken(const Accessors *accessors, const Accessor *accessor,
                            const char *suffix);

const char *c_element_type(HloType type);
const char *cpp_element_type(HloType type);

#endif
