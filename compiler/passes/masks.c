#include "compiler/passes/masks.h"

#include <math.h>

#include "compiler/hlo/limits.h"

// The instruction that computes the elements.
static Site producer(Site site) {
  for (;;) {
    if (site.x->opcode == HLO_RESHAPE) {
      site = site_operand(site, 0);
    } else if (site.x->opcode == HLO_PARAMETER && site.fusion != NULL) {
      site = (Site){site.fusion->operands[site.x->attributes.number], NULL};
    } else if (site.x->opcode == HLO_FUSION && site.fusion == NULL &&
               (hlo_type(site.x) == HLO_TUPLE || hlo_element_count(site.x) > 1)) {
      site = (Site){site.x->callees[0]->root, site.x};
    } else {
      return site;
    }
  }
}

static Site without_broadcasts(Site site) {
  for (site = producer(site); site.x->opcode == HLO_BROADCAST;)
    site = producer(site_operand(site, 0));
  return site;
}

// What every element equals, if that is stored and can be a size.
static Hlo *stored_scalar(Site site) {
  site = without_broadcasts(site);
  const HloType type = hlo_type(site.x);
  const bool is_size = (type == HLO_S32 || type == HLO_S64) && hlo_element_count(site.x) == 1;
  return is_size && site.fusion == NULL ? site.x : NULL;
}

static const HloLiteral *constant_scalar(Site site) {
  const Hlo *x = without_broadcasts(site).x;
  return x->opcode == HLO_CONSTANT && hlo_element_count(x) == 1 ? x->attributes.literal : NULL;
}

static Mask along(Mask mask, const Hlo *x, int64_t dimension) {
  mask.stride = dims_strides(hlo_dims(x)).at[dimension];
  mask.length = hlo_dim(x, dimension);
  return mask;
}

// The dimension of x that the mask runs along, or -1.
static int dimension_of(Mask mask, const Hlo *x) {
  const int d = hlo_dimension_of_span(hlo_dims(x), mask.stride * mask.length);
  return d >= 0 && hlo_dim(x, d) == mask.length && along(mask, x, d).stride == mask.stride ? d : -1;
}

static bool takes_a_corner(const Hlo *slice) {
  for (int d = 0; d < hlo_rank(slice); ++d) {
    if (slice->attributes.slice->starts.at[d] != 0 || slice->attributes.slice->strides.at[d] != 1)
      return false;
  }
  return true;
}

// `found` has the size once the walk is below the comparison.
static Mask follow(Site site, Mask found) {
  site = producer(site);
  const Hlo *x = site.x;
  if (x->opcode == HLO_IOTA && found.size != NULL) return along(found, x, x->dimensions.at[0]);
  if (x->opcode == HLO_COMPARE && found.size == NULL &&
      x->attributes.comparison.direction == HLO_LT) {
    found = (Mask){stored_scalar(site_operand(site, 1)),
                   .is_importers = x->source == &HLO_REAL_ELEMENTS};
    return found.size != NULL ? follow(site_operand(site, 0), found) : (Mask){0};
  }
  if (x->opcode != HLO_BROADCAST && x->opcode != HLO_TRANSPOSE &&
      (x->opcode != HLO_SLICE || !takes_a_corner(x)))
    return (Mask){0};
  const Mask mask = follow(site_operand(site, 0), found);
  const int d = mask.size != NULL ? dimension_of(mask, x->operands[0]) : -1;
  if (d < 0) return (Mask){0};
  if (x->opcode == HLO_SLICE) return along(mask, x, d);
  return along(mask, x,
               x->opcode == HLO_BROADCAST ? x->dimensions.at[d] : dims_find(x->dimensions, d));
}

Mask find_mask(Site predicate) { return follow(predicate, (Mask){0}); }

static bool is_extreme(const HloLiteral *value, HloOpcode extreme) {
  const bool is_least = extreme == HLO_MINIMUM;
  switch (value->shape.type) {
    case HLO_F32:
      return hlo_literal_get_double(value, 0) == (is_least ? -INFINITY : INFINITY);
    case HLO_S32:
      return hlo_literal_get_int(value, 0) == (is_least ? INT32_MIN : INT32_MAX);
    case HLO_S64:
      return hlo_literal_get_int(value, 0) == (is_least ? INT64_MIN : INT64_MAX);
    default:
      return false;
  }
}

Mask find_mask_with_extreme(Site select, Dims dims, int dimension, HloOpcode extreme) {
  select = producer(select);
  if (select.x->opcode != HLO_SELECT) return (Mask){0};
  const HloLiteral *fill = constant_scalar(site_operand(select, 2));
  const Mask mask = find_mask(site_operand(select, 0));
  const bool fits =
      mask.length == dims.at[dimension] && mask.stride == dims_strides(dims).at[dimension];
  return fits && fill != NULL && is_extreme(fill, extreme) ? mask : (Mask){0};
}

Extent extent_of_windows(Site starts, int64_t window, int64_t dimension_size) {
  starts = without_broadcasts(starts);
  if (starts.x->opcode == HLO_SLICE || starts.x->opcode == HLO_TRANSPOSE)
    return extent_of_windows(site_operand(starts, 0), window, dimension_size);
  Hlo *greatest = stored_scalar(starts);
  for (int k = 0; k < 2 && greatest == NULL && starts.x->opcode == HLO_MINIMUM; ++k)
    greatest = stored_scalar(site_operand(starts, 1 - k));
  if (greatest == NULL && starts.x->opcode == HLO_CLAMP)
    greatest = stored_scalar(site_operand(starts, 2));
  return greatest != NULL ? extent_of(dimension_size, greatest, window) : WHOLE_EXTENT;
}
