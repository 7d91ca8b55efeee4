#include "compiler/import/nn/mirror.h"

#include "compiler/hlo/formula.h"
#include "compiler/import/nn/check.h"

static bool expect_mirror_fits(HloBuilder *b, int dimension, int64_t room, int64_t low,
                               int64_t high) {
  return nn_check(b, low <= room && high <= room,
                  "the padding of dimension %d is larger than what it mirrors", dimension);
}

static Hlo *mirrored(HloBuilder *b, Hlo *x, int dimension, int64_t start, int64_t size) {
  return hlo_reverse(b, hlo_slice_in_dim(b, x, dimension, start, start + size), DIMS(dimension));
}

Hlo *nn_mirror_pad(HloBuilder *b, Hlo *x, Dims before, Dims after, NnMirror mirror) {
  int gap = mirror == NN_REFLECT;
  for (int d = 0; d < before.count; d++) {
    int64_t low = before.at[d], high = after.at[d], room = hlo_dim(x, d) - gap;
    if (low == 0 && high == 0) continue;
    if (!expect_mirror_fits(b, d, room, low, high)) return x;
    Hlo *head = mirrored(b, x, d, gap, low);
    Hlo *tail = mirrored(b, x, d, room - high, high);
    x = hlo_concatenate(b, HLO_LIST(head, x, tail), d);
  }
  return x;
}

Hlo *nn_mirror_pad_gradient(HloBuilder *b, Hlo *x, Dims before, Dims after, NnMirror mirror) {
  Hlo *zero = hlo_scalar_like(b, x, 0);
  int gap = mirror == NN_REFLECT;
  for (int d = 0; d < before.count; d++) {
    int64_t low = before.at[d], high = after.at[d], size = hlo_dim(x, d) - low - high;
    if (low == 0 && high == 0) continue;
    if (!expect_mirror_fits(b, d, size - gap, low, high)) return x;
    Hlo *head = hlo_pad_in_dim(b, mirrored(b, x, d, 0, low), zero, d, gap, size - gap - low);
    Hlo *tail =
        hlo_pad_in_dim(b, mirrored(b, x, d, low + size, high), zero, d, size - gap - high, gap);
    x = hlo_add(b, hlo_add(b, hlo_slice_in_dim(b, x, d, low, low + size), head), tail);
  }
  return x;
}
