#ifndef KILN_COMPILER_PROFILE_SAVED_H_
#define KILN_COMPILER_PROFILE_SAVED_H_

#include "compiler/support/json.h"
#include "runtime/profile.h"

// Reads what kiln_profile_save wrote into `profile`, or any JSON object into `document`, which is
// otherwise null. Both are in the diagnostics' arena.
bool profile_read_saved(const char *path, KilnProfile *profile, json_t **document,
                        Diagnostics *diagnostics);

#endif
