#include "compiler/calibrate/samples.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "compiler/hlo/program.h"
#include "compiler/import/numpy/npz.h"

typedef struct Reader {
  Arena *arena;
  const char *path;
  NpzArrays arrays;
  bool *is_used;  // By array.
  Diagnostics *diagnostics;
} Reader;

static const char *name_of(const HloArgument *feed) {
  return *feed->name ? feed->name : feed->node;
}

static const NpzArray *find_array(const Reader *r, const HloArgument *feed, int index) {
  const char *keys[] = {feed->node, feed->name, arena_printf(r->arena, "arr_%d", index)};
  for (int k = 0; k < COUNT_OF(keys); k++) {
    for (int i = 0; i < r->arrays.count; i++) {
      if (r->is_used[i] || strcmp(r->arrays.at[i].key, keys[k]) != 0) continue;
      r->is_used[i] = true;
      return &r->arrays.at[i];
    }
  }
  Text found = {.arena = r->arena};
  for (int i = 0; i < r->arrays.count; i++)
    text_printf(&found, "%s\"%s\"", i > 0 ? ", " : "", r->arrays.at[i].key);
  report_error(r->diagnostics,
               "%s: argument %d needs an array named \"%s\" or \"arr_%d\"; it has %s", r->path,
               index, name_of(feed), index, r->arrays.count ? text_string(&found) : "none");
  return NULL;
}

// Samples are stacked along a new first axis, or joined along the feed's own. Otherwise it is -1.
static int64_t count_runs(Dims given, Dims feed) {
  if (dims_equal(given, feed)) return 1;
  if (given.count == 0) return -1;
  const Dims each = dims_erase(given, 0);
  if (dims_equal(each, feed)) return given.at[0];
  const bool is_joined = feed.count > 0 && feed.at[0] > 0 && dims_equal(each, dims_erase(feed, 0));
  return is_joined && given.at[0] % feed.at[0] == 0 ? given.at[0] / feed.at[0] : -1;
}

// Returns the position of the first value that the type cannot hold, or -1.
static int64_t convert(const HloLiteral *given, HloLiteral *converted) {
  const bool is_inexact = hlo_type_is(converted->shape.type, HLO_KIND_INEXACT);
  for (int64_t i = 0, size = dims_product(given->shape.dims); i < size; i++) {
    const double value = hlo_literal_get_double(given, i);
    if (converted != given) hlo_literal_set_double(converted, i, value);
    const double stored = hlo_literal_get_double(converted, i);
    if (is_inexact ? !isfinite(stored) : stored != value) return i;
  }
  return -1;
}

static bool read_feed(const Reader *r, const NpzArray *array, const HloArgument *feed,
                      HloLiteral **values, int64_t *runs) {
  if (!array->value) return report_error(r->diagnostics, "%s", array->problem);
  const HloShape *given = &array->value->shape;
  const HloType type = feed->shape.type;
  const char *place = arena_printf(r->arena, "%s: array \"%s\"", r->path, array->key);
  *runs = count_runs(given->dims, feed->shape.dims);
  if (*runs < 0 || (given->type != type && (hlo_type_is(type, HLO_KIND_COMPLEX) ||
                                            hlo_type_is(given->type, HLO_KIND_COMPLEX)))) {
    return report_error(r->diagnostics,
                        "%s is %s, but it must hold samples of %s, stacked along a new first axis "
                        "or joined along their own",
                        place, hlo_shape_string(r->arena, given),
                        hlo_shape_string(r->arena, &feed->shape));
  }
  if (*runs == 0) return report_error(r->diagnostics, "%s has no samples", place);
  *values = given->type == type
                ? array->value
                : hlo_literal_release_with(r->arena, hlo_literal_new(type, given->dims));
  const int64_t bad = convert(array->value, *values);
  if (bad < 0) return true;
  const double value = hlo_literal_get_double(array->value, bad);
  return report_error(r->diagnostics, "%s: sample %" PRId64 " holds %s, which is not a finite %s",
                      place, bad / dims_product(feed->shape.dims),
                      isnan(value) ? "NaN" : arena_printf(r->arena, "%.10g", value),
                      hlo_type_name(type));
}

bool samples_read(Arena *arena, const char *path, const HloFunction *function, Samples *samples,
                  Diagnostics *diagnostics) {
  Reader r = {.arena = arena, .path = path, .diagnostics = diagnostics};
  if (!npz_read(arena, path, &r.arrays, diagnostics)) return false;
  r.is_used = ARENA_ARRAY(arena, bool, r.arrays.count);
  const int feeds = hlo_feed_count(function);
  *samples = (Samples){.count = 1, .feeds = ARENA_ARRAY(arena, HloLiteral *, feeds)};
  for (int i = 0; i < feeds; i++) {
    const HloArgument *feed = &function->arguments.at[i];
    const NpzArray *array = find_array(&r, feed, i);
    int64_t runs = 0;
    if (!array || !read_feed(&r, array, feed, &samples->feeds[i], &runs)) return false;
    if (i > 0 && runs != samples->count) {
      return report_error(diagnostics,
                          "%s: array \"%s\" has %" PRId64 " samples, but \"%s\" has %" PRId64, path,
                          array->key, runs, name_of(&function->arguments.at[0]), samples->count);
    }
    samples->count = runs;
  }
  for (int i = 0; i < r.arrays.count; i++) {
    if (r.is_used[i]) continue;
    report_warning(diagnostics, "%s: no argument takes the array \"%s\"", path, r.arrays.at[i].key);
  }
  return true;
}
