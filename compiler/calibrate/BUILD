load("//tools:cc.bzl", "c_library")

c_library(
    name = "findings",
    srcs = ["findings.c"],
    hdrs = ["findings.h"],
    visibility = ["//compiler/artifacts:__pkg__"],
    deps = [
        "//compiler/support",
        "//compiler/support:json",
    ],
)

c_library(
    name = "comparison",
    srcs = [
        "comparison.c",
        "loss.c",
    ],
    hdrs = [
        "comparison.h",
        "loss.h",
    ],
    visibility = ["//compiler/cli:__pkg__"],
    deps = [
        ":findings",
        "//compiler/hlo",
    ],
)

c_library(
    name = "calibrate",
    srcs = [
        "calibrate.c",
        "histogram.c",
        "histogram.h",
        "layers.c",
        "layers.h",
        "samples.c",
        "samples.h",
        "trial.c",
    ],
    hdrs = [
        "calibrate.h",
        "trial.h",
    ],
    visibility = ["//compiler:__pkg__"],
    deps = [
        ":comparison",
        ":findings",
        "//compiler/codegen:loader",
        "//compiler/hlo",
        "//compiler/import/numpy:npz",
        "//compiler/passes",
        "//runtime",
    ],
)
