// kiln profile
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "compiler/cli/command.h"
#include "compiler/cli/loaded_model.h"
#include "compiler/cli/roofline.h"
#include "compiler/profile/saved.h"
#include "compiler/profile/summary.h"
#include "compiler/support/clock.h"
#include "compiler/support/integer.h"

typedef enum Format {
  FORMAT_SUMMARY,
  FORMAT_TABLE,
  FORMAT_JSON,
  FORMAT_TRACE,
  FORMAT_HTML,
  FORMAT_COUNT
} Format;

static const char *const FORMAT_NAMES[] = {"summary", "table", "json", "trace", "html"};

typedef struct ProfileSettings {
  CompileOptions options;
  const char *function;
  const char *format;
  const char *out;
  const char *title;
  const char *group_by;
  const char *baseline;
  int64_t top;
  int64_t runs;
  int64_t peak_gflops;
  int64_t peak_gbps;
} ProfileSettings;

// What the flags come to.
typedef struct View {
  Format format;
  SummaryOptions summary;
  Roofline roofline;
  ProfileKernels *baseline;  // May be null.
} View;

// A profile, as a run or a file gave it.
typedef struct Subject {
  const char *name;
  KilnProfile profile;  // Empty if the file was JSON.
  KilnProfileTables *tables;
  json_t *document;
} Subject;

static void *declare(FlagSet *flags) {
  ProfileSettings *settings = ARENA_NEW(flags->arena, ProfileSettings);
  declare_compiler_flags(flags, &settings->options, &settings->function);
  flag_string(
      flags, "format=NAME", &settings->format,
      "summary (the default on a terminal), table (elsewhere), json, trace (for Perfetto) or html");
  flag_string(flags, "out=FILE", &settings->out, "Default: standard output");
  flag_string(flags, "group_by=KEY", &settings->group_by,
              "A summary's rows: kernel (the default), layer, line or category");
  flag_positive(flags, "top=N", &settings->top, "How many rows a summary shows. Default: 15");
  flag_string(flags, "baseline=PROFILE", &settings->baseline,
              "An earlier profile, saved or JSON, that the summary compares this one with");
  flag_string(flags, "title=TEXT", &settings->title,
              "What the page and the summary call the model. Default: its file");
  flag_positive(flags, "runs=N", &settings->runs,
                "Counts N runs, after one to warm up. Default: half a second's worth");
  flag_positive(flags, "peak_gflops=N", &settings->peak_gflops,
                "The arithmetic roof. Default: measured, if a model is run");
  flag_positive(flags, "peak_gbps=N", &settings->peak_gbps,
                "The memory roof, in GB/s. Default: likewise");
  return settings;
}

// Its position, or `count` if it is absent.
static int find_name(const char *name, const char *const *names, int count) {
  int i = 0;
  while (i < count && strcmp(name, names[i]) != 0) i++;
  return i;
}

static bool writes_to_terminal(const ProfileSettings *settings) {
  return !settings->out && isatty(STDOUT_FILENO);
}

static int width_of_output(const ProfileSettings *settings) {
  enum { USUAL_WIDTH = 80 };
  const char *columns = getenv("COLUMNS");
  const long asked = columns ? strtol(columns, NULL, 10) : 0;
  if (asked > 0) return (int)min_int(asked, INT_MAX);
  if (!writes_to_terminal(settings)) return INT_MAX;
  struct winsize size;
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col
                                                                         : USUAL_WIDTH;
}

static bool choose_view(const ProfileSettings *settings, bool compares, View *view,
                        Diagnostics *diagnostics) {
  enum { USUAL_ROWS = 15 };
  const bool needs_summary = compares || settings->group_by || settings->top > 0;
  *view = (View){
      .format = needs_summary || writes_to_terminal(settings) ? FORMAT_SUMMARY : FORMAT_TABLE,
      .summary = {BY_KERNEL, settings->top > 0 ? settings->top : USUAL_ROWS,
                  width_of_output(settings)},
      .roofline = {1e9 * (double)settings->peak_gflops, 1e9 * (double)settings->peak_gbps}};
  if (settings->format) view->format = find_name(settings->format, FORMAT_NAMES, FORMAT_COUNT);
  if (view->format == FORMAT_COUNT) {
    return report_error(diagnostics, "--format=%s: it must be summary, table, json, trace or html",
                        settings->format);
  }
  if (needs_summary && view->format != FORMAT_SUMMARY) {
    return report_error(
        diagnostics, "--format=%s: only a summary compares profiles, or takes --group_by and --top",
        settings->format);
  }
  if (settings->group_by) {
    view->summary.grouping =
        find_name(settings->group_by, PROFILE_GROUPING_NAMES, PROFILE_GROUPING_COUNT);
  }
  return view->summary.grouping != PROFILE_GROUPING_COUNT ||
         report_error(diagnostics, "--group_by=%s: it must be kernel, layer, line or category",
                      settings->group_by);
}

