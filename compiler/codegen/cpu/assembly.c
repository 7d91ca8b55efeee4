#include "compiler/codegen/cpu/assembly.h"

#include <ctype.h>
#include <string.h>

#include "compiler/support/map.h"
#include "compiler/support/text.h"

// How the lines start that describe the file.
static const char *const ONCE_IN_A_FILE[] = {"\t.file\t",
                                             "\t.build_version ",
                                             "\t.ios_version_min ",
                                             "\t.macosx_version_min ",
                                             "\t.tvos_version_min ",
                                             "\t.watchos_version_min ",
                                             "@feat.00 = "};

static const char *next_line(const char *line, const char *end) {
  const char *newline = memchr(line, '\n', (size_t)(end - line));
  return newline != NULL ? newline + 1 : end;
}

static bool describes_file(const char *line, const char *end) {
  for (int i = 0; i < COUNT_OF(ONCE_IN_A_FILE); i++) {
    const size_t length = strlen(ONCE_IN_A_FILE[i]);
    if (length <= (size_t)(end - line) && memcmp(line, ONCE_IN_A_FILE[i], length) == 0) return true;
  }
  return false;
}

static bool starts_name(char c) { return isalpha((unsigned char)c) || c == '_' || c == '.'; }

// An @ is part of COFF's __real@3f800000, but not of Mach-O's lCPI0_0@PAGE.
static size_t name_length(const char *name, const char *end, bool takes_at_sign) {
  const char *c = name;
  while (c < end && (starts_name(*c) || isdigit((unsigned char)*c) || *c == '$' ||
                     (takes_at_sign && *c == '@'))) {
    c++;
  }
  return (size_t)(c - name);
}

static size_t string_length(const char *quote, const char *end) {
  const char *c = quote + 1;
  while (c + 1 < end && *c != '"') c += *c == '\\' ? 2 : 1;
  return (size_t)((c < end ? c + 1 : end) - quote);
}

// The labels to rename have values that are not null.
static Map find_labels(Bytes assembly, const StringVector *functions, Arena *arena) {
  Map labels = {.arena = arena};
  const char *end = assembly.data + assembly.size;
  for (const char *line = assembly.data; line < end; line = next_line(line, end)) {
    const size_t length = name_length(line, end, true);
    if (line + length < end && line[length] == ':') map_put(&labels, line, length, arena);
  }
  for (int i = 0; i < functions->count; i++) {
    map_put_string(&labels, functions->at[i], NULL);
    map_put_string(&labels, arena_printf(arena, "_%s", functions->at[i]), NULL);  // On Mach-O.
  }
  return labels;
}

static void append_renamed(Text *out, const char *line, const char *end, const Map *labels,
                           const char *suffix) {
  const char *copied = line;
  for (const char *c = line; c < end;) {
    if (!starts_name(*c)) {
      c += *c == '"' ? string_length(c, end) : 1;
      continue;
    }
    size_t length = name_length(c, end, false);
    if (c + length < end && c[length] == '@' && map_get(labels, c, name_length(c, end, true)))
      length = name_length(c, end, true);
    c += length;
    if (!map_get(labels, c - length, length)) continue;
    text_append_bytes(out, copied, (size_t)(c - copied));
    text_append(out, suffix);
    copied = c;
  }
  text_append_bytes(out, copied, (size_t)(end - copied));
}

Bytes assembly_make_joinable(Bytes assembly, const StringVector *functions, int number,
                             Arena *arena) {
  const Map labels = find_labels(assembly, functions, arena);
  const char *suffix = arena_printf(arena, ".s%d", number);
  Text out = {.arena = arena};
  const char *end = assembly.data + assembly.size;
  for (const char *line = assembly.data; line < end; line = next_line(line, end)) {
    if (!describes_file(line, end))
      append_renamed(&out, line, next_line(line, end), &labels, suffix);
  }
  return (Bytes){text_string(&out), out.length};
}
