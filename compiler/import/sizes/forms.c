#include "compiler/import/sizes/forms.h"

#include "compiler/hlo/formula.h"
#include "compiler/import/sizes/tracker.h"
#include "compiler/support/integer.h"

static bool varies(const SizedForm *form, int dimension) { return form->varying >> dimension & 1; }

SizedForm sized_form(const Hlo *x) {
  SizedForm form = {.shape = x->shape};
  for (int d = 0; d < hlo_rank(x); d++)
    form.varying |= (unsigned)(sized_dimension(x, d) != NULL) << d;
  return form;
}

static bool is_of_its_kind(const SizedForm *form, const Hlo *x) {
  return hlo_type(x) == form->shape.type && hlo_rank(x) == form->shape.dims.count;
}

bool sized_form_holds(const SizedForm *form, const Hlo *x) {
  bool holds = is_of_its_kind(form, x);
  for (int d = 0; holds && d < hlo_rank(x); d++) {
    const int64_t capacity = form->shape.dims.at[d];
    holds = varies(form, d) ? hlo_dim(x, d) <= capacity || form->has_flagged_bound
                            : hlo_dim(x, d) == capacity && !sized_dimension(x, d);
  }
  return holds;
}

// A dimension that must grow does so to `bound`, unless that is negative.
static bool widen(const HloBuilder *b, SizedForm *form, const Hlo *x, int64_t bound) {
  if (sized_form_holds(form, x) || !is_of_its_kind(form, x)) return false;
  if (!tracker_of(b)->may_compute && !form->varying && !x->sizes) return false;
  for (int d = 0; d < hlo_rank(x); d++) {
    int64_t *capacity = &form->shape.dims.at[d];
    if (hlo_dim(x, d) == *capacity && !sized_dimension(x, d)) continue;
    form->varying |= 1U << d;
    form->has_grown |= hlo_dim(x, d) > *capacity;
    const bool takes_bound = bound >= 0 && hlo_dim(x, d) > *capacity;
    form->has_flagged_bound |= takes_bound;
    *capacity = max_int(takes_bound ? bound : max_int(*capacity, hlo_dim(x, d)), 2);
  }
  return true;
}

bool sized_widen_for_branch(const HloBuilder *b, SizedForm *form, const Hlo *x) {
  return widen(b, form, x, -1);
}

bool sized_widen_for_loop(const HloBuilder *b, SizedForm *form, const Hlo *x) {
  bool grows = false;
  for (int d = 0; d < hlo_rank(x); d++) grows |= hlo_dim(x, d) > form->shape.dims.at[d];
  const int64_t bound = grows ? flagged_bound(b) : -1;
  return !(grows && form->has_grown && bound < 0) && widen(b, form, x, bound);
}

HloShape sized_packed_shape(Arena *arena, const SizedForm *form) {
  if (!form->varying) return form->shape;
  HloShape parts[1 + HLO_MAX_RANK] = {form->shape};
  const int count = 1 + __builtin_popcount(form->varying);
  for (int i = 1; i < count; i++) parts[i] = hlo_array_shape(HLO_S64, NO_DIMS);
  return hlo_tuple_shape(arena, parts, count);
}

// Returns how many parts there are: the array, and then its sizes.
static int split(HloBuilder *b, const SizedForm *form, Hlo *x, Hlo **parts) {
  int count = 1;
  for (int d = 0; d < form->shape.dims.count; d++) {
    if (!varies(form, d)) continue;
    const int64_t capacity = form->shape.dims.at[d];
    Hlo *size = sized_size(b, x, d);
    Hlo *fault =
        fault_unless(b, hlo_compare_to(b, HLO_LE, size, (double)capacity), KILN_SIZE_IS_PAST_BOUND);
    parts[count++] = checked(b, size, fault);
    if (!form->is_cache) x = sized_fill_past(b, x, d, hlo_scalar_like(b, x, 0));
    x = with_capacity(b, x, d, capacity);
  }
  parts[0] = x;
  return count;
}

static Hlo *join(HloBuilder *b, const SizedForm *form, Hlo *const *parts) {
  Hlo *x = *parts++;
  for (int d = 0; d < form->shape.dims.count; d++) {
    if (!varies(form, d)) continue;
    Hlo *size = hlo_binary_int(b, HLO_MINIMUM, at_least(b, *parts++, 0), form->shape.dims.at[d]);
    x = sized_attach(b, x, d, analysis_canonical(tracker_of(b)->analysis, b, size));
  }
  return x;
}

Hlo *sized_pack(HloBuilder *b, const SizedForm *form, Hlo *x) {
  if (!form->varying) return x;
  Hlo *parts[1 + HLO_MAX_RANK];
  return hlo_tuple(b, parts, split(b, form, x, parts));
}

Hlo *sized_unpack(HloBuilder *b, const SizedForm *form, Hlo *packed) {
  if (!form->varying) return packed;
  Hlo *parts[1 + HLO_MAX_RANK] = {0};
  for (int i = 0; i <= __builtin_popcount(form->varying); i++)
    parts[i] = hlo_get_tuple_element(b, packed, i);
  return join(b, form, parts);
}

Hlo *sized_choose(HloBuilder *b, const SizedForm *form, Hlo *predicate, Hlo *x, Hlo *y) {
  Hlo *chosen[1 + HLO_MAX_RANK] = {0}, *other[1 + HLO_MAX_RANK] = {0};
  const int count = split(b, form, x, chosen);
  split(b, form, y, other);
  for (int i = 0; i < count; i++) chosen[i] = hlo_select(b, predicate, chosen[i], other[i]);
  return join(b, form, chosen);
}
