load("//tools:cc.bzl", "googletest", "test_library")

test_library(
    name = "random_program",
    srcs = ["random_program.cc"],
    hdrs = ["random_program.h"],
    visibility = ["//tests/replay:__pkg__"],
    deps = ["//compiler/hlo:random_graph"],
)

googletest(
    name = "codegen_test",
    size = "large",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = ["random_program.*"],
    ),
    shard_count = 4,
    deps = [
        ":random_program",
        "//compiler/codegen:loader",
        "//compiler/codegen/cpu",
        "//compiler/codegen/cuda",
        "//compiler/hlo:evaluator",
        "//compiler/hlo:random_graph",
        "//compiler/import/nn",
        "//compiler/import/sizes",
        "//compiler/passes",
        "//compiler/plan",
        "//compiler/plan:schedule",
        "//compiler/select",
        "//runtime:cuda",
        "//runtime:thread_pool",
        "//tests/cuda/simulator",
        "@kiln_llvm//:llvm",
    ],
)
