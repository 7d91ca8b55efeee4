load("//tools:cc.bzl", "c_library")

c_library(
    name = "constants",
    srcs = ["constants.c"],
    hdrs = ["constants.h"],
    implementation_deps = [":draws"],
    linkopts = ["-lm"],
    visibility = [":__subpackages__"],
    deps = [
        "//compiler/hlo",
        "//compiler/hlo:evaluator",
        "//compiler/support",
    ],
)

c_library(
    name = "draws",
    srcs = ["draws.c"],
    hdrs = ["draws.h"],
    visibility = [":__subpackages__"],
    deps = [
        "//compiler/hlo",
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
        "//compiler/import/sizes",
    ],
)

c_library(
    name = "region",
    srcs = [
        "index_term.c",
        "region.c",
    ],
    hdrs = [
        "index_term.h",
        "region.h",
    ],
    visibility = [":__subpackages__"],
    deps = [
        ":constants",
        "//compiler/hlo",
        "//compiler/import/nn",
        "//compiler/import/sizes",
        "//compiler/support",
    ],
)