static bool count_runs(LoadedModel *model, int64_t runs, Diagnostics *diagnostics) {
  const double default_seconds = 0.5;
  if (!loaded_model_run(model, diagnostics)) return false;
  kiln_reset_profile_counters(&model->instance);
  double end = clock_seconds() + default_seconds;
  for (int64_t i = 0; runs > 0 ? i < runs : clock_seconds() < end; i++) {
    if (!loaded_model_run(model, diagnostics)) return false;
  }
  return true;
}

static LoadedModel *load_model(const ProfileSettings *settings, CompileMetadata *metadata,
                               Diagnostics *diagnostics) {
  CompileOptions options = settings->options;
  options.xla_hlo_profile = true;
  options.metadata = metadata;
  return loaded_model_create(diagnostics->arena, options, diagnostics);
}

// Without input files every feed is zeros.
static bool run_function(LoadedModel *model, int function, int64_t runs, const StringVector *inputs,
                         KilnProfile *profile, Diagnostics *diagnostics) {
  loaded_model_select(model, function);
  if ((inputs->count > 0 && !loaded_model_read_inputs(model, inputs, diagnostics)) ||
      !count_runs(model, runs, diagnostics)) {
    return false;
  }
  *profile = loaded_model_profile(model);
  return true;
}

// `roofline` is null if the format shows none.
static bool run_model(const ProfileSettings *settings, int function, const StringVector *inputs,
                      KilnProfile *profile, Roofline *roofline, Diagnostics *diagnostics) {
  CompileMetadata metadata;
  LoadedModel *model = load_model(settings, &metadata, diagnostics);
  if (!model || !run_function(model, function, settings->runs, inputs, profile, diagnostics))
    return false;
  int64_t model_bytes =
      metadata.weight_bytes + (int64_t)kiln_memory_bytes(model->instance.model, NULL);
  if (compiles_for_cuda(&settings->options)) model_bytes += metadata.arena_bytes;
  return !roofline || roofline_measure(&settings->options, model_bytes, roofline, diagnostics);
}

static void free_tables(void *tables) { kiln_profile_tables_free(tables); }

static bool read_tables(Subject *subject, Roofline roofline, Diagnostics *diagnostics) {
  subject->tables = ARENA_NEW(diagnostics->arena, KilnProfileTables);
  arena_defer(diagnostics->arena, free_tables, subject->tables);
  if (!kiln_profile_tables_read(&subject->profile, subject->tables))
    return report_error(diagnostics, "%s: the profile is damaged", subject->name);
  subject->document = profile_document(subject->tables, roofline, diagnostics->arena);
  return true;
}

static bool open_file(const char *path, Roofline roofline, Subject *subject,
                      Diagnostics *diagnostics) {
  *subject = (Subject){.name = path};
  if (!profile_read_saved(path, &subject->profile, &subject->document, diagnostics)) return false;
  if (!subject->document) return read_tables(subject, roofline, diagnostics);
  profile_set_roofs(subject->document, roofline);
  return profile_kernels_read(subject->document, path, &(ProfileKernels){0}, diagnostics);
}

static bool open_baseline(const char *path, View *view, Diagnostics *diagnostics) {
  Subject subject;
  view->baseline = ARENA_NEW(diagnostics->arena, ProfileKernels);
  return open_file(path, view->roofline, &subject, diagnostics) &&
         profile_kernels_read(subject.document, path, view->baseline, diagnostics);
}

static Bytes format_table(const KilnProfile *profile, Arena *arena) {
  char *text = checked_allocation(kiln_profile_text(profile));
  arena_defer(arena, free, text);
  return (Bytes){text, strlen(text)};
}

static bool summarise(const Subject *subject, const char *title, const View *view, Text *text,
                      Diagnostics *diagnostics) {
  ProfileKernels kernels;
  if (!profile_kernels_read(subject->document, subject->name, &kernels, diagnostics)) return false;
  kernels.title = title;
  return view->baseline
             ? profile_compare(view->baseline, &kernels, view->summary, text, diagnostics)
             : profile_summarise(&kernels, view->summary, text, diagnostics);
}

static bool append_profile(const Subject *subject, const char *title, const View *view, Text *text,
                           Diagnostics *diagnostics) {
  Arena *arena = diagnostics->arena;
  if (view->format == FORMAT_SUMMARY) return summarise(subject, title, view, text, diagnostics);
  Bytes contents;
  if (view->format == FORMAT_JSON) {
    contents = profile_json(subject->document, arena);
  } else if (view->format == FORMAT_HTML) {
    contents = profile_html(subject->document, title, arena);
  } else if (subject->tables) {
    contents = view->format == FORMAT_TRACE ? profile_trace(subject->tables, arena)
                                            : format_table(&subject->profile, arena);
  } else {
    return report_error(diagnostics, "%s: a profile in JSON gives a summary or html, but no %s",
                        subject->name, FORMAT_NAMES[view->format]);
  }
  text_append_bytes(text, contents.data, contents.size);
  return true;
}

