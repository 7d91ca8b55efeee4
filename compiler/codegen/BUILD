load("//tools:cc.bzl", "c_library", "googletest")

package(default_visibility = [
    "//compiler:__pkg__",
    "//compiler/artifacts:__pkg__",
    "//compiler/calibrate:__pkg__",
    "//compiler/cli:__pkg__",
    "//compiler/codegen:__subpackages__",
    "//compiler/link:__pkg__",
    "//tests:__subpackages__",
])

c_library(
    name = "target",
    srcs = [
        "constants.c",
        "module.c",
        "probe.c",
        "probe.h",
        "target.c",
        "triple.c",
        "weight_blob.c",
    ],
    hdrs = [
        "constants.h",
        "module.h",
        "target.h",
        "triple.h",
        "weight_blob.h",
    ],
    deps = [
        "//compiler/device",
        "//compiler/support",
        "@kiln_llvm//:llvm",
    ],
)

c_library(
    name = "loader",
    srcs = ["loader.c"],
    hdrs = ["loader.h"],
    deps = [
        ":target",
        "//compiler/support",
        "@kiln_llvm//:llvm",
    ],
)

googletest(
    name = "target_test",
    deps = [
        ":loader",
        ":target",
    ],
)

c_library(
    name = "descriptor",
    srcs = [
        "descriptor.c",
        "fingerprint.c",
    ],
    hdrs = [
        "descriptor.h",
        "fingerprint.h",
    ],
    deps = [
        ":target",
        ":weights",
        "//compiler/hlo",
        "//compiler/support",
        "//runtime:abi",
        "@kiln_llvm//:llvm",
    ],
)

c_library(
    name = "elemental",
    srcs = [
        "affine.c",
        "convert.c",
        "elemental.c",
        "elementwise.c",
        "extremes.c",
        "extremes.h",
        "ir.c",
        "libm.c",
        "libm.h",
        "long_sum.c",
        "loop_nest.c",
        "math_parts.c",
        "math_parts.h",
        "packed_weights.c",
        "reduction.c",
        "requantise.c",
        "requantise.h",
        "results.c",
        "vector_angles.c",
        "vector_angles.h",
        "vector_exponentials.c",
        "vector_exponentials.h",
        "vector_math.c",
        "vector_math_coefficients.h",
        "vector_powers.c",
        "vector_powers.h",
    ],
    hdrs = [
        "affine.h",
        "convert.h",
        "elemental.h",
        "elementwise.h",
        "ir.h",
        "long_sum.h",
        "loop_nest.h",
        "packed_weights.h",
        "reduction.h",
        "results.h",
        "vector_math.h",
    ],
    visibility = ["//compiler/codegen:__subpackages__"],
    deps = [
        "//compiler/device",
        "//compiler/hlo",
        "//compiler/select",
        "//compiler/support",
        "@kiln_llvm//:llvm",
    ],
)

c_library(
    name = "kernel_form",
    srcs = ["kernel_form.c"],
    hdrs = ["kernel_form.h"],
    deps = ["//compiler/plan"],
)

c_library(
    name = "weights",
    srcs = [
        "packing.c",
        "packing.h",
        "weights.c",
    ],
    hdrs = ["weights.h"],
    deps = [
        ":target",
        "//compiler/plan",
        "//compiler/support:parallel",
        "//runtime:abi",
    ],
)

c_library(
    name = "attention",
    srcs = ["attention.c"],
    hdrs = ["attention.h"],
    visibility = ["//compiler/codegen:__subpackages__"],
    deps = [
        ":elemental",
        "//compiler/select",
    ],
)
