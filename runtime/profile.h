// Prints and saves the counts of a model that was compiled with --xla_hlo_profile.
#ifndef KILN_RUNTIME_PROFILE_H_
#define KILN_RUNTIME_PROFILE_H_

#include <stdio.h>

#include "runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

// A view of an instance's counters, which add up over its runs until kiln_reset_profile_counters.
typedef struct KilnProfile {
  KilnBytes printer_data;  // A serialised HloProfilePrinterData.
  const int64_t *counters;
  size_t counter_count;
  double counter_ghz;
} KilnProfile;

// The generated header's <class>_profile calls this with the model's printer data.
KilnProfile kiln_profile(const KilnInstance *instance, KilnBytes printer_data);
// The same, for a function that need not be the selected one.
KilnProfile kiln_function_profile(const KilnInstance *instance, int function,
                                  KilnBytes printer_data);

// Measures the rate of the counter that profiled code reads, which takes 10 ms. It is constant, and
// need not be the processor's clock rate. Returns 0 if the counter is the program's own.
double kiln_profile_counter_ghz(void);

// On bare metal, other than x86 and AArch64, the program defines this and sets the profile's
// counter_ghz. It returns a count that never wraps around.
uint64_t kiln_profile_read_counter(void);

// The tables, in a string for the caller to free. Null if the profile is not valid or memory ran
// out.
char *kiln_profile_text(const KilnProfile *profile);

// These return whether all was written. `kiln profile FILE` reads a saved profile on any machine.
bool kiln_profile_print(const KilnProfile *profile, FILE *stream);
bool kiln_profile_save(const KilnProfile *profile, const char *path);

// Hands over the bytes of a saved profile in a few pieces, and needs neither a heap nor files.
typedef bool KilnProfileWriter(void *context, const void *data, size_t bytes);
bool kiln_profile_write(const KilnProfile *profile, KilnProfileWriter *writer, void *context);

#ifdef __cplusplus
}
#endif

#endif
