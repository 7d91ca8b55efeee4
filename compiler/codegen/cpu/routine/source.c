// The routines' text as tokens, and where each name is defined.
#include <assert.h>
#include <ctype.h>
#include <string.h>

#include "compiler/codegen/cpu/routine/internal.h"
#include "compiler/routines/text.h"

static size_t token_length(const char *text) {
  size_t length = 0;
  while (isalnum(text[length]) || text[length] == '_') ++length;
  if (length > 0) return length;
  const bool is_doubled = text[1] == text[0] && strchr("+-&|", text[0]) != NULL;
  const bool is_equation = text[1] == '=' && strchr("+-*/<>=!", text[0]) != NULL;
  return is_doubled || is_equation || strncmp(text, "->", 2) == 0 ? 2 : 1;
}

// The last one is empty.
static Token tokenise(Arena *arena, const char *text) {
  StringVector tokens = {0};
  while (*text != '\0') {
    if (isspace(*text)) {
      ++text;
    } else if (*text == '#' || strncmp(text, "//", 2) == 0) {
      text += strcspn(text, "\n");
    } else {
      VECTOR_PUSH(arena, &tokens, arena_strndup(arena, text, token_length(text)));
      text += token_length(text);
    }
  }
  VECTOR_PUSH(arena, &tokens, "");
  return tokens.at;
}

bool is_next(const Translator *t, const char *token) { return strcmp(*t->at, token) == 0; }

bool accept_token(Translator *t, const char *token) {
  const bool found = is_next(t, token);
  t->at += found;
  return found;
}

void expect_token(Translator *t, const char *token) {
  const bool found = accept_token(t, token);
  assert(found);
  (void)found;
}

const char *take_token(Translator *t) { return *t->at++; }

static void skip_brackets(Translator *t) {
  int depth = 0;
  do {
    const char first = *take_token(t);
    depth += (first == '(' || first == '{') - (first == ')' || first == '}');
  } while (depth > 0);
}

void skip_statement(Translator *t) {
  const bool is_if = is_next(t, "if");
  if (accept_token(t, "if") || accept_token(t, "for") || accept_token(t, "while")) {
    skip_brackets(t);
    skip_statement(t);
    if (is_if && accept_token(t, "else")) skip_statement(t);
  } else if (is_next(t, "{")) {
    skip_brackets(t);
  } else {
    while (!accept_token(t, ";")) skip_brackets(t);
  }
}

static void index_enumerators(Translator *t) {
  while (!is_next(t, "}")) {
    const bool follows_separator = accept_token(t, "{") || accept_token(t, ",");
    if (is_next(t, "}")) return;
    if (follows_separator) map_put_string(&t->enumerators, *t->at, (void *)t->at);
    skip_brackets(t);
  }
}

static void index_function(Translator *t) {
  const Token start = t->at;
  while (!is_next(t, "(")) ++t->at;
  const char *name = t->at[-1];
  skip_brackets(t);
  if (is_next(t, "{")) {
    assert(map_get_string(&t->functions, name) == NULL);
    map_put_string(&t->functions, name, (void *)start);
  }
  skip_statement(t);
}

void index_source(Translator *t) {
  t->at = tokenise(t->ir->arena, ROUTINES_TEXT);
  while (!is_next(t, "")) {
    if (accept_token(t, "enum")) {
      index_enumerators(t);
      skip_statement(t);
    } else if (accept_token(t, "typedef")) {
      expect_token(t, "struct");
      const char *name = take_token(t);
      map_put_string(&t->structs, name, (void *)t->at);
      skip_brackets(t);
      skip_statement(t);
    } else {
      index_function(t);
    }
  }
}
