load("//tools:cc.bzl", "c_library")

c_library(
    name = "constants",
    srcs = ["constants.c"],
    hdrs = ["constants.h"],
    linkopts = ["-lm"],
    visibility = [":__subpackages__"],
    deps = [
        "//compiler/hlo",
        "//compiler/hlo:evaluator",
        "//compiler/support",
    ],
)
