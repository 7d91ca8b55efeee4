load("//tools:cc.bzl", "c_library")

c_library(
    name = "linalg",
    srcs = [
        "decompose.c",
        "elimination.c",
        "hessenberg.c",
        "jacobi.c",
        "loops.h",
        "qr.c",
        "reflection.c",
        "reflection.h",
    ],
    hdrs = ["linalg.h"],
    implementation_deps = [":flow"],
    visibility = [
        "//compiler/import:__subpackages__",
        "//compiler/passes:__pkg__",
    ],
    deps = [
        "//compiler/hlo",
        "//compiler/support",
    ],
)

# Decompositions that take one matrix at a time, since its values decide their steps.
c_library(
    name = "schur",
    srcs = [
        "balance.c",
        "eigenvectors.c",
        "entries.c",
        "entries.h",
        "perturbed_solve.c",
        "pivoted_qr.c",
        "qr_iteration.c",
        "schur.c",
        "schur_steps.h",
        "two_by_two.c",
    ],
    hdrs = [
        "perturbed_solve.h",
        "pivoted_qr.h",
        "schur.h",
    ],
    visibility = ["//compiler/import:__subpackages__"],
    deps = [
        ":flow",
        ":linalg",
        "//compiler/hlo",
        "//compiler/support",
    ],
)

c_library(
    name = "flow",
    srcs = ["flow.c"],
    hdrs = ["flow.h"],
    deps = ["//compiler/hlo"],
)
