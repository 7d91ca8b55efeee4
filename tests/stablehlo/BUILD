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

googletest(
    name = "stablehlo_test",
    srcs = [
        "callbacks_test.cc",
        "complex_test.cc",
        "import_test.cc",
        "library_test.cc",
        "symbolic_test.cc",
    ],
    data = [
        "cache.mlir",
        "checked.mlir",
        "quantised.mlir",
        "symbolic.mlir",
    ],
    deps = [
        ":cache",
        ":checked",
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
