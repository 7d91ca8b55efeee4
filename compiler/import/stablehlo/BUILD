load("//tools:cc.bzl", "c_library")

PUBLIC_HEADERS = [
    "call.h",
    "import.h",
    "lowering.h",
]

c_library(
    name = "stablehlo",
    srcs = glob(
        [
            "*.c",
            "*.h",
            "ops/*.c",
        ],
        exclude = PUBLIC_HEADERS,
    ),
    hdrs = PUBLIC_HEADERS,
    visibility = [
        "//compiler:__pkg__",
        "//compiler/import/hlo:__pkg__",
        "//compiler/import/tensorflow:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//compiler/hlo",
        "//compiler/import:constants",
        "//compiler/import:draws",
        "//compiler/import/linalg",
        "//compiler/import/linalg:schur",
        "//compiler/import/math",
        "//compiler/import/mlir",
        "//compiler/support",
        "//compiler/support:text_file",
        "//runtime:abi",
    ],
)
