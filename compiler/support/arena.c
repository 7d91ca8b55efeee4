#include "compiler/support/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 64 * 1024 };

typedef struct Block {
  struct Block *previous;
  max_align_t data[];
} Block;

typedef struct Deferred {
  struct Deferred *previous;
  void (*release)(void *);
  void *object;
} Deferred;

struct Arena {
  Block *blocks;
  char *next;
  size_t available;
  Deferred *deferred;
};

static void (*out_of_memory_handler)(void);

void on_out_of_memory(void (*handler)(void)) { out_of_memory_handler = handler; }

void *checked_allocation(void *memory) {
  if (memory != NULL) return memory;
  if (out_of_memory_handler != NULL) out_of_memory_handler();
  fputs("kiln: out of memory\n", stderr);
  exit(1);
}

Arena *arena_create(void) { return checked_allocation(calloc(1, sizeof(Arena))); }

void arena_destroy(Arena *arena) {
  if (arena == NULL) return;
  for (Deferred *entry = arena->deferred; entry != NULL; entry = entry->previous) {
    entry->release(entry->object);
  }
  while (arena->blocks != NULL) {
    Block *block = arena->blocks;
    arena->blocks = block->previous;
    free(block);
  }
  free(arena);
}

static char *add_block(Arena *arena, size_t bytes) {
  Block *block = checked_allocation(bytes < SIZE_MAX / 2 ? calloc(1, sizeof(Block) + bytes) : NULL);
  block->previous = arena->blocks;
  arena->blocks = block;
  return (char *)block->data;
}

void *arena_alloc(Arena *arena, size_t bytes) {
  if (bytes > BLOCK_BYTES / 4) return add_block(arena, bytes);
  const size_t alignment = alignof(max_align_t);
  bytes = bytes == 0 ? alignment : (bytes + alignment - 1) / alignment * alignment;
  if (bytes > arena->available) {
    arena->next = add_block(arena, BLOCK_BYTES);
    arena->available = BLOCK_BYTES;
  }
  char *memory = arena->next;
  arena->next += bytes;
  arena->available -= bytes;
  return memory;
}

void *arena_copy(Arena *arena, const void *data, size_t bytes) {
  void *copy = arena_alloc(arena, bytes);
  return bytes == 0 ? copy : memcpy(copy, data, bytes);
}

char *arena_strndup(Arena *arena, const char *string, size_t length) {
  char *copy = arena_alloc(arena, length + 1);
  return length == 0 ? copy : memcpy(copy, string, length);
}

char *arena_strdup(Arena *arena, const char *string) {
  return arena_strndup(arena, string, strlen(string));
}

char *arena_vprintf(Arena *arena, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  const size_t bytes = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
  char *string = arena_alloc(arena, bytes);
  vsnprintf(string, bytes, format, again);
  va_end(again);
  return string;
}

char *arena_printf(Arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *string = arena_vprintf(arena, format, arguments);
  va_end(arguments);
  return string;
}

void arena_defer(Arena *arena, void (*release)(void *), void *object) {
  Deferred *entry = ARENA_NEW(arena, Deferred);
  *entry = (Deferred){arena->deferred, release, object};
  arena->deferred = entry;
}
