load("//tools:cc.bzl", "c_library")

package(default_visibility = [
    "//compiler:__pkg__",
    "//compiler/codegen:__subpackages__",
    "//compiler/plan:__pkg__",
    "//tests:__subpackages__",
])

c_library(
    name = "select",
    srcs = [
        "attention.c",
        "chain.c",
        "contraction.c",
        "cpu_attention.c",
        "gpu.c",
        "gpu_attention.c",
        "gpu_threads.c",
        "gpu_threads.h",
        "gpu_tile_cost.c",
        "gpu_tile_cost.h",
        "gpu_tiling.c",
        "kernel.c",
        "row_group.c",
        "tiling.c",
        "tiling.h",
        "unrolling.c",
        "weight_layout.c",
        "winograd.c",
    ],
    hdrs = [
        "attention.h",
        "chain.h",
        "contraction.h",
        "gpu.h",
        "gpu_tiling.h",
        "kernel.h",
        "row_group.h",
        "unrolling.h",
        "weight_layout.h",
        "winograd.h",
    ],
    deps = [
        "//compiler/block_loop",
        "//compiler/device",
        "//compiler/hlo",
        "//compiler/hlo:chain",
        "//compiler/support",
        "//runtime:cuda_internals",
    ],
)
