// How a sized array passes into, out of and round a loop or a branch. All the arrays that may stand
// in one place share a form, and each is packed with its sizes into one instruction of that form.
#ifndef KILN_COMPILER_IMPORT_SIZES_FORMS_H_
#define KILN_COMPILER_IMPORT_SIZES_FORMS_H_

#include "compiler/import/sizes/sizes.h"

typedef struct SizedForm {
  HloShape shape;    // With the capacities.
  unsigned varying;  // A bit for each dimension.
  bool has_grown, has_flagged_bound;
  bool is_cache;  // Its spare elements are stored already, so they need not be hidden.
} SizedForm;

SizedForm sized_form(const Hlo *x);
// Whether x can be packed in it.
bool sized_form_holds(const SizedForm *form, const Hlo *x);
// These make room for x if they can, and return whether the form changed. What a loop carries may
// grow once. After that it might grow in every trip, so it needs a --bound for the current op.
bool sized_widen_for_branch(const HloBuilder *b, SizedForm *form, const Hlo *x);
bool sized_widen_for_loop(const HloBuilder *b, SizedForm *form, const Hlo *x);

// Where nothing varies, an array is its own packed form.
HloShape sized_packed_shape(Arena *arena, const SizedForm *form);
Hlo *sized_pack(HloBuilder *b, const SizedForm *form, Hlo *x);
Hlo *sized_unpack(HloBuilder *b, const SizedForm *form, Hlo *packed);

// x or y, both of which the form holds.
Hlo *sized_choose(HloBuilder *b, const SizedForm *form, Hlo *predicate, Hlo *x, Hlo *y);

#endif
