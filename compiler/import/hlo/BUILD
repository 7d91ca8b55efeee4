load("//tools:cc.bzl", "c_library")

c_library(
    name = "hlo",
    srcs = [
        "foreign.c",
        "foreign.h",
        "import.c",
    ],
    hdrs = ["import.h"],
    visibility = [
        "//compiler:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//compiler/hlo",
        "//compiler/import:draws",
        "//compiler/import/mlir",
        "//compiler/import/stablehlo",
        "//compiler/support",
    ],
)
