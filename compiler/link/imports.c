// The functions that a library may call, where glibc 2.28 has them. Later releases keep each.
// Without a version the loader would take the oldest, which is slower or has other structures.
#include <string.h>

#include "compiler/link/linker.h"

typedef struct ImportGroup {
  const char *library, *x86_64_version, *aarch64_version;
  const char *names;  // Each between spaces.
} ImportGroup;

static const ImportGroup GROUPS[] = {
    {"libc.so.6", "GLIBC_2.2.5", "GLIBC_2.17",
     " bcmp calloc free getpid malloc memcmp memmove memset sched_yield strcmp strlen "},
    {"libc.so.6", "GLIBC_2.14", "GLIBC_2.17", " memcpy "},
    {"libc.so.6", "GLIBC_2.16", "GLIBC_2.17", " aligned_alloc "},
    {"libc.so.6", "GLIBC_2.17", "GLIBC_2.17", " clock_gettime "},
    {"libm.so.6", "GLIBC_2.2.5", "GLIBC_2.17",
     " acos acosf acosh acoshf asin asinf asinh asinhf atan atanf atan2 atan2f atanh atanhf cbrt"
     " cbrtf ceil ceilf cos cosf cosh coshf erf erff erfc erfcf exp exp2 expm1 expm1f floor floorf"
     " fma fmaf fmax fmaxf fmin fminf fmod fmodf hypot hypotf ldexp ldexpf log log10 log10f log1p"
     " log1pf log2 nearbyint nearbyintf pow rint rintf round roundf sin sinf sincos sincosf sinh"
     " sinhf sqrt sqrtf tan tanf tanh tanhf trunc truncf "},
    {"libm.so.6", "GLIBC_2.27", "GLIBC_2.27", " exp2f expf log2f logf powf "},
    {"libpthread.so.0", "GLIBC_2.2.5", "GLIBC_2.17",
     " pthread_create pthread_join pthread_mutex_destroy pthread_mutex_lock pthread_mutex_unlock "},
    {"libpthread.so.0", "GLIBC_2.3.2", "GLIBC_2.17",
     " pthread_cond_broadcast pthread_cond_destroy pthread_cond_wait "},
};

static bool has_word(const char *words, const char *word) {
  for (const char *at = words; *word && (at = strstr(at, word)) != NULL; at++) {
    if (at[-1] == ' ' && at[strlen(word)] == ' ') return true;
  }
  return false;
}

Origin import_origin(int machine, const char *name) {
  for (const ImportGroup *group = GROUPS; group < GROUPS + COUNT_OF(GROUPS); group++) {
    if (!has_word(group->names, name)) continue;
    return (Origin){group->library,
                    machine == EM_X86_64 ? group->x86_64_version : group->aarch64_version};
  }
  return (Origin){0};
}
