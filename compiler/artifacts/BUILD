load("//tools:cc.bzl", "c_library")

package(default_visibility = [
    "//compiler:__pkg__",
    "//compiler/cli:__pkg__",
    "//tests:__subpackages__",
])

c_library(
    name = "header",
    srcs = [
        "accessors.c",
        "header.c",
        "header_calls.c",
        "header_calls.h",
        "header_class.c",
        "header_class.h",
        "reserved_names.c",
    ],
    hdrs = [
        "accessors.h",
        "header.h",
        "reserved_names.h",
    ],
    deps = [
        "//compiler/hlo",
        "//compiler/support",
        "//compiler/support:spelling",
    ],
)

c_library(
    name = "metadata",
    srcs = ["metadata.c"],
    hdrs = ["metadata.h"],
    deps = [
        ":xla_proto",
        "//compiler/codegen:descriptor",
        "//compiler/codegen:target",
        "//compiler/hlo",
    ],
)

c_library(
    name = "snapshot",
    srcs = ["snapshot.c"],
    hdrs = ["snapshot.h"],
    deps = [
        ":xla_proto",
        "//proto:hlo",
    ],
)

c_library(
    name = "xla_proto",
    srcs = ["xla_proto.c"],
    hdrs = ["xla_proto.h"],
    deps = [
        "//compiler/hlo",
        "//proto:xla_data",
    ],
)

c_library(
    name = "summary",
    srcs = ["summary.c"],
    hdrs = ["summary.h"],
    deps = [
        "//compiler/hlo",
        "//compiler/plan:profile_layout",
    ],
)

c_library(
    name = "printer_data",
    srcs = ["printer_data.c"],
    hdrs = ["printer_data.h"],
    deps = [
        ":summary",
        "//proto:hlo_profile_printer_data",
    ],
)

c_library(
    name = "code_size",
    srcs = ["code_size.c"],
    hdrs = ["code_size.h"],
    deps = [
        "//compiler/support",
        "@kiln_llvm//:llvm",
    ],
)

c_library(
    name = "report",
    srcs = ["report.c"],
    hdrs = ["report.h"],
    deps = [
        ":summary",
        "//compiler/calibrate:findings",
        "//compiler/passes",
        "//compiler/support",
        "//compiler/support:json",
    ],
)

c_library(
    name = "shared_library",
    srcs = [
        "description.c",
        "description.h",
        "shared_library.c",
    ],
    hdrs = ["shared_library.h"],
    deps = [
        "//compiler/codegen:descriptor",
        "//compiler/codegen:target",
        "//compiler/hlo",
        "//compiler/link",
        "//compiler/link:runtime_archive",
        "//compiler/support:json",
        "//runtime:abi",
    ],
)
