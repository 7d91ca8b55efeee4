#include "compiler/support/text_file.h"

#include <string.h>

#include "compiler/support/file_kind.h"

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

static bool starts_with(const char *at, size_t size, const char *prefix) {
  return size >= strlen(prefix) && strncmp(at, prefix, strlen(prefix)) == 0;
}

Bytes text_after_byte_order_mark(Bytes text) {
  size_t skipped = starts_with(text.data, text.size, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
  return skipped ? (Bytes){text.data + skipped, text.size - skipped} : text;
}

// Without a byte-order mark, it shows in the zero that goes with each ASCII character.
static bool is_utf16(Bytes text) {
  enum { SAMPLE_BYTES = 8 };
  if (starts_with(text.data, text.size, "\xff\xfe") ||
      starts_with(text.data, text.size, "\xfe\xff")) {
    return true;
  }
  if (text.size < SAMPLE_BYTES) return false;
  for (int i = 1; i < SAMPLE_BYTES; i++) {
    if (!text.data[i] == !text.data[i - 1]) return false;
  }
  return true;
}

const char *text_encoding_problem(Bytes text) {
  if (text.size == 0) return NULL;
  if (is_utf16(text)) return "it is UTF-16 text: save it as UTF-8";
  // A comment would take the rest of the file with it.
  if (!memchr(text.data, '\n', text.size) && memchr(text.data, '\r', text.size - 1) &&
      !memchr(text.data, '\0', text.size)) {
    return "its lines end in carriage returns alone: save it with LF or CRLF";
  }
  return NULL;
}

bool text_file_read(const char *path, Bytes *text, Diagnostics *diagnostics) {
  if (!file_read(path, text, diagnostics)) return false;
  const char *problem = text_encoding_problem(*text);
  if (!problem && strlen(text->data) < text->size) {
    const FileKind *kind = file_kind_guess(*text);
    const bool is_other_kind =
        kind && strcmp(kind->name, "HLO") != 0 && strcmp(kind->name, "MLIR") != 0;
    problem = is_other_kind ? kind->advice : "it has a zero byte, so it is not text";
  }
  if (problem) {
    file_free(text);
    return report_error(diagnostics, "%s: %s", path, problem);
  }
  Bytes rest = text_after_byte_order_mark(*text);
  if (rest.size < text->size) memmove((char *)text->data, rest.data, rest.size + 1);
  text->size = rest.size;
  return true;
}

const char *text_look_alike(const char *at, size_t size) {
  static const char QUOTE[] = "a curly quote; use a straight one";
  static const char DASH[] = "a typographic dash; use '-'";
  static const char *const PHRASES[][2] = {
      {"\u2018", QUOTE},
      {"\u2019", QUOTE},
      {"\u201c", QUOTE},
      {"\u201d", QUOTE},
      {"\u201e", QUOTE},
      // The same in Windows-1252.
      {"\x91", QUOTE},
      {"\x92", QUOTE},
      {"\x93", QUOTE},
      {"\x94", QUOTE},
      {"\u2013", DASH},
      {"\u2212", DASH},
      {"\u00a0", "a no-break space; use a plain one"},
      {"\u3000", "a full-width space; use a plain one"},
      {"\u200b", "a zero-width space; delete it"},
      {BYTE_ORDER_MARK, "a byte-order mark inside the file; delete it"},
  };
  for (int i = 0; i < COUNT_OF(PHRASES); i++) {
    if (starts_with(at, size, PHRASES[i][0])) return PHRASES[i][1];
  }
  return NULL;
}
