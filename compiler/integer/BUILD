load("//tools:cc.bzl", "c_library")

# Arithmetic on quantised integers, which both the importers and the passes write.
c_library(
    name = "integer",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    linkopts = ["-lm"],
    visibility = [
        "//compiler/import:__subpackages__",
        "//compiler/passes:__pkg__",
    ],
    deps = ["//compiler/hlo"],
)
