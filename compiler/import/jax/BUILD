load("//tools:cc.bzl", "c_library")

# The serialised form of jax.export.
c_library(
    name = "jax",
    srcs = ["exported.c"],
    hdrs = ["exported.h"],
    visibility = ["//compiler:__pkg__"],
    deps = [
        "//compiler/hlo",
        "//compiler/import/mlir",
        "//compiler/support",
        "//compiler/support:flatbuffer",
        "//compiler/support:text_file",
    ],
)
