load("//tools:cc.bzl", "googletest", "test_library")

test_library(
    name = "fixture",
    srcs = ["fixture.cc"],
    hdrs = ["fixture.h"],
    data = glob(["data/*.cases"]),
    visibility = ["//tests:__subpackages__"],
    deps = ["//compiler/hlo"],
)

googletest(
    name = "ops_test",
    deps = [
        ":fixture",
        "//compiler/hlo:evaluator",
        "//compiler/import/tensorflow",
        "//compiler/passes",
    ],
)

googletest(
    name = "compiled_ops_test",
    deps = [
        ":fixture",
        "//compiler/cli:loaded_model",
        "//tests/cuda/simulator",
    ],
)
