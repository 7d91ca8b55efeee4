load("//tests:models.bzl", "test_model")
load("//tools:cc.bzl", "googletest")

test_model(
    name = "cache",
    testonly = True,
    cpp_class = "Cache",
    golden_header = "cache.h.golden",
    graph = "cache.mlir",
)

googletest(
    name = "stablehlo_test",
    srcs = [
        "complex_test.cc",
        "import_test.cc",
        "library_test.cc",
    ],
    data = [
        "cache.mlir",
        "quantised.mlir",
    ],
    deps = [
        ":cache",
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
