#include "compiler/support/proto_lexer.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/support/text_file.h"

static bool is_one_of(char c, const char *characters) { return c && strchr(characters, c); }

static void skip_space(ProtoLexer *lexer) {
  bool in_comment = false;
  for (; lexer->at < lexer->end; lexer->at++) {
    char c = *lexer->at;
    in_comment = c == '#' || (in_comment && c != '\n' && c != '\r');
    if (!in_comment && !is_one_of(c, " \t\n\r\v\f")) return;
  }
}

ProtoLexer proto_lexer(const char *path, Bytes text, Diagnostics *diagnostics) {
  text = text_after_byte_order_mark(text);
  const char *start = text.size > 0 ? text.data : "";
  ProtoLexer lexer = {path, start, start, start + text.size, diagnostics};
  skip_space(&lexer);
  return lexer;
}

bool proto_lexer_fail(ProtoLexer *lexer, const char *position, const char *format, ...) {
  size_t line = 1;
  const char *line_start = lexer->start;
  for (const char *at = lexer->start; at < position; at++) {
    if (*at != '\n') continue;
    line++;
    line_start = at + 1;
  }
  va_list arguments;
  va_start(arguments, format);
  const char *cause = arena_vprintf(lexer->diagnostics->arena, format, arguments);
  va_end(arguments);
  return report_error(lexer->diagnostics, "%s:%zu:%td: %s", lexer->path, line,
                      position - line_start + 1, cause);
}

bool proto_lexer_expected(ProtoLexer *lexer, const char *what) {
  const char *at = lexer->at;
  if (at == lexer->end) return proto_lexer_fail(lexer, at, "expected %s, but the file ends", what);
  const char *look_alike = text_look_alike(at, (size_t)(lexer->end - at));
  if (look_alike) return proto_lexer_fail(lexer, at, "expected %s, found %s", what, look_alike);
  if (isprint((unsigned char)*at)) {
    return proto_lexer_fail(lexer, at, "expected %s, found '%c'%s", what, *at,
                            *at == '/' ? "; a comment starts with '#'" : "");
  }
  return proto_lexer_fail(lexer, at, "expected %s, found the byte 0x%02x; text must be UTF-8", what,
                          (unsigned char)*at);
}

bool proto_lexer_sees(const ProtoLexer *lexer, const char *characters) {
  return lexer->at < lexer->end && is_one_of(*lexer->at, characters);
}

bool proto_lexer_accept(ProtoLexer *lexer, char punctuation) {
  if (lexer->at == lexer->end || *lexer->at != punctuation) return false;
  lexer->at++;
  skip_space(lexer);
  return true;
}

static bool continues_word(const char *word, const char *at) {
  if (isalnum((unsigned char)*at) || is_one_of(*at, "_.")) return true;
  bool is_number = isdigit((unsigned char)*word) || *word == '.';
  return is_number && is_one_of(*at, "+-") && is_one_of(at[-1], "eE");
}

bool proto_lexer_word(ProtoLexer *lexer, const char *what, ProtoWord *word) {
  word->position = lexer->at;
  word->is_negative = proto_lexer_accept(lexer, '-');
  const char *first = lexer->at;
  while (lexer->at < lexer->end && continues_word(first, lexer->at)) lexer->at++;
  size_t length = (size_t)(lexer->at - first);
  if (length == 0) return proto_lexer_expected(lexer, what);
  if (length > PROTO_MAX_WORD) return proto_lexer_fail(lexer, first, "this word is too long");
  memcpy(word->text, first, length);
  word->text[length] = '\0';
  skip_space(lexer);
  return true;
}

// Reads at most `limit` digits, and returns how many there were.
static int read_digits(const char **at, const char *end, int base, int limit, uint32_t *value) {
  static const char digits[] = "0123456789abcdef";
  int count = 0;
  for (*value = 0; count < limit && *at < end; count++, (*at)++) {
    const char *digit = memchr(digits, tolower((unsigned char)**at), (size_t)base);
    if (!digit) break;
    *value = *value * (uint32_t)base + (uint32_t)(digit - digits);
  }
  return count;
}

