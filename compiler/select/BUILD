load("//tools:cc.bzl", "c_library")

package(default_visibility = [
    "//compiler:__pkg__",
    "//compiler/codegen:__subpackages__",
    "//compiler/plan:__pkg__",
    "//tests:__subpackages__",
])

c_library(
    name = "cpu",
    hdrs = ["cpu.h"],
)

c_library(
    name = "select",
    srcs = [
        "contraction.c",
        "gpu.c",
        "kernel.c",
        "tiling.c",
        "tiling.h",
        "unrolling.c",
        "winograd.c",
    ],
    hdrs = [
        "contraction.h",
        "gpu.h",
        "kernel.h",
        "unrolling.h",
        "winograd.h",
    ],
    deps = [
        ":cpu",
        "//compiler/hlo",
        "//compiler/support",
        "//runtime:cuda_internals",
    ],
)
