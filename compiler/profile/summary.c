#include "compiler/profile/summary.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/profile/columns.h"
#include "compiler/support/integer.h"
#include "compiler/support/map.h"

// A narrower terminal gives the room of those columns to the names.
enum { LEAST_WIDTH_FOR_RATES = 72, LEAST_WIDTH_FOR_SHAPES = 110, WIDEST_SHAPE = 22 };

typedef struct Page {
  Text *text;
  Arena *arena;
  SummaryOptions options;
} Page;

// The figures come first, and the name takes the room that is left.
static void write_line(const Page *page, const char *figures, const char *name) {
  const int used = columns_append(page->text, figures, page->options.width);
  columns_append(page->text, name, page->options.width - used);
  text_append(page->text, "\n");
}

// Three significant digits, or more before the point.
static const char *figure(const Page *page, double x) {
  return arena_printf(page->arena, "%.*f", x < 9.995 ? 2 : x < 99.95 ? 1 : 0, x);
}

static const char *duration(const Page *page, double seconds) {
  static const char *const UNITS[] = {"ns", "us", "ms", "s"};
  double size = seconds * 1e9;
  int unit = 0;
  for (; size >= 999.5 && unit + 1 < COUNT_OF(UNITS); unit++) size /= 1000;
  return arena_printf(page->arena, "%s %s", figure(page, size), UNITS[unit]);
}

static const char *billions_a_second(const Page *page, double amount, double seconds) {
  return amount > 0 && seconds > 0 ? figure(page, amount / seconds / 1e9) : "";
}

static const char *runs_of(const Page *page, const ProfileKernels *kernels) {
  return arena_printf(page->arena, "%" PRId64 " run%s", kernels->runs,
                      kernels->runs == 1 ? "" : "s");
}

static bool has_runs(const ProfileKernels *kernels, Diagnostics *diagnostics) {
  return (kernels->runs > 0 && kernels->seconds > 0) ||
         report_error(diagnostics, "%s: the profile counted no time; save it after a run",
                      kernels->title);
}

static void write_time_of_a_run(const Page *page, const char *label,
                                const ProfileKernels *kernels) {
  write_line(page,
             arena_printf(page->arena, "%s%s a run: ", label, duration(page, kernels->seconds)),
             kernels->title);
}

static const char *others(const Page *page, int count) {
  return arena_printf(page->arena, "(%d more: see --top)", count);
}

// One more row takes no more room than the line that would stand for it.
static int rows_shown(const Page *page, int count) {
  return count - 1 <= page->options.most_rows ? count : (int)page->options.most_rows;
}

static void write_cells(const Page *page, const char *time, const char *share, const char *speed,
                        const char *bandwidth, const char *shape, int shape_width,
                        const char *name) {
  Text figures = {.arena = page->arena};
  text_printf(&figures, "%7s %6s  ", time, share);
  if (page->options.width >= LEAST_WIDTH_FOR_RATES)
    text_printf(&figures, "%7s %6s  ", speed, bandwidth);
  if (shape_width > 0)
    text_printf(&figures, "%*s", shape_width + 2 - columns_append(&figures, shape, shape_width),
                "");
  write_line(page, text_string(&figures), name);
}

static void write_item(const Page *page, const ProfileItem *item, double total, int shape_width) {
  write_cells(page, duration(page, item->seconds),
              arena_printf(page->arena, "%.1f%%", 100 * item->seconds / total),
              billions_a_second(page, item->operations, item->seconds),
              billions_a_second(page, item->bytes, item->seconds), item->shape, shape_width,
              item->name);
}

static int slowest_first(const void *a, const void *b) {
  const ProfileItem *x = a, *y = b;
  return x->seconds == y->seconds ? strcmp(x->name, y->name) : x->seconds > y->seconds ? -1 : 1;
}

static int width_of_shapes(const Page *page, const ProfileItem *items, int count) {
  if (page->options.grouping != BY_KERNEL || page->options.width < LEAST_WIDTH_FOR_SHAPES) return 0;
  int64_t width = (int64_t)strlen("result");
  for (int i = 0; i < count; i++) width = max_int(width, (int64_t)strlen(items[i].shape));
  return (int)min_int(width, WIDEST_SHAPE);
}

