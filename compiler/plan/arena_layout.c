// Offsets in the arena: best fit in three ways, of which the best is kept.
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/plan/buffers.h"
#include "compiler/support/integer.h"

// Placing the largest first is usually the better order, but it is quadratic.
enum { MOST_TO_PLACE_BY_SIZE = 4096 };

typedef struct Block {
  Storage *storage;
  int number;  // Breaks ties, since qsort is not stable.
  int64_t offset, bytes;
} Block;

typedef struct Event {
  int time;
  bool is_end;
  Block *block;
} Event;

typedef struct Gap {
  int64_t begin, end;
} Gap;

static int compare(int64_t a, int64_t b) { return (a > b) - (a < b); }

static int larger_first(const void *left, const void *right) {
  const Block *a = left;
  const Block *b = right;
  return a->bytes != b->bytes ? compare(b->bytes, a->bytes) : compare(a->number, b->number);
}

static int earlier_first(const void *left, const void *right) {
  const Event *a = left;
  const Event *b = right;
  if (a->time != b->time) return compare(a->time, b->time);
  return a->is_end != b->is_end ? compare(a->is_end, b->is_end) : larger_first(a->block, b->block);
}

static int64_t place_by_size(Arena *arena, Block *blocks, int count) {
  Block **by_offset = ARENA_ARRAY(arena, Block *, count);
  int64_t total = 0;
  for (int placed = 0; placed < count; ++placed) {
    Block *block = &blocks[placed];
    int64_t free_from = 0;
    Gap best = {-1, INT64_MAX - 1};
    for (int i = 0; i < placed; ++i) {
      const Block *other = by_offset[i];
      if (other->storage->last < block->storage->first ||
          block->storage->last < other->storage->first) {
        continue;
      }
      const int64_t room = other->offset - free_from;
      if (room >= block->bytes && room < best.end - best.begin)
        best = (Gap){free_from, other->offset};
      free_from = max_int(free_from, other->offset + other->bytes);
    }
    block->offset = best.begin >= 0 ? best.begin : free_from;
    total = max_int(total, block->offset + block->bytes);
    int slot = placed;
    for (; slot > 0 && by_offset[slot - 1]->offset > block->offset; --slot) {
      by_offset[slot] = by_offset[slot - 1];
    }
    by_offset[slot] = block;
  }
  return total;
}

// Free space in order of address. The last gap never ends.
typedef struct Gaps {
  Gap *at;
  int count;
} Gaps;

static void remove_gap(Gaps *gaps, int i) {
  memmove(&gaps->at[i], &gaps->at[i + 1], (size_t)(--gaps->count - i) * sizeof(Gap));
}

static int64_t take(Gaps *gaps, int64_t bytes) {
  int best = gaps->count - 1;
  for (int i = 0; i < gaps->count; ++i) {
    const int64_t room = gaps->at[i].end - gaps->at[i].begin;
    if (room >= bytes && room < gaps->at[best].end - gaps->at[best].begin) best = i;
    if (room == bytes) break;
  }
  const int64_t offset = gaps->at[best].begin;
  gaps->at[best].begin += bytes;
  if (gaps->at[best].begin == gaps->at[best].end) remove_gap(gaps, best);
  return offset;
}

static void give_back(Gaps *gaps, Gap gap) {
  int i = gaps->count++;
  for (; i > 0 && gaps->at[i - 1].begin > gap.begin; --i) gaps->at[i] = gaps->at[i - 1];
  gaps->at[i] = gap;
  for (int left = i; left >= 0 && left >= i - 1; --left) {
    if (gaps->at[left].end != gaps->at[left + 1].begin) continue;
    gaps->at[left].end = gaps->at[left + 1].end;
    remove_gap(gaps, left + 1);
  }
}

// Below `top`, a block goes against an end of the arena if it can, which leaves the middle whole.
// Along a chain of layers, results then take the two ends in turn.
static int64_t take_from_an_end(Gaps *gaps, int64_t bytes, int64_t top) {
  if (gaps->at[0].begin == 0 || gaps->count == 1) return take(gaps, bytes);
  Gap *highest = &gaps->at[gaps->count - 2];
  if (highest->end != top || highest->end - highest->begin <= bytes) return take(gaps, bytes);
  return highest->end -= bytes;
}

// `top` is the size to aim for, or 0.
static ArenaSize place_by_time(Arena *arena, Block *blocks, int count, int64_t top) {
  Event *events = ARENA_ARRAY(arena, Event, 2 * count);
  for (int i = 0; i < count; ++i) {
    events[i] = (Event){blocks[i].storage->first, false, &blocks[i]};
    events[count + i] = (Event){blocks[i].storage->last, true, &blocks[i]};
  }
  qsort(events, 2 * (size_t)count, sizeof(Event), earlier_first);
  Gaps gaps = {ARENA_ARRAY(arena, Gap, count + 3), 0};
  if (top > 0) gaps.at[gaps.count++] = (Gap){0, top};
  // The two must not merge.
  gaps.at[gaps.count++] = (Gap){top > 0 ? top + PLAN_ARENA_ALIGNMENT : 0, INT64_MAX};
  ArenaSize size = {0};
  int64_t live = 0;
  for (int i = 0; i < 2 * count; ++i) {
    Block *block = events[i].block;
    if (events[i].is_end) {
      give_back(&gaps, (Gap){block->offset, block->offset + block->bytes});
      live -= block->bytes;
    } else {
      block->offset = take_from_an_end(&gaps, block->bytes, top);
      live += block->bytes;
      size.bytes = max_int(size.bytes, block->offset + block->bytes);
      size.peak_live_bytes = max_int(size.peak_live_bytes, live);
    }
  }
  return size;
}

static void keep_offsets(const Block *blocks, int count) {
  for (int i = 0; i < count; ++i) blocks[i].storage->place.offset = blocks[i].offset;
}

ArenaSize assign_arena(Arena *arena, StorageVector storages) {
  Block *blocks = ARENA_ARRAY(arena, Block, storages.count);
  int count = 0;
  for (int i = 0; i < storages.count; ++i) {
    Storage *storage = storages.at[i];
    if (storage->place.space != SPACE_ARENA || storage->place.bytes == 0 ||
        storage->buffers.count == 0) {
      continue;
    }
    storage->first = INT_MAX;
    for (int k = 0; k < storage->buffers.count; ++k) {
      storage->first = (int)min_int(storage->first, storage->buffers.at[k]->first);
      storage->last = (int)max_int(storage->last, storage->buffers.at[k]->last | 1);
    }
    blocks[count++] = (Block){storage, i, 0, round_up(storage->place.bytes, PLAN_ARENA_ALIGNMENT)};
  }
  ArenaSize size = place_by_time(arena, blocks, count, 0);
  keep_offsets(blocks, count);
  if (count > MOST_TO_PLACE_BY_SIZE || size.bytes == size.peak_live_bytes) return size;
  qsort(blocks, (size_t)count, sizeof(Block), larger_first);
  const int64_t bytes = place_by_size(arena, blocks, count);
  if (bytes < size.bytes) {
    size.bytes = bytes;
    keep_offsets(blocks, count);
  }
  if (size.bytes > size.peak_live_bytes &&
      place_by_time(arena, blocks, count, size.peak_live_bytes).bytes == size.peak_live_bytes) {
    size.bytes = size.peak_live_bytes;
    keep_offsets(blocks, count);
  }
  return size;
}
