load("//tests:models.bzl", "test_model")
load("//tools:cc.bzl", "googletest")

test_model(
    name = "cache",
    testonly = True,
    cpp_class = "Cache",
    golden_header = "cache.h.golden",
    graph = "cache.mlir",
)

test_model(
    name = "checked",
    testonly = True,
    cpp_class = "Checked",
    graph = "checked.mlir",
    tfcompile_flags = ["--callbacks=drop"],
)

test_model(
    name = "layer",
    testonly = True,
    cpp_class = "Layer",
    graph = "data/layer_newest.jax",
)

filegroup(
    name = "data",
    srcs = glob(["data/**"]),
    visibility = ["//tests:__subpackages__"],
)

googletest(
    name = "stablehlo_test",
    srcs = [
        "bytecode_test.cc",
        "call_module_test.cc",
        "callbacks_test.cc",
        "complex_test.cc",
        "import_test.cc",
        "library_test.cc",
        "rare_test.cc",
        "symbolic_test.cc",
    ],
    data = [
        "cache.mlir",
        "checked.mlir",
        "quantised.mlir",
        "symbolic.mlir",
        ":data",
    ],
    deps = [
        ":cache",
        ":checked",
        ":layer",
        "//compiler:model",
        "//compiler/hlo:evaluator",
        "//compiler/hlo:testing",
        "//compiler/import/hlo",
        "//compiler/import/stablehlo",
        "//compiler/passes",
        "//tests/cli:scratch",
    ],
)

exports_files([
    "cache.mlir",
    "quantised.mlir",
])
