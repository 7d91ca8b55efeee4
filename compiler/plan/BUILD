load("//tools:cc.bzl", "c_library", "googletest")

package(default_visibility = [
    "//compiler:__pkg__",
    "//compiler/artifacts:__pkg__",
    "//compiler/codegen:__subpackages__",
    "//tests:__subpackages__",
])

c_library(
    name = "profile_layout",
    srcs = ["profile_layout.c"],
    hdrs = ["profile_layout.h"],
    deps = ["//compiler/hlo"],
)

c_library(
    name = "plan",
    srcs = [
        "arena_layout.c",
        "buffers.c",
        "buffers.h",
        "plan.c",
        "printer.c",
        "shared_weights.c",
        "shared_weights.h",
    ],
    hdrs = [
        "plan.h",
        "printer.h",
    ],
    deps = [
        ":liveness",
        "//compiler/block_loop",
        "//compiler/hlo",
        "//compiler/select",
        "//compiler/support",
    ],
)

c_library(
    name = "schedule",
    srcs = [
        "reads_first.c",
        "reads_first.h",
        "schedule.c",
    ],
    hdrs = ["schedule.h"],
    deps = [":liveness"],
)

c_library(
    name = "liveness",
    srcs = ["liveness.c"],
    hdrs = ["liveness.h"],
    visibility = ["//visibility:private"],
    deps = ["//compiler/hlo"],
)

c_library(
    name = "rematerialise",
    srcs = ["rematerialise.c"],
    hdrs = ["rematerialise.h"],
    deps = [
        ":liveness",
        ":plan",
    ],
)

googletest(
    name = "memory_test",
    deps = [
        ":rematerialise",
        ":schedule",
        "//compiler/hlo:evaluator",
        "//compiler/hlo:testing",
    ],
)
