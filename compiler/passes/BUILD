load("//tools:cc.bzl", "c_library", "googletest")

c_library(
    name = "passes",
    srcs = glob(
        [
            "*.c",
            "*.h",
        ],
        exclude = [
            "float_layers.h",
            "passes.h",
            "pipeline.h",
            "testing.h",
            "weight_policy.h",
        ],
    ),
    hdrs = [
        "float_layers.h",
        "passes.h",
        "pipeline.h",
        "weight_policy.h",
    ],
    visibility = [
        "//compiler:__pkg__",
        "//compiler/artifacts:__subpackages__",
        "//compiler/calibrate:__pkg__",
        "//compiler/cli:__pkg__",
        "//compiler/codegen:__subpackages__",
        "//compiler/inspect:__pkg__",
        "//compiler/plan:__pkg__",
        "//compiler/select:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//compiler/block_loop",
        "//compiler/device",
        "//compiler/hlo",
        "//compiler/hlo:chain",
        "//compiler/hlo:evaluator",
        "//compiler/import/linalg",
        "//compiler/import/nn",
        "//compiler/integer",
        "//compiler/support",
        "//compiler/support:parallel",
    ],
)

googletest(
    name = "passes_test",
    srcs = [
        "control_flow_test.cc",
        "fusion_test.cc",
        "layers_test.cc",
        "layout_test.cc",
        "lowering_test.cc",
        "numerics_test.cc",
        "optimisation_test.cc",
        "quantisation_test.cc",
        "random_graph_test.cc",
        "testing.h",
    ],
    deps = [
        ":passes",
        "//compiler/hlo:evaluator",
        "//compiler/hlo:random_graph",
    ],
)
