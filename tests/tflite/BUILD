load("//:defs.bzl", "kiln_library")
load("//tests/ops:cases.bzl", "case_tests")
load("//tools:cc.bzl", "googletest")

package(default_visibility = ["//tests:__subpackages__"])

exports_files(glob(["models/*"]))

filegroup(
    name = "cases",
    srcs = glob(["data/*.cases"]),
)

case_tests(cases = ":cases")

kiln_library(
    name = "model",
    testonly = True,
    cpp_class = "my::Model",
    gen_benchmark = False,
    graph = "models/model.tflite",
)

googletest(
    name = "quantised_test",
    data = [":cases"],
    deps = [
        ":model",
        "//compiler/passes",
        "//tests/ops:fixture",
    ],
)
