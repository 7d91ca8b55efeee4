// The type names that tfcompile's headers and their users rely on.
#ifndef KILN_COMPAT_TENSORFLOW_CORE_PLATFORM_TYPES_H_
#define KILN_COMPAT_TENSORFLOW_CORE_PLATFORM_TYPES_H_

// TensorFlow's headers need all of its own file of this name, which may be later on the path.
#ifdef __has_include_next
#if __has_include_next("tensorflow/core/platform/types.h")
#pragma GCC system_header  // Or -Wpedantic warns of the next line.
#include_next "tensorflow/core/platform/types.h"
#endif
#endif

#ifndef TENSORFLOW_CORE_PLATFORM_TYPES_H_

#include <cstdint>
#include <string>

namespace tensorflow {

using std::string;
using int8 = std::int8_t;
using int16 = std::int16_t;
using int32 = std::int32_t;
using int64 = std::int64_t;
using uint8 = std::uint8_t;
using uint16 = std::uint16_t;
using uint32 = std::uint32_t;
using uint64 = std::uint64_t;

}  // namespace tensorflow

#endif

#endif
