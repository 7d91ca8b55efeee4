// The sizes that a caller gives and is given, and the flags about them.
#ifndef KILN_COMPILER_IMPORT_SIZES_INTERFACE_H_
#define KILN_COMPILER_IMPORT_SIZES_INTERFACE_H_

#include "compiler/hlo/function.h"
#include "compiler/import/constants.h"
#include "compiler/import/sizes/sizes.h"

// The shape of a feed. A dimension with a name varies up to its entry in `dims`.
typedef struct GivenShape {
  Dims dims;
  const char *names[HLO_MAX_RANK];  // Null for a fixed one, and "" for one with no name yet.
} GivenShape;

// "1,128", "1,..512" or "1,length..512".
bool sized_parse_shape(Arena *arena, const char *text, GivenShape *shape);
bool sized_shape_varies(const GivenShape *shape);
const char *sized_given_string(Arena *arena, const GivenShape *shape);  // [1,..512]
bool sized_any_varies(StringVector flags);  // Whether a flag such as "NAME:1,..512" has a bound.
// --input_shape may call an input by its place among the arguments, as "#0".
bool sized_names_position(Arena *arena, const char *name, int position);
// "NAME:N". `name` may be null.
bool sized_parse_bound(Arena *arena, const char *flag, const char **name, int64_t *bound);

// Call it once the function has a module. Each of `bounds` is a valid --bound.
void sized_begin(Arena *scratch, HloFunction *function, ImportConstants *constants,
                 StringVector bounds, bool may_compute);
// Lets errors name --input_value.
void sized_offer_input_values(HloFunction *function);
// The value of the function's last argument, which is a feed with that parameter.
Hlo *sized_feed(HloBuilder *b, Hlo *parameter, const GivenShape *shape);
// Makes the size that that feed has along a dimension start at 0, and not at its bound.
void sized_start_feed_empty(HloBuilder *b, int dimension);
// A size that the caller gives, as an s64 scalar.
Hlo *sized_given(HloBuilder *b, const char *name, int64_t bound);
// The roots start with the results, which it makes plain and whose shapes it sets. One that has a
// donor keeps its spare elements. It may add a root, which must stay the last.
void sized_close_results(HloBuilder *b, HloVector *roots);
// Call it once the module has its entry. Returns null, or what is wrong.
const char *sized_end(HloFunction *function);

#endif
