#include "tokeniser.h"

#include <stdlib.h>
#include <string.h>

#include "vocabulary.h"

typedef struct Character {
  CharacterClass class_of;
  int bytes;
} Character;

static CharacterClass classify(uint32_t code_point) {
  size_t low = 0, high = CHARACTER_RANGE_COUNT;
  while (high - low > 1) {
    const size_t middle = (low + high) / 2;
    if (CHARACTER_RANGES[middle].first <= code_point) {
      low = middle;
    } else {
      high = middle;
    }
  }
  return CHARACTER_RANGES[low].class_of;
}

// A byte that starts no UTF-8 sequence is a character by itself.
static Character character_at(const char *text, const char *end) {
  const uint8_t first = (uint8_t)text[0];
  if (first < 0x80) return (Character){classify(first), 1};
  const int bytes = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;
  if (first < 0xc2 || first > 0xf4 || bytes > end - text) return (Character){OTHER, 1};
  uint32_t code_point = first & (0x7f >> bytes);
  for (int i = 1; i < bytes; i++) {
    if ((text[i] & 0xc0) != 0x80) return (Character){OTHER, 1};
    code_point = code_point << 6 | (text[i] & 0x3f);
  }
  return (Character){classify(code_point), bytes};
}

// Text is cut at each number, and the rest into the matches of GPT-2's pattern:
//   's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+
static const char *end_of_word(const char *word, const char *end) {
  static const char *const ENDINGS[] = {"'s", "'t", "'re", "'ve", "'m", "'ll", "'d", NULL};
  for (const char *const *ending = ENDINGS; *ending; ending++) {
    const size_t length = strlen(*ending);
    if (length <= (size_t)(end - word) && memcmp(word, *ending, length) == 0) return word + length;
  }
  Character first = character_at(word, end);
  if (first.class_of == NUMBER) return word + first.bytes;
  const char *at = word;
  if (*word == ' ' && word + 1 < end) {
    const Character second = character_at(word + 1, end);
    if (second.class_of == LETTER || second.class_of == OTHER) {
      first = second;
      at++;
    }
  }
  for (const char *last = at; at < end;) {
    const Character next = character_at(at, end);
    if (next.class_of != first.class_of) {
      // The last of several spaces belongs to what follows.
      return first.class_of == SPACE && next.class_of != NUMBER && last > word ? last : at;
    }
    last = at;
    at += next.bytes;
  }
  return end;
}

static int compare_pairs(const void *first, const void *second) {
  const Merge *a = first, *b = second;
  return a->left != b->left ? a->left - b->left : a->right - b->right;
}

static const Merge *first_merge(const int32_t *tokens, size_t count) {
  const Merge *first = NULL;
  for (size_t i = 1; i < count; i++) {
    const Merge pair = {.left = tokens[i - 1], .right = tokens[i]};
    const Merge *merge = bsearch(&pair, MERGES, MERGE_COUNT, sizeof pair, compare_pairs);
    if (merge && (!first || merge->rank < first->rank)) first = merge;
  }
  return first;
}

// Like the tokenizers library, it drops the few bytes that the vocabulary lacks.
static size_t tokenise_word(const char *word, const char *end, int32_t *tokens) {
  size_t count = 0;
  for (; word < end; word++) {
    if (BYTE_TOKENS[(uint8_t)*word] >= 0) tokens[count++] = BYTE_TOKENS[(uint8_t)*word];
  }
  for (const Merge *merge; (merge = first_merge(tokens, count));) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
      const int fits = i + 1 < count && tokens[i] == merge->left && tokens[i + 1] == merge->right;
      tokens[kept++] = fits ? merge->merged : tokens[i];
      i += fits;
    }
    count = kept;
  }
  return count;
}

size_t tokenise(const char *text, size_t length, int32_t *tokens) {
  size_t count = 0;
  for (const char *end = text + length; text < end;) {
    const char *next = end_of_word(text, end);
    count += tokenise_word(text, next, tokens + count);
    text = next;
  }
  return count;
}

const char *token_text(int32_t token, size_t *length) {
  *length = TOKEN_STARTS[token + 1] - TOKEN_STARTS[token];
  return TOKEN_BYTES + TOKEN_STARTS[token];
}
