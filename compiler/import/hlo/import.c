#include "compiler/import/hlo/import.h"

#include <string.h>

#include "compiler/import/draws.h"
#include "compiler/import/hlo/foreign.h"

static void add_interface(HloFunction *imported) {
  Arena *arena = imported->module->arena;
  HloComputation *entry = imported->module->entry;
  for (int i = 0; i < entry->parameters.count; i++) {
    const Hlo *parameter = entry->parameters.at[i];
    const HloArgument feed = {.kind = HLO_FEED,
                              .name = parameter->source ? parameter->source->node : "",
                              .node = parameter->name,
                              .shape = parameter->shape};
    VECTOR_PUSH(arena, &imported->arguments, feed);
  }
  const char *node = entry->root->name;
  if (hlo_type(entry->root) != HLO_TUPLE) {
    HloBuilder builder = hlo_builder(entry);
    hlo_finish(&builder, hlo_tuple(&builder, HLO_LIST(entry->root)));
  }
  const HloShape *tuple = &entry->root->shape;
  for (int i = 0; i < tuple->element_count; i++) {
    VECTOR_PUSH(arena, &imported->results,
                (HloResult){.name = "", .node = node, .shape = tuple->elements[i]});
  }
}

// input_output_alias={ {1}: (0, {}, may-alias) }
static void read_donations(Scanner *s, HloFunction *imported) {
  scan_expect(s, "{");
  for (int i = 0; scan_item(s, i, "}"); i++) {
    const char *place = scan_peek(s);
    scan_expect(s, "{");
    const int64_t result = *scan_peek(s) == '}' ? 0 : scan_integer(s);
    scan_expect(s, "}");
    scan_expect(s, ":");
    Scanner inside = *s;
    scan_expect(&inside, "(");
    const int64_t feed = scan_integer(&inside);
    const char *fault = inside.error ? inside.error : hlo_function_donate(imported, feed, result);
    if (fault) scan_fail(s, place, "input_output_alias: %s", fault);
    scan_skip_value(s);
  }
}

static void read_module_attributes(Scanner *s, HloFunction *imported) {
  if (!scan_accept_keyword(s, "HloModule")) return;
  scan_name(s);
  while (scan_accept(s, ",")) {
    const char *place = scan_peek(s);
    const char *name = scan_name(s);
    scan_expect(s, "=");
    if (strcmp(name, "input_output_alias") == 0) {
      read_donations(s, imported);
    } else if (strcmp(name, "num_partitions") != 0 && strcmp(name, "replica_count") != 0) {
      scan_skip_value(s);
    } else if (scan_integer(s) > 1) {
      scan_fail(s, place, "the program is for several devices: export the function for one");
    }
  }
}

bool hlo_import(Arena *arena, const char *path, const char *text, HloFunction *imported,
                Diagnostics *diagnostics) {
  *imported =
      (HloFunction){.module = hlo_parse(arena, path, text, parse_foreign_instruction, diagnostics)};
  if (!imported->module) return false;
  add_interface(imported);
  const char *fault = hlo_function_finish_interface(imported);
  if (!fault) fault = import_count_draws(imported);
  if (fault) return report_error(diagnostics, "%s: %s", path, fault);
  Scanner scanner = {.arena = arena, .next = text};
  read_module_attributes(&scanner, imported);
  if (scanner.error) scan_report(&scanner, path, text, diagnostics);
  return !scanner.error;
}
