#include "compiler/import/numpy/zip_member.h"

#include <stdlib.h>
#include <zlib.h>

#include "compiler/support/cursor.h"
#include "compiler/support/integer.h"
#include "compiler/support/mapped_file.h"

enum { LEAST_PIECE_BYTES = 1 << 16, MOST_PIECE_BYTES = 1 << 28 };
enum { CENTRAL_SIGNATURE = 0x02014b50, LOCAL_SIGNATURE = 0x04034b50, ZIP64_FIELD = 1, STORED = 0 };

typedef struct Entry {
  uint64_t method, checksum, packed_size, size, offset;
  Bytes name;
} Entry;

// The field has the true value of each number that is all ones, in this order.
static bool read_zip64_field(Cursor extra, Entry *entry) {
  uint64_t *const numbers[] = {&entry->size, &entry->packed_size, &entry->offset};
  while (cursor_has_more(&extra)) {
    const uint64_t kind = cursor_little_endian(&extra, 2);
    Cursor field = {.rest = cursor_bytes(&extra, cursor_little_endian(&extra, 2))};
    for (int i = 0; kind == ZIP64_FIELD && i < COUNT_OF(numbers); i++) {
      if (*numbers[i] == UINT32_MAX) *numbers[i] = cursor_little_endian(&field, 8);
    }
    if (field.failed) return false;
  }
  return true;
}

static bool read_entry(Bytes archive, uint64_t offset, Entry *entry) {
  Cursor c = {.rest = archive};
  cursor_bytes(&c, offset);
  if (cursor_little_endian(&c, 4) != CENTRAL_SIGNATURE) return false;
  cursor_bytes(&c, 6);  // Versions and flags.
  entry->method = cursor_little_endian(&c, 2);
  cursor_bytes(&c, 4);  // The time.
  entry->checksum = cursor_little_endian(&c, 4);
  entry->packed_size = cursor_little_endian(&c, 4);
  entry->size = cursor_little_endian(&c, 4);
  const uint64_t name_bytes = cursor_little_endian(&c, 2);
  const uint64_t extra_bytes = cursor_little_endian(&c, 2);
  cursor_bytes(&c, 10);  // The comment's length, the disk and attributes.
  entry->offset = cursor_little_endian(&c, 4);
  entry->name = cursor_bytes(&c, name_bytes);
  return read_zip64_field((Cursor){.rest = cursor_bytes(&c, extra_bytes)}, entry) && !c.failed;
}

static bool find_data(Bytes archive, const Entry *entry, Bytes *data) {
  Cursor c = {.rest = archive};
  cursor_bytes(&c, entry->offset);
  if (cursor_little_endian(&c, 4) != LOCAL_SIGNATURE) return false;
  cursor_bytes(&c, 22);  // What the entry says too.
  const uint64_t name_bytes = cursor_little_endian(&c, 2);
  cursor_bytes(&c, name_bytes + cursor_little_endian(&c, 2));
  *data = cursor_bytes(&c, entry->packed_size);
  return !c.failed;
}

static uInt piece_of(size_t bytes) { return (uInt)min_int((int64_t)bytes, MOST_PIECE_BYTES); }

// The buffer grows with what is really there, since a damaged archive may state any size.
static bool expand(Bytes packed, uint64_t stated_size, ZipMember *member) {
  z_stream stream = {.next_in = (Bytef *)packed.data};
  int status = inflateInit2(&stream, -MAX_WBITS);
  size_t size = 0;
  while (status == Z_OK && size <= stated_size) {
    const uInt room = piece_of(size + LEAST_PIECE_BYTES);
    member->expanded = checked_allocation(realloc(member->expanded, size + room));
    stream.next_out = (Bytef *)member->expanded + size;
    stream.avail_out = room;
    stream.avail_in = piece_of((size_t)(packed.data + packed.size - (const char *)stream.next_in));
    status = inflate(&stream, Z_NO_FLUSH);
    size += room - stream.avail_out;
  }
  inflateEnd(&stream);
  mapped_file_evict(packed.data, packed.size);
  member->contents = (Bytes){member->expanded, size};
  return status == Z_STREAM_END;
}

// In pieces, so that a large member of a mapped archive is never all in memory.
static uint64_t checksum_of(Bytes contents) {
  uLong checksum = 0;
  for (size_t done = 0; done < contents.size; done += MOST_PIECE_BYTES) {
    const uInt bytes = piece_of(contents.size - done);
    checksum = crc32(checksum, (const Bytef *)contents.data + done, bytes);
    mapped_file_evict(contents.data + done, bytes);
  }
  return checksum;
}

bool zip_member_read(Bytes archive, uint64_t entry_offset, ZipMember *member) {
  *member = (ZipMember){0};
  Entry entry;
  if (!read_entry(archive, entry_offset, &entry) || !find_data(archive, &entry, &member->contents))
    return false;
  member->name = entry.name;
  return (entry.method == STORED ||
          (entry.method == Z_DEFLATED && expand(member->contents, entry.size, member))) &&
         member->contents.size == entry.size && checksum_of(member->contents) == entry.checksum;
}
