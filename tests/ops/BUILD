load("//tools:cc.bzl", "test_library")
load(":cases.bzl", "case_tests")

package(default_visibility = ["//tests:__subpackages__"])

filegroup(
    name = "cases",
    srcs = glob(["data/*.cases"]),
)

test_library(
    name = "fixture",
    srcs = ["fixture.cc"],
    hdrs = ["fixture.h"],
    deps = [
        "//compiler:model",
        "//compiler/hlo",
        "//compiler/hlo:evaluator",
    ],
)

test_library(
    name = "evaluated",
    srcs = [
        "ops_test.cc",
        "sized_ops_test.cc",
    ],
    deps = [
        ":fixture",
        "//compiler/hlo:evaluator",
        "//compiler/passes",
        "//proto:onnx",
        "//runtime:abi",
    ],
    alwayslink = True,
)

test_library(
    name = "compiled",
    srcs = ["compiled_ops_test.cc"],
    deps = [
        ":fixture",
        "//compiler/cli:loaded_model",
        "//tests/cuda/simulator",
    ],
    alwayslink = True,
)

case_tests(cases = ":cases")
