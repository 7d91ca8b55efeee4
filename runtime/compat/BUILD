load("//tools:cc.bzl", "c_library")

package(default_visibility = ["//visibility:public"])

# These headers are at tfcompile's include paths.
c_library(
    name = "xla_compiled_cpu_function",
    hdrs = [
        "tensorflow/compiler/tf2xla/own_class.h",
        "tensorflow/compiler/tf2xla/xla_compiled_cpu_function.h",
        "tensorflow/core/platform/types.h",
    ],
    strip_include_prefix = "/runtime/compat",
    deps = ["//runtime"],
)

c_library(
    name = "xla_data_proto",
    hdrs = [
        "tensorflow/compiler/xla/shape.h",
        "tensorflow/compiler/xla/shape_util.h",
        "tensorflow/compiler/xla/xla_data.pb.h",
        "xla/shape.h",
        "xla/shape_util.h",
        "xla/xla_data.pb.h",
    ],
    strip_include_prefix = "/runtime/compat",
    deps = ["//runtime:wire"],
)

filegroup(
    name = "headers",
    srcs = glob(["**/*.h"]),
)

c_library(
    name = "hlo_profile_printer",
    hdrs = glob(["**/hlo_profile_printer*.h"]),
    strip_include_prefix = "/runtime/compat",
    deps = [
        "//runtime:profile",
        "//runtime:wire",
    ],
)
