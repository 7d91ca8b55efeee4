load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")

package(default_visibility = ["//tests:__subpackages__"])

cc_library(
    name = "simulator",
    testonly = True,
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = ["simulator.h"],
    ),
    hdrs = ["simulator.h"],
    copts = [
        "-std=c++17",
        "-Wall",
        "-fPIC",
    ],
    linkopts = ["-ldl"],
    linkstatic = True,
    deps = [
        "//runtime:cuda_internals",
        "@kiln_llvm//:llvm",
    ],
    alwayslink = True,
)

# For programs that are linked outside Bazel. It goes before libkiln.a.
cc_binary(
    name = "libsimulator.so",
    testonly = True,
    linkshared = True,
    deps = [":simulator"],
)

# The compiler, with a GPU for `kiln run` and `kiln profile`.
cc_binary(
    name = "simulated_kiln",
    testonly = True,
    srcs = ["//compiler/cli:main.c"],
    deps = [
        ":simulator",
        "//compiler/cli:commands",
    ],
)
