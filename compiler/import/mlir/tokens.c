#include "compiler/import/mlir/tokens.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/support/text.h"

static bool is_word_character(char c) {
  return isalnum((unsigned char)c) || (c != '\0' && strchr("_.$#@!%+-", c) != NULL);
}

static void skip_string(Scanner *s) {
  const char *start = s->next;
  const char *at = start + 1;
  for (at += strcspn(at, "\"\\"); *at == '\\' && at[1] != '\0'; at += strcspn(at, "\"\\")) at += 2;
  if (*at == '"') {
    s->next = at + 1;
  } else {
    scan_fail(s, start, "this string is not closed");
  }
}

static void skip_brackets(Scanner *s) {
  const char *start = s->next;
  for (int64_t depth = 0; s->error == NULL;) {
    s->next += strcspn(s->next, "\"<>()[]{}");
    if (*s->next == '\0') {
      scan_fail(s, start, "this bracket is not closed");
    } else if (*s->next == '"') {
      skip_string(s);
    } else {
      const char c = *s->next++;
      if (c == '>' && s->next[-2] == '-') continue;
      depth += strchr("<([{", c) != NULL ? 1 : -1;
      if (depth == 0) return;
    }
  }
}

static bool is_opening(char c) { return c != '\0' && strchr("<([{", c) != NULL; }

void mlir_skip_term(Scanner *s) {
  const char *start = scan_peek(s);
  if (s->error != NULL) return;
  while (is_word_character(*s->next)) ++s->next;
  if (*s->next == '"') {
    skip_string(s);
  } else if (is_opening(*s->next)) {
    skip_brackets(s);
  } else if (s->next == start) {
    scan_expected(s, "a value");
  }
}

// Dimension numbers and function types are terms joined by x and by arrows.
void mlir_skip_value(Scanner *s) {
  mlir_skip_term(s);
  while (s->error == NULL && s->next[-1] == ']' && *scan_peek(s) == 'x') {
    ++s->next;
    mlir_skip_term(s);
  }
  if (scan_accept(s, "->")) mlir_skip_term(s);
}

const char *mlir_read_string(Scanner *s) {
  const char *at = scan_peek(s);
  if (*at != '"') scan_expected(s, "a string");
  if (s->error == NULL) skip_string(s);
  if (s->error != NULL) return "";
  Text text = {.arena = s->arena};
  for (++at; at < s->next - 1; ++at) {
    char c = *at;
    if (c == '\\' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
      c = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
      at += 2;
    } else if (c == '\\') {
      c = *++at;
    }
    text_append_bytes(&text, &c, 1);
  }
  return text_string(&text);
}

const char *mlir_read_symbol(Scanner *s) {
  scan_accept(s, "@");
  return *scan_peek(s) == '"' ? mlir_read_string(s) : scan_name(s);
}

bool mlir_are_next(Scanner s, const char *first, const char *second) {
  return scan_accept(&s, first) && scan_accept(&s, second);
}
