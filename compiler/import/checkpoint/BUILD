load("//tools:cc.bzl", "c_library", "googletest")

c_library(
    name = "checkpoint",
    srcs = [
        "bundle.c",
        "checkpoint.c",
        "crc32c.c",
        "format.h",
        "slice_table.c",
        "snappy.c",
        "table.c",
        "table.h",
    ],
    hdrs = [
        "checkpoint.h",
        "crc32c.h",
        "snappy.h",
    ],
    visibility = [
        "//compiler/import/saved_model:__pkg__",
        "//tests/fuzz:__pkg__",
    ],
    deps = [
        "//compiler/hlo",
        "//compiler/import/tensorflow",
        "//compiler/support",
        "//compiler/support:proto",
        "//proto:saved_model",
        "@kiln_snappy//:library",
    ],
)

googletest(
    name = "checkpoint_test",
    data = ["//tests/saved_model:data"],
    deps = [":checkpoint"],
)
