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

c_library(
    name = "scope",
    srcs = ["scope.c"],
    hdrs = ["scope.h"],
    visibility = [":__subpackages__"],
    deps = [
        ":constants",
        "//compiler/hlo",
    ],
)
