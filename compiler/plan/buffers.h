// Buffers with live ranges: which may share storage, and where each goes in the arena.
//
// A buffer holds one value, from when it is written until it is last read. A storage is a piece of
// memory that buffers use in turn. To share is to move all of one storage's buffers into another,
// and the invariant is that no two buffers of different values overlap in both bytes and time.
//
// Time counts in halves of a step. A step at the even time t reads at t and writes at t + 1. What
// it must not overwrite, it reads at t + 1 too:
//
//   time          0   1   2   3   4   5
//   a = f(x)          [a---]                      b = -a reads a at 2, so b may take its place.
//   b = -a                    [b----------]       c = reverse(b) reads b at 5, so c may not.
//   c = reverse(b)                        [c--
#ifndef KILN_COMPILER_PLAN_BUFFERS_H_
#define KILN_COMPILER_PLAN_BUFFERS_H_

#include "compiler/plan/plan.h"

// Storage that one or more buffers use in turn.
typedef struct Storage {
  Place place;  // In the arena, the offset is not known until assign_arena.
  bool is_read_only;
  int alignment;    // What it must keep if it moves, or 0.
  int first, last;  // Set by assign_arena.
  VECTOR(struct Buffer *) buffers;
} Storage;

typedef struct Buffer {
  Storage *storage;
  int64_t offset, bytes;  // Within the storage.
  int first, last;        // When it is written, and when it is last read.
} Buffer;

typedef VECTOR(Storage *) StorageVector;

Buffer *storage_add_buffer(Arena *arena, Storage *storage, int64_t offset, int64_t bytes, int time);

// Gives two buffers of one size the same address, unless some value would then be overwritten
// while it is live. Call it once all live ranges are complete.
void try_to_share(Arena *arena, Buffer *a, Buffer *b);

typedef struct ArenaSize {
  int64_t bytes, peak_live_bytes;
} ArenaSize;

// Gives an offset to each storage that is in use and in the arena.
ArenaSize assign_arena(Arena *arena, StorageVector storages);

#endif
