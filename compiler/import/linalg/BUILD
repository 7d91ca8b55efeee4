load("//tools:cc.bzl", "c_library")

c_library(
    name = "linalg",
    srcs = [
        "elimination.c",
        "hessenberg.c",
        "jacobi.c",
        "qr.c",
        "reflection.c",
        "reflection.h",
    ],
    hdrs = ["linalg.h"],
    visibility = ["//compiler/import:__subpackages__"],
    deps = [
        "//compiler/hlo",
        "//compiler/support",
    ],
)
