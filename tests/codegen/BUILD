load("//tools:cc.bzl", "googletest")

googletest(
    name = "codegen_test",
    size = "large",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = [
        "//compiler/codegen:loader",
        "//compiler/codegen/cpu",
        "//compiler/codegen/cuda",
        "//compiler/hlo:evaluator",
        "//compiler/hlo:random_graph",
        "//compiler/passes",
        "//compiler/plan",
        "//compiler/plan:schedule",
        "//runtime:cuda",
        "//runtime:thread_pool",
        "//tests/cuda/simulator",
    ],
)
