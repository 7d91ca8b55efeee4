#include "compiler/profile/formats.h"

#include <math.h>
#include <string.h>

#include "compiler/support/integer.h"
#include "compiler/support/json.h"
#include "compiler/support/text.h"

static const char PAGE[] = {
#include "compiler/profile/page.inc"
    0};

static json_t *name_of(KilnBytes name) { return json_from_bytes(name.data, name.size); }

static void write_totals(json_t *json, const KilnProfileTables *tables, int64_t cycles,
                         KilnProfileWork work) {
  json_put(json, "cycles", json_integer(cycles));
  json_put(json, "seconds", json_from_number(kiln_profile_seconds(tables, cycles)));
  json_put(json, "flops", json_from_number(work.flops));
  json_put(json, "transcendentals", json_from_number(work.transcendentals));
  json_put(json, "bytes_accessed", json_from_number(work.bytes));
}

static void write_origin(json_t *json, const KilnProfileRow *row) {
  json_put(json, "hlo", name_of(row->long_name));
  json_t *nodes = json_put(json, "nodes", json_array());
  KilnBytes message = row->message;
  for (KilnBytes node; kiln_profile_next_node(&message, &node);) json_push(nodes, name_of(node));
}

static void write_row(json_t *json, const KilnProfileTables *tables, const KilnProfileRow *row) {
  json_put(json, "name", name_of(row->short_name));
  json_put(json, "category", name_of(row->category));
  write_origin(json, row);
  json_t *callees = json_put(json, "callees", json_array());
  KilnBytes message = row->message;
  for (uint64_t callee = 0; kiln_profile_next_callee(&message, &callee);)
    json_push(callees, name_of(tables->at[callee].name));
  write_totals(json, tables, row->cycles, row->work);
}

static void write_table(json_t *json, const KilnProfileTables *tables,
                        const KilnProfileTable *table) {
  json_put(json, "name", name_of(table->name));
  json_put(json, "is_entry", json_boolean(table->is_entry));
  json_put(json, "executions", json_integer(table->executions));
  write_totals(json, tables, table->cycles, table->work);
  json_t *instructions = json_put(json, "instructions", json_array());
  for (size_t i = 0; i < table->row_count; i++)
    write_row(json_push(instructions, json_object()), tables, &table->rows[i]);
}

static void release_document(void *document) { json_decref(document); }

json_t *profile_keep_document(json_t *document, Arena *arena) {
  arena_defer(arena, release_document, checked_allocation(document));
  return document;
}

void profile_set_roofs(json_t *document, Roofline roofline) {
  if (roofline.flops_per_second > 0)
    json_put(document, "peak_flops_per_second", json_from_number(roofline.flops_per_second));
  if (roofline.bytes_per_second > 0)
    json_put(document, "peak_bytes_per_second", json_from_number(roofline.bytes_per_second));
}

json_t *profile_document(const KilnProfileTables *tables, Roofline roofline, Arena *arena) {
  json_t *json = profile_keep_document(json_object(), arena);
  json_put(json, "version", json_integer(PROFILE_JSON_VERSION));
  json_put(json, "counter_ghz", json_from_number(tables->counter_ghz));
  profile_set_roofs(json, roofline);
  json_t *computations = json_put(json, "computations", json_array());
  for (size_t i = tables->count; i-- > 0;)
    write_table(json_push(computations, json_object()), tables, &tables->at[i]);
  return json;
}

Bytes profile_json(json_t *document, Arena *arena) {
  return json_print(json_incref(document), arena);
}

// Copies the page up to the next such mark, and returns what follows that.
static const char *copy_until(Text *page, const char *rest, const char *mark) {
  const char *at = strstr(rest, mark);
  text_append_bytes(page, rest, (size_t)(at - rest));
  return at + strlen(mark);
}

static void append_as_text(Text *page, const char *string) {
  json_t *utf8 = checked_allocation(json_from_text(string));
  for (const char *c = json_string_value(utf8); *c != '\0'; c++) {
    if (strchr("<>&", *c) != NULL) {
      text_printf(page, "&#%d;", *c);
    } else {
      text_append_bytes(page, c, 1);
    }
  }
  json_decref(utf8);
}

Bytes profile_html(json_t *document, const char *title, Arena *arena) {
  Text page = {.arena = arena};
  const char *rest = copy_until(&page, PAGE, "@TITLE@");
  append_as_text(&page, title);
  rest = copy_until(&page, rest, "@HEADING@");
  append_as_text(&page, title);
  rest = copy_until(&page, rest, "@PROFILE@");
  text_append(&page, profile_json(document, arena).data);
  text_append(&page, rest);
  return (Bytes){text_string(&page), page.length};
}

// Counters hold sums, not moments, so each instruction is one slice of its mean time per run. Each
// computation has a track, which starts under the row that calls it.
typedef struct Trace {
  json_t *events;
  const KilnProfileTables *tables;
  double microseconds_per_cycle;  // Divided by the number of runs.
  double *starts;                 // Of each table's track.
} Trace;

static json_t *add_event(Trace *trace, const char *phase, size_t table) {
  json_t *event = json_push(trace->events, json_object());
  json_put(event, "ph", json_string(phase));
  json_put(event, "pid", json_integer(1));
  json_put(event, "tid", json_integer((json_int_t)(trace->tables->count - table)));
  return event;
}

static void write_track_name(Trace *trace, size_t table) {
  json_t *event = add_event(trace, "M", table);
  json_put(event, "name", json_string("thread_name"));
  json_put(json_put(event, "args", json_object()), "name", name_of(trace->tables->at[table].name));
}

// Returns when it ends. Times are whole nanoseconds, so that a viewer's rounding overlaps no
// slices.
static double write_slice(Trace *trace, size_t table, const KilnProfileRow *row, double start) {
  double duration = round(1000 * (double)row->cycles * trace->microseconds_per_cycle) / 1000;
  json_t *json = add_event(trace, "X", table);
  json_put(json, "name", name_of(row->short_name));
  json_put(json, "cat", name_of(row->category));
  json_put(json, "ts", json_from_number(start));
  json_put(json, "dur", json_from_number(duration));
  json_t *args = json_put(json, "args", json_object());
  write_origin(args, row);
  json_put(args, "executions", json_integer(trace->tables->at[table].executions));
  write_totals(args, trace->tables, row->cycles, row->work);
  return start + duration;
}

static void write_track(Trace *trace, size_t index) {
  const KilnProfileTable *table = &trace->tables->at[index];
  double time = trace->starts[index];
  write_track_name(trace, index);
  for (const KilnProfileRow *row = table->rows; row < table->rows + table->row_count; row++) {
    KilnBytes message = row->message;
    for (uint64_t callee = 0; kiln_profile_next_callee(&message, &callee);)
      trace->starts[callee] = time;
    if (row->cycles > 0) time = write_slice(trace, index, row, time);
  }
}

Bytes profile_trace(const KilnProfileTables *tables, Arena *arena) {
  int64_t runs = max_int(tables->at[tables->count - 1].executions, 1);
  json_t *json = json_object();
  json_put(json, "displayTimeUnit", json_string("ns"));
  Trace trace = {.events = json_put(json, "traceEvents", json_array()),
                 .tables = tables,
                 .microseconds_per_cycle = 1e6 * kiln_profile_seconds(tables, 1) / (double)runs,
                 .starts = ARENA_ARRAY(arena, double, tables->count)};
  for (size_t i = tables->count; i-- > 0;) {
    if (tables->at[i].executions > 0) write_track(&trace, i);
  }
  return json_print(json, arena);
}
