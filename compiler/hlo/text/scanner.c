#include "compiler/hlo/text/scanner.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/hlo/names.h"
#include "compiler/support/text.h"
#include "compiler/support/text_file.h"

bool scan_fail(Scanner *s, const char *place, const char *format, ...) {
  if (s->error != NULL) return false;
  va_list arguments;
  va_start(arguments, format);
  s->error = arena_vprintf(s->arena, format, arguments);
  va_end(arguments);
  s->error_place = place;
  return false;
}

void scan_report(const Scanner *s, const char *path, const char *text, Diagnostics *diagnostics) {
  int line = 1;
  const char *line_start = text;
  for (const char *c = text; c < s->error_place; ++c) {
    if (*c != '\n') continue;
    ++line;
    line_start = c + 1;
  }
  report_error(diagnostics, "%s:%d:%d: %s", path, line, (int)(s->error_place - line_start) + 1,
               s->error);
}

static int name_length(const char *text) {
  int length = 0;
  while (hlo_is_name_character(text[length])) ++length;
  return length;
}

bool scan_expected(Scanner *s, const char *what) {
  const char *place = scan_peek(s);
  if (*place == '\0') return scan_fail(s, place, "expected %s, but the text ends", what);
  const char *look_alike = text_look_alike(place, SIZE_MAX);
  if (look_alike != NULL) return scan_fail(s, place, "expected %s, found %s", what, look_alike);
  if (!isprint((unsigned char)*place)) {
    return scan_fail(s, place, "expected %s, not the byte 0x%02x; text must be UTF-8", what,
                     (unsigned char)*place);
  }
  const int length =
      *place == '%' || hlo_is_name_character(*place) ? 1 + name_length(place + 1) : 1;
  return scan_fail(s, place, "expected %s, not '%.*s'", what, length < 40 ? length : 40, place);
}

const char *scan_peek(Scanner *s) {
  while (s->error == NULL) {
    if (isspace((unsigned char)*s->next)) {
      ++s->next;
    } else if (strncmp(s->next, "//", 2) == 0) {
      s->next += strcspn(s->next, "\r\n");
    } else if (strncmp(s->next, "/*", 2) == 0) {
      const char *end = strstr(s->next + 2, "*/");
      if (end == NULL) scan_fail(s, s->next, "this comment is not closed");
      if (end != NULL) s->next = end + 2;
    } else {
      return s->next;
    }
  }
  return "";
}

bool scan_accept(Scanner *s, const char *token) {
  if (strncmp(scan_peek(s), token, strlen(token)) != 0) return false;
  s->next += strlen(token);
  return true;
}

bool scan_accept_keyword(Scanner *s, const char *keyword) {
  return name_length(scan_peek(s)) == (int)strlen(keyword) && scan_accept(s, keyword);
}

bool scan_expect(Scanner *s, const char *token) {
  return scan_accept(s, token) || scan_expected(s, arena_printf(s->arena, "'%s'", token));
}

bool scan_item(Scanner *s, int64_t index, const char *close) {
  if (s->error != NULL || scan_accept(s, close)) return false;
  return index == 0 || scan_accept(s, ",") ||
         scan_expected(s, arena_printf(s->arena, "',' or '%s'", close));
}

const char *scan_name(Scanner *s) {
  scan_accept(s, "%");
  const char *name = scan_peek(s);
  const int length = name_length(name);
  if (length == 0) scan_expected(s, "a name");
  s->next += length;
  return arena_strndup(s->arena, name, length);
}

// Reads what follows a backslash.
static char scan_escape(Scanner *s) {
  int value = 0;
  int digits = 0;
  for (; digits < 3 && *s->next >= '0' && *s->next <= '7'; ++digits)
    value = 8 * value + (*s->next++ - '0');
  if (digits > 0) return (char)value;
  const char c = *s->next++;
  switch (c) {
    case 'n':
      return '\n';
    case 'r':
      return '\r';
    case 't':
      return '\t';
    default:
      return c;
  }
}

const char *scan_string(Scanner *s) {
  const char *place = scan_peek(s);
  Text text = {.arena = s->arena};
  if (!scan_expect(s, "\"")) return "";
  while (*s->next != '"') {
    if (*s->next == '\0') {
      scan_fail(s, place, "this string is not closed");
      return "";
    }
    char c = *s->next++;
    if (c == '\\' && *s->next != '\0') c = scan_escape(s);
    text_append_bytes(&text, &c, 1);
  }
  ++s->next;
  return text_string(&text);
}

static bool end_number(Scanner *s, const char *place, const char *end, bool in_range) {
  if (!in_range) return scan_fail(s, place, "this number is out of range");
  s->next = end;
  return true;
}

int64_t scan_integer(Scanner *s) {
  const char *place = scan_peek(s);
  if (!isdigit((unsigned char)place[*place == '-'])) return scan_expected(s, "an integer");
  char *end = NULL;
  errno = 0;
  const int64_t value = strtoll(place, &end, 10);
  return end_number(s, place, end, errno == 0) ? value : 0;
}

uint64_t scan_unsigned(Scanner *s) {
  const char *place = scan_peek(s);
  if (!isdigit((unsigned char)*place)) return scan_expected(s, "an unsigned integer");
  char *end = NULL;
  errno = 0;
  const uint64_t value = strtoull(place, &end, 10);
  return end_number(s, place, end, errno == 0) ? value : 0;
}

double scan_float(Scanner *s, bool is_double) {
  const char *place = scan_peek(s);
  char *end = NULL;
  errno = 0;
  const double value = is_double ? strtod(place, &end) : strtof(place, &end);
  if (end == place) return scan_expected(s, "a number");
  return end_number(s, place, end, errno == 0 || !isinf(value)) ? value : 0;
}

void scan_skip_value(Scanner *s) {
  int64_t depth = 0;
  do {
    const char *place = scan_peek(s);
    const int length = name_length(place);
    if (*place == '"') {
      scan_string(s);
    } else if (length > 0) {
      s->next += length;
    } else if (*place == '\0' || (depth == 0 && strchr("{[(", *place) == NULL)) {
      scan_expected(s, depth == 0 ? "a value" : "a closing bracket");
    } else {
      depth += (strchr("{[(", *place) != NULL) - (strchr("}])", *place) != NULL);
      ++s->next;
    }
  } while (depth > 0 && s->error == NULL);
}
