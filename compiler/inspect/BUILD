load("//tools:cc.bzl", "c_library")

c_library(
    name = "inspect",
    srcs = [
        "inspect.c",
        "quantised_layers.c",
        "quantised_layers.h",
        "starting_config.c",
        "starting_config.h",
    ],
    hdrs = ["inspect.h"],
    visibility = [
        "//compiler/cli:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//compiler:model",
        "//compiler/hlo",
        "//compiler/import/saved_model",
        "//compiler/import/tensorflow",
        "//compiler/import/tflite",
        "//compiler/passes",
        "//compiler/support",
        "//compiler/support:proto",
    ],
)
