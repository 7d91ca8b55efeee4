// A profile for other programs and for browsers. The runtime writes the text form.
#ifndef KILN_COMPILER_PROFILE_FORMATS_H_
#define KILN_COMPILER_PROFILE_FORMATS_H_

#include "compiler/support/json.h"
#include "runtime/profile/table.h"

// What the machine can do. Zero means unknown.
typedef struct Roofline {
  double flops_per_second;
  double bytes_per_second;
} Roofline;

// It changes when a field goes or changes its meaning, not when one is added.
enum { PROFILE_JSON_VERSION = 1 };

// What --format=json prints, and what the page and the summary are made from. The arena owns it.
json_t *profile_document(const KilnProfileTables *tables, Roofline roofline, Arena *arena);
// Gives the document to the arena.
json_t *profile_keep_document(json_t *document, Arena *arena);
// Sets those that are known.
void profile_set_roofs(json_t *document, Roofline roofline);

Bytes profile_json(json_t *document, Arena *arena);
// One page that needs no other file. The title may hold any bytes.
Bytes profile_html(json_t *document, const char *title, Arena *arena);
// The average run, in the Trace Event format that Perfetto opens.
Bytes profile_trace(const KilnProfileTables *tables, Arena *arena);

#endif
