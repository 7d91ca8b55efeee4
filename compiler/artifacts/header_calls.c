#include "compiler/artifacts/header_calls.h"

// The pieces of a call that takes any count, in one language.
typedef struct BatchCall {
  Text parameters, feeds, results;
} BatchCall;

static void add_array(BatchCall *call, Text *list, const char *type, const char *word,
                      const char *name, int index) {
  const char *parameter = *name ? arena_printf(list->arena, "%s_%s", word, name)
                                : arena_printf(list->arena, "%s%d", word, index);
  text_printf(&call->parameters, ", %s *%s", type, parameter);
  text_printf(list, "%s%s", index > 0 ? ", " : "", parameter);
}

static BatchCall describe_batch_call(const HloFunction *function, Arena *arena) {
  BatchCall call = {{.arena = arena}, {.arena = arena}, {.arena = arena}};
  for (int i = 0, count = hlo_feed_count(function); i < count; i++) {
    const HloArgument *feed = &function->arguments.at[i];
    const char *type = arena_printf(arena, "const %s", c_element_type(feed->shape.type));
    add_array(&call, &call.feeds, type, "arg", feed->name, i);
  }
  for (int i = 0; i < function->results.count; i++) {
    const HloResult *result = &function->results.at[i];
    add_array(&call, &call.results, c_element_type(result->shape.type), "result", result->name, i);
  }
  return call;
}

static void print_arrays(Text *out, const char *indent, const BatchCall *call) {
  text_printf(out, "%sconst void *const feeds[] = {%s};\n%svoid *const results[] = {%s};\n", indent,
              text_string(&call->feeds), indent, text_string(&call->results));
}

void header_print_c_calls(Text *out, const Header *header) {
  const HloProgram *program = header->accessors.program;
  const char *prefix = header->class_name.c_prefix;
  for (int i = 0; has_named_functions(&header->accessors) && i < program->functions.count; i++) {
    const HloFunction *function = program->functions.at[i];
    text_printf(out,
                "\nenum { %s_%s_function = %d };\n"
                "static inline KilnStatus %s_%s_run(KilnInstance *instance) {\n"
                "  return kiln_run_function(instance, %d);\n"
                "}\n",
                prefix, function->name, i, prefix, function->name, i);
    if (function->batch_count == 0) continue;
    const BatchCall call = describe_batch_call(function, out->arena);
    text_printf(out,
                "\n// Takes any count: it is the first dimension of each array that has a batch.\n"
                "static inline KilnStatus %s_%s(KilnInstance *instance, size_t count%s) {\n",
                prefix, function->batch_call, text_string(&call.parameters));
    print_arrays(out, "  ", &call);
    text_printf(out, "  return kiln_run_batch(instance, %d, count, feeds, results);\n}\n", i);
  }
}

void header_print_class_calls(Text *out, const Header *header) {
  static const char RETURN[] = "    return XlaCompiledCpuFunction::Succeeded(";
  static const char INSTANCE[] = "XlaCompiledCpuFunction::kiln_instance()";
  const HloProgram *program = header->accessors.program;
  for (int i = 0; has_named_functions(&header->accessors) && i < program->functions.count; i++) {
    const HloFunction *function = program->functions.at[i];
    text_printf(out, "\n" OWN "  bool %s_run() {\n%s::kiln_run_function(%s, %d));\n  }\n",
                function->name, RETURN, INSTANCE, i);
    if (function->batch_count == 0) continue;
    const BatchCall call = describe_batch_call(function, out->arena);
    text_printf(out, "\n" OWN "  bool %s(size_t count%s) {\n", function->batch_call,
                text_string(&call.parameters));
    print_arrays(out, "    ", &call);
    text_printf(out, "%s::kiln_run_batch(%s, %d, count, feeds, results));\n  }\n", RETURN, INSTANCE,
                i);
  }
}
