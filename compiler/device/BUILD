load("//tools:cc.bzl", "c_library")

c_library(
    name = "device",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//compiler:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = ["//compiler/support"],
)
