load("//tools:cc.bzl", "c_library")

PUBLIC_HEADERS = [
    "import.h",
    "importer.h",
    "lowering.h",
    "model.h",
    "registry.h",
    "schema.h",
]

c_library(
    name = "tflite",
    srcs = glob(
        [
            "*.c",
            "*.h",
            "ops/*.c",
            "ops/*.h",
        ],
        exclude = PUBLIC_HEADERS,
    ),
    hdrs = PUBLIC_HEADERS,
    linkopts = ["-lm"],
    visibility = [
        "//compiler:__pkg__",
        "//compiler/cli:__pkg__",
        "//compiler/inspect:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//compiler/hlo",
        "//compiler/hlo:evaluator",
        "//compiler/import:constants",
        "//compiler/import:region",
        "//compiler/import/math",
        "//compiler/import/nn",
        "//compiler/import/sizes",
        "//compiler/integer",
        "//compiler/support",
        "//compiler/support:flatbuffer",
    ],
)
