#include "runtime/profile/file.h"

#include <string.h>

#include "runtime/profile.h"

bool kiln_profile_write(const KilnProfile *profile, KilnProfileWriter *writer, void *context) {
  KilnProfileHeader header = {.version = KILN_PROFILE_VERSION,
                              .counter_ghz = profile->counter_ghz,
                              .counter_count = profile->counter_count,
                              .printer_data_bytes = profile->printer_data.size};
  memcpy(header.magic, KILN_PROFILE_MAGIC, sizeof(header.magic));
  return profile->counters && writer(context, &header, sizeof(header)) &&
         writer(context, profile->counters, profile->counter_count * sizeof(int64_t)) &&
         writer(context, profile->printer_data.data, profile->printer_data.size);
}

static bool write_to_file(void *file, const void *data, size_t bytes) {
  return fwrite(data, bytes, 1, file) == 1;
}

bool kiln_profile_save(const KilnProfile *profile, const char *path) {
  FILE *file = profile->counters ? fopen(path, "wb") : NULL;
  if (!file) return false;
  bool written = kiln_profile_write(profile, write_to_file, file);
  return fclose(file) == 0 && written;
}
