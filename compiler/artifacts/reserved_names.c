#include "compiler/artifacts/reserved_names.h"

#include <string.h>

static bool is_among(const char *name, size_t length, const char *words) {
  for (const char *word = words; *word; word += strcspn(word, " ") + 1) {
    if (strncmp(word, name, length) == 0 && word[length] == ' ') return true;
  }
  return false;
}

bool is_keyword(const char *name) {
  return is_among(
      name, strlen(name),
      "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t "
      "char16_t char32_t class co_await co_return co_yield compl concept const const_cast "
      "consteval constexpr constinit continue decltype default delete do double dynamic_cast "
      "else enum explicit export extern false float for friend goto if inline int long mutable "
      "namespace new noexcept not not_eq nullptr operator or or_eq private protected public "
      "register reinterpret_cast requires return short signed sizeof static static_assert "
      "static_cast struct switch template this thread_local throw true try typedef typeid "
      "typename union unsigned using virtual void volatile wchar_t while xor xor_eq ");
}

bool is_taken_as_class(const char *name) {
  return is_among(
      name, strlen(name),
      "AllocMode ArgSize Eigen KilnInstance KilnModel KilnOptions KilnStatus NULL Run StaticData "
      "assert kNumArgs kNumResults kNumVariables kiln size_t std tensorflow xla ");
}

bool is_taken_as_symbol(const char *name) {
  static const char MATHEMATICS[] =
      "atan2 cbrt ceil cos erf erfc exp expm1 floor fma fmod log log1p pow rint sin sqrt tan tanh ";
  const size_t length = strlen(name);
  return is_among(name, length, MATHEMATICS) ||
         (name[length - 1] == 'f' && is_among(name, length - 1, MATHEMATICS)) ||
         is_among(
             name, length,
             "bzero clock_gettime dlopen dlsym free kiln_cuda_arg_data kiln_cuda_device "
             "kiln_cuda_keep_arg kiln_cuda_release_arg kiln_cuda_result_data kiln_cuda_run "
             "kiln_destroy kiln_error_message kiln_init kiln_init_with_weights kiln_map_weights "
             "kiln_profile kiln_reset kiln_run kiln_run_batch kiln_run_function main malloc memcpy "
             "memmove memset ");
}
