load("//tools:cc.bzl", "c_library")

package(default_visibility = [
    "//compiler:__pkg__",
    "//compiler/cli:__pkg__",
    "//compiler/inspect:__pkg__",
    "//tests:__subpackages__",
])

PUBLIC_HEADERS = [
    "import.h",
    "lowering.h",
    "registry.h",
    "type.h",
    "value.h",
]

c_library(
    name = "onnx",
    srcs = glob(
        [
            "*.c",
            "*.h",
            "ops/*.c",
            "ops/*.h",
        ],
        allow_empty = True,
        exclude = PUBLIC_HEADERS,
    ),
    hdrs = PUBLIC_HEADERS,
    linkopts = ["-lm"],
    deps = [
        "//compiler/hlo",
        "//compiler/hlo:evaluator",
        "//compiler/import:constants",
        "//compiler/import:scope",
        "//compiler/import/linalg",
        "//compiler/import/math",
        "//compiler/import/nn",
        "//compiler/import/sizes",
        "//compiler/support",
        "//compiler/support:proto",
        "//compiler/support:spelling",
        "//compiler/support:text_file",
        "//proto:onnx",
    ],
)
