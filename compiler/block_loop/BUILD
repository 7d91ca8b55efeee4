load("//tools:cc.bzl", "c_library")

# How a GPU runs a whole loop in one kernel, which a pass decides and select then describes.
c_library(
    name = "block_loop",
    srcs = glob(
        [
            "*.c",
            "*.h",
        ],
        exclude = ["block_loop.h"],
    ),
    hdrs = ["block_loop.h"],
    visibility = [
        "//compiler/codegen/cuda:__pkg__",
        "//compiler/passes:__pkg__",
        "//compiler/plan:__pkg__",
        "//compiler/select:__pkg__",
    ],
    deps = [
        "//compiler/device",
        "//compiler/hlo",
        "//compiler/support",
    ],
)
