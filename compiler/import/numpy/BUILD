load("//tools:cc.bzl", "c_library")

c_library(
    name = "npy",
    srcs = ["npy.c"],
    hdrs = ["npy.h"],
    visibility = [
        "//compiler/cli:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//compiler/hlo",
        "//compiler/support",
    ],
)

c_library(
    name = "npz",
    srcs = [
        "npz.c",
        "npz_format.c",
        "zip_member.c",
        "zip_member.h",
    ],
    hdrs = ["npz.h"],
    visibility = [
        "//compiler/calibrate:__pkg__",
        "//compiler/cli:__pkg__",
        "//compiler/import/weights:__pkg__",
        "//tests/onnx:__pkg__",
    ],
    deps = [
        ":npy",
        "@kiln_minizip//:library",
    ],
)
