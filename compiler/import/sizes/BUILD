load("//tools:cc.bzl", "c_library")

PUBLIC_HEADERS = [
    "caches.h",
    "forms.h",
    "interface.h",
    "op.h",
    "shapes.h",
    "sizes.h",
]

# Arrays whose sizes are known only at run time, free of any format.
c_library(
    name = "sizes",
    srcs = glob(
        [
            "*.c",
            "*.h",
        ],
        exclude = PUBLIC_HEADERS,
    ),
    hdrs = PUBLIC_HEADERS,
    linkopts = ["-lm"],
    visibility = [
        "//compiler:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//compiler/hlo",
        "//compiler/hlo:evaluator",
        "//compiler/import:constants",
        "//compiler/support",
        "//runtime:abi",
    ],
)
