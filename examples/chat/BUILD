load("@rules_cc//cc:defs.bzl", "cc_library")

# The program is built by its Makefile, which downloads the model. This part needs none.
cc_library(
    name = "sampler",
    srcs = ["sampler.c"],
    hdrs = ["sampler.h"],
    linkopts = ["-lm"],
    visibility = ["//tests/chat:__pkg__"],
)
