// kiln ops
#include "compiler/cli/command.h"
#include "compiler/import/onnx/registry.h"
#include "compiler/import/tensorflow/registry.h"
#include "compiler/import/tflite/registry.h"
#include "compiler/support/sort.h"

typedef struct OpsSettings {
  const char *format;
  bool by_family;
} OpsSettings;

// Appends the ops of a format's family, and returns the family's name, or null past the last.
typedef const char *FamilyLister(Arena *arena, int index, StringVector *types);

static const char *list_tensorflow(Arena *arena, int index, StringVector *types) {
  const TfFamily *family = tf_family(index);
  for (int i = 0; family && i < family->count; i++) {
    VECTOR_PUSH(arena, types, family->lowerings[i].type);
  }
  return family ? family->name : NULL;
}

static const char *list_onnx(Arena *arena, int index, StringVector *types) {
  const OnnxFamily *family = onnx_family(index);
  for (int i = 0; family && i < family->count; i++) {
    VECTOR_PUSH(arena, types,
                onnx_qualified_name(arena, family->domain, family->lowerings[i].type));
  }
  return family ? family->name : NULL;
}

static const char *list_tflite(Arena *arena, int index, StringVector *types) {
  const TfliteFamily *family = tflite_family(index);
  for (int i = 0; family && i < family->count; i++) {
    VECTOR_PUSH(arena, types, family->lowerings[i].name);
  }
  return family ? family->name : NULL;
}

typedef struct Format {
  const char *flag, *title;
  FamilyLister *list;
} Format;

static const Format FORMATS[] = {
    {"onnx", "ONNX", list_onnx},
    {"tensorflow", "TensorFlow", list_tensorflow},
    {"tflite", "TFLite", list_tflite},
};

static void *declare(FlagSet *flags) {
  OpsSettings *settings = ARENA_NEW(flags->arena, OpsSettings);
  flag_string(flags, "format=NAME", &settings->format,
              "Lists one format's ops: onnx, tensorflow or tflite. Default: all of them");
  flag_bool(flags, "table", &settings->by_family,
            "Prints a Markdown table for each format, with a row for each family");
  return settings;
}

static void print_distinct(StringVector types, const char *separator) {
  strings_sort(&types);
  for (int i = 0; i < types.count; i++) {
    if (i > 0 && strcmp(types.at[i - 1], types.at[i]) == 0) continue;
    printf("%s%s", i ? separator : "", types.at[i]);
  }
}

static void print_table(Arena *arena, const Format *format) {
  printf("## %s\n\n| Family | Ops |\n|---|---|\n", format->title);
  for (int f = 0;; f++) {
    StringVector types = {0};
    const char *family = format->list(arena, f, &types);
    if (!family) return;
    printf("| %s | ", family);
    print_distinct(types, ", ");
    puts(" |");
  }
}

static bool run(void *declared, const StringVector *operands, Diagnostics *diagnostics) {
  (void)operands;
  const OpsSettings *settings = declared;
  Arena *arena = diagnostics->arena;
  StringVector types = {0};
  Text known = {.arena = arena};
  for (int i = 0; i < COUNT_OF(FORMATS); i++) {
    text_printf(&known, "%s%s", i ? ", " : "", FORMATS[i].flag);
    if (settings->format && strcmp(settings->format, FORMATS[i].flag) != 0) continue;
    if (settings->by_family && types.count > 0) puts("");
    if (settings->by_family) print_table(arena, &FORMATS[i]);
    for (int f = 0; FORMATS[i].list(arena, f, &types); f++) continue;
  }
  if (types.count == 0) {
    return report_error(diagnostics, "--format=%s: it must be one of: %s", settings->format,
                        text_string(&known));
  }
  if (settings->by_family) return true;
  print_distinct(types, "\n");
  puts("");
  return true;
}

const Command OPS_COMMAND = {
    .name = "ops",
    .summary = "Lists the ops that kiln compiles",
    .declare = declare,
    .run = run,
};
