#include "compiler/plan/buffers.h"

// Sharing only saves time or space, so it is given up where checking would be quadratic.
enum { MOST_PAIRS_TO_CHECK = 4096 };

Buffer *storage_add_buffer(Arena *arena, Storage *storage, int64_t offset, int64_t bytes,
                           int time) {
  Buffer *buffer = ARENA_NEW(arena, Buffer);
  *buffer = (Buffer){storage, offset, bytes, time, time};
  VECTOR_PUSH(arena, &storage->buffers, buffer);
  return buffer;
}

static bool interfere(const Buffer *a, const Buffer *b, int64_t shift) {
  const int64_t b_offset = b->offset + shift;
  if (a->offset + a->bytes <= b_offset || b_offset + b->bytes <= a->offset) return false;
  // A step can write over what it reads only if the two coincide exactly.
  const int to_end_of_step = a->offset == b_offset && a->bytes == b->bytes ? 0 : 1;
  return a->first <= (b->last | to_end_of_step) && b->first <= (a->last | to_end_of_step);
}

static bool try_to_move(Arena *arena, Storage *guest, Storage *host, int64_t shift) {
  const Space movable = host->place.space == SPACE_LOCAL ? SPACE_LOCAL : SPACE_ARENA;
  if (guest->place.space != movable || host->is_read_only || shift < 0 ||
      (guest->alignment > 0 && shift % guest->alignment != 0) ||
      shift + guest->place.bytes > host->place.bytes ||
      (int64_t)guest->buffers.count * host->buffers.count > MOST_PAIRS_TO_CHECK) {
    return false;
  }
  for (int i = 0; i < host->buffers.count; ++i) {
    for (int k = 0; k < guest->buffers.count; ++k) {
      if (interfere(host->buffers.at[i], guest->buffers.at[k], shift)) return false;
    }
  }
  for (int k = 0; k < guest->buffers.count; ++k) {
    Buffer *buffer = guest->buffers.at[k];
    buffer->storage = host;
    buffer->offset += shift;
    VECTOR_PUSH(arena, &host->buffers, buffer);
  }
  guest->buffers.count = 0;
  if (guest->alignment > host->alignment) host->alignment = guest->alignment;
  return true;
}

void try_to_share(Arena *arena, Buffer *a, Buffer *b) {
  if (a->storage == b->storage || a->bytes != b->bytes) return;
  const bool a_is_host = a->storage->buffers.count >= b->storage->buffers.count;
  const Buffer *host = a_is_host ? a : b;
  const Buffer *guest = a_is_host ? b : a;
  const int64_t shift = host->offset - guest->offset;
  if (!try_to_move(arena, guest->storage, host->storage, shift)) {
    try_to_move(arena, host->storage, guest->storage, -shift);
  }
}