static void write_utf8(uint32_t code, uint8_t **out) {
  static const uint8_t leads[] = {0x00, 0xc0, 0xe0, 0xf0};
  int tail = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  *(*out)++ = (uint8_t)(leads[tail] | code >> 6 * tail);
  while (tail-- > 0) *(*out)++ = (uint8_t)(0x80 | (code >> 6 * tail & 0x3f));
}

static bool decode_unicode(const char **at, const char *end, int digits, uint8_t **out) {
  uint32_t code, low;
  if (read_digits(at, end, 16, digits, &code) != digits || code > 0x10ffff) return false;
  if (code >> 10 == 0xd800 >> 10 && end - *at > 2 && memcmp(*at, "\\u", 2) == 0) {
    const char *next = *at + 2;
    if (read_digits(&next, end, 16, 4, &low) == 4 && low >> 10 == 0xdc00 >> 10) {
      code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
      *at = next;
    }
  }
  write_utf8(code, out);
  return true;
}

// `at` is just past the backslash, and before `end`.
static bool decode_escape(const char **at, const char *end, uint8_t **out) {
  static const char letters[] = "abfnrtv\\'\"?", meanings[] = "\a\b\f\n\r\t\v\\'\"?";
  uint32_t code;
  if (read_digits(at, end, 8, 3, &code) == 0) {
    char letter = *(*at)++;
    if (is_one_of(letter, "uU")) return decode_unicode(at, end, letter == 'u' ? 4 : 8, out);
    if (is_one_of(letter, letters)) {
      code = (uint8_t)meanings[strchr(letters, letter) - letters];
    } else if (!is_one_of(letter, "xX") || read_digits(at, end, 16, 2, &code) == 0) {
      return false;
    }
  }
  *(*out)++ = (uint8_t)code;
  return code <= UINT8_MAX;
}

// An editor may have curled only the closing quote.
static bool fail_unclosed_string(ProtoLexer *lexer, const char *line_end) {
  for (const char *at = lexer->at + 1; at < line_end; at++) {
    if (at[-1] & 0x80) continue;  // This may be the middle of a character.
    const char *look_alike = text_look_alike(at, (size_t)(line_end - at));
    if (!look_alike) continue;
    return proto_lexer_fail(lexer, at, "this string has no closing quote, but %s", look_alike);
  }
  return proto_lexer_fail(lexer, lexer->at, "this string has no closing quote");
}

static bool append_string(ProtoLexer *lexer, uint8_t **bytes, size_t *length) {
  const char *close = lexer->at + 1;
  while (close < lexer->end && *close != *lexer->at && *close != '\n') {
    close += *close == '\\' && close + 1 < lexer->end ? 2 : 1;
  }
  if (close == lexer->end || *close == '\n') return fail_unclosed_string(lexer, close);
  // No escape is shorter than what it stands for.
  *bytes = checked_allocation(realloc(*bytes, *length + (size_t)(close - lexer->at)));
  uint8_t *out = *bytes + *length;
  for (const char *at = lexer->at + 1; at < close;) {
    const char *character = at++;
    if (*character != '\\') {
      *out++ = (uint8_t)*character;
    } else if (!decode_escape(&at, close, &out)) {
      return proto_lexer_fail(lexer, character, "invalid escape sequence");
    }
  }
  *out = 0;
  *length = (size_t)(out - *bytes);
  lexer->at = close + 1;
  skip_space(lexer);
  return true;
}

bool proto_lexer_string(ProtoLexer *lexer, uint8_t **bytes, size_t *length) {
  if (!proto_lexer_sees(lexer, "\"'")) return proto_lexer_expected(lexer, "a string in quotes");
  uint8_t *joined = NULL;
  size_t joined_length = 0;
  while (proto_lexer_sees(lexer, "\"'")) {
    if (append_string(lexer, &joined, &joined_length)) continue;
    free(joined);
    return false;
  }
  *bytes = checked_allocation(realloc(joined, joined_length + 1));
  *length = joined_length;
  return true;
}
