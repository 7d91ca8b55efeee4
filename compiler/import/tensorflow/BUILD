load("//tools:cc.bzl", "c_library", "googletest")

package(default_visibility = [
    "//compiler:__pkg__",
    "//compiler/cli:__pkg__",
    "//compiler/import:__subpackages__",
    "//compiler/inspect:__pkg__",
    "//tests:__subpackages__",
])

PUBLIC_HEADERS = [
    "graph.h",
    "import.h",
    "lowering.h",
    "registry.h",
    "tensor.h",
]

c_library(
    name = "tensorflow",
    srcs = glob(
        [
            "*.c",
            "*.h",
            "ops/*.c",
            "ops/*.h",
        ],
        exclude = PUBLIC_HEADERS + ["*test*.h"],
    ),
    hdrs = PUBLIC_HEADERS,
    linkopts = ["-lm"],
    deps = [
        "//compiler/hlo",
        "//compiler/hlo:evaluator",
        "//compiler/import:constants",
        "//compiler/import:draws",
        "//compiler/import:region",
        "//compiler/import:scope",
        "//compiler/import/linalg",
        "//compiler/import/linalg:schur",
        "//compiler/import/math",
        "//compiler/import/nn",
        "//compiler/import/sizes",
        "//compiler/import/stablehlo",
        "//compiler/support",
        "//compiler/support:proto",
        "//compiler/support:spelling",
        "//proto:dimension_numbers",
        "//proto:tensorflow",
    ],
)

googletest(
    name = "import_test",
    srcs = [
        "control_flow_test.cc",
        "import_test.cc",
        "test_graph.cc",
        "test_graph.h",
    ],
    deps = [
        ":tensorflow",
        "//compiler/hlo:evaluator",
        "//compiler/hlo:testing",
        "//compiler/support:proto",
    ],
)
