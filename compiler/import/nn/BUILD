load("//tools:cc.bzl", "c_library", "googletest")

# The layers of neural networks, free of any format. An importer reads an op's operands and
# attributes, and calls these. Errors go to the builder.
c_library(
    name = "nn",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    linkopts = ["-lm"],
    visibility = [
        "//compiler/import:__subpackages__",
        "//compiler/passes:__pkg__",
        "//tests/codegen:__pkg__",
    ],
    deps = [
        "//compiler/hlo",
        "//compiler/import:constants",
        "//compiler/import/math",
        "//compiler/import/sizes",
        "//compiler/integer",
        "//compiler/support",
    ],
)

googletest(
    name = "nn_test",
    deps = [
        ":nn",
        "//compiler/hlo:evaluator",
        "//compiler/hlo:testing",
    ],
)
