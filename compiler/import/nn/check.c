#include "compiler/import/nn/check.h"

#include <stdarg.h>

bool nn_check(HloBuilder *b, bool condition, const char *format, ...) {
  if (!condition) {
    va_list arguments;
    va_start(arguments, format);
    hlo_fail(b, "%s", arena_vprintf(b->arena, format, arguments));
    va_end(arguments);
  }
  return !hlo_failed(b);
}

bool nn_check_dims(HloBuilder *b, const char *what, const Hlo *x, Dims expected) {
  if (!dims_equal(hlo_dims(x), expected)) {
    hlo_fail(b, "%s must have shape %s, not %s", what, dims_string(b->arena, expected),
             dims_string(b->arena, hlo_dims(x)));
  }
  return !hlo_failed(b);
}

bool nn_check_leading_dims(HloBuilder *b, const char *what, const Hlo *x, Dims prefix) {
  if (!dims_equal(dims_slice(hlo_dims(x), 0, prefix.count), prefix)) {
    hlo_fail(b, "the shape of %s must start with %s, but is %s", what,
             dims_string(b->arena, prefix), dims_string(b->arena, hlo_dims(x)));
  }
  return !hlo_failed(b);
}

bool nn_check_gradient(HloBuilder *b, const Hlo *gradient, Dims output) {
  if (!dims_equal(hlo_dims(gradient), output)) {
    hlo_fail(b, "with channels last, the gradient is %s but the forward op gives %s",
             dims_string(b->arena, hlo_dims(gradient)), dims_string(b->arena, output));
  }
  return !hlo_failed(b);
}
