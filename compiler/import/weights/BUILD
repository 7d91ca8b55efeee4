load("//tools:cc.bzl", "c_library")

c_library(
    name = "weights",
    srcs = [
        "bind.c",
        "names.c",
        "names.h",
        "safetensors.c",
        "safetensors.h",
        "tensors.h",
    ],
    hdrs = ["bind.h"],
    visibility = ["//compiler:__pkg__"],
    deps = [
        "//compiler/hlo",
        "//compiler/import/numpy:npz",
        "//compiler/support",
        "//compiler/support:json",
        "//compiler/support:spelling",
    ],
)
