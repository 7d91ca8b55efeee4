load("//tools:cc.bzl", "c_library")

# MLIR's text and bytecode, as far as StableHLO needs it.
c_library(
    name = "mlir",
    srcs = glob([
        "*.c",
        "bytecode/*.c",
    ]),
    hdrs = glob([
        "*.h",
        "bytecode/*.h",
    ]),
    visibility = [
        "//compiler:__pkg__",
        "//compiler/import:__subpackages__",
    ],
    deps = [
        "//compiler/hlo",
        "//compiler/import/math",
        "//compiler/support",
        "//compiler/support:text_file",
    ],
)
