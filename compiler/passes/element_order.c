#include "compiler/passes/element_order.h"

#include "compiler/support/integer.h"

static void push_digit(ElementOrder *order, int64_t size, int64_t pitch) {
  const int last = order->sizes.count - 1;
  if (size == 1) return;
  if (last >= 0 && order->pitches.at[last] == size * pitch) {
    order->sizes.at[last] *= size;
    order->pitches.at[last] = pitch;
  } else {
    dims_push(&order->sizes, size);
    dims_push(&order->pitches, pitch);
  }
}

ElementOrder order_of_run(int64_t size, int64_t pitch) {
  ElementOrder order = {0};
  push_digit(&order, size, pitch);
  return order;
}

bool orders_equal(const ElementOrder *a, const ElementOrder *b) {
  return dims_equal(a->sizes, b->sizes) && dims_equal(a->pitches, b->pitches);
}

bool order_split(ElementOrder order, Dims dims, ElementOrder *parts) {
  int digit = 0;
  for (int d = 0; d < dims.count; ++d) {
    parts[d] = (ElementOrder){0};
    for (int64_t wanted = dims.at[d]; wanted > 1;) {
      int64_t *left = &order.sizes.at[digit];
      const int64_t taken = min_int(wanted, *left);
      if (wanted % taken != 0 || *left % taken != 0) return false;
      wanted /= taken;
      *left /= taken;
      push_digit(&parts[d], taken, *left * order.pitches.at[digit]);
      digit += *left == 1;
    }
  }
  return true;
}

bool order_transpose(ElementOrder *order, const Hlo *transpose) {
  ElementOrder parts[HLO_MAX_RANK];
  if (!order_split(*order, hlo_dims(transpose->operands[0]), parts)) return false;
  *order = (ElementOrder){0};
  for (int d = 0; d < hlo_rank(transpose); ++d) {
    const ElementOrder *part = &parts[transpose->dimensions.at[d]];
    for (int i = 0; i < part->sizes.count; ++i)
      push_digit(order, part->sizes.at[i], part->pitches.at[i]);
  }
  return !order->sizes.overflowed;
}

// Each digit's place in the original order.
static Dims original_places(const ElementOrder *order) {
  Dims places = dims_filled(order->pitches.count, 0);
  for (int i = 0; i < places.count; ++i) {
    for (int k = 0; k < places.count; ++k)
      places.at[i] += order->pitches.at[k] > order->pitches.at[i];
  }
  return places;
}

Hlo *order_apply(HloBuilder *b, const ElementOrder *order, Hlo *x) {
  const Dims places = original_places(order);
  x = hlo_reshape(b, x, dims_select(order->sizes, dims_inverse(places)));
  return hlo_reshape(b, hlo_transpose(b, x, places), DIMS(hlo_element_count(x)));
}

Hlo *order_undo(HloBuilder *b, const ElementOrder *order, Hlo *x) {
  x = hlo_transpose(b, hlo_reshape(b, x, order->sizes), dims_inverse(original_places(order)));
  return hlo_reshape(b, x, DIMS(hlo_element_count(x)));
}
