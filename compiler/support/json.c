#include "compiler/support/json.h"

#include <math.h>
#include <string.h>

#include "compiler/support/text.h"

// The length of the character at `bytes` that Jansson takes as UTF-8, or 0.
static size_t character_length(const char *bytes, size_t available) {
  for (size_t length = 1; length <= 4 && length <= available; length++) {
    json_t *character = json_stringn(bytes, length);
    if (character == NULL) continue;
    json_decref(character);
    return length;
  }
  return 0;
}

json_t *json_from_bytes(const void *bytes, size_t length) {
  json_t *string = json_stringn(length > 0 ? bytes : "", length);
  if (string != NULL) return string;
  Text mended = {.arena = arena_create()};
  for (const char *at = bytes, *end = at + length; at < end;) {
    const size_t taken = character_length(at, (size_t)(end - at));
    text_append_bytes(&mended, at, taken);
    if (taken == 0) text_append(&mended, "\ufffd");
    at += taken > 0 ? taken : 1;
  }
  string = json_stringn(text_string(&mended), mended.length);
  arena_destroy(mended.arena);
  return string;
}

json_t *json_from_text(const char *text) { return json_from_bytes(text, strlen(text)); }

json_t *json_from_texts(const StringVector *texts) {
  json_t *array = json_array();
  for (int i = 0; i < texts->count; i++) json_push(array, json_from_text(texts->at[i]));
  return array;
}

json_t *json_from_number(double number) {
  if (!isfinite(number)) return json_null();
  const bool is_whole = fabs(number) < 1e15 && number == trunc(number);
  return is_whole ? json_integer((json_int_t)number) : json_real(number);
}

json_t *json_put(json_t *object, const char *key, json_t *value) {
  return checked_allocation(json_object_set_new(object, key, value) == 0 ? value : NULL);
}

json_t *json_push(json_t *array, json_t *value) {
  return checked_allocation(json_array_append_new(array, value) == 0 ? value : NULL);
}

// The three characters can only stand in strings, where any may be escaped.
static int append_escaped(const char *piece, size_t length, void *text) {
  size_t done = 0;
  for (size_t i = 0; i < length; i++) {
    if (piece[i] != '<' && piece[i] != '>' && piece[i] != '&') continue;
    text_append_bytes(text, piece + done, i - done);
    text_printf(text, "\\u%04x", piece[i]);
    done = i + 1;
  }
  text_append_bytes(text, piece + done, length - done);
  return 0;
}

Bytes json_print(json_t *value, Arena *arena) {
  Text text = {.arena = arena};
  const size_t flags = JSON_INDENT(2) | JSON_REAL_PRECISION(15);
  checked_allocation(json_dump_callback(value, append_escaped, &text, flags) == 0 ? value : NULL);
  json_decref(value);
  text_append(&text, "\n");
  return (Bytes){text_string(&text), text.length};
}
