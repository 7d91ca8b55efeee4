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
    visibility = [
        "//compiler/import:__subpackages__",
        "//compiler/passes:__pkg__",
    ],
    deps = [
        "//compiler/hlo",
        "//compiler/support",
    ],
)

c_library(
    name = "schur",
    srcs = [
        "balance.c",
        "eigenvectors.c",
        "entries.c",
        "entries.h",
        "flow.c",
        "flow.h",
        "perturbed_solve.c",
        "qr_iteration.c",
        "schur.c",
        "schur_steps.h",
        "two_by_two.c",
    ],
    hdrs = [
        "perturbed_solve.h",
        "schur.h",
    ],
    visibility = ["//compiler/import:__subpackages__"],
    deps = [
        ":linalg",
        "//compiler/hlo",
        "//compiler/support",
    ],
)
