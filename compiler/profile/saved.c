#include "compiler/profile/saved.h"

#include <inttypes.h>
#include <string.h>

#include "compiler/profile/formats.h"
#include "compiler/support/text_file.h"
#include "runtime/profile/file.h"

static bool parse(const char *path, Bytes file, KilnProfile *profile, Diagnostics *diagnostics) {
  KilnProfileHeader header;
  if (file.size < sizeof(header) ||
      memcmp(file.data, KILN_PROFILE_MAGIC, sizeof(header.magic)) != 0) {
    return report_error(
        diagnostics,
        "%s: it is not a profile that kiln_profile_save or --format=json wrote; name a model with "
        "--graph or --saved_model",
        path);
  }
  memcpy(&header, file.data, sizeof(header));
  if (header.version != KILN_PROFILE_VERSION) {
    return report_error(diagnostics,
                        "%s: the profile has version %" PRIu64 ", and this kiln reads version %d",
                        path, header.version, KILN_PROFILE_VERSION);
  }
  size_t rest = file.size - sizeof(header);
  if (header.counter_count > rest / sizeof(int64_t) ||
      header.printer_data_bytes != rest - header.counter_count * sizeof(int64_t)) {
    return report_error(diagnostics, "%s: the profile is cut short or damaged", path);
  }
  const int64_t *counters = arena_copy(diagnostics->arena, file.data + sizeof(header), rest);
  *profile =
      (KilnProfile){.printer_data = {counters + header.counter_count, header.printer_data_bytes},
                    .counters = counters,
                    .counter_count = header.counter_count,
                    .counter_ghz = header.counter_ghz};
  return true;
}

static bool parse_json(const char *path, Bytes text, json_t **document, Diagnostics *diagnostics) {
  json_error_t error;
  *document = json_loadb(text.data, text.size, JSON_ALLOW_NUL, &error);
  if (*document == NULL) {
    return report_error(diagnostics, "%s:%d: the profile is cut short or damaged: %s", path,
                        error.line, error.text);
  }
  profile_keep_document(*document, diagnostics->arena);
  return true;
}

bool profile_read_saved(const char *path, KilnProfile *profile, json_t **document,
                        Diagnostics *diagnostics) {
  *document = NULL;
  Bytes file;
  if (!file_read(path, &file, diagnostics)) return false;
  const Bytes text = text_after_byte_order_mark(file);
  bool ok = false;
  if (text.data[strspn(text.data, " \t\r\n")] == '{') {
    ok = parse_json(path, text, document, diagnostics);
  } else if (strncmp(file.data, "\xff\xfe{", 3) == 0) {  // As PowerShell redirects it.
    ok = report_error(diagnostics, "%s: " TEXT_IS_NOT_UTF8, path);
  } else {
    ok = parse(path, file, profile, diagnostics);
  }
  file_free(&file);
  return ok;
}