static bool write_output(const char *path, Bytes contents, Diagnostics *diagnostics) {
  if (path) return file_write_all(&(OutputFile){path, contents}, 1, diagnostics);
  fwrite(contents.data, 1, contents.size, stdout);
  return true;
}

static const char *title_of(const ProfileSettings *settings, const char *path, const char *function,
                            Arena *arena) {
  if (settings->title) path = settings->title;
  return function ? arena_printf(arena, "%s (%s)", path, function) : path;
}

static bool append_every_function(const ProfileSettings *settings, const FunctionSources *sources,
                                  const View *view, Text *text, Diagnostics *diagnostics) {
  LoadedModel *model = load_model(settings, NULL, diagnostics);
  if (!model) return false;
  for (int i = 0; i < sources->count; i++) {
    Subject subject = {.name = model_path(&sources->at[i].model)};
    if (!run_function(model, i, settings->runs, &(StringVector){0}, &subject.profile, diagnostics))
      return false;
    const char *function = model->function->name;
    if (i > 0) text_append(text, "\n");
    if (view->format == FORMAT_TABLE) text_printf(text, "Function %s\n\n", function);
    if (!read_tables(&subject, view->roofline, diagnostics) ||
        !append_profile(&subject, title_of(settings, subject.name, function, text->arena), view,
                        text, diagnostics))
      return false;
  }
  return true;
}

static bool append_model(const ProfileSettings *settings, const StringVector *inputs, View *view,
                         Text *text, Diagnostics *diagnostics) {
  FunctionSources sources = {0};
  if (!compile_list_functions(&settings->options, &sources, diagnostics)) return false;
  const bool is_text = view->format == FORMAT_TABLE || view->format == FORMAT_SUMMARY;
  if (sources.count > 1 && !settings->function && is_text && !view->baseline && inputs->count == 0)
    return append_every_function(settings, &sources, view, text, diagnostics);
  const int function = functions_find(&sources, settings->function, diagnostics);
  if (function < 0) return false;
  Roofline *shown =
      view->format == FORMAT_JSON || view->format == FORMAT_HTML ? &view->roofline : NULL;
  Subject subject = {.name = model_path(&sources.at[function].model)};
  const char *title =
      title_of(settings, subject.name, sources.count > 1 ? settings->function : NULL, text->arena);
  return run_model(settings, function, inputs, &subject.profile, shown, diagnostics) &&
         read_tables(&subject, view->roofline, diagnostics) &&
         append_profile(&subject, title, view, text, diagnostics);
}

static bool append_file(const ProfileSettings *settings, const char *path, View *view, Text *text,
                        Diagnostics *diagnostics) {
  Subject subject;
  if (!open_file(path, view->roofline, &subject, diagnostics)) return false;
  if (!subject.tables && !settings->format) view->format = FORMAT_SUMMARY;
  return append_profile(&subject, title_of(settings, path, NULL, text->arena), view, text,
                        diagnostics);
}

static bool run(void *declared, const StringVector *operands, Diagnostics *diagnostics) {
  const ProfileSettings *settings = declared;
  const bool has_model = compile_first_path(&settings->options) != NULL;
  const bool has_pair = !has_model && !settings->baseline && operands->count == 2;
  const char *baseline = has_pair ? operands->at[0] : settings->baseline;
  View view;
  if (!choose_view(settings, baseline != NULL, &view, diagnostics)) return false;
  if (!has_model && !has_pair && operands->count != 1) {
    return report_error(
        diagnostics,
        "name one saved profile, two to compare, or a model with --graph or --saved_model");
  }
  if (baseline && !open_baseline(baseline, &view, diagnostics)) return false;
  Text text = {.arena = diagnostics->arena};
  const bool ok = has_model ? append_model(settings, operands, &view, &text, diagnostics)
                            : append_file(settings, operands->at[operands->count - 1], &view, &text,
                                          diagnostics);
  return ok && write_output(settings->out, (Bytes){text_string(&text), text.length}, diagnostics);
}

const Command PROFILE_COMMAND = {
    .name = "profile",
    .summary = "Shows where the time goes, in a saved profile or in a model that it runs",
    .operands = "[EARLIER] PROFILE | [[NAME=]INPUT.npy... | INPUTS.npz...]",
    .declare = declare,
    .run = run,
};
