#include "compiler/passes/extent.h"

#include "compiler/hlo/formula.h"
#include "compiler/support/integer.h"

static bool is_moderate(int64_t x) { return x >= -INT32_MAX && x <= INT32_MAX; }

Extent extent_of(int64_t period, Hlo *size, int64_t offset) {
  if (!is_moderate(period) || !is_moderate(offset) || offset >= period) return WHOLE_EXTENT;
  return (Extent){period, 1, {{size, size != NULL, offset, 1}}};
}

static ExtentTerm in_lowest_terms(ExtentTerm t) {
  const int64_t factor = greatest_common_divisor(t.scale, t.divisor);
  return (ExtentTerm){t.size, t.scale / factor, ceil_div(t.offset, factor), t.divisor / factor};
}

Extent extent_union(Extent a, Extent b) {
  if (a.period != b.period) return WHOLE_EXTENT;
  for (int i = 0; i < b.count; ++i) {
    const ExtentTerm term = b.terms[i];
    int k = 0;
    while (k < a.count && (a.terms[k].size != term.size || a.terms[k].scale != term.scale ||
                           a.terms[k].divisor != term.divisor))
      ++k;
    if (k == MOST_EXTENT_TERMS) return WHOLE_EXTENT;
    if (k == a.count) a.terms[a.count++] = term;
    a.terms[k].offset = max_int(a.terms[k].offset, term.offset);
  }
  return a;
}

Extent extent_map(Extent extent, int64_t period, int64_t scale, int64_t offset, int64_t divisor) {
  if (extent.period == 0 || !is_moderate(period) || !is_moderate(scale) || !is_moderate(offset) ||
      !is_moderate(divisor))
    return WHOLE_EXTENT;
  const int64_t factor = greatest_common_divisor(scale, divisor);
  if (offset == 0) scale /= factor, divisor /= factor;
  extent.period = period;
  for (int i = 0; i < extent.count; ++i) {
    ExtentTerm *t = &extent.terms[i];
    // Multiplying magnifies the rounding, which adds up to divisor - 1.
    const int64_t rounded = t->offset + (scale > 1 ? t->divisor - 1 : 0);
    if (!is_moderate(rounded)) return WHOLE_EXTENT;
    *t = in_lowest_terms((ExtentTerm){t->size, t->scale * scale,
                                      rounded * scale + offset * t->divisor, t->divisor * divisor});
    if (!is_moderate(t->scale) || !is_moderate(t->offset) || !is_moderate(t->divisor) ||
        ceil_div(t->offset, t->divisor) >= period)
      return WHOLE_EXTENT;
  }
  return extent;
}

bool extent_varies(const Extent *extent) {
  for (int i = 0; i < extent->count; ++i) {
    if (extent->terms[i].size != NULL) return true;
  }
  return false;
}

static Hlo *clamped(HloBuilder *b, Hlo *x, int64_t most) {
  return hlo_binary_int(b, HLO_MINIMUM, hlo_binary_int(b, HLO_MAXIMUM, x, 0), most);
}

static Hlo *build_term(HloBuilder *b, ExtentTerm t, int64_t period) {
  if (t.size == NULL) return hlo_scalar_int(b, HLO_S32, t.offset);
  const int64_t enough = ceil_div(period * t.divisor - t.offset, t.scale);
  if (!is_moderate(enough) || !is_moderate(enough * t.scale + max_int(t.offset, 0) + t.divisor))
    return NULL;
  Hlo *x = hlo_convert(b, clamped(b, hlo_reshape(b, t.size, NO_DIMS), enough), HLO_S32);
  if (t.scale > 1) x = hlo_binary_int(b, HLO_MULTIPLY, x, t.scale);
  x = hlo_binary_int(b, HLO_ADD, x, t.offset + t.divisor - 1);
  return t.divisor > 1 ? hlo_binary_int(b, HLO_DIVIDE, x, t.divisor) : x;
}

Hlo *extent_build(HloBuilder *b, const Extent *extent) {
  Hlo *greatest = NULL;
  for (int i = 0; i < extent->count; ++i) {
    Hlo *term = build_term(b, extent->terms[i], extent->period);
    if (term == NULL) return NULL;
    greatest = greatest != NULL ? hlo_max(b, greatest, term) : term;
  }
  return greatest != NULL ? clamped(b, greatest, extent->period) : NULL;
}