bool profile_summarise(ProfileKernels *kernels, SummaryOptions options, Text *text,
                       Diagnostics *diagnostics) {
  const Page *page = &(Page){text, diagnostics->arena, options};
  if (!has_runs(kernels, diagnostics) ||
      (options.grouping != BY_KERNEL &&
       !profile_kernels_group(kernels, options.grouping, diagnostics)))
    return false;
  write_time_of_a_run(page, "", kernels);
  const char *speed = billions_a_second(page, kernels->operations, kernels->seconds);
  write_line(page, arena_printf(page->arena, "The mean of %s", runs_of(page, kernels)),
             *speed ? arena_printf(page->arena, ", at %s GFLOP/s.", speed) : ".");
  text_append(text, "\n");

  ProfileItem *items = kernels->items.at;
  const int count = kernels->items.count, shown = rows_shown(page, count);
  if (count > 1) qsort(items, (size_t)count, sizeof(*items), slowest_first);
  const int shape_width = width_of_shapes(page, items, shown);
  write_cells(page, "time", "share", "GFLOP/s", "GB/s", "result", shape_width,
              PROFILE_GROUPING_NAMES[options.grouping]);
  for (int i = 0; i < shown; i++) write_item(page, &items[i], kernels->seconds, shape_width);
  ProfileItem rest = {.name = others(page, count - shown), .shape = ""};
  for (int i = shown; i < count; i++) rest.seconds += items[i].seconds;
  if (shown < count) write_item(page, &rest, kernels->seconds, shape_width);
  return true;
}

// A time is 0 on the side that lacks the row.
typedef struct Change {
  const char *name;
  double before, after;
} Change;

static int largest_first(const void *a, const void *b) {
  const Change *x = a, *y = b;
  const double first = fabs(x->after - x->before), second = fabs(y->after - y->before);
  return first == second ? strcmp(x->name, y->name) : first > second ? -1 : 1;
}

static void write_change(const Page *page, Change change) {
  double difference = change.after - change.before;
  if (fabs(difference) < 1e-9 * change.before) difference = 0;  // A profile's JSON is rounded.
  const char *signed_time = arena_printf(page->arena, "%s%s", difference < 0 ? "-" : "+",
                                         duration(page, fabs(difference)));
  write_line(page,
             arena_printf(page->arena, "%7s  %7s  %8s  ",
                          change.before > 0 ? duration(page, change.before) : "-",
                          change.after > 0 ? duration(page, change.after) : "-",
                          difference == 0 ? "0" : signed_time),
             change.name);
}

static const char *verdict(const Page *page, double before, double after) {
  if (fabs(after - before) <= 0.005 * before) return "A run takes about the same time.";
  return arena_printf(page->arena, "A run is %s times as %s.",
                      figure(page, fmax(before, after) / fmin(before, after)),
                      after < before ? "fast" : "slow");
}

// Each name is in a profile at most once. `changes` has room for both profiles' items.
static int match_by_name(const ProfileKernels *before, const ProfileKernels *after, Change *changes,
                         Arena *arena) {
  Map by_name = {.arena = arena};
  int count = 0;
  for (const ProfileItem *item = before->items.at; count < before->items.count; item++) {
    changes[count] = (Change){item->name, item->seconds, 0};
    map_put_string(&by_name, item->name, &changes[count++]);
  }
  for (int i = 0; i < after->items.count; i++) {
    const ProfileItem *item = &after->items.at[i];
    Change *change = map_get_string(&by_name, item->name);
    if (change == NULL) change = &changes[count++];
    change->name = item->name;
    change->after = item->seconds;
  }
  return count;
}

bool profile_compare(ProfileKernels *before, ProfileKernels *after, SummaryOptions options,
                     Text *text, Diagnostics *diagnostics) {
  const Page *page = &(Page){text, diagnostics->arena, options};
  if (!has_runs(before, diagnostics) || !has_runs(after, diagnostics) ||
      !profile_kernels_group(before, options.grouping, diagnostics) ||
      !profile_kernels_group(after, options.grouping, diagnostics))
    return false;
  write_time_of_a_run(page, "Before, ", before);
  write_time_of_a_run(page, "After,  ", after);
  write_line(page, verdict(page, before->seconds, after->seconds), "");
  text_append(text, "\n");

  Change *changes = ARENA_ARRAY(page->arena, Change, before->items.count + after->items.count);
  const int count = match_by_name(before, after, changes, page->arena);
  const int shown = rows_shown(page, count);
  qsort(changes, (size_t)count, sizeof(*changes), largest_first);
  write_line(page, " before    after    change  ", PROFILE_GROUPING_NAMES[options.grouping]);
  for (int i = 0; i < shown; i++) write_change(page, changes[i]);
  Change rest = {.name = others(page, count - shown)};
  for (int i = shown; i < count; i++) {
    rest.before += changes[i].before;
    rest.after += changes[i].after;
  }
  if (shown < count) write_change(page, rest);
  return true;
}
