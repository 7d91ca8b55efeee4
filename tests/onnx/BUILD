load("//:defs.bzl", "kiln_library")
load("//tests/ops:cases.bzl", "case_tests")
load("//tools:cc.bzl", "googletest")

filegroup(
    name = "cases",
    srcs = glob(
        ["data/*.cases"],
    ),
    visibility = ["//tests:__subpackages__"],
)

case_tests(cases = ":cases")

filegroup(
    name = "models",
    srcs = glob(["models/*"]),
    visibility = ["//tests:__subpackages__"],
)

# In the sandbox, the model and the data that the macro finds beside it are both links.
kiln_library(
    name = "external",
    testonly = True,
    cpp_class = "External",
    gen_benchmark = False,
    graph = "models/external.onnx",
)

exports_files(
    ["models/dynamic.onnx"],
    visibility = ["//tests/functions:__pkg__"],
)

exports_files(
    ["decoders/llama.onnx"],
    visibility = ["//tests:__subpackages__"],
)

googletest(
    name = "caches_test",
    data = glob(["decoders/*"]),
    shard_count = 2,
    deps = [
        "//compiler/cli:loaded_model",
        "//compiler/hlo:testing",
        "//compiler/import/numpy:npz",
    ],
)
