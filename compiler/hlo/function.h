// A module with the interface that its user sees: what every importer produces.
#ifndef KILN_COMPILER_HLO_FUNCTION_H_
#define KILN_COMPILER_HLO_FUNCTION_H_

#include "compiler/hlo/module.h"

typedef enum HloArgumentKind {
  HLO_FEED,
  HLO_VARIABLE,  // Named by the user, who may read and set it.
  HLO_STATE,     // Kept by the instance alone: a random generator, a recurrent layer's memory.
} HloArgumentKind;

// An integer q stands for scale * (q - zero_point). The scale is 0 for a tensor that is not
// quantised.
typedef struct HloQuantisation {
  float scale;
  int32_t zero_point;
} HloQuantisation;

typedef struct HloArgument {
  HloArgumentKind kind;
  const char *name;  // For accessors and look-up; "" if it has none.
  const char *node;  // Where it is in the model, for messages and comments.
  HloShape shape;
  bool is_written;      // Never true of a feed.
  HloLiteral *initial;  // What init and reset put there; null for zeros. The arena releases it.
  bool is_donated;      // Of a feed: a result overwrites it.
  int slot;             // In the table that its code is given. hlo_program_link sets it.
  HloQuantisation quantisation;
  Dims size_slots;  // Empty if no dimension varies. Otherwise as in KilnSizes.
  int shared;       // Of a feed: one more than its place among the program's shared feeds, or 0.
  // Of state that is one of the model's own variables, and so its other signatures' too: what the
  // importer knows it by. Otherwise null.
  const char *identity;
  bool has_batch;  // Of a feed of a function that has a batch_count: its first dimension is that.
} HloArgument;

typedef struct HloResult {
  const char *name;
  const char *node;
  HloShape shape;
  int donor;  // One more than the feed whose buffer it takes over, or 0.
  HloQuantisation quantisation;
  Dims size_slots;
} HloResult;

// A size that the caller sets before a run.
typedef struct HloGivenSize {
  const char *name;
  int64_t bound;
} HloGivenSize;

// The entry's parameter i is argument i: feeds, then variables, then state. Its root is a tuple of
// arrays: the results, then the new value of each written argument.
typedef struct HloFunction {
  HloModule *module;
  VECTOR(HloArgument) arguments;
  VECTOR(HloResult) results;
  const char *symbol;  // Of its entry point, once the compiler has chosen it.
  bool has_sizes;      // Its last argument holds real sizes, as runtime/abi.h describes.
  bool checks_sizes;   // They can make a run fail.
  VECTOR(HloGivenSize) given_sizes;
  const char *name;    // Null for the only function of a program, unless the user named it.
  const char *origin;  // Null, or the same for functions that are parts of one model.
  int64_t batch_size;  // 0 unless it is one of --batch_sizes.
  // On the smallest of those, if any count can be cut into them: how many there are, and the name
  // of the call that does so.
  int batch_count;
  const char *batch_call;
} HloFunction;

// For importers whose text has the whole interface. Both return null, or what is wrong.
const char *hlo_function_donate(HloFunction *function, int64_t feed, int64_t result);
// Checks that all are arrays, and turns names such as params['w'] into distinct C names.
const char *hlo_function_finish_interface(HloFunction *function);
// For a function that has sizes, but takes and checks none: it no longer says what its results'
// are.
void hlo_function_drop_sizes(HloFunction *function);

#endif
