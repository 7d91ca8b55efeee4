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

static const char *advice_for_binary(Bytes contents) {
  const FileKind *kind = file_kind_guess(contents);
  const bool is_other_kind =
      kind && strcmp(kind->name, "HLO") != 0 && strcmp(kind->name, "MLIR") != 0;
  return is_other_kind ? kind->advice : "it has a zero byte, so " TEXT_IS_NOT_UTF8;
}

bool text_file_read(const char *path, Bytes *text, Diagnostics *diagnostics) {
  if (!file_read(path, text, diagnostics)) return false;
  if (strlen(text->data) < text->size) {
    report_error(diagnostics, "%s: %s", path, advice_for_binary(*text));
    file_free(text);
    return false;
  }
  Bytes rest = text_after_byte_order_mark(*text);
  if (rest.size == text->size) return true;
  rest.data = checked_allocation(strdup(rest.data));
  file_free(text);
  *text = rest;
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
