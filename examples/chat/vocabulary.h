// The tokeniser's tables. export.py writes them as vocabulary.c, so nothing is loaded at the start.
#ifndef CHAT_VOCABULARY_H_
#define CHAT_VOCABULARY_H_

#include <stddef.h>
#include <stdint.h>

// Token t stands for the bytes from TOKEN_STARTS[t] to TOKEN_STARTS[t + 1].
extern const char TOKEN_BYTES[];
extern const uint32_t TOKEN_STARTS[];
extern const int32_t BYTE_TOKENS[256];  // -1 for a byte that has no token.
extern const int32_t TURN_START_TOKEN, TURN_END_TOKEN;

typedef struct Merge {
  int32_t left, right;
  int32_t rank;  // The lowest is applied first.
  int32_t merged;
} Merge;

extern const Merge MERGES[];  // Sorted by `left`, and then by `right`.
extern const size_t MERGE_COUNT;

typedef enum CharacterClass { OTHER, LETTER, NUMBER, SPACE } CharacterClass;

// The code points from `first` to the next range's.
typedef struct CharacterRange {
  uint32_t first;
  CharacterClass class_of;
} CharacterRange;

extern const CharacterRange CHARACTER_RANGES[];
extern const size_t CHARACTER_RANGE_COUNT;

#endif
