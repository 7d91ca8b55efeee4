#include "compiler/hlo/literal_set.h"

#include <string.h>

#include "compiler/support/integer.h"
#include "compiler/support/mapped_file.h"

// Each address is compared in full only once.
typedef struct Known {
  const void *data;
  const HloLiteral *member;
  struct Known *next;
} Known;

uint64_t hlo_literal_sample_hash(uint64_t seed, const HloLiteral *literal) {
  enum { SAMPLES = 64, SAMPLE_BYTES = 64 };
  const int64_t bytes = hlo_array_bytes(&literal->shape);
  for (int64_t at = 0; at < bytes; at += max_int(SAMPLE_BYTES, bytes / SAMPLES)) {
    seed = hash_bytes(seed, (const char *)literal->data + at,
                      (size_t)min_int(SAMPLE_BYTES, bytes - at));
  }
  return seed;
}

static const HloLiteral *find_equal(const Known *known, const HloLiteral *literal, size_t bytes) {
  for (; known != NULL; known = known->next) {
    if (known->data != known->member->data || memcmp(known->data, literal->data, bytes) != 0)
      continue;
    mapped_file_evict(known->data, bytes);
    mapped_file_evict(literal->data, bytes);
    return known->member;
  }
  return literal;
}

const HloLiteral *hlo_literal_set_add(HloLiteralSet *set, const HloLiteral *literal) {
  const uint64_t key[] = {(uint64_t)hlo_array_bytes(&literal->shape),
                          hlo_literal_sample_hash(0, literal)};
  Known *first = map_get(&set->by_sample, key, sizeof key);
  for (const Known *known = first; known != NULL; known = known->next) {
    if (known->data == literal->data) return known->member;
  }
  const Known added = {literal->data, find_equal(first, literal, key[0]), first};
  map_put(&set->by_sample, key, sizeof key, arena_copy(set->by_sample.arena, &added, sizeof added));
  return added.member;
}
